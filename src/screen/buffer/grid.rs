//! One of the two screens: its rows, its scrollback and the state that each screen has for itself.

use std::collections::VecDeque;
use std::ops::Range;

use super::{Cell, Clusters, Row, Style, Tabs};
use crate::screen::charset::Charset;

pub struct Grid {
    /// The scrollback, then the `rows` rows on show.
    pub lines: VecDeque<Row>,
    pub cols: usize,
    pub rows: usize,
    pub scrollback: usize,
    /// `cols` after printing in the last column: the next character wraps. A stray combining mark can add one more.
    pub x: usize,
    pub y: usize,
    /// The rows that scroll.
    pub region: Range<usize>,
    pub tabs: Tabs,
    pub saved: SavedCursor,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct SavedCursor {
    pub x: usize,
    /// An index into `lines`: it follows its row upwards until the scrollback is full.
    pub line: usize,
    pub style: Style,
    pub charset: Charset,
}

impl Grid {
    pub fn new(cols: usize, rows: usize, scrollback: usize, fill: Cell) -> Self {
        Self {
            lines: (0..rows).map(|_| Row::new(cols, fill)).collect(),
            cols,
            rows,
            scrollback,
            x: 0,
            y: 0,
            region: 0..rows,
            tabs: Tabs::new(cols),
            saved: SavedCursor::default(),
        }
    }

    /// The index in `lines` of the top row on show.
    pub fn base(&self) -> usize {
        self.lines.len() - self.rows
    }

    pub fn row(&self, y: usize) -> &Row {
        &self.lines[self.base() + y]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, y: usize) -> &mut Row {
        let index = self.base() + y;
        &mut self.lines[index]
    }

    #[inline(always)]
    pub fn cursor_row(&mut self) -> &mut Row {
        self.row_mut(self.y)
    }

    pub fn rows_mut(&mut self, rows: Range<usize>) -> impl Iterator<Item = &mut Row> {
        let base = self.base();
        self.lines.range_mut(base + rows.start..base + rows.end)
    }

    /// Scrolls the region by a row. The row that leaves is kept as scrollback if the region starts at the top.
    pub fn scroll(&mut self, fill: Cell) {
        if self.region.start > 0 {
            return self.shift_up(self.region.clone(), 1, fill);
        }
        let oldest = if self.base() >= self.scrollback { self.lines.pop_front() } else { None };
        if let (Some(_), Some(soon_reused)) = (&oldest, self.lines.get(1)) {
            soon_reused.prefetch();
        }
        let mut row = oldest.unwrap_or_else(|| Row::new(self.cols, fill));
        row.reset(self.cols, fill);
        match self.rows - self.region.end {
            0 => self.lines.push_back(row),
            below => self.lines.insert(self.lines.len() - below, row),
        }
    }

    /// Moves `rows` up by `count`, dropping those at the top.
    pub fn shift_up(&mut self, rows: Range<usize>, count: usize, fill: Cell) {
        let count = count.min(rows.len());
        self.recycle(rows.start, rows.end - 1, count, fill);
    }

    /// Moves `rows` down by `count`, dropping those at the bottom.
    pub fn shift_down(&mut self, rows: Range<usize>, count: usize, fill: Cell) {
        let count = count.min(rows.len());
        self.recycle(rows.end - 1, rows.start, count, fill);
    }

    /// Takes the row at `from` and puts it back blank at `to`, `count` times.
    fn recycle(&mut self, from: usize, to: usize, count: usize, fill: Cell) {
        let (from, to) = (self.base() + from, self.base() + to);
        if count == 1 {
            if let Some(mut row) = self.lines.remove(from) {
                row.reset(self.cols, fill);
                self.lines.insert(to, row);
            }
            return;
        }
        let step = |index: usize, by: usize| if from < to { index + by } else { index - by };
        for distance in 0..=from.abs_diff(to) {
            let index = step(from, distance);
            if distance + count <= from.abs_diff(to) {
                self.lines.swap(index, step(index, count));
            } else {
                self.lines[index].reset(self.cols, fill);
            }
        }
    }

    pub fn clear_scrollback(&mut self) {
        self.lines.drain(..self.base());
    }

    /// Scrolls every row that shows something out of sight, and resets the rest of the grid.
    pub fn archive(&mut self) {
        let mut fresh = Self::new(self.cols, self.rows, self.scrollback, Cell::default());
        self.lines.truncate(self.used_rows().max(self.base()));
        self.lines.drain(..self.lines.len().saturating_sub(self.scrollback));
        self.lines.append(&mut fresh.lines);
        *self = Self { lines: std::mem::take(&mut self.lines), ..fresh };
    }

    /// The index in `lines` after the last row that shows something.
    pub fn used_rows(&self) -> usize {
        self.lines.iter().rposition(|row| row.visible_len() > 0).map_or(0, |index| index + 1)
    }

    /// The text of `lines` from `first` on, without trailing blanks.
    pub fn text(&self, first: usize, clusters: &Clusters) -> String {
        let mut text = Vec::new();
        for row in self.lines.range(first..self.used_rows().max(first)) {
            row.write_text(row.visible_len().min(self.cols), clusters, &mut text, |_, _| {});
            text.truncate(text.iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1));
            text.push(b'\n');
        }
        text.truncate(text.trim_ascii_end().len());
        String::from_utf8_lossy_owned(text)
    }
}
