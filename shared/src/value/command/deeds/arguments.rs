//! Sorts a command's arguments into subcommands, options and operands, as its entry says.

use super::field::{COMPUTED, Field, Shape};
use super::graphql::mutations;
use super::reader::Variables;
use crate::value::command::catalogue::{Case, Condition, Entry, Operands, Position, Role, Style, Term, fits};
use crate::value::command::word::{abbreviates, in_name};

/// How many of the first operands are asked whether they end the options.
const MAX_LEADING_OPERANDS: usize = 8;
const OFF: &[&str] = &["false", "no", "none", "off", "0"];

pub struct Arguments<'e> {
    /// The program's entry, then that of each subcommand.
    chain: Vec<&'e Entry>,
    pub entry: &'e Entry,
    pub subcommand: Vec<String>,
    pub options: Vec<GivenOption<'e>>,
    pub operands: Vec<Field>,
    /// Operands of the form `KEY=VALUE`.
    pub keyed: Vec<(String, Role, Field)>,
    /// How many operands come before `--`.
    pub dashes_at: Option<usize>,
    /// Which subcommand runs is known only when it does.
    pub is_computed: bool,
    variables: Variables,
}

pub struct GivenOption<'e> {
    pub name: String,
    /// Empty for a flag.
    pub roles: &'e [Role],
    pub values: Vec<Field>,
}

impl<'e> Arguments<'e> {
    pub fn read(entry: &'e Entry, fields: &[Field], variables: Variables) -> Self {
        let (options, operands, keyed, subcommand) = Default::default();
        let mut read = Self {
            chain: vec![entry],
            entry,
            subcommand,
            options,
            operands,
            keyed,
            dashes_at: None,
            is_computed: false,
            variables,
        };
        let mut rest = fields;
        if let Some(first) =
            fields.first().filter(|it| entry.style == Some(Style::Bundled) && !it.text.starts_with('-'))
        {
            rest.split_off_first();
            first.text.chars().for_each(|letter| read.option(format!("-{letter}"), None, &mut rest));
        }
        let mut after_flag = false;
        while let Some(field) = rest.split_off_first() {
            let is_option = read.dashes_at.is_none() && field.text.len() > 1 && field.text.starts_with('-');
            if is_option && field.text == "--" {
                read.dashes_at = Some(read.operands.len());
            } else if is_option {
                read.options_in(field, &mut rest);
            } else if read.operand(field, rest.first().filter(|_| after_flag)) {
                read.operands.extend(std::mem::take(&mut rest).iter().cloned());
            }
            after_flag = is_option && read.options.last().is_some_and(|option| option.values.is_empty());
        }
        read
    }

    fn options_in(&mut self, field: &Field, rest: &mut &[Field]) {
        let (name, value) =
            field.text.split_once('=').map_or((&*field.text, None), |(name, value)| (name, Some(field.part(value))));
        if name.starts_with("--") || self.is_of_words() || self.listed(name).is_some_and(|_| name.len() > 2) {
            return self.option(name.into(), value, rest);
        }
        let mut letters = field.text.chars();
        letters.next();
        while let Some(letter) = letters.next() {
            let name = format!("-{letter}");
            if self.listed(&name).is_some_and(|roles| roles != [Role::Flag]) || letters.as_str().starts_with('=') {
                let attached = Some(letters.as_str()).filter(|text| !text.is_empty());
                return self.option(
                    name,
                    attached.map(|text| field.part(text.strip_prefix('=').unwrap_or(text))),
                    rest,
                );
            }
            self.options.push(GivenOption { name, roles: &[], values: Vec::new() });
        }
    }

