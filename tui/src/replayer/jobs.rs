//! What the console can ask of the replayer, and how each job is done.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use remit_shared::Text;
use remit_shared::engine::ActivePolicy;
use remit_shared::policy::{Policy, SourceFile};
use remit_shared::policy_tests;
use remit_shared::protocol::{PolicyFile, StoredPolicy};
use remit_shared::recording::RecordingError;
use remit_shared::replay::ReplayError;

use super::comparison::{self, Comparison};
use super::draft::{Draft, DraftState, Loader};
use super::run::{Cursor, GateState, IndexedRecording, Recording, Run};
use crate::editor::EditTarget;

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
    /// Gives the draft a file, if it has none, to be opened at this line.
    Edit(Option<u32>),
    /// Compares the draft with this policy, which is in force.
    Compare(StoredPolicy),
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
    Edit(EditTarget),
    Compared(Box<Comparison>),
    Failed(JobError),
}

#[derive(Debug, thiserror::Error)]
pub enum JobError {
    #[error(transparent)]
    Recording(#[from] RecordingError),
    #[error(transparent)]
    Replay(#[from] ReplayError),
    #[error("the draft does not load: {0}")]
    BadDraft(String),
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
        let recorded = recording.last_policy().map_or(&[][..], |loaded| &loaded.files);
        self.draft = Some(draft.map_or_else(|| Draft::recorded(recorded), Draft::at));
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
            (Job::Edit(line), Some(draft)) => {
                Ok(vec![Progress::Edit(EditTarget { file: draft.file().map_err(JobError::DraftFile)?, line })])
            }
            (Job::Compare(in_force), _) => {
                Ok(Vec::from_iter(self.compare(in_force)?.map(Box::new).map(Progress::Compared)))
            }
            (Job::Reread, _) => self.redraft(false),
            (Job::Published(text), Some(draft)) => {
                draft.published(text);
                Ok(vec![Progress::Drafted(draft.state.clone(), None)])
            }
            (Job::Close, _) => {
                (self.recording, self.cursor) = (None, None);
                Ok(Vec::new())
            }
            (Job::Edit(_) | Job::Published(_), None) => Ok(Vec::new()),
        }
    }

    fn compare(&self, in_force: StoredPolicy) -> Result<Option<Comparison>, JobError> {
        let (Some(recording), Some(draft)) = (&self.recording, &self.draft) else { return Ok(None) };
        let DraftState { text, base: Some(base), .. } = draft.state.clone() else { return Ok(None) };
        let policy = draft.load(self.loader).map_err(|error| JobError::BadDraft(error.to_string()))?;
        let (count, protected) = (policy.tests.len(), recording.last_policy().map(|it| it.protected.clone()));
        let tests = policy_tests::check(policy, protected.unwrap_or_default());
        let tests = tests.map(|()| count).map_err(|failed| failed.to_string());

        let source = |file: &PolicyFile| SourceFile { name: file.path.clone(), text: file.text.clone() };
        let files: Vec<_> = in_force.files.iter().map(source).collect();
        // Loaded as the draft is, it has its sentence model too.
        let alike = Draft::recorded(&files).load(self.loader);
        let live = alike.or_else(|_| Policy::from_files(&files)).map_err(ReplayError::from)?;
        let (live, _) = Run::new(recording.clone(), Some(ActivePolicy::new(live, Default::default())), 0)?;
        let (drafted, _) = Run::new(recording.clone(), draft.active.clone(), 0)?;
        let (tried_on, report) = (recording.name().into(), comparison::report(&live, &drafted));
        Ok(Some(Comparison { base, text, in_force, tried_on, report, tests }))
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
