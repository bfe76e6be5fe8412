use std::sync::Arc;

use arrow_array::*;
use combwise_core::{Comoments, HiveType};

use crate::{assert_close, counts, profile, range};

#[test]
fn nan_and_infinities_are_counted_apart() {
    let values = [2.0, 4.0, f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -0.0];
    let found = profile("double", &Float64Array::from(values.to_vec()));
    assert_eq!((found.nans, found.infinities, found.distinct), (Some(2), Some(2), Some(6)));
    assert_eq!((range(&found), found.mean), (("0.0", "4.0"), Some(1.5)));
    assert_eq!(found.histogram.iter().map(|bin| bin.count).sum::<u64>(), 4);
}

#[test]
fn extreme_doubles_neither_overflow_nor_vanish() {
    for unit in [5e307, 1e-300, 5e-324] {
        let found = profile("double", &Float64Array::from(vec![-unit, unit, 3.0 * unit]));
        assert_close(found.mean, unit);
        assert_close(found.stddev, 2.0 * unit);
        assert!((1..=21).contains(&found.histogram.len()));
    }
}

#[test]
fn large_whole_numbers_keep_their_low_digits() {
    let nines = 10_i128.pow(38) - 1;
    let decimals =
        |values: Vec<i128>| Decimal128Array::from(values).with_precision_and_scale(38, 0).unwrap();
    let close = profile("decimal(38,0)", &decimals(vec![nines, nines - 1, nines - 2]));
    assert_eq!(
        (close.distinct, close.stddev, close.max.unwrap()),
        (Some(3), Some(1.0), nines.to_string())
    );
    let opposite = profile("decimal(38,0)", &decimals(vec![-nines, nines, 3]));
    assert_eq!((opposite.mean, opposite.max_length), (Some(1.0), Some(39)));
    assert_close(opposite.stddev, 1e38);
}

#[test]
fn timestamps_span_the_years_1_to_9999_in_nanoseconds() {
    let nanos = vec![-62_135_596_800_000_000_000, 1, 253_402_300_799_999_999_999];
    let found = profile(
        "timestamp",
        &Decimal128Array::from(nanos).with_precision_and_scale(38, 9).unwrap(),
    );
    assert_eq!(range(&found), ("0001-01-01 00:00:00", "9999-12-31 23:59:59.999999999"));
    assert_eq!(
        (found.quantiles[3].value.as_str(), found.mean),
        ("1970-01-01 00:00:00.000000001", None)
    );
}

#[test]
fn text_is_measured_in_characters() {
    let found = profile(
        "string",
        &StringArray::from(vec![Some("João"), Some(""), None, Some("AB-12"), Some("XY-99")]),
    );
    assert_eq!(
        (found.empties, found.filled, found.distinct_share),
        (Some(1), Some(0.6), Some(1.0))
    );
    assert_eq!(
        (found.min_length, found.mean_length, found.max_length),
        (Some(0), Some(3.5), Some(5))
    );
    assert_eq!(counts(&found.shapes), [("AA-99", 2), ("Aaaa", 1)]);
}

#[test]
fn spellings_that_differ_by_case_or_spaces_are_grouped() {
    let found = profile(
        "string",
        &StringArray::from(vec!["SP", "SP", "Sp", "sp ", "RJ", "São\u{a0}Paulo", "SÃO PAULO"]),
    );
    let groups: Vec<_> = found.spellings.iter().map(|group| counts(&group.values)).collect();
    assert_eq!(
        groups,
        [vec![("SP", 2), ("Sp", 1), ("sp ", 1)], vec![("SÃO PAULO", 1), ("São\u{a0}Paulo", 1)]]
    );
}

#[test]
fn text_says_what_it_holds() {
    let found =
        profile("string", &StringArray::from(vec!["1", "22", "2024-01-31", "a@example.org", ""]));
    let holds: Vec<_> =
        found.holds.iter().chain(&found.personal).map(|found| (found.kind, found.share)).collect();
    assert_eq!(holds, [("integer", 0.5), ("date", 0.25), ("email", 0.25)]);
}

#[test]
fn bytes_that_are_not_text_stay_distinct() {
    let bytes = BinaryArray::from(vec![&[0xFF_u8, 0][..], &[0xFE, 0], &[]]);
    assert_eq!(range(&profile("binary", &bytes)), ("", "ff00"));
    assert_eq!(profile("string", &bytes).distinct, Some(3));
}

#[test]
fn booleans_count_trues_and_falses() {
    let found =
        profile("boolean", &BooleanArray::from(vec![Some(true), Some(true), Some(false), None]));
    assert_eq!((found.trues, found.falses, range(&found)), (Some(2), Some(1), ("false", "true")));
}

#[test]
fn a_dictionary_of_numbers_counts_as_its_values() {
    let values = Arc::new(Float64Array::from(vec![Some(-0.0), Some(0.0), None, Some(9.0)]));
    let found = profile(
        "double",
        &DictionaryArray::new(Int32Array::from(vec![Some(0), Some(1), Some(2), None]), values),
    );
    assert_eq!((found.nulls, counts(&found.top)), (2, vec![("0.0", 2)]));
}

#[test]
fn no_rows_give_no_figures() {
    let found = profile("int", &Int32Array::from(Vec::<i32>::new()));
    assert_eq!(
        (found.distinct, found.filled, found.min, found.mean, found.exact),
        (Some(0), None, None, None, true)
    );
}

#[test]
fn correlations_use_the_rows_that_both_columns_have() {
    let huge = 1 << 60;
    let columns: [ArrayRef; 3] = [
        Arc::new(Int64Array::from(vec![
            Some(huge + 1),
            Some(huge + 2),
            None,
            Some(huge + 3),
            Some(huge + 4),
            Some(huge),
        ])),
        Arc::new(Float64Array::from(vec![1.0, 3.0, 50.0, 2.0, 4.0, f64::NAN])),
        Arc::new(Float64Array::from(vec![0.1; 6])),
    ];
    let types = [&HiveType::BigInt, &HiveType::Double, &HiveType::Double];
    let mut total = Comoments::new(3);
    for start in [0, 3] {
        let mut part = Comoments::new(3);
        part.add(&columns.clone().map(|array| array.slice(start, 3)), &types).unwrap();
        total.merge(&part);
    }
    let pairs: Vec<_> = total.correlations().collect();
    assert_close(pairs[0].r, 0.8);
    assert_eq!((pairs[0].rows, pairs[1].r, pairs[2].r), (4, None, None));
}

#[test]
fn a_correlation_survives_far_values_in_rows_that_the_pair_lacks() {
    let x = Int64Array::from_iter_values((0..200).map(|n| if n < 100 { 999_999_999 } else { n }));
    let y = Int64Array::from_iter((0..200).map(|n| (n >= 100).then_some(2 * n)));
    let mut comoments = Comoments::new(2);
    comoments.add(&[Arc::new(x), Arc::new(y)], &[&HiveType::BigInt; 2]).unwrap();
    assert_close(comoments.correlations().next().unwrap().r, 1.0);
}
