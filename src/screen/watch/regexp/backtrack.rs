//! Matches as JavaScript does, by backtracking, and pays for every step.
//!
//! Libraries either have no limit or count only the steps back. That leaves a look-ahead free to scan a long line
//! again at each of them.

use std::ops::Range;
use std::sync::Arc;

use regex_automata::util::look::LookMatcher;
use regex_syntax::hir::Look;

use super::class::{self, Class};
use super::syntax::Node;
use super::{Budget, TooCostly};

/// Repeat counts are written out, so this also limits their product.
const MAX_STEPS: u32 = 100_000;
const MAX_FRAMES: usize = 1 << 20;

enum Step {
    Char(Arc<Class>),
    /// As many characters as there are, up to a number, and then fewer.
    Run(Arc<Class>, usize),
    Edge(Look),
    /// Goes on at the first, and at the second if that fails.
    Fork(usize, usize),
    Jump(usize),
    /// Notes the position in a slot. Group n has the slots 2n and 2n + 1, and loops have the rest.
    Note(usize),
    Forget(Range<usize>),
    /// Fails at the position in a slot: a round of a loop may not be empty.
    Moved(usize),
    Backreference {
        slot: usize,
        folds: bool,
    },
    /// The body follows, up to its own `Match`.
    Around {
        behind: bool,
        negated: bool,
        end: usize,
    },
    Match,
}

pub struct Program {
    steps: Vec<Step>,
    slots: usize,
}

impl Program {
    pub fn new(node: &Node, groups: usize) -> Result<Self, TooCostly> {
        let mut program = Self { steps: Vec::new(), slots: 2 * groups };
        program.add(node, false, &mut Budget(MAX_STEPS as usize))?;
        program.steps.push(Step::Match);
        Ok(program)
    }

    /// Inside a look-behind, matching goes `backward`.
    fn add(&mut self, node: &Node, backward: bool, room: &mut Budget) -> Result<(), TooCostly> {
        room.spend(1)?;
        match node {
            Node::Class(class) => self.steps.push(Step::Char(class.clone())),
            Node::Edge(look) => self.steps.push(Step::Edge(*look)),
            Node::Sequence(nodes) if backward => nodes.iter().rev().try_for_each(|node| self.add(node, true, room))?,
            Node::Sequence(nodes) => nodes.iter().try_for_each(|node| self.add(node, false, room))?,
            Node::Choice(nodes) => {
                let mut exits = Vec::new();
                for (index, node) in nodes.iter().enumerate() {
                    let fork = (index + 1 < nodes.len()).then(|| self.reserve());
                    self.add(node, backward, room)?;
                    if let Some(fork) = fork {
                        exits.push(self.reserve());
                        self.steps[fork] = Step::Fork(fork + 1, self.steps.len());
                    }
                }
                exits.into_iter().for_each(|exit| self.steps[exit] = Step::Jump(self.steps.len()));
            }
            Node::Repeat { body, min, max, greedy, groups } => {
                let mut add_round = |program: &mut Self| {
                    program.steps.push(Step::Forget(2 * groups.start..2 * groups.end));
                    program.add(body, backward, room)
                };
                (0..*min).try_for_each(|_| add_round(self))?;
                let optional = max.map(|max| (max - min) as usize);
                if let (Node::Class(class), true) = (&**body, greedy) {
                    self.steps.push(Step::Run(class.clone(), optional.unwrap_or(usize::MAX)));
                    return Ok(());
                }
                let (slot, start, mut forks) = (self.slots, self.steps.len(), Vec::new());
                self.slots += 1;
                for _ in 0..optional.unwrap_or(1) {
                    forks.push(self.reserve());
                    self.steps.push(Step::Note(slot));
                    add_round(self)?;
                    self.steps.push(Step::Moved(slot));
                }
                self.steps.extend(optional.is_none().then_some(Step::Jump(start)));
                let end = self.steps.len();
                for fork in forks {
                    self.steps[fork] = if *greedy { Step::Fork(fork + 1, end) } else { Step::Fork(end, fork + 1) };
                }
            }
            Node::Group(group, body) => {
                self.steps.push(Step::Note(2 * group + usize::from(backward)));
                self.add(body, backward, room)?;
                self.steps.push(Step::Note(2 * group + usize::from(!backward)));
            }
            &Node::Backreference { group, folds } => self.steps.push(Step::Backreference { slot: 2 * group, folds }),
            &Node::Around { ref body, behind, negated } => {
                let start = self.reserve();
                self.add(body, behind, room)?;
                self.steps.push(Step::Match);
                self.steps[start] = Step::Around { behind, negated, end: self.steps.len() };
            }
        }
        Ok(())
    }

    /// A place for a step that leads somewhere not yet known.
    fn reserve(&mut self) -> usize {
        self.steps.push(Step::Match);
        self.steps.len() - 1
    }

