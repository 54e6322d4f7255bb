//! Gathering a process's output into batches: an echo goes out at once, a flood every few milliseconds.

use std::cell::Cell;
use std::mem;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use bytes::Bytes;

use crate::utf8::unfinished_character;

/// Reading pauses at this much. With the batches in flight, a session stays well under 4 MiB.
const BATCH_LIMIT: usize = 512 * 1024;
const TICK: Duration = Duration::from_millis(4);
/// While a flood goes on, nobody can see more than a batch a frame, and each costs the client a call.
const FRAME: Duration = Duration::from_millis(16);
const FLOOD_BATCH: usize = 16 * 1024;
/// A read this large comes from a program that has more to say.
const LARGE_READ: usize = 2048;
/// Reads that go out at once after input or a quiet spell: the echo, the answer, the prompt.
const PROMPT_READS: u8 = 4;
const PATIENCE_FOR_A_CHARACTER: Duration = Duration::from_millis(100);

thread_local! {
    /// Until when some session is taken to be flooding. One session's own reads say too little: among many, it may
    /// wait longer than a tick for a core.
    static FLOOD_LASTS: Cell<Option<Instant>> = const { Cell::new(None) };
}

pub struct Output {
    pub gathered: Vec<u8>,
    offset: u64,
    due: Option<Instant>,
    /// How far a flood may put `due` off, if at all.
    frame_ends: Option<Instant>,
    /// Only an unfinished character is gathered, and `due` is when to stop waiting for the rest.
    unfinished: bool,
    prompt_reads: u8,
    last_read: Option<Instant>,
    /// The size of the last batch, which the next one is likely to have.
    expected: usize,
}

impl Output {
    pub fn new() -> Self {
        Self {
            gathered: Vec::new(),
            offset: 0,
            due: None,
            frame_ends: None,
            unfinished: false,
            prompt_reads: 0,
            last_read: None,
            expected: 0,
        }
    }

    /// A process that is being ended gets more room, so that a slow reader does not keep it from saving.
    pub fn has_room(&self, ending: bool) -> bool {
        self.gathered.len() < if ending { 2 * BATCH_LIMIT } else { BATCH_LIMIT }
    }

    pub fn due(&self) -> Option<Instant> {
        self.due.max(self.frame_ends.min(FLOOD_LASTS.get()))
    }

    pub fn note_input(&mut self) {
        self.prompt_reads = PROMPT_READS;
    }

    pub fn note_read(&mut self, length: usize, now: Instant) {
        let after_quiet = self.last_read.replace(now).is_none_or(|last| now - last >= TICK);
        if after_quiet && length < LARGE_READ {
            self.prompt_reads = PROMPT_READS;
        }
        if mem::take(&mut self.unfinished) {
            self.due = None;
        }
        if length >= LARGE_READ && !after_quiet || self.gathered.len().max(self.expected) >= FLOOD_BATCH {
            FLOOD_LASTS.set(Some(next_beat(now + TICK / 2, TICK)));
        }
        if self.prompt_reads > 0 || !self.has_room(false) {
            self.prompt_reads = self.prompt_reads.saturating_sub(1);
            (self.due, self.frame_ends) = (Some(now), None);
        } else if self.due.is_none() {
            self.due = Some(next_beat(now, TICK));
            self.frame_ends = Some(next_beat(now, FRAME));
            self.gathered.reserve(self.expected + self.expected / 4);
        }
    }

    /// What is gathered, short of an unfinished character, with its offset.
    pub fn take_batch(&mut self, now: Instant) -> (u64, Bytes) {
        let held = if self.unfinished { 0 } else { unfinished_character(&self.gathered) };
        let rest = self.gathered.split_off(self.gathered.len() - held);
        let batch = self.take_all();
        if held > 0 {
            (self.gathered, self.unfinished, self.due) = (rest, true, Some(now + PATIENCE_FOR_A_CHARACTER));
        }
        batch
    }

    pub fn take_all(&mut self) -> (u64, Bytes) {
        let mut batch = mem::take(&mut self.gathered);
        // An echo must not keep a whole read buffer alive while it waits.
        if batch.len() < batch.capacity() / 2 {
            batch.shrink_to_fit();
        }
        let offset = self.offset;
        self.offset += batch.len() as u64;
        (self.due, self.frame_ends, self.unfinished, self.expected) = (None, None, false, batch.len());
        (offset, batch.into())
    }
}

/// All sessions keep one beat, so that however many flood, their client wakes once for them all.
fn next_beat(now: Instant, period: Duration) -> Instant {
    static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
    let into_beat = now.saturating_duration_since(*ORIGIN).as_nanos() % period.as_nanos();
    now + period - Duration::from_nanos(into_beat as u64)
}
