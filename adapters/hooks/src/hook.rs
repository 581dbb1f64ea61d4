//! One hook process, from its input to its reply. A call or a prompt that does not reach the gate is blocked.

use std::fmt::Display;
use std::io::{self, Read};

use remit_adapter_core::PrivateFile;
use remit_shared::Text;
use remit_shared::json::Json;

use crate::config::Config;
use crate::conversation::Conversation;
use crate::error::EventError;
use crate::event::{Action, Author, Event};
use crate::fail_closed::set_deadline;
use crate::host::{Host, Objection, Reply};
use crate::session::Session;

/// An event after a call holds both its arguments and its result.
const MAX_EVENT_BYTES: u64 = 64 << 20;
/// The file that holds the prompts that reached the model before they could reach the gate, one JSON string to a line.
const UNSAID_PROMPTS: &str = "early-prompts";

/// Puts the event in `input` to the gate. `Ok` means that the hook is to end in silence.
///
/// `configure` is called once the event is known, since what its failure means depends on the event. A process
/// that is still running shortly before its host would give up on it is ended with a refusal.
pub async fn handle<E: Display>(
    host: &'static dyn Host,
    input: impl Read,
    configure: impl FnOnce() -> Result<Config, E>,
) -> Result<(), Reply> {
    set_deadline(host).map_err(|cause| host.reply(Objection::undecided(cause)))?;
    let payload = read(input).map_err(|objection| host.reply(objection))?;
    let Some(mut event) = host.read(&payload)? else { return Ok(()) };
    let config = configure().map_err(|cause| host.reply(fail_closed(host, &event, cause)))?;
    route(host, &config, &mut event).await.map_err(|error| {
        host.reply(match error {
            EventError::NeedsYes(question) => return host.ask(&question),
            EventError::Refused(_) | EventError::UnknownOrigin | EventError::AskedBefore => {
                Objection::Block(error.to_string())
            }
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
async fn route(host: &dyn Host, config: &Config, event: &mut Event<'_>) -> Result<(), EventError> {
    let mut conversation = Conversation::new(&config.state, host.name(), &config.role, event.conversation.clone());
    if let Some(root) = conversation.root(event.parent.as_ref())? {
        event.move_under(root.id.clone());
        conversation = root;
    }
    // A sub-agent's prompt was written by the agent that started it.
    if let (Some(_), Action::Prompt { author, .. }) = (&event.agent, &mut event.action) {
        *author = Author::Machine;
    }
    conversation.note_activity();
    if let Some(project) = host.project(&conversation, event)? {
        event.project = project;
    }
    let unsaid = conversation.file(UNSAID_PROMPTS);
    let Some(origin) = host.origin(&conversation, event)? else {
        return match &event.action {
            Action::Call(_) => Err(EventError::UnknownOrigin),
            Action::ConversationEnded { .. } => Ok(unsaid.remove()?),
            action => Ok(keep_prompt(&unsaid, action)?),
        };
    };
    let handled = catch_up_and_handle(&Session::new(host, config, event, origin), &unsaid).await;
    if handled.is_err() && !host.can_block_prompts() {
        keep_prompt(&unsaid, &event.action)?;
    }
    handled
}

async fn catch_up_and_handle(session: &Session<'_>, unsaid: &PrivateFile) -> Result<(), EventError> {
    if let Some(lines) = unsaid.read()? {
        for prompt in lines.lines().filter_map(|line| serde_json::from_str::<Text>(line).ok()) {
            session.say(&prompt, Author::Unknown).await?;
        }
        unsaid.remove()?;
    }
    session.handle().await
}

fn keep_prompt(unsaid: &PrivateFile, action: &Action) -> io::Result<()> {
    let Action::Prompt { text, author: Author::User | Author::Unknown } = action else { return Ok(()) };
    unsaid.append(&format!("{}\n", Json::Text(text.clone())))
}
