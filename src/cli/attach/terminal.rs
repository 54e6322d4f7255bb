//! The user's own terminal, lent to a session and given back as it was.

use std::io::{self, IsTerminal, Read, Write};
use std::thread;

use crossterm::terminal::{disable_raw_mode, enable_raw_mode, window_size};
use ptyvisor::spec::{LARGEST_SIDE, Size};
use tokio::sync::mpsc::{self, Receiver, Sender};

use super::platform;
use crate::cli::outcome::Fault;

/// As a shell reports SIGHUP.
const HUNG_UP: u8 = 129;
const SAVE_TITLE: &str = "\x1b[22;0t";
const RESTORE_TITLE: &str = "\x1b[23;0t";
const DEFAULT_COLORS: &str = "\x1b]104\x1b\\\x1b]110\x1b\\\x1b]111\x1b\\\x1b]112\x1b\\";

/// Undoes what a program may have set. A full reset would, but some terminals then drop the user's scrollback.
const DEFAULT_MODES: &str = concat!(
    "\x18",                                              // abandon an unfinished sequence
    "\x1b[?2026l",                                       // end a synchronized update
    "\x1b[<99u\x1b[?1047l\x1b[<99u\x1b[>4;0m",           // plain keys, on both screens, and the normal screen
    "\x1b[?9;1000;1002;1003;1004;1006;1016;2004l",       // no reports of mouse, focus or paste
    "\x1b[?1;5;6;45l\x1b[?7;25h\x1b[4;20l\x1b>\x1b[0 q", // cursor, wrapping and keypad
    "\x1b7\x1b[r\x1b8",                                  // no scroll region, with the cursor left where it is
    "\x1b[0m\x1b]8;;\x1b\\\x1b(B\x1b)B\x0f",             // plain text
);

pub enum Happening {
    Keys(Vec<u8>),
    Resized,
    /// With the code to exit with.
    Interrupted(u8),
}

pub fn require_terminal() -> Result<(), Fault> {
    match io::stdin().is_terminal() && io::stdout().is_terminal() {
        true => Ok(()),
        false => Err(Fault::usage("Attaching needs a terminal. A script can use `text` and `send`")),
    }
}

/// `None` if the terminal does not know, as a serial line does not.
pub fn terminal_size() -> Option<Size> {
    let (cols, rows) = match cfg!(windows) {
        true => crossterm::terminal::size().ok()?,
        // `size` would fall back on running `tput`, for every key.
        false => window_size().map(|size| (size.columns, size.rows)).ok()?,
    };
    (cols > 0 && rows > 0).then(|| Size { cols: cols.min(LARGEST_SIDE), rows: rows.min(LARGEST_SIDE) })
}

pub struct Terminal {
    happenings: Receiver<Happening>,
    drawn: bool,
    console: platform::Console,
}

impl Terminal {
    pub fn take_over() -> io::Result<Self> {
        let (happened, happenings) = mpsc::channel(16);
        let terminal = Self { happenings, drawn: false, console: platform::Console::watch(happened.clone())? };
        enable_raw_mode()?;
        thread::Builder::new().spawn(move || read_keys(&happened))?;
        Ok(terminal)
    }

    pub async fn next(&mut self) -> Happening {
        self.happenings.recv().await.unwrap_or(Happening::Interrupted(HUNG_UP))
    }

    /// A snapshot is for a new terminal, so this one is first made to look like one.
    pub fn redraw(&mut self, snapshot: &[u8]) -> io::Result<()> {
        let rows = terminal_size().unwrap_or_default().rows;
        // What the user had on the screen scrolls away, and is not lost.
        let first = if self.drawn { String::new() } else { SAVE_TITLE.to_owned() + &"\n".repeat(rows.into()) };
        self.drawn = true;
        self.write(&[format!("{first}{DEFAULT_MODES}{DEFAULT_COLORS}\x1b[H\x1b[J").as_bytes(), snapshot].concat())
    }

    pub fn write(&mut self, output: &[u8]) -> io::Result<()> {
        let mut stdout = io::stdout();
        stdout.write_all(&self.console.displayable(output))?;
        stdout.flush()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if self.drawn {
            let below_it_all = format!("\x1b[{LARGEST_SIDE}H\r\n");
            let _ = self.write([DEFAULT_MODES, DEFAULT_COLORS, RESTORE_TITLE, &below_it_all].concat().as_bytes());
        }
        let _ = disable_raw_mode();
    }
}

fn read_keys(happened: &Sender<Happening>) {
    let mut buffer = [0; 16 * 1024];
    loop {
        let keys = match io::stdin().read(&mut buffer) {
            Ok(count @ 1..) => buffer[..count].to_vec(),
            // Rust's library takes a console's Ctrl-Z for the end of the input.
            Ok(0) if cfg!(windows) => vec![0x1a],
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            _ => return drop(happened.blocking_send(Happening::Interrupted(HUNG_UP))),
        };
        if happened.blocking_send(Happening::Keys(keys)).is_err() {
            return;
        }
    }
}
