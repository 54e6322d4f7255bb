//! What the host and a keeper say to each other: one [`Plan`], then [`Request`]s and [`Report`]s.

use borsh::{BorshDeserialize, BorshSerialize};

#[derive(BorshSerialize, BorshDeserialize)]
pub struct Plan {
    pub command: String,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    pub cwd: String,
    pub grace_ms: u32,
    /// Spare what a closed terminal window would spare.
    pub keep_descendants: bool,
    pub uid: Option<u32>,
    pub gid: Option<u32>,
}

#[derive(BorshSerialize, BorshDeserialize)]
pub enum Request {
    SignalForeground(i32),
    SignalLeader(i32),
    End,
}

#[derive(BorshSerialize, BorshDeserialize)]
pub enum Report {
    /// `born` tells this process from a later one with the same pid.
    Started {
        pid: i32,
        born: u64,
    },
    Failed(Failure),
    /// The answer to each request for a signal.
    Signalled,
    /// Sent only if descendants are slow to follow it.
    LeaderDied,
    /// `wait_status` is the leader's, unless it is among the survivors.
    Gone {
        wait_status: Option<i32>,
        survivors: Vec<i32>,
    },
}

#[derive(BorshSerialize, BorshDeserialize)]
pub struct Failure {
    pub errno: i32,
    pub culprit: Culprit,
}

#[derive(BorshSerialize, BorshDeserialize)]
pub enum Culprit {
    Cwd,
    /// The command is in none of PATH's directories.
    Lookup,
    /// This file would not run.
    File(String),
    /// The system has no process or descriptor to spare.
    System,
}

/// The bytes of one message. Messages delimit themselves.
pub fn encode(message: &impl BorshSerialize) -> Vec<u8> {
    borsh::to_vec(message).expect("writing to memory cannot fail")
}

/// Takes the first message off `received`, once all of it has arrived.
pub fn decode<T: BorshDeserialize>(received: &mut Vec<u8>) -> Option<T> {
    let mut rest = received.as_slice();
    let message = T::deserialize(&mut rest).ok()?;
    received.drain(..received.len() - rest.len());
    Some(message)
}
