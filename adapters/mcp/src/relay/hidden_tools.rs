//! Hides the tools that a role can never use or that differ from their pins, and notices when a policy edit
//! changes which those are.

use std::collections::{HashMap, HashSet};
use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use remit_shared::Text;
use tokio::task::JoinSet;
use tokio::time::sleep;

use crate::gate::Gate;
use crate::listing;
use crate::message::FromClient;
use crate::stdio::{log, to_client};

/// An agent key cannot watch the daemon, so the proxy asks again which tools are hidden.
const CHECK_EVERY: Duration = Duration::from_secs(1);

pub struct HiddenTools {
    gate: Arc<Gate>,
    /// Each tool that the server has listed, as the client knows it.
    is_hidden: HashMap<Text, bool>,
    /// A stateless client learns of changes only through a subscription.
    is_stateless: bool,
    /// The pages of `tools/list` that wait for the gate's answer.
    pages: JoinSet<(String, Answer)>,
    /// Holds the next check, once the client has listed any tool.
    check: JoinSet<Option<Answer>>,
}

/// What the gate said of some tools.
struct Answer {
    names: Vec<Text>,
    hidden: HashSet<Text>,
}

impl HiddenTools {
    pub fn new(gate: Arc<Gate>) -> Self {
        Self { gate, is_hidden: HashMap::new(), is_stateless: false, pages: JoinSet::new(), check: JoinSet::new() }
    }

    /// Takes note of a client's `tools/list`.
    pub fn note_request(&mut self, request: &FromClient) {
        self.is_stateless = request.stateless_version().is_some();
        if request.param("cursor").is_none() {
            self.is_hidden.clear();
        }
    }

    /// Takes the server's response to `tools/list`. With no answer from the daemon nothing is hidden, since a denial
    /// tells the model what is wrong where an empty list would not. But where tools are pinned, any may have changed.
    pub fn take_page(&mut self, page: String) {
        let (gate, names) = (self.gate.clone(), listing::names(&page));
        gate.note_listed(&page);
        self.pages.spawn(async move {
            gate.start_daemon().await.unwrap_or_else(log);
            let hidden = gate.hidden(&names).await.unwrap_or_else(|cause| {
                let hides_all = gate.has_met_pins();
                log(format!("{} tool is hidden: {cause}", if hides_all { "every" } else { "no" }));
                names.iter().filter(|_| hides_all).cloned().collect()
            });
            (page, Answer { names, hidden })
        });
    }

    /// Passes pages on as they become ready, until the client's list is wrong. Nothing is lost if it is cancelled.
    pub async fn serve_until_changed(&mut self) {
        let mut has_changed = false;
        while !has_changed {
            tokio::select! {
                biased;
                Some(Ok((page, answer))) = self.pages.join_next() => self.pass_on(page, answer),
                Some(Ok(answer)) = self.check.join_next() => has_changed = answer.is_some_and(|it| self.update(&it)),
                else => pending().await,
            }
            self.schedule_check();
        }
    }

    /// What tells a client of a change, if it needs no subscription.
    pub fn notice(&self) -> Option<String> {
        (!self.is_stateless).then(listing::notice)
    }

    /// Passes on the pages that still wait.
    pub async fn finish(&mut self) {
        while let Some(Ok((page, answer))) = self.pages.join_next().await {
            self.pass_on(page, answer);
        }
    }

    fn pass_on(&mut self, page: String, Answer { names, hidden }: Answer) {
        self.is_hidden.extend(names.into_iter().map(|name| (name.clone(), hidden.contains(&name))));
        to_client(listing::without(page, &hidden));
    }

    /// Takes a later answer, and says whether the client's list is now wrong.
    fn update(&mut self, Answer { names, hidden }: &Answer) -> bool {
        names.iter().fold(false, |has_changed, name| {
            let is_hidden = hidden.contains(name);
            let was_hidden = self.is_hidden.get_mut(name).map(|known| std::mem::replace(known, is_hidden));
            has_changed || was_hidden == Some(!is_hidden)
        })
    }

    fn schedule_check(&mut self) {
        if self.check.is_empty() && !self.is_hidden.is_empty() {
            let (gate, names): (_, Vec<Text>) = (self.gate.clone(), self.is_hidden.keys().cloned().collect());
            self.check.spawn(async move {
                sleep(CHECK_EVERY).await;
                gate.hidden(&names).await.ok().map(|hidden| Answer { names, hidden })
            });
        }
    }
}
