//! Programs that were still running when their link was lost. The next start under the same id deals with them.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::marks::Warden;
use crate::backend::Start;

/// An id, and where it runs.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address(String);

impl Address {
    pub fn of(start: &Start) -> Self {
        let machine = start.spec.ssh.as_ref().map(|ssh| (&ssh.host, &ssh.user, ssh.port));
        Self(serde_json::to_string(&(&start.id, machine, &start.spec.tmux)).unwrap_or_default())
    }

    pub fn lost(&self) -> Option<Warden> {
        wardens().get(self).cloned()
    }

    pub fn set_lost(&self, warden: Option<Warden>) {
        match warden {
            Some(warden) => wardens().insert(self.clone(), warden),
            None => wardens().remove(self),
        };
    }
}

fn wardens() -> MutexGuard<'static, BTreeMap<Address, Warden>> {
    static LOST: Mutex<BTreeMap<Address, Warden>> = Mutex::new(BTreeMap::new());
    LOST.lock().unwrap_or_else(PoisonError::into_inner)
}