    fn option(&mut self, mut name: String, attached: Option<Field>, rest: &mut &[Field]) {
        let mut roles = self.listed(&name);
        if roles.is_none()
            && let Some((whole, its_roles)) = self.abbreviated(&name)
        {
            // Otherwise it is as likely to be a flag of its own, and must not take an operand away.
            if attached.is_some() || its_roles != [Role::Text] {
                (name, roles) = (whole.into(), Some(its_roles));
            }
        }
        let roles = roles.filter(|roles| *roles != [Role::Flag]).unwrap_or_default();
        let mut values: Vec<Field> = attached.into_iter().collect();
        let count = match roles {
            [Role::Command | Role::RemoteCommand] => rest.len(),
            // npm reads `--dry-run false` so.
            [] => usize::from(name.contains("dry") && rest.first().is_some_and(|next| next.text == "false")),
            _ => roles.len().saturating_sub(values.len()).min(rest.len()),
        };
        values.extend(rest.split_off(..count).unwrap_or_default().iter().cloned());
        self.options.push(GivenOption { name, roles, values });
    }

    /// Tells whether the options end here. `next` is the field after it, if this one follows an unlisted option.
    fn operand(&mut self, field: &Field, next: Option<&Field>) -> bool {
        if let Some((key, value)) =
            field.text.split_once('=').filter(|(key, _)| key.chars().all(|c| in_name(c) || c == '-'))
        {
            let mut keys = self.chain.iter().rev().flat_map(|entry| &entry.keys);
            if let Some((_, role)) = keys.find(|(names, _)| names.split(' ').any(|name| fits(name, key))) {
                self.keyed.push((key.into(), *role, field.part(value)));
                return false;
            }
        }
        if self.choose_subcommand(field) {
            return false;
        }
        if self.operands.is_empty() && !self.entry.commands.is_empty() {
            // It is the value of that option, if the subcommand comes next.
            let takes_operands =
                self.entry.base.operands.as_ref().is_some_and(|roles| roles.role(0, 1).takes_the_rest());
            if next.is_some_and(|next| self.entry.command(&next.text).is_some()) && !takes_operands {
                return false;
            }
            self.is_computed = self.chain.len() == 1
                && (field.text.split('/').next().is_some_and(|it| it.contains(COMPUTED)) || field.shape == Shape::Glob);
        }
        let index = self.operands.len();
        self.operands.push(field.clone());
        let roles = (index < MAX_LEADING_OPERANDS).then(|| self.operand_roles()).flatten();
        roles.is_some_and(|roles| {
            let role = roles.role(index, usize::MAX);
            role.takes_the_rest()
                || (matches!(role, Role::Shell | Role::Keys) && (roles.is_joined || index < roles.first.len()))
        })
    }

    fn choose_subcommand(&mut self, field: &Field) -> bool {
        let direct = self.entry.command(&field.text).filter(|_| self.operands.is_empty());
        let group = self.entry.at_any_depth().filter(|_| direct.is_none());
        let Some(chosen) = direct.or_else(|| group?.command(&field.text)) else { return false };
        self.chain.extend(group.into_iter().chain([chosen]));
        self.subcommand
            .extend(self.operands.drain(..).chain([field.clone()]).map(|word| word.text.replace(COMPUTED, "*")));
        self.dashes_at = self.dashes_at.map(|_| 0);
        self.entry = chosen;
        true
    }

    fn is_of_words(&self) -> bool {
        self.chain.iter().rev().find_map(|entry| entry.style) == Some(Style::Words)
    }

    fn is_same(&self, given: &str, listed: &str) -> bool {
        given == listed || (given.trim_start_matches('-') == listed.trim_start_matches('-') && self.is_of_words())
    }

    fn all_listed(&self) -> impl Iterator<Item = (&'e str, &'e [Role])> {
        let options = self.chain.iter().rev().flat_map(|entry| &entry.base.options);
        options.flat_map(|(names, roles)| names.split(' ').map(move |name| (name, roles.as_slice())))
    }

