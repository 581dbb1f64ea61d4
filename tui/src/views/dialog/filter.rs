//! The filter on decisions as a line of text: `verdict:deny tool:http_post any other words`.

use remit_shared::protocol::ListDecisions;

pub fn parse(text: &str) -> Result<ListDecisions, String> {
    let (mut filter, mut words) = (ListDecisions::default(), Vec::new());
    for word in text.split_whitespace() {
        let wrong = |cause: String| format!("{word}: {cause}");
        match word.split_once(':').map(|(field, value)| (field.to_lowercase(), value)) {
            Some((field, value)) => match field.as_str() {
                "verdict" => filter.verdict = Some(value.to_lowercase().parse().map_err(wrong)?),
                "check" => filter.check = Some(value.to_lowercase().parse().map_err(wrong)?),
                "tool" => filter.tool = Some(value.into()),
                "session" => filter.session = Some(value.into()),
                "agent" => {
                    let advice = |error| wrong(format!("{error}; to find an agent by name, type just the name"));
                    filter.agent = Some(value.parse().map_err(advice)?);
                }
                _ => words.push(word),
            },
            None => words.push(word),
        }
    }
    filter.text = (!words.is_empty()).then(|| words.join(" ").into());
    Ok(filter)
}

pub fn print(filter: &ListDecisions) -> String {
    let parts = [
        filter.verdict.map(|verdict| format!("verdict:{verdict}")),
        filter.check.map(|check| format!("check:{check}")),
        filter.tool.as_ref().map(|tool| format!("tool:{tool}")),
        filter.agent.as_ref().map(|agent| format!("agent:{agent}")),
        filter.session.as_ref().map(|session| format!("session:{session}")),
        filter.text.as_ref().map(ToString::to_string),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_and_words_come_in_any_order() {
        let filter = parse("  https://a.example Verdict:DENY agent:s1.2 b tool:post session:s1 check:scope").unwrap();
        assert_eq!(print(&filter), "verdict:deny check:scope tool:post agent:s1.2 session:s1 https://a.example b");
        assert_eq!(parse(&print(&filter)), Ok(filter));
    }

    #[test]
    fn a_wrong_value_is_named() {
        assert_eq!(parse("verdict:denied"), Err("verdict:denied: expected one of: allow, ask, deny".into()));
    }
}
