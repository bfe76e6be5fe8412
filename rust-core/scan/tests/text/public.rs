//! Finds the public data sets, which are not part of a checkout.

use std::io::Write;
use std::path::{Path, PathBuf};

/// The harness hides `eprintln!` in a test that passes.
pub fn say_skipped(reason: &str) {
    std::io::stderr().write_all(format!("SKIPPED a test: {reason}\n").as_bytes()).unwrap();
}

pub fn public_file(set: &str, name: &str) -> Option<PathBuf> {
    let beside = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data");
    let data = std::env::var_os("COMBWISE_TEST_DATA").map_or(beside, PathBuf::from);
    let path = data.join(set).join(name);
    if !path.exists() {
        say_skipped(&format!("{} is absent; set COMBWISE_TEST_DATA", path.display()));
    }
    path.exists().then_some(path)
}
