//! Whatever the engine has done can be written down, read back and decided again.

use remit_shared::policy::Policy;
use remit_shared::protocol::Selection;
use remit_shared::record::Event;
use remit_shared::recording::{Reader, RecordingError, Writer};
use remit_shared::replay::{Replay, ReplayError, Report};

pub fn read(recording: &[u8]) -> Result<Vec<Event>, RecordingError> {
    Reader::new(recording)?.collect()
}

pub fn write(events: &[Event]) -> Vec<u8> {
    let mut writer = Writer::new(Vec::new(), Selection::default()).unwrap();
    events.iter().for_each(|event| writer.add(event).unwrap());
    writer.finish().unwrap()
}

pub fn replay(events: &[Event], draft: Option<Policy>, complete: bool) -> Result<Report, ReplayError> {
    let mut replay = Replay::new(draft);
    replay.begin_record(complete);
    events.iter().try_for_each(|event| replay.add(event).map(drop))?;
    Ok(replay.finish())
}

/// `policy` is the one that the events were decided under. It is tried as recorded, and as a draft.
pub fn must_replay_unchanged(events: &[Event], policy: Policy) {
    let recording = write(events);
    let events = read(&recording).expect("a fresh recording verifies");
    assert!(write(&events) == recording, "reading and writing changed the recording");
    for draft in [None, Some(policy)] {
        assert_eq!(replay(&events, draft, true).expect("a fresh recording replays").changed, []);
    }
}
