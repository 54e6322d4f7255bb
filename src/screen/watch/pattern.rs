//! What a watch looks for.

use std::ops::Range;

use memchr::memmem::Finder;

use super::regexp::RegExp;

/// A search has used up its [`Budget`].
#[derive(Debug, PartialEq)]
pub struct TooCostly;

/// The steps that a search may still take, each of a few nanoseconds.
pub struct Budget(pub(super) usize);

impl Budget {
    pub(super) fn for_text(len: usize) -> Self {
        const LEAST: usize = 8 << 20;
        const EACH_BYTE: usize = 32;
        Self(LEAST + len * EACH_BYTE)
    }

    #[inline(always)]
    pub(super) fn spend(&mut self, steps: usize) -> Result<(), TooCostly> {
        let left = self.0.checked_sub(steps);
        self.0 = left.unwrap_or(0);
        left.map(drop).ok_or(TooCostly)
    }
}

pub struct Pattern(Kind);

enum Kind {
    Text(Box<Finder<'static>>),
    RegExp(Box<RegExp>),
}

impl Pattern {
    pub fn text(text: &str) -> Self {
        Self(Kind::Text(Box::new(Finder::new(&text.replace("\r\n", "\n")).into_owned())))
    }

    /// Takes the `source` and `flags` of a JavaScript RegExp.
    pub fn regex(source: &str, flags: &str) -> Result<Self, &'static str> {
        Ok(Self(Kind::RegExp(Box::new(RegExp::new(source, flags)?))))
    }

    /// The earliest place where a match can start if there was none in `text[..searched]`.
    pub(super) fn resume_point(&self, text: &str, searched: usize) -> usize {
        match &self.0 {
            Kind::Text(finder) => searched.saturating_sub(finder.needle().len()),
            Kind::RegExp(regexp) if regexp.spans_lines => 0,
            Kind::RegExp(_) => line_start(text, searched),
        }
    }

    pub(super) fn find(
        &mut self,
        text: &str,
        from: usize,
        budget: &mut Budget,
    ) -> Result<Option<Range<usize>>, TooCostly> {
        match &mut self.0 {
            Kind::Text(finder) => {
                let start = finder.find(&text.as_bytes()[from..]).map(|start| from + start);
                Ok(start.map(|start| start..start + finder.needle().len()))
            }
            Kind::RegExp(regexp) => regexp.find(text, text.ceil_char_boundary(from), budget),
        }
    }
}

pub(super) fn line_start(text: &str, index: usize) -> usize {
    memchr::memrchr(b'\n', &text.as_bytes()[..index]).map_or(0, |newline| newline + 1)
}
