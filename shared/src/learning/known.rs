//! Works out `known`, for a target that recurs and for the addresses of one domain.

use percent_encoding::percent_decode_str;

use super::possible_edit::{PossibleEdit, Reach, Unchosen};
use crate::engine::Call;
use crate::intent::Part;
use crate::policy::Aim;
use crate::policy::edit::{Edit, literal_glob, scalar};
use crate::protocol::Effect;
use crate::value::glob::is_glob;
use crate::value::{ArgType, Url, Value};

/// The first labels of domains at which anyone can get an address.
#[rustfmt::skip]
const OPEN_PROVIDERS: &[&str] = &["gmail", "googlemail", "outlook", "hotmail", "live", "msn", "yahoo", "ymail",
    "rocketmail", "aol", "icloud", "me", "mac", "proton", "protonmail", "pm", "tuta", "tutanota", "tutamail", "gmx", "web",
    "mail", "email", "inbox", "yandex", "ya", "bk", "list", "rambler", "zoho", "zohomail", "fastmail", "hey", "duck", "qq",
    "foxmail", "163", "126", "yeah", "sina", "sohu", "naver", "daum", "hanmail", "kakao", "rediffmail", "orange", "free",
    "laposte", "libero", "seznam", "wp", "o2", "onet", "interia", "t-online", "freenet", "posteo", "mailbox", "uol", "bol",
    "comcast", "verizon", "att", "sbcglobal", "btinternet", "mailinator", "users"];

pub(super) fn edits_for(call: &Call, unchosen: &Unchosen) -> Vec<PossibleEdit> {
    let Some(value) = read(call, unchosen) else { return Vec::new() };
    let kind = &unchosen.target.kind;
    let possible = |pattern: String, what: String, reach| PossibleEdit {
        edit: Edit::append(&["known", kind], scalar(&pattern)),
        title: format!("Trust {what} as `{kind}`, whatever its source."),
        reach,
        instance: value.identity(),
    };
    let is_harmless = call.tool().is_some_and(|tool| tool.effect == Effect::Read || tool.undoable);
    let like = if is_harmless { Reach::HarmlessLike } else { Reach::Like };
    let own = pattern_of(&value, &unchosen.value).map(|(pattern, what)| possible(pattern, what, like));
    let domain = match &value {
        Value::Email(address) => private_domain(address),
        _ => None,
    };
    let all =
        domain.map(|it| possible(format!("*@{}", literal_glob(it)), format!("any address at {it}"), Reach::Domain));
    // To a set's name nothing can be added.
    own.into_iter().chain(all).filter(|_| call.active.policy.lists_known(kind)).collect()
}

/// The domain of an address, unless anyone can get an address there.
pub(super) fn private_domain(address: &str) -> Option<&str> {
    let (_, domain) = address.rsplit_once('@')?;
    Some(domain).filter(|domain| domain.split('.').next().is_some_and(|first| !OPEN_PROVIDERS.contains(&first)))
}

/// Matches the page and those beneath it. A query is no part of a pattern. None if the URL would read as a glob.
pub(super) fn page_pattern(url: &Url) -> Option<String> {
    let port = url.port().filter(|port| ![80, 443].contains(port)).map(|port| format!(":{port}")).unwrap_or_default();
    let pattern = format!("{}{port}{}", url.host(), url.path().trim_end_matches('/').replace('@', "%40"));
    let decoded = percent_decode_str(&pattern).decode_utf8_lossy();
    let is_literal = !is_glob(&decoded) && decoded.matches('/').count() == pattern.matches('/').count();
    is_literal.then_some(pattern)
}

fn read(call: &Call, Unchosen { spec, target, value }: &Unchosen) -> Option<Value> {
    let as_type = match target.aim {
        Aim::Each(Part::Links) => ArgType::Url,
        Aim::Each(_) => ArgType::Email,
        Aim::Value | Aim::Site => spec.arg_type,
    };
    Value::from_known(as_type, value, &call.context().place)
}

/// With what a person would call it. Other types' patterns take in more than the one value.
fn pattern_of(value: &Value, written: &str) -> Option<(String, String)> {
    match value {
        Value::Url(url) => page_pattern(url).map(|page| (page.clone(), format!("{page} and the pages beneath it"))),
        Value::Path(_) => {
            let path = Some(value.identity()).filter(|path| path.starts_with('/') && !path.contains('\0'))?;
            Some((literal_glob(&path), format!("{path} and all beneath it")))
        }
        Value::Email(address) => Some((literal_glob(address), address.to_string())),
        Value::Text(_) | Value::Any(_) | Value::Integer(_) | Value::Number(_) => {
            Some((literal_glob(written), written.into()))
        }
        _ => None,
    }
}
