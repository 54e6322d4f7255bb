//! A screen with those who watch it: the views that it feeds and the waits that it ends.

use std::collections::HashSet;
use std::sync::Arc;

use bytes::Bytes;
use tokio::sync::Semaphore;

use super::mailbox::ClientId;
use crate::error::{Failure, bad_argument};
use crate::event::{Epoch, Event};
use crate::protocol::{Body, Call, Payload, Reply};
use crate::screen::{Fed, Notice, Outcome, Pattern, Screen, Snapshot, TooCostly, WatchFrom};
use crate::spec::{Colors, ScreenSpec, Size};

/// What a view may have waiting before it is skipped ahead.
const VIEW_ROOM: usize = 2 * 1024 * 1024;
/// What an event counts for at least, since each costs its client a call.
const EVENT_COST: usize = 1024;
/// Clearing or redrawing a screen of more cells than this is no work for the I/O thread.
const LIGHT_CELLS: usize = 50_000;

/// A request, by its client and number.
pub type Asker = (ClientId, Call);

pub enum Job {
    Output(Bytes),
    Event(Event),
    /// No process is running or on its way.
    Ended,
    Configure(ScreenSpec),
    Colors(Colors),
    PasteMode,
    Attach(Asker),
    CatchUp(Asker),
    /// One view of a client, or all of its views and waits.
    Forget(ClientId, Option<Call>),
    Snapshot(Asker),
    Text(Asker, bool),
    Wait {
        asker: Asker,
        pattern: String,
        flags: Option<String>,
        from: WatchFrom,
    },
    GiveUp(Asker, Failure),
}

impl Job {
    pub fn output_length(&self) -> usize {
        if let Self::Output(bytes) = self { bytes.len() } else { 0 }
    }

    /// Who gets a reply to it.
    pub fn asker(&self) -> Option<Asker> {
        match *self {
            Self::Snapshot(asker) | Self::Text(asker, _) | Self::Wait { asker, .. } => Some(asker),
            _ => None,
        }
    }
}

#[allow(clippy::large_enum_variant, reason = "the large one is the common one, and all are short-lived")]
pub enum Shown {
    For(ClientId, Body, Payload),
    /// For every listener.
    Notice(Event),
    Answers(Vec<u8>),
    PasteMode(bool),
}

struct View {
    asker: Asker,
    room: Arc<Semaphore>,
    lagging: bool,
}

impl View {
    fn message(&self, event: Event, payload: Payload) -> Shown {
        Shown::For(self.asker.0, Body::View { view: self.asker.1, event }, payload)
    }

    /// Output is only sent while the view has room for it.
    fn offer(&mut self, event: &Event, bytes: &Bytes) -> Option<Shown> {
        if self.lagging {
            return None;
        }
        let cost = bytes.len().clamp(EVENT_COST, VIEW_ROOM) as u32;
        let credit = self.room.clone().try_acquire_many_owned(cost).ok();
        self.lagging = credit.is_none();
        Some(match credit {
            Some(_) => self.message(event.clone(), Payload { bytes: bytes.clone(), credit }),
            None => Shown::For(self.asker.0, Body::Lagging { view: self.asker.1 }, Payload::default()),
        })
    }
}

pub struct Viewed {
    screen: Screen,
    spec: ScreenSpec,
    epoch: Epoch,
    ending: Option<Box<Event>>,
    views: Vec<View>,
    waits: HashSet<Asker>,
}

impl Viewed {
    pub fn new(spec: ScreenSpec, size: Size) -> Self {
        let (screen, epoch) = (blank_screen(spec, size), Epoch::default());
        Self { screen, spec, epoch, ending: None, views: Vec::new(), waits: HashSet::new() }
    }

    /// After a panic nothing in the screen can be trusted. The session and its process go on, and nobody is left waiting.
    pub fn start_over(&mut self, unanswered: Option<Asker>, shown: &mut Vec<Shown>) {
        self.screen = blank_screen(self.spec, self.screen.size());
        let mut askers = std::mem::take(&mut self.waits);
        askers.extend(unanswered);
        let failure = Failure::new("ERR_SCREEN_LOST", "A fault in ptyvisor has blanked the screen");
        shown.extend(askers.into_iter().map(|asker| reply(asker, Err(failure.clone()), Bytes::new())));
        self.redraw(|_| true, shown);
    }

    /// There is no more work for now.
    pub fn rest(&mut self) {
        self.screen.release_scratch();
    }

