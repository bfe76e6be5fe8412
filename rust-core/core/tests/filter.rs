//! The filter language. `WhereTest` compares its results with Hive's.
#![cfg(test)]

use std::sync::Arc;

use arrow_array::{ArrayRef, DictionaryArray, Int32Array, StringArray};
use combwise_core::buckets::{BucketHash, Bucketing};
use combwise_core::filter::{Filter, Predicate};
use combwise_core::{Field, HiveType, Result};
use rand::prelude::*;

fn columns() -> Vec<Field> {
    let row = "struct<i:int,s:string,date:date,`a``b c`:double,list:array<int>>".parse();
    let Ok(HiveType::Struct(fields)) = row else { unreachable!() };
    fields
}

fn bind(text: &str) -> Result<Predicate> {
    text.parse::<Filter>()?.bind(&columns())
}

fn rows(text: &str, arrays: &[ArrayRef]) -> Vec<usize> {
    let passes = bind(text).unwrap().evaluate(arrays[0].len(), &|at| arrays.get(at).cloned());
    passes.unwrap().set_indices().collect()
}

#[test]
fn what_is_outside_the_language_is_named() {
    for (text, cause) in [
        (" ", "empty"),
        ("j = 1", "no column j; the columns are i, s"),
        ("i + 1 = 2", "the operator +"),
        ("upper(s) = 'A'", "the function upper"),
        ("s RLIKE 'a'", "unexpected RLIKE at Line: 1, Column: 3"),
        ("i = 1; DROP TABLE t", "unexpected ;"),
        ("i = 1 AND", "found: EOF"),
        ("s = 'open", "Unterminated"),
        ("s = 'O''Brien'", r"as \'"),
        (r"s = '\ud83d'", "surrogate"),
        ("i = 'five'", "column i: 'five' is not a number"),
        ("date = '2023-02-29'", "is not a date"),
        ("date = 2024-01-31", "the operator -"),
        ("date > 5", "date cannot be compared with a number"),
        ("i", "int cannot be compared with boolean"),
        ("list = 1", "array<int> cannot be compared"),
        ("i.x = 1", "int has no fields"),
        ("CAST(i AS string) = '1'", "only a string constant"),
    ] {
        let message = bind(text).unwrap_err().to_string();
        assert!(message.contains(cause), "{text}: {message}");
    }
    bind("date = DATE '2024-01-31' and `a``b c` < -1.5E3d -- a comment").unwrap();
}

