//! Answers to a program's questions. They are xterm.js's, since that is the terminal which users see.

use super::{TURN, Terminal};
use crate::screen::buffer::Flag;
use crate::screen::params::Params;

/// A feed's turn is over once it has made this many bytes of answers.
const ANSWERS_PER_TURN: usize = 64 << 10;
const PRIVATE_MODE_REQUEST: u32 = u16::from_be_bytes(*b"?$") as u32;

/// How DECRPM describes a mode.
#[derive(Clone, Copy)]
enum Status {
    Unknown,
    Set,
    Reset,
    AlwaysSet,
    AlwaysReset,
}

impl From<bool> for Status {
    fn from(on: bool) -> Self {
        if on { Self::Set } else { Self::Reset }
    }
}

impl Terminal {
    /// Returns whether the control sequence was a query.
    pub(super) fn answer(&mut self, marks: u32, action: u8, params: &Params) -> bool {
        let (subject, grid) = (params.first(), &self.grid);
        let answer = match (u8::try_from(marks), action, subject) {
            (Ok(0), b'c', 0) => "?1;2c".to_owned(),
            (Ok(b'>'), b'c', 0) => ">0;276;0c".to_owned(),
            (Ok(0), b'n', 5) => "0n".to_owned(),
            (Ok(0), b'n', 6) => format!("{};{}R", grid.y + 1, grid.x + 1),
            (Ok(b'?'), b'n', 6) => format!("?{};{}R", grid.y + 1, grid.x + 1),
            (Ok(0), b't', 18) => format!("8;{};{}t", grid.rows, grid.cols),
            (Ok(b'$'), b'p', _) => format!("{subject};{}$y", self.ansi_status(subject) as u8),
            (_, b'p', _) if marks == PRIVATE_MODE_REQUEST => {
                format!("?{subject};{}$y", self.private_status(subject) as u8)
            }
            _ => return false,
        };
        self.reply(&format!("\x1b[{answer}"));
        true
    }

    /// DECRQSS.
    pub fn report_setting(&mut self, name: &str) {
        let value = match name {
            "\"q" => Some(u8::from(self.pen.style.has(Flag::Protected)).to_string()),
            "\"p" => Some("61;1".to_owned()),
            "r" => Some(format!("{};{}", self.grid.region.start + 1, self.grid.region.end)),
            "m" => Some("0".to_owned()),
            " q" => Some(if self.modes.cursor_blinks { "1" } else { "2" }.to_owned()),
            _ => None,
        };
        self.reply(&value.map_or("\x1bP0$r\x1b\\".to_owned(), |value| format!("\x1bP1$r{value}{name}\x1b\\")));
    }

    pub(super) fn reply(&mut self, answer: &str) {
        self.answers.extend_from_slice(answer.as_bytes());
        self.work += answer.len() * (TURN / ANSWERS_PER_TURN);
    }

    fn ansi_status(&self, mode: u32) -> Status {
        match mode {
            2 => Status::AlwaysReset,
            4 => self.modes.insert.into(),
            12 => Status::AlwaysSet,
            20 => self.modes.newline.into(),
            _ => Status::Unknown,
        }
    }

    fn private_status(&self, mode: u32) -> Status {
        match mode {
            8 => Status::AlwaysSet,
            67 | 1005 | 1015 => Status::AlwaysReset,
            47 | 1047 | 1049 => self.hidden.is_some().into(),
            1048 => Status::Set,
            _ => self.modes.private(mode).map_or(Status::Unknown, Status::from),
        }
    }
}
