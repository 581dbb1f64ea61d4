//! Sessions and their trees of agents.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, VecDeque};

use remit_shared::ids::{AgentId, SessionId};
use remit_shared::protocol::{AgentView, Ending, LastCall, SessionView};

pub const MAX_ENDED_SESSIONS: usize = 200;
/// A heading shows only the start of the user's words.
const MAX_TASK_CHARACTERS: usize = 300;

#[derive(Default)]
pub struct Sessions {
    /// By order of arrival.
    all: BTreeMap<u64, Session>,
    arrivals: HashMap<SessionId, u64>,
    /// In the order that they ended.
    ended: VecDeque<SessionId>,
}

pub struct Session {
    pub view: SessionView,
    outline: OnceCell<Vec<TreePosition>>,
}

/// Where an agent stands in the drawing of its tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TreePosition {
    /// Among the session's agents.
    index: usize,
    pub depth: u32,
    /// Bit 0 is set if a sibling follows the agent, bit 1 if one follows its parent, and so on.
    pub followed: u64,
    pub has_children: bool,
}

impl Sessions {
    /// The live ones and then the ended ones, each newest first.
    pub fn iter(&self) -> impl Iterator<Item = &Session> {
        let those = |live| self.all.values().rev().filter(move |session| session.is_live() == live);
        those(true).chain(those(false))
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn live(&self) -> usize {
        self.all.len().saturating_sub(self.ended.len())
    }

    pub fn get(&self, id: &SessionId) -> Option<&Session> {
        self.all.get(self.arrivals.get(id)?)
    }

    pub fn agent(&self, id: &AgentId) -> Option<&AgentView> {
        let session = self.get(&id.session)?;
        session.view.agents.get(session.index_of(id)?)
    }

    pub(super) fn open(&mut self, view: SessionView) {
        if self.arrivals.contains_key(&view.session) {
            return;
        }
        let arrival = self.all.last_key_value().map_or(0, |(last, _)| last + 1);
        let (id, session) = (view.session.clone(), Session { view, outline: OnceCell::new() });
        let live = session.is_live();
        self.arrivals.insert(id.clone(), arrival);
        self.all.insert(arrival, session);
        if !live {
            self.note_ended(id);
        }
    }

    pub(super) fn delegate(&mut self, agent: AgentView) {
        let Some(session) = self.get_mut(&agent.agent.session) else { return };
        if session.view.agents.last().is_none_or(|last| last.agent.number < agent.agent.number) {
            session.view.agents.push(agent);
            session.outline.take();
        }
    }

    pub(super) fn set_task(&mut self, id: &SessionId, words: &str) {
        if let Some(session) = self.get_mut(id) {
            session.view.task.get_or_insert_with(|| words.chars().take(MAX_TASK_CHARACTERS).collect());
        }
    }

    pub(super) fn pause(&mut self, id: &SessionId, paused: bool) {
        if let Some(session) = self.get_mut(id) {
            session.view.paused = paused;
        }
    }

    pub(super) fn count(&mut self, id: &AgentId, call: LastCall) {
        let Some(session) = self.get_mut(&id.session) else { return };
        if let Some(agent) = session.index_of(id).and_then(|index| session.view.agents.get_mut(index)) {
            agent.count(call);
        }
    }

    pub(super) fn end(&mut self, id: &AgentId, ending: Ending) {
        let Some(session) = self.get_mut(&id.session) else { return };
        let was_live = session.is_live();
        for index in session.subtree(id).map(|place| place.index).collect::<Vec<_>>() {
            if let Some(agent) = session.view.agents.get_mut(index) {
                agent.ended = agent.ended.filter(|earlier| *earlier != Ending::Idle).or(Some(ending));
            }
        }
        if was_live && !session.is_live() {
            self.note_ended(id.session.clone());
        }
    }

    pub(super) fn reopen(&mut self, id: &SessionId) {
        self.ended.retain(|ended| ended != id);
        let agents = self.get_mut(id).into_iter().flat_map(|session| &mut session.view.agents);
        agents.for_each(|agent| _ = agent.ended.take_if(|ending| *ending == Ending::Idle || agent.parent.is_none()));
    }

    fn get_mut(&mut self, id: &SessionId) -> Option<&mut Session> {
        self.all.get_mut(self.arrivals.get(id)?)
    }

    fn note_ended(&mut self, id: SessionId) {
        self.ended.push_back(id);
        if self.ended.len() > MAX_ENDED_SESSIONS
            && let Some(arrival) = self.ended.pop_front().and_then(|oldest| self.arrivals.remove(&oldest))
        {
            self.all.remove(&arrival);
        }
    }
}

impl Session {
    pub fn is_live(&self) -> bool {
        self.view.agents.first().is_some_and(|root| root.ended.is_none())
    }

    /// The agents in the order that they are drawn: each one, and then all below it.
    pub fn outline(&self) -> impl Iterator<Item = (TreePosition, &AgentView)> {
        self.places().iter().filter_map(|place| Some((*place, self.view.agents.get(place.index)?)))
    }

    /// The live agents among this one and all below it.
    pub fn reach(&self, id: &AgentId) -> impl Iterator<Item = &AgentView> {
        self.subtree(id).filter_map(|place| self.view.agents.get(place.index)).filter(|agent| agent.ended.is_none())
    }

    fn subtree(&self, id: &AgentId) -> impl Iterator<Item = &TreePosition> {
        let index = self.index_of(id);
        let mut places = self.places().iter().skip_while(move |place| Some(place.index) != index);
        let top = places.next();
        top.into_iter().chain(places.take_while(move |place| top.is_some_and(|top| place.depth > top.depth)))
    }

    fn index_of(&self, id: &AgentId) -> Option<usize> {
        self.view.agents.binary_search_by_key(&id.number, |agent| agent.agent.number).ok()
    }

    fn places(&self) -> &[TreePosition] {
        self.outline.get_or_init(|| {
            let mut children: HashMap<Option<usize>, Vec<usize>> = HashMap::new();
            for (index, agent) in self.view.agents.iter().enumerate() {
                children.entry(agent.parent.as_ref().and_then(|parent| self.index_of(parent))).or_default().push(index);
            }
            let (mut places, mut stack) = (Vec::new(), Vec::new());
            let mut parent: Option<TreePosition> = None;
            loop {
                let below = children.remove(&parent.map(|place| place.index)).unwrap_or_default();
                let (depth, followed) = parent.map_or((0, 0), |place| (place.depth + 1, place.followed << 1));
                stack.extend(below.into_iter().rev().enumerate().map(|(from_end, index)| TreePosition {
                    index,
                    depth,
                    followed: followed | u64::from(from_end > 0),
                    has_children: children.contains_key(&Some(index)),
                }));
                parent = stack.pop();
                let Some(place) = parent else { return places };
                places.push(place);
            }
        })
    }
}
