//! Erasing, inserting, deleting and scrolling.

use std::ops::Range;

use super::Terminal;
use crate::screen::buffer::{Cell, Content, Row};

impl Terminal {
    /// Scrolls the region by a row, as a line feed at its bottom does.
    pub(super) fn scroll(&mut self) {
        self.charge();
        self.work += self.watches.keep(self.grid.row(self.grid.region.start), &self.clusters);
        self.grid.scroll(self.pen.erased());
    }

    /// Drops `count` rows from `top` on, and moves the rest of the region up.
    pub(super) fn scroll_up(&mut self, top: usize, count: usize) {
        let rows = top..self.grid.region.end;
        for y in rows.clone().take(count) {
            self.work += self.watches.keep(self.grid.row(y), &self.clusters);
        }
        self.grid.shift_up(rows, count, self.pen.erased());
    }

    /// Alone among these, it ignores the pen's background in xterm.js.
    pub(super) fn scroll_down(&mut self, count: usize) {
        self.push_down(self.grid.region.start, count, Cell::default());
    }

    pub(super) fn push_down(&mut self, top: usize, count: usize, fill: Cell) {
        self.work += self.watches.before_losing_text(&self.grid, &self.clusters);
        self.grid.shift_down(top..self.grid.region.end, count, fill);
    }

    pub(super) fn insert_lines(&mut self, count: usize) {
        self.confine();
        if self.grid.region.contains(&self.grid.y) {
            self.push_down(self.grid.y, count, self.pen.erased());
            self.grid.x = 0;
        }
    }

    pub(super) fn delete_lines(&mut self, count: usize) {
        self.confine();
        if self.grid.region.contains(&self.grid.y) {
            self.scroll_up(self.grid.y, count);
            self.grid.x = 0;
        }
    }

    /// `edit` gets the cursor's row, its column and an erased cell.
    pub(super) fn edit_row(&mut self, edit: impl FnOnce(&mut Row, usize, Cell)) {
        self.confine();
        let x = self.grid.x;
        edit(self.grid.cursor_row(), x, self.pen.erased());
    }

    /// Like `edit_row`, for every row of the region.
    pub(super) fn edit_columns(&mut self, edit: impl Fn(&mut Row, usize, Cell)) {
        let (x, region) = (self.grid.x, self.grid.region.clone());
        if region.contains(&self.grid.y) {
            self.work += region.len() * self.grid.cols;
            for row in self.grid.rows_mut(region) {
                edit(row, x, self.pen.erased());
                row.wrapped = false;
            }
        }
    }

    /// `part` is 0 for the right of the cursor, 1 for the left and 2 for both. `selective` spares protected cells.
    pub(super) fn erase_in_line(&mut self, part: u32, selective: bool) {
        self.confine_to(self.grid.cols);
        let (x, cols) = (self.grid.x, self.grid.cols);
        let (range, unwraps) = match part {
            0 => (x..cols, x == 0),
            1 => (0..x + 1, false),
            2 => (0..cols, true),
            _ => return,
        };
        let row = self.grid.cursor_row();
        row.wrapped &= !unwraps;
        match selective {
            true => row.erase_unprotected(range, self.pen.erased()),
            false => row.erase(range, self.pen.erased()),
        }
    }

    pub(super) fn erase_in_display(&mut self, part: u32, selective: bool) {
        self.confine_to(self.grid.cols);
        self.work += self.watches.before_losing_text(&self.grid, &self.clusters);
        let (y, rows) = (self.grid.y, self.grid.rows);
        match part {
            0 => {
                self.erase_in_line(0, selective);
                self.erase_rows(y + 1..rows, selective);
            }
            1 => {
                self.erase_in_line(1, selective);
                self.erase_rows(0..y, selective);
                self.grid.cursor_row().wrapped = false;
                if self.grid.x + 1 >= self.grid.cols {
                    // xterm.js means the next row, but counts it from the top of the scrollback.
                    let index = (y + 1) % self.grid.lines.len();
                    self.grid.lines[index].wrapped = false;
                }
            }
            2 => self.erase_rows(0..rows, selective),
            3 => {
                self.grid.clear_scrollback();
                self.watches.forget_kept();
            }
            _ => {}
        }
    }

    fn erase_rows(&mut self, rows: Range<usize>, selective: bool) {
        let empty = self.pen.erased();
        if !selective {
            return self.grid.rows_mut(rows).for_each(|row| row.clear(empty));
        }
        self.work += rows.len() * self.grid.cols;
        for row in self.grid.rows_mut(rows) {
            row.erase_unprotected(0..row.width(), empty);
            row.wrapped = false;
        }
    }

    /// DECALN fills the screen with `E`.
    pub(super) fn alignment_pattern(&mut self) {
        self.move_to(0, 0);
        let cell = Cell { content: Content::new(b'E'.into(), 1, self.watches.stamp_text()), style: self.pen.saved() };
        self.grid.rows_mut(self.grid.y..self.grid.rows).for_each(|row| row.clear(cell));
    }
}
