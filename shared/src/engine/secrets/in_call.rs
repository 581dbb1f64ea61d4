//! The secrets that can stand in one call: those that its session has met, and those that it brings.

use smol_str::format_smolstr;

use super::memory::{SecretMemory, marked_arguments};
use crate::Text;
use crate::engine::active_policy::ActivePolicy;
use crate::json::Json;
use crate::policy::Tool;
use crate::protocol::{Check, Finding};
use crate::record::Payload;
use crate::secrets::{MASK, credentials};

#[derive(Clone, Copy)]
pub(crate) struct CallSecrets<'a> {
    pub(crate) active: &'a ActivePolicy,
    pub(crate) memory: &'a SecretMemory,
    /// The tool's name as it was called.
    pub(crate) name: &'a Text,
    /// None if the policy does not list it.
    pub(crate) tool: Option<&'a Tool>,
    pub(crate) input: &'a Payload,
}

impl CallSecrets<'_> {
    /// Whether the text holds one of them.
    pub(crate) fn is_in(&self, text: &str) -> bool {
        self.may_be_any() && self.finder()(text)
    }

    /// A finding names an argument that the policy does not list as the agent wrote it, and that may be a secret.
    pub(crate) fn mask_argument_names(&self, findings: &mut [Finding]) {
        let Some(tool) = self.tool else { return };
        let is_unlisted = |finding: &Finding| finding.argument.as_ref().is_some_and(|it| tool.arg(&it.name).is_none());
        let has_secret_key = || self.input.args().is_some_and(|args| any_key(args, &self.finder()));
        if !(findings.iter().any(is_unlisted) && self.may_be_any() && has_secret_key()) {
            return;
        }
        for finding in findings.iter_mut().filter(|finding| is_unlisted(finding)) {
            let Some(name) = finding.argument.as_mut().map(|it| std::mem::replace(&mut it.name, MASK.into())) else {
                continue;
            };
            if let Some(fault) = finding.message.strip_prefix(&*name).filter(|_| finding.check == Check::Arguments) {
                finding.message = format_smolstr!("{MASK}{fault}");
            }
            finding.reason = finding.reason.replace(&format!("`{name}`"), &format!("`{MASK}`")).into();
        }
    }

    fn may_be_any(&self) -> bool {
        let has_credentials = || self.input.has_credentials() || !self.memory.credentials.is_empty();
        self.active.has_secrets() || !self.active.marked_secrets_only && has_credentials()
    }

    fn finder(&self) -> impl Fn(&str) -> bool {
        let own = SecretMemory::of_arguments(self.input.args(), &marked_arguments(self.active, self.name));
        let by_shape = !self.active.marked_secrets_only;
        move |text| self.memory.is_in(text) || own.is_in(text) || by_shape && credentials::mask(text).is_some()
    }
}

fn any_key(json: &Json, is_wanted: &impl Fn(&str) -> bool) -> bool {
    match json {
        Json::List(items) => items.iter().any(|item| any_key(item, is_wanted)),
        _ => json.members().iter().any(|(key, value)| is_wanted(key) || any_key(value, is_wanted)),
    }
}
