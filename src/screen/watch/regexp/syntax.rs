//! Reads the source of a JavaScript RegExp. JavaScript has checked it, so only what cannot be read is refused.

use std::ops::Range;
use std::sync::Arc;

use regex_syntax::hir::Look;

use super::class::{self, Class};

const MAX_DEPTH: usize = 100;
const MALFORMED: &str = "it is malformed";
const HAS_STRINGS: &str = "a class that holds strings is not supported";

type Parsed<T> = Result<T, &'static str>;

pub enum Node {
    Class(Arc<Class>),
    Edge(Look),
    Sequence(Vec<Node>),
    Choice(Vec<Node>),
    /// `groups` are those in the body, which each round forgets.
    Repeat {
        body: Box<Node>,
        min: u32,
        max: Option<u32>,
        greedy: bool,
        groups: Range<usize>,
    },
    /// Groups count from 0.
    Group(usize, Box<Node>),
    Backreference {
        group: usize,
        folds: bool,
    },
    Around {
        body: Box<Node>,
        behind: bool,
        negated: bool,
    },
}

impl Node {
    /// Whether this node or one inside it passes the test.
    pub fn has(&self, test: &impl Fn(&Node) -> bool) -> bool {
        test(self)
            || match self {
                Self::Sequence(nodes) | Self::Choice(nodes) => nodes.iter().any(|node| node.has(test)),
                Self::Repeat { body, .. } | Self::Group(_, body) | Self::Around { body, .. } => body.has(test),
                _ => false,
            }
    }

    pub fn may_be_empty(&self) -> bool {
        match self {
            Self::Class(_) => false,
            Self::Sequence(nodes) => nodes.iter().all(Self::may_be_empty),
            Self::Choice(nodes) => nodes.iter().any(Self::may_be_empty),
            Self::Repeat { body, min: 1.., .. } | Self::Group(_, body) => body.may_be_empty(),
            _ => true,
        }
    }
}

/// Returns the tree and its number of groups.
pub fn parse(source: &str, flags: &str) -> Parsed<(Node, usize)> {
    let read = |known| {
        let mut reader = Reader {
            rest: source,
            flags: Flags::default().with(flags, true),
            unicode: flags.contains(['u', 'v']),
            sets: flags.contains('v'),
            depth: 0,
            groups: Vec::new(),
            known,
        };
        let node = reader.choice()?;
        if reader.rest.is_empty() { Ok((node, reader.groups)) } else { Err(MALFORMED) }
    };
    // What `\2` and `\k` mean depends on groups that may come after them.
    let (node, groups) = read(read(Vec::new())?.1)?;
    Ok((node, groups.len()))
}

/// Those that a group can change.
#[derive(Clone, Copy, Default)]
struct Flags {
    ignore_case: bool,
    multiline: bool,
    dot_all: bool,
}

impl Flags {
    fn with(self, letters: &str, on: bool) -> Self {
        let set = |letter, was| if letters.contains(letter) { on } else { was };
        Self {
            ignore_case: set('i', self.ignore_case),
            multiline: set('m', self.multiline),
            dot_all: set('s', self.dot_all),
        }
    }
}

/// What an escape or a member of a class stands for. A code may be half of a surrogate pair.
enum Member {
    Code(u32),
    Class(Class),
}

struct Reader<'a> {
    rest: &'a str,
    flags: Flags,
    unicode: bool,
    sets: bool,
    depth: usize,
    /// The name of each group so far, and of each in the whole source.
    groups: Vec<Option<&'a str>>,
    known: Vec<Option<&'a str>>,
}

