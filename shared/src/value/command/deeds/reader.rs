//! What is known at one point of a line, the deeds so far, and the limits on reading them.

use std::rc::Rc;
use std::sync::Arc;

use brush_parser::ast::{CompoundList, FunctionBody, Program};
use foldhash::HashMap;

use super::field::{COMPUTED, Field, Stream};
use super::needs::Needs;
use crate::Text;
use crate::json::Json;
use crate::value::command::catalogue::Catalogue;
use crate::value::command::syntax::{self, Source};
use crate::value::deed::{Deed, DeedKind, DeedObject};
use crate::value::path::Location;
use crate::value::place::Place;

/// Of compound commands, expansions, wrappers and scripts inside each other.
const MAX_DEPTH: usize = 40;
/// In bytes that are parsed, searched or expanded.
const MAX_WORK: usize = 2 << 20;
/// What a deed counts as, which bounds their number.
const WORK_OF_DEED: usize = 256;
/// Of the values that a variable or a word may have. Past it, the value counts as computed.
pub const MAX_CHOICES: usize = 64;

/// Of the values that a variable gathers from branches, which multiply where it is added to.
const MAX_BRANCH_CHOICES: usize = 8;

/// The state that every part of the reading shares. Nothing is ever run.
pub struct Reader<'a> {
    pub interpreter: &'static dyn Interpreter,
    pub catalogue: &'a Catalogue,
    pub place: &'a Place<'a>,
    pub cwd: Location,
    pub links: HashMap<&'a str, &'a Json>,
    pub deeds: Vec<Deed>,
    pub needs: Needs,
    pub scope: Scope,
    pub context: Context,
    /// The files that the line has written, whose text on the disk is stale, with what each now holds.
    pub written: HashMap<String, Field>,
    /// The files that it has copied or edited, each with the path whose text it started from.
    pub derived: HashMap<String, String>,
    /// The symbolic links that it has made, each with the path that it leads to.
    pub symlinks: HashMap<String, String>,
    /// The scripts and functions that are being read, so that one which calls itself is read once.
    pub active: Vec<String>,
    /// The functions that the line defines and has not called.
    pub uncalled: Vec<String>,
    /// How often a script has called each function with the same arguments, in the same folder.
    pub calls: HashMap<String, usize>,
    depth: usize,
    work: usize,
    is_past_limit: bool,
}

/// Reads commands. Words, programs and scripts can each hold some, and this is how they hand those back to the layers
/// above them. Each method gives the standard output.
pub trait Interpreter {
    fn read_text(&self, reader: &mut Reader, text: &str, input: &Stream) -> Stream;

    fn walk_list(&self, reader: &mut Reader, list: &CompoundList, input: &Stream) -> Stream;

    fn run(&self, reader: &mut Reader, fields: &[Field], input: &Stream) -> Stream;

    /// For a builtin or a catalogued program.
    fn run_known(&self, reader: &mut Reader, name: &str, arguments: &[Field], input: &Stream) -> Option<Stream>;

    /// For the command that a runner is given, in which a package may stand for its program.
    fn run_inner(&self, reader: &mut Reader, program: &Field, arguments: &[Field], input: &Stream) -> Stream;
}

/// Each value that a variable may have.
pub type Variables = Rc<HashMap<String, Rc<[Field]>>>;

/// What a subshell has its own copy of.
#[derive(Clone, Default)]
pub struct Scope {
    /// From the call's own folder, for which it is empty.
    pub folder: String,
    pub previous_folder: Option<String>,
    pub variables: Variables,
    /// `$0` and those after it, if they are known.
    pub arguments: Option<Rc<[Field]>>,
    /// `$_`
    pub last_word: Option<Rc<Field>>,
    pub functions: Rc<HashMap<String, Rc<FunctionBody>>>,
}

/// Where the command that is being read stands.
#[derive(Clone, Default)]
pub struct Context {
    pub program: Text,
    pub subcommand: Text,
    pub asked_by: Arc<[Text]>,
    /// Its paths are those of another machine or a container.
    pub is_remote: bool,
    /// It is in a file or in another language's text, where what is merely computed gives no deed.
    pub in_script: bool,
    /// Its deeds are only possible.
    pub is_guess: bool,
    /// It may not run, so a variable that it sets may keep its earlier value.
    pub in_branch: bool,
    pub in_loop: bool,
    /// Its output goes to another command.
    pub is_captured: bool,
    /// It runs only if there is no such file.
    pub missing_file: Option<Text>,
}

impl<'a> Reader<'a> {
    pub fn new(interpreter: &'static dyn Interpreter, catalogue: &'a Catalogue, place: &'a Place<'a>) -> Self {
        let links = place.links.iter().flat_map(|links| links.members());
        Self {
            interpreter,
            catalogue,
            place,
            cwd: Location::of_call(place),
            links: links.map(|(written, real)| (written.as_str(), real)).collect(),
            deeds: Vec::new(),
            needs: Needs::default(),
            scope: Scope::default(),
            context: Context::default(),
            written: HashMap::default(),
            derived: HashMap::default(),
            symlinks: HashMap::default(),
            active: Vec::new(),
            uncalled: Vec::new(),
            calls: HashMap::default(),
            depth: 0,
            work: 0,
            is_past_limit: false,
        }
    }

