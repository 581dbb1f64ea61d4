//! Taking the terminal, and giving it back on exit, panic and signal.

use std::io::{self, BufWriter, Stdout, Write};
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, Ordering};

use crossterm::event::{DisableBracketedPaste, EnableBracketedPaste};
use crossterm::style::Colored;
use crossterm::terminal::{BeginSynchronizedUpdate, EndSynchronizedUpdate, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute, queue, terminal};
use futures_util::future::select_all;
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::buffer::Buffer;
use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::widgets::theme;

/// Holds a whole frame, so that it leaves in one write.
const FRAME_BYTES: usize = 64 << 10;

static TAKEN: AtomicBool = AtomicBool::new(false);

/// How to tell an operator who is looking elsewhere that a call has been held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Announce {
    /// Only the screen changes.
    #[default]
    Off,
    /// The terminal's bell rings.
    Bell,
    /// The terminal raises the notification, so it also works over SSH.
    Desktop,
}

/// The mouse is never captured, which leaves text selectable.
pub struct Screen {
    // Dropping it would print, and so panic, once the terminal has hung up. `restore` does its work.
    terminal: ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
}

impl Screen {
    pub fn enter() -> io::Result<Self> {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            restore();
            report(panic);
        }));
        let backend = CrosstermBackend::new(BufWriter::with_capacity(FRAME_BYTES, io::stdout()));
        let mut screen = Self { terminal: ManuallyDrop::new(Terminal::new(backend)?) };
        screen.take()?;
        Ok(screen)
    }

    /// Leaves the terminal to another program, until it is taken again.
    pub fn lend(&mut self) {
        restore();
    }

    pub fn take(&mut self) -> io::Result<()> {
        terminal::enable_raw_mode()?;
        TAKEN.store(true, Ordering::SeqCst);
        // This forgets the last frame, so that the next is drawn whole.
        self.terminal.swap_buffers();
        execute!(io::stdout(), EnterAlternateScreen, terminal::Clear(terminal::ClearType::All), EnableBracketedPaste)
    }

    pub fn draw(&mut self, paint: impl FnOnce(&mut Buffer)) -> io::Result<()> {
        queue!(self.terminal.backend_mut(), BeginSynchronizedUpdate)?;
        self.terminal.draw(|frame| {
            paint(frame.buffer_mut());
            if Colored::ansi_color_disabled_memoized() {
                theme::remove_colour(frame.buffer_mut());
            }
        })?;
        execute!(self.terminal.backend_mut(), EndSynchronizedUpdate)
    }

    /// The words are fixed: nothing that an agent wrote goes into an escape sequence.
    pub fn announce(&mut self, how: Announce) -> io::Result<()> {
        self.terminal.backend_mut().write_all(match how {
            Announce::Off => b"",
            Announce::Bell => b"\x07",
            Announce::Desktop => b"\x1b]9;Remit: a call waits for approval\x1b\\\x07",
        })?;
        self.terminal.backend_mut().flush()
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore();
    }
}

fn restore() {
    if TAKEN.swap(false, Ordering::SeqCst) {
        let _ =
            execute!(io::stdout(), EndSynchronizedUpdate, DisableBracketedPaste, LeaveAlternateScreen, cursor::Show);
        let _ = terminal::disable_raw_mode();
    }
}

/// The signals that would otherwise end the process with the terminal still raw.
pub struct Signals(Vec<Signal>);

impl Signals {
    pub fn listen() -> io::Result<Self> {
        let mut signals = Self(vec![signal(SignalKind::terminate())?, signal(SignalKind::hangup())?]);
        signals.forget_typed().map(|()| signals)
    }

    /// Drops those that keys send, which were meant for the program that had the terminal.
    pub fn forget_typed(&mut self) -> io::Result<()> {
        self.0.truncate(2);
        self.0.extend([signal(SignalKind::interrupt())?, signal(SignalKind::quit())?]);
        Ok(())
    }

    pub async fn next(&mut self) {
        select_all(self.0.iter_mut().map(|signal| Box::pin(signal.recv()))).await;
    }
}
