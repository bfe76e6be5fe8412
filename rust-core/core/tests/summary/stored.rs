use std::sync::Arc;

use arrow_array::*;
use combwise_core::Summary;
use rand::prelude::*;

use crate::{counts, range, summary};

fn table(rows: i64) -> Summary {
    let numbers: ArrayRef =
        Arc::new(Float64Array::from_iter_values((0..rows).map(|n| n as f64 / 4.0)));
    let texts: ArrayRef = Arc::new(StringArray::from_iter(
        (0..rows).map(|n| (n > 0).then(|| format!("v{}", n % 2 * n))),
    ));
    summary(
        "struct<n:double,t:string>",
        &StructArray::try_from(vec![("n", numbers), ("t", texts)]).unwrap(),
    )
}

fn sketched_table() -> Summary {
    let mut summary = table(20_000);
    summary.fit(0);
    summary
}

/// These files were written by version 1 of the format. They are never regenerated.
#[test]
fn stored_summaries_still_open() {
    let exact = include_bytes!("golden/exact-v1.bin");
    assert_eq!(table(5).to_bytes(), exact);
    let parts = Summary::from_bytes(exact).unwrap().profile("c");
    assert_eq!(
        (range(&parts[1]), counts(&parts[2].top)),
        (("0.0", "1.0"), vec![("v0", 2), ("v1", 1), ("v3", 1)])
    );

    let mut sketched = Summary::from_bytes(include_bytes!("golden/sketched-v1.bin")).unwrap();
    // The same values again must add no distinct ones, which shows that hashing has not changed.
    let before = sketched.clone().profile("c");
    sketched.merge(sketched_table()).unwrap();
    let after = sketched.profile("c");
    assert_eq!(
        (before[1].exact, range(&before[1]), before[1].mean),
        (false, ("0.0", "4999.75"), Some(2499.875))
    );
    assert_eq!(
        (after[2].distinct, after[2].rows, after[2].max_length),
        (before[2].distinct, 40_000, Some(6))
    );
    assert!(after[1].distinct.unwrap().abs_diff(20_000) < 200);
}

#[test]
fn foreign_bytes_are_refused_with_the_cause() {
    let good = table(5).to_bytes();
    let newer = [b"CWS\x09", &good[4..]].concat();
    for (bytes, cause) in [
        (&b""[..], "not a Combwise summary"),
        (b"PAR1 and more", "not a Combwise summary"),
        (&newer, "format version 9"),
        (&good[..good.len() - 1], "checksum"),
    ] {
        let message = Summary::from_bytes(bytes).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn changed_bytes_with_a_mended_checksum_never_panic() {
    let rng = &mut StdRng::seed_from_u64(1);
    let mut refused = 0;
    for (mut original, trials) in [(table(30), 4000), (sketched_table(), 1500)] {
        let bytes = original.to_bytes();
        for _ in 0..trials {
            let mut body = bytes[..bytes.len() - 4].to_vec();
            let reach = if rng.random() { body.len() } else { 250.min(body.len()) };
            for _ in 0..rng.random_range(1..4) {
                body[rng.random_range(4..reach)] = rng.random();
            }
            body.extend(crc32fast::hash(&body).to_le_bytes());
            let Ok(mut summary) = Summary::from_bytes(&body) else {
                refused += 1;
                continue;
            };
            summary.clone().profile("c");
            if summary.merge(original.clone()).is_ok() {
                assert_eq!(summary.profile("c")[0].rows, 2 * original.rows());
            }
        }
    }
    assert!(refused > 1000, "{refused}");
}
