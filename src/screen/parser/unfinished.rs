//! The end of a snapshot: the beginning of the sequence or character that the stream is in the middle of.

use super::Parser;
use super::machine::{MAX_PAYLOAD, Phase, SETTING_REQUEST, State, osc_number};

const CLIPBOARD: u32 = 52;

impl Parser {
    /// Writes bytes that bring another parser to the state that this one had at `offset`, which is either the
    /// current offset or the settled one.
    pub fn write_unfinished(&self, offset: u64, out: &mut Vec<u8>) {
        if self.start.is_none_or(|start| start < offset) {
            self.write_sequence(out);
        }
        if offset == self.offset {
            out.extend_from_slice(self.partial.bytes());
        }
    }

    fn write_sequence(&self, out: &mut Vec<u8>) {
        match self.state {
            State::Ground => {}
            State::Escape => self.write_header(b"\x1b", Phase::Start, out),
            State::Csi(phase) => self.write_header(b"\x1b[", phase, out),
            State::DcsHeader(phase) => self.write_header(b"\x1bP", phase, out),
            State::Dcs if self.marks == SETTING_REQUEST => self.write_string(b"\x1bP$q", out),
            State::Osc if self.payload.len() <= MAX_PAYLOAD && osc_number(&self.payload) != Some(CLIPBOARD) => {
                self.write_string(b"\x1b]", out);
            }
            // These mean nothing, and swallow the rest of the real string.
            State::Dcs => out.extend_from_slice(b"\x1bP///z"),
            State::Osc => out.extend_from_slice(b"\x1b]-"),
            State::IgnoredString => out.extend_from_slice(b"\x1b^"),
        }
    }

    fn write_header(&self, introducer: &[u8], phase: Phase, out: &mut Vec<u8>) {
        let marks = self.marks.to_be_bytes();
        out.extend_from_slice(introducer);
        out.extend(marks.iter().filter(|&&mark| mark >= b'<'));
        if phase != Phase::Start {
            self.params.write(out);
        }
        out.extend(marks.iter().filter(|mark| (b' '..b'0').contains(mark)));
        if phase == Phase::Malformed {
            out.push(b'?');
        }
    }

    fn write_string(&self, introducer: &[u8], out: &mut Vec<u8>) {
        out.extend_from_slice(introducer);
        out.extend_from_slice(&self.payload[..self.payload.len().min(MAX_PAYLOAD)]);
    }
}
