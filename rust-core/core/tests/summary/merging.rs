use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::types::Int32Type;
use arrow_array::*;
use combwise_core::Summary;
use rand::prelude::*;

use crate::{assert_close, counts, profile, range, summary};

/// Integers that reach the dense window, the sorted run, or first one and then the other.
fn random_integers(rng: &mut StdRng) -> Vec<Option<i64>> {
    let rows = *[0, 1, 70, 3000, 50_000].choose(rng).unwrap();
    let (style, null_share) = (rng.random_range(0..7), *[0.0, 0.05, 0.9].choose(rng).unwrap());
    let value = |row: i64| {
        let value = match style {
            0 => rng.random_range(-5..5),
            1 => rng.random_range(1_000_000..1_200_000),
            2 => row * 3,
            3 => -row,
            4 => rng.random(),
            5 => rng.random_range(-40..40) << 50,
            _ if rng.random_bool(0.0001) => *[i64::MIN, i64::MAX].choose(rng).unwrap(),
            _ => rng.random_range(0..row + 1),
        };
        (!rng.random_bool(null_share)).then_some(value)
    };
    (0..rows).map(value).collect()
}

fn as_each_type(values: &[Option<i64>]) -> Vec<(&'static str, ArrayRef)> {
    let each = || values.iter().copied();
    let wide = each().map(|value| value.map(|value| i128::from(value) << 20));
    let floats = each().map(|value| value.map(|value| value as f64 / (value % 7) as f64));
    let texts: Vec<_> = each()
        .map(|value| {
            value.map(|value| format!("{}{}", ["a", "A", " é"][value as usize % 3], value / 9))
        })
        .collect();
    let lists = each().map(|value| {
        value.map(|value| (0..value & 3).map(move |n| Some((value + n % 2 - value % 2) as i32)))
    });
    let integers: ArrayRef = Arc::new(Int64Array::from(values.to_vec()));
    let text: ArrayRef = Arc::new(StringArray::from(texts.clone()));
    vec![
        ("bigint", integers.clone()),
        (
            "decimal(38,4)",
            Arc::new(Decimal128Array::from_iter(wide).with_precision_and_scale(38, 4).unwrap()),
        ),
        ("double", Arc::new(Float64Array::from_iter(floats))),
        ("timestamp", Arc::new(TimestampMicrosecondArray::from(values.to_vec()))),
        (
            "boolean",
            Arc::new(BooleanArray::from_iter(
                each().map(|value| value.map(|value| value % 2 == 0)),
            )),
        ),
        ("string", text.clone()),
        (
            "string",
            Arc::new(DictionaryArray::<Int32Type>::from_iter(texts.iter().map(Option::as_deref))),
        ),
        ("array<int>", Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>(lists))),
        (
            "struct<a:bigint,b:string>",
            Arc::new(StructArray::try_from(vec![("a", integers), ("b", text)]).unwrap()),
        ),
    ]
}

#[test]
fn any_split_merged_in_any_order_equals_one_pass() {
    for seed in 0..40 {
        let rng = &mut StdRng::seed_from_u64(seed);
        for (hive_type, array) in as_each_type(&random_integers(rng)) {
            let mut cuts: Vec<usize> =
                (0..rng.random_range(0..9)).map(|_| rng.random_range(0..=array.len())).collect();
            cuts.extend([0, array.len()]);
            cuts.sort_unstable();
            let mut parts: Vec<Summary> = cuts
                .windows(2)
                .map(|cut| summary(hive_type, &array.slice(cut[0], cut[1] - cut[0])))
                .collect();
            while parts.len() > 1 {
                parts.shuffle(rng);
                let mut part = parts.pop().unwrap();
                match rng.random_range(0..3) {
                    0 => part = Summary::from_bytes(&part.to_bytes()).unwrap(),
                    1 => part.compact(),
                    _ => {}
                }
                parts[0].merge(part).unwrap();
            }
            let (mut merged, mut whole) = (parts.remove(0), summary(hive_type, &array));
            assert!(merged.to_bytes() == whole.to_bytes(), "seed {seed}, {hive_type}");
            assert_eq!(merged.profile("c"), whole.profile("c"), "seed {seed}, {hive_type}");
        }
    }
}

