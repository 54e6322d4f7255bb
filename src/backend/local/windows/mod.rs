//! A pseudoconsole whose program runs in a job object.
//!
//! What only handles text is also built for the tests of other systems.

mod command_line;
mod lookup;

cfg_select! {
    windows => {
        mod console;
        mod job;
        mod launch;
        mod pipes;
        mod process;
        mod system;
        mod terminal;
        mod tree;

        pub use {launch::default_shell, terminal::start};
    }
    _ => {}
}