    /// Whether the time that a job takes is bounded by something small.
    pub fn is_light(&self, job: &Job) -> bool {
        let Size { cols, rows } = self.screen.size();
        let is_small = usize::from(cols) * usize::from(rows) <= LIGHT_CELLS;
        match job {
            // A search may take some tens of milliseconds.
            Job::Output(_) => is_small && self.waits.is_empty(),
            Job::Event(Event::PtyStarted { .. }) => is_small && self.epoch == Epoch::default(),
            Job::Event(Event::PtyResize { .. }) => false,
            Job::Event(_) => self.views.iter().all(|view| !view.lagging),
            Job::Ended | Job::Colors(_) | Job::PasteMode | Job::Forget(..) | Job::GiveUp(..) => true,
            _ => false,
        }
    }

    /// Whether a job may go before those that came earlier.
    pub fn is_urgent(&self, job: &Job) -> bool {
        matches!(job, Job::GiveUp(asker, _) if self.waits.contains(asker))
    }

    /// Returns what is left of a job that was too much for one go.
    pub fn work(&mut self, job: Job, shown: &mut Vec<Shown>) -> Option<Job> {
        match job {
            Job::Output(bytes) => {
                let fed = self.screen.feed(&bytes);
                return Some(self.pass_on(fed, shown)).filter(|rest| !rest.is_empty()).map(Job::Output);
            }
            Job::Event(event) => self.follow(event, shown),
            Job::Ended => {
                let waits = std::mem::take(&mut self.waits);
                let message = match self.ending.as_deref() {
                    Some(Event::PtyFailed { error }) => format!("The session ended first. {error}"),
                    _ => "The session ended first".into(),
                };
                self.fail_waits(waits, Failure::new("ERR_ENDED", message), shown);
            }
            Job::Configure(spec) => {
                self.spec = spec;
                self.screen.set_scrollback(spec.scrollback());
                spec.colors.into_iter().for_each(|colors| self.screen.set_colors(colors));
            }
            Job::Colors(colors) => self.screen.set_colors(colors),
            Job::PasteMode => shown.push(Shown::PasteMode(self.screen.bracketed_paste())),
            Job::Attach(asker) => {
                self.views.push(View { asker, room: Arc::new(Semaphore::new(VIEW_ROOM)), lagging: true });
                self.redraw(|view| view.asker == asker, shown);
            }
            Job::CatchUp(asker) => self.redraw(|view| view.asker == asker && view.lagging, shown),
            Job::Forget(client, view) => {
                let is_meant = |asker: &Asker| asker.0 == client && view.is_none_or(|view| view == asker.1);
                self.views.retain(|view| !is_meant(&view.asker));
                self.waits.extract_if(is_meant).for_each(|wait| self.screen.unwatch(wait));
            }
            Job::Snapshot(asker) => {
                let snapshot = self.screen.snapshot();
                let (event, bytes) = self.describe(snapshot);
                shown.push(reply(asker, Ok(Reply::Snapshot(event)), bytes));
            }
            Job::Text(asker, scrollback) => shown.push(reply_text(asker, self.screen.text(scrollback))),
            Job::Wait { asker, pattern, flags, from } => shown.extend(self.wait(asker, &pattern, flags, from)),
            Job::GiveUp(asker, failure) => {
                let wait = self.waits.take(&asker);
                self.fail_waits(wait, failure, shown);
            }
        }
        None
    }

    /// Returns the bytes that the screen has left for its next turn.
    fn pass_on(&mut self, fed: Fed, shown: &mut Vec<Shown>) -> Bytes {
        let Fed { for_views, answers, notices, matches, rest } = fed;
        let epoch = self.epoch;
        for (offset, bytes) in for_views {
            shown
                .extend(self.views.iter_mut().filter_map(|view| view.offer(&Event::PtyData { epoch, offset }, &bytes)));
        }
        for notice in notices {
            let event = match notice {
                Notice::Title(title) => Event::PtyTitle { epoch, title },
                Notice::Cwd(cwd) => Event::PtyCwd { epoch, cwd },
                Notice::Bell => Event::PtyBell { epoch },
            };
            shown.extend(self.views.iter_mut().filter_map(|view| view.offer(&event, &Bytes::new())));
            shown.push(Shown::Notice(event));
        }
        if !answers.is_empty() {
            shown.push(Shown::Answers(answers));
        }
        shown
            .extend(matches.into_iter().filter_map(|(wait, outcome)| Some(end_wait(self.waits.take(&wait)?, outcome))));
        rest
    }