#[test]
fn figures_equal_those_of_the_sorted_rows() {
    for seed in 0..60 {
        let values = random_integers(&mut StdRng::seed_from_u64(seed));
        let found = profile("bigint", &Int64Array::from(values.clone()));
        let mut sorted: Vec<i64> = values.iter().flatten().copied().collect();
        sorted.sort_unstable();
        let mut by_value = BTreeMap::new();
        sorted.iter().for_each(|&value| *by_value.entry(value).or_insert(0) += 1);
        assert_eq!(
            (found.nulls, found.distinct),
            ((values.len() - sorted.len()) as u64, Some(by_value.len() as u64))
        );
        if sorted.len() < 2 {
            continue;
        }
        assert_eq!(
            range(&found),
            (&*sorted[0].to_string(), &*sorted[sorted.len() - 1].to_string())
        );
        let rows = sorted.len() as f64;
        let mean = sorted.iter().map(|&value| i128::from(value)).sum::<i128>() as f64 / rows;
        assert_close(found.mean, mean);
        assert_close(
            found.stddev,
            (sorted.iter().map(|&value| (value as f64 - mean).powi(2)).sum::<f64>() / (rows - 1.0))
                .sqrt(),
        );
        assert_close(
            found.mean_length,
            sorted.iter().map(|value| value.to_string().len() as f64).sum::<f64>() / rows,
        );
        for quantile in &found.quantiles {
            let percent = (quantile.rank * 100.0).round() as usize;
            assert_eq!(
                quantile.value,
                sorted[(sorted.len() * percent).div_ceil(100) - 1].to_string()
            );
        }
        let below = |edge: &str| sorted.partition_point(|&value| value < edge.parse().unwrap());
        for (at, bin) in found.histogram.iter().enumerate() {
            let end = if at + 1 == found.histogram.len() { sorted.len() } else { below(&bin.high) };
            assert_eq!(bin.count as usize, end - below(&bin.low), "seed {seed}");
        }
        let mut top: Vec<(i64, u64)> = by_value.into_iter().collect();
        top.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        top.truncate(10);
        assert_eq!(
            found
                .top
                .iter()
                .map(|entry| (entry.value.parse().unwrap(), entry.count))
                .collect::<Vec<_>>(),
            top
        );
    }
}

#[test]
fn numbers_of_different_types_merge_by_value() {
    let decimals = Decimal32Array::from(vec![500, 550]).with_precision_and_scale(5, 2).unwrap();
    let mut merged = summary("int", &Int32Array::from(vec![5, 7]));
    merged.merge(summary("decimal(5,2)", &decimals)).unwrap();
    merged.merge(summary("void", &NullArray::new(2))).unwrap();
    let found = merged.profile("c").remove(0);
    assert_eq!((found.type_name.as_str(), found.rows, found.nulls), ("decimal(12,2)", 6, 2));
    assert_eq!(counts(&found.top), [("5.00", 2), ("5.50", 1), ("7.00", 1)]);
}

#[test]
fn a_field_that_one_side_lacks_is_null_in_its_rows() {
    let one = |name: &str, rows| {
        StructArray::try_from(vec![(name, Arc::new(Int32Array::from_value(1, rows)) as ArrayRef)])
            .unwrap()
    };
    let mut merged = summary("struct<a:int>", &one("a", 2));
    merged.merge(summary("struct<b:int>", &one("b", 3))).unwrap();
    let found: Vec<_> =
        merged.profile("s").into_iter().map(|part| (part.name, part.rows, part.nulls)).collect();
    assert_eq!(found, [("s".into(), 5, 0), ("s.a".into(), 5, 3), ("s.b".into(), 5, 2)]);
}

#[test]
fn types_that_do_not_merge_are_named() {
    let error = summary("date", &NullArray::new(1))
        .merge(summary("string", &NullArray::new(1)))
        .unwrap_err();
    assert_eq!(error.to_string(), "the summaries do not merge: no type holds both date and string");
}
