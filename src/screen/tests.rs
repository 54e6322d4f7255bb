//! Seeded fuzzing of the parser, the views' stream and the watches. What xterm.js must agree with is tested from
//! JavaScript.

use bytes::Bytes;
use fastrand::Rng;

use super::{Pattern, Screen, WatchFrom};
use crate::spec::{Mode, Size};

/// Pieces of sequences, which chance puts together into whole and broken ones. `|` parts them.
const FRAGMENTS: &str = "\x1b|\x1b[|\x1b[|\x1b[|\x1b[?|\x1b]|\x1bP|\x1b_|\x1b\\|\x07|\x18|\u{9b}|\u{9c}|\u{9d}|\x1b[6n|\
    \x1b]11;?|\x1b]4;1;?;2;#123|\x1b]8;;x|\x1bP$q|$p|;|:|0|1|2|4|6|7|38|1049|2147483648|m|n|c|h|l|r|b|H|J|K|L|M|P|@|S|T|X|\
    \x1b[4h|\x1b[?7l|\x1b[?6h|\x1b[2;3r|\x1b[?1049h|\x1b7|\x1b8|\x1b#8|\x1b(0| |'}|\r|\n|\n|\t|\x08|text|端|🚀|\u{301}|é";

fn noise(random: &mut Rng) -> Vec<u8> {
    let fragments: Vec<_> = FRAGMENTS.split('|').collect();
    let mut bytes = Vec::new();
    while bytes.len() < 600 {
        match random.u8(..20) {
            0 => bytes.push(random.u8(..)),
            _ => bytes.extend_from_slice(fragments[random.usize(..fragments.len())].as_bytes()),
        }
    }
    bytes
}

fn any_size(random: &mut Rng) -> Size {
    Size { cols: random.u16(1..12), rows: random.u16(1..6) }
}

fn each_seed(mut check: impl FnMut(&mut Rng)) {
    let seeds = std::env::var("PTYVISOR_FUZZ_SEEDS").ok().and_then(|count| count.parse().ok()).unwrap_or(300);
    (0..seeds).for_each(|seed| check(&mut Rng::with_seed(seed)));
}

#[derive(Default)]
struct Outcome {
    for_views: Vec<u8>,
    answers: Vec<u8>,
    matched: Vec<u64>,
}

fn feed(screen: &mut Screen, bytes: &[u8], mut piece_len: impl FnMut() -> usize) -> Outcome {
    let mut outcome = Outcome::default();
    let mut rest = Bytes::copy_from_slice(bytes);
    while !rest.is_empty() {
        let len = piece_len().min(rest.len());
        let fed = screen.feed(&rest.slice(..len));
        rest = rest.slice(len - fed.rest.len()..);
        outcome.for_views.extend(fed.for_views.into_iter().flat_map(|(_, piece)| piece));
        outcome.answers.extend(fed.answers);
        outcome.matched.extend(fed.matches.into_iter().map(|((_, id), _)| id));
    }
    outcome
}

fn feed_whole(screen: &mut Screen, bytes: impl AsRef<[u8]>) -> Outcome {
    feed(screen, bytes.as_ref(), || usize::MAX)
}

#[test]
fn how_the_output_is_split_changes_nothing() {
    each_seed(|random| {
        let (bytes, size) = (noise(random), any_size(random));
        let [mut whole, mut split] = [(); 2].map(|()| Screen::new(size, 20));
        let answers = feed_whole(&mut whole, &bytes).answers;
        assert_eq!(feed(&mut split, &bytes, || random.usize(1..4)).answers, answers, "{}", bytes.escape_ascii());
        assert!(split.snapshot().data == whole.snapshot().data, "{}", bytes.escape_ascii());
    });
}

#[test]
fn a_view_finds_no_query_wherever_it_attaches() {
    each_seed(|random| {
        let (bytes, size) = (noise(random), any_size(random));
        let (before, after) = bytes.split_at(random.usize(..bytes.len()));
        let mut screen = Screen::new(size, 20);
        feed(&mut screen, before, || random.usize(1..40));
        let mut seen = screen.snapshot_for_view().data;
        seen.extend(feed(&mut screen, after, || random.usize(1..40)).for_views);
        assert_eq!(feed_whole(&mut Screen::new(size, 20), seen).answers, b"", "{}", bytes.escape_ascii());
    });
}

#[test]
fn output_resizes_watches_and_epochs_mix_without_a_panic() {
    each_seed(|random| {
        let mut screen = Screen::new(any_size(random), random.usize(..8));
        for (id, piece) in (0..).zip(noise(random).chunks(20)) {
            feed_whole(&mut screen, piece);
            let pattern = Pattern::regex(["é$", "t\\s+端", "^never"][random.usize(..3)], "").unwrap();
            match random.u8(..12) {
                0..4 => screen.resize(any_size(random)),
                4 => screen.begin(Mode::Resume, any_size(random)),
                5 => _ = screen.watch((0, id), pattern, WatchFrom::Now),
                6 => _ = screen.watch((0, id), pattern, WatchFrom::Start),
                _ => _ = screen.snapshot(),
            }
            assert!(screen.text(false).lines().count() <= screen.size().rows.into());
        }
    });
}

#[test]
fn watches_tell_old_text_from_new_after_their_stamps_have_run_out() {
    let mut screen = Screen::new(Size { cols: 80, rows: 24 }, 100);
    feed_whole(&mut screen, "old\r\n");
    assert_eq!(screen.watch((0, 0), Pattern::text("old"), WatchFrom::Now), None);
    for id in 1..1000 {
        assert_eq!(screen.watch((0, id), Pattern::text("tick"), WatchFrom::Now), None);
        assert_eq!(feed_whole(&mut screen, "\x1b[9H.").matched, [0; 0]);
        assert_eq!(feed_whole(&mut screen, "\x1b[5Htick").matched, [id]);
    }
    assert_eq!(feed_whole(&mut screen, "\x1b[Hold").matched, [0]);
}

#[test]
fn a_feed_of_costly_output_ends_early_and_loses_nothing() {
    let mut screen = Screen::new(Size { cols: 2000, rows: 2000 }, 0);
    let bytes = Bytes::from(["\x1b[2J".repeat(10_000), "end".to_owned()].concat());
    let rest = screen.feed(&bytes).rest;
    assert!((1..bytes.len()).contains(&rest.len()));
    feed_whole(&mut screen, rest);
    assert_eq!(screen.text(false), "end");
}

/// A daemon's client may send any source, not only those that JavaScript accepts.
#[test]
fn no_source_of_a_pattern_causes_a_panic() {
    let pieces: Vec<_> = r"( ( ) ) (?: (?= (?<! (?<n> (?i: [ [^ ] ] { } {2} {3,1} {0,99999999999} * + ? | ^ $ . - -- && \ \1 \0 \k<n> \p{ \p{Lu} \u \ud83d \c \b \W a a 端".split(' ').collect();
    let mut screen = Screen::new(Size { cols: 20, rows: 4 }, 0);
    feed_whole(&mut screen, "aa 端\r\nA-a");
    each_seed(|random| {
        let source: String = (0..random.usize(..10)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        if let Ok(pattern) = Pattern::regex(&source, ["", "i", "u", "imsv"][random.usize(..4)]) {
            let found = screen.watch((0, 0), pattern, WatchFrom::Start);
            assert!(found.and_then(Result::ok).is_none_or(|found| "aa 端\nA-a".contains(&found)), "{source}");
        }
    });
}
