//! What the WebSocket library reads from, so that a large message is read only once there is room for it.
//!
//! The library sets memory aside on seeing a frame's header, and offers no say in that. This sees the header first.

use std::io::{self, Cursor};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use remit_shared::protocol::MAX_MESSAGE_BYTES;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf};
use tokio::time::Sleep;
use tokio_tungstenite::tungstenite::protocol::frame::FrameHeader;
use tokio_tungstenite::tungstenite::protocol::frame::coding::OpCode;

use super::quotas::{ConnectionPermit, Permit};

/// A message or reply up to this size needs no permit, so large ones never hold it up.
pub const SMALL_BYTES: usize = 32 << 10;
/// The library zeroes its whole read buffer for every read, so a large one slows every message.
pub const READ_BUFFER_BYTES: usize = 4096;

pub struct FrameLimiter<S> {
    pub stream: S,
    quota: Arc<ConnectionPermit>,
    /// How long a message may keep its permit before it has all arrived.
    timeout: Duration,
    buffer: Vec<u8>,
    /// How much of the buffer the library has had.
    given: usize,
    /// What it has yet to get of this frame, header included. It is never given two frames at once.
    frame_left: u64,
    /// The size so far of a message whose last frame is still to come.
    fragments: Option<u64>,
    room: Room,
}

enum Room {
    Unneeded,
    Awaited(BoxFuture<'static, Permit>),
    Held(Permit, Pin<Box<Sleep>>),
}

impl<S: AsyncRead + Unpin> FrameLimiter<S> {
    /// `unread` has already been taken from the stream.
    pub fn new(stream: S, unread: Vec<u8>, quota: Arc<ConnectionPermit>, timeout: Duration) -> Self {
        Self { stream, quota, timeout, buffer: unread, given: 0, frame_left: 0, fragments: None, room: Room::Unneeded }
    }

    /// The permit of the message that has just been read, if it was large.
    pub fn take_permit(&mut self) -> Option<Permit> {
        if let Room::Held(permit, _) = std::mem::replace(&mut self.room, Room::Unneeded) { Some(permit) } else { None }
    }

    /// The library holds no part of a message.
    pub fn is_between_messages(&self) -> bool {
        self.frame_left == 0 && self.fragments.is_none()
    }

    fn unread(&self) -> &[u8] {
        self.buffer.get(self.given..).unwrap_or_default()
    }

    /// Returns false if the header is not all here yet.
    fn begin_frame(&mut self) -> io::Result<bool> {
        let mut cursor = Cursor::new(self.unread());
        let Some((header, length)) = FrameHeader::parse(&mut cursor).map_err(io::Error::other)? else {
            return Ok(false);
        };
        self.frame_left = length.saturating_add(cursor.position());
        // The library refuses an oversized frame by its header, but any other only once it has read it.
        if length > MAX_MESSAGE_BYTES as u64 {
            return Ok(true);
        }
        let mut size = length;
        if matches!(header.opcode, OpCode::Data(_)) {
            size += self.fragments.unwrap_or(0);
            self.fragments = (!header.is_final).then_some(size);
        }
        if size > SMALL_BYTES as u64 && matches!(self.room, Room::Unneeded) {
            // All at once, since messages that each held part of their room could wait on each other for ever.
            let most = if header.is_final { size.min(MAX_MESSAGE_BYTES as u64) } else { MAX_MESSAGE_BYTES as u64 };
            self.room = Room::Awaited(self.quota.incoming(most as u32).boxed());
        }
        Ok(true)
    }

    fn poll_room(&mut self, context: &mut Context) -> Poll<io::Result<()>> {
        if let Room::Awaited(permit) = &mut self.room {
            self.room = Room::Held(ready!(permit.poll_unpin(context)), Box::pin(tokio::time::sleep(self.timeout)));
        }
        if let Room::Held(_, deadline) = &mut self.room
            && deadline.poll_unpin(context).is_ready()
        {
            self.room = Room::Unneeded;
            let limit = format!("a message may take {} seconds to arrive", self.timeout.as_secs());
            return Poll::Ready(Err(io::Error::new(io::ErrorKind::TimedOut, limit)));
        }
        Poll::Ready(Ok(()))
    }