/// A JVM's threads have such a stack.
#[test]
fn long_and_deep_filters_fit_a_small_stack() {
    let check = || {
        let list: Vec<String> = (0..20_000).map(|item| (-2 * item).to_string()).collect();
        let values = [Arc::new(Int32Array::from(vec![-3, -4, 2])) as ArrayRef];
        assert_eq!(rows(&format!("i IN ({})", list.join(", ")), &values), [1]);
        assert_eq!(rows(&format!("{}i = 2", "i = 7 OR ".repeat(1600)), &values), [2]);
        assert_eq!(rows(&format!("{}i = 2{}", "(".repeat(60), ")".repeat(60)), &values), [2]);
        for (text, cause) in [
            ("(".repeat(1000), "64 levels"),
            ("NOT ".repeat(1000), "64 levels"),
            ("NOT (".repeat(30), "EOF"),
            ("f(".repeat(30), "EOF"),
            (format!("i{}", "+1".repeat(4900)), "the operator +"),
            (format!("i{}", "-1".repeat(100_000)), "5000 words"),
            (" ".repeat(2 << 20), "1 MiB"),
        ] {
            let message = bind(&text).unwrap_err().to_string();
            assert!(message.contains(cause), "{text:.20}: {message}");
        }
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(check).unwrap().join().unwrap();
}

fn is_like(text: &[char], pattern: &[char]) -> bool {
    match pattern {
        [] => text.is_empty(),
        ['%', rest @ ..] => (0..=text.len()).any(|skipped| is_like(&text[skipped..], rest)),
        [next, rest @ ..] => {
            text.first().is_some_and(|first| [*first, '_'].contains(next))
                && is_like(&text[1..], rest)
        }
    }
}

#[test]
fn like_agrees_with_its_definition_in_every_form_of_array() {
    let mut random = StdRng::seed_from_u64(1);
    let mut word = |letters: &[char]| -> Vec<char> {
        (0..random.random_range(0..7)).map(|_| *letters.choose(&mut random).unwrap()).collect()
    };
    let texts: Vec<_> = (0..200).map(|_| word(&['a', 'b', '日'])).collect();
    let plain: ArrayRef =
        Arc::new(StringArray::from_iter_values(texts.iter().map(String::from_iter)));
    let coded = DictionaryArray::new(Int32Array::from_iter_values(0..200), plain.clone());
    for _ in 0..500 {
        let pattern = word(&['a', 'b', '日', '%', '%', '_']);
        for array in [plain.clone(), Arc::new(coded.clone()), Arc::new(coded.slice(0, 70))] {
            for (operator, wanted) in [("LIKE", true), ("NOT LIKE", false)] {
                let text = format!("s {operator} '{}'", String::from_iter(&pattern));
                let expected =
                    (0..array.len()).filter(|&at| is_like(&texts[at], &pattern) == wanted);
                assert_eq!(
                    rows(&text, &[array.clone(), array.clone()]),
                    Vec::from_iter(expected),
                    "{text}"
                );
            }
        }
    }
}

/// A random condition on `i`, with its truth for each of `values`.
fn condition(
    random: &mut StdRng,
    values: &[Option<i32>],
    depth: u32,
) -> (String, Vec<Option<bool>>) {
    let and = |a: Option<bool>, b: Option<bool>| match (a, b) {
        (Some(false), _) | (_, Some(false)) => Some(false),
        _ => a.and(b),
    };
    let not = |truth: Option<bool>| truth.map(|truth| !truth);
    let n = random.random_range(0..6);
    let leaf = |text: String, test: &dyn Fn(Option<i32>) -> Option<bool>| {
        (text, values.iter().copied().map(test).collect())
    };
    match random.random_range(0..if depth == 0 { 5 } else { 12 }) {
        0 => leaf(format!("i < {n}"), &|i| Some(i? < n)),
        1 => leaf(format!("i = {n}"), &|i| Some(i? == n)),
        2 => leaf(format!("i <=> {n}"), &|i| Some(i == Some(n))),
        3 => leaf(format!("i IN ({n}, NULL)"), &|i| (i? == n).then_some(true)),
        4 => leaf("i IS NULL".to_owned(), &|i| Some(i.is_none())),
        kind => {
            let [(a, first), (b, second)] = [(); 2].map(|()| condition(random, values, depth - 1));
            let pairs = first.into_iter().zip(second);
            match kind % 3 {
                0 => (format!("NOT ({a})"), pairs.map(|(a, _)| not(a)).collect()),
                1 => (format!("({a} AND {b})"), pairs.map(|(a, b)| and(a, b)).collect()),
                _ => (
                    format!("({a} OR {b})"),
                    pairs.map(|(a, b)| not(and(not(a), not(b)))).collect(),
                ),
            }
        }
    }
}

#[test]
fn logic_has_three_values() {
    let values: Vec<_> = (0..6).map(Some).chain([None]).collect();
    let arrays = [Arc::new(Int32Array::from(values.clone())) as ArrayRef];
    let mut random = StdRng::seed_from_u64(2);
    for _ in 0..2000 {
        let (text, truths) = condition(&mut random, &values, 4);
        let expected = (0..values.len()).filter(|&at| truths[at] == Some(true));
        assert_eq!(rows(&text, &arrays), Vec::from_iter(expected), "{text}");
    }
}

#[test]
fn buckets_are_chosen_only_for_listed_keys() {
    let by = |column| Bucketing { columns: vec![column], count: 4, version: BucketHash::HiveV1 };
    let buckets =
        |column, text| by(column).matching(&bind(text).unwrap(), &columns()).map(Vec::from_iter);
    assert_eq!(buckets(0, "i IN (5, 9, -1) AND s > 'a'"), Some(vec![1, 3]));
    assert_eq!(buckets(0, "i = 6 OR i IS NULL"), Some(vec![0, 2]));
    assert_eq!(buckets(0, "i = 6 OR s = 'a'"), None);
    assert_eq!(buckets(0, "i <> 6"), None);
    assert_eq!(buckets(1, "s = 6"), None);
    assert_eq!(buckets(2, "date = '2024-01-31'"), None);
    let names =
        ["000003_0_copy_1", "bucket_00002_1", "000004_0", "part-00000-a1_00003.c000.orc", "1_a"];
    assert_eq!(names.map(|name| by(0).of_file(name)), [Some(3), Some(2), None, None, None]);
}

/// The numbers are those of Hive 4.1's `getBucketNumberOld` and `getBucketNumber`.
#[test]
fn buckets_are_hives() {
    let row = "struct<flag:boolean,tiny:tinyint,small:smallint,whole:int,big:bigint,s:string>";
    let Ok(HiveType::Struct(fields)) = row.parse() else { unreachable!() };
    for (text, columns, expected) in [
        ("flag", vec![0], [1, 1]),
        ("tiny = -27", vec![1], [477180, 477180]),
        ("small = -27009", vec![2], [450198, 650901]),
        ("small = 200", vec![2], [200, 755218]),
        ("whole = -27", vec![3], [477180, 645784]),
        ("big = -2666666666943", vec![4], [454365, 684720]),
        ("s = ''", vec![5], [0, 101372]),
        ("s = 'abcde'", vec![5], [599119, 475456]),
        ("s = '3aé日'", vec![5], [117984, 882867]),
        ("s = 'é'", vec![5], [475229, 917570]),
        ("s = 'abcd日'", vec![5], [60811, 337292]),
        ("NOT flag AND tiny = -27 AND whole = -27", vec![0, 1, 3], [476343, 644947]),
        ("s = 'a' AND whole IS NULL AND big = 5", vec![5, 3, 4], [93222, 855921]),
    ] {
        let predicate = text.parse::<Filter>().unwrap().bind(&fields).unwrap();
        let buckets = [BucketHash::HiveV1, BucketHash::HiveV2].map(|version| {
            Bucketing { columns: columns.clone(), count: 1_000_003, version }
                .matching(&predicate, &fields)
        });
        assert_eq!(buckets, expected.map(|bucket| Some([bucket].into())), "{text}");
    }
}
