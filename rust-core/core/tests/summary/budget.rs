use std::sync::Arc;

use arrow_array::*;
use combwise_core::{ColumnProfile, Summary};
use rand::prelude::*;

use crate::{assert_close, summary};

const BUDGET: usize = 256 << 10;

/// Summarises parts within the budget, and merges their bytes, as a cluster would.
fn estimated(hive_type: &str, array: &dyn Array) -> ColumnProfile {
    let mut merged = Summary::new(&hive_type.parse().unwrap());
    for start in (0..array.len()).step_by(30_000) {
        let mut part = summary(hive_type, &array.slice(start, 30_000.min(array.len() - start)));
        part.fit(BUDGET);
        merged.merge(Summary::from_bytes(&part.to_bytes()).unwrap()).unwrap();
        merged.fit(BUDGET);
        assert!(merged.heap_size() <= BUDGET, "{}", merged.heap_size());
    }
    merged.profile("c").remove(0)
}

#[test]
fn estimates_stay_within_their_bounds() {
    const TRIALS: u64 = 20;
    let mut distinct_misses = 0;
    for seed in 0..TRIALS {
        let rng = &mut StdRng::seed_from_u64(seed);
        let mut values: Vec<i64> = (0..200_000)
            .map(|_| if rng.random_bool(0.1) { 7 } else { rng.random_range(0..400_000_i64).pow(2) })
            .collect();
        if seed % 2 == 0 {
            values.sort_unstable();
        }
        let array = Int64Array::from(values.clone());
        let (exact, found) = (crate::profile("bigint", &array), estimated("bigint", &array));
        let bounds = found.bounds.clone().unwrap();
        assert!(!found.exact && bounds.rank_error < 0.01);
        assert!((bounds.distinct_high as f64) < 1.01 * found.distinct.unwrap() as f64);
        distinct_misses += u64::from(
            !(bounds.distinct_low..=bounds.distinct_high).contains(&exact.distinct.unwrap()),
        );

        values.sort_unstable();
        let share = |below: usize| below as f64 / values.len() as f64;
        for quantile in &found.quantiles {
            let value: i64 = quantile.value.parse().unwrap();
            let (low, high) = (
                share(values.partition_point(|&v| v < value)),
                share(values.partition_point(|&v| v <= value)),
            );
            assert!(
                (low - bounds.rank_error..=high + bounds.rank_error).contains(&quantile.rank),
                "seed {seed}"
            );
        }
        assert_eq!(found.top[0].value, "7");
        assert!(
            (found.top[0].count..=found.top[0].count + bounds.count_error)
                .contains(&exact.top[0].count)
        );
        assert_eq!(
            (&found.min, &found.max, found.mean_length),
            (&exact.min, &exact.max, exact.mean_length)
        );
        assert_close(found.mean, exact.mean.unwrap());
        assert_close(found.stddev, exact.stddev.unwrap());
    }
    assert!(distinct_misses <= TRIALS / 10, "{distinct_misses} misses");
}

#[test]
fn an_estimate_never_exceeds_the_rows() {
    for offset in 0..8 {
        let found = estimated(
            "string",
            &StringArray::from_iter_values(
                (0..60_000).map(|n| format!("u{offset}-{n:05}@example.org")),
            ),
        );
        assert!((59_000..=60_000).contains(&found.distinct.unwrap()));
        assert_eq!(
            (found.bounds.unwrap().distinct_high.max(60_000), found.personal[0].count),
            (60_000, 60_000)
        );
        assert_eq!((found.shapes[0].count, found.top.len()), (60_000, 0));
    }
}

#[test]
fn only_the_largest_field_gives_way() {
    let column = |distinct: i64| {
        Arc::new(Int64Array::from_iter_values((0..100_000).map(|n| n % distinct * 1000)))
            as ArrayRef
    };
    let mut table = summary(
        "struct<many:bigint,few:bigint>",
        &StructArray::try_from(vec![("many", column(100_000)), ("few", column(20_000))]).unwrap(),
    );
    table.fit(1 << 20);
    assert!(table.heap_size() <= 1 << 20);
    assert_eq!(
        table.profile("t").iter().map(|part| part.exact).collect::<Vec<_>>(),
        [true, false, true]
    );
}

#[test]
fn a_summary_that_holds_little_is_tiny() {
    let mut one_row = summary("int", &Int32Array::from(vec![5]));
    assert!(one_row.heap_size() < 100 && one_row.to_bytes().len() < 20);
}
