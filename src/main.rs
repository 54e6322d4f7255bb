//! The `ptyvisor` executable: the daemon, and the command that looks inside it.

mod cli;

fn main() -> std::process::ExitCode {
    cli::main()
}
