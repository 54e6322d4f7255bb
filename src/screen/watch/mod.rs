//! Waiting for text.
//!
//! After each feed, every watch searches the rows that have left the screen since the last one, followed by the
//! screen. So no line is missed, and the time is linear in the output. Each cell carries a stamp, by which a watch
//! tells the text that came after it from the text that was already there.

mod pattern;
mod regexp;
mod transcript;

use std::collections::BTreeMap;

use super::buffer::{Clusters, Grid, Row, Stamp};
pub use pattern::{Pattern, TooCostly};
use transcript::Transcript;

const EARLIER_EPOCH: Stamp = 0;
const THIS_EPOCH: Stamp = 1;
/// The work that a byte counts for when its row leaves the screen. It ends a turn at about 128 KiB to search.
const KEEPING: usize = 256;
/// The work that a byte counts for when one watch searches it.
const SEARCHING: usize = 8;
/// On a larger screen, a few bytes that fill and clear it would cost a search of megabytes each time.
const MAX_CELLS_FOR_EARLY_CHECK: usize = 256 << 10;

/// Two numbers of the caller's choice.
pub type WatchId = (u64, u64);
/// How a watch ends: with the text that it matched, or with a search that would take too long.
pub type Outcome = Result<String, TooCostly>;

pub enum WatchFrom {
    /// All of this epoch's text that the screen still has.
    Start,
    /// Only what is printed from now on.
    Now,
    /// Nothing until the next epoch, then all of that.
    NextEpoch,
}

struct Watch {
    pattern: Pattern,
    /// The stamp of the oldest text that counts.
    since: Stamp,
}

pub struct Watches {
    active: BTreeMap<WatchId, Watch>,
    for_next_epoch: BTreeMap<WatchId, Watch>,
    matches: Vec<(WatchId, Outcome)>,
    /// Empty while no watch is active.
    transcript: Transcript,
    /// Shared by the watches that are added in a row.
    scrollback: Option<Transcript>,
    stamp: Stamp,
    /// Counts runs of text, to tell whether there have been any since the next two were noted.
    prints: u64,
    prints_at_stamp: u64,
    prints_at_check: u64,
}

impl Default for Watches {
    fn default() -> Self {
        Self {
            active: BTreeMap::new(),
            for_next_epoch: BTreeMap::new(),
            matches: Vec::new(),
            transcript: Transcript::default(),
            scrollback: None,
            stamp: THIS_EPOCH + 1,
            prints: 0,
            prints_at_stamp: 0,
            prints_at_check: 0,
        }
    }
}

impl Watches {
    /// Starts an epoch on a grid whose text, if any, is from earlier ones.
    pub fn begin(&mut self, grid: &mut Grid) {
        restamp(grid, |_| EARLIER_EPOCH);
        let Self { mut active, mut for_next_epoch, .. } = std::mem::take(self);
        active.append(&mut for_next_epoch);
        active.values_mut().for_each(|watch| watch.since = THIS_EPOCH);
        self.active = active;
    }

    /// The stamp for text that is being printed.
    #[inline(always)]
    pub fn stamp_text(&mut self) -> Stamp {
        self.prints += 1;
        self.stamp
    }

    /// `hidden` is the screen that is not on show. Returns the match if there is one already.
    pub fn add(
        &mut self,
        id: WatchId,
        pattern: Pattern,
        from: WatchFrom,
        grid: &mut Grid,
        hidden: Option<&mut Grid>,
        clusters: &Clusters,
    ) -> Option<Outcome> {
        let mut watch = Watch { pattern, since: THIS_EPOCH };
        match from {
            WatchFrom::NextEpoch => {
                self.for_next_epoch.insert(id, watch);
                return None;
            }
            WatchFrom::Now => watch.since = self.unused_stamp(grid, hidden),
            WatchFrom::Start => {
                let whole = self.scrollback.get_or_insert_with(|| Transcript::of_scrollback(grid, clusters));
                let mut found = None;
                whole.search(grid, clusters, |text| {
                    found = found.take().or_else(|| text.find(&mut watch.pattern, THIS_EPOCH))
                });
                if found.is_some() {
                    return found;
                }
                self.transcript = whole.settled_copy();
            }
        }
        self.active.insert(id, watch);
        None
    }

