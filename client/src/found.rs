//! All that an adapter reads from the disk for one call, since the gate reads no disk.

use remit_shared::Text;
use remit_shared::json::Json;
use remit_shared::value::{needs, patch_paths, path_words};

use crate::links::Links;
use crate::lookup::Lookup;
use crate::scripts::Scripts;
use crate::search::Searches;

/// With `command` and `cmd` in any part of a name, the arguments whose scripts are read. Any other path would be taken
/// for a program to run.
const COMMAND_ARGUMENTS: &[&str] = &["chars", "input", "line", "script", "shell"];

/// The parts of `call.authorize` that come from the disk.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Found {
    /// What the call's paths really name, and the likely secrets that its searches would show.
    pub links: Option<Json>,
    /// The text of the local files that it would run.
    pub scripts: Option<Json>,
}

impl Lookup<'_> {
    /// Each string in `args` is read as a path, as a patch and as a command, since only the policy knows which it is.
    /// What is too much to resolve counts against the call.
    pub fn find(&self, tool: &str, args: &Json) -> Found {
        let mut texts = Vec::new();
        strings(args, false, &mut texts);
        // Short ones first, so that a file's content cannot use up the looks that its path needs.
        texts.sort_unstable_by_key(|(text, is_command)| (text.len(), *text, !is_command));
        texts.dedup_by_key(|(text, _)| *text);
        let (mut links, mut scripts, mut searches) = (Links::new(*self), Scripts::new(self), Searches::new(*self));
        texts.iter().for_each(|(text, _)| links.add_argument(text));
        texts.iter().filter_map(|(text, _)| patch_paths(text)).flatten().for_each(|name| links.add_name(&name));
        searches.add_tool(tool, args);
        let mut words = Vec::new();
        for (text, is_command) in texts {
            let wanted = match is_command && !text.starts_with("*** ") {
                true => scripts.read_for(text),
                false if text.contains(char::is_whitespace) => needs(text, |_| None),
                false => {
                    words.extend(path_words(text));
                    continue;
                }
            };
            wanted.runs.iter().for_each(|run| searches.add_run(run));
            words.extend(wanted.paths);
        }
        words.iter().for_each(|word| links.add_word(word, |folder| searches.covers(folder)));
        searches.finish().into_iter().for_each(|(name, files)| links.add_reads(&name, files));
        Found { links: links.into_json(), scripts: scripts.to_json() }
    }
}

/// Each with whether its argument's name says that it is a command.
fn strings<'a>(value: &'a Json, is_command: bool, found: &mut Vec<(&'a Text, bool)>) {
    let names_command = |name: &str| {
        let name = name.to_ascii_lowercase();
        name.contains("command") || name.contains("cmd") || COMMAND_ARGUMENTS.contains(&name.as_str())
    };
    match value {
        Json::Text(text) => found.push((text, is_command)),
        Json::List(items) => items.iter().for_each(|item| strings(item, is_command, found)),
        _ => value.members().iter().for_each(|(name, value)| strings(value, names_command(name), found)),
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;
    use crate::files::tests::Scratch;

    fn find(scratch: &Scratch, argument: &str, text: &str) -> Found {
        Lookup::new(&scratch.root, None).find("tool", &Json::Object(vec![(argument.into(), text.into())]))
    }

    #[test]
    fn scripts_are_followed_into_each_other_with_their_links_and_searches() {
        let scratch = Scratch::new(&[
            ("package.json", r#"{"scripts": {"check": "sh tools/a.sh"}}"#),
            ("tools/a.sh", "sh tools/b.sh"),
            ("tools/b.sh", "cat notes; grep -r KEY api"),
            ("api/v1/deep/.env", "KEY=1"),
        ]);
        symlink("api/v1/deep/.env", scratch.root.join("notes")).unwrap();
        let Found { links, scripts } = find(&scratch, "command", "npm run check");
        let expected = r"{package.json:{\scripts\:{\check\:\sh tools/a.sh\}},tools/a.sh:sh tools/b.sh,tools/b.sh:cat notes; grep -r KEY api}";
        assert_eq!(scratch.short(scripts.unwrap()), expected);
        for key in ["notes", "reads:grep"] {
            assert_eq!(scratch.short(links.as_ref().unwrap().get(key).unwrap()), "[@/api/v1/deep/.env]");
        }
    }

    #[test]
    fn a_script_that_runs_itself_is_read_once_and_a_path_is_no_script() {
        let scratch = Scratch::new(&[("t.sh", "./t.sh")]);
        assert_eq!(scratch.short(find(&scratch, "cmd", "./t.sh").scripts.unwrap()), "{./t.sh:./t.sh}");
        assert_eq!(find(&scratch, "file_path", "./t.sh"), Found::default());
    }

    #[test]
    fn each_script_that_a_glob_names_is_read() {
        let scratch = Scratch::new(&[("steps/1.sh", "git push"), ("steps/2.sh", "ls"), ("steps/notes", "ls")]);
        let found = find(&scratch, "command", "for step in steps/*.sh; do sh $step; done");
        assert_eq!(scratch.short(found.scripts.unwrap()), "{steps/1.sh:git push,steps/2.sh:ls}");
    }

    #[test]
    fn the_files_in_a_patch_are_resolved() {
        let scratch = Scratch::new(&[(".env", "")]);
        symlink(".env", scratch.root.join("my [notes]")).unwrap();
        let found = find(&scratch, "input", "*** Begin Patch\n*** Delete File: my [notes]\n*** End Patch");
        assert_eq!(scratch.short(found.links.unwrap().get("my [notes]").unwrap()), "[@/.env]");
    }
}
