//! Each method: who may call it, and what work it makes.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use rand::seq::IndexedRandom;
use remit_shared::Text;
use remit_shared::digest::Hash;
use remit_shared::engine::{Fault, Request};
use remit_shared::ids::SessionId;
use remit_shared::json::Json;
use remit_shared::limits::MAX_NAME_BYTES;
use remit_shared::protocol::rpc::{FORBIDDEN, INTERNAL_ERROR, METHOD_NOT_FOUND, RpcError};
use remit_shared::protocol::*;
use remit_shared::record::{Payload, excerpt};
use remit_shared::recording::Selection;
use serde::Serialize;

use super::envelope::brief;
use super::{Credential, Services};
use crate::gate::{Action, Command, Order, Reply};
use crate::keys::{Keyring, hash_of, new_secret};
use crate::runner::Delivery;

/// A request that is well formed and permitted.
pub enum Work {
    Gate(Command),
    Look(Look),
    Publish(PublishPolicy, Arc<KeyView>),
}

/// What is answered away from the gate: from the record, by the gate and then the record, or from the request alone.
pub enum Look {
    Watch(Watch, Arc<KeyView>),
    Status,
    Sessions(ListSessions),
    Approvals,
    Decisions(Box<ListDecisions>),
    Decision(u64),
    Keys,
    Export(Selection),
    Policy,
    Paths(CommandPaths),
}

pub fn read(method: &str, params: &str, credential: Credential, keyring: &Keyring) -> Result<Work, RpcError> {
    let key = credential.key().map(|hash| keyring.expect(&hash)).transpose()?;
    let call = Incoming { method, params, key };
    let gate = |command| Ok(Work::Gate(command));
    let look = |look| Ok(Work::Look(look));
    match method {
        Authorize::NAME => call.as_agent(|params: Authorize| {
            let token = params.token.clone();
            let request = Request::new(params, Hash(rand::random())).map_err(rejection)?;
            request.input.prepare();
            Ok((token, Action::Authorize(request)))
        }),
        Report::NAME => call.as_agent(|Report { token, call, outcome, result, unread, cost }| {
            let result = result.or(unread.then_some(Json::Null));
            let result = result.map(|result| Payload::reported(result, unread, Hash(rand::random())));
            result.iter().for_each(Payload::prepare);
            Ok((token, Action::Report { call, outcome, result, cost }))
        }),
        Await::NAME => call.as_agent(|Await { token, call }| match call.len() {
            ..=MAX_NAME_BYTES => Ok((token, Action::Await(call))),
            _ => Err(RpcError::invalid_params(format!("`call` may be at most {MAX_NAME_BYTES} bytes long"))),
        }),
        Close::NAME => {
            call.as_agent(|Close { token, idle }| Ok((token, if idle { Action::Leave } else { Action::Close })))
        }
        Delegate::NAME => call.as_agent(|request: Delegate| {
            Ok((request.token.clone(), Action::Delegate { request: Box::new(request), token: new_secret("token") }))
        }),
        Say::NAME => {
            let by = call.key(&[KeyKind::Agent])?.name.clone();
            call.as_agent(|Say { token, text }| Ok((token, Action::Say { text, by })))
        }
        OpenSession::NAME => gate(call.open()?),
        RoleTools::NAME => gate(call.role_tools()?),
        CommandPaths::NAME => call.key(&[KeyKind::Agent]).and_then(|_| look(Look::Paths(call.params()?))),

        Resolve::NAME => call.as_operator(Order::Resolve),
        Revoke::NAME => call.as_operator(|Revoke { agent }| Order::Revoke(agent)),
        PauseSession::NAME => call.as_operator(Order::PauseSession),
        PauseGate::NAME => call.as_operator(|PauseGate { paused }| Order::PauseGate(paused)),
        Brief::NAME => call.as_operator(Order::Brief),
        RevokeLift::NAME => call.as_operator(Order::RevokeLift),
        AddKey::NAME => call.as_operator(|request| Order::AddKey { request, secret: new_secret("key") }),
        RevokeKey::NAME => call.as_operator(|RevokeKey { name }| Order::RevokeKey(name)),
        PublishPolicy::NAME => {
            let key = call.key(&[KeyKind::Operator])?.clone();
            Ok(Work::Publish(call.params()?, key))
        }

        Watch::NAME => look(Look::Watch(call.as_viewer()?, call.key(VIEWERS)?.clone())),
        GetStatus::NAME => call.as_viewer().and_then(|GetStatus {}| look(Look::Status)),
        ListSessions::NAME => look(Look::Sessions(call.as_viewer()?)),
        ListApprovals::NAME => call.as_viewer().and_then(|ListApprovals {}| look(Look::Approvals)),
        ListDecisions::NAME => look(Look::Decisions(Box::new(call.as_viewer()?))),
        DescribeDecision::NAME => {
            call.as_viewer().and_then(|DescribeDecision { decision }| look(Look::Decision(decision)))
        }
        DescribeAgent::NAME => call.as_viewer().and_then(|DescribeAgent { agent }| gate(Command::Describe(agent))),
        Selection::NAME => look(Look::Export(call.as_viewer()?)),
        ReadPolicy::NAME => call.as_viewer().and_then(|ReadPolicy {}| look(Look::Policy)),
        ListKeys::NAME => call.as_viewer().and_then(|ListKeys {}| look(Look::Keys)),
        _ => Err(RpcError::new(METHOD_NOT_FOUND, format!("there is no method {:?}", excerpt(&method.into())))),
    }
}

