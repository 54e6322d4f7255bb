//! Titles, directories and bells on their way to one client. It hears of each, unless it is far behind:
//! then only the latest of each kind waits.

use std::mem::discriminant;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::PollSemaphore;

use crate::event::Event;

/// With the longest title, 4 MiB.
const IN_FLIGHT: usize = 256;

pub struct Notices {
    room: PollSemaphore,
    waiting: Vec<Event>,
}

impl Notices {
    pub fn new() -> Self {
        Self { room: PollSemaphore::new(Arc::new(Semaphore::new(IN_FLIGHT))), waiting: Vec::new() }
    }

    /// Returns the credit to send it with now, or else keeps it.
    pub fn admit(&mut self, notice: &Event) -> Option<OwnedSemaphorePermit> {
        let credit = self.waiting.is_empty().then(|| self.room.clone_inner().try_acquire_owned().ok()).flatten();
        if credit.is_none() {
            self.waiting.retain(|earlier| discriminant(earlier) != discriminant(notice));
            self.waiting.push(notice.clone());
        }
        credit
    }

    pub fn poll_next(&mut self, cx: &mut Context) -> Poll<(Event, Option<OwnedSemaphorePermit>)> {
        if self.waiting.is_empty() {
            return Poll::Pending;
        }
        let credit = ready!(self.room.poll_acquire(cx));
        Poll::Ready((self.waiting.remove(0), credit))
    }

    pub fn take_waiting(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.waiting)
    }
}
