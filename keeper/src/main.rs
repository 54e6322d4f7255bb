use std::process::ExitCode;

fn main() -> ExitCode {
    #[cfg(unix)]
    if ptyvisor_keeper::serve().is_ok() {
        return ExitCode::SUCCESS;
    }
    ExitCode::FAILURE
}