impl<'a> Reader<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Parsed<char> {
        let ch = self.rest.chars().next().ok_or(MALFORMED)?;
        self.rest = &self.rest[ch.len_utf8()..];
        Ok(ch)
    }

    fn until(&mut self, end: char) -> Parsed<&'a str> {
        let (text, rest) = self.rest.split_once(end).ok_or(MALFORMED)?;
        self.rest = rest;
        Ok(text)
    }

    /// Takes as many digits as there are, up to `most`, unless that is fewer than `least`.
    fn number(&mut self, radix: u32, least: usize, most: usize) -> Option<u32> {
        let len = self.rest.chars().take(most).take_while(|ch| ch.is_digit(radix)).count();
        let digits = self.rest.get(..len).filter(|_| len >= least)?;
        self.rest = &self.rest[len..];
        Some(u32::from_str_radix(digits, radix).unwrap_or(u32::MAX))
    }

    fn decimal(&mut self) -> Option<u32> {
        self.number(10, 1, usize::MAX)
    }

    /// Takes nothing unless `read` succeeds.
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let before = self.rest;
        let result = read(self);
        if result.is_none() {
            self.rest = before;
        }
        result
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.depth += 1;
        let result = if self.depth > MAX_DEPTH { Err("it is nested more than 100 deep") } else { read(self) };
        self.depth -= 1;
        result
    }

    fn choice(&mut self) -> Parsed<Node> {
        let mut choices = vec![self.sequence()?];
        while self.eat("|") {
            choices.push(self.sequence()?);
        }
        Ok(if choices.len() == 1 { choices.remove(0) } else { Node::Choice(choices) })
    }

    fn sequence(&mut self) -> Parsed<Node> {
        let mut nodes = Vec::new();
        while !self.rest.is_empty() && !self.rest.starts_with(['|', ')']) {
            let first_group = self.groups.len();
            let atom = self.atom()?;
            nodes.push(match self.attempt(Self::quantifier) {
                Some((min, max)) => {
                    let (greedy, groups) = (!self.eat("?"), first_group..self.groups.len());
                    Node::Repeat { body: Box::new(atom), min, max, greedy, groups }
                }
                None => atom,
            });
        }
        Ok(Node::Sequence(nodes))
    }

    fn quantifier(&mut self) -> Option<(u32, Option<u32>)> {
        match self.next().ok()? {
            '*' => Some((0, None)),
            '+' => Some((1, None)),
            '?' => Some((0, Some(1))),
            '{' => {
                let min = self.decimal()?;
                let max = if self.eat(",") { self.decimal().map(|max| max.max(min)) } else { Some(min) };
                self.eat("}").then_some((min, max))
            }
            _ => None,
        }
    }

    fn atom(&mut self) -> Parsed<Node> {
        let member = match self.next()? {
            '^' => return Ok(Node::Edge(if self.flags.multiline { Look::StartLF } else { Look::Start })),
            '$' => return Ok(Node::Edge(if self.flags.multiline { Look::EndLF } else { Look::End })),
            '(' => return self.nested(Self::group),
            '.' => Member::Class(class::dot(self.flags.dot_all)),
            '[' => Member::Class(self.class()?),
            '\\' if self.eat("b") => return Ok(Node::Edge(Look::WordAscii)),
            '\\' if self.eat("B") => return Ok(Node::Edge(Look::WordAsciiNegate)),
            '\\' => match self.attempt(Self::backreference) {
                Some(node) => return Ok(node),
                None => self.escape(false)?,
            },
            ch => Member::Code(ch.into()),
        };
        Ok(Node::Class(Arc::new(self.class_of(member))))
    }

    fn group(&mut self) -> Parsed<Node> {
        let outer_flags = self.flags;
        let node = if let Some(kind) = ["?=", "?!", "?<=", "?<!"].into_iter().find(|kind| self.eat(kind)) {
            Node::Around { body: Box::new(self.choice()?), behind: kind.contains('<'), negated: kind.contains('!') }
        } else if self.rest.starts_with("?<") || !self.eat("?") {
            let (index, name) = (self.groups.len(), self.eat("?<").then(|| self.until('>')).transpose()?);
            self.groups.push(name);
            Node::Group(index, Box::new(self.choice()?))
        } else {
            let letters = self.until(':')?;
            let (on, off) = letters.split_once('-').unwrap_or((letters, ""));
            self.flags = self.flags.with(on, true).with(off, false);
            self.choice()?
        };
        self.flags = outer_flags;
        if self.eat(")") { Ok(node) } else { Err(MALFORMED) }
    }

    fn backreference(&mut self) -> Option<Node> {
        let folds = self.flags.ignore_case;
        if self.known.iter().any(Option::is_some) && self.eat("k<") {
            // Of the groups that share a name only one can have matched, and the others stand for nothing.
            let name = self.until('>').ok()?;
            let groups = (0..self.known.len()).filter(|&group| self.known[group] == Some(name));
            return Some(Node::Sequence(groups.map(|group| Node::Backreference { group, folds }).collect()));
        }
        if self.rest.starts_with('0') {
            return None;
        }
        let group = self.decimal()? as usize - 1;
        (group < self.known.len()).then_some(Node::Backreference { group, folds })
    }

    /// What follows a backslash.
    fn escape(&mut self, in_class: bool) -> Parsed<Member> {
        let octal_digits = if self.rest.starts_with(['0', '1', '2', '3']) { 3 } else { 2 };
        if let Some(code) = self.number(8, 1, octal_digits) {
            return Ok(Member::Code(code));
        }
        let is_controlled = |ch: char| ch.is_ascii_alphabetic() || (in_class && (ch.is_ascii_digit() || ch == '_'));
        if self.rest.strip_prefix('c').is_some_and(|rest| !rest.starts_with(is_controlled)) {
            return Ok(Member::Code('\\'.into()));
        }
        let ch = self.next()?;
        let named = match ch {
            'd' | 'D' | 's' | 'S' | 'w' | 'W' => Some(class::named(ch)),
            'p' | 'P' if self.unicode && self.eat("{") => {
                Some(class::property(self.until('}')?).ok_or("it has a Unicode property that is not supported")?)
            }
            'q' if self.sets => return Err(HAS_STRINGS),
            _ => None,
        };
        if let Some(class) = named {
            return Ok(Member::Class(class::negated_if(ch.is_ascii_uppercase(), self.folded(class))));
        }
        Ok(Member::Code(match ch {
            'b' => 8,
            't' => 9,
            'n' => 10,
            'v' => 11,
            'f' => 12,
            'r' => 13,
            'c' => u32::from(self.next()?) % 32,
            'x' => self.number(16, 2, 2).unwrap_or(ch.into()),
            'u' => self.attempt(Self::code_point).unwrap_or(ch.into()),
            _ => ch.into(),
        }))
    }

    /// What follows `\u`.
    fn code_point(&mut self) -> Option<u32> {
        if self.unicode && self.eat("{") {
            return self.number(16, 1, usize::MAX).filter(|_| self.eat("}"));
        }
        let first = self.number(16, 4, 4)?;
        let pair = self.attempt(|reader| {
            let second = reader.eat("\\u").then(|| reader.number(16, 4, 4))??;
            char::decode_utf16([first as u16, second as u16]).next()?.ok().filter(|ch| ch.len_utf16() == 2)
        });
        Some(pair.map_or(first, u32::from))
    }

    /// What follows `[`.
    fn class(&mut self) -> Parsed<Class> {
        let negated = self.eat("^");
        let mut class = Class::empty();
        while !self.eat("]") {
            if self.sets && self.eat("&&") {
                class.intersect(&self.range()?);
            } else if self.sets && self.eat("--") {
                class.difference(&self.range()?);
            } else {
                class.union(&self.range()?);
            }
        }
        Ok(class::negated_if(negated, class))
    }

    fn range(&mut self) -> Parsed<Class> {
        let first = self.member()?;
        if self.rest.starts_with("-]") || (self.sets && self.rest.starts_with("--")) || !self.eat("-") {
            return Ok(self.class_of(first));
        }
        Ok(match (first, self.member()?) {
            (Member::Code(first), Member::Code(last)) => self.folded(class::codes(first, last, self.unicode)),
            // Beside a class, as in `[\w-.]`, the dash is a member.
            (first, last) => {
                let mut class = self.class_of(Member::Code('-'.into()));
                [first, last].into_iter().for_each(|member| class.union(&self.class_of(member)));
                class
            }
        })
    }

    fn member(&mut self) -> Parsed<Member> {
        match self.next()? {
            '\\' => self.escape(true),
            '[' if self.sets => self.nested(Self::class).map(Member::Class),
            ch => Ok(Member::Code(ch.into())),
        }
    }

    fn class_of(&self, member: Member) -> Class {
        match member {
            Member::Code(code) => self.folded(class::codes(code, code, self.unicode)),
            Member::Class(class) => class,
        }
    }

    fn folded(&self, class: Class) -> Class {
        if self.flags.ignore_case { class::with_other_cases(class, self.unicode) } else { class }
    }
}
