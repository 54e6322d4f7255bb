//! Rows as the text that watches search.

use super::pattern::{Budget, Pattern, line_start};
use super::{EARLIER_EPOCH, Outcome, THIS_EPOCH};
use crate::screen::buffer::{Cell, Clusters, Grid, Row, Stamp};

/// How much of the text that has left the screen stays, for matches that span lines.
const CONTEXT: usize = 32 << 10;

/// Holds the rows that have left the screen lately. The screen's own are added for the length of a search.
///
/// A pattern may count on the space that ends a prompt, or on there being none as in `text()`. So there are two
/// readings of the rows, and either may match.
#[derive(Default)]
pub struct Transcript {
    as_written: Reading,
    trimmed: Reading,
}

#[derive(Default)]
struct Reading {
    text: Vec<u8>,
    /// One for each byte of `text`.
    stamps: Vec<Stamp>,
    /// The length of the text that was searched before and can no longer change.
    searched: usize,
    /// Whether the beginning is gone, so that `^` must not match there.
    clipped: bool,
}

/// The text of a [`Reading`], ready to search.
pub struct Haystack<'a> {
    text: &'a str,
    reading: &'a Reading,
}

impl Transcript {
    pub fn of_scrollback(grid: &Grid, clusters: &Clusters) -> Self {
        let mut transcript = Self::default();
        for row in grid.lines.range(..grid.base()) {
            transcript.push(row, row.written_len(), clusters);
        }
        transcript
    }

    /// Adds the row up to the column `end`. Returns the bytes that it took.
    pub fn push(&mut self, row: &Row, end: usize, clusters: &Clusters) -> usize {
        if !row.wrapped {
            self.trimmed.trim();
            self.as_written.end_line();
            self.trimmed.end_line();
        }
        let Reading { text, stamps, .. } = &mut self.as_written;
        let start = text.len();
        let cells = row.stored(end);
        let is_plain = |plain, cell: &Cell| plain & cell.content.is_ascii() & (cell.content.stamp() != EARLIER_EPOCH);
        if cells.len() == end && cells.iter().fold(true, is_plain) {
            text.extend(cells.iter().map(|cell| cell.content.code() as u8));
            stamps.extend(cells.iter().map(|cell| cell.content.stamp()));
        } else {
            row.write_text(end, clusters, text, |content, len| {
                let before = stamps.last().copied().unwrap_or(THIS_EPOCH);
                let stamp = if content.has_text() { content.stamp() } else { before };
                while stamps.len() < len {
                    stamps.push(stamp);
                }
            });
            if stamps[start..].contains(&EARLIER_EPOCH) {
                self.as_written.drop_earlier_epoch(start);
            }
        }
        self.trimmed.text.extend_from_slice(&self.as_written.text[start..]);
        self.trimmed.stamps.extend_from_slice(&self.as_written.stamps[start..]);
        self.as_written.text.len() - start + 1
    }

    /// Calls `search` with each distinct reading of the rows so far and those on show. Returns the bytes offered.
    pub fn search(&mut self, grid: &Grid, clusters: &Clusters, mut search: impl FnMut(&Haystack)) -> usize {
        if !grid.row(0).wrapped {
            self.trimmed.trim();
        }
        let lengths = [&self.as_written, &self.trimmed].map(|reading| reading.text.len());
        // Trimming the screen's rows must not eat into those that stay.
        let searched = std::mem::replace(&mut self.trimmed.searched, lengths[1]);
        self.push_screen(grid, clusters);
        self.trimmed.searched = searched;

        let as_written = self.as_written.haystack(self.as_written.text.len());
        let trimmed = self.trimmed.haystack(self.trimmed.text.trim_ascii_end().len());
        search(&as_written);
        if trimmed.text != as_written.text {
            search(&trimmed);
        }
        let offered = as_written.text.len() + grid.rows;
        self.as_written.truncate(lengths[0]);
        self.trimmed.truncate(lengths[1]);
        offered
    }

    /// Marks the rows as searched, and lets go of those that are too old to be context.
    pub fn settle(&mut self) {
        self.as_written.settle();
        self.trimmed.settle();
    }

