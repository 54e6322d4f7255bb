//! One connection, from either end: the greeting, then frames both ways.

use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker, ready};

use bytes::{Buf, BytesMut};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::Notify;
use tokio_util::codec::FramedRead;

use super::frame::{Frame, Frames, LARGE, VERSION, encode};

/// Each end begins with this and its version. That much never changes, so any two versions can tell each other apart.
const GREETING: &[u8; 8] = b"ptyvisor";
const MOST_KEPT: usize = 2 << 20;

pub type Reader<F> = FramedRead<Box<dyn AsyncRead + Send + Unpin>, Frames<F>>;

/// A connection to a process of this same user.
pub struct Stream {
    pub reading: Box<dyn AsyncRead + Send + Unpin>,
    pub writing: Box<dyn AsyncWrite + Send + Unpin>,
    pub peer_pid: Option<u32>,
}

pub enum Refusal {
    HungUp,
    Stranger,
    Version(u32),
}

impl Stream {
    pub async fn greet<F: Frame>(mut self) -> Result<(Reader<F>, Writer), Refusal> {
        // A peer that has said its piece and gone is still worth hearing.
        let _ = self.writing.write_all(&[&GREETING[..], &VERSION.to_le_bytes()].concat()).await;
        for &expected in GREETING {
            if self.reading.read_u8().await.map_err(|_| Refusal::HungUp)? != expected {
                return Err(Refusal::Stranger);
            }
        }
        match self.reading.read_u32_le().await.map_err(|_| Refusal::HungUp)? {
            VERSION => {}
            other => return Err(Refusal::Version(other)),
        }
        let outgoing = Mutex::new(Outgoing { writing: Some(self.writing), waiting: BytesMut::new() });
        let writer = Writer(Arc::new(Shared { outgoing, backlog: Notify::new() }));
        Ok((FramedRead::with_capacity(self.reading, Frames::default(), LARGE), writer))
    }
}

/// Writes on the caller's own thread when the socket has room, so that a keystroke waits for no other
/// thread. What does not fit waits for [`Self::keep_flushing`]. A broken socket is for the reader to find.
#[derive(Clone)]
pub struct Writer(Arc<Shared>);

struct Shared {
    outgoing: Mutex<Outgoing>,
    backlog: Notify,
}

struct Outgoing {
    writing: Option<Box<dyn AsyncWrite + Send + Unpin>>,
    waiting: BytesMut,
}

impl Writer {
    /// Returns their size. Stops at a frame that is over the limit.
    pub fn send<F: Frame>(&self, frames: impl IntoIterator<Item = F>) -> io::Result<usize> {
        let mut outgoing = self.lock();
        // With a backlog, the socket holds the waker of whoever flushes, which a write from here would replace.
        let has_backlog = !outgoing.waiting.is_empty();
        let size = frames.into_iter().map(|frame| encode(frame, &mut outgoing.waiting)).sum();
        if !has_backlog && outgoing.poll_flush(&mut Context::from_waker(Waker::noop())).is_pending() {
            self.0.backlog.notify_one();
        }
        size
    }

    /// For a frame that cannot be too large.
    pub fn signal<F: Frame>(&self, frame: F) {
        let _ = self.send([frame]);
    }

    pub async fn flush(&self) {
        poll_fn(|cx| self.lock().poll_flush(cx)).await;
    }

    pub async fn keep_flushing(&self) -> ! {
        loop {
            self.flush().await;
            self.0.backlog.notified().await;
        }
    }

    /// Whatever clones are left, nothing more is sent.
    pub fn close(&self) {
        self.lock().writing = None;
    }

    fn lock(&self) -> MutexGuard<'_, Outgoing> {
        self.0.outgoing.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Outgoing {
    fn poll_flush(&mut self, cx: &mut Context) -> Poll<()> {
        while let Some(writing) = self.writing.as_mut().filter(|_| !self.waiting.is_empty()) {
            match ready!(Pin::new(writing).poll_write(cx, &self.waiting)) {
                Ok(written @ 1..) => self.waiting.advance(written),
                _ => self.writing = None,
            }
        }
        self.waiting.clear();
        if self.waiting.try_reclaim(MOST_KEPT) {
            self.waiting = BytesMut::new();
        }
        Poll::Ready(())
    }
}
