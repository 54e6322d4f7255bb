//! The stream that views get: the program's output without the queries that the session has answered.

use std::ops::Range;

use bytes::Bytes;

/// Past this many pieces in one feed the rest are joined, so that a flood of queries is no flood of events.
const MAX_PIECES: usize = 256;

/// A range of the stream that views get `substitute` for, which is nearly always empty.
pub struct Cut {
    pub range: Range<u64>,
    pub substitute: Bytes,
}

#[derive(Default)]
pub struct ViewStream {
    released: u64,
    /// The bytes from `released` on, which may yet turn out to be a query.
    held: Vec<u8>,
}

impl ViewStream {
    pub fn released(&self) -> u64 {
        self.released
    }

    /// Takes the next bytes of the stream, and releases everything before the offset `until`.
    pub fn pass(&mut self, mut bytes: Bytes, cuts: Vec<Cut>, until: u64) -> Vec<(u64, Bytes)> {
        if !self.held.is_empty() {
            // One piece, as xterm.js can lose a character that is split between two writes.
            bytes = [&self.held, &bytes[..]].concat().into();
        }
        let first = self.released;
        let index = |offset: u64| (offset - first) as usize;
        let mut pieces = Pieces::default();
        let mut next = first;
        for cut in cuts {
            pieces.push(next, bytes.slice(index(next)..index(cut.range.start)));
            pieces.push(cut.range.start, cut.substitute);
            next = cut.range.end;
        }
        pieces.push(next, bytes.slice(index(next)..index(until)));
        self.held = bytes[index(until)..].to_vec();
        self.released = until;
        pieces.finish()
    }
}

#[derive(Default)]
struct Pieces {
    separate: Vec<(u64, Bytes)>,
    joined: Option<(u64, Vec<u8>)>,
}

impl Pieces {
    fn push(&mut self, offset: u64, piece: Bytes) {
        if piece.is_empty() {
            return;
        }
        if self.separate.len() < MAX_PIECES {
            self.separate.push((offset, piece));
        } else {
            self.joined.get_or_insert((offset, Vec::new())).1.extend_from_slice(&piece);
        }
    }

    fn finish(mut self) -> Vec<(u64, Bytes)> {
        self.separate.extend(self.joined.map(|(offset, joined)| (offset, joined.into())));
        self.separate
    }
}
