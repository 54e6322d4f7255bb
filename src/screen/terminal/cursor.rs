//! Moving the cursor.

use super::Terminal;
use crate::screen::buffer::{Content, SavedCursor};

impl Terminal {
    /// Brings the cursor onto the screen, which also cancels a pending wrap.
    pub(super) fn confine(&mut self) {
        self.confine_to(self.grid.cols - 1);
    }

    pub(super) fn confine_to(&mut self, max_x: usize) {
        let grid = &mut self.grid;
        grid.x = grid.x.min(max_x);
        grid.y = match self.modes.origin {
            true => grid.y.max(grid.region.start).min(grid.region.end - 1),
            false => grid.y.min(grid.rows - 1),
        };
    }

    /// In origin mode `y` counts from the top of the region.
    pub(super) fn move_to(&mut self, x: usize, y: usize) {
        self.move_to_signed(x as isize, y as isize);
    }

    /// In origin mode xterm.js adds the top of the region to a relative move as well.
    pub(super) fn move_by(&mut self, right: isize, down: isize) {
        self.confine();
        self.move_to_signed(self.grid.x as isize + right, self.grid.y as isize + down);
    }

    fn move_to_signed(&mut self, x: isize, y: isize) {
        let top = if self.modes.origin { self.grid.region.start } else { 0 };
        self.grid.x = x.max(0) as usize;
        self.grid.y = top.saturating_add_signed(y);
        self.confine();
    }

    pub(super) fn move_up(&mut self, count: usize) {
        let room = self.grid.y.checked_sub(self.grid.region.start).unwrap_or(count);
        self.move_by(0, -(count.min(room) as isize));
    }

    pub(super) fn move_down(&mut self, count: usize) {
        let room = (self.grid.region.end - 1).checked_sub(self.grid.y).unwrap_or(count);
        self.move_by(0, count.min(room) as isize);
    }

    /// Goes down a row, scrolling at the bottom of the region. Returns whether the cursor is on another row now.
    #[inline]
    pub(super) fn next_row(&mut self) -> bool {
        if self.grid.y + 1 == self.grid.region.end {
            self.scroll();
        } else if self.grid.y + 1 < self.grid.rows {
            self.grid.y += 1;
        } else {
            return false;
        }
        true
    }

    pub(super) fn line_feed(&mut self) {
        if self.modes.newline {
            self.grid.x = 0;
        } else if self.grid.x >= self.grid.cols {
            self.grid.x -= 1;
        }
        if self.next_row() {
            self.grid.cursor_row().wrapped = false;
        }
    }

    pub(super) fn index(&mut self) {
        self.confine();
        self.next_row();
    }

    pub(super) fn reverse_index(&mut self) {
        self.confine();
        if self.grid.y == self.grid.region.start {
            self.push_down(self.grid.y, 1, self.pen.erased());
        } else {
            self.grid.y = self.grid.y.saturating_sub(1);
        }
    }

    pub(super) fn backspace(&mut self) {
        let reverse_wrap = self.modes.reverse_wrap;
        self.confine_to(self.grid.cols - usize::from(!reverse_wrap));
        let grid = &mut self.grid;
        if grid.x > 0 {
            grid.x -= 1;
        } else if reverse_wrap
            && (grid.region.start + 1..grid.region.end).contains(&grid.y)
            && grid.cursor_row().wrapped
        {
            grid.cursor_row().wrapped = false;
            grid.y -= 1;
            let last = grid.cols - 1;
            grid.x = last - usize::from(grid.cursor_row().get(last).content == Content::EMPTY);
        }
    }

    pub(super) fn tab_forward(&mut self, count: usize) {
        self.charge();
        let grid = &mut self.grid;
        if grid.x < grid.cols {
            grid.x = (0..count.min(grid.cols)).fold(grid.x, |x, _| grid.tabs.after(x, grid.cols));
        }
    }

    pub(super) fn tab_back(&mut self, count: usize) {
        let grid = &mut self.grid;
        if grid.x < grid.cols {
            grid.x = (0..count.min(grid.cols)).fold(grid.x, |x, _| grid.tabs.before(x));
        }
    }

    /// Rows count from 1, and a `bottom` of 0 is the last.
    pub(super) fn set_region(&mut self, top: usize, bottom: usize) {
        let bottom = if bottom == 0 { self.grid.rows } else { bottom.min(self.grid.rows) };
        if top < bottom {
            self.grid.region = top - 1..bottom;
            self.move_to(0, 0);
        }
    }

    pub(super) fn save_cursor(&mut self) {
        let grid = &mut self.grid;
        grid.saved = SavedCursor {
            x: grid.x,
            line: grid.base() + grid.y,
            style: self.pen.saved(),
            charset: self.charsets.active,
        };
    }

    pub(super) fn restore_cursor(&mut self) {
        let saved = self.grid.saved;
        self.grid.x = saved.x;
        self.grid.y = saved.line.saturating_sub(self.grid.base());
        self.work += self.pen.restore(saved.style, &mut self.decorations);
        self.charsets.active = saved.charset;
        self.confine();
    }
}
