//! The proxy's own standard streams: the client's lines, the lines for it, and the log.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::os::fd::AsFd;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use remit_shared::protocol::MAX_MESSAGE_BYTES;
use remit_shared::visible::Visible;
use rustix::event::{PollFd, PollFlags, Timespec};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader, ReadBuf};
use tokio::net::unix::pipe::Receiver;
use tokio::sync::mpsc;

/// The client's lines. One past the limit is cut just after it.
pub fn from_client() -> mpsc::Receiver<Vec<u8>> {
    let (sender, lines) = mpsc::channel(16);
    let watched = io::stdin().as_fd().try_clone_to_owned().and_then(Receiver::from_owned_fd_unchecked);
    let mut input = BufReader::new(Input(watched.ok()));
    tokio::spawn(async move {
        let mut is_cut = false;
        loop {
            let mut line = Vec::new();
            let length = (&mut input).take(MAX_MESSAGE_BYTES as u64 + 1).read_until(b'\n', &mut line).await?;
            let is_wanted = !std::mem::replace(&mut is_cut, !line.ends_with(b"\n")) && !line.trim_ascii().is_empty();
            if length == 0 || (is_wanted && sender.send(line).await.is_err()) {
                return io::Result::Ok(());
            }
        }
    });
    lines
}

/// A client that has gone is noticed by the end of its input.
pub fn to_client(line: impl AsRef<str>) {
    let _ = io::stdout().write_all([line.as_ref(), "\n"].concat().as_bytes());
}

/// Hosts keep a server's standard error as its log.
pub fn log(text: impl Display) {
    let _ = writeln!(io::stderr(), "remit: {}", Visible(text));
}

/// Standard input, which is read only once the system says that there is something to read. A thread of its own would
/// cost every call a hand-over, and making the stream non-blocking would change it for whoever shares it.
///
/// It holds `None` for a file, which cannot be waited on and never needs to be.
struct Input(Option<Receiver>);

impl AsyncRead for Input {
    fn poll_read(self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        while let Some(watched) = &self.0 {
            ready!(watched.poll_read_ready(context))?;
            match watched.try_io(expect_input) {
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                checked => {
                    checked?;
                    break;
                }
            }
        }
        let length = rustix::io::retry_on_intr(|| rustix::io::read(io::stdin(), buffer.initialize_unfilled()))?;
        buffer.advance(length);
        Poll::Ready(Ok(()))
    }
}

fn expect_input() -> io::Result<()> {
    let ready = rustix::event::poll(&mut [PollFd::new(&io::stdin(), PollFlags::IN)], Some(&Timespec::default()))?;
    if ready > 0 { Ok(()) } else { Err(ErrorKind::WouldBlock.into()) }
}
