//! Summaries and their profiles, through the public interface.
#![cfg(test)]

mod budget;
mod figures;
mod merging;
mod nested;
mod overlap;
mod stored;

use arrow_array::Array;
use combwise_core::{ColumnProfile, Summary};

fn summary(hive_type: &str, array: &dyn Array) -> Summary {
    let mut summary = Summary::new(&hive_type.parse().unwrap());
    for start in (0..array.len()).step_by(4096) {
        summary.add(&array.slice(start, 4096.min(array.len() - start))).unwrap();
    }
    summary
}

fn profile(hive_type: &str, array: &dyn Array) -> ColumnProfile {
    summary(hive_type, array).profile("c").remove(0)
}

fn counts(values: &[combwise_core::ValueCount]) -> Vec<(&str, u64)> {
    values.iter().map(|entry| (entry.value.as_str(), entry.count)).collect()
}

fn range(profile: &ColumnProfile) -> (&str, &str) {
    (profile.min.as_deref().unwrap(), profile.max.as_deref().unwrap())
}

#[track_caller]
fn assert_close(actual: Option<f64>, expected: f64) {
    let actual = actual.unwrap();
    assert!((actual - expected).abs() <= 1e-9 * expected.abs(), "{actual} is not {expected}");
}
