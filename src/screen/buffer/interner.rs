//! Tables for what does not fit in a cell. A cell holds an id instead.

use std::borrow::Borrow;
use std::collections::{HashMap, VecDeque};
use std::hash::Hash;
use std::sync::Arc;

use super::{Color, Content};

/// The bytes that one table may hold. Beyond that it forgets its oldest entries, so no cell needs a reference count.
const BUDGET: usize = 4 << 20;
const ENTRY_OVERHEAD: usize = 96;
/// Marks beyond this many bytes on one character are dropped.
const MAX_CLUSTER: usize = 128;

struct Interner<T> {
    /// Oldest first, each with the value of `spent` before it.
    entries: VecDeque<(T, u64)>,
    serials: HashMap<T, u64>,
    forgotten: u64,
    spent: u64,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { entries: VecDeque::new(), serials: HashMap::new(), forgotten: 0, spent: 0 }
    }
}

impl<T: Clone + Eq + Hash> Interner<T> {
    /// Ids start at 1 and go round, long after the entry with the same id was forgotten.
    const IDS: u64 = Content::MAX_CODE as u64;

    fn intern<K: Eq + Hash + ?Sized>(&mut self, key: &K, bytes: usize, own: impl FnOnce() -> T) -> u32
    where
        T: Borrow<K>,
    {
        // An entry that is soon to be forgotten is entered anew.
        let is_recent = |serial: &u64| self.age((serial - self.forgotten) as usize) < BUDGET / 2;
        let serial = self.serials.get(key).copied().filter(is_recent).unwrap_or_else(|| self.insert(own(), bytes));
        (serial % Self::IDS) as u32 + 1
    }

    fn age(&self, index: usize) -> usize {
        self.entries.get(index).map_or(0, |(_, spent_before)| (self.spent - spent_before) as usize)
    }

    fn insert(&mut self, value: T, bytes: usize) -> u64 {
        while self.age(0) > BUDGET
            && let Some((oldest, _)) = self.entries.pop_front()
        {
            if self.serials.get(&oldest) == Some(&self.forgotten) {
                self.serials.remove(&oldest);
            }
            self.forgotten += 1;
        }
        let serial = self.forgotten + self.entries.len() as u64;
        self.serials.insert(value.clone(), serial);
        self.entries.push_back((value, self.spent));
        self.spent += (bytes + ENTRY_OVERHEAD) as u64;
        serial
    }

    fn get(&self, id: u32) -> Option<&T> {
        let index = (u64::from(id.checked_sub(1)?) + Self::IDS - self.forgotten % Self::IDS) % Self::IDS;
        self.entries.get(index as usize).map(|(value, _)| value)
    }
}

/// Characters with combining marks.
#[derive(Default)]
pub struct Clusters {
    table: Interner<Arc<[u8]>>,
    scratch: Vec<u8>,
}

impl Clusters {
    /// The id of `base` followed by `mark`, unless that is too long.
    pub fn extend(&mut self, base: Content, mark: char) -> Option<u32> {
        let mut text = std::mem::take(&mut self.scratch);
        text.clear();
        self.write(base, &mut text);
        text.extend_from_slice(mark.encode_utf8(&mut [0; 4]).as_bytes());
        let id = (text.len() <= MAX_CLUSTER).then(|| self.table.intern(&text[..], text.len(), || text[..].into()));
        self.scratch = text;
        id
    }

    /// Appends the UTF-8 of a cell that has text.
    #[inline]
    pub fn write(&self, content: Content, out: &mut Vec<u8>) {
        if let Some(ch) = char::from_u32(content.code()).filter(|_| !content.is_cluster()) {
            // A copy of a fixed length needs no call.
            let (mut utf8, len) = ([0; 4], out.len() + ch.len_utf8());
            ch.encode_utf8(&mut utf8);
            out.extend_from_slice(&utf8);
            return out.truncate(len);
        }
        let text = self.table.get(content.code()).map(|text| &text[..]);
        // The stand-in for a forgotten cluster must be as wide as it was.
        out.extend_from_slice(text.unwrap_or(if content.is_wide() { "\u{ff1f}" } else { "\u{fffd}" }.as_bytes()));
    }
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Decoration {
    pub underline_color: Color,
    /// `parameters;uri`, as in OSC 8.
    pub link: Option<Arc<str>>,
}

#[derive(Default)]
pub struct Decorations(Interner<Decoration>);

impl Decorations {
    pub fn id(&mut self, decoration: &Decoration) -> u32 {
        if *decoration == Decoration::default() {
            return 0;
        }
        self.0.intern(decoration, decoration.link.as_ref().map_or(0, |link| link.len()), || decoration.clone())
    }

    pub fn get(&self, id: u32) -> Option<&Decoration> {
        self.0.get(id)
    }
}
