//! macOS has neither `/proc` nor a subreaper.

mod process;
mod tree;

pub use process::Process;
pub use tree::Tree;