const MAX_TOOLS_ASKED: usize = 10_000;
const VIEWERS: &[KeyKind] = &[KeyKind::Operator, KeyKind::Viewer];

struct Incoming<'a> {
    method: &'a str,
    params: &'a str,
    /// None for an agent's own token.
    key: Option<Arc<KeyView>>,
}

impl Incoming<'_> {
    fn as_agent<M: Method>(&self, read: impl FnOnce(M) -> Result<(Text, Action), RpcError>) -> Result<Work, RpcError> {
        if self.key.is_some() {
            self.key(&[KeyKind::Agent])?;
        }
        let (token, action) = read(self.params()?)?;
        Ok(Work::Gate(Command::Agent { token: hash_of(&token), action }))
    }

    fn as_operator<M: Method>(&self, order: impl FnOnce(M) -> Order) -> Result<Work, RpcError> {
        let key = self.key(&[KeyKind::Operator])?.clone();
        Ok(Work::Gate(Command::Operator { key, order: order(self.params()?) }))
    }

    fn as_viewer<M: Method>(&self) -> Result<M, RpcError> {
        self.key(VIEWERS).and_then(|_| self.params())
    }

    fn open(&self) -> Result<Command, RpcError> {
        let key = self.key(&[KeyKind::Agent])?;
        let request: OpenSession = self.params()?;
        for (what, limit, value) in
            [("role", &key.roles, Some(&request.role)), ("subject", &key.subjects, request.subject.as_ref())]
        {
            if limit.as_ref().is_some_and(|allowed| !value.is_some_and(|value| allowed.contains(value))) {
                return Err(RpcError::new(
                    FORBIDDEN,
                    format!("the key {} may not open a session with this {what}", key.name),
                ));
            }
        }
        let (session, token) = (new_session_id(), new_secret("token"));
        Ok(Command::Open { request: Box::new(request), session, token, by: key.name.clone() })
    }

    fn role_tools(&self) -> Result<Command, RpcError> {
        let key = self.key(&[KeyKind::Agent])?;
        let request: RoleTools = self.params()?;
        if key.roles.as_ref().is_some_and(|allowed| !allowed.contains(&request.role)) {
            return Err(RpcError::new(FORBIDDEN, format!("the key {} may not use this role", key.name)));
        }
        if request.tools.len() > MAX_TOOLS_ASKED || request.tools.iter().any(|tool| tool.len() > MAX_NAME_BYTES) {
            let limit = format!("`tools` may hold {MAX_TOOLS_ASKED} names of up to {MAX_NAME_BYTES} bytes");
            return Err(RpcError::invalid_params(limit));
        }
        Ok(Command::RoleTools(request))
    }

    fn key(&self, kinds: &[KeyKind]) -> Result<&Arc<KeyView>, RpcError> {
        self.key.as_ref().filter(|key| kinds.contains(&key.kind)).ok_or_else(|| {
            let holder = self.key.as_ref().map_or("an agent's token".into(), |key| format!("the {} key", key.kind));
            RpcError::new(FORBIDDEN, format!("{holder} may not call {}", self.method))
        })
    }

    fn params<M: Method>(&self) -> Result<M, RpcError> {
        serde_json::from_str(self.params).map_err(|error| RpcError::invalid_params(brief(&error)))
    }
}