    fn follow(&mut self, event: Event, shown: &mut Vec<Shown>) {
        match event {
            Event::PtyStarted { epoch, mode, size, .. } => {
                self.screen.begin(mode, size);
                (self.epoch, self.ending) = (epoch, None);
            }
            Event::PtyResize { size, .. } => self.screen.resize(size),
            _ => {
                let fed = self.screen.finish();
                self.pass_on(fed, shown);
                // A view that is behind must still show how the process left the screen.
                self.redraw(|view| view.lagging, shown);
                self.ending = Some(Box::new(event.clone()));
            }
        }
        shown.extend(self.views.iter().map(|view| view.message(event.clone(), Payload::default())));
        if matches!(event, Event::PtyStarted { .. }) {
            self.redraw(|_| true, shown);
        }
    }

    fn redraw(&mut self, is_meant: impl Fn(&View) -> bool, shown: &mut Vec<Shown>) {
        if !self.views.iter().any(&is_meant) {
            return;
        }
        let snapshot = self.screen.snapshot_for_view();
        let (event, bytes) = self.describe(snapshot);
        for view in self.views.iter_mut().filter(|view| is_meant(view)) {
            view.lagging = false;
            shown.push(view.message(event.clone(), Payload { bytes: bytes.clone(), credit: None }));
        }
    }

    fn describe(&self, Snapshot { offset, data }: Snapshot) -> (Event, Bytes) {
        (
            Event::PtySnapshot { epoch: self.epoch, offset, size: self.screen.size(), ending: self.ending.clone() },
            data.into(),
        )
    }

    fn wait(&mut self, asker: Asker, pattern: &str, flags: Option<String>, from: WatchFrom) -> Option<Shown> {
        let pattern = match flags.map_or(Ok(Pattern::text(pattern)), |flags| Pattern::regex(pattern, &flags)) {
            Ok(pattern) => pattern,
            Err(reason) => return Some(reply(asker, Err(bad_argument("pattern", reason)), Bytes::new())),
        };
        let matched = self.screen.watch(asker, pattern, from);
        if matched.is_none() {
            self.waits.insert(asker);
        }
        matched.map(|outcome| end_wait(asker, outcome))
    }

    fn fail_waits(&mut self, waits: impl IntoIterator<Item = Asker>, failure: Failure, shown: &mut Vec<Shown>) {
        for asker in waits {
            self.screen.unwatch(asker);
            let message = match self.screen.last_lines() {
                lines if lines.is_empty() => format!("{failure}. The screen is blank"),
                lines => format!("{failure}. The last lines:\n{lines}"),
            };
            shown.push(reply(asker, Err(Failure { message, ..failure.clone() }), Bytes::new()));
        }
    }
}

fn blank_screen(spec: ScreenSpec, size: Size) -> Screen {
    let mut screen = Screen::new(size, spec.scrollback());
    spec.colors.into_iter().for_each(|colors| screen.set_colors(colors));
    screen
}

fn reply((client, to): Asker, result: Result<Reply, Failure>, bytes: Bytes) -> Shown {
    Shown::For(client, Body::Reply { to, result }, Payload { bytes, credit: None })
}

fn end_wait(asker: Asker, outcome: Outcome) -> Shown {
    let too_costly = |TooCostly| {
        let message = "The RegExp backtracks too much on this output. Avoid nested repeats beside a look-around or \
                       a backreference, or start it with ^ or with fixed text";
        Failure::new("ERR_PATTERN_TOO_COSTLY", message)
    };
    reply(asker, outcome.map(Reply::Text).map_err(too_costly), Bytes::new())
}

fn reply_text(asker: Asker, text: String) -> Shown {
    reply(asker, Ok(Reply::Text(text)), Bytes::new())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn starting_over_answers_everyone_and_redraws_the_views() {
        let (view, wait, text) = ((1, 1), (1, 2), (1, 3));
        let mut viewed = Viewed::new(ScreenSpec::default(), Size::default());
        viewed.work(Job::Attach(view), &mut Vec::new());
        viewed.work(
            Job::Wait { asker: wait, pattern: "never".into(), flags: None, from: WatchFrom::Now },
            &mut Vec::new(),
        );

        let mut shown = Vec::new();
        viewed.start_over(Job::Text(text, false).asker(), &mut shown);
        let served = shown.iter().map(|shown| match shown {
            Shown::For(_, Body::Reply { to, result: Err(_) }, _) => *to,
            Shown::For(_, Body::View { view, event: Event::PtySnapshot { .. } }, _) => *view,
            _ => panic!("neither a failure nor a snapshot"),
        });
        assert_eq!(served.collect::<HashSet<_>>(), HashSet::from([view.1, wait.1, text.1]));
    }
}
