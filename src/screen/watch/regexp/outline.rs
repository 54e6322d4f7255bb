//! The part of a pattern that an automaton can search for in linear time. It matches wherever the pattern does, and
//! for most patterns nowhere else.

use std::ops::Range;

use regex_automata::hybrid::dfa::DFA;
use regex_automata::hybrid::regex::{Cache, Regex};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::util::prefilter::Prefilter;
use regex_automata::{Input, MatchKind};
use regex_syntax::hir::literal::Extractor;
use regex_syntax::hir::{self, Hir, HirKind, Repetition};

use super::syntax::Node;
use super::{Budget, TooCostly, class};

const MAX_NFA_BYTES: usize = 1 << 20;
/// A search that fills this twice is given up, since making states is the only part that can be slow.
const CACHE_BYTES: usize = 1 << 20;

pub struct Outline {
    regex: Regex,
    cache: Cache,
    /// Finds text that every match holds, far faster than the automaton would.
    required: Option<Prefilter>,
}

impl Outline {
    /// There is none if the automaton would be too large.
    pub fn new(node: &Node, spans_lines: bool) -> Option<Self> {
        let hir = outline(node, Ends { first: true, last: true }, spans_lines);
        let automaton = |reverse| {
            let config =
                thompson::Config::new().which_captures(WhichCaptures::None).nfa_size_limit(Some(MAX_NFA_BYTES));
            let nfa = thompson::Compiler::new().configure(config.reverse(reverse)).build_from_hir(&hir).ok()?;
            let config = DFA::config()
                .cache_capacity(CACHE_BYTES)
                .minimum_cache_clear_count(Some(1))
                .match_kind(if reverse { MatchKind::All } else { MatchKind::LeftmostFirst });
            DFA::builder().configure(config).build_from_nfa(nfa).ok()
        };
        let regex = Regex::builder().build_from_dfas(automaton(false)?, automaton(true)?);
        Some(Self { cache: regex.create_cache(), regex, required: required_text(&hir) })
    }

    /// A position that no match ends before. There is no match without one.
    pub fn first_sign(&self, text: &str, from: usize) -> Option<usize> {
        let Some(required) = &self.required else { return Some(from) };
        required.find(text.as_bytes(), (from..text.len()).into()).map(|found| found.start)
    }

    pub fn find(&mut self, text: &str, from: usize, budget: &mut Budget) -> Result<Option<Range<usize>>, TooCostly> {
        if self.cache.forward().clear_count() + self.cache.reverse().clear_count() > 0 {
            self.cache.reset(&self.regex);
        }
        let before = self.cache.forward().search_total_len();
        let found = self.regex.try_search(&mut self.cache, &Input::new(text).range(from..));
        let scanned = self.cache.forward().search_total_len().saturating_sub(before);
        budget.spend(scanned + self.cache.forward().clear_count() * CACHE_BYTES)?;
        found.map(|found| found.map(|found| found.range())).map_err(|_| TooCostly)
    }
}

/// Whether nothing in the pattern comes before a node, and whether nothing comes after it.
#[derive(Clone, Copy, Default)]
struct Ends {
    first: bool,
    last: bool,
}

fn outline(node: &Node, ends: Ends, spans_lines: bool) -> Hir {
    let inner = |node| outline(node, Ends::default(), spans_lines);
    let repeat = |sub, min, max, greedy| Hir::repetition(Repetition { min, max, greedy, sub: Box::new(sub) });
    match node {
        Node::Class(class) => Hir::class(hir::Class::Unicode((**class).clone())),
        Node::Edge(look) => Hir::look(*look),
        Node::Sequence(nodes) => {
            let ends_at = |index| Ends { first: ends.first && index == 0, last: ends.last && index + 1 == nodes.len() };
            Hir::concat(nodes.iter().enumerate().map(|(at, node)| outline(node, ends_at(at), spans_lines)).collect())
        }
        Node::Choice(nodes) => {
            // The captures keep the library from factoring out a common start, which can change what is preferred.
            let apart = |sub| Hir::capture(hir::Capture { index: 1, name: None, sub: Box::new(sub) });
            Hir::alternation(nodes.iter().map(|node| apart(outline(node, ends, spans_lines))).collect())
        }
        Node::Repeat { body, min, max, greedy, .. } => repeat(inner(body), *min, *max, *greedy),
        Node::Group(_, body) => outline(body, ends, spans_lines),
        Node::Backreference { .. } => {
            let any = class::negated_if(true, class::of(if spans_lines { &[] } else { &[('\n', '\n')] }));
            repeat(Hir::class(hir::Class::Unicode(any)), 0, None, false)
        }
        // At an end of the pattern, what must stand beside the match can be searched for with it.
        Node::Around { body, behind, negated: false } if (if *behind { ends.first } else { ends.last }) => inner(body),
        Node::Around { .. } => Hir::empty(),
    }
}

/// Of the beginnings of the pattern and of its parts, the longest.
fn required_text(hir: &Hir) -> Option<Prefilter> {
    let parts = if let HirKind::Concat(parts) = hir.kind() { &parts[..] } else { &[] };
    let beginnings = parts.iter().chain([hir]).take(32).map(|part| {
        let mut beginning = Extractor::new().extract(part);
        beginning.optimize_for_prefix_by_preference();
        beginning
    });
    let longest = beginnings.max_by_key(|beginning| beginning.min_literal_len())?;
    Prefilter::new(MatchKind::LeftmostFirst, longest.literals()?)
}
