//! The `doorsign` command.

fn main() -> std::process::ExitCode {
    doorsign_cli::run(std::env::args_os()).into()
}
