//! Which control sequence does what.

use super::Terminal;
use crate::screen::params::Params;

impl Terminal {
    /// `CSI params marks action`. Returns whether it was a query.
    #[inline(always)]
    pub fn csi(&mut self, marks: u32, action: u8, params: &Params) -> bool {
        if (marks, action) == (0, b'm') {
            self.end_text();
            self.work += self.pen.select(params, &mut self.decorations);
            return false;
        }
        self.command(marks, action, params)
    }

    fn command(&mut self, marks: u32, action: u8, params: &Params) -> bool {
        let last_width = std::mem::take(&mut self.last_width);
        self.charge();
        let Ok(mark) = u8::try_from(marks) else { return self.answer(marks, action, params) };
        let count = params.count(0);
        let distance = count as isize;
        match (mark, action) {
            (0, b'H' | b'f') => self.move_to(params.count(1) - 1, count - 1),
            (0, b'A') => self.move_up(count),
            (0, b'B') => self.move_down(count),
            (0, b'C' | b'a') => self.move_by(distance, 0),
            (0, b'D') => self.move_by(-distance, 0),
            (0, b'E') => {
                self.move_down(count);
                self.grid.x = 0;
            }
            (0, b'F') => {
                self.move_up(count);
                self.grid.x = 0;
            }
            (0, b'G' | b'`') => self.move_to(count - 1, self.grid.y),
            (0, b'd') => self.move_to(self.grid.x, count - 1),
            (0, b'e') => self.move_by(0, distance),
            (0, b'I') => self.tab_forward(count),
            (0, b'Z') => self.tab_back(count),
            (0, b'g') if params.first() == 0 => self.grid.tabs.set(self.grid.x, false),
            (0, b'g') if params.first() == 3 => self.grid.tabs.clear(),
            (0, b's') => self.save_cursor(),
            (0, b'u') => self.restore_cursor(),
            (0, b'r') => self.set_region(count, params.all().get(1).copied().unwrap_or(0) as usize),

            (0 | b'?', b'J') => self.erase_in_display(params.first(), mark == b'?'),
            (0 | b'?', b'K') => self.erase_in_line(params.first(), mark == b'?'),
            (0, b'X') => self.edit_row(|row, x, empty| row.erase(x..x + count, empty)),
            (0, b'@') => self.edit_row(|row, x, empty| row.insert(x, count, empty)),
            (0, b'P') => self.edit_row(|row, x, empty| row.delete(x, count, empty)),
            (b' ', b'@') => self.edit_columns(|row, _, empty| row.delete(0, count, empty)),
            (b' ', b'A') => self.edit_columns(|row, _, empty| row.insert(0, count, empty)),
            (b'\'', b'}') => self.edit_columns(|row, x, empty| row.insert(x, count, empty)),
            (b'\'', b'~') => self.edit_columns(|row, x, empty| row.delete(x, count, empty)),
            (0, b'L') => self.insert_lines(count),
            (0, b'M') => self.delete_lines(count),
            (0, b'S') => self.scroll_up(self.grid.region.start, count),
            (0, b'T') => self.scroll_down(count),
            (0, b'b') => self.repeat(last_width, count),

            (0, b'h' | b'l') => params.all().iter().for_each(|&mode| self.modes.set_ansi(mode, action == b'h')),
            (b'?', b'h' | b'l') => params.all().iter().for_each(|&mode| self.set_private_mode(mode, action == b'h')),
            (b' ', b'q') if params.first() <= 6 => self.modes.cursor_style = params.first(),
            (b'"', b'q') => self.pen.protect(params.first()),
            (b'!', b'p') => self.soft_reset(),
            _ => return self.answer(marks, action, params),
        }
        false
    }
}
