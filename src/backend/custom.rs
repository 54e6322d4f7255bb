//! A terminal of the caller's own making. It lives in the client; this end relays to it.

use std::collections::VecDeque;
use std::task::{Context, Poll};

use bytes::Bytes;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};

use super::{Start, Terminal};
use crate::error::Failure;
use crate::event::{Exit, ExitCause};
use crate::protocol::{BackendOrder as Order, BackendReport as Report};
use crate::spec::{SignalName, Size};

const WRITE_SIZE: usize = 64 * 1024;
/// The client is told of each such amount of output that has been taken, and pauses when too much has not.
const TAKEN_STEP: usize = 64 * 1024;

pub struct Relay {
    /// With the bytes of a `Write`.
    pub orders: UnboundedSender<(Order, Bytes)>,
    pub reports: UnboundedReceiver<Report>,
}

impl Relay {
    fn order(&self, order: Order) {
        let _ = self.orders.send((order, Bytes::new()));
    }
}

pub async fn start(start: Start, mut relay: Relay) -> Result<Box<dyn Terminal>, Failure> {
    relay.order(Order::Open { launch: Box::new(start.launch), grace_ms: start.spec.grace().as_millis() as u32 });
    // The client kills a terminal that it is given after a cancellation.
    match start.cancelled.run_until_cancelled(relay.reports.recv()).await.flatten() {
        Some(Report::Opened { pid }) => {
            Ok(Box::new(Custom { relay, pid, output: VecDeque::new(), taken: 0, writing: false, exit: None }))
        }
        Some(Report::Failed { failure }) => Err(failure),
        _ => Err(Failure::aborted()),
    }
}

struct Custom {
    relay: Relay,
    pid: Option<u32>,
    output: VecDeque<Bytes>,
    taken: usize,
    writing: bool,
    exit: Option<Exit>,
}

impl Custom {
    fn receive(&mut self, cx: &mut Context) {
        while self.exit.is_none()
            && let Poll::Ready(report) = self.relay.reports.poll_recv(cx)
        {
            match report {
                Some(Report::Output { bytes }) => self.output.push_back(bytes),
                Some(Report::Written) => {
                    self.writing = false;
                    cx.waker().wake_by_ref();
                }
                Some(Report::Exited { code, signal }) => self.exit = Some(Exit { code, signal, ..Exit::default() }),
                _ => self.exit = Some(Exit { cause: ExitCause::Disconnected, ..Exit::default() }),
            }
        }
    }
}

impl Terminal for Custom {
    fn pid(&self) -> Option<u32> {
        self.pid
    }

    fn poll_read(&mut self, cx: &mut Context, output: &mut Vec<u8>) -> Poll<()> {
        self.receive(cx);
        let Some(bytes) = self.output.pop_front() else { return Poll::Pending };
        output.extend_from_slice(&bytes);
        self.taken += bytes.len();
        if self.taken >= TAKEN_STEP {
            self.relay.order(Order::Taken { bytes: std::mem::take(&mut self.taken) });
        }
        Poll::Ready(())
    }

    fn poll_write(&mut self, cx: &mut Context, input: &[u8]) -> Poll<usize> {
        self.receive(cx);
        if std::mem::replace(&mut self.writing, true) {
            return Poll::Pending;
        }
        let length = input.len().min(WRITE_SIZE);
        let _ = self.relay.orders.send((Order::Write, Bytes::copy_from_slice(&input[..length])));
        Poll::Ready(length)
    }

    fn poll_exit(&mut self, cx: &mut Context, output: &mut Vec<u8>) -> Poll<Exit> {
        self.receive(cx);
        let Some(exit) = self.exit.take() else { return Poll::Pending };
        self.output.drain(..).for_each(|bytes| output.extend_from_slice(&bytes));
        Poll::Ready(exit)
    }

    fn resize(&mut self, size: Size) {
        self.relay.order(Order::Resize(size));
    }

    fn signal(&mut self, signal: &SignalName) {
        self.relay.order(Order::Signal { signal: signal.clone() });
    }

    fn end(&mut self, _: ExitCause) {
        self.relay.order(Order::Kill);
    }
}
