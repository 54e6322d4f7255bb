//! JavaScript's regular expressions, in bounded time.
//!
//! An automaton searches for the pattern's `outline`, which for most patterns is the pattern itself. Look-arounds
//! and backreferences need `backtrack`, which runs only where the outline has matched, and on a [`Budget`].

mod backtrack;
mod class;
mod outline;
mod syntax;

use std::ops::Range;

use super::pattern::{Budget, TooCostly, line_start};
use backtrack::Program;
use outline::Outline;
use syntax::Node;

const MAX_SOURCE: usize = 64 << 10;

pub struct RegExp {
    outline: Option<Outline>,
    program: Program,
    /// Whether a match, or what it looks at, can take in a line's end.
    pub spans_lines: bool,
    looks_behind: bool,
    /// Whether the outline matches only where the pattern does.
    is_regular: bool,
    /// After an empty round of a loop, JavaScript and the automaton may end the match in different places.
    has_empty_rounds: bool,
}

impl RegExp {
    pub fn new(source: &str, flags: &str) -> Result<Self, &'static str> {
        if source.len() > MAX_SOURCE {
            return Err("it is longer than 64 KiB");
        }
        let (node, groups) = syntax::parse(source, flags)?;
        let program = Program::new(&node, groups).map_err(|TooCostly| "its repeat counts come to more than 100,000")?;
        let spans_lines = node.has(&|node| matches!(node, Node::Class(class) if class::contains(class, '\n')));
        Ok(Self {
            outline: Outline::new(&node, spans_lines),
            program,
            spans_lines,
            looks_behind: node.has(&|node| matches!(node, Node::Around { behind: true, .. })),
            is_regular: !node.has(&|node| matches!(node, Node::Around { .. } | Node::Backreference { .. })),
            has_empty_rounds: node.has(&|node| matches!(node, Node::Repeat { body, .. } if body.may_be_empty())),
        })
    }

    /// The first match that starts at `from` or later.
    pub fn find(
        &mut self,
        text: &str,
        mut from: usize,
        budget: &mut Budget,
    ) -> Result<Option<Range<usize>>, TooCostly> {
        while from <= text.len() {
            let Ok(outlined) = self.find_outline(text, from, budget) else {
                return self.program.find(text, from..text.len() + 1, budget);
            };
            let Some(outlined) = outlined else { break };
            if self.is_regular {
                let start = outlined.start;
                let exact = self.has_empty_rounds.then(|| self.program.find(text, start..start + 1, budget));
                return Ok(exact.and_then(Result::ok).flatten().or(Some(outlined)));
            }
            let start = outlined.start.max(from);
            let line_end = (!self.spans_lines).then(|| memchr::memchr(b'\n', &text.as_bytes()[start..])).flatten();
            from = line_end.map_or(text.len(), |len| start + len) + 1;
            if let Some(found) = self.program.find(text, start..from, budget)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    fn find_outline(
        &mut self,
        text: &str,
        from: usize,
        budget: &mut Budget,
    ) -> Result<Option<Range<usize>>, TooCostly> {
        let outline = self.outline.as_mut().ok_or(TooCostly)?;
        let earliest_around = |at| if self.spans_lines { 0 } else { line_start(text, at) };
        // The outline of a look-behind begins before the match.
        let start = if self.looks_behind { earliest_around(from) } else { from };
        let Some(sign) = outline.first_sign(text, start) else { return Ok(None) };
        let lead = &text[start..text.floor_char_boundary(sign)];
        outline.find(text, if self.spans_lines { start } else { start + line_start(lead, lead.len()) }, budget)
    }
}
