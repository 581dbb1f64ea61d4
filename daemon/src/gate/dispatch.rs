//! Finds each command's session, and has the engine act on it.

use remit_shared::Text;
use remit_shared::digest::{Digest, Fingerprint};
use remit_shared::engine::Session;
use remit_shared::ids::{AgentId, SessionId};
use remit_shared::protocol::rpc::RpcError;
use remit_shared::protocol::{Admitted, Decision, Ending, Mode, OpenSession, RoleTools, Verdict};
use remit_shared::record::Head;

use super::cache::MAX_AWAITS;
use super::{Action, Census, Command, Gate, Halt, Order, Reply, Ticket};
use crate::keys::hash_of;
use crate::store::{Store, Write};

impl<S: Store, T: Ticket> Gate<S, T> {
    pub(super) fn dispatch(&mut self, command: &Command) -> Result<Reply, Halt> {
        match command {
            Command::Open { request, session, token, by } => {
                let session = self.open(request, session, by)?;
                Ok(self.admit(session.agent(0), token))
            }
            Command::Agent { token, action } => self.act(token, action),
            Command::Operator { key, order } => self.obey(order, &key.name),
            Command::Describe(agent) => self
                .look(&agent.session, |turn| turn.describe(agent.number))
                .map(|detail| Reply::Agent(Box::new(detail))),
            Command::RoleTools(request) => {
                self.expect_current_policy()?;
                self.usable_tools(request).map(Reply::Tools)
            }
            Command::Remove(removal) => self.remove(removal).map(done),
            Command::Knock | Command::News => Ok(Reply::Done),
            Command::Protect(paths) => Ok(self.protect(paths).map(done)?),
            Command::Approvals => self.approvals(),
            Command::Census => Ok(Reply::Census(self.census())),
            Command::Sessions => {
                let live = self.cache.all().ok_or(Halt::WaitForAll)?.live_views();
                Ok(Reply::Sessions { live, position: self.books.position, at: self.clock })
            }
        }
    }

    fn open(&mut self, request: &OpenSession, fresh: &SessionId, by: &Text) -> Result<SessionId, Halt> {
        let join = join_of(request);
        self.cache.residents.usage.check_room(by).map_err(Halt::Rejected)?;
        if let Some(id) = join.map(|join| self.books.joined(join, by)).transpose()?.flatten() {
            let keyring = self.keyring.clone();
            if self.turn(&id, |turn| Ok(keyring.owns(turn.session()) && turn.join(request.clone(), by)?))? {
                return Ok(id);
            }
        }
        self.cache.residents.usage.check_room_for_session(by).map_err(Halt::Rejected)?;
        self.cache.residents.insert(Session::new(fresh.clone()), Head::default());
        self.turn(fresh, |turn| turn.open(request.clone(), by)).inspect_err(|_| self.cache.residents.remove(fresh))?;
        self.books.stage(Write::Opened { session: fresh.clone(), at: self.clock, join, owner: by.clone() });
        Ok(fresh.clone())
    }

    fn usable_tools(&self, RoleTools { role, tools }: &RoleTools) -> Result<Vec<Text>, Halt> {
        let policy = &self.active.policy;
        let unknown = || Halt::Rejected(RpcError::refused("the policy has no such role"));
        let role = policy.role(role).ok_or_else(unknown)?;
        let is_usable =
            |tool: &&Text| policy.mode == Mode::Audit || (role.tools.contains(tool) && policy.tool(tool).is_some());
        Ok(tools.iter().filter(is_usable).cloned().collect())
    }

    fn admit(&mut self, agent: AgentId, token: &Text) -> Reply {
        self.books.stage(Write::Token { hash: hash_of(token), agent: agent.clone() });
        Reply::Admitted(Admitted { session: agent.session.clone(), agent, token: token.clone() })
    }

