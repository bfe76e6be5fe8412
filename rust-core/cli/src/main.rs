//! The `combwise` command.

mod allocator;
mod arguments;
mod commands;
mod output;
mod progress;
mod report;

use std::process::ExitCode;
use std::sync::OnceLock;

use clap::Parser;

use arguments::{Arguments, Command};
use report::printable;

const ERROR_STATUS: u8 = 2;

fn main() -> ExitCode {
    // A panic that a reader catches is reported as damage. Only one that gets here is shown.
    static PANIC: OnceLock<String> = OnceLock::new();
    std::panic::set_hook(Box::new(|panic| _ = PANIC.set(panic.to_string())));
    allocator::configure();
    let arguments = Arguments::parse();
    match std::panic::catch_unwind(|| run(&arguments)) {
        Ok(Ok(errors)) if errors.is_empty() => return ExitCode::SUCCESS,
        Ok(Ok(errors)) => errors.iter().for_each(|error| tell(&format!("error: {error}"))),
        Ok(Err(error)) => tell(&format!("error: {error}")),
        Err(_) => tell(&format!(
            "error: a fault in Combwise itself: {}",
            PANIC.get().map_or("", String::as_str)
        )),
    }
    ExitCode::from(ERROR_STATUS)
}

/// Returns the failures that did not stop the rest of the work.
fn run(arguments: &Arguments) -> combwise_core::Result<Vec<String>> {
    let threads = arguments.threads.map_or(0, usize::from);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(combwise_core::Error::new)?.install(|| match &arguments.command {
        Command::Profile(profile) => commands::profile(profile, arguments.memory),
        Command::Joins(joins) => commands::joins(joins, arguments.memory),
        Command::Unions(unions) => commands::unions(unions, arguments.memory),
        Command::Cat(cat) => commands::cat(cat).map(|()| Vec::new()),
    })
}

/// Messages go to standard error. They quote the data, which must not steer the terminal.
fn tell(message: &str) {
    eprintln!("{}", printable(message));
}
