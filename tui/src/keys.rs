//! The one table of keys. Dispatch, the hint bar and help read it, and a test holds `docs/console.md` to it.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Show(Tab),
    NextTab,
    PreviousTab,
    Move(Motion),
    Open,
    Back,
    Help,
    Quit,
    Filter,
    Fold,
    FoldAll,
    Collapse,
    Expand,
    Freeze,
    NextVerdict,
    SameAgent,
    SameCheck,
    SameTool,
    Approve,
    ApproveForSession,
    ApproveFromNowOn,
    ApproveListed,
    Deny,
    DenyListed,
    Revoke,
    RevokeLift,
    PauseSession,
    PauseSubject,
    ResumeSubject,
    PauseGate,
    Brief,
    Pick,
    PickListed,
    Replay,
    ReplayAll,
    Play,
    ScrubBack,
    ScrubOn,
    NextChange,
    PreviousChange,
    Summary,
    Edit,
    NewDraft,
    Publish,
    Policies,
    Suggestions,
    Accept,
    NextChoice,
    PreviousChoice,
    /// The only command that sends an action to the gate. No key that types text may give it.
    Confirm,
    ApplyFilter,
    NextPeriod,
    Recount,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tab {
    #[default]
    Sessions,
    Decisions,
    Approvals,
    Review,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Up,
    Down,
    PageUp,
    PageDown,
    First,
    Last,
}

/// Where a group of keys applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Context {
    Everywhere,
    View(Tab),
    Replay,
    Policies,
    Suggestions,
    Confirming,
    /// A note or a task.
    Writing,
    Filtering,
}

pub struct Group {
    pub context: Context,
    pub title: &'static str,
    pub bindings: &'static [Binding],
}

pub struct Binding {
    pub keys: &'static [KeyCode],
    /// They are pressed with Ctrl.
    pub with_control: bool,
    pub command: Command,
    /// A word or two for the hint bar, or nothing to stay out of it.
    pub hint: &'static str,
    pub help: &'static str,
}

const fn bind(keys: &'static [KeyCode], command: Command, hint: &'static str, help: &'static str) -> Binding {
    Binding { keys, with_control: false, command, hint, help }
}

const fn confirm(hint: &'static str, help: &'static str) -> Binding {
    Binding { with_control: true, ..bind(&[KeyCode::Char('y')], Command::Confirm, hint, help) }
}

