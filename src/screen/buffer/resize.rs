//! Resizing a grid. Views resize by themselves, so every row and the cursor must land where xterm.js puts them.

use std::collections::VecDeque;
use std::ops::Range;

use super::{Cell, Content, Grid, Row};

impl Grid {
    /// `reflow` wraps long lines anew. The cursor's line is left for the program to redraw.
    pub fn resize(&mut self, cols: usize, rows: usize, reflow: bool) {
        let old_cols = std::mem::replace(&mut self.cols, cols);
        if cols > old_cols {
            self.lines.iter_mut().for_each(|row| row.set_width(cols));
        }
        self.set_height(rows);
        self.x = self.x.min(cols - 1);
        self.saved.x = self.saved.x.min(cols - 1);
        self.region = 0..rows;
        self.tabs.extend_to(cols);
        if reflow && cols > old_cols {
            self.reflow_wider(old_cols);
        } else if reflow && cols < old_cols {
            self.reflow_narrower(old_cols);
            self.lines.iter_mut().for_each(|row| row.set_width(cols));
        }
    }

    fn set_height(&mut self, rows: usize) {
        let below_cursor = self.rows - 1 - self.y;
        if rows > self.rows {
            // With the cursor on the last row, the scrollback comes back into sight.
            let revealed = if below_cursor == 0 { self.base().min(rows - self.rows) } else { 0 };
            self.y += revealed;
            self.pad_to(self.lines.len() + rows - self.rows - revealed);
        } else {
            self.lines.truncate(self.lines.len() - below_cursor.min(self.rows - rows));
            self.y = self.y.min(rows - 1);
        }
        self.rows = rows;
        self.set_scrollback(self.scrollback);
    }

    pub fn set_scrollback(&mut self, lines: usize) {
        self.scrollback = lines;
        let excess = self.base().saturating_sub(self.scrollback);
        self.lines.drain(..excess);
        self.saved.line = self.saved.line.saturating_sub(excess);
    }

    fn pad_to(&mut self, len: usize) {
        let cols = self.cols;
        self.lines.resize_with(len.max(self.lines.len()), || Row::new(cols, Cell::default()));
    }

    fn reflow_wider(&mut self, old_cols: usize) {
        let (base, cols) = (self.base(), self.cols);
        let mut keep = Vec::with_capacity(self.lines.len());
        let mut line = Line::default();
        for rows in self.lines.make_contiguous().chunk_by_mut(|_, next| next.wrapped) {
            let mut needed = rows.len();
            if rows.len() > 1 && !(keep.len()..keep.len() + rows.len()).contains(&(base + self.y)) {
                let Line { cells, spans } = line.rewrap(rows, old_cols, cols);
                for (index, row) in rows.iter_mut().enumerate() {
                    let span = spans.get(index).cloned().unwrap_or_default();
                    row.fill(0..cols, Cell::default());
                    row.write(0, cells[span].iter().copied());
                }
                needed = rows.iter().rposition(|row| row.written_len() > 0).unwrap_or(0) + 1;
            }
            keep.extend((0..rows.len()).map(|index| index < needed));
        }
        let mut kept = keep.iter();
        self.lines.retain(|_| kept.next() == Some(&true));
        let removed = keep.len() - self.lines.len();
        self.y = self.y.saturating_sub(removed.saturating_sub(base));
        self.saved.line = self.saved.line.saturating_sub(removed);
        self.pad_to(self.rows);
    }

    /// Works upwards, so that rows which the scrollback has no room for are never made.
    fn reflow_narrower(&mut self, old_cols: usize) {
        let capacity = self.rows + self.scrollback;
        let mut view = Viewport { base: self.base(), y: self.y, old_rows: self.lines.len(), new_rows: 0 };
        let mut old = Vec::from(std::mem::take(&mut self.lines));
        // Each with its index in `old`, if it has one.
        let mut rebuilt = VecDeque::with_capacity(old.len());
        let mut line = Line::default();
        while !old.is_empty() {
            let start = old.iter().rposition(|row| !row.wrapped).unwrap_or(0);
            let rows = &mut old[start..];
            let fits = rows.len() == 1 && !rows[0].wrapped && rows[0].fits(self.cols);
            if !fits && !(start..start + rows.len()).contains(&(view.base + view.y)) {
                let Line { cells, spans } = line.rewrap(rows, old_cols, self.cols);
                let added = spans.len().saturating_sub(rows.len());
                let room = (capacity + self.rows).saturating_sub(rebuilt.len());
                for span in spans[spans.len() - added..].iter().rev().take(room) {
                    let mut row = Row::new(self.cols, Cell::default());
                    row.wrapped = true;
                    row.write(0, cells[span.clone()].iter().copied());
                    rebuilt.push_front((None, row));
                }
                for (row, span) in rows.iter_mut().zip(spans) {
                    row.set(span.len(), Cell::default());
                    row.write(0, cells[span.clone()].iter().copied());
                }
                view.make_room(added, self.rows, capacity);
                self.saved.line = (self.saved.line + added).min(view.base + self.rows - 1);
            }
            old.drain(start..)
                .enumerate()
                .rev()
                .for_each(|(index, row)| rebuilt.push_front((Some(start + index), row)));
        }
        rebuilt.retain(|(index, _)| index.is_none_or(|index| index < view.old_rows));
        let excess = rebuilt.len().saturating_sub(capacity);
        self.lines = rebuilt.into_iter().skip(excess).map(|(_, row)| row).collect();
        self.y = view.y;
        self.pad_to(self.rows);
    }
}

/// Where the screen stands while narrowing adds rows.
struct Viewport {
    base: usize,
    y: usize,
    /// How many of the rows from before remain. The others have dropped off the bottom.
    old_rows: usize,
    new_rows: usize,
}

impl Viewport {
    /// Without scrollback above, the cursor moves down first. After that, the top rows move into the scrollback.
    fn make_room(&mut self, added: usize, rows: usize, capacity: usize) {
        let occupied = if self.base == 0 && self.y + 1 != self.old_rows { self.y } else { self.old_rows };
        self.new_rows += added;
        for _ in (occupied + added).saturating_sub(capacity)..added {
            if self.base == 0 && self.y + 1 < rows {
                self.y += 1;
                self.old_rows -= 1;
            } else if self.base == 0 || self.base + rows < capacity.min(self.old_rows + self.new_rows) {
                self.base += 1;
            }
        }
    }
}

/// One line at a time, in buffers that serve them all.
#[derive(Default)]
struct Line {
    /// Without the gaps that wide characters left when they wrapped.
    cells: Vec<Cell>,
    /// The cells of each new row. None ends inside a wide character.
    spans: Vec<Range<usize>>,
}

impl Line {
    fn rewrap(&mut self, rows: &[Row], old_cols: usize, cols: usize) -> &Self {
        self.cells.clear();
        for (index, row) in rows.iter().enumerate() {
            let has_gap = |next: &Row| row.get(old_cols - 1).content == Content::EMPTY && next.get(0).content.is_wide();
            let len =
                rows.get(index + 1).map_or_else(|| row.written_len(), |next| old_cols - usize::from(has_gap(next)));
            row.copy_to(len, &mut self.cells);
        }
        self.spans.clear();
        let mut start = 0;
        while start < self.cells.len() {
            let end = match self.cells.get(start + cols - 1) {
                Some(last) => start + cols - usize::from(last.content.is_wide()),
                None => self.cells.len(),
            };
            self.spans.push(start..end);
            start = end;
        }
        self
    }
}
