//! The command that a host runs as Remit's hook.

use crate::error::SettingsError;

/// The words of `remit hook HOST FLAGS…`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HookCommand(Vec<String>);

impl HookCommand {
    /// `program` and the paths in `flags` are absolute, since the host may run it from anywhere.
    pub fn new(program: &str, host: &str, flags: Vec<String>) -> Self {
        Self([program, "hook", host].map(String::from).into_iter().chain(flags).collect())
    }

    /// `None` unless the shell line runs Remit's hook for that host. What the line does if the hook fails is left out.
    pub fn parse(line: &str, host: &str) -> Option<Self> {
        Self::from_words(shlex::split(line)?.into_iter().take_while(|word| word != "||").collect(), host)
    }

    /// `None` unless the words run Remit's hook for that host.
    pub fn from_words(words: Vec<String>, host: &str) -> Option<Self> {
        let [program, verb, named, ..] = words.as_slice() else { return None };
        let is_remit = program.rsplit('/').next().is_some_and(|name| name.starts_with("remit"));
        (is_remit && verb == "hook" && named == host).then_some(Self(words))
    }

    /// The program, and then its arguments.
    pub fn words(&self) -> &[String] {
        &self.0
    }

    /// The words, quoted for a shell.
    pub fn line(&self) -> Result<String, SettingsError> {
        Ok(shlex::try_join(self.0.iter().map(String::as_str))?)
    }

    /// What the agent must not read or change: the state folder, and any key file.
    pub fn private_paths(&self) -> Vec<&str> {
        ["--state", "--key-file"].into_iter().filter_map(|flag| self.value_of(flag)).collect()
    }

    /// The value that a flag is given last, as the next word or after `=`.
    pub fn value_of(&self, flag: &str) -> Option<&str> {
        self.0.iter().enumerate().rev().find_map(|(place, word)| match word.strip_prefix(flag)? {
            "" => self.0.get(place + 1).map(String::as_str),
            rest => rest.strip_prefix('='),
        })
    }
}