impl Work {
    /// The future gives the result as JSON text.
    pub fn start(
        self,
        credential: Credential,
        delivery: Option<Delivery>,
        services: &Arc<Services>,
    ) -> BoxFuture<'static, Result<String, RpcError>> {
        match self {
            Self::Gate(command) => {
                services.gate.submit_with(credential.key(), delivery, command).map(|reply| result_of(reply?)).boxed()
            }
            Self::Look(look) => look.answer(services.clone()).boxed(),
            Self::Publish(request, key) => {
                let publisher = services.publisher.clone();
                async move { publisher.publish(request, key).await.and_then(|()| to_json(&Done {})) }.boxed()
            }
        }
    }
}

impl Look {
    async fn answer(self, services: Arc<Services>) -> Result<String, RpcError> {
        let viewer = &services.viewer;
        match self {
            Self::Watch(Watch { cursor }, key) => aside(viewer.watch(cursor, &key).await?).await,
            Self::Status => to_json(&services.gate.pulse.borrow().status),
            Self::Sessions(ListSessions { ended }) => {
                aside(Sessions { sessions: viewer.sessions(ended).await?.0 }).await
            }
            Self::Approvals => aside(viewer.approvals().await?).await,
            Self::Decisions(filter) => aside(viewer.read(move |reader| reader.decisions(&filter)).await?).await,
            Self::Decision(id) => {
                let detail = viewer.read(move |reader| reader.decision(id)).await?;
                aside(detail.ok_or_else(|| RpcError::refused(format!("there is no decision {id}")))?).await
            }
            Self::Export(selection) => {
                let recording = viewer.read(move |reader| reader.export(selection)).await?;
                aside(Exported { recording: recording.map_err(RpcError::refused)? }).await
            }
            Self::Policy => aside(services.publisher.read().await?).await,
            Self::Paths(request) => {
                aside(tokio::task::spawn_blocking(move || request.words()).await.map_err(RpcError::refused)??).await
            }
            Self::Keys => to_json(&Keys { keys: services.keyring.list() }),
        }
    }
}

fn result_of(reply: Reply) -> Result<String, RpcError> {
    match reply {
        Reply::Done => to_json(&Done {}),
        Reply::Admitted(admitted) => to_json(&admitted),
        Reply::Decision(decision) => to_json(&decision),
        Reply::NewKey(key) => to_json(&NewKey { key }),
        Reply::Tools(tools) => to_json(&Usable { tools }),
        Reply::Agent(detail) => to_json(&detail),
        Reply::Approvals(approvals) => to_json(&Approvals { approvals }),
        Reply::Census(census) => to_json(&census),
        Reply::Sessions { live, .. } => to_json(&Sessions { sessions: live }),
    }
}

/// Writes a result that may be large, away from the gate's thread.
async fn aside(result: impl Serialize + Send + 'static) -> Result<String, RpcError> {
    tokio::task::spawn_blocking(move || to_json(&result)).await.map_err(RpcError::refused)?
}

fn to_json(result: &impl Serialize) -> Result<String, RpcError> {
    serde_json::to_string(result).map_err(|error| RpcError::new(INTERNAL_ERROR, error))
}

fn rejection(fault: Fault) -> RpcError {
    match fault {
        Fault::Rejected(error) => error,
        Fault::Ledger(error) => RpcError::refused(error),
    }
}

/// Sixty random bits, in letters and digits that are not mistaken for each other.
fn new_session_id() -> SessionId {
    const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
    SessionId((0..12).filter_map(|_| ALPHABET.choose(&mut rand::rng()).map(|byte| char::from(*byte))).collect())
}
