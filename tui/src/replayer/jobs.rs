//! What the console can ask of the replayer, and how each job is done.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use remit_shared::Text;
use remit_shared::protocol::PolicyFile;
use remit_shared::recording::RecordingError;
use remit_shared::replay::ReplayError;

use super::draft::{Draft, DraftState, Loader};
use super::run::{Cursor, GateState, IndexedRecording, Recording, Run};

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
    State(Box<GateState>),
    /// The draft is in this file, ready for an editor.
    Edit(PathBuf),
    Failed(JobError),
}

#[derive(Debug, thiserror::Error)]
pub enum JobError {
    #[error(transparent)]
    Recording(#[from] RecordingError),
    #[error(transparent)]
    Replay(#[from] ReplayError),
    #[error("cannot write a draft: {0}")]
    DraftFile(io::Error),
    #[error("saves of the draft will go unseen: {0}")]
    Watch(notify::Error),
}

pub struct Replayer {
    loader: Loader,
    recording: Option<Arc<IndexedRecording>>,
    /// It outlasts a replay, so that it can be tried on other sessions.
    draft: Option<Draft>,
    cursor: Option<Cursor>,
    step: usize,
}

impl Replayer {
    pub fn new(loader: Loader) -> Self {
        Self { loader, recording: None, draft: None, cursor: None, step: 0 }
    }

    /// Opens a recording that has no daemon behind it.
    pub fn open_file(&mut self, mut recording: Recording) -> Vec<Progress> {
        let draft = recording.draft.take();
        let recording = IndexedRecording::new(recording);
        self.draft = Some(draft.map_or_else(|| Draft::recorded(recording.last_policy()), Draft::at));
        self.open(recording).unwrap_or_else(|error| vec![Progress::Failed(error)])
    }

    pub fn work(&mut self, job: Job) -> Vec<Progress> {
        self.attempt(job).unwrap_or_else(|error| vec![Progress::Failed(error)])
    }

    pub fn draft_file(&self) -> Option<&PathBuf> {
        self.draft.as_ref()?.state.file.as_ref()
    }

    fn attempt(&mut self, job: Job) -> Result<Vec<Progress>, JobError> {
        match (job, &mut self.draft) {
            (Job::Open { name, recording, live }, draft) => {
                if draft.as_ref().is_none_or(|draft| !draft.is_worth_keeping(&live)) {
                    *draft = Some(Draft::live(live));
                }
                self.open(IndexedRecording::new(Recording::parse(name, &recording)?))
            }
            (Job::Restart(live), draft) => {
                *draft = Some(Draft::live(live));
                self.redraft(true)
            }
            (Job::Seek(step), _) => {
                self.step = step;
                let state = self.cursor.as_mut().map(|cursor| cursor.state(step)).transpose()?.flatten();
                Ok(Vec::from_iter(state.map(Box::new).map(Progress::State)))
            }
            (Job::Edit, Some(draft)) => Ok(vec![Progress::Edit(draft.file().map_err(JobError::DraftFile)?)]),
            (Job::Reread, _) => self.redraft(false),
            (Job::Published(text), Some(draft)) => {
                draft.published(text);
                Ok(vec![Progress::Drafted(draft.state.clone(), None)])
            }
            (Job::Close, _) => {
                (self.recording, self.cursor) = (None, None);
                Ok(Vec::new())
            }
            (Job::Edit | Job::Published(_), None) => Ok(Vec::new()),
        }
    }

    fn open(&mut self, recording: IndexedRecording) -> Result<Vec<Progress>, JobError> {
        (self.recording, self.step) = (Some(Arc::new(recording)), 0);
        self.redraft(true)
    }

    fn redraft(&mut self, afresh: bool) -> Result<Vec<Progress>, JobError> {
        let (Some(recording), Some(draft)) = (&self.recording, &mut self.draft) else { return Ok(Vec::new()) };
        if !draft.reload(self.loader, afresh) {
            return Ok(Vec::new());
        }
        if draft.state.problem.is_some() && !afresh {
            return Ok(vec![Progress::Drafted(draft.state.clone(), None)]);
        }
        let active = draft.active.clone();
        let (run, state) = Run::new(recording.clone(), active.clone(), self.step)?;
        self.cursor = Some(Cursor::new(recording.clone(), active));
        let state = state.map(Box::new).map(Progress::State);
        Ok([Progress::Drafted(draft.state.clone(), Some(Box::new(run)))].into_iter().chain(state).collect())
    }
}
