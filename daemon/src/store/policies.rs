//! The policies that have been in force.

use remit_shared::digest::Fingerprint;
use remit_shared::protocol::PolicyPeriod;
use remit_shared::record::{Change, PolicyLoaded};

use super::error::StoreError;
use super::reader::Reader;
use super::sql::values;

/// The latest periods, newest first. A restart records the same policy again, which begins no new period.
pub fn periods(reader: &Reader, most: usize) -> Result<Vec<PolicyPeriod>, StoreError> {
    let query = r#"SELECT at, body FROM chains WHERE session = 'gate' AND body LIKE '{"policy%' ORDER BY seq DESC"#;
    let mut periods: Vec<PolicyPeriod> = Vec::new();
    reader.database().scan(query, values![], |(since, body): (_, String)| {
        match serde_json::from_str(&body)? {
            Change::PolicyLoaded(loaded) => {
                periods.pop_if(|later| later.hash == loaded.hash);
                periods.push(PolicyPeriod { hash: loaded.hash, since, by: None, restored: false });
            }
            Change::PolicyPublished { hash, by, restored } => {
                if let Some(next) = periods.last_mut().filter(|next| next.hash == hash && next.by.is_none()) {
                    (next.by, next.restored) = (Some(by), restored);
                }
            }
            _ => {}
        }
        // A period's start is known only once the one before it is reached.
        Ok(periods.len() <= most)
    })?;
    periods.truncate(most);
    Ok(periods)
}

/// The policy with this hash or, without one, the policy in force.
pub fn find(reader: &Reader, hash: Option<Fingerprint>) -> Result<Option<PolicyLoaded>, StoreError> {
    hash.map_or_else(|| reader.policy(), |hash| reader.policy_with(hash))
}
