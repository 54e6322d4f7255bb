//! Where a session's screen does its work: a little on the spot, so that an echo never waits
//! behind another session's flood, and a lot on the parser threads, in long turns.

use std::collections::VecDeque;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use bytes::BytesMut;
use futures_util::FutureExt;
use tokio::task::JoinHandle;

use super::runtime;
use super::views::{Asker, Viewed};
pub use super::views::{Job, Shown};
use crate::spec::{ScreenSpec, Size};

/// Output that may wait for the screen, besides what it is parsing.
const BACKLOG_LIMIT: usize = 1024 * 1024;
const LIGHT_OUTPUT: usize = 4096;
const JOINED_OUTPUT: usize = 32 * 1024;
/// After a turn this slow, even a little output is kept off the I/O thread.
const SLOW_TURN: Duration = Duration::from_millis(1);
/// Then other sessions get the thread.
const LONGEST_TURN: Duration = Duration::from_millis(10);

struct Turn {
    viewed: Box<Viewed>,
    jobs: VecDeque<Job>,
    shown: Vec<Shown>,
    took: Duration,
}

impl Turn {
    fn run(mut self) -> Self {
        let began = Instant::now();
        while self.took < LONGEST_TURN
            && let Some(job) = self.jobs.pop_front()
        {
            let asker = job.asker();
            match catch_unwind(AssertUnwindSafe(|| self.viewed.work(job, &mut self.shown))) {
                Ok(None) => {}
                Ok(Some(unfinished)) => {
                    self.jobs.push_front(unfinished);
                    self.took = LONGEST_TURN;
                    break;
                }
                Err(_) => self.viewed.start_over(asker, &mut self.shown),
            }
            self.took = began.elapsed();
        }
        if self.jobs.is_empty() {
            self.viewed.rest();
        }
        self
    }
}

pub struct Display {
    /// Every view, fed or not.
    pub views: Vec<Asker>,
    /// Away during a turn on a parser thread.
    viewed: Option<Box<Viewed>>,
    turn: Option<JoinHandle<Turn>>,
    waiting: VecDeque<Job>,
    backlog: usize,
    last_turn: Duration,
}

impl Display {
    pub fn new(spec: ScreenSpec, size: Size) -> Self {
        let viewed = Some(Box::new(Viewed::new(spec, size)));
        Self { views: Vec::new(), viewed, turn: None, waiting: VecDeque::new(), backlog: 0, last_turn: Duration::ZERO }
    }

    pub fn is_idle(&self) -> bool {
        self.turn.is_none()
    }

    pub fn has_room(&self) -> bool {
        self.backlog < BACKLOG_LIMIT
    }

    /// Returns what came of the job if it was done on the spot.
    pub fn push(&mut self, job: Job) -> Vec<Shown> {
        self.backlog += job.output_length();
        match (job, self.waiting.back_mut()) {
            // Waits search the screen once for each job, however small.
            (Job::Output(more), Some(Job::Output(bytes))) if bytes.len() + more.len() <= JOINED_OUTPUT => {
                let mut joined = BytesMut::from(mem::take(bytes));
                joined.extend_from_slice(&more);
                *bytes = joined.freeze();
            }
            (job, _) => self.waiting.push_back(job),
        }
        self.work()
    }

    pub fn poll(&mut self, cx: &mut Context) -> Poll<Vec<Shown>> {
        let Some(turn) = &mut self.turn else { return Poll::Pending };
        let turn = ready!(turn.poll_unpin(cx)).expect("a turn catches its panics and is never cancelled");
        self.turn = None;
        let mut shown = self.take_back(turn);
        shown.extend(self.work());
        Poll::Ready(shown)
    }

    fn work(&mut self) -> Vec<Shown> {
        let mut shown = Vec::new();
        while let Some(viewed) = self.viewed.take_if(|_| !self.waiting.is_empty()) {
            // A timeout is not held up by output that is slow to parse or to search.
            self.waiting.make_contiguous().sort_by_key(|job| !viewed.is_urgent(job));
            let light = self.backlog <= LIGHT_OUTPUT
                && (self.backlog == 0 || self.last_turn < SLOW_TURN)
                && self.waiting.iter().all(|job| viewed.is_light(job));
            let turn = Turn { viewed, jobs: mem::take(&mut self.waiting), shown: Vec::new(), took: Duration::ZERO };
            self.backlog = 0;
            match (!light).then(runtime::parsers).flatten() {
                Some(parsers) => self.turn = Some(parsers.spawn(async move { turn.run() })),
                None => shown.extend(self.take_back(turn.run())),
            }
        }
        shown
    }

    fn take_back(&mut self, Turn { viewed, mut jobs, shown, took }: Turn) -> Vec<Shown> {
        self.backlog += jobs.iter().map(Job::output_length).sum::<usize>();
        jobs.append(&mut self.waiting);
        (self.viewed, self.waiting, self.last_turn) = (Some(viewed), jobs, took);
        shown
    }
}
