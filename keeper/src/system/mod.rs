//! What the keeper needs of the operating system. All of its `unsafe` is here.

#[cfg(any(target_os = "macos", test))]
mod lineage;
mod posix;

cfg_select! {
    target_os = "linux" => {
        mod linux;
        pub use linux::{Process, Tree};
    }
    target_os = "macos" => {
        mod macos;
        pub use macos::{Process, Tree};
    }
}

use std::collections::BTreeMap;

pub use posix::{Signals, close_stray_descriptors, fork_and_exec, next_dead_child};
use rustix::process::Signal;

/// What a process does on receiving a signal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Disposition {
    Default,
    Ignores,
    Handles,
}

impl Disposition {
    fn of(signal: Signal, ignored: u64, handled: u64) -> Self {
        let bit = 1 << (signal.as_raw() - 1);
        if ignored & bit != 0 {
            Self::Ignores
        } else if handled & bit != 0 {
            Self::Handles
        } else {
            Self::Default
        }
    }
}

pub fn with_descendants(processes: Vec<Process>, is_root: impl Fn(&Process) -> bool) -> Vec<Process> {
    let (mut found, rest): (Vec<_>, Vec<_>) = processes.into_iter().partition(is_root);
    let mut children = BTreeMap::<i32, Vec<Process>>::new();
    for process in rest {
        children.entry(process.parent).or_default().push(process);
    }
    let mut visited = 0;
    while let Some(&Process { pid, born, .. }) = found.get(visited) {
        // A child older than its parent was read before that pid was reused.
        found.extend(children.remove(&pid).into_iter().flatten().filter(|child| child.born >= born));
        visited += 1;
    }
    found
}
