//! Whether an exit that nobody asked for is followed by another start.

use std::time::Duration;

use crate::event::{Exit, ExitCause, Retry};
use crate::spec::{Millis, Mode, RestartPolicy, When};

const LONGEST_BACKOFF: Duration = Duration::from_secs(30);

pub enum Verdict {
    Replace { mode: Mode, after: Duration },
    Leave,
    GiveUp,
}

/// The run of replacements since a process last proved stable, or a caller asked for a start.
#[derive(Default)]
pub struct Streak {
    attempts: u32,
    fell_back_to_fresh: bool,
    retried_as_before: bool,
    reconnecting: bool,
}

impl Streak {
    pub fn judge(&mut self, policy: &RestartPolicy, exit: &Exit, mode: Mode, lived: Duration) -> Verdict {
        // A process that outlived `stableMs` was no crash loop. A slow failure to connect proves nothing.
        if lived >= policy.stable_ms.unwrap_or(Millis(5000)).into() && exit.cause != ExitCause::Unreachable {
            *self = Self::default();
        }
        self.reconnecting =
            exit.cause == ExitCause::Disconnected || (self.reconnecting && exit.cause == ExitCause::Unreachable);

        let failed = exit.code != Some(0) || exit.cause != ExitCause::Exited;
        let has_attempts = self.attempts < policy.attempts.map_or(1, |count| count.0);
        let may_fall_back = policy.fresh_fallback == Some(true) && !self.fell_back_to_fresh;
        let mode = match exit.retry {
            _ if !failed && policy.when == When::OnFailure => return Verdict::Leave,
            Retry::Never => return Verdict::Leave,
            Retry::WhileReconnecting if !self.reconnecting => return Verdict::Leave,
            Retry::OnceAsBefore if has_attempts && !self.retried_as_before => {
                self.retried_as_before = true;
                mode
            }
            Retry::OnceAsBefore => return Verdict::GiveUp,
            _ if has_attempts => Mode::Resume,
            _ if may_fall_back && failed && mode == Mode::Resume && exit.cause == ExitCause::Exited => {
                self.fell_back_to_fresh = true;
                Mode::Fresh
            }
            _ => return Verdict::GiveUp,
        };

        let first_delay: Duration = policy.delay_ms.unwrap_or(Millis(500)).into();
        let doubled = first_delay.saturating_mul(2u32.saturating_pow(self.attempts));
        self.attempts = self.attempts.saturating_add(1);
        Verdict::Replace { mode, after: doubled.min(LONGEST_BACKOFF).max(first_delay) }
    }
}
