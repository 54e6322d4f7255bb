//! Turns the emulator's state into output that brings a new xterm.js terminal to the same state.

mod rows;
mod writer;

use super::buffer::{Cell, Flag, Grid, SavedCursor, Style};
use super::charset::{Charset, Charsets};
use super::terminal::{Modes, Terminal};
use rows::Painter;
use writer::Writer;

// Unlike mode 1049, this one leaves the saved cursor alone.
const SHOW_ALTERNATE: &str = "\x1b[?1047h";
const SHOW_NORMAL: &str = "\x1b[?1047l";
const HOME: &str = "\x1b[H";

pub fn serialize(terminal: &Terminal) -> Vec<u8> {
    let mut painter =
        Painter { writer: Writer::new(&terminal.decorations), clusters: &terminal.clusters, cols: terminal.grid.cols };
    painter.writer.raw(&terminal.palette.describe_changes());
    if !terminal.title.is_empty() {
        // Not ended with BEL: a snapshot holds none.
        painter.writer.raw(&format!("\x1b]2;{}\x1b\\", terminal.title));
    }
    if let Some(normal) = &terminal.hidden {
        painter.screen(normal);
        painter.writer.move_to(normal.x, normal.y);
        painter.writer.raw(&[SHOW_ALTERNATE, HOME].concat());
    } else if terminal.alternate_saved != SavedCursor::default() {
        painter.writer.raw(SHOW_ALTERNATE);
        painter.writer.move_to(0, terminal.alternate_saved.line);
        painter.save_cursor(terminal.alternate_saved);
        painter.writer.raw(&[SHOW_NORMAL, HOME].concat());
    }
    painter.screen(&terminal.grid);
    painter.modes(terminal.modes);
    painter.cursor(terminal);
    painter.writer.out
}

impl<'a> Painter<'a> {
    /// Everything of a grid but its cursor. Leaves the pen in the default style.
    fn screen(&mut self, grid: &Grid) {
        let has_saved = grid.saved != SavedCursor::default();
        let saved_y = grid.saved.line.checked_sub(grid.base()).filter(|&y| y < grid.rows || grid.scrollback == 0);
        if has_saved && saved_y.is_none() {
            // It is off the screen, where only scrolling leads.
            self.writer.raw(&"\n".repeat(grid.saved.line));
            self.save_cursor(grid.saved);
            self.writer.raw(&["\x1b[3J", HOME].concat());
        }
        self.paint(grid);
        self.writer.set_style(Style::default());
        if has_saved && let Some(y) = saved_y {
            self.writer.move_to(0, y);
            self.save_cursor(grid.saved);
        }
        if !grid.tabs.are_default(grid.cols) {
            self.writer.csi(3, 'g');
            for x in (0..grid.cols).filter(|&x| grid.tabs.has(x)) {
                self.writer.move_to_column(x);
                self.writer.raw("\x1bH");
            }
        }
        if grid.region != (0..grid.rows) {
            self.writer.raw(&format!("\x1b[{};{}r", grid.region.start + 1, grid.region.end));
        }
    }

    /// On the row where the cursor is.
    fn save_cursor(&mut self, saved: SavedCursor) {
        self.writer.move_to_column(saved.x);
        self.writer.set_style(saved.style);
        self.designate(0, saved.charset, Charset::default());
        // Saved inside a link, it brings back whichever link is open by then.
        let is_in_link = saved.style.has(Flag::Decorated) && !saved.style.has(Flag::Underline);
        self.writer.raw(if is_in_link { "\x1b]8;;-\x1b\\\x1b7\x1b]8;;\x1b\\" } else { "\x1b7" });
        self.designate(0, Charset::default(), saved.charset);
        self.writer.set_style(Style::default());
    }

    /// All but insert mode, which would get in the way of placing the cursor.
    fn modes(&mut self, modes: Modes) {
        for mode in Modes::PRIVATE.into_iter().filter(|&mode| modes.private(mode) != Modes::default().private(mode)) {
            self.writer.raw(&format!("\x1b[?{mode}{}", if modes.private(mode) == Some(true) { 'h' } else { 'l' }));
        }
        if modes.newline {
            self.writer.csi(20, 'h');
        }
        if modes.cursor_style != 0 {
            self.writer.raw(&format!("\x1b[{} q", modes.cursor_style));
        }
    }

    /// The cursor, and all that bears on the next character.
    fn cursor(&mut self, terminal: &'a Terminal) {
        let Terminal { grid, charsets, .. } = terminal;
        let y = grid.y.saturating_sub(if terminal.modes.origin { grid.region.start } else { 0 });
        // Only restoring the cursor can make a set active that is not in the slot shifted to, or suspend a link.
        let was_restored = charsets.active != charsets.slots[charsets.shifted_to]
            || (terminal.pen.is_suspended() && terminal.pen.saved() == grid.saved.style);
        if was_restored {
            self.charsets(charsets);
            self.writer.restore_cursor(&terminal.pen, grid.saved.style);
        }
        let just_printed =
            just_printed(terminal).filter(|_| grid.x < grid.cols || !self.ends_in_overlap(grid.row(grid.y)));
        self.writer.move_to(grid.x - just_printed.map_or(0, |cell| cell.content.width()), y);
        if just_printed.is_none() && grid.x >= grid.cols {
            self.pending_wrap(terminal, y);
        }
        if !was_restored {
            self.charsets(charsets);
        }
        if terminal.modes.insert {
            self.writer.csi(4, 'h');
        }
        self.writer.set_pen(&terminal.pen);
        // Printed again, last of all, for a combining mark or REP that may follow.
        if let Some(cell) = just_printed {
            if terminal.modes.insert {
                self.writer.csi(cell.content.width(), 'P');
            }
            self.print_content(cell.content);
        }
    }

    /// Moves the cursor from the last column to beyond it, which only printing does.
    fn pending_wrap(&mut self, terminal: &Terminal, y: usize) {
        let grid = &terminal.grid;
        let (row, last) = (grid.row(grid.y), grid.cols - 1);
        if self.is_printed(row, last) && !self.ends_in_overlap(row) {
            let x = last - usize::from(!row.get(last).content.has_text());
            self.writer.move_to(x, y);
            self.print(row.get(x));
        } else if terminal.hidden.is_none() {
            self.writer.raw(&[SHOW_ALTERNATE, " ", SHOW_NORMAL].concat());
        } else if (0..last).all(|x| row.get(x) == row.get(last)) {
            self.writer.set_style(row.get(last).style);
            self.writer.raw(" \x1b[1K");
        }
        if grid.x > grid.cols {
            self.writer.raw("\0\u{300}");
        }
    }

    fn charsets(&mut self, charsets: &Charsets) {
        for (slot, &charset) in charsets.slots.iter().enumerate() {
            self.designate(slot, charset, Charset::default());
        }
        self.writer.raw(["", "\x0e", "\x1bn", "\x1bo"][charsets.shifted_to]);
    }

    fn designate(&mut self, slot: usize, charset: Charset, current: Charset) {
        if charset != current {
            self.writer.out.extend_from_slice(&[0x1b, b'(' + slot as u8, charset.0]);
        }
    }
}

/// The cell before the cursor, if the last thing in the stream was its character.
fn just_printed(terminal: &Terminal) -> Option<Cell> {
    let (grid, width) = (&terminal.grid, terminal.last_width);
    let cell = grid.row(grid.y).get(grid.x.checked_sub(width)?);
    let is_whole = width > 0 && grid.x <= grid.cols && cell.content.has_text() && cell.content.width() == width;
    (is_whole && cell.style == terminal.pen.style).then_some(cell)
}
