//! The state machine of a DEC terminal's parser, which takes a character at a time.

use std::ops::Range;

use bytes::Bytes;

use super::{ESC, Parser, utf8};
use crate::screen::terminal::Terminal;
use crate::screen::views::Cut;

const BEL: u8 = 0x07;
const CAN: u8 = 0x18;
const SUB: u8 = 0x1a;
const DEL: u8 = 0x7f;
const ST: u8 = 0x9c;
/// Stands for every printable character beyond ASCII.
const UNICODE: u8 = 0xa0;
/// A longer OSC or DCS string is ignored.
pub const MAX_PAYLOAD: usize = 16 << 10;
/// The marks and final byte of DECRQSS, the one device control string that has an effect.
pub const SETTING_REQUEST: u32 = u16::from_be_bytes(*b"$q") as u32;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum State {
    #[default]
    Ground,
    Escape,
    Csi(Phase),
    DcsHeader(Phase),
    Dcs,
    Osc,
    /// SOS, PM or APC.
    IgnoredString,
}

/// How far `prefix? numbers intermediates` has got.
#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Start,
    Numbers,
    Intermediates,
    Malformed,
}

impl Parser {
    /// Takes the byte at `self.offset`.
    pub(super) fn step(&mut self, terminal: &mut Terminal, byte: u8) {
        let breaks_character = !self.partial.bytes().is_empty() && !utf8::is_continuation(byte);
        let Some(ch) = self.partial.push(byte) else { return };
        let here = self.offset + 1 - ch.len_utf8() as u64..self.offset + 1;
        let code = u32::from(ch).min(UNICODE.into()) as u8;
        match (self.state, code) {
            (State::Osc, BEL | ESC | ST) | (State::Dcs, ESC | ST) => self.end_string(terminal, code, here),
            (_, ESC | 0x90 | 0x98 | 0x9b | 0x9d..=0x9f) => {
                self.begin(here.start, if breaks_character || self.state != State::Ground { &[CAN] } else { b"" });
                self.enter(if code == ESC { State::Escape } else { introduced_by(code - 0x40) });
            }
            (_, ST) => self.leave(),
            (_, CAN | SUB | 0x80..=0x9f) => {
                terminal.control(code);
                self.leave();
            }
            (State::Ground | State::Escape | State::Csi(_), ..b' ') => {
                terminal.control(code);
                // The control has taken effect, so a snapshot can no longer be placed before this sequence.
                self.start = None;
            }
            (State::Osc, b' '..) | (State::Dcs, _) => self.extend_payload(ch.encode_utf8(&mut [0; 4]).as_bytes()),
            (_, ..b' ' | DEL) => {}
            (State::Ground, UNICODE) => terminal.print_chars(&[ch], crate::screen::terminal::width_of(ch)),
            (State::Ground, _) => terminal.print_ascii(&[code]),
            (State::Csi(Phase::Malformed), UNICODE) | (State::DcsHeader(Phase::Malformed), _) => {}
            (_, UNICODE) | (State::Csi(Phase::Malformed), b'@'..) => self.leave(),
            (State::IgnoredString, _) => {}
            (State::Escape, _) => self.escape(terminal, code, here),
            (State::Csi(phase), ..b'@') => self.state = State::Csi(self.header(phase, code)),
            (State::Csi(_), _) => {
                if terminal.csi(self.marks, code, &self.params) {
                    self.cut(here, Vec::new());
                }
                self.leave();
            }
            (State::DcsHeader(phase), ..b'@') => self.state = State::DcsHeader(self.header(phase, code)),
            (State::DcsHeader(_), _) => {
                self.mark(code);
                self.state = State::Dcs;
            }
        }
    }

    fn begin(&mut self, start: u64, interruption: &'static [u8]) {
        self.start = Some(start);
        self.interruption = interruption;
        self.ends_query = false;
    }

    fn enter(&mut self, state: State) {
        self.state = state;
        self.marks = 0;
        self.params.clear();
        self.payload.clear();
    }

    fn leave(&mut self) {
        self.state = State::Ground;
        self.start = None;
    }

