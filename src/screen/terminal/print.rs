//! Writing text at the cursor.

use super::Terminal;
use crate::screen::buffer::{Cell, Content, Stamp};

/// The largest count that REP honours, as in xterm.
const MAX_REPEAT: usize = 65_535;

impl Terminal {
    /// Takes printable ASCII.
    #[inline(always)]
    pub fn print_ascii(&mut self, text: &[u8]) {
        if self.charsets.active.is_ascii() {
            self.print_narrow(text);
        } else {
            self.print_translated(text);
        }
    }

    fn print_translated(&mut self, text: &[u8]) {
        for &byte in text {
            self.print_chars(&[self.charsets.active.translate(byte)], 1);
        }
    }

    /// Takes characters that are all `width` wide.
    pub fn print_chars(&mut self, text: &[char], width: usize) {
        if width == 1 {
            return self.print_narrow(text);
        }
        self.start_text();
        let stamp = self.watches.stamp_text();
        let placed = if width == 2 { self.put_wide_that_fit(text, stamp) } else { 0 };
        for &ch in &text[placed..] {
            if width == 0 && self.last_width > 0 && self.grid.x > 0 {
                self.join(ch);
            } else {
                self.put(Content::new(ch.into(), width, stamp));
            }
        }
        self.finish_text();
    }

    #[inline(always)]
    fn print_narrow<T: Copy + Into<u32>>(&mut self, mut text: &[T]) {
        let (style, stamp) = (self.pen.style, self.watches.stamp_text());
        let cell = move |&ch: &T| Cell { content: Content::new(ch.into(), 1, stamp), style };
        let (x, end) = (self.grid.x, self.grid.x + text.len());
        if end < self.grid.cols && !self.modes.insert {
            let row = self.grid.cursor_row();
            row.drop_wide_before(x, Cell::empty(style));
            row.write(x, text.iter().map(cell));
            row.drop_spacer_at(end, Cell::empty(style));
            (self.grid.x, self.last_width) = (end, 1);
            return;
        }
        self.start_text();
        self.last_width = 1;
        while !text.is_empty() {
            let (x, count) = self.claim(text.len());
            self.grid.cursor_row().write(x, text[..count].iter().map(cell));
            text = &text[count..];
        }
        self.finish_text();
    }

    /// Writes as many as the row has room for in one go. Returns their number.
    fn put_wide_that_fit(&mut self, text: &[char], stamp: Stamp) -> usize {
        let (x, style) = (self.grid.x, self.pen.style);
        let count = text.len().min(self.grid.cols.saturating_sub(x) / 2);
        if count == 0 || self.modes.insert {
            return 0;
        }
        let content = |index: usize| match index % 2 {
            0 => Content::new(text[index / 2].into(), 2, stamp),
            _ => Content::SPACER,
        };
        self.grid.cursor_row().write(x, (0..2 * count).map(|index| Cell { content: content(index), style }));
        (self.grid.x, self.last_width) = (x + 2 * count, 2);
        count
    }

    fn start_text(&mut self) {
        let x = self.grid.x;
        if self.last_width == 0 {
            self.grid.cursor_row().drop_wide_before(x, Cell::empty(self.pen.style));
        }
    }

    fn finish_text(&mut self) {
        let x = self.grid.x;
        if x < self.grid.cols {
            self.grid.cursor_row().drop_spacer_at(x, Cell::empty(self.pen.style));
        }
    }

    /// Moves the cursor over as many of `wanted` narrow cells as one row takes. Returns their column and number.
    fn claim(&mut self, wanted: usize) -> (usize, usize) {
        self.make_room(1);
        let x = self.grid.x;
        let count = wanted.min(self.grid.cols - x);
        self.push_aside(count);
        self.grid.x += count;
        (x, count)
    }

    /// Wraps unless `width` cells fit. Returns false when they do not and wrapping is off.
    fn make_room(&mut self, width: usize) -> bool {
        let (x, cols) = (self.grid.x, self.grid.cols);
        if x + width <= cols {
            return true;
        }
        if !self.modes.wrap {
            self.grid.x = cols - 1;
            return width < 2;
        }
        self.grid.cursor_row().fill(x..cols, Cell::empty(self.pen.style));
        self.grid.x = 0;
        self.next_row();
        self.grid.cursor_row().wrapped = true;
        true
    }

    fn push_aside(&mut self, count: usize) {
        if self.modes.insert {
            self.charge();
            let (x, cols, empty) = (self.grid.x, self.grid.cols, Cell::empty(self.pen.style));
            self.grid.cursor_row().insert(x, count, empty);
            self.grid.cursor_row().drop_wide_before(cols, empty);
        }
    }

    /// Writes one character of any width. A mark with nothing to join takes a cell of its own.
    fn put(&mut self, content: Content) {
        let width = content.width();
        self.last_width = width;
        if !self.make_room(width) {
            return;
        }
        self.push_aside(width);
        let (x, style) = (self.grid.x, self.pen.style);
        let row = self.grid.cursor_row();
        if width == 2 {
            row.write(x, [Cell { content, style }, Cell { content: Content::SPACER, style }].into_iter());
        } else {
            row.set(x, Cell { content, style });
        }
        self.grid.x += width.max(1);
    }

    fn join(&mut self, mark: char) {
        const HASHING: usize = 100;
        self.work += HASHING;
        let (x, width, stamp) = (self.grid.x, self.last_width, self.watches.stamp_text());
        let row = self.grid.cursor_row();
        let Some(x) = x.checked_sub(if row.get(x - 1).content.width() == 0 { 2 } else { 1 }) else { return };
        let base = row.get(x);
        let content = match base.content.has_text() {
            true => self.clusters.extend(base.content, mark).map(|id| Content::cluster(id, width, stamp)),
            false => Some(Content::new(mark.into(), width, stamp)),
        };
        row.set(x, Cell { content: content.unwrap_or(base.content), ..base });
    }

    /// REP: prints again the character before the cursor, which is `width` wide.
    pub(super) fn repeat(&mut self, width: usize, count: usize) {
        let Some(x) = self.grid.x.checked_sub(width).filter(|_| width > 0) else { return };
        let content = self.grid.cursor_row().get(x).content;
        if !content.has_text() {
            return;
        }
        let cell = Cell { content: content.with_stamp(self.watches.stamp_text()), style: self.pen.style };
        let mut left = count.min(MAX_REPEAT);
        if !self.modes.wrap {
            left = left.min(self.grid.cols);
        }
        self.start_text();
        if content.width() == 1 {
            while left > 0 {
                let (x, count) = self.claim(left);
                self.grid.cursor_row().fill(x..x + count, cell);
                left -= count;
            }
        } else {
            self.work += left * 16;
            (0..left).for_each(|_| self.put(cell.content));
        }
        self.finish_text();
        self.end_text();
    }
}
