//! Terminal sessions under stable ids.
//!
//! A **session** is an id. An **epoch** is one process under that id. Clients send
//! [`protocol::Command`]s, which only enqueue, and receive [`protocol::Message`]s in one order.
//!
//! One task owns each session, and all of them share one I/O thread. The task asks its
//! `lifecycle`, a state machine with no I/O and no clock, when to start, replace and give up. It
//! gets terminals from a `backend`, and passes their output on in batches, no faster than its
//! clients take them. A copy feeds the session's `screen`, on other threads when there is much of it.
//!
//! The [`daemon`] carries the same commands and messages over a socket, to a supervisor in a process of its own.
//!
//! Imports point one way: `node` → `daemon` → `supervisor` → `lifecycle`, `backend`, `screen` → the
//! vocabulary (`spec`, `event`, `error`, `protocol`, `utf8`).

mod backend;
pub mod daemon;
pub mod error;
pub mod event;
#[cfg(unix)]
mod executable;
mod lifecycle;
mod node;
pub mod protocol;
mod screen;
pub mod spec;
pub mod supervisor;
mod utf8;
