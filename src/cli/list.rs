//! `ls`.

use std::array;

use ptyvisor::event::{Event, State};
use ptyvisor::spec::Size;
use serde::Serialize;
use serde_json::Value;

use super::link::{Link, Summary, epoch_of};
use super::outcome::{self, Fault, Outcome, describe_ending, printable};

const HEADINGS: [&str; 6] = ["ID", "STATE", "PID", "EPOCH", "SIZE", "TITLE"];

/// Named as the fields of a `Session` are.
#[derive(Serialize)]
struct Entry<'a> {
    id: String,
    state: State,
    epoch: u64,
    pid: Option<u32>,
    #[serde(flatten)]
    size: Size,
    title: &'a str,
    metadata: Value,
    ending: Option<&'a Event>,
}

pub fn print(link: Option<&Link>, json: bool) -> Outcome {
    let sessions = link.iter().flat_map(|link| &link.sessions).filter(|(_, known)| known.state != State::Closed);
    let mut entries: Vec<Entry> = sessions.map(|(id, known)| entry(id.to_string(), known)).collect();
    entries.sort_by(|one, other| one.id.cmp(&other.id));
    let text =
        if json { serde_json::to_string_pretty(&entries).map_err(Fault::failed)? + "\n" } else { table(&entries) };
    outcome::print(&text)
}

fn entry(id: String, Summary { state, size, metadata, title, last_start, ending, .. }: &Summary) -> Entry<'_> {
    Entry {
        id,
        state: *state,
        epoch: last_start.as_ref().and_then(epoch_of).unwrap_or(0),
        pid: if let (Some(Event::PtyStarted { pid, .. }), None) = (last_start, ending) { *pid } else { None },
        size: *size,
        title,
        metadata: metadata.as_deref().and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default(),
        ending: ending.as_ref(),
    }
}

fn table(entries: &[Entry]) -> String {
    let rows: Vec<[String; 6]> = [HEADINGS.map(String::from)].into_iter().chain(entries.iter().map(cells)).collect();
    let widths: [usize; 6] =
        array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; 6]| {
        let padded: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        padded.trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

fn cells(Entry { id, state, epoch, pid, size, title, ending, .. }: &Entry) -> [String; 6] {
    let why = ending.map_or_else(String::new, |ending| format!(" ({})", describe_ending(ending)));
    [
        printable(id),
        format!("{state:?}").to_lowercase() + &why,
        pid.map_or_else(|| "-".into(), |pid| pid.to_string()),
        epoch.to_string(),
        format!("{}x{}", size.cols, size.rows),
        printable(title),
    ]
}
