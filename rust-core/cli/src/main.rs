//! The `combwise` command.

mod allocator;
mod arguments;
mod catalog;
mod commands;
mod metastore;
mod narrowing;
mod output;
mod progress;
mod report;
mod sources;

use std::process::ExitCode;
use std::sync::OnceLock;

use clap::Parser;

use arguments::{Arguments, Command};
use report::printable;

const FINDING_STATUS: u8 = 1;
const ERROR_STATUS: u8 = 2;

/// How a command that ran to its end went.
enum Ending {
    Done,
    /// A difference was found, or a check failed.
    Finding,
    /// These failures did not stop the rest of the work.
    Errors(Vec<String>),
}

fn main() -> ExitCode {
    // A panic that a reader catches is reported as damage. Only one that gets here is shown.
    static PANIC: OnceLock<String> = OnceLock::new();
    std::panic::set_hook(Box::new(|panic| _ = PANIC.set(panic.to_string())));
    allocator::configure();
    let arguments = Arguments::parse();
    match std::panic::catch_unwind(|| run(&arguments)) {
        Ok(Ok(Ending::Done)) => return ExitCode::SUCCESS,
        Ok(Ok(Ending::Finding)) => return ExitCode::from(FINDING_STATUS),
        Ok(Ok(Ending::Errors(errors))) => {
            errors.iter().for_each(|error| tell(&format!("error: {error}")))
        }
        Ok(Err(error)) => tell(&format!("error: {error}")),
        Err(_) => tell(&format!(
            "error: a fault in Combwise itself: {}",
            PANIC.get().map_or("", String::as_str)
        )),
    }
    ExitCode::from(ERROR_STATUS)
}

fn run(arguments: &Arguments) -> combwise_core::Result<Ending> {
    let threads = arguments.threads.map_or(0, usize::from);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(combwise_core::Error::new)?.install(|| match &arguments.command {
        Command::Profile(profile) => commands::profile(profile, arguments.memory).map(Ending::with),
        Command::Joins(joins) => commands::joins(joins, arguments.memory).map(Ending::with),
        Command::Unions(unions) => commands::unions(unions, arguments.memory).map(Ending::with),
        Command::Cat(cat) => commands::cat(cat).map(|()| Ending::Done),
        Command::Atlas(command) => catalog::atlas(command),
        Command::Catalog(command) => catalog::look(command),
        Command::Doctor(doctor) => catalog::doctor(doctor),
    })
}

impl Ending {
    fn with(errors: Vec<String>) -> Self {
        if errors.is_empty() { Self::Done } else { Self::Errors(errors) }
    }
}

/// Messages go to standard error. They quote the data, which must not steer the terminal.
fn tell(message: &str) {
    eprintln!("{}", printable(message));
}