#[rustfmt::skip]
pub const TABLE: &[Group] = {
    use {Command::*, KeyCode as K, KeyCode::Char};
    &[
        Group { context: Context::Everywhere, title: "In every live view", bindings: &[
            bind(&[Char('1')], Show(Tab::Sessions), "", "Show sessions"),
            bind(&[Char('2')], Show(Tab::Decisions), "", "Show decisions"),
            bind(&[Char('3')], Show(Tab::Approvals), "", "Show approvals, and select the oldest if none is"),
            bind(&[Char('4')], Show(Tab::Review), "", "Show the review of the week"),
            bind(&[K::Tab], NextTab, "", "Next view"),
            bind(&[K::BackTab], PreviousTab, "", "Previous view"),
            bind(&[K::Down, Char('j')], Move(Motion::Down), "select", "Move or scroll down"),
            bind(&[K::Up, Char('k')], Move(Motion::Up), "", "Move or scroll up"),
            bind(&[K::PageDown], Move(Motion::PageDown), "", "A page down"),
            bind(&[K::PageUp], Move(Motion::PageUp), "", "A page up"),
            bind(&[Char('g'), K::Home], Move(Motion::First), "", "To the top"),
            bind(&[Char('G'), K::End], Move(Motion::Last), "", "To the bottom"),
            bind(&[K::Enter], Open, "open", "Open the selection, to read and scroll it"),
            bind(&[K::Esc], Back, "back", "Close it; then drop the selection, the filter and the marks"),
            bind(&[Char('P')], PauseGate, "", "Pause or resume every session"),
            bind(&[Char('H')], Policies, "", "Show the earlier policies, to restore one"),
            bind(&[Char('E')], Suggestions, "", "Show the suggested edits, and the tools that have changed"),
            bind(&[Char('U')], ResumeSubject, "", "See which users are paused, and resume one"),
            bind(&[Char('?')], Help, "help", "Show these keys"),
            bind(&[Char('q')], Quit, "quit", "Quit, as Ctrl-C does anywhere"),
        ] },
        Group { context: Context::View(Tab::Sessions), title: "Sessions", bindings: &[
            bind(&[Char('x')], Revoke, "revoke", "Revoke the marked sessions, or else the agent and all below it"),
            bind(&[Char('p')], PauseSession, "pause", "Pause or resume the marked sessions, or else this one"),
            bind(&[Char('S')], PauseSubject, "pause user", "Pause or resume their users, also in sessions to come"),
            bind(&[Char('t')], Brief, "task", "Give its session the user's task"),
            bind(&[Char('u')], RevokeLift, "undo lift", "Revoke an approval given for the session"),
            bind(&[Char('r')], Replay, "replay", "Replay the marked sessions, or else this one"),
            bind(&[Char('R')], ReplayAll, "", "Replay every session in the list"),
            bind(&[Char('m')], Pick, "mark", "Mark its session, or unmark it"),
            bind(&[Char('M')], PickListed, "", "Mark every session in the list"),
            bind(&[Char('o')], SameAgent, "its calls", "Show only this agent's decisions"),
            bind(&[Char(' ')], Fold, "fold", "Fold or unfold the agents below it"),
            bind(&[K::Left, Char('h')], Collapse, "", "Fold, or go to the parent"),
            bind(&[K::Right, Char('l')], Expand, "", "Unfold"),
            bind(&[Char('z')], FoldAll, "", "Fold or unfold every session"),
            bind(&[Char('/')], Filter, "filter", "Filter by task, subject, agent, role or id"),
        ] },
        Group { context: Context::View(Tab::Decisions), title: "Decisions", bindings: &[
            bind(&[Char(' ')], Freeze, "freeze", "Freeze the stream, or follow it again"),
            bind(&[Char('/')], Filter, "filter", "Filter by text, verdict, check, tool, agent or session"),
            bind(&[Char('v')], NextVerdict, "verdict", "Only denied, then held, then allowed, then all"),
            bind(&[Char('c')], SameCheck, "check", "Only this decision's check, or all again"),
            bind(&[Char('t')], SameTool, "tool", "Only its tool, or all again"),
            bind(&[Char('o')], SameAgent, "agent", "Only its agent, or all again"),
            bind(&[Char('e')], Edit, "edit rule", "Replay the call, and edit a draft at its rule"),
        ] },
        Group { context: Context::View(Tab::Approvals), title: "Approvals", bindings: &[
            bind(&[Char('a')], Approve, "approve", "Approve this call, or this group, once"),
            bind(&[Char('s')], ApproveForSession, "for session", "Approve the call, and stop asking in this session"),
            bind(&[Char('f')], ApproveFromNowOn, "from now on", "Approve the call, and its like from now on"),
            bind(&[Char('d')], Deny, "deny", "Deny the call or the group, with a note for the agent"),
            bind(&[Char('/')], Filter, "filter", "Filter by text, rule, check, tool, subject, agent or session"),
            bind(&[Char(' ')], Fold, "fold", "Unfold the group into its calls, or fold it"),
            bind(&[K::Left, Char('h')], Collapse, "", "Fold it"),
            bind(&[K::Right, Char('l')], Expand, "", "Unfold it"),
            bind(&[Char('e')], Edit, "edit rule", "Replay the call, and edit a draft at its rule"),
            bind(&[Char('A')], ApproveListed, "approve all", "Approve every call in the list, if they are to one tool"),
            bind(&[Char('D')], DenyListed, "deny all", "Deny every call in the list"),
        ] },
        Group { context: Context::View(Tab::Review), title: "Review", bindings: &[
            bind(&[Char('p')], NextPeriod, "period", "The last 30 days, then 24 hours, then 7 days"),
            bind(&[Char('r')], Recount, "count again", "Count again, up to now"),
        ] },
        Group { context: Context::Replay, title: "In a replay", bindings: &[
            bind(&[Char('e')], Edit, "edit", "Edit the draft, at the rule that stops the call"),
            bind(&[Char('L')], Publish, "make live", "Make the draft the live policy"),
            bind(&[Char('D')], NewDraft, "", "Set the draft aside, and start from the live policy"),
            bind(&[Char('n')], NextChange, "change", "Next change"),
            bind(&[Char('N')], PreviousChange, "", "Previous change"),
            bind(&[K::Esc], Back, "live", "Close what is open; then go back to live"),
            bind(&[K::Down, Char('j')], Move(Motion::Down), "step", "Next call, or scroll down"),
            bind(&[K::Up, Char('k')], Move(Motion::Up), "", "Previous call, or scroll up"),
            bind(&[Char(' ')], Play, "play", "Play, or stop"),
            bind(&[K::Tab], Summary, "summary", "Show the summary, or the calls again"),
            bind(&[K::Enter], Open, "open", "Open the call, to read and scroll it"),
            bind(&[K::Right, Char('l')], ScrubOn, "scrub", "Scrub on by a twentieth"),
            bind(&[K::Left, Char('h')], ScrubBack, "", "Scrub back"),
            bind(&[K::PageDown], Move(Motion::PageDown), "", "A page down"),
            bind(&[K::PageUp], Move(Motion::PageUp), "", "A page up"),
            bind(&[Char('g'), K::Home], Move(Motion::First), "", "To the first call"),
            bind(&[Char('G'), K::End], Move(Motion::Last), "", "To the last"),
            bind(&[Char('?')], Help, "help", "Show these keys"),
            bind(&[Char('q')], Quit, "quit", "Quit"),
        ] },
        Group { context: Context::Policies, title: "In the earlier policies", bindings: &[
            bind(&[Char('L')], Publish, "restore", "Make the selected one the live policy again"),
            bind(&[K::Down, Char('j')], Move(Motion::Down), "select", "An older policy, or scroll down"),
            bind(&[K::Up, Char('k')], Move(Motion::Up), "", "A newer policy, or scroll up"),
            bind(&[K::PageDown], Move(Motion::PageDown), "", "A page down in the difference"),
            bind(&[K::PageUp], Move(Motion::PageUp), "", "A page up"),
            bind(&[Char('g'), K::Home], Move(Motion::First), "", "To the top"),
            bind(&[Char('G'), K::End], Move(Motion::Last), "", "To the bottom"),
            bind(&[K::Enter], Open, "open", "Open the difference, to read and scroll it"),
            bind(&[K::Esc], Back, "back", "Close it; then go back"),
            bind(&[Char('?')], Help, "help", "Show these keys"),
            bind(&[Char('q')], Quit, "quit", "Quit"),
        ] },
        Group { context: Context::Suggestions, title: "In the suggestions", bindings: &[
            bind(&[Char('a')], Accept, "accept", "Write the selected one into the live policy"),
            bind(&[Char('r')], Recount, "learn again", "Learn again, up to now"),
            bind(&[K::Down, Char('j')], Move(Motion::Down), "select", "The next one"),
            bind(&[K::Up, Char('k')], Move(Motion::Up), "", "The one before"),
            bind(&[K::PageDown], Move(Motion::PageDown), "", "A page down in what it does"),
            bind(&[K::PageUp], Move(Motion::PageUp), "", "A page up"),
            bind(&[K::Esc], Back, "back", "Go back"),
            bind(&[Char('?')], Help, "help", "Show these keys"),
            bind(&[Char('q')], Quit, "quit", "Quit"),
        ] },
        Group { context: Context::Confirming, title: "In a confirmation", bindings: &[
            confirm("confirm", "Confirm"),
            bind(&[K::Esc, Char('n'), Char('q')], Back, "cancel", "Cancel"),
            bind(&[K::Right], NextChoice, "next", "Next choice, if there are several"),
            bind(&[K::Left], PreviousChoice, "", "Previous choice"),
            bind(&[K::Down, Char('j')], Move(Motion::Down), "", "Scroll down"),
            bind(&[K::Up, Char('k')], Move(Motion::Up), "", "Scroll up"),
            bind(&[Char(' '), K::PageDown], Move(Motion::PageDown), "", "A page down"),
            bind(&[K::PageUp], Move(Motion::PageUp), "", "A page up"),
        ] },
        Group { context: Context::Filtering, title: "While typing a filter", bindings: &[
            bind(&[K::Enter], ApplyFilter, "apply", "Apply it"),
            bind(&[K::Esc], Back, "cancel", "Cancel"),
        ] },
        Group { context: Context::Writing, title: "While typing a note or task", bindings: &[
            confirm("send", "Send it"),
            bind(&[K::Esc], Back, "cancel", "Cancel"),
            bind(&[K::Down], Move(Motion::Down), "", "Scroll down"),
            bind(&[K::Up], Move(Motion::Up), "", "Scroll up"),
        ] },
    ]
};

