//! A start in flight: first a client prepares it, then a backend makes the terminal.

use std::sync::atomic::{AtomicU64, Ordering};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio_util::sync::CancellationToken;

use super::mailbox::Inspector;
use crate::backend::custom::{self, Relay};
use crate::backend::{self, Terminal};
use crate::error::Failure;
use crate::lifecycle::Plan;
use crate::protocol::{BackendOrder, BackendReport, Body};
use crate::spec::Size;

pub type Outcome = Result<Box<dyn Terminal>, Failure>;

pub struct RelayEnd {
    pub start: u64,
    pub orders: UnboundedReceiver<(BackendOrder, Bytes)>,
    pub reports: UnboundedSender<BackendReport>,
}

pub struct Start {
    pub number: u64,
    pub plan: Plan,
    pub cancelled: CancellationToken,
    /// When it goes ahead without the client's answer.
    pub prepared_by: Option<Instant>,
    pub inspector: Option<Inspector>,
    /// Absent while the start is being prepared. The size is the one that the terminal gets.
    pub spawning: Option<(BoxFuture<'static, Outcome>, Size)>,
}

impl Start {
    pub fn new(plan: Plan, patience: Option<Duration>) -> Self {
        static STARTS: AtomicU64 = AtomicU64::new(1);
        Self {
            number: STARTS.fetch_add(1, Ordering::Relaxed),
            plan,
            cancelled: CancellationToken::new(),
            prepared_by: patience.map(|patience| Instant::now() + patience),
            inspector: None,
            spawning: None,
        }
    }

    /// The question for the client, while there is one.
    pub fn question(&self) -> Option<Body> {
        let Plan { mode, cause } = self.plan;
        self.spawning.is_none().then_some(Body::Prepare { start: self.number, mode, cause })
    }

    /// Returns the session's end of the relay, if the terminal is the client's own.
    pub fn spawn(&mut self, request: backend::Start) -> Option<RelayEnd> {
        let size = request.size;
        if request.spec.backend != Some(true) {
            self.spawning = Some((backend::start(request).boxed(), size));
            return None;
        }
        let ((order, orders), (report, reports)) = (mpsc::unbounded_channel(), mpsc::unbounded_channel());
        self.spawning = Some((custom::start(request, Relay { orders: order, reports }).boxed(), size));
        Some(RelayEnd { start: self.number, orders, reports: report })
    }

    pub fn poll(&mut self, cx: &mut Context) -> Poll<Outcome> {
        match &mut self.spawning {
            Some((terminal, _)) => terminal.poll_unpin(cx),
            None if self.cancelled.is_cancelled() => Poll::Ready(Err(Failure::aborted())),
            None => Poll::Pending,
        }
    }
}
