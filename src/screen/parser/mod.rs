//! Splits output into text, controls and escape sequences, with xterm.js's reading of every malformed one.
//!
//! Text and plain control sequences that lie whole in the input take a short cut. All else goes a character at a
//! time through the state machine in `machine`, which also notes where the queries lie.

mod machine;
mod unfinished;
mod utf8;

use bytes::Bytes;

use super::params::Params;
use super::terminal::{self, Terminal};
use super::views::Cut;
use machine::State;

const ESC: u8 = 0x1b;
/// Text is printed this much at a time, so that a turn can end inside a long run.
const MAX_RUN: usize = 16 << 10;
/// The longest unfinished sequence that is held back from views.
const MAX_HELD: u64 = 4 << 10;

#[derive(Default)]
pub struct Parser {
    state: State,
    /// Of the next byte.
    offset: u64,
    partial: utf8::Partial,
    params: Params,
    /// The prefix and intermediate bytes of the sequence, the first one highest.
    marks: u32,
    /// An OSC or DCS string so far.
    payload: Vec<u8>,
    /// Where the sequence began, for as long as views have seen none of it.
    start: Option<u64>,
    /// If the sequence broke into another one: what ends that one in the same way for views, should this one be cut.
    interruption: &'static [u8],
    /// Whether the sequence began with the ESC that ended a query, and so may be the rest of its terminator.
    ends_query: bool,
    cuts: Vec<Cut>,
}

impl Parser {
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The offset before which nothing can become part of a query any more.
    pub fn settled_offset(&self) -> u64 {
        self.start.unwrap_or(self.offset - self.partial.bytes().len() as u64)
    }

    pub fn take_cuts(&mut self) -> Vec<Cut> {
        std::mem::take(&mut self.cuts)
    }

    /// Parses until the input or the terminal's turn ends. Returns how many bytes it took.
    pub fn advance(&mut self, terminal: &mut Terminal, input: &[u8]) -> usize {
        let mut rest = input;
        let end = self.offset + input.len() as u64;
        while !rest.is_empty() && !terminal.turn_is_over() {
            if self.partial.bytes().is_empty() {
                match self.state {
                    State::Ground => rest = self.take_short_cuts(terminal, rest, end),
                    State::Osc | State::Dcs => rest = self.take_payload(rest),
                    _ => {}
                }
            }
            if let Some((&byte, after)) = rest.split_first() {
                self.offset = end - rest.len() as u64;
                self.step(terminal, byte);
                rest = after;
            }
        }
        self.offset = end - rest.len() as u64;
        if self.start.is_some_and(|start| self.offset - start > MAX_HELD || !self.may_become_query()) {
            self.start = None;
        }
        input.len() - rest.len()
    }

    /// Returns the input from the first byte that needs the state machine. `end` is the offset after the input.
    fn take_short_cuts<'a>(&mut self, terminal: &mut Terminal, mut rest: &'a [u8], end: u64) -> &'a [u8] {
        while let Some(&byte) = rest.first()
            && !terminal.turn_is_over()
        {
            let taken = match byte {
                b' '..=b'~' => {
                    let len = printable_len(&rest[..rest.len().min(MAX_RUN)]);
                    terminal.print_ascii(&rest[..len]);
                    len
                }
                ESC => {
                    let Some((marks, action, len)) = self.params.read_plain_csi(rest) else { break };
                    if terminal.csi(marks, action, &self.params) {
                        let start = end - rest.len() as u64;
                        self.cuts.push(Cut { range: start..start + len as u64, substitute: Bytes::new() });
                    }
                    len
                }
                ..b' ' => {
                    terminal.control(byte);
                    1
                }
                _ => match print_unicode(terminal, rest) {
                    0 => break,
                    len => len,
                },
            };
            rest = &rest[taken..];
        }
        rest
    }

    fn take_payload<'a>(&mut self, input: &'a [u8]) -> &'a [u8] {
        let (text, rest) = input.split_at(printable_len(input));
        self.extend_payload(text);
        rest
    }
}

/// Prints the run of non-ASCII characters that `input` starts with, up to some length. Returns its bytes.
fn print_unicode(terminal: &mut Terminal, input: &[u8]) -> usize {
    let mut run = ['\0'; 32];
    let (mut count, mut taken, mut run_width) = (0, 0, 0);
    while count < run.len()
        && let Some((ch, len)) = utf8::decode_printable(&input[taken..])
    {
        let width = terminal::width_of(ch);
        if count > 0 && width != run_width {
            break;
        }
        run[count] = ch;
        (count, taken, run_width) = (count + 1, taken + len, width);
    }
    if count > 0 {
        terminal.print_chars(&run[..count], run_width);
    }
    taken
}

/// How many bytes from the start are printable ASCII. Looks at eight at a time.
#[inline(always)]
fn printable_len(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 0xff;
    let (words, tail) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        // A borrow or carry can only disturb the bytes after the first one that is out of range.
        let outside = (word.wrapping_sub(ONES * 0x20) | word.wrapping_add(ONES) | word) & (ONES * 0x80);
        if outside != 0 {
            return index * 8 + outside.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + tail.iter().take_while(|byte| matches!(byte, b' '..=b'~')).count()
}
