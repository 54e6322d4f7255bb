//! The emulator's state, and what each control and sequence does to it.

mod csi;
mod cursor;
mod edit;
mod modes;
mod osc;
mod palette;
mod pen;
mod print;
mod queries;
mod width;

use super::buffer::{Cell, Clusters, Decorations, Grid, SavedCursor};
use super::charset::Charsets;
use super::notice::{Notice, Notices};
use super::watch::{Outcome, Pattern, WatchFrom, WatchId, Watches};
use crate::spec::{Mode, Size};
pub use modes::Modes;
pub use palette::Palette;
pub use pen::{NO_UNDERLINE_COLOR, Pen};
pub use width::width_of;

/// The work that one feed may do, in units of about one cell written: some tens of milliseconds.
const TURN: usize = 32 << 20;
/// xterm.js's least, so that a wide character always fits.
const MIN_COLS: usize = 2;

pub struct Terminal {
    /// The screen on show.
    pub grid: Grid,
    /// The normal screen, while the alternate one is on show.
    pub hidden: Option<Grid>,
    /// All that is left of the alternate screen while the normal one is on show.
    pub alternate_saved: SavedCursor,
    pub pen: Pen,
    pub modes: Modes,
    pub charsets: Charsets,
    /// The width of the character just printed, which a mark may join and REP may repeat. 0 after anything else.
    pub last_width: usize,
    pub title: String,
    pub palette: Palette,
    pub clusters: Clusters,
    pub decorations: Decorations,
    pub watches: Watches,
    pub answers: Vec<u8>,
    pub notices: Notices,
    work: usize,
}

impl Terminal {
    pub fn new(size: Size, scrollback: usize) -> Self {
        let (cols, rows) = dimensions(size);
        Self {
            grid: Grid::new(cols, rows, scrollback, Cell::default()),
            hidden: None,
            alternate_saved: SavedCursor::default(),
            pen: Pen::default(),
            modes: Modes::default(),
            charsets: Charsets::default(),
            last_width: 0,
            title: String::new(),
            palette: Palette::default(),
            clusters: Clusters::default(),
            decorations: Decorations::default(),
            watches: Watches::default(),
            answers: Vec::new(),
            notices: Notices::default(),
            work: 0,
        }
    }

    pub fn begin(&mut self, mode: Mode, size: Size) {
        let scrollback = self.normal_grid().scrollback;
        let earlier = std::mem::replace(self, Self::new(size, scrollback));
        self.palette.theme = earlier.palette.theme;
        self.watches = earlier.watches;
        if matches!(mode, Mode::Resume) {
            self.clusters = earlier.clusters;
            self.decorations = earlier.decorations;
            self.grid = earlier.hidden.unwrap_or(earlier.grid);
            // Once to get the cursor off its line, which would not reflow; again for what resizing brought back.
            self.grid.archive();
            self.resize(size);
            self.grid.archive();
        }
        self.watches.begin(&mut self.grid);
    }

    pub fn resize(&mut self, size: Size) {
        let (cols, rows) = dimensions(size);
        if (cols, rows) == (self.grid.cols, self.grid.rows) {
            return;
        }
        self.grid.resize(cols, rows, self.hidden.is_none());
        if let Some(normal) = &mut self.hidden {
            normal.resize(cols, rows, true);
        }
    }

    pub fn normal_grid(&self) -> &Grid {
        self.hidden.as_ref().unwrap_or(&self.grid)
    }

    pub fn start_turn(&mut self) {
        self.work = 0;
    }

    pub fn turn_is_over(&self) -> bool {
        self.work > TURN
    }

    /// Counts an operation that may go through one row's cells, or through all rows without their cells.
    fn charge(&mut self) {
        self.work += self.grid.cols + self.grid.rows;
    }

    pub fn watch(&mut self, id: WatchId, pattern: Pattern, from: WatchFrom) -> Option<Outcome> {
        self.watches.add(id, pattern, from, &mut self.grid, self.hidden.as_mut(), &self.clusters)
    }

    pub fn check_watches(&mut self) {
        self.work += self.watches.check(&self.grid, &self.clusters);
    }

    /// Something other than text has come, so the last character is complete.
    pub fn end_text(&mut self) {
        self.last_width = 0;
    }

    /// A C0 or C1 control.
    #[inline]
    pub fn control(&mut self, code: u8) {
        self.end_text();
        match code {
            b'\r' => self.grid.x = 0,
            b'\n' | 0x0b | 0x0c => self.line_feed(),
            0x07 => self.notices.push(Notice::Bell),
            0x08 => self.backspace(),
            b'\t' => self.tab_forward(1),
            0x0e => self.charsets.shift_to(1),
            0x0f => self.charsets.shift_to(0),
            0x84 | 0x85 | 0x88 => self.escape(0, code - 0x40),
            _ => {}
        }
    }

    /// `ESC marks action`.
    pub fn escape(&mut self, marks: u32, action: u8) {
        self.end_text();
        self.charge();
        let Ok(mark) = u8::try_from(marks) else { return };
        match (mark, action) {
            (0, b'7') => self.save_cursor(),
            (0, b'8') => self.restore_cursor(),
            (0, b'D') => self.index(),
            (0, b'E') => {
                self.grid.x = 0;
                self.index();
            }
            (0, b'H') => self.grid.tabs.set(self.grid.x, true),
            (0, b'M') => self.reverse_index(),
            (0, b'=') => self.modes.application_keypad = true,
            (0, b'>') => self.modes.application_keypad = false,
            (0, b'c') => self.full_reset(),
            (0, b'~') => self.charsets.shift_to(1),
            (0, b'n' | b'}') => self.charsets.shift_to(2),
            (0, b'o' | b'|') => self.charsets.shift_to(3),
            (b'%', b'@' | b'G') => {
                self.charsets.shift_to(0);
                self.charsets.designate(0, b'B');
            }
            (b'('..=b'+', _) => self.charsets.designate(usize::from(mark - b'('), action),
            (b'-' | b'.', _) => self.charsets.designate(usize::from(mark - b','), action),
            (b'#', b'8') => self.alignment_pattern(),
            _ => {}
        }
    }
}

fn dimensions(size: Size) -> (usize, usize) {
    (usize::from(size.cols).max(MIN_COLS), usize::from(size.rows).max(1))
}
