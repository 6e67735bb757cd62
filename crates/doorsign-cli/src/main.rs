//! The `doorsign` command.

fn main() -> std::process::ExitCode {
    let status = doorsign_cli::run(std::env::args_os());
    // The runtime is never shut down, so its tasks may still hold a store.
    #[cfg(feature = "sqlite")]
    doorsign_net::store::close_files_at_exit();
    status.into()
}
