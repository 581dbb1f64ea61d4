//! `key.list`, `key.add` and `key.revoke`.

use remit_shared::Text;
use remit_shared::protocol::rpc::RpcError;
use remit_shared::protocol::{AddKey, Done, Group, KeyKind, KeyView, Keys, ListKeys, NewKey, RevokeKey};
use remit_shared::record::Change;

use crate::gate::{Operation, Scope, Task};
use crate::keys::{hash_of, new_secret};
use crate::rpc::access::{Operator, Viewer};
use crate::rpc::handler::{Handler, Plan, query};
use crate::rpc::plans::gate_change;
use crate::store::Write;

const MAX_KEYS: usize = 1000;
const MAX_GROUPS: usize = 16;
const MAX_KEY_NAME_BYTES: usize = 64;

impl Handler for ListKeys {
    type Caller = Viewer;

    fn plan(self, _: Viewer) -> Result<impl Plan<Keys>, RpcError> {
        Ok(query(|services| async move { Ok(Keys { keys: services.keyring.list() }) }))
    }
}

impl Handler for AddKey {
    type Caller = Operator;

    fn plan(self, Operator(key): Operator) -> Result<impl Plan<NewKey>, RpcError> {
        Ok(add(self, new_secret("key"), key.name.clone()))
    }
}

/// `by` is the name of the operator's key.
pub fn add(request: AddKey, secret: Text, by: Text) -> impl Operation<Reply = NewKey> {
    let hash = hash_of(&secret);
    Task::new(Scope::Everything, move |state| {
        check_new_key(&request, &state.keyring.list())?;
        let AddKey { name, kind, roles, subjects, groups } = request.clone();
        let key =
            KeyView { name: name.clone(), kind, roles, subjects, groups: groups.clone(), added: Some(state.tick()) };
        state.store.stage(Write::Key { hash, key: key.clone() });
        state.record(Change::KeyAdded { name, kind, groups, by: by.clone() })?;
        state.keyring.insert(hash, key);
        Ok(NewKey { key: secret.clone() })
    })
}

fn check_new_key(AddKey { name, kind, roles, subjects, groups }: &AddKey, keys: &[KeyView]) -> Result<(), RpcError> {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.@".contains(c));
    if name.is_empty() || name.len() > MAX_KEY_NAME_BYTES || !is_plain {
        let advice = format!("a key's name is 1 to {MAX_KEY_NAME_BYTES} letters, digits and `-_.@`");
        return Err(RpcError::invalid_params(advice));
    }
    if *kind != KeyKind::Agent && (roles.is_some() || subjects.is_some()) {
        return Err(RpcError::invalid_params("only an agent key can be limited to roles or subjects"));
    }
    check_groups(*kind, groups).map_err(RpcError::invalid_params)?;
    if keys.iter().any(|key| key.name == *name) {
        return Err(RpcError::refused(format!("there is already a key named {name}")));
    }
    if keys.len() >= MAX_KEYS {
        return Err(RpcError::refused(format!("there may be {MAX_KEYS} keys")));
    }
    Ok(())
}

fn check_groups(kind: KeyKind, groups: &[Group]) -> Result<(), String> {
    if kind != KeyKind::Approver {
        return if groups.is_empty() { Ok(()) } else { Err("only an approver key has groups".into()) };
    }
    if !(1..=MAX_GROUPS).contains(&groups.len()) {
        return Err(format!("an approver key needs 1 to {MAX_GROUPS} groups, as the policy's `approvers` name them"));
    }
    match groups.iter().find(|group| !matches!(group, Group::Named(_))) {
        Some(group) => Err(format!("the group `{group}` is built in, and no key can be added to it")),
        None => Ok(()),
    }
}

impl Handler for RevokeKey {
    type Caller = Operator;

    fn plan(self, Operator(key): Operator) -> Result<impl Plan<Done>, RpcError> {
        let Self { name } = self;
        Ok(gate_change(move |state| {
            check_revocable(&name, &state.keyring.list())?;
            state.store.stage(Write::KeyRevoked(name.clone()));
            state.record(Change::KeyRevoked { name: name.clone(), by: key.name.clone() })?;
            state.keyring.remove(&name);
            // Their next turn ends them.
            state.sessions.schedule_owned_by(std::slice::from_ref(&name), state.now());
            Ok(())
        }))
    }
}

fn check_revocable(name: &Text, keys: &[KeyView]) -> Result<(), RpcError> {
    let reason = match keys.iter().find(|key| key.name == *name) {
        Some(KeyView { added: Some(_), .. }) => return Ok(()),
        Some(_) => format!("to replace this key, delete {name}.key in the state folder and restart"),
        None => format!("there is no key named {name:?}"),
    };
    Err(RpcError::refused(reason))
}
