//! A session's screen: a terminal emulator that keeps step with xterm.js.
//!
//! A view is an xterm.js terminal that starts from our snapshot and then reads the program's own bytes, so any
//! difference between the two emulators shows as a corrupt view. That is why this one is our own, and why it follows
//! xterm.js 6 even where that departs from a VT terminal.
//!
//! Bytes go through `parser` into `terminal`, which edits a `buffer` and answers queries. `views` cuts those queries
//! out of the stream, `snapshot` turns the state back into bytes, and `watch` searches the text.
//! Nothing here does I/O, reads a clock or starts a thread.

mod buffer;
mod charset;
mod notice;
mod params;
mod parser;
mod snapshot;
mod terminal;
#[cfg(test)]
mod tests;
mod views;
mod watch;

use bytes::Bytes;

use crate::spec::{Colors, Mode, Size};
pub use notice::Notice;
use parser::Parser;
use terminal::Terminal;
use views::ViewStream;
pub use watch::{Outcome, Pattern, TooCostly, WatchFrom, WatchId};

/// How much of the screen `last_lines` shows.
const LAST_LINES: usize = 10;

pub struct Screen {
    size: Size,
    parser: Parser,
    terminal: Terminal,
    views: ViewStream,
}

/// `data`, written to a new terminal of the screen's size, rebuilds the screen as of `offset`.
pub struct Snapshot {
    pub offset: u64,
    pub data: Vec<u8>,
}

/// What came of some output.
#[derive(Default)]
pub struct Fed {
    /// The output without its queries. Each piece comes with the offset of its first byte.
    pub for_views: Vec<(u64, Bytes)>,
    /// To be written to the program.
    pub answers: Vec<u8>,
    pub notices: Vec<Notice>,
    /// The watches that are over.
    pub matches: Vec<(WatchId, Outcome)>,
    /// What was not parsed because this feed used up its share of work. It must be fed next.
    pub rest: Bytes,
}

impl Screen {
    pub fn new(size: Size, scrollback: usize) -> Self {
        Self {
            size,
            parser: Parser::default(),
            terminal: Terminal::new(size, scrollback),
            views: ViewStream::default(),
        }
    }

    /// Starts an epoch at offset 0. Watches carry over, and see only the new epoch.
    pub fn begin(&mut self, mode: Mode, size: Size) {
        self.size = size;
        self.parser = Parser::default();
        self.views = ViewStream::default();
        self.terminal.begin(mode, size);
    }

    pub fn feed(&mut self, bytes: &Bytes) -> Fed {
        self.release_scratch();
        self.terminal.start_turn();
        let parsed = self.parser.advance(&mut self.terminal, bytes);
        self.terminal.check_watches();
        Fed {
            for_views: self.views.pass(bytes.slice(..parsed), self.parser.take_cuts(), self.parser.settled_offset()),
            answers: std::mem::take(&mut self.terminal.answers),
            notices: self.terminal.notices.take(),
            matches: self.terminal.watches.take_matches(),
            rest: bytes.slice(parsed..),
        }
    }

    /// Ends the epoch: what was held back from views can no longer become a query.
    pub fn finish(&mut self) -> Fed {
        Fed { for_views: self.views.pass(Bytes::new(), Vec::new(), self.parser.offset()), ..Fed::default() }
    }

    pub fn resize(&mut self, size: Size) {
        self.size = size;
        self.release_scratch();
        self.terminal.resize(size);
    }

    pub fn set_scrollback(&mut self, lines: usize) {
        self.release_scratch();
        self.terminal.hidden.as_mut().unwrap_or(&mut self.terminal.grid).set_scrollback(lines);
    }

    pub fn set_colors(&mut self, colors: Colors) {
        self.terminal.palette.theme = colors;
    }

    pub fn size(&self) -> Size {
        self.size
    }

    /// As of every byte fed, an unfinished sequence included.
    pub fn snapshot(&self) -> Snapshot {
        self.snapshot_at(self.parser.offset())
    }

    /// As of the last byte that [`Fed::for_views`] has released.
    pub fn snapshot_for_view(&self) -> Snapshot {
        self.snapshot_at(self.views.released())
    }

    fn snapshot_at(&self, offset: u64) -> Snapshot {
        let mut data = snapshot::serialize(&self.terminal);
        self.parser.write_unfinished(offset, &mut data);
        Snapshot { offset, data }
    }

    /// A line a row, without trailing blanks. The alternate screen has no scrollback.
    pub fn text(&self, scrollback: bool) -> String {
        let grid = &self.terminal.grid;
        grid.text(if scrollback { 0 } else { grid.base() }, &self.terminal.clusters)
    }

    pub fn last_lines(&self) -> String {
        let grid = &self.terminal.grid;
        grid.text(grid.used_rows().saturating_sub(LAST_LINES), &self.terminal.clusters)
    }

    pub fn bracketed_paste(&self) -> bool {
        self.terminal.modes.bracketed_paste
    }

    /// Returns the match if there is one already. Otherwise it comes in a later [`Fed::matches`].
    pub fn watch(&mut self, id: WatchId, pattern: Pattern, from: WatchFrom) -> Option<Outcome> {
        self.terminal.watch(id, pattern, from)
    }

    /// Frees the text of the scrollback, which `watch` keeps in case another watch follows.
    pub fn release_scratch(&mut self) {
        self.terminal.watches.forget_scrollback();
    }

    pub fn unwatch(&mut self, id: WatchId) {
        self.terminal.watches.remove(id);
    }
}