    pub fn settled_copy(&self) -> Self {
        Self { as_written: self.as_written.settled_copy(), trimmed: self.trimmed.settled_copy() }
    }

    /// Ends with the cursor or the last thing shown. The cursor's row reaches to the cursor, since some programs
    /// step over the space after a prompt rather than print it.
    fn push_screen(&mut self, grid: &Grid, clusters: &Clusters) {
        let last = (grid.y..grid.rows).rfind(|&y| grid.row(y).visible_len() > 0).unwrap_or(grid.y);
        for y in 0..=last {
            let row = grid.row(y);
            let ends_at_cursor = y == grid.y && !(y < last && grid.row(y + 1).wrapped);
            let end = if ends_at_cursor { row.visible_len().max(grid.x) } else { row.written_len() };
            self.push(row, end.min(grid.cols), clusters);
        }
    }

    pub fn restamp(&mut self, change: impl Fn(Stamp) -> Stamp) {
        for stamp in self.as_written.stamps.iter_mut().chain(&mut self.trimmed.stamps) {
            *stamp = change(*stamp);
        }
    }
}

impl Reading {
    fn truncate(&mut self, len: usize) {
        self.text.truncate(len);
        self.stamps.truncate(len);
    }

    fn trim(&mut self) {
        let spaces = self.text[self.searched..].iter().rev().take_while(|&&byte| byte == b' ').count();
        self.truncate(self.text.len() - spaces);
    }

    /// A line's end is as old as its last character. Blank lines before any text are left out.
    fn end_line(&mut self) {
        if let Some(&stamp) = self.stamps.last() {
            self.text.push(b'\n');
            self.stamps.push(stamp);
        }
    }

    fn drop_earlier_epoch(&mut self, start: usize) {
        let mut len = start;
        for index in start..self.text.len() {
            (self.text[len], self.stamps[len]) = (self.text[index], self.stamps[index]);
            len += usize::from(self.stamps[index] != EARLIER_EPOCH);
        }
        self.truncate(len);
    }

    fn haystack(&self, len: usize) -> Haystack<'_> {
        Haystack { text: str::from_utf8(&self.text[..len]).unwrap_or_default(), reading: self }
    }

    /// Where the text begins that is recent enough to be context.
    fn context_start(&self) -> usize {
        let len = self.text.len();
        (len.saturating_sub(CONTEXT)..len).find(|&index| self.text[index] & 0xc0 != 0x80).unwrap_or(0)
    }

    fn settle(&mut self) {
        let start = self.context_start();
        self.text.drain(..start);
        self.stamps.drain(..start);
        (self.searched, self.clipped) = (self.text.len(), self.clipped || start > 0);
    }

    fn settled_copy(&self) -> Self {
        let start = self.context_start();
        let (text, stamps) = (self.text[start..].to_vec(), self.stamps[start..].to_vec());
        Self { searched: text.len(), text, stamps, clipped: self.clipped || start > 0 }
    }
}

impl Haystack<'_> {
    /// The first match that takes in some text stamped `since` or later, and starts no earlier than that text's line.
    pub fn find(&self, pattern: &mut Pattern, since: Stamp) -> Option<Outcome> {
        let (text, stamps) = (self.text, &self.reading.stamps[..self.text.len()]);
        let is_new = |stamp: &Stamp| *stamp >= since;
        let mut from = pattern.resume_point(text, self.reading.searched.min(text.len()));
        if since > THIS_EPOCH {
            from = from.max(line_start(text, from + stamps[from..].iter().position(is_new)?));
        }
        from = from.max(self.reading.clipped.into());
        let mut budget = Budget::for_text(text.len().saturating_sub(from));
        while from <= text.len() {
            let found = match pattern.find(text, from, &mut budget) {
                Ok(found) => found?,
                Err(too_costly) => return Some(Err(too_costly)),
            };
            if since == THIS_EPOCH || found.is_empty() || stamps[found.clone()].iter().any(is_new) {
                return Some(Ok(text[found].to_owned()));
            }
            from = found.end;
        }
        None
    }
}
