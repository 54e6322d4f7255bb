//! One row of cells.

use std::ops::Range;

use super::{Cell, Clusters, Content, Flag};

/// Rows grow by this many cells, so that short lines stay small.
const GROWTH: usize = 16;

/// Only the cells up to the last one written are stored, so clearing a row takes constant time.
pub struct Row {
    cells: Vec<Cell>,
    /// Every cell after `cells`.
    tail: Cell,
    /// The screen's, except on an alternate screen that has shrunk: xterm.js keeps what is then out of sight.
    width: usize,
    /// Continues the row above.
    pub wrapped: bool,
}

impl Row {
    pub fn new(width: usize, fill: Cell) -> Self {
        Self { cells: Vec::new(), tail: fill, width, wrapped: false }
    }

    /// Like `new`, but keeps the allocation.
    pub fn reset(&mut self, width: usize, fill: Cell) {
        self.width = width;
        self.clear(fill);
    }

    pub fn clear(&mut self, fill: Cell) {
        self.cells.clear();
        self.tail = fill;
        self.wrapped = false;
    }

    /// The oldest rows have left the cache, and waiting for them is a quarter of the time of a scrolling flood.
    pub fn prefetch(&self) {
        #[cfg(target_arch = "x86_64")]
        for cache_line in self.cells.chunks(64 / size_of::<Cell>()) {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            // SAFETY: it is only a hint, and every x86-64 processor has it.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(cache_line.as_ptr().cast()) };
        }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn get(&self, x: usize) -> Cell {
        *self.cells.get(x).unwrap_or(&self.tail)
    }

    /// The cells before `end` that are stored. The others all equal the last cell of the row.
    pub fn stored(&self, end: usize) -> &[Cell] {
        &self.cells[..end.min(self.cells.len())]
    }

    pub fn set(&mut self, x: usize, cell: Cell) {
        if x < self.width {
            self.write(x, [cell].into_iter());
        }
    }

    /// Overwrites from `x` on. The cells must fit.
    #[inline(always)]
    pub fn write(&mut self, x: usize, cells: impl ExactSizeIterator<Item = Cell>) {
        let end = x + cells.len();
        if x == self.cells.len() && end <= self.cells.capacity() {
            self.cells.extend(cells);
        } else {
            self.span(x..end).iter_mut().zip(cells).for_each(|(slot, cell)| *slot = cell);
        }
    }

    #[inline(always)]
    fn span(&mut self, range: Range<usize>) -> &mut [Cell] {
        if range.end > self.cells.len() {
            self.store_up_to(range.end);
        }
        &mut self.cells[range]
    }

    fn store_up_to(&mut self, end: usize) {
        if end > self.cells.capacity() {
            self.cells.reserve_exact(end.next_multiple_of(GROWTH).min(self.width).max(end) - self.cells.len());
        }
        self.cells.resize(end, self.tail);
    }

    pub fn fill(&mut self, range: Range<usize>, cell: Cell) {
        if range.start >= range.end.min(self.width) || (range.start >= self.cells.len() && cell == self.tail) {
            return;
        }
        if range.end >= self.width {
            self.store_up_to(range.start);
            self.tail = cell;
        } else {
            self.span(range).fill(cell);
        }
    }

    /// Before a change at `x`: empties a wide character whose right half is there.
    #[inline(always)]
    pub fn drop_wide_before(&mut self, x: usize, empty: Cell) {
        if let Some(cell) = self.cells.get_mut(x.wrapping_sub(1))
            && cell.content.is_wide()
        {
            *cell = empty;
        }
    }

    /// After a change before `x`: empties a right half that is left there.
    #[inline(always)]
    pub fn drop_spacer_at(&mut self, x: usize, empty: Cell) {
        if let Some(cell) = self.cells.get_mut(x)
            && cell.content == Content::SPACER
        {
            *cell = empty;
        }
    }

    pub fn erase(&mut self, range: Range<usize>, empty: Cell) {
        self.drop_wide_before(range.start, empty);
        let splits_wide = self.get(range.end - 1).content.is_wide();
        self.fill(range.start..range.end + usize::from(splits_wide), empty);
    }

    pub fn erase_unprotected(&mut self, range: Range<usize>, empty: Cell) {
        let start = range.start - usize::from(range.start > 0 && self.get(range.start - 1).content.is_wide());
        let end = (range.end + usize::from(self.get(range.end - 1).content.is_wide())).min(self.width);
        for cell in self.span(start.min(end)..end) {
            if !cell.style.has(Flag::Protected) {
                *cell = empty;
            }
        }
    }

    pub fn insert(&mut self, x: usize, count: usize, empty: Cell) {
        let x = x % self.width;
        let count = count.min(self.width - x);
        self.drop_wide_before(x, empty);
        let end = (self.cells.len().max(x) + count).min(self.width);
        let moved = self.span(x..end);
        moved.copy_within(..moved.len() - count, count);
        moved[..count].fill(empty);
        self.drop_wide_before(self.width, empty);
    }

    pub fn delete(&mut self, x: usize, count: usize, empty: Cell) {
        let x = x % self.width;
        let count = count.min(self.width - x);
        if x < self.cells.len() {
            self.cells.drain(x..(x + count).min(self.cells.len()));
        }
        self.fill(self.width - count..self.width, empty);
        self.drop_wide_before(x, empty);
        self.drop_spacer_at(x, empty);
    }

    pub fn set_width(&mut self, width: usize) {
        let old_width = std::mem::replace(&mut self.width, width);
        self.cells.truncate(width);
        if self.cells.capacity() > 2 * width {
            self.cells.shrink_to(width);
        }
        self.fill(old_width..width, Cell::default());
    }

    /// Whether all the text lies before `end`. Most rows can tell without a look at their cells.
    pub fn fits(&self, end: usize) -> bool {
        (self.cells.len() <= end && !self.tail.content.has_text()) || self.written_len() <= end
    }

    /// Appends the cells before `end`.
    pub fn copy_to(&self, end: usize, out: &mut Vec<Cell>) {
        let len = out.len() + end;
        out.extend_from_slice(self.stored(end));
        out.resize(len, self.tail);
    }

    /// The column after the last cell with text, spaces included.
    pub fn written_len(&self) -> usize {
        self.len_without(|content| !content.has_text())
    }

    /// The column after the last cell that shows something.
    pub fn visible_len(&self) -> usize {
        self.len_without(Content::is_blank)
    }

    fn len_without(&self, is_trailing: impl Fn(Content) -> bool) -> usize {
        if self.cells.len() < self.width && !is_trailing(self.tail.content) {
            return self.width;
        }
        let last = self.cells.iter().rposition(|cell| !is_trailing(cell.content));
        last.map_or(0, |x| (x + self.cells[x].content.width().max(1)).min(self.width))
    }

    /// Appends the text of the cells before `end`, and tells `written` of each cell and the length that it brought
    /// `out` to.
    pub fn write_text(
        &self,
        end: usize,
        clusters: &Clusters,
        out: &mut Vec<u8>,
        mut written: impl FnMut(Content, usize),
    ) {
        let mut x = 0;
        while x < end {
            let content = self.get(x).content;
            if content.is_ascii() {
                out.push(content.code() as u8);
            } else if content.has_text() {
                clusters.write(content, out);
            } else {
                out.push(b' ');
            }
            written(content, out.len());
            x += 1 + usize::from(content.is_wide());
        }
    }

    pub fn map_contents(&mut self, change: impl Fn(Content) -> Content) {
        for cell in self.cells.iter_mut().chain([&mut self.tail]).filter(|cell| cell.content.has_text()) {
            cell.content = change(cell.content);
        }
    }
}