/// The bindings in force, the most particular first. A dialog or a replay shuts out all but its own.
pub fn bindings(context: Context) -> impl Iterator<Item = &'static Binding> {
    let general = matches!(context, Context::View(_)).then_some(Context::Everywhere);
    let group = |context| TABLE.iter().filter(move |group| group.context == context);
    [context].into_iter().chain(general).flat_map(group).flat_map(|group| group.bindings)
}

pub fn command(context: Context, key: KeyEvent) -> Option<Command> {
    if key.code == KeyCode::Char('c') && key.modifiers == KeyModifiers::CONTROL {
        return Some(Command::Quit);
    }
    let is_pressed = |binding: &&Binding| {
        let modifiers = if binding.with_control { KeyModifiers::CONTROL } else { KeyModifiers::NONE };
        key.modifiers.difference(KeyModifiers::SHIFT) == modifiers && binding.keys.contains(&key.code)
    };
    bindings(context).find(is_pressed).map(|binding| binding.command)
}

/// The name of a command's first key, for a sentence that mentions it.
pub fn key_for(command: Command) -> String {
    let binding = TABLE.iter().flat_map(|group| group.bindings).find(|binding| binding.command == command);
    binding.and_then(|binding| binding.names().next()).unwrap_or_default()
}

impl Binding {
    pub fn names(&self) -> impl Iterator<Item = String> {
        self.keys.iter().map(|key| match key {
            KeyCode::Char(letter) if self.with_control => format!("Ctrl-{}", letter.to_ascii_uppercase()),
            KeyCode::Up => "↑".into(),
            KeyCode::Down => "↓".into(),
            KeyCode::Left => "←".into(),
            KeyCode::Right => "→".into(),
            KeyCode::PageUp => "PgUp".into(),
            KeyCode::PageDown => "PgDn".into(),
            KeyCode::BackTab => "Shift-Tab".into(),
            KeyCode::Enter => "Enter".into(),
            other => other.to_string(),
        })
    }
}