    fn act(&mut self, token: &Digest, action: &Action) -> Result<Reply, Halt> {
        let Some(AgentId { session, number }) = self.books.agent_of(token)? else {
            return match action {
                Action::Authorize(_) | Action::Await(_) => Ok(Reply::Decision(Decision::unknown_token())),
                _ => Err(Halt::Rejected(RpcError::refused("the gate does not know this token"))),
            };
        };
        self.expect_current_policy()?;
        self.wait_for_model(&session, action)?;
        if matches!(action, Action::Authorize(_) | Action::Delegate { .. } | Action::Say { .. }) {
            self.cache.residents.check_room(&session).map_err(Halt::Rejected)?;
        }
        match action.clone() {
            Action::Authorize(request) => {
                self.turn(&session, |turn| turn.authorize(number, request)).map(Reply::Decision)
            }
            Action::Await(call) => match self.turn(&session, |turn| turn.resume(number, &call))? {
                Decision { verdict: Verdict::Ask, .. } if self.cache.has_room_for_await(&session) => {
                    Err(Halt::Wait(session))
                }
                Decision { verdict: Verdict::Ask, .. } => {
                    Err(Halt::Rejected(RpcError::refused(format!("a session may have {MAX_AWAITS} awaits waiting"))))
                }
                decision => Ok(Reply::Decision(decision)),
            },
            Action::Report { call, outcome, result, cost } => {
                self.turn(&session, |turn| turn.report(number, call, outcome, result, cost.as_ref())).map(done)
            }
            Action::Delegate { request, token } => {
                let child = self.turn(&session, |turn| turn.delegate(number, *request))?;
                Ok(self.admit(session.agent(child), &token))
            }
            Action::Say { text, by } => self.turn(&session, |turn| turn.say(number, text, &by)).map(done),
            Action::Close => self.turn(&session, |turn| turn.end(number, Ending::Closed, None)).map(done),
            Action::Leave => self.turn(&session, |turn| turn.leave(number)).map(done),
        }
    }

    fn obey(&mut self, order: &Order, by: &Text) -> Result<Reply, Halt> {
        match order {
            Order::Resolve(answer) => self.turn(&answer.approval.session, |turn| turn.resolve(answer.clone(), by)),
            Order::Revoke(agent) => {
                self.turn(&agent.session, |turn| turn.end(agent.number, Ending::Revoked, Some(by.clone())))
            }
            Order::PauseSession(pause) => self.turn(&pause.session, |turn| turn.pause(pause.paused, by)),
            Order::Brief(brief) => self.turn(&brief.session, |turn| turn.say(0, brief.text.clone(), by)),
            Order::RevokeLift(revoke) => self.turn(&revoke.session, |turn| turn.revoke_lift(revoke.lift, by)),
            Order::PauseGate(paused) => self.pause(*paused, by),
            Order::RevokeKey(name) => self.revoke_key(name, by),
            Order::Publish(hash) => self.note_publication(*hash, by),
            Order::AddKey { request, secret } => {
                return self.add_key(request, secret, by).map(|()| Reply::NewKey(secret.clone()));
            }
        }
        .map(done)
    }

    fn census(&mut self) -> Option<Census> {
        let sessions = self.cache.all()?.live_count();
        Some(Census { sessions, approvals: self.cache.held()?.into_iter().map(Session::approvals_waiting).sum() })
    }

    fn approvals(&mut self) -> Result<Reply, Halt> {
        let ids: Vec<SessionId> =
            self.cache.held().ok_or(Halt::WaitForAll)?.into_iter().map(Session::id).cloned().collect();
        let mut approvals = Vec::new();
        for id in &ids {
            approvals.extend(self.look(id, |turn| Ok(turn.approvals()?))?);
        }
        approvals.sort_by_key(|approval| approval.asked);
        Ok(Reply::Approvals(approvals))
    }
}

pub(super) fn join_of(request: &OpenSession) -> Option<Fingerprint> {
    let subject = request.subject.as_deref().unwrap_or_default();
    request.join.as_ref().map(|join| Fingerprint::of(&[join, &request.role, subject].map(str::as_bytes)))
}

fn done(_: ()) -> Reply {
    Reply::Done
}
