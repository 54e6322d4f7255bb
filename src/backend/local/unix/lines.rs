//! Getting long lines whole through a terminal in line mode, which drops whatever overflows its line buffer.
//!
//! The EOF character hands the reader what is buffered so far, and is not itself delivered. But a
//! program that leaves line mode before reading finds it as a stray byte. So it is used only when the
//! buffer is about to overflow, and for one part at a time.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use rustix::termios::{InputModes, LocalModes, SpecialCodeIndex, Termios};
use tokio::time::{Instant, Sleep, sleep};

use super::master::Master;

/// What is let into the line buffer unchecked. The rest of it is for the byte and the EOF that hand it over.
const PART: usize = if cfg!(target_os = "linux") { 4093 } else { 1021 };
/// How long a new process gets to leave line mode, as shells and full-screen programs do once they are up.
const START_UP: Duration = Duration::from_secs(1);
const START_UP_CHECKS: Duration = Duration::from_millis(20);

pub struct LineGuard {
    /// At least as many bytes as are in the line buffer.
    length: usize,
    owed_eof: Option<u8>,
    settled_at: Instant,
    pause: Option<Pin<Box<Sleep>>>,
}

impl LineGuard {
    pub fn new() -> Self {
        Self { length: 0, owed_eof: None, settled_at: Instant::now() + START_UP, pause: None }
    }

    pub fn poll_write(&mut self, cx: &mut Context, master: &Master, input: &[u8]) -> Poll<usize> {
        if let Some(eof) = self.owed_eof {
            ready!(master.poll_write(cx, &[eof]));
            (self.owed_eof, self.length) = (None, 0);
        }
        let keys = Keys::of(master.line_mode());
        let mut allowed = self.fitting(input, &keys);
        if allowed == 0 {
            let eof = ready!(self.poll_eof_if_needed(cx, master));
            // After one more byte the buffer cannot be empty, where EOF would mean the end of input.
            ready!(master.poll_write(cx, &input[..1]));
            (self.owed_eof, self.length) = (eof, 1);
            return Poll::Ready(1);
        }
        allowed = ready!(master.poll_write(cx, &input[..allowed]));
        self.length = match input[..allowed].iter().rposition(|&byte| keys.ends_line(byte)) {
            Some(end) => allowed - end - 1,
            None => self.length + allowed,
        };
        Poll::Ready(allowed)
    }

    /// Whether writing it is no more than that.
    pub fn lets_through(&self, input: &[u8]) -> bool {
        self.owed_eof.is_none() && self.length + input.len() <= PART
    }

    /// How much of `input` leaves no line longer than [`PART`].
    fn fitting(&self, input: &[u8], keys: &Keys) -> usize {
        let input = &input[..input.len().min(4 * PART)];
        let (mut line_start, mut overflow) = (0, PART.saturating_sub(self.length));
        while overflow < input.len() {
            // From the back, where ordinary text has an ending within a few bytes.
            let Some(end) = input[line_start..=overflow].iter().rposition(|&byte| keys.ends_line(byte)) else {
                return overflow + input[overflow..].iter().take_while(|&&byte| keys.erases(byte)).count();
            };
            line_start += end + 1;
            overflow = line_start + PART;
        }
        input.len()
    }

    fn poll_eof_if_needed(&mut self, cx: &mut Context, master: &Master) -> Poll<Option<u8>> {
        loop {
            if let Some(pause) = &mut self.pause {
                ready!(pause.as_mut().poll(cx));
                self.pause = None;
            }
            // Until the program has read what came before, the mode that will apply to this line is unknown.
            ready!(master.poll_input_read(cx));
            match master.line_mode() {
                Some(_) if Instant::now() < self.settled_at => self.pause = Some(Box::pin(sleep(START_UP_CHECKS))),
                settings => {
                    return Poll::Ready(settings.map(|settings| settings.special_codes[SpecialCodeIndex::VEOF]));
                }
            }
        }
    }
}

/// The keys that shorten the line.
struct Keys {
    /// Enter in both its forms, and those that hand over or discard the line: usually Ctrl-C, Ctrl-D and Ctrl-U.
    endings: [Option<u8>; 5],
    /// Usually Backspace and Ctrl-W.
    erases: [Option<u8>; 2],
}

impl Keys {
    /// Outside line mode they are the usual ones, to which a program that leaves will return.
    fn of(line_mode: Option<Termios>) -> Self {
        let Some(Termios { input_modes, local_modes, special_codes, .. }) = line_mode else {
            return Self { endings: [b'\n', b'\r', 0x03, 0x04, 0x15].map(Some), erases: [0x7f, 0x17].map(Some) };
        };
        // Linux turns a key off with 0, and macOS with 255.
        let key = |index| Some(special_codes[index]).filter(|code| !matches!(code, 0 | 255));
        let endings = [
            (!input_modes.contains(InputModes::INLCR)).then_some(b'\n'),
            (input_modes & (InputModes::ICRNL | InputModes::IGNCR) == InputModes::ICRNL).then_some(b'\r'),
            key(SpecialCodeIndex::VINTR)
                .filter(|_| local_modes & (LocalModes::ISIG | LocalModes::NOFLSH) == LocalModes::ISIG),
            key(SpecialCodeIndex::VEOF),
            key(SpecialCodeIndex::VKILL),
        ];
        let erase_word = key(SpecialCodeIndex::VWERASE).filter(|_| local_modes.contains(LocalModes::IEXTEN));
        Self { endings, erases: [key(SpecialCodeIndex::VERASE), erase_word] }
    }

    fn ends_line(&self, byte: u8) -> bool {
        self.endings.contains(&Some(byte))
    }

    fn erases(&self, byte: u8) -> bool {
        self.erases.contains(&Some(byte))
    }
}