impl Command {
    /// It changes something at the gate, so it needs a connection and a key that may do it.
    pub fn acts(self) -> bool {
        use Command::*;
        self.answers()
            || matches!(self, ApproveFromNowOn | Suggestions | Accept)
            || matches!(
                self,
                Revoke | RevokeLift | PauseSession | PauseSubject | ResumeSubject | PauseGate | Brief | Publish
            )
    }

    /// It answers held calls, which an approver's key may do too.
    pub fn answers(self) -> bool {
        matches!(self, Self::Approve | Self::ApproveForSession | Self::ApproveListed | Self::Deny | Self::DenyListed)
    }
}

impl Tab {
    pub fn next(self) -> Self {
        match self {
            Self::Sessions => Self::Decisions,
            Self::Decisions => Self::Approvals,
            Self::Approvals => Self::Review,
            Self::Review => Self::Sessions,
        }
    }

    pub fn previous(self) -> Self {
        match self {
            Self::Sessions => Self::Review,
            Self::Review => Self::Approvals,
            Self::Decisions => Self::Sessions,
            Self::Approvals => Self::Decisions,
        }
    }
}

impl Motion {
    /// Where it leads from `place`, among `count` places of which a page shows `page`.
    pub fn apply(self, place: usize, count: usize, page: usize) -> usize {
        let step = page.saturating_sub(1).max(1);
        let target = match self {
            Self::Up => place.saturating_sub(1),
            Self::Down => place + 1,
            Self::PageUp => place.saturating_sub(step),
            Self::PageDown => place + step,
            Self::First => 0,
            Self::Last => count,
        };
        target.min(count.saturating_sub(1))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn no_key_has_two_meanings_at_once() {
        for group in TABLE {
            let mut seen = HashSet::new();
            for key in bindings(group.context).flat_map(Binding::names) {
                assert!(seen.insert(key.clone()), "{key} in {}", group.title);
            }
        }
    }

    #[test]
    fn the_manual_lists_exactly_these_keys() {
        let mut tables = String::from("## Keys\n");
        for group in TABLE {
            tables += &format!("\n| {} | |\n|---|---|\n", group.title);
            for binding in group.bindings {
                let keys: Vec<_> = binding.names().map(|name| format!("`{name}`")).collect();
                tables += &format!("| {} | {} |\n", keys.join(" "), binding.help);
            }
        }
        let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/console.md")).unwrap();
        assert!(manual.contains(&format!("{tables}\n## ")), "docs/console.md should hold:\n\n{tables}");
    }
}
