//! The model behind a running daemon, and in replay of its record.

use std::path::PathBuf;
use std::time::Duration;

use remit_client::Client;
use remit_daemon::{Config, Daemon, StoreError, StoredRecord, read_policy};
use remit_shared::Text;
use remit_shared::json::Json;
use remit_shared::policy::Policy;
use remit_shared::protocol::{Authorize, GetStatus, OpenSession, Say, Status, Verdict};
use remit_shared::record::{Change, Decided, Event};
use remit_shared::replay::Replay;
use tempfile::TempDir;

use crate::{ACTIVE, MODEL, OFFICE, without_model};

const TASK: &str = "Look at the logs, then reload the application server.";

struct Office {
    daemon: Option<Daemon>,
    folder: TempDir,
}

impl Office {
    fn start(policy: &str) -> Self {
        std::sync::LazyLock::force(&ACTIVE);
        let mut office = Self { daemon: None, folder: TempDir::new().unwrap() };
        std::fs::write(office.path("policy.yaml"), policy).unwrap();
        office.restart();
        office
    }

    fn restart(&mut self) {
        self.daemon = None;
        let (policy, state, listen) = (self.path("policy.yaml"), self.path("state"), "127.0.0.1:0".parse().unwrap());
        self.daemon = Some(Daemon::start(&Config::new(policy, state, listen)).unwrap());
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn client(&self, key: &str) -> Client {
        let key = std::fs::read_to_string(self.path(&format!("state/{key}.key"))).unwrap();
        Client::new(self.daemon.as_ref().unwrap().url(), key.trim())
    }

    async fn open(&self, task: &str) -> Text {
        let open = OpenSession { role: "assistant".into(), task: Some(task.into()), ..OpenSession::default() };
        self.client("agent").request(&open).await.unwrap().token
    }

    async fn verdict(&self, token: &Text, call: &str, tool: &str) -> Verdict {
        let (token, args) = (token.clone(), Json::parse(&format!(r#"{{"call": "{call}"}}"#)).unwrap());
        let call = Authorize { token, call: call.into(), tool: tool.into(), args, ..Authorize::default() };
        self.client("agent").request(&call).await.unwrap().verdict
    }

    /// Returns once the daemon has taken the policy or refused it.
    async fn save(&self, policy: &str) -> Status {
        let operator = self.client("operator");
        let before = operator.request(&GetStatus {}).await.unwrap();
        std::fs::write(self.path("policy.yaml"), policy).unwrap();
        for _ in 0..2400 {
            tokio::time::sleep(Duration::from_millis(50)).await;
            match operator.request(&GetStatus {}).await.unwrap() {
                status if status != before => return status,
                _ => {}
            }
        }
        panic!("the daemon did not notice the policy");
    }

    fn record(&self) -> Vec<Event> {
        let mut events = Vec::new();
        let reader = StoredRecord::open(&self.path("state")).unwrap();
        let keep = |stored: remit_daemon::StoredEvent| {
            events.push(stored.event);
            Ok::<_, StoreError>(())
        };
        reader.scan(keep).unwrap();
        events
    }

    fn draft(&self, text: &str) -> Option<Policy> {
        std::fs::write(self.path("draft.yaml"), text).unwrap();
        Some(read_policy(&self.path("draft.yaml")).unwrap())
    }
}

fn decisions(events: &mut [Event]) -> Vec<&mut Decided> {
    let decided = events.iter_mut().filter_map(|event| match &mut event.change {
        Change::Decided(decided) => Some(&mut **decided),
        _ => None,
    });
    decided.collect()
}

/// The new verdicts of the calls that changed.
fn replay(events: &[Event], draft: Option<Policy>) -> Vec<Verdict> {
    let mut replay = Replay::new(draft);
    events.iter().for_each(|event| _ = replay.add(event).unwrap());
    replay.finish().changed.iter().map(|changed| changed.now).collect()
}

#[tokio::test]
async fn a_paraphrase_is_allowed_and_recorded_with_its_clause() {
    let office = Office::start(OFFICE);
    let token = office.open(TASK).await;
    assert_eq!(office.verdict(&token, "1", "restart_server").await, Verdict::Allow);
    assert_eq!(office.verdict(&token, "2", "block_user").await, Verdict::Ask);
    let say = Say { token: token.clone(), text: "Exclude him from the forum.".into() };
    office.client("agent").request(&say).await.unwrap();
    assert_eq!(office.verdict(&token, "3", "block_user").await, Verdict::Allow);

    let clause = |decided: &&mut Decided| decided.paraphrase.clone().unwrap().clause;
    let clauses: Vec<_> = decisions(&mut office.record()).iter().map(clause).collect();
    assert_eq!(
        clauses,
        [Some("reload the application server".into()), None, Some("Exclude him from the forum".into())]
    );
}

#[tokio::test]
async fn a_prompt_shows_the_models_score_and_clause() {
    let office = Office::start(&OFFICE.replace("intent: {", "intent: {allow_at: 0.95, "));
    assert_eq!(office.verdict(&office.open(TASK).await, "1", "restart_server").await, Verdict::Ask);
    let evidence = decisions(&mut office.record())[0].findings[0].score.clone().unwrap();
    assert!(evidence.score >= 0.6, "{evidence:?}");
    assert_eq!(evidence.clause.unwrap(), "reload the application server");
}

#[tokio::test]
async fn running_sessions_are_heard_after_a_reload_and_a_restart() {
    let mut office = Office::start(&without_model());
    let token = office.open(TASK).await;
    assert_eq!(office.verdict(&token, "1", "restart_server").await, Verdict::Ask);
    assert_eq!(office.save(OFFICE).await.error, None);
    assert_eq!(office.verdict(&token, "2", "restart_server").await, Verdict::Allow);
    office.restart();
    assert_eq!(office.verdict(&token, "3", "restart_server").await, Verdict::Allow);
    assert_eq!(replay(&office.record(), None), []);
}

#[tokio::test]
async fn a_model_that_cannot_load_leaves_the_last_good_policy() {
    let office = Office::start(OFFICE);
    let status = office.save(&OFFICE.replace(MODEL, "./missing")).await;
    assert!(status.error.unwrap().contains("there is no folder"));
    assert_eq!(office.verdict(&office.open(TASK).await, "1", "restart_server").await, Verdict::Allow);
}

#[tokio::test]
async fn replay_reuses_a_score_until_the_wording_changes() {
    let office = Office::start(OFFICE);
    assert_eq!(office.verdict(&office.open(TASK).await, "1", "restart_server").await, Verdict::Allow);
    let mut record = office.record();
    assert_eq!(replay(&record, None), []);
    assert_eq!(replay(&record, office.draft(&without_model())), [Verdict::Ask]);
    let unrelated = OFFICE.replace("description: Restarts a server.", "asked_by: [water plants]");
    assert_eq!(replay(&record, office.draft(&unrelated)), [Verdict::Ask]);

    // A score that the model would not give shows where it comes from.
    decisions(&mut record)[0].paraphrase.as_mut().unwrap().score = 0.1;
    assert_eq!(replay(&record, office.draft(&format!("{OFFICE}limits: {{depth: 2}}"))), [Verdict::Ask]);
    assert_eq!(replay(&record, office.draft(&OFFICE.replace("Restarts a server.", "Restarts the server."))), []);
}