    fn poll_fill(&mut self, context: &mut Context) -> Poll<io::Result<usize>> {
        self.buffer.drain(..std::mem::take(&mut self.given));
        self.buffer.reserve_exact(READ_BUFFER_BYTES);
        pin!(self.stream.read_buf(&mut self.buffer)).poll(context)
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for FrameLimiter<S> {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, out: &mut ReadBuf) -> Poll<io::Result<()>> {
        loop {
            let in_frame = self.frame_left > 0 || self.begin_frame()?;
            ready!(self.poll_room(context))?;
            if in_frame && !self.unread().is_empty() {
                let count = self.frame_left.min(self.unread().len().min(out.remaining()) as u64);
                out.put_slice(self.unread().get(..count as usize).unwrap_or_default());
                self.given += count as usize;
                self.frame_left -= count;
                return Poll::Ready(Ok(()));
            }
            if ready!(self.poll_fill(context))? == 0 {
                return Poll::Ready(Ok(()));
            }
        }
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for FrameLimiter<S> {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

#[cfg(test)]
mod tests {
    use futures_util::{SinkExt, StreamExt};
    use tokio::io::{AsyncWriteExt, DuplexStream};
    use tokio_tungstenite::WebSocketStream;
    use tokio_tungstenite::tungstenite::Message;
    use tokio_tungstenite::tungstenite::protocol::Role;
    use tokio_tungstenite::tungstenite::protocol::frame::Frame;
    use tokio_tungstenite::tungstenite::protocol::frame::coding::Data;

    use super::super::quotas::{Holder, MAX_CONNECTIONS, Quotas};
    use super::*;

    const FOR_EVER: Duration = Duration::from_secs(3600);

    type Pair = (WebSocketStream<DuplexStream>, WebSocketStream<FrameLimiter<DuplexStream>>);

    async fn connect(quotas: &Quotas, session: &str, capacity: usize, timeout: Duration) -> Pair {
        let (near, far) = tokio::io::duplex(capacity);
        let limiter =
            FrameLimiter::new(far, Vec::new(), quotas.admit(Holder::Session(session.into())).unwrap().into(), timeout);
        let client = WebSocketStream::from_raw_socket(near, Role::Client, None).await;
        (client, WebSocketStream::from_raw_socket(limiter, Role::Server, None).await)
    }

    /// Announces the largest message, and sends none of it.
    async fn stall(quotas: &Quotas, timeout: Duration) -> Pair {
        let (mut client, server) = connect(quotas, "noisy", 100, timeout).await;
        let header = FrameHeader { opcode: OpCode::Data(Data::Text), mask: Some([0; 4]), ..FrameHeader::default() };
        let mut bytes = Vec::new();
        header.format(MAX_MESSAGE_BYTES as u64, &mut bytes).unwrap();
        client.get_mut().write_all(&bytes).await.unwrap();
        (client, server)
    }

    #[tokio::test]
    async fn a_large_message_waits_for_room_and_holds_up_nobody_else() {
        let quotas = Quotas::new(MAX_CONNECTIONS);
        let mut stalled = vec![stall(&quotas, FOR_EVER).await, stall(&quotas, FOR_EVER).await];
        stalled.iter_mut().for_each(|(_, server)| assert!(server.next().now_or_never().is_none()));
        for (session, size, is_read) in
            [("noisy", SMALL_BYTES, true), ("quiet", SMALL_BYTES + 1, true), ("noisy", SMALL_BYTES + 1, false)]
        {
            let (mut client, mut server) = connect(&quotas, session, 1 << 20, FOR_EVER).await;
            client.send(Message::text("x".repeat(size))).await.unwrap();
            assert_eq!(server.next().now_or_never().is_some(), is_read, "{session} {size}");
            if !is_read {
                stalled.pop();
                assert_eq!(server.next().await.unwrap().unwrap().len(), size);
            }
        }
    }

    #[tokio::test]
    async fn a_message_that_does_not_arrive_loses_its_room() {
        let (_client, mut server) = stall(&Quotas::new(MAX_CONNECTIONS), Duration::ZERO).await;
        assert!(server.next().await.unwrap().unwrap_err().to_string().contains("may take 0 seconds"));
        assert!(server.get_mut().take_permit().is_none());
    }

    #[tokio::test]
    async fn fragments_count_together_however_the_bytes_are_cut() {
        for capacity in [1, 7, 1 << 20] {
            let (mut client, mut server) = connect(&Quotas::new(MAX_CONNECTIONS), "s", capacity, FOR_EVER).await;
            let part = |data, last| Message::Frame(Frame::message(vec![b'x'; 17_000], OpCode::Data(data), last));
            let sent = [part(Data::Text, false), Message::Pong("".into()), part(Data::Continue, true), "end".into()];
            let sending =
                tokio::spawn(async move { client.send_all(&mut futures_util::stream::iter(sent.map(Ok))).await });

            assert!(server.next().await.unwrap().unwrap().is_pong());
            assert!(!server.get_ref().is_between_messages());
            for (size, has_permit) in [(34_000, true), (3, false)] {
                assert_eq!(server.next().await.unwrap().unwrap().len(), size);
                assert_eq!(server.get_mut().take_permit().is_some(), has_permit);
                assert!(server.get_ref().is_between_messages());
            }
            sending.await.unwrap().unwrap();
        }
    }
}
