//! A progress bar on standard error, if that is a terminal.

use std::time::Duration;

use combwise_jobs::Progress;
use indicatif::{ProgressBar, ProgressStyle};

pub struct Bar(ProgressBar);

impl Bar {
    pub fn new(wanted: bool) -> Self {
        let bar = if wanted { ProgressBar::no_length() } else { ProgressBar::hidden() };
        Self(bar)
    }

    /// For a step whose length is unknown.
    pub fn waiting<T>(&self, step: &str, work: impl FnOnce() -> T) -> T {
        self.spin(step);
        work()
    }

    pub fn spin(&self, step: &str) {
        self.show(step, "{spinner} {msg} {elapsed}");
    }

    pub fn reach(&self, position: u64, message: String) {
        self.0.set_position(position);
        self.0.set_message(message);
    }

    fn show(&self, step: &str, template: &str) {
        if self.0.is_hidden() {
            return;
        }
        self.0.set_style(
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()),
        );
        self.0.set_message(crate::report::printable(step));
        self.0.reset();
        self.0.enable_steady_tick(Duration::from_millis(150));
    }
}

impl Progress for Bar {
    fn start(&self, step: &str, total: u64) {
        self.0.set_length(total);
        self.show(step, "{msg} {wide_bar} {percent:>3}% {eta} left");
    }

    fn advance(&self, units: u64) {
        self.0.inc(units);
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
