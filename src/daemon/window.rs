//! Backpressure across a socket. A message that has been written has not been taken: it may wait in
//! the kernel, or in a client whose JavaScript is busy. So its credit is held until the client says
//! that it has come to the next mark.

use std::collections::VecDeque;

use tokio::sync::OwnedSemaphorePermit;
use tokio::time::Instant;

/// Less than this needs no answer, which spares an echo a second round trip.
const UNMARKED_BYTES: usize = 64 * 1024;
/// A client with this many marks unanswered is behind, and is trusted with nothing more.
const MARKS_BEHIND: usize = 2;

#[derive(Default)]
pub struct Window {
    unmarked: usize,
    marks: VecDeque<Vec<OwnedSemaphorePermit>>,
    /// Since when the client has owed an answer and given none.
    pub silent_since: Option<Instant>,
}

impl Window {
    /// True if a mark must follow what was sent.
    pub fn sent(&mut self, bytes: usize, credits: Vec<OwnedSemaphorePermit>, now: Instant) -> bool {
        self.unmarked += bytes;
        if self.unmarked < UNMARKED_BYTES && (self.marks.len() < MARKS_BEHIND || credits.is_empty()) {
            return false;
        }
        self.unmarked = 0;
        self.marks.push_back(credits);
        self.silent_since.get_or_insert(now);
        true
    }

    pub fn taken(&mut self, now: Instant) {
        self.marks.pop_front();
        self.silent_since = (!self.marks.is_empty()).then_some(now);
    }
}
