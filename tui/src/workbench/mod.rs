//! The work behind a replay: it keeps the draft, and decides the recording again. It has a thread of its own, so the
//! input loop never waits for it.

mod draft;
mod run;
mod worker;

use std::path::PathBuf;
use std::sync::Arc;

use remit_shared::Text;
use remit_shared::protocol::PolicyFile;

use self::draft::Draft;
pub use self::draft::{DraftState, Loader, Problem};
use self::run::Cursor;
pub use self::run::{Mark, Recording, Run, Scene, Tape};
pub use self::worker::Worker;
use crate::source::Fetched;

#[derive(Clone, Debug, PartialEq)]
pub enum Job {
    /// Takes a recording from the daemon, and the live policy to start a draft from unless there is one already.
    Open {
        name: String,
        recording: String,
        live: PolicyFile,
    },
    /// Describes the gate as it stood after this step.
    Seek(usize),
    /// Gives the draft a file, if it has none.
    Edit,
    /// The draft's file may have been saved.
    Reread,
    /// Sets the draft aside for a new one, from this live policy.
    Restart(PolicyFile),
    /// This text is now the live policy.
    Published(Text),
    Close,
}

#[derive(Debug)]
pub enum Progress {
    /// The draft has changed. The run is absent if the last one still stands.
    Drafted(DraftState, Option<Box<Run>>),
    Scene(Box<Scene>),
    /// The draft is in this file, ready for an editor.
    Edit(PathBuf),
    Failed(String),
}

pub struct Workbench {
    loader: Loader,
    tape: Option<Arc<Tape>>,
    /// It outlasts a replay, so that it can be tried on other sessions.
    draft: Option<Draft>,
    cursor: Option<Cursor>,
    step: usize,
}

impl Workbench {
    pub fn new(loader: Loader) -> Self {
        Self { loader, tape: None, draft: None, cursor: None, step: 0 }
    }

    /// Opens a recording that has no daemon behind it.
    pub fn open_file(&mut self, mut recording: Recording) -> Vec<Progress> {
        let draft = recording.draft.take();
        let tape = Tape::new(recording);
        self.draft = Some(draft.map_or_else(|| Draft::recorded(tape.last_policy()), Draft::at));
        self.open(tape).unwrap_or_else(|error| vec![Progress::Failed(error)])
    }

    pub fn work(&mut self, job: Job) -> Vec<Progress> {
        self.attempt(job).unwrap_or_else(|error| vec![Progress::Failed(error)])
    }

    pub fn draft_file(&self) -> Option<&PathBuf> {
        self.draft.as_ref()?.state.file.as_ref()
    }

    fn attempt(&mut self, job: Job) -> Fetched<Vec<Progress>> {
        match (job, &mut self.draft) {
            (Job::Open { name, recording, live }, draft) => {
                if draft.as_ref().is_none_or(|draft| !draft.is_worth_keeping(&live)) {
                    *draft = Some(Draft::live(live));
                }
                self.open(Tape::new(Recording::parse(name, &recording)?))
            }
            (Job::Restart(live), draft) => {
                *draft = Some(Draft::live(live));
                self.redraft(true)
            }
            (Job::Seek(step), _) => {
                self.step = step;
                let scene = self.cursor.as_mut().map(|cursor| cursor.scene(step)).transpose()?.flatten();
                Ok(Vec::from_iter(scene.map(Box::new).map(Progress::Scene)))
            }
            (Job::Edit, Some(draft)) => Ok(vec![Progress::Edit(draft.file()?)]),
            (Job::Reread, _) => self.redraft(false),
            (Job::Published(text), Some(draft)) => {
                draft.published(text);
                Ok(vec![Progress::Drafted(draft.state.clone(), None)])
            }
            (Job::Close, _) => {
                (self.tape, self.cursor) = (None, None);
                Ok(Vec::new())
            }
            (Job::Edit | Job::Published(_), None) => Ok(Vec::new()),
        }
    }

    fn open(&mut self, tape: Tape) -> Fetched<Vec<Progress>> {
        (self.tape, self.step) = (Some(Arc::new(tape)), 0);
        self.redraft(true)
    }

    fn redraft(&mut self, afresh: bool) -> Fetched<Vec<Progress>> {
        let (Some(tape), Some(draft)) = (&self.tape, &mut self.draft) else { return Ok(Vec::new()) };
        if !draft.reload(self.loader, afresh) {
            return Ok(Vec::new());
        }
        if draft.state.problem.is_some() && !afresh {
            return Ok(vec![Progress::Drafted(draft.state.clone(), None)]);
        }
        let active = draft.active.clone();
        let (run, scene) = Run::new(tape.clone(), active.clone(), self.step)?;
        self.cursor = Some(Cursor::new(tape.clone(), active));
        let scene = scene.map(Box::new).map(Progress::Scene);
        Ok([Progress::Drafted(draft.state.clone(), Some(Box::new(run)))].into_iter().chain(scene).collect())
    }
}
