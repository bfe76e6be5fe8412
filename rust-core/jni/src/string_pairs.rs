//! `io.combwise.bindings.StringPairs`.

use combwise_core::{Result, bail, similarity};
use jni::EnvUnowned;
use jni::objects::{JByteArray, JClass, JDoubleArray};
use jni::sys::jint;

use crate::batch::{Input, NULL};
use crate::guard::guard;

type Measure = fn(&str, &str) -> Result<f64>;

/// In the order of the Java enum.
const MEASURES: [Measure; 4] = [
    |a, b| Ok(similarity::jaccard(a, b)),
    |a, b| Ok(similarity::cosine(a, b)),
    |a, b| Ok(similarity::jaro_winkler(a, b)),
    levenshtein,
];

/// A few seconds of work. A host cannot cancel a native call.
const MAX_LENGTH_PRODUCT: u64 = 100_000_000_000;

#[unsafe(no_mangle)]
extern "system" fn Java_io_combwise_bindings_StringPairs_score<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    measure: jint,
    batch: JByteArray<'local>,
    length: jint,
    scores: JDoubleArray<'local>,
) {
    guard(env, |env| {
        let measure = MEASURES.get(usize::try_from(measure)?).ok_or("no such measure")?;
        // Not the whole array, which one long row may have grown.
        let mut pairs = vec![0; usize::try_from(length)?];
        batch.get_region(env, 0, &mut pairs)?;
        let pairs: Vec<u8> = pairs.into_iter().map(i8::cast_unsigned).collect();
        Ok(scores.set_region(env, 0, &score(*measure, &pairs)?)?)
    })
}

/// A pair with a null scores NaN.
fn score(measure: Measure, pairs: &[u8]) -> Result<Vec<f64>> {
    let (mut input, mut scores) = (Input(pairs), Vec::new());
    while !input.0.is_empty() {
        scores.push(match (text(&mut input)?, text(&mut input)?) {
            (Some(a), Some(b)) => match (str::from_utf8(a), str::from_utf8(b)) {
                (Ok(a), Ok(b)) => measure(a, b)?,
                // As the hosts show such bytes.
                _ => measure(&String::from_utf8_lossy(a), &String::from_utf8_lossy(b))?,
            },
            _ => f64::NAN,
        });
    }
    Ok(scores)
}

fn text<'a>(input: &mut Input<'a>) -> Result<Option<&'a [u8]>> {
    if input.take()? == [NULL] { Ok(None) } else { input.bytes().map(Some) }
}

fn levenshtein(a: &str, b: &str) -> Result<f64> {
    if a.len() as u64 * b.len() as u64 > MAX_LENGTH_PRODUCT {
        bail!(
            "strings of {} and {} bytes are too long: the product of their lengths may be at most \
             {MAX_LENGTH_PRODUCT}. cw_jaccard and cw_cosine take any length",
            a.len(),
            b.len()
        );
    }
    Ok(similarity::levenshtein(a, b))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_null_scores_nan_and_a_bad_byte_is_one_character() {
        let pairs = b"\0\x01\x01\0\0\0a\x01\x04\0\0\0Jo\xe3o\x01\x04\0\0\0Joao";
        let scores = score(levenshtein, pairs).unwrap();
        assert!(scores[0].is_nan());
        assert_eq!(scores[1..], [0.75]);
        assert!(score(levenshtein, &pairs[..16]).is_err());
    }
}
