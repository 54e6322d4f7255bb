//! A session's dealings with its display.

use std::time::{Duration, Instant};

use super::Session;
use crate::error::Failure;
use crate::event::Event;
use crate::protocol::{Body, Call, Command, WaitFrom};
use crate::screen::WatchFrom;
use crate::supervisor::display::{Display, Job, Shown};
use crate::supervisor::mailbox::ClientId;
use crate::supervisor::views::Asker;

impl Session {
    pub(super) fn screen_is_idle(&self) -> bool {
        self.display.as_ref().is_none_or(Display::is_idle)
    }

    fn is_viewed(&self) -> bool {
        self.display.as_ref().is_some_and(|display| !display.views.is_empty())
    }

    pub(super) fn configure_screen(&mut self) {
        match self.spec.screen() {
            Some(spec) if self.display.is_some() => self.show(Job::Configure(spec)),
            Some(spec) => self.display = Some(Display::new(spec, self.size)),
            // Those who are using the screen of an earlier spec keep it.
            None if self.is_viewed() || !self.screen_is_idle() || self.process.is_some() => {}
            None => self.display = None,
        }
        self.watch_for_neglect();
    }

    fn watch_for_neglect(&mut self) {
        let timeout = self.spec.unviewed_timeout_ms.filter(|_| !self.is_viewed());
        self.unviewed_at = timeout.map(|timeout| Instant::now() + Duration::from(timeout));
    }

    /// One view of a client, or all of them and its waits.
    pub(super) fn remove_views(&mut self, client: ClientId, view: Option<Call>) {
        let was_viewed = self.is_viewed();
        if let Some(display) = &mut self.display {
            display.views.retain(|asker| asker.0 != client || view.is_some_and(|view| view != asker.1));
        }
        self.show(Job::Forget(client, view));
        if was_viewed {
            self.watch_for_neglect();
        }
    }

    pub(super) fn ask_screen(&mut self, asker: Asker, command: Command) {
        let (client, to) = asker;
        let Some(display) = &mut self.display else {
            let result = Err(Failure::new("ERR_NO_SCREEN", "This session keeps no screen"));
            return self.audience.tell(client, Body::Reply { to, result });
        };
        match command {
            Command::Attach { fed } => {
                display.views.push(asker);
                self.unviewed_at = None;
                if fed {
                    self.show(Job::Attach(asker));
                }
            }
            Command::CatchUp { view } => self.show(Job::CatchUp((client, view))),
            Command::RemoveView { view } => self.remove_views(client, Some(view)),
            Command::Snapshot => self.show(Job::Snapshot(asker)),
            Command::Text { options } => self.show(Job::Text(asker, options.scrollback == Some(true))),
            Command::WaitFor { pattern, flags, options, coming } => {
                let from = match options.from {
                    _ if coming && self.lifecycle.is_between_processes() => WatchFrom::NextEpoch,
                    // What the client took for coming has started since, so all of it is new.
                    Some(WaitFrom::Now) if !coming => WatchFrom::Now,
                    _ => WatchFrom::Start,
                };
                self.show(Job::Wait { asker, pattern, flags, from });
                self.end_waits_if_over();
            }
            Command::GiveUp { wait, failure } => self.show(Job::GiveUp((client, wait), failure)),
            Command::SetColors { colors } => self.show(Job::Colors(colors)),
            _ => {}
        }
    }

    pub(super) fn end_waits_if_over(&mut self) {
        if !self.lifecycle.is_live() && self.process.is_none() {
            self.show(Job::Ended);
        }
    }

    pub(super) fn show(&mut self, job: Job) {
        if let Some(shown) = self.display.as_mut().map(|display| display.push(job)) {
            self.deliver(shown);
        }
    }

    pub(super) fn deliver(&mut self, shown: Vec<Shown>) {
        for item in shown {
            match item {
                Shown::For(client, body, payload) => self.audience.tell_with(client, body, payload),
                Shown::Notice(event) => {
                    if let Event::PtyTitle { title, .. } = &event {
                        self.history.title.clone_from(title);
                    }
                    self.audience.send_notice(&event);
                }
                Shown::Answers(answers) if self.answers_queries() => {
                    self.process.iter_mut().for_each(|process| process.input.push_answers(&answers));
                }
                Shown::Answers(_) => {}
                Shown::PasteMode(bracketed) => {
                    self.process.iter_mut().for_each(|process| process.input.set_paste_mode(bracketed));
                }
            }
        }
    }

    /// Someone who takes the raw output and has no view may be feeding a terminal of their own, which answers.
    fn answers_queries(&self) -> bool {
        let asked = self.spec.screen().and_then(|screen| screen.answer_queries);
        asked.unwrap_or(self.is_viewed() || !self.audience.takes_output())
    }
}
