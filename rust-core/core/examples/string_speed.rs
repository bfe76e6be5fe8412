//! Times string similarity on two threads, for `make bench-strings`.
//!
//! Usage: `string_speed PAIRS SCORES`. PAIRS has two strings on each line, with a tab between.
//! Each line on standard input names a measure. The scores go to SCORES as doubles, and the answer
//! is the seconds. So the caller can take turns with its peers, and all meet the same noise.

use std::io::stdin;
use std::time::Instant;

use combwise_core::{Result, bail, similarity};

const THREADS: usize = 2;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, input, output] = &arguments[..] else { bail!("usage: string_speed PAIRS SCORES") };
    let text = std::fs::read_to_string(input)?;
    let pairs: Vec<_> = text.lines().filter_map(|line| line.split_once('\t')).collect();
    for request in stdin().lines() {
        let measure = match request?.as_str() {
            "levenshtein" => similarity::levenshtein,
            "jaro_winkler" => similarity::jaro_winkler,
            other => bail!("no measure {other}"),
        };
        let start = Instant::now();
        let mut scores = vec![[0; 8]; pairs.len()];
        let share = pairs.len().div_ceil(THREADS);
        std::thread::scope(|scope| {
            for (pairs, scores) in pairs.chunks(share).zip(scores.chunks_mut(share)) {
                scope.spawn(move || {
                    for ((a, b), score) in pairs.iter().zip(scores) {
                        *score = measure(a, b).to_ne_bytes();
                    }
                });
            }
        });
        let seconds = start.elapsed().as_secs_f64();
        std::fs::write(output, scores.as_flattened())?;
        println!("{seconds}");
    }
    Ok(())
}