    /// A stamp that no text has yet, unless some 250 watches that began at different times are all still waiting.
    fn unused_stamp(&mut self, grid: &mut Grid, hidden: Option<&mut Grid>) -> Stamp {
        if std::mem::replace(&mut self.prints_at_stamp, self.prints) == self.prints {
            return self.stamp;
        }
        if self.stamp == Stamp::MAX {
            // Numbers the stamps anew, keeping apart only those that some watch tells apart.
            let mut last = EARLIER_EPOCH;
            let renumbered: [Stamp; 256] = std::array::from_fn(|stamp| {
                let is_boundary = |since: Stamp| usize::from(since) == stamp;
                last +=
                    Stamp::from(is_boundary(THIS_EPOCH) || self.active.values().any(|watch| is_boundary(watch.since)));
                last
            });
            let renumber = |stamp: Stamp| renumbered[usize::from(stamp)];
            hidden.into_iter().chain([grid]).for_each(|grid| restamp(grid, renumber));
            self.transcript.restamp(renumber);
            self.forget_scrollback();
            self.active.values_mut().for_each(|watch| watch.since = renumber(watch.since));
            self.stamp = last;
        }
        self.stamp = self.stamp.saturating_add(1);
        self.stamp
    }

    pub fn remove(&mut self, id: WatchId) {
        self.active.remove(&id);
        self.for_next_epoch.remove(&id);
        if self.active.is_empty() {
            self.forget_kept();
        }
    }

    /// Must be called when the grid changes.
    pub fn forget_scrollback(&mut self) {
        self.scrollback = None;
    }

    pub fn take_matches(&mut self) -> Vec<(WatchId, Outcome)> {
        std::mem::take(&mut self.matches)
    }

    /// Keeps a row that is leaving the screen for the next check. Returns the work done.
    #[inline]
    pub fn keep(&mut self, row: &Row, clusters: &Clusters) -> usize {
        if self.active.is_empty() { 0 } else { self.transcript.push(row, row.written_len(), clusters) * KEEPING }
    }

    /// The rows that were kept no longer come before those on show. They stay if they have yet to be checked.
    pub fn forget_kept(&mut self) {
        if self.active.is_empty() || self.prints == self.prints_at_check {
            self.transcript = Transcript::default();
        }
    }

    /// Checks now, unless nothing was printed since the last time. Returns the work done.
    pub fn before_losing_text(&mut self, grid: &Grid, clusters: &Clusters) -> usize {
        let is_worthwhile = self.prints != self.prints_at_check && grid.cols * grid.rows <= MAX_CELLS_FOR_EARLY_CHECK;
        if is_worthwhile { self.check(grid, clusters) } else { 0 }
    }

    /// Returns the work done.
    pub fn check(&mut self, grid: &Grid, clusters: &Clusters) -> usize {
        self.prints_at_check = self.prints;
        let count = self.active.len();
        if count == 0 {
            return 0;
        }
        let searched = self.transcript.search(grid, clusters, |text| {
            self.active.retain(|&id, watch| {
                let Some(found) = text.find(&mut watch.pattern, watch.since) else { return true };
                self.matches.push((id, found));
                false
            });
        });
        self.transcript.settle();
        if self.active.is_empty() {
            self.forget_kept();
        }
        searched * count * SEARCHING
    }
}

fn restamp(grid: &mut Grid, change: impl Fn(Stamp) -> Stamp) {
    for row in &mut grid.lines {
        row.map_contents(|content| content.with_stamp(change(content.stamp())));
    }
}
