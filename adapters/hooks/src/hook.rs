//! One hook process, from its input to its reply. A call or a prompt that does not reach the gate is blocked.

use std::fmt::Display;
use std::io::{self, Read};

use remit_shared::Text;
use remit_shared::json::Json;

use crate::config::Config;
use crate::conversation::Conversation;
use crate::error::EventError;
use crate::event::{Action, Author, Event};
use crate::host::{Host, Objection, Reply};
use crate::session::Session;

/// An event after a call holds both its arguments and its result.
const MAX_EVENT_BYTES: u64 = 64 << 20;
/// The file that holds a fork's prompts, one JSON string to a line, until its session is known.
const EARLY_PROMPTS: &str = "early-prompts";

/// Puts the event in `input` to the gate. `Ok` means that the hook is to end in silence.
///
/// `configure` is called once the event is known, since what its failure means depends on the event.
pub async fn handle<E: Display>(
    host: &dyn Host,
    input: impl Read,
    configure: impl FnOnce() -> Result<Config, E>,
) -> Result<(), Reply> {
    let payload = read(input).map_err(|objection| host.reply(objection))?;
    let Some(event) = host.read(&payload)? else { return Ok(()) };
    let config = configure().map_err(|cause| host.reply(fail_closed(host, &event, cause)))?;
    route(host, &config, &event).await.map_err(|error| {
        host.reply(match error {
            EventError::Refused(_) | EventError::UnknownOrigin => Objection::Block(error.to_string()),
            EventError::Daemon(_) | EventError::Files(_) => fail_closed(host, &event, error),
        })
    })
}

fn read(input: impl Read) -> Result<String, Objection> {
    let payload = io::read_to_string(input.take(MAX_EVENT_BYTES + 1))
        .map_err(|cause| Objection::Block(format!("cannot read the hook event: {cause}")))?;
    if payload.len() as u64 > MAX_EVENT_BYTES {
        return Err(Objection::Block(format!("a hook event may be {MAX_EVENT_BYTES} bytes long")));
    }
    Ok(payload)
}

/// What to say when an event does not reach the gate.
fn fail_closed(host: &dyn Host, event: &Event, cause: impl Display) -> Objection {
    match event.action {
        Action::Call(_) => Objection::undecided(cause),
        Action::Prompt { .. } => Objection::Block(format!(
            "Remit could not take this prompt: {cause}. To work without Remit, run `remit install {} --undo`.",
            host.name()
        )),
        _ => Objection::unrecorded(cause),
    }
}

/// Finds the event's session, and hands it over.
async fn route(host: &dyn Host, config: &Config, event: &Event<'_>) -> Result<(), EventError> {
    let conversation = Conversation::new(&config.state, host.name(), &config.role, event.conversation.clone());
    conversation.note_activity();
    let early_prompts = conversation.file(EARLY_PROMPTS);
    let Some(origin) = host.origin(&conversation, event)? else {
        return match &event.action {
            Action::Call(_) => Err(EventError::UnknownOrigin),
            Action::Prompt { text, author: Author::User | Author::Unknown } => {
                Ok(early_prompts.append(&format!("{}\n", Json::Text(text.clone())))?)
            }
            Action::ConversationEnded { .. } => Ok(early_prompts.remove()?),
            _ => Ok(()),
        };
    };
    let session = Session::new(host, config, event, origin);
    if let Some(lines) = early_prompts.read()? {
        for prompt in lines.lines().filter_map(|line| serde_json::from_str::<Text>(line).ok()) {
            session.say(&prompt, Author::Unknown).await?;
        }
        early_prompts.remove()?;
    }
    session.handle().await
}
