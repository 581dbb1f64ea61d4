//! The rules and variables of a Makefile, as far as they are written out. Every conditional part counts.

use foldhash::{HashMap, HashSet};

use super::field::COMPUTED;

/// Of variables inside each other.
const MAX_DEPTH: usize = 8;
/// Of all the text that expanding variables may give.
const MAX_EXPANDED_BYTES: usize = 256 << 10;

#[derive(Default)]
pub struct Makefile {
    variables: HashMap<String, String>,
    rules: Vec<Rule>,
}

struct Rule {
    targets: String,
    prerequisites: String,
    recipe: Vec<String>,
}

impl Makefile {
    pub fn read(text: &str) -> Self {
        let mut makefile = Self::default();
        for line in text.replace("\\\n", " ").lines() {
            if let Some(command) = line.strip_prefix('\t') {
                makefile.rules.last_mut().into_iter().for_each(|rule| rule.recipe.push(command.into()));
                continue;
            }
            let line = line.split('#').next().unwrap_or_default();
            match (line.split_once('='), line.split_once(':')) {
                (Some((name, value)), _) if !name.trim_end_matches(':').contains(':') => {
                    let adds = name.ends_with('+');
                    let name =
                        name.trim_end_matches([':', '?', '+', '!']).split_whitespace().last().unwrap_or_default();
                    let held = makefile.variables.entry(name.into()).or_default();
                    if adds { held.extend([" ", value.trim()]) } else { *held = value.trim().into() }
                }
                (_, Some((targets, rest))) => {
                    let (prerequisites, command) = rest.split_once(';').unwrap_or((rest, ""));
                    makefile.rules.push(Rule {
                        targets: targets.into(),
                        prerequisites: prerequisites.into(),
                        recipe: vec![command.into()],
                    });
                }
                _ => {}
            }
        }
        makefile
    }

    /// The shell lines that making a target may run, or `None` if no rule names it. The empty name is the default.
    pub fn commands(&self, target: &str) -> Option<Vec<String>> {
        let mut room = MAX_EXPANDED_BYTES;
        let mut rules: HashMap<String, Vec<&Rule>> = HashMap::default();
        let mut default = self.variables.get(".DEFAULT_GOAL").cloned();
        for rule in &self.rules {
            for name in self.expand(&rule.targets, "", 0, &mut room).split_whitespace() {
                default = default.or_else(|| (!name.starts_with('.') && !name.contains('%')).then(|| name.into()));
                rules.entry(name.into()).or_default().push(rule);
            }
        }
        let target = if target.is_empty() { default? } else { target.into() };
        rules.get(&target)?;
        let (mut pending, mut seen, mut commands) = (vec![target], HashSet::default(), Vec::new());
        while let Some(target) = pending.pop().filter(|_| room > 0) {
            for rule in rules.get(&target).filter(|_| seen.insert(target.clone())).into_iter().flatten() {
                pending.extend(
                    self.expand(&rule.prerequisites, &target, 0, &mut room).split_whitespace().map(String::from),
                );
                let lines = rule.recipe.iter().map(|line| self.expand(line, &target, 0, &mut room));
                commands.extend(lines.map(|line| line.trim_start_matches(['@', '-', '+', ' ', '\t']).to_owned()));
            }
        }
        commands.retain(|line| !line.is_empty());
        Some(commands)
    }

    fn expand(&self, text: &str, target: &str, depth: usize, room: &mut usize) -> String {
        *room = room.saturating_sub(text.len() + 1);
        if depth == MAX_DEPTH || *room == 0 {
            return COMPUTED.into();
        }
        let (mut expanded, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once('$') {
            let (name, after) = reference(after);
            expanded.push_str(before);
            match (name, self.variables.get(name)) {
                ("$", _) => expanded.push('$'),
                ("@", _) if target.len() < 256 => expanded.push_str(target),
                (_, Some(value)) => expanded.push_str(&self.expand(value, target, depth + 1, room)),
                ("MAKE", _) => expanded.push_str("make"),
                ("RM", _) => expanded.push_str("rm -f"),
                ("CURDIR" | "PWD", _) => expanded.push('.'),
                ("HOME", _) => expanded.push('~'),
                _ => match name.strip_prefix("shell ") {
                    Some(command) => expanded.extend(["$(", &self.expand(command, target, depth + 1, room), ")"]),
                    None => expanded.push(COMPUTED),
                },
            }
            rest = after;
        }
        expanded + rest
    }
}

/// What follows a `$`: one character, or the text in brackets. Also gives the text after that.
fn reference(text: &str) -> (&str, &str) {
    if !text.starts_with(['(', '{']) {
        return text.split_at(text.chars().next().map_or(0, char::len_utf8));
    }
    let mut depth = 0_usize;
    let end = text.bytes().position(|byte| {
        depth = (depth + usize::from(b"({".contains(&byte))).saturating_sub(usize::from(b")}".contains(&byte)));
        depth == 0
    });
    end.and_then(|end| text.get(1..end).zip(text.get(end + 1..))).unwrap_or_default()
}