    fn listed(&self, name: &str) -> Option<&'e [Role]> {
        self.all_listed().find(|(listed, _)| self.is_same(name, listed)).map(|(_, roles)| roles)
    }

    fn abbreviated(&self, name: &str) -> Option<(&'e str, &'e [Role])> {
        let mut candidates = self.all_listed().filter(|(listed, _)| abbreviates(name, listed));
        candidates.next().filter(|_| candidates.next().is_none() && !self.is_of_words())
    }

    /// The entry's own keys, then each case that holds.
    pub fn cases(&self) -> Vec<&'e Case> {
        let cases = self.chain.iter().flat_map(|entry| &entry.always).chain(&self.entry.cases);
        let holding =
            cases.filter(|case| case.when.as_ref().is_none_or(|when| self.meets(when)) && !self.meets(&case.unless));
        std::iter::once(&self.entry.base).chain(holding).collect()
    }

    pub fn operand_roles(&self) -> Option<&'e Operands> {
        self.cases().into_iter().rev().find_map(|case| case.operands.as_ref())
    }

    /// The roles of an option's values, which a case may have changed.
    pub fn roles_of(&self, option: &GivenOption<'e>, cases: &[&'e Case]) -> &'e [Role] {
        let mut changed = cases.iter().skip(1).rev().flat_map(|case| &case.options);
        let changed = changed.find(|(names, _)| names.split(' ').any(|name| self.is_same(&option.name, name)));
        changed.filter(|_| !option.roles.is_empty()).map_or(option.roles, |(_, roles)| roles)
    }

    pub fn asks_for_help(&self) -> bool {
        let names = self.chain.iter().rev().find_map(|entry| entry.help.as_deref()).unwrap_or("--help");
        let is_help = |it: &GivenOption| {
            it.values.is_empty() && names.split_whitespace().any(|name| self.is_same(&it.name, name))
        };
        // After `python -c CODE`, it is an argument of the code.
        self.options.iter().take_while(|option| !option.roles.iter().any(|role| role.is_program())).any(is_help)
    }

    pub fn is_dry_run(&self) -> bool {
        let is_doubtful =
            |option: &GivenOption| option.name.contains("dry") && option.values.iter().any(Field::is_computed);
        self.chain.iter().any(|entry| self.meets(&entry.dry_run)) && !self.options.iter().any(is_doubtful)
    }

    fn meets(&self, condition: &Condition) -> bool {
        condition.0.iter().any(|terms| terms.iter().all(|term| self.meets_term(term)))
    }

    fn meets_term(&self, term: &Term) -> bool {
        let fits_any = |globs: &[crate::Text], field: &Field| globs.iter().any(|glob| fits(glob, &field.text));
        match term {
            Term::Listed => self.operands.iter().any(|operand| operand.is_listing),
            Term::Mutations(names) => {
                let values = self.options.iter().flat_map(|option| &option.values);
                let documents: Vec<&str> = values.filter_map(|value| value.text.strip_prefix("query=")).collect();
                let are_named = |run: Vec<&str>| run.iter().all(|it| names.iter().any(|name| name == it));
                matches!(documents.as_slice(), [only] if mutations(only).is_some_and(are_named))
            }
            Term::Variable { names, globs } => {
                let mut values = names.iter().filter_map(|name| self.variables.get(name.as_str()));
                values.any(|values| values.iter().any(|value| fits_any(globs, value)))
            }
            Term::Dashes => self.dashes_at.is_some_and(|at| at < self.operands.len()),
            Term::Operand { position: Position::Any, globs } => self.operands.iter().any(|it| fits_any(globs, it)),
            Term::Operand { position: Position::At(at), globs } => {
                self.operands.get(*at).is_some_and(|it| fits_any(globs, it))
            }
            Term::Operand { position: Position::Last, globs } => {
                self.operands.last().is_some_and(|it| fits_any(globs, it))
            }
            Term::Option { names, values } => {
                let is_named = |given: &str, is_listed: bool| {
                    names.iter().any(|name| self.is_same(given, name) || (!is_listed && abbreviates(given, name)))
                };
                self.options.iter().fold(false, |holds, option| {
                    if !is_named(&option.name, !option.roles.is_empty()) {
                        return holds
                            && !option
                                .name
                                .strip_prefix("--no-")
                                .is_some_and(|it| is_named(&format!("--{it}"), false));
                    }
                    if !values.is_empty() {
                        return holds || option.values.iter().any(|value| fits_any(values, value));
                    }
                    !(option.roles.is_empty()
                        && option.values.iter().any(|value| OFF.iter().any(|off| fits(off, &value.text))))
                })
            }
        }
    }
}
