//! Reads terminals and throws the bytes away. Prints its timings in milliseconds, one a line.
//! The program prints one byte when it is ready, and ends when its terminal closes.

mod linux;

use std::error::Error;
use std::fs::File;
use std::io::{self, Read, Write};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, thread};

const USAGE: &str = "usage: native-reader (flood SESSIONS BYTES | echo KEYS PAUSE_MS) COMMAND [ARG...]";
const BUFFER_BYTES: usize = 64 * 1024;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [job, count, amount, command, args @ ..] = arguments.as_slice() else {
        return Err(USAGE.into());
    };
    let start = || start(command, args);
    let timings = match job.as_str() {
        "flood" => vec![flood(start, count.parse()?, amount.parse()?)?],
        "echo" => echo(start()?, count.parse()?, Duration::from_millis(amount.parse()?))?,
        _ => return Err(USAGE.into()),
    };
    for timing in timings {
        println!("{}", timing.as_secs_f64() * 1e3);
    }
    Ok(())
}

/// The master of a new terminal whose program is ready.
fn start(command: &str, args: &[String]) -> io::Result<File> {
    let mut master = linux::spawn_in_terminal(Command::new(command).args(args))?;
    master.read_exact(&mut [0])?;
    Ok(master)
}

/// From the newline that sets the programs off until each has printed `bytes`.
///
/// One blocking read of each terminal in turn, with nothing spent on asking which is ready. Draining one terminal
/// before the next is about half as fast.
fn flood(start: impl Fn() -> io::Result<File>, sessions: usize, bytes: usize) -> io::Result<Duration> {
    let masters = (0..sessions).map(|_| start()).collect::<io::Result<Vec<_>>>()?;
    let mut unfinished: Vec<_> = masters.iter().map(|master| (master, 0)).collect();
    let mut buffer = [0; BUFFER_BYTES];
    let began = Instant::now();
    for mut master in &masters {
        master.write_all(b"\n")?;
    }
    while !unfinished.is_empty() {
        for (master, received) in &mut unfinished {
            *received += master.read(&mut buffer)?;
        }
        unfinished.retain(|(_, received)| *received < bytes);
    }
    Ok(began.elapsed())
}

fn echo(mut master: File, keys: usize, pause: Duration) -> io::Result<Vec<Duration>> {
    let round_trip = |_| {
        thread::sleep(pause);
        let began = Instant::now();
        master.write_all(b"k")?;
        master.read_exact(&mut [0])?;
        Ok(began.elapsed())
    };
    (0..keys).map(round_trip).collect()
}
