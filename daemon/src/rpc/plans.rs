//! The usual ways for a method to run at the gate. One that needs more is a [`Task`], or an [`Operation`] of its own.

use remit_shared::engine::{Fault, Turn};
use remit_shared::ids::SessionId;
use remit_shared::protocol::Done;

use crate::gate::{Halt, Operation, Scope, State, Task, execute};
use crate::keys::hash_of;

/// Whether a turn can make its session take more memory. One that can is refused while its key is at its limit.
#[derive(Clone, Copy, PartialEq)]
pub enum Growth {
    Possible,
    None,
}

/// A turn of the session of the agent that has this token. `act` is given the agent's number.
pub fn agent_turn<A>(token: &str, growth: Growth, act: A) -> impl Operation<Reply = Done> + use<A>
where
    A: Fn(&mut Turn, u32) -> Result<(), Fault> + Send + 'static,
{
    let token = hash_of(token);
    Task::new(Scope::Agent(token), move |state| {
        let agent = execute::agent_of(state, &token)?;
        if growth == Growth::Possible {
            state.sessions.table().check_room(&agent.session)?;
        }
        execute::turn(state, &agent.session, |turn| act(turn, agent.number)).map(|()| Done {})
    })
}

/// A turn of this session.
pub fn session_turn(
    session: SessionId,
    act: impl Fn(&mut Turn) -> Result<(), Fault> + Send + 'static,
) -> impl Operation<Reply = Done> {
    Task::new(Scope::Session(session.clone()), move |state| execute::turn(state, &session, &act).map(|()| Done {}))
}

/// A change to the whole gate. It must [record](State::record) itself before it takes effect in memory.
pub fn gate_change(change: impl Fn(&mut State) -> Result<(), Halt> + Send + 'static) -> impl Operation<Reply = Done> {
    Task::new(Scope::Everything, move |state| change(state).map(|()| Done {}))
}
