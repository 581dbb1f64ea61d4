//! Hooks in the shape that several hosts share: `{"hooks": {EVENT: [{"hooks": [{"command": …}]}]}}`.

use remit_shared::Text;
use remit_shared::json::Json;

use super::HookCommand;
use super::json::{Members, empties, member};
use crate::error::SettingsError;

/// Gives each event one group of Remit's, which holds that hook. An equal group stays where it is.
pub fn install<E: AsRef<str>>(
    settings: &mut Members,
    host: &str,
    hooks: impl IntoIterator<Item = (E, Json)>,
) -> Result<(), SettingsError> {
    let Json::Object(events) = member(settings, "hooks", Json::empty_object()) else {
        return Err(SettingsError::Shape("`hooks`".into(), "an object"));
    };
    for (event, hook) in hooks {
        let Json::List(groups) = member(events, event.as_ref(), Json::List(Vec::new())) else {
            return Err(SettingsError::Shape(format!("`hooks.{}`", event.as_ref()), "a list"));
        };
        let ours = Json::Object(vec![("hooks".into(), Json::List(vec![hook]))]);
        // A host may reorder members as it saves its settings.
        if !groups.iter().any(|group| group.is_alike(&ours)) {
            groups.retain_mut(|group| !empties_group(group, host));
            groups.push(ours);
        }
    }
    Ok(())
}

pub fn uninstall(settings: &mut Members, host: &str) {
    let empties_event = |(_, groups): &mut (Text, Json)| match groups {
        Json::List(groups) => empties(groups, |group| empties_group(group, host)),
        _ => false,
    };
    settings.retain_mut(|(key, value)| match value {
        Json::Object(events) if key == "hooks" => !empties(events, empties_event),
        _ => true,
    });
}

/// Each hook of Remit's, after its event, its group's place in the event, and its own place in the group.
pub fn own_hooks<'a>(settings: &'a Json, host: &str) -> Vec<(&'a str, usize, usize, &'a Json)> {
    let mut ours = Vec::new();
    for (event, groups) in settings.get("hooks").map(Json::members).unwrap_or_default() {
        for (group_place, group) in items(Some(groups)).iter().enumerate() {
            let hooks = items(group.get("hooks")).iter().enumerate().filter(|(_, hook)| command(hook, host).is_some());
            ours.extend(hooks.map(|(place, hook)| (event.as_str(), group_place, place, hook)));
        }
    }
    ours
}

pub fn own_lines(settings: &Json, host: &str) -> String {
    own_hooks(settings, host).into_iter().map(|(event, _, _, hook)| format!("{event}: {hook}\n")).collect()
}

pub fn installed(settings: &Json, host: &str, event: &str) -> Option<HookCommand> {
    own_hooks(settings, host).into_iter().find(|(name, ..)| *name == event).and_then(|(.., hook)| command(hook, host))
}

fn items(list: Option<&Json>) -> &[Json] {
    if let Some(Json::List(items)) = list { items } else { &[] }
}

fn command(hook: &Json, host: &str) -> Option<HookCommand> {
    HookCommand::parse(hook.get("command")?.scalar()?, host)
}

/// Takes Remit's hooks out of a group, and tells whether they were all that it had.
fn empties_group(group: &mut Json, host: &str) -> bool {
    let Json::Object(members) = group else { return false };
    members.iter_mut().any(|(key, hooks)| match hooks {
        Json::List(hooks) if key == "hooks" => empties(hooks, |hook| command(hook, host).is_some()),
        _ => false,
    })
}
