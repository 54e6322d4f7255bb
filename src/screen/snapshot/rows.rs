//! Draws a grid's rows on a blank screen, cell for cell: an empty cell stays empty, and a wrapped row wrapped.

use super::writer::Writer;
use crate::screen::buffer::{Cell, Clusters, Content, Grid, Row, Style};

/// A wide character, printed for its side effects: xterm.js gives the pen's whole style to the empty cell that is left
/// when half of one is overwritten, or when one does not fit at the end of a row. Erasing gives only the background.
const WIDE_SPACE: &str = "\u{3000}";

pub struct Painter<'a> {
    pub writer: Writer<'a>,
    pub clusters: &'a Clusters,
    pub cols: usize,
}

impl Painter<'_> {
    /// Starts at the top left, in the default modes.
    pub fn paint(&mut self, grid: &Grid) {
        if grid.lines[0].wrapped {
            self.wrap_first_row(grid.rows);
        }
        for (index, row) in grid.lines.iter().enumerate() {
            let next = grid.lines.get(index + 1);
            let continuation = next.filter(|next| next.wrapped);
            self.paint_row(row);
            if let Some(continuation) = continuation {
                self.wrap(row, continuation);
            } else if next.is_some() {
                self.drop_background();
                self.writer.raw("\r\n");
            }
        }
    }

    /// The row that it continues has left the scrollback, so one is made up and deleted.
    fn wrap_first_row(&mut self, rows: usize) {
        self.writer.move_to_column(self.cols - 1);
        self.writer.raw("  \r\x1b[X");
        self.writer.raw(if rows > 1 { "\x1b[S\x1b[H" } else { "\x1b[3J" });
    }

    /// A row that scrolls in takes the pen's background.
    fn drop_background(&mut self) {
        if self.writer.style().erased() != Style::default() {
            self.writer.set_style(Style::default());
        }
    }

    /// Leaves the cursor at the start of `next`, or where printing the first cell of `next` wraps to there.
    fn wrap(&mut self, row: &Row, next: &Row) {
        let (last, first) = (row.get(self.cols - 1), next.get(0));
        if !self.is_printed(row, self.cols - 1) {
            self.writer.set_style(last.style);
            self.writer.move_to_column(self.cols - 1);
            self.writer.raw(WIDE_SPACE);
        } else if first.content.has_text()
            && first.content.width() > 0
            && first.style.erased() == Style::default()
            && !self.is_styled_gap(next, self.cols - 1)
        {
            return;
        } else {
            self.writer.raw(" ");
        }
        self.writer.set_style(Style::default());
        self.writer.raw("\r");
        self.writer.csi(self.cols, 'X');
    }

    /// Whether printing makes the cell at `x`. A wide character that a resize has cut in half cannot be printed.
    pub fn is_printed(&self, row: &Row, x: usize) -> bool {
        let content = row.get(x).content;
        let is_right_half = x > 0 && row.get(x - 1).content.is_wide() && !content.has_text();
        is_right_half || (content.has_text() && x + content.width() <= self.cols)
    }

    /// With wrapping off, a character can take the right half of a wide one that ends the row.
    pub fn ends_in_overlap(&self, row: &Row) -> bool {
        let last = row.get(self.cols - 1).content;
        row.get(self.cols - 2).content.is_wide() && last.has_text() && last.width() == 1
    }

    fn is_styled_gap(&self, row: &Row, x: usize) -> bool {
        let style = row.get(x).style;
        style != style.erased() && !self.is_printed(row, x)
    }

    fn paint_row(&mut self, row: &Row) {
        // Those at the end of the row have no neighbour on the right, so they come first.
        let mut end = self.cols;
        while end > 1 && self.is_styled_gap(row, end - 1) {
            end -= 1;
            self.styled_gap(row.get(end).style, end, end - 1);
            self.writer.raw("\r");
        }
        let stored = row.stored(end);
        let mut x = 0;
        while x < end {
            let cell = row.get(x);
            x += if cell.content.is_ascii() && x < stored.len() {
                self.ascii_run(&stored[x..])
            } else if x + 2 == self.cols && self.ends_in_overlap(row) {
                self.writer.raw("\x1b[?7l");
                self.print(cell);
                self.print(row.get(x + 1));
                self.writer.raw("\x1b[?7h");
                2
            } else if cell.content.has_text() && x + cell.content.width() <= end {
                self.print(cell);
                cell.content.width().max(1)
            } else if cell.style == cell.style.erased() {
                self.gap(row, x, end)
            } else {
                self.styled_gap(cell.style, x, x + 1);
                1
            };
        }
    }

    fn ascii_run(&mut self, cells: &[Cell]) -> usize {
        let style = cells[0].style;
        let len = cells.iter().take_while(|cell| cell.content.is_ascii() && cell.style == style).count();
        self.writer.set_style(style);
        self.writer.out.extend(cells[..len].iter().map(|cell| cell.content.code() as u8));
        len
    }

    pub fn print(&mut self, cell: Cell) {
        self.writer.set_style(cell.style);
        self.print_content(cell.content);
    }

    pub fn print_content(&mut self, content: Content) {
        if content.width() == 0 {
            // After any control, a mark takes a cell of its own.
            self.writer.raw("\0");
        }
        self.clusters.write(content, &mut self.writer.out);
    }

    /// Steps over the empty cells from `x` on that have the same background. Returns their number.
    fn gap(&mut self, row: &Row, x: usize, limit: usize) -> usize {
        let style = row.get(x).style;
        let is_same = |cell: &Cell| !cell.content.has_text() && cell.style == style;
        let stored = row.stored(limit);
        let mut end = x + 1 + stored.iter().skip(x + 1).take_while(|cell| is_same(cell)).count();
        if end >= stored.len() && is_same(&row.get(end)) {
            end = limit;
        }
        if style != Style::default() {
            self.writer.set_style(style);
            self.writer.csi(end - x, 'X');
        }
        if end < limit {
            self.writer.csi(end - x, 'C');
        }
        end - x
    }

    /// Makes the empty cell at `x` with the help of a neighbour, where it leaves the cursor.
    fn styled_gap(&mut self, style: Style, x: usize, neighbour: usize) {
        self.writer.set_style(style);
        self.writer.move_to_column(x.min(neighbour));
        self.writer.raw(WIDE_SPACE);
        self.writer.move_to_column(neighbour);
        self.writer.raw(" ");
        self.writer.set_style(Style::default());
        self.writer.move_to_column(neighbour);
        self.writer.raw("\x1b[X");
    }
}
