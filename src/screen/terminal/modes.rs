//! Modes, the two screens, and resets.

use super::{Charsets, Pen, Terminal};
use crate::screen::buffer::{Cell, Grid, SavedCursor};

#[derive(Clone, Copy)]
pub struct Modes {
    pub insert: bool,
    pub newline: bool,
    pub application_cursor: bool,
    pub origin: bool,
    pub wrap: bool,
    pub cursor_blinks: bool,
    pub cursor_visible: bool,
    pub reverse_wrap: bool,
    pub application_keypad: bool,
    pub focus_reports: bool,
    pub bracketed_paste: bool,
    pub synchronized: bool,
    /// The number of the mode that is on, or 0.
    pub mouse_tracking: u32,
    /// The number of the mode that is on, or 0.
    pub mouse_encoding: u32,
    /// DECSCUSR's parameter.
    pub cursor_style: u32,
}

impl Default for Modes {
    fn default() -> Self {
        Self {
            insert: false,
            newline: false,
            application_cursor: false,
            origin: false,
            wrap: true,
            cursor_blinks: false,
            cursor_visible: true,
            reverse_wrap: false,
            application_keypad: false,
            focus_reports: false,
            bracketed_paste: false,
            synchronized: false,
            mouse_tracking: 0,
            mouse_encoding: 0,
            cursor_style: 0,
        }
    }
}

impl Modes {
    /// The private modes that `private` knows.
    pub const PRIVATE: [u32; 16] = [1, 6, 7, 9, 12, 25, 45, 66, 1000, 1002, 1003, 1004, 1006, 1016, 2004, 2026];

    pub fn private(mut self, mode: u32) -> Option<bool> {
        match mode {
            9 | 1000 | 1002 | 1003 => Some(self.mouse_tracking == mode),
            1006 | 1016 => Some(self.mouse_encoding == mode),
            _ => self.switch(mode).copied(),
        }
    }

    fn switch(&mut self, mode: u32) -> Option<&mut bool> {
        Some(match mode {
            1 => &mut self.application_cursor,
            6 => &mut self.origin,
            7 => &mut self.wrap,
            12 => &mut self.cursor_blinks,
            25 => &mut self.cursor_visible,
            45 => &mut self.reverse_wrap,
            66 => &mut self.application_keypad,
            1004 => &mut self.focus_reports,
            2004 => &mut self.bracketed_paste,
            2026 => &mut self.synchronized,
            _ => return None,
        })
    }

    pub(super) fn set_ansi(&mut self, mode: u32, on: bool) {
        match mode {
            4 => self.insert = on,
            20 => self.newline = on,
            _ => {}
        }
    }

    /// The defaults, but for what xterm.js treats as its own options, which no reset touches.
    fn reset(self) -> Self {
        Self { newline: self.newline, cursor_blinks: self.cursor_blinks, ..Self::default() }
    }
}

impl Terminal {
    pub(super) fn set_private_mode(&mut self, mode: u32, on: bool) {
        if let Some(switch) = self.modes.switch(mode) {
            *switch = on;
        }
        match (mode, on) {
            (2, true) => (0..4).for_each(|slot| self.charsets.designate(slot, b'B')),
            (6, _) => self.move_to(0, 0),
            (9 | 1000 | 1002 | 1003, _) => self.modes.mouse_tracking = if on { mode } else { 0 },
            (1006 | 1016, _) => self.modes.mouse_encoding = if on { mode } else { 0 },
            (47 | 1047, true) => self.show_alternate(),
            (47 | 1047, false) => self.show_normal(),
            (1048, true) => self.save_cursor(),
            (1048, false) => self.restore_cursor(),
            (1049, true) => {
                self.save_cursor();
                self.show_alternate();
            }
            (1049, false) => {
                self.show_normal();
                self.restore_cursor();
            }
            _ => {}
        }
    }

    fn show_alternate(&mut self) {
        if self.hidden.is_none() {
            let mut alternate = Grid::new(self.grid.cols, self.grid.rows, 0, self.pen.erased());
            (alternate.x, alternate.y, alternate.saved) = (self.grid.x, self.grid.y, self.alternate_saved);
            self.hidden = Some(self.show(alternate));
        }
    }

    fn show_normal(&mut self) {
        if let Some(mut normal) = self.hidden.take() {
            (normal.x, normal.y) = (self.grid.x, self.grid.y);
            self.alternate_saved = self.show(normal).saved;
        }
    }

    /// Returns the grid that was on show.
    fn show(&mut self, grid: Grid) -> Grid {
        const ALLOCATING_A_ROW: usize = 32;
        self.work += grid.rows * ALLOCATING_A_ROW + self.watches.before_losing_text(&self.grid, &self.clusters);
        self.watches.forget_kept();
        std::mem::replace(&mut self.grid, grid)
    }

    /// DECSTR.
    pub(super) fn soft_reset(&mut self) {
        let Modes { mouse_tracking, mouse_encoding, .. } = self.modes;
        self.modes = Modes { mouse_tracking, mouse_encoding, ..self.modes.reset() };
        self.pen = Pen::default();
        self.charsets = Charsets::default();
        self.grid.region = 0..self.grid.rows;
        self.grid.saved = SavedCursor { line: self.grid.base(), ..SavedCursor::default() };
    }

    /// RIS.
    pub(super) fn full_reset(&mut self) {
        self.modes = Modes { cursor_visible: self.modes.cursor_visible, ..self.modes.reset() };
        self.pen = Pen::default();
        self.charsets = Charsets::default();
        self.show(Grid::new(self.grid.cols, self.grid.rows, self.normal_grid().scrollback, Cell::default()));
        self.hidden = None;
        self.alternate_saved = SavedCursor::default();
    }
}
