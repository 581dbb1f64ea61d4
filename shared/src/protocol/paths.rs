//! Answers `command.paths`, which needs nothing but its parameters.

use std::collections::BTreeSet;

use super::rpc::RpcError;
use super::{CommandPaths, PathWords};
use crate::json::Json;
use crate::value::{Needs, needs, path_words};

const MAX_COMMANDS_BYTES: usize = 256 << 10;
/// Each command may have all the scripts read again.
const MAX_COMMANDS_WITH_SCRIPTS: usize = 16;
/// Each word repeats the folder of any `cd`, so a short request could otherwise get a long reply.
const REPLY_BYTES_PER_BYTE: usize = 8;
const MIN_REPLY_BYTES: usize = 32 << 10;

impl CommandPaths {
    /// Parses each command, which can be slow.
    pub fn words(&self) -> Result<PathWords, RpcError> {
        let bytes: usize = self.commands.iter().map(|command| command.len() + 1).sum();
        if bytes > MAX_COMMANDS_BYTES {
            return Err(RpcError::invalid_params(format!("`commands` may hold {MAX_COMMANDS_BYTES} bytes")));
        }
        if self.scripts.is_some() && self.commands.len() > MAX_COMMANDS_WITH_SCRIPTS {
            let limit = format!("with `scripts`, there may be {MAX_COMMANDS_WITH_SCRIPTS} `commands`");
            return Err(RpcError::invalid_params(limit));
        }
        let texts = self.scripts.iter().flat_map(Json::members).filter_map(|(_, text)| text.scalar());
        let limit = MIN_REPLY_BYTES + REPLY_BYTES_PER_BYTE * (bytes + texts.map(|text| text.len()).sum::<usize>());
        let mut words = PathWords { names: Vec::new(), globs: Vec::new(), scripts: Vec::new() };
        let (mut seen, mut reply_bytes) = (BTreeSet::new(), 0);
        for command in &self.commands {
            let Needs { paths, scripts, .. } = match &self.scripts {
                Some(scripts) => needs(command, |_| Some(scripts.clone())),
                None => Needs { paths: path_words(command), ..Needs::default() },
            };
            reply_bytes += scripts.iter().map(|name| name.len()).sum::<usize>();
            words.scripts.extend(scripts);
            for word in paths.into_iter().filter(|word| seen.insert((word.text.clone(), word.is_glob))) {
                reply_bytes += word.text.len();
                if word.is_glob { &mut words.globs } else { &mut words.names }.push(word.text);
            }
            if reply_bytes > limit {
                return Err(RpcError::refused(format!("the commands name over {limit} bytes of paths")));
            }
        }
        Ok(words)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Text;

    fn words(commands: &[&str]) -> Result<PathWords, RpcError> {
        CommandPaths { commands: commands.iter().map(|command| Text::from(*command)).collect(), scripts: None }.words()
    }

    #[test]
    fn each_word_is_given_once_behind_its_folder() {
        let PathWords { names, globs, .. } =
            words(&["cat 'my notes'", "cat <'my notes'", "cd src && cat *.rs"]).unwrap();
        assert_eq!(names.iter().filter(|name| *name == "my notes").count(), 1);
        assert_eq!(globs, ["src/*.rs"]);
    }

    #[test]
    fn a_long_request_or_reply_is_refused() {
        assert!(words(&[&"a".repeat(MAX_COMMANDS_BYTES)]).is_err());
        let files: String = (0..100).map(|number| format!(" {number}")).collect();
        assert!(words(&[&format!("cd {} && cat{files}", "a".repeat(100))]).is_ok());
        assert!(words(&[&format!("cd {} && cat{files}", "a".repeat(1000))]).is_err());
    }
}
