//! `io.combwise.bindings.Overlaps`.

use combwise_core::{Context, Overlap, Result, Summary};
use jni::objects::{JByteArray, JClass};
use jni::{Env, EnvUnowned};

use crate::guard::{Fallible, guard};
use crate::result;
use crate::summaries::read_type;

#[unsafe(no_mangle)]
extern "system" fn Java_io_combwise_bindings_Overlaps_between<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    left: JByteArray<'local>,
    right: JByteArray<'local>,
    result_type: JByteArray<'local>,
) -> JByteArray<'local> {
    guard(env, |env| {
        let left = Summary::from_bytes(&env.convert_byte_array(&left)?);
        let right = Summary::from_bytes(&env.convert_byte_array(&right)?);
        compare(env, left, right, &result_type)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_io_combwise_bindings_Overlaps_ofFields<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    pair: JByteArray<'local>,
    result_type: JByteArray<'local>,
) -> JByteArray<'local> {
    guard(env, |env| {
        let fields = Summary::from_bytes(&env.convert_byte_array(&pair)?)?.into_fields();
        let [(_, left), (_, right)] = fields.try_into().or(Err("not a summary of two columns"))?;
        compare(env, Ok(left), Ok(right), &result_type)
    })
}

fn compare<'local>(
    env: &mut Env<'local>,
    left: Result<Summary>,
    right: Result<Summary>,
    result_type: &JByteArray,
) -> Fallible<JByteArray<'local>> {
    let left = left.and_then(Summary::value_set).context(|| "the first argument")?;
    let right = right.and_then(Summary::value_set).context(|| "the second argument")?;
    let overlap = serde_json::to_value(Overlap::between(&left, &right))?;
    let bytes = result::encode(&overlap, &read_type(env, result_type)?)?;
    Ok(env.byte_array_from_slice(&bytes)?)
}
