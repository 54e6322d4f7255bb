//! Sets of characters, as JavaScript defines them.

use std::sync::LazyLock;

pub use regex_syntax::hir::ClassUnicode as Class;
use regex_syntax::hir::{self, ClassUnicodeRange, HirKind};

pub fn of(ranges: &[(char, char)]) -> Class {
    Class::new(ranges.iter().map(|&(first, last)| ClassUnicodeRange::new(first, last)))
}

pub fn contains(class: &Class, ch: char) -> bool {
    let ranges = class.ranges();
    ranges.get(ranges.partition_point(|range| range.end() < ch)).is_some_and(|range| range.start() <= ch)
}

pub fn negated_if(negated: bool, mut class: Class) -> Class {
    if negated {
        class.negate();
    }
    class
}

pub fn dot(takes_line_ends: bool) -> Class {
    negated_if(true, of(if takes_line_ends { &[] } else { &[('\n', '\n'), ('\r', '\r'), ('\u{2028}', '\u{2029}')] }))
}

/// `\d`, `\w` or `\s`, by its letter in either case.
pub fn named(letter: char) -> Class {
    match letter.to_ascii_lowercase() {
        'd' => of(&[('0', '9')]),
        'w' => of(&[('0', '9'), ('A', 'Z'), ('_', '_'), ('a', 'z')]),
        _ => {
            let mut class = of(&[('\t', '\r'), ('\u{2028}', '\u{2029}'), ('\u{feff}', '\u{feff}')]);
            class.union(&property("Space_Separator").unwrap_or_else(Class::empty));
            class
        }
    }
}

pub fn property(name: &str) -> Option<Class> {
    match regex_syntax::parse(&format!(r"\p{{{name}}}")).ok()?.into_kind() {
        HirKind::Class(hir::Class::Unicode(class)) => Some(class),
        HirKind::Literal(only) => str::from_utf8(&only.0).ok()?.chars().next().map(|ch| of(&[(ch, ch)])),
        _ => None,
    }
}

/// Text has no surrogates. Without the `u` flag, a range that holds them all takes in the characters that they spell.
pub fn codes(first: u32, last: u32, unicode: bool) -> Class {
    let start = char::from_u32(first).unwrap_or('\u{e000}');
    let end = char::from_u32(last).unwrap_or('\u{d7ff}');
    let mut class = if start <= end { of(&[(start, end)]) } else { Class::empty() };
    if !unicode && first <= 0xd800 && (0xdfff..=0xffff).contains(&last) {
        class.union(&of(&[('\u{10000}', char::MAX)]));
    }
    class
}

/// Without the `u` flag, no other character is a case of an ASCII one.
pub fn with_other_cases(mut class: Class, unicode: bool) -> Class {
    // Folding goes through every member, of which a class may have a million.
    static CASED: LazyLock<Class> = LazyLock::new(|| property("Cased").unwrap_or_else(Class::empty));
    let realms: &[_] = if unicode { &[('\0', char::MAX)] } else { &[('\0', '\x7f'), ('\u{80}', char::MAX)] };
    for realm in realms.chunks(1).map(of) {
        let mut cases = class.clone();
        cases.intersect(&realm);
        cases.intersect(&CASED);
        cases.case_fold_simple();
        cases.intersect(&realm);
        class.union(&cases);
    }
    class
}
