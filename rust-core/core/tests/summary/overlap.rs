use std::collections::HashSet;

use arrow_array::*;
use combwise_core::{Interval, Overlap, Summary, ValueSet};
use rand::prelude::*;

use crate::summary;

fn set(hive_type: &str, array: &dyn Array) -> ValueSet {
    summary(hive_type, array).value_set().unwrap()
}

fn sketched(values: &[i64]) -> ValueSet {
    let mut merged = Summary::new(&"bigint".parse().unwrap());
    for part in values.chunks(25_000) {
        let mut part = summary("bigint", &Int64Array::from(part.to_vec()));
        part.fit(0);
        merged.merge(Summary::from_bytes(&part.to_bytes()).unwrap()).unwrap();
    }
    merged.value_set().unwrap()
}

#[test]
fn a_number_meets_only_its_shortest_spelling() {
    let decimals = Decimal64Array::from(vec![Some(500), Some(500), Some(550), Some(700), None])
        .with_precision_and_scale(9, 2)
        .unwrap();
    let texts = StringArray::from(vec!["5", "05", "5.50", "5.5", "7.00"]);
    let found = Overlap::between(&set("decimal(9,2)", &decimals), &set("string", &texts));
    assert_eq!((found.exact, found.shared, found.jaccard, found.dice), (true, 2, 2.0 / 6.0, 0.5));
    assert_eq!((found.left_in_right, found.right_in_left), (0.75, 0.4));
    let doubles = Float64Array::from(vec![5.5, 7.0, -0.0]);
    assert_eq!(
        Overlap::between(&set("double", &doubles), &set("decimal(9,2)", &decimals)).shared,
        2
    );
}

#[test]
fn exact_overlaps_equal_those_of_plain_sets() {
    for seed in 0..50 {
        let rng = &mut StdRng::seed_from_u64(seed);
        let mut column = || {
            let (rows, reach) = (
                *[0, 5, 300, 20_000].choose(rng).unwrap(),
                *[10, 1000, 50_000].choose(rng).unwrap(),
            );
            (0..rows).map(|_| rng.random_range(-reach..reach)).collect::<Vec<i64>>()
        };
        let (left, right) = (column(), column());
        let (a, b): (HashSet<_>, HashSet<_>) = (left.iter().collect(), right.iter().collect());
        let as_text = StringArray::from_iter_values(right.iter().map(i64::to_string));
        let found = Overlap::between(
            &set("bigint", &Int64Array::from(left.clone())),
            &set("string", &as_text),
        );
        let matched = left.iter().filter(|value| b.contains(value)).count();
        assert_eq!(found.shared as usize, a.intersection(&b).count());
        assert_eq!(found.left_in_right, matched as f64 / left.len().max(1) as f64);
    }
}

#[test]
fn estimated_overlaps_keep_their_bounds() {
    let mut misses = 0;
    for seed in 0..25 {
        let rng = &mut StdRng::seed_from_u64(seed);
        let shift = rng.random_range(0..100_000);
        let mut column = |start: i64| {
            (0..100_000)
                .map(|_| (start + rng.random_range(0..100_000) + seed as i64 * 999_999) * 1000)
                .collect::<Vec<_>>()
        };
        let (left, right) = (column(0), column(shift));
        let whole = |values: &Vec<i64>| set("bigint", &Int64Array::from(values.clone()));
        let (exact, found) = (
            Overlap::between(&whole(&left), &whole(&right)),
            Overlap::between(&sketched(&left), &sketched(&right)),
        );
        let bounds = found.bounds.unwrap();
        let outside = |Interval { low, high }, value| usize::from(!(low..=high).contains(&value));
        misses += outside(bounds.jaccard, exact.jaccard)
            + outside(bounds.left_in_right, exact.left_in_right);
        assert!(
            !found.exact
                && (found.jaccard - exact.jaccard).abs() < 0.05
                && bounds.jaccard.high - bounds.jaccard.low < 0.15
        );
    }
    assert!(misses <= 3, "{misses}");
}

#[test]
fn a_small_column_against_a_sketch_admits_that_it_cannot_tell() {
    let huge = sketched(&(0..300_000).map(|n| n * 1000).collect::<Vec<_>>());
    let found = Overlap::between(&set("bigint", &Int64Array::from(vec![1000, 2000, 3000])), &huge);
    assert_eq!(found.bounds.unwrap().left_in_right, Interval { low: 0.0, high: 1.0 });
}
