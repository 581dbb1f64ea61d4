//! The replayer's thread, and the watch on the draft's file.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::mpsc;

use super::draft::Loader;
use super::jobs::{Job, JobError, Progress, Replayer};
use super::run::Recording;

/// An editor saves in several steps, and the file is missing or empty between them.
const SETTLE: Duration = Duration::from_millis(15);
/// Past this much progress not yet taken, the thread waits.
const MAX_PROGRESS: usize = 8;

pub struct Worker {
    /// None stops the thread.
    jobs: Sender<Option<Job>>,
    progress: mpsc::Receiver<Progress>,
}

impl Worker {
    pub fn start(loader: Loader, recording: Option<Recording>) -> io::Result<Self> {
        let ((jobs, queue), (sender, progress)) = (channel(), mpsc::channel(MAX_PROGRESS));
        let saves = jobs.clone();
        let serve = move || serve(Replayer::new(loader), recording, &queue, &saves, &sender);
        std::thread::Builder::new().name("replay".into()).spawn(serve)?;
        Ok(Self { jobs, progress })
    }

    pub fn send(&self, job: Job) {
        let _ = self.jobs.send(Some(job));
    }

    pub async fn next(&mut self) -> Option<Progress> {
        self.progress.recv().await
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.jobs.send(None);
    }
}

fn serve(
    mut replayer: Replayer,
    recording: Option<Recording>,
    queue: &Receiver<Option<Job>>,
    saves: &Sender<Option<Job>>,
    progress: &mpsc::Sender<Progress>,
) -> Option<()> {
    let mut watched: Option<(PathBuf, Option<RecommendedWatcher>)> = None;
    let mut send = |replayer: &Replayer, mut updates: Vec<Progress>| {
        if let Some(file) = replayer.draft_file().filter(|file| watched.as_ref().is_none_or(|(old, _)| old != *file)) {
            let failed = |error| updates.push(Progress::Failed(JobError::Watch(error)));
            watched = Some((file.clone(), watch(file, saves.clone()).map_err(failed).ok()));
        }
        updates.into_iter().try_for_each(|update| progress.blocking_send(update).ok())
    };
    if let Some(recording) = recording {
        let updates = replayer.open_file(recording);
        send(&replayer, updates)?;
    }
    loop {
        let first = queue.recv().ok()?;
        if first == Some(Job::Reread) {
            std::thread::sleep(SETTLE);
        }
        let jobs: Vec<Job> = [first].into_iter().chain(queue.try_iter()).collect::<Option<_>>()?;
        // Of seeks and of saves, only the newest is worth the work.
        let newest_seek = jobs.iter().rposition(|job| matches!(job, Job::Seek(_)));
        let newest_save = jobs.iter().rposition(|job| *job == Job::Reread);
        for (at, job) in jobs.into_iter().enumerate() {
            if !matches!(job, Job::Seek(_) | Job::Reread) || [newest_seek, newest_save].contains(&Some(at)) {
                let updates = replayer.work(job);
                send(&replayer, updates)?;
            }
        }
    }
}

/// Editors save by rename, so it is the folder that is watched.
fn watch(file: &Path, saves: Sender<Option<Job>>) -> notify::Result<RecommendedWatcher> {
    let file = file.canonicalize()?;
    let name = file.file_name().map(ToOwned::to_owned);
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        let is_save = |event: notify::Event| {
            !event.kind.is_access() && event.paths.iter().any(|path| path.file_name() == name.as_deref())
        };
        if event.map_or(true, is_save) {
            let _ = saves.send(Some(Job::Reread));
        }
    })?;
    watcher.watch(file.parent().unwrap_or(&file), RecursiveMode::NonRecursive)?;
    Ok(watcher)
}
