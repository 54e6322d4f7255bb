//! A pseudoconsole whose program runs in a job object.
//!
//! What only handles text is also built for the tests of other systems.

mod command_line;
mod lookup;

#[cfg(windows)]
mod console;
#[cfg(windows)]
mod job;
#[cfg(windows)]
mod launch;
#[cfg(windows)]
mod pipes;
#[cfg(windows)]
mod process;
#[cfg(windows)]
mod system;
#[cfg(windows)]
mod terminal;
#[cfg(windows)]
mod tree;

#[cfg(windows)]
pub use {launch::default_shell, terminal::start};
