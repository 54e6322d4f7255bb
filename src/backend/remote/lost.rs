//! Programs that were still running when their link was lost. The next start under the same id deals with them.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::marks::Warden;
use crate::backend::Start;

#[derive(Clone)]
pub struct Lost {
    pub warden: Warden,
    /// Whether the session's screen holds no other program's output.
    pub alone_on_screen: bool,
}

/// An id, and where it runs.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address(String);

impl Address {
    pub fn of(start: &Start) -> Self {
        let machine = start.spec.ssh.as_ref().map(|ssh| (&ssh.config_file, &ssh.host, &ssh.user, ssh.port));
        Self(serde_json::to_string(&(&start.id, machine, &start.spec.tmux)).unwrap_or_default())
    }

    pub fn lost(&self) -> Option<Lost> {
        wardens().get(self).cloned()
    }

    /// The lost program, if it is alone on the screen.
    pub fn shown(&self) -> Option<Warden> {
        self.lost().filter(|lost| lost.alone_on_screen).map(|lost| lost.warden)
    }

    pub fn set_lost(&self, lost: Option<Lost>) {
        match lost {
            Some(lost) => wardens().insert(self.clone(), lost),
            None => wardens().remove(self),
        };
    }
}

fn wardens() -> MutexGuard<'static, BTreeMap<Address, Lost>> {
    static LOST: Mutex<BTreeMap<Address, Lost>> = Mutex::new(BTreeMap::new());
    LOST.lock().unwrap_or_else(PoisonError::into_inner)
}
