//! Adds Remit's hooks to the text of a settings file, and takes them out. All else keeps its order and its digits.

use remit_shared::Text;
use remit_shared::json::{Json, JsonError};

use super::payload::Kind;
use crate::config::TIMEOUT_SECONDS;
use crate::error::SettingsError;

const DISABLE_ALL: &str = "disableAllHooks";

type Members = Vec<(Text, Json)>;

pub fn install(text: &str, command: &str) -> Result<Option<String>, SettingsError> {
    edit(text, |settings| {
        if settings.iter().any(|(key, value)| key == DISABLE_ALL && *value == Json::Boolean(true)) {
            return Err(SettingsError::Disabled(DISABLE_ALL));
        }
        let Json::Object(events) = member(settings, "hooks", Json::empty_object()) else {
            return Err(SettingsError::Shape("`hooks`".into(), "an object"));
        };
        for kind in Kind::ALL {
            let name = format!("{kind:?}");
            let Json::List(groups) = member(events, &name, Json::List(Vec::new())) else {
                return Err(SettingsError::Shape(format!("`hooks.{name}`"), "a list"));
            };
            let ours = group(kind, command);
            if !groups.contains(&ours) {
                groups.retain_mut(|group| !empties_group(group));
                groups.push(ours);
            }
        }
        Ok(())
    })
}

pub fn uninstall(text: &str) -> Result<Option<String>, SettingsError> {
    edit(text, |settings| {
        let empties_event = |(_, groups): &mut (Text, Json)| match groups {
            Json::List(groups) => empties(groups, empties_group),
            _ => false,
        };
        settings.retain_mut(|(key, value)| match value {
            Json::Object(events) if key == "hooks" => !empties(events, empties_event),
            _ => true,
        });
        Ok(())
    })
}

pub fn own_hooks(text: &str) -> Result<String, SettingsError> {
    let (settings, mut lines) = (parse(text)?, String::new());
    for (event, groups) in settings.get("hooks").map(Json::members).unwrap_or_default() {
        let ours = groups.values_at("hooks").into_iter().filter(|hook| is_ours(hook));
        lines.extend(ours.map(|hook| format!("{event}: {hook}\n")));
    }
    Ok(lines)
}

fn parse(text: &str) -> Result<Json, JsonError> {
    let text = text.trim_start_matches('\u{feff}');
    if text.trim().is_empty() { Ok(Json::empty_object()) } else { Json::parse(text) }
}

fn edit(
    text: &str,
    change: impl FnOnce(&mut Members) -> Result<(), SettingsError>,
) -> Result<Option<String>, SettingsError> {
    let before = parse(text)?;
    let Json::Object(mut settings) = before.clone() else { return Err(SettingsError::Shape("it".into(), "an object")) };
    change(&mut settings)?;
    let after = Json::Object(settings);
    Ok((after != before).then(|| format!("{after:#}\n")))
}

fn member<'a>(members: &'a mut Members, name: &str, default: Json) -> &'a mut Json {
    let place = members.iter().position(|(key, _)| key == name);
    let (place, entry) = place.map_or((members.len(), (name.into(), default)), |place| (place, members.remove(place)));
    &mut members.insert_mut(place, entry).1
}

fn group(kind: Kind, command: &str) -> Json {
    let mut hook = vec![("type".into(), "command".into()), ("command".into(), command.into())];
    if kind.guards() {
        // Otherwise a hook that is missing, crashes or runs out of time lets the tool run.
        hook.push(("onFailure".into(), "block".into()));
        hook.push(("timeout".into(), Json::Number(TIMEOUT_SECONDS.to_string().into())));
    }
    Json::Object(vec![("hooks".into(), Json::List(vec![Json::Object(hook)]))])
}

/// Takes Remit's hooks out of a group, and tells whether they were all that it had.
fn empties_group(group: &mut Json) -> bool {
    let Json::Object(members) = group else { return false };
    members.iter_mut().any(|(key, hooks)| match hooks {
        Json::List(hooks) if key == "hooks" => empties(hooks, |hook| is_ours(hook)),
        _ => false,
    })
}

/// Removes items, and tells whether that left none. What was empty before is the user's, and stays.
fn empties<T>(items: &mut Vec<T>, mut goes: impl FnMut(&mut T) -> bool) -> bool {
    let had_some = !items.is_empty();
    items.retain_mut(|item| !goes(item));
    had_some && items.is_empty()
}

fn is_ours(hook: &Json) -> bool {
    let words = hook.get("command").and_then(|command| shlex::split(command.scalar()?)).unwrap_or_default();
    let is_remit = |program: &str| program.rsplit('/').next().is_some_and(|name| name.starts_with("remit"));
    matches!(words.as_slice(), [program, verb, host, ..] if is_remit(program) && verb == "hook" && host == "claude-code")
}