    /// The deeds, each once, and what an adapter should look up.
    pub fn finish(mut self) -> (Vec<Deed>, Needs) {
        if self.is_past_limit {
            // Otherwise padding would hide the rest of the line.
            let possible = |kind| Deed { is_certain: false, ..Deed::new(kind, DeedObject::Unknown, Text::default()) };
            self.deeds.extend(DeedKind::ALL.map(possible));
        }
        let mut seen = foldhash::HashSet::default();
        self.deeds.retain(|deed| {
            let Deed { kind, written, program, subcommand, is_certain, is_recursive, asked_by, object, given, .. } =
                deed.clone();
            seen.insert((
                kind,
                std::mem::discriminant(&object),
                written,
                program,
                subcommand,
                is_certain,
                is_recursive,
                asked_by,
                deed.is_from_template,
                given.map(|given| given.identity.ok_or(given.words)),
            ))
        });
        (self.deeds, self.needs)
    }

    /// Adds a deed of the command that is being read, and gives it for the caller to amend.
    pub fn add(&mut self, kind: DeedKind, object: DeedObject, written: &str) -> Option<&mut Deed> {
        let is_unknown = matches!(object, DeedObject::Unknown) && (kind.takes_path() || kind == DeedKind::Contact);
        if (is_unknown && self.context.in_script) || !self.spend(WORK_OF_DEED + written.len()) {
            return None;
        }
        self.deeds.push(Deed {
            written: written.into(),
            subcommand: self.context.subcommand.clone(),
            is_certain: !self.context.is_guess && !is_unknown,
            asked_by: self.context.asked_by.clone(),
            ..Deed::new(kind, object, self.context.program.clone())
        });
        self.deeds.last_mut()
    }

    /// Adds a deed that has no object.
    pub fn does(&mut self, kind: DeedKind) {
        self.add(kind, DeedObject::None, "");
    }

    /// The line runs something that cannot be told from its text.
    pub fn runs_unknown(&mut self) {
        self.add(DeedKind::Run, DeedObject::Unknown, "");
    }

    /// Keeps only some of the deeds that were added after the first `start`.
    pub fn retain_since(&mut self, start: usize, keeps: impl Fn(&Deed) -> bool) {
        let later = self.deeds.split_off(start.min(self.deeds.len()));
        self.deeds.extend(later.into_iter().filter(keeps));
    }

    /// Tells whether there is room for this much more work. If not, the line may do anything.
    pub fn spend(&mut self, work: usize) -> bool {
        self.work = self.work.saturating_add(work);
        self.is_past_limit |= self.work > MAX_WORK;
        self.work <= MAX_WORK
    }

    pub fn parse<'s>(&mut self, source: &'s Source) -> Option<&'s Program> {
        self.spend(syntax::cost(source.text)).then(|| source.program()).flatten()
    }

    /// Goes one level deeper, in a changed context.
    pub fn within<T: Default>(&mut self, change: impl FnOnce(&mut Context), read: impl FnOnce(&mut Self) -> T) -> T {
        self.is_past_limit |= self.depth == MAX_DEPTH;
        if self.depth == MAX_DEPTH || !self.spend(16) {
            return T::default();
        }
        let outer = self.context.clone();
        change(&mut self.context);
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        self.context = outer;
        result
    }

    /// The deeds that `read` adds are this program's.
    pub fn as_program<T: Default>(&mut self, name: &str, read: impl FnOnce(&mut Self) -> T) -> T {
        let program = if name.contains(COMPUTED) { Text::default() } else { name.into() };
        self.within(
            |it| (it.program, it.subcommand, it.asked_by) = (program, Text::default(), Default::default()),
            read,
        )
    }

    /// What `read` does to the folder, the variables and the functions ends with it.
    pub fn in_subshell<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let result = read(self);
        self.scope = outer;
        result
    }

    /// Reads a script or function, unless that is already being read.
    pub fn once(&mut self, key: String, read: impl FnOnce(&mut Self) -> Stream) -> Stream {
        if self.active.contains(&key) {
            return Stream::unknown();
        }
        self.active.push(key);
        let output = read(self);
        self.active.pop();
        output
    }

    /// Gives a variable these values. In a branch, it may also keep those that it had.
    pub fn assign(&mut self, name: &str, mut values: Vec<Field>) {
        if let Some(earlier) = self.scope.variables.get(name).filter(|_| self.context.in_branch) {
            let kept: Vec<Field> =
                earlier.iter().filter(|it| !it.text.is_empty() && !values.contains(it)).cloned().collect();
            values.extend(kept);
            if values.len() > MAX_BRANCH_CHOICES {
                values.truncate(MAX_BRANCH_CHOICES - 1);
                values.push(Field::computed());
            }
        }
        self.set(name, values);
    }

    pub fn set(&mut self, name: &str, values: Vec<Field>) {
        let values = if (1..=MAX_CHOICES).contains(&values.len()) { values } else { vec![Field::computed()] };
        // A subshell's first assignment copies the table.
        self.spend(if Rc::strong_count(&self.scope.variables) > 1 { 8 * self.scope.variables.len() } else { 0 });
        Rc::make_mut(&mut self.scope.variables).insert(name.into(), values.into());
    }
}