    /// No known sequence has three marks, so any more can be dropped.
    fn mark(&mut self, byte: u8) {
        if self.marks <= 0xffff {
            self.marks = self.marks << 8 | u32::from(byte);
        }
    }

    fn escape(&mut self, terminal: &mut Terminal, byte: u8, here: Range<u64>) {
        match byte {
            ..b'0' => self.mark(byte),
            b'P' | b'X' | b'[' | b']' | b'^' | b'_' if self.marks == 0 => self.enter(introduced_by(byte)),
            _ => {
                terminal.escape(self.marks, byte);
                if self.ends_query && self.start.is_some() && (self.marks, byte) == (0, b'\\') {
                    self.cut(here, Vec::new());
                }
                self.leave();
            }
        }
    }

    fn header(&mut self, phase: Phase, byte: u8) -> Phase {
        match (phase, byte) {
            (Phase::Malformed, _) => Phase::Malformed,
            (_, ..b'0') => {
                self.mark(byte);
                Phase::Intermediates
            }
            (Phase::Start | Phase::Numbers, ..b'<') => {
                self.params.push(byte);
                Phase::Numbers
            }
            (Phase::Start, _) => {
                self.mark(byte);
                Phase::Numbers
            }
            _ => Phase::Malformed,
        }
    }

    /// Keeps one byte more than the limit, as the sign that it was passed.
    pub(super) fn extend_payload(&mut self, text: &[u8]) {
        self.payload.extend_from_slice(&text[..text.len().min(MAX_PAYLOAD + 1 - self.payload.len())]);
    }

    fn end_string(&mut self, terminal: &mut Terminal, terminator: u8, here: Range<u64>) {
        let payload = str::from_utf8(&self.payload).ok().filter(|payload| payload.len() <= MAX_PAYLOAD);
        terminal.end_text();
        let substitute = match self.state {
            State::Osc => payload.map_or_else(|| overlong_query(&self.payload), |payload| terminal.osc(payload)),
            _ => (self.marks == SETTING_REQUEST).then(|| {
                terminal.report_setting(payload.unwrap_or_default());
                Vec::new()
            }),
        };
        let was_query = substitute.is_some();
        if let Some(substitute) = substitute {
            self.cut(if terminator == ESC { here.start..here.start } else { here.clone() }, substitute);
        }
        if terminator == ESC {
            self.begin(here.start, if was_query { b"" } else { b"\x1b\\" });
            self.ends_query = was_query;
            self.enter(State::Escape);
        } else {
            self.leave();
        }
    }

    /// Keeps from views the query whose last character is at `last`.
    fn cut(&mut self, last: Range<u64>, substitute: Vec<u8>) {
        self.cuts.push(match self.start {
            Some(start) => Cut { range: start..last.end, substitute: [self.interruption, &substitute].concat().into() },
            // Views have its beginning already, so they are told to drop it.
            None => Cut { range: last, substitute: Bytes::from_static(&[CAN]) },
        });
    }

    pub(super) fn may_become_query(&self) -> bool {
        match self.state {
            State::Escape | State::Csi(_) | State::DcsHeader(_) => true,
            State::Dcs => self.marks == SETTING_REQUEST,
            State::Osc => osc_number(&self.payload).is_none_or(is_color_command),
            State::Ground | State::IgnoredString => false,
        }
    }
}

/// The state after ESC and `byte`.
fn introduced_by(byte: u8) -> State {
    match byte {
        b'[' => State::Csi(Phase::Start),
        b']' => State::Osc,
        b'P' => State::DcsHeader(Phase::Start),
        _ => State::IgnoredString,
    }
}

/// The number of an OSC string, once its semicolon has come.
pub fn osc_number(payload: &[u8]) -> Option<u32> {
    let digits = &payload[..memchr::memchr(b';', payload)?];
    Some(str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok()).unwrap_or(u32::MAX))
}

fn is_color_command(number: u32) -> bool {
    matches!(number, 4 | 10..=12)
}

/// xterm.js takes longer strings than we do, and would answer any query in this one.
fn overlong_query(payload: &[u8]) -> Option<Vec<u8>> {
    osc_number(payload).is_none_or(is_color_command).then(Vec::new)
}