    /// The first match that begins at one of `starts`.
    pub fn find(
        &self,
        text: &str,
        starts: Range<usize>,
        budget: &mut Budget,
    ) -> Result<Option<Range<usize>>, TooCostly> {
        budget.spend(self.slots)?;
        let mut search = Search { steps: &self.steps, text, slots: vec![None; self.slots], frames: Vec::new(), budget };
        for start in starts.filter(|&start| text.is_char_boundary(start)) {
            if let Some(end) = search.run(0, start, false)? {
                return Ok(Some(start..end));
            }
        }
        Ok(None)
    }
}

/// What to do on failure.
enum Frame {
    /// Go on at `step` from the position `at`, and then from each one back to `least`.
    Retry {
        step: usize,
        at: usize,
        least: usize,
    },
    Restore(usize, Option<usize>),
}

struct Search<'a> {
    steps: &'a [Step],
    text: &'a str,
    slots: Vec<Option<usize>>,
    frames: Vec<Frame>,
    budget: &'a mut Budget,
}

impl Search<'_> {
    /// Returns where the match ends. A failure leaves the slots as they were.
    fn run(&mut self, mut step: usize, mut at: usize, backward: bool) -> Result<Option<usize>, TooCostly> {
        let base = self.frames.len();
        loop {
            self.budget.spend(if self.frames.len() < MAX_FRAMES { 1 } else { usize::MAX })?;
            step += 1;
            let reached = match &self.steps[step - 1] {
                Step::Char(class) => self.take(at, backward, |ch| class::contains(class, ch)),
                Step::Run(class, most) => {
                    let next = |&at: &usize| self.take(at, backward, |ch| class::contains(class, ch));
                    let end = std::iter::successors(next(&at), next).take(*most).last().unwrap_or(at);
                    self.budget.spend(end.abs_diff(at))?;
                    self.frames.push(Frame::Retry { step, at: end, least: at });
                    None
                }
                Step::Edge(look) => {
                    let look = regex_automata::util::look::Look::from_repr(look.as_repr());
                    look.filter(|&look| LookMatcher::new().matches(look, self.text.as_bytes(), at)).and(Some(at))
                }
                &Step::Fork(first, second) => {
                    self.frames.push(Frame::Retry { step: second, at, least: at });
                    step = first;
                    Some(at)
                }
                &Step::Jump(to) => {
                    step = to;
                    Some(at)
                }
                &Step::Note(slot) => {
                    self.set(slot, Some(at));
                    Some(at)
                }
                Step::Forget(slots) => {
                    self.budget.spend(slots.len())?;
                    slots.clone().for_each(|slot| self.set(slot, None));
                    Some(at)
                }
                &Step::Moved(slot) => (self.slots[slot] != Some(at)).then_some(at),
                &Step::Backreference { slot, folds } => self.take_group(slot, folds, at, backward)?,
                &Step::Around { behind, negated, end } => {
                    let before = self.frames.len();
                    let matched = self.run(step, at, behind)?.is_some();
                    // It is never matched in another way, but what it captured must be undone in time.
                    self.frames.extract_if(before.., |frame| matches!(frame, Frame::Retry { .. })).for_each(drop);
                    step = end;
                    (matched != negated).then_some(at)
                }
                Step::Match => return Ok(Some(at)),
            };
            let Some(next) = reached.map(|at| (step, at)).or_else(|| self.go_back(base, backward)) else {
                return Ok(None);
            };
            (step, at) = next;
        }
    }

    /// The step and the position of the next thing to try.
    fn go_back(&mut self, base: usize, backward: bool) -> Option<(usize, usize)> {
        while self.frames.len() > base {
            match self.frames.pop()? {
                Frame::Restore(slot, value) => self.slots[slot] = value,
                Frame::Retry { step, at, least } => {
                    let shorter = self.take(at, !backward, |_| at != least);
                    self.frames.extend(shorter.map(|at| Frame::Retry { step, at, least }));
                    return Some((step, at));
                }
            }
        }
        None
    }

    fn set(&mut self, slot: usize, value: Option<usize>) {
        self.frames.push(Frame::Restore(slot, std::mem::replace(&mut self.slots[slot], value)));
    }

    /// The position beyond the next character, if that passes the test.
    #[inline(always)]
    fn take(&self, at: usize, backward: bool, test: impl FnOnce(char) -> bool) -> Option<usize> {
        let ch = if backward { self.text[..at].chars().next_back() } else { self.text[at..].chars().next() }?;
        test(ch).then(|| if backward { at - ch.len_utf8() } else { at + ch.len_utf8() })
    }

    /// A group that has not matched stands for nothing.
    fn take_group(
        &mut self,
        slot: usize,
        folds: bool,
        mut at: usize,
        backward: bool,
    ) -> Result<Option<usize>, TooCostly> {
        let (Some(start), Some(end)) = (self.slots[slot], self.slots[slot + 1]) else { return Ok(Some(at)) };
        let mut chars = self.text[start..end].chars();
        while let Some(wanted) = if backward { chars.next_back() } else { chars.next() } {
            self.budget.spend(if folds { 4 } else { 1 })?;
            let is_same = |ch: char| ch == wanted || (folds && ch.to_uppercase().eq(wanted.to_uppercase()));
            let Some(next) = self.take(at, backward, is_same) else { return Ok(None) };
            at = next;
        }
        Ok(Some(at))
    }
}
