//! What the scripts at the far end tell the host, and taking it out of the output.
//!
//! A mark is `ESC ] 7770 ; nonce ; words BEL`. The program does not know the nonce.

use std::fmt;
use std::hash::{BuildHasher, RandomState};

use memchr::memmem::Finder;
use memchr::{memchr, memrchr};

use crate::spec::SignalName;

const ESC: u8 = 0x1b;
const BEL: u8 = 0x07;
const LONGEST_MARK: usize = 16 * 1024;

pub fn nonce() -> String {
    format!("{:016x}", RandomState::new().hash_one(()))
}

/// The script that watches over a program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warden {
    pid: u32,
    nonce: String,
    pub program: u32,
}

/// As the scripts' functions take it.
impl fmt::Display for Warden {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {}", self.pid, self.nonce)
    }
}

/// The default is an ending of which nothing is known.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Ending {
    pub status: Option<i64>,
    /// The signal that gives this status, if any does.
    pub signal: Option<String>,
    /// Whether the far end saw that it was the signal, and no `exit` with the same status.
    pub signalled: bool,
    pub survivors: Vec<u32>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Mark {
    /// The boot script discards input up to a line with the nonce.
    Ready,
    /// It has done so, and waits for the rest of the script.
    Listening,
    Running(Warden),
    /// tmux takes over the terminal once this is answered.
    Attaching {
        escape_is_bound: bool,
    },
    /// A tmux server has been started, and wants a new terminal to be attached from.
    Again,
    /// Names what is missing.
    Refused(String),
    Ended(Ending),
}

impl Mark {
    fn parse(text: &[u8]) -> Option<Self> {
        let words: Vec<_> = str::from_utf8(text).ok()?.split_whitespace().collect();
        Some(match words[..] {
            ["ready"] => Self::Ready,
            ["listening"] => Self::Listening,
            // These go back into a script, and a signal to pid 0 or 1 would reach far.
            ["running", pid, nonce, program] if nonce.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
                let pid = pid.parse().ok().filter(|&pid| pid > 1)?;
                Self::Running(Warden { pid, nonce: nonce.into(), program: program.parse().ok()? })
            }
            ["attaching", ref bound @ ..] => Self::Attaching { escape_is_bound: !bound.is_empty() },
            ["again"] => Self::Again,
            ["refused", what] => Self::Refused(what.into()),
            ["ended", status, signal, signalled, ref survivors @ ..] => Self::Ended(Ending {
                status: status.parse().ok(),
                signal: signal.starts_with(char::is_uppercase).then(|| SignalName::usual(format!("SIG{signal}"))),
                signalled: signalled == "1",
                survivors: survivors.iter().filter_map(|pid| pid.parse().ok()).collect(),
            }),
            ["ended", ..] => Self::Ended(Ending::default()),
            _ => return None,
        })
    }
}

/// Works in place, on output that is appended to the caller's buffer, so a flood is searched and never copied.
pub struct Scanner {
    opening: Finder<'static>,
    /// The end of the last read, which may be the start of a mark.
    held: Vec<u8>,
    /// How much of `held` has been given out all the same.
    released: usize,
}

impl Scanner {
    pub fn new(nonce: &str) -> Self {
        Self { opening: Finder::new(&format!("\x1b]7770;{nonce};")).into_owned(), held: Vec::new(), released: 0 }
    }

    /// Leaves in `output[from..]` what precedes the first mark, and returns that mark and the bytes after it.
    pub fn scan(&mut self, output: &mut Vec<u8>, from: usize) -> Option<(Option<Mark>, Vec<u8>)> {
        if !self.held.is_empty() {
            output.splice(from..from, self.held.drain(..));
        }
        let (opening, fresh) = (self.opening.needle(), &output[from..]);
        let mut found = None;
        let plain = match self.opening.find(fresh) {
            Some(at) => {
                let rest = &fresh[at + opening.len()..];
                found = memchr(BEL, rest).map(|end| (Mark::parse(&rest[..end]), rest[end + 1..].to_vec()));
                if found.is_some() || rest.len() < LONGEST_MARK { at } else { fresh.len() }
            }
            None => {
                let tail = fresh.len().saturating_sub(opening.len());
                let escape = memrchr(ESC, &fresh[tail..]).map(|at| tail + at);
                escape.filter(|&at| opening.starts_with(&fresh[at..])).unwrap_or(fresh.len())
            }
        };
        if found.is_none() {
            self.held.extend_from_slice(&fresh[plain..]);
        }
        output.truncate(from + plain);
        let seen = self.released.min(plain);
        output.drain(from..from + seen);
        self.released = if found.is_some() { 0 } else { self.released - seen };
        found
    }

    /// Whether bytes are held back that may yet turn out to be the program's.
    pub fn is_holding(&self) -> bool {
        (self.released + 1..self.opening.needle().len()).contains(&self.held.len())
    }

    /// Gives those out. If they do begin a mark, it is still recognised.
    pub fn release(&mut self, output: &mut Vec<u8>) {
        if self.is_holding() {
            output.extend_from_slice(&self.held[self.released..]);
            self.released = self.held.len();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn feed(scanner: &mut Scanner, output: &mut Vec<u8>, marks: &mut Vec<Mark>, bytes: &[u8]) {
        let from = output.len();
        output.extend_from_slice(bytes);
        if let Some((mark, rest)) = scanner.scan(output, from) {
            marks.extend(mark);
            feed(scanner, output, marks, &rest);
        }
    }

    #[test]
    fn marks_are_taken_out_wherever_the_reads_end() {
        let stream = b"a\x1b\x1b]7770;n;ready\x07\x1b]7770;other;ready\x07\x1b]77\x1b]7770;n;again\x07z";
        for first in 0..stream.len() {
            for second in first..stream.len() {
                let (mut scanner, mut output, mut marks) = (Scanner::new("n"), Vec::new(), Vec::new());
                for part in [&stream[..first], &stream[first..second], &stream[second..]] {
                    feed(&mut scanner, &mut output, &mut marks, part);
                }
                assert_eq!(output, b"a\x1b\x1b]7770;other;ready\x07\x1b]77z");
                assert_eq!(marks, [Mark::Ready, Mark::Again]);
            }
        }
    }

    #[test]
    fn released_bytes_are_not_repeated_and_hide_no_mark() {
        for (rest, expected, count) in [(&b"[m"[..], &b"a\x1b[m"[..], 0), (b"]7770;n;ready\x07b", b"a\x1bb", 1)] {
            let (mut scanner, mut output, mut marks) = (Scanner::new("n"), Vec::new(), Vec::new());
            feed(&mut scanner, &mut output, &mut marks, b"a\x1b");
            scanner.release(&mut output);
            assert_eq!(output, b"a\x1b");
            feed(&mut scanner, &mut output, &mut marks, rest);
            assert_eq!((&output[..], marks.len()), (expected, count));
        }
    }

    #[test]
    fn a_warden_that_could_not_be_signalled_safely_is_ignored() {
        for text in ["running 0 ab 7", "running 1 ab 7", "running -1 ab 7", "running 9 a;b 7"] {
            assert_eq!(Mark::parse(text.as_bytes()), None);
        }
    }
}
