//! What a watch looks for.

use std::ops::Range;

use memchr::memmem::Finder;

pub struct Pattern(Kind);

enum Kind {
    Text(Box<Finder<'static>>),
    Regex { regex: Box<regress::Regex>, spans_lines: bool },
}

impl Pattern {
    pub fn text(text: &str) -> Self {
        Self(Kind::Text(Box::new(Finder::new(&text.replace("\r\n", "\n")).into_owned())))
    }

    /// Takes the `source` and `flags` of a JavaScript RegExp.
    pub fn regex(source: &str, flags: &str) -> Result<Self, String> {
        let regex = Box::new(regress::Regex::with_flags(source, flags).map_err(|error| error.to_string())?);
        Ok(Self(Kind::Regex { regex, spans_lines: flags.contains('s') || may_match_newline(source) }))
    }

    /// The earliest place where a match can start if there was none in `text[..searched]`.
    pub(super) fn resume_point(&self, text: &str, searched: usize) -> usize {
        match &self.0 {
            Kind::Text(finder) => searched.saturating_sub(finder.needle().len()),
            Kind::Regex { spans_lines: true, .. } => 0,
            Kind::Regex { .. } => line_start(text, searched),
        }
    }

    pub(super) fn find(&self, text: &str, from: usize) -> Option<Range<usize>> {
        match &self.0 {
            Kind::Text(finder) => {
                let start = from + finder.find(&text.as_bytes()[from..])?;
                Some(start..start + finder.needle().len())
            }
            Kind::Regex { regex, .. } => {
                regex.find_from(text, text.ceil_char_boundary(from)).next().map(|found| found.range)
            }
        }
    }
}

pub(super) fn line_start(text: &str, index: usize) -> usize {
    memchr::memrchr(b'\n', &text.as_bytes()[..index]).map_or(0, |newline| newline + 1)
}

/// Errs towards yes, which only costs time.
fn may_match_newline(source: &str) -> bool {
    let is_risky = |pair: &[u8]| match pair {
        [b'\\', escaped] => escaped.is_ascii_alphanumeric() && !b"dwSbB".contains(escaped),
        [b'[', b'^'] | [b'?', b'a'..=b'z'] => true,
        _ => false,
    };
    source.contains(char::is_control) || source.as_bytes().windows(2).any(is_risky)
}
