//! `io.combwise.bindings.Summaries`.

use combwise_core::{HiveType, Summary};
use jni::objects::{JByteArray, JClass};
use jni::sys::{jint, jlong};
use jni::{Env, EnvUnowned};
use serde_json::Value;

use crate::arrays::{Arrays, read_one};
use crate::guard::{Fallible, guard};
use crate::{batch, result};

/// The name of a lone column, and so the start of the paths inside it.
const COLUMN_NAME: &str = "value";

#[unsafe(no_mangle)]
extern "system" fn Java_io_combwise_bindings_Summaries_fold<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    hive_type: JByteArray<'local>,
    batch: JByteArray<'local>,
    length: jint,
    summaries: Arrays<'local>,
    budget: jlong,
) -> JByteArray<'local> {
    guard(env, |env| {
        let budget = usize::try_from(budget)?;
        let mut values = env.convert_byte_array(&batch)?;
        values.truncate(usize::try_from(length)?);
        let own = batch::summarize(&read_type(env, &hive_type)?, &values)?;
        let mut total = merge(env, own, &summaries, budget)?;
        // A quarter of the budget is left for the batch and the newer summaries that Java holds.
        Ok(env.byte_array_from_slice(&total.to_bytes_within(budget / 4 * 3))?)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_io_combwise_bindings_Summaries_describe<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    summary: JByteArray<'local>,
    result_type: JByteArray<'local>,
) -> JByteArray<'local> {
    guard(env, |env| {
        let summary = Summary::from_bytes(&env.convert_byte_array(&summary)?)?;
        let result_type = read_type(env, &result_type)?;
        let profile = match result_type {
            HiveType::Array(_) => profile_table(summary)?,
            _ => profile_column(summary)?,
        };
        Ok(env.byte_array_from_slice(&result::encode(&profile, &result_type)?)?)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_io_combwise_bindings_Summaries_describeAll<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    name: JByteArray<'local>,
    summaries: Arrays<'local>,
    budget: jlong,
    result_type: JByteArray<'local>,
) -> JByteArray<'local> {
    guard(env, |env| {
        let total = merge(env, Summary::new(&HiveType::Void), &summaries, budget.try_into()?)?;
        let profiles = total.profile(&String::from_utf8(env.convert_byte_array(&name)?)?);
        let result_type = read_type(env, &result_type)?;
        let result = result::encode(&serde_json::to_value(profiles)?, &result_type)?;
        Ok(env.byte_array_from_slice(&result)?)
    })
}

fn merge(env: &mut Env, mut total: Summary, others: &Arrays, budget: usize) -> Fallible<Summary> {
    total.fit(budget);
    for at in 0..others.len(env)? {
        total.merge(Summary::from_bytes(&read_one(env, others, at)?)?)?;
        total.fit(budget);
    }
    Ok(total)
}

pub fn read_type(env: &Env, spelling: &JByteArray) -> Fallible<HiveType> {
    Ok(String::from_utf8(env.convert_byte_array(spelling)?)?.parse()?)
}

fn profile_table(summary: Summary) -> Fallible<Value> {
    let fields = summary.into_fields().into_iter();
    let columns: Vec<_> = fields.flat_map(|(name, field)| field.profile(&name)).collect();
    Ok(serde_json::to_value(columns)?)
}

fn profile_column(summary: Summary) -> Fallible<Value> {
    let profiles = summary.profile(COLUMN_NAME);
    let (column, nested) = profiles.split_first().ok_or("the profile is empty")?;
    let mut column = serde_json::to_value(column)?;
    column["nested"] = serde_json::to_value(nested)?;
    Ok(column)
}
