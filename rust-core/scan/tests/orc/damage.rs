//! Truncations and changed bytes give an error or data: no panic, no hang, no large allocation.
//!
//! The samples hold every type. `SamplesTest` in `integration/orc` writes them with Java ORC.

use std::panic::catch_unwind;
use std::path::Path;

use rand::prelude::*;

use crate::read_columns;

/// For each sample. Set `COMBWISE_DAMAGE_ROUNDS` for a longer search.
const ROUNDS: u64 = 400;

fn samples() -> Vec<(String, Vec<u8>)> {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/orc/samples");
    let paths = directory.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let samples: Vec<_> =
        paths.map(|path| (path.display().to_string(), std::fs::read(path).unwrap())).collect();
    assert!(!samples.is_empty());
    samples
}

fn is_readable(bytes: &[u8]) -> bool {
    read_columns(bytes).is_ok_and(|columns| columns.iter().all(Result::is_ok))
}

#[test]
fn a_truncated_file_is_refused() {
    for (name, bytes) in samples() {
        assert!(is_readable(&bytes), "{name}");
        for length in (1..bytes.len()).step_by(61).chain(bytes.len() - 40..bytes.len()) {
            assert!(!is_readable(&bytes[..length]), "{name} cut to {length} bytes");
        }
    }
}

#[test]
fn changed_bytes_give_an_error_or_data() {
    let rounds = std::env::var("COMBWISE_DAMAGE_ROUNDS").map_or(ROUNDS, |n| n.parse().unwrap());
    for (name, bytes) in samples() {
        let outcomes = (0..rounds).map(|seed| {
            let damaged = damage(bytes.clone(), &mut StdRng::seed_from_u64(seed));
            catch_unwind(|| is_readable(&damaged)).unwrap_or_else(|_| panic!("{name}, seed {seed}"))
        });
        let refusals = outcomes.filter(|&readable| !readable).count();
        assert!(refusals > 0, "the damage never reached {name}'s data");
    }
}

fn damage(mut bytes: Vec<u8>, random: &mut StdRng) -> Vec<u8> {
    for _ in 0..*[1, 1, 3, 20].choose(random).unwrap() {
        let start = random.random_range(0..bytes.len());
        let end = bytes.len().min(start + random.random_range(1..20));
        match random.random_range(0..5) {
            0 => bytes[start] ^= 1 << random.random_range(0..8),
            1 => bytes[start..end].fill(*[0, 0x7f, 0x80, 0xff].choose(random).unwrap()),
            2 => random.fill(&mut bytes[start..end]),
            _ => bytes[start] = random.random(),
        }
    }
    bytes
}
