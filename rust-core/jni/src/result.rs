//! Lays a profile out for Java, guided by the Hive type that the query was planned with.

use combwise_core::{Context, HiveType, Result, bail};
use serde_json::Value;

use crate::batch::{NULL, PRESENT};

/// One value in the layout of a batch. A field that the value lacks is null. One that the type
/// lacks is an error, so the type in Java cannot fall behind the profile unnoticed.
pub fn encode(value: &Value, hive_type: &HiveType) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    write(value, hive_type, &mut bytes)?;
    Ok(bytes)
}

fn write(value: &Value, hive_type: &HiveType, out: &mut Vec<u8>) -> Result<()> {
    out.push(if value.is_null() { NULL } else { PRESENT });
    match (hive_type, value) {
        (_, Value::Null) => {}
        (HiveType::Boolean, Value::Bool(flag)) => out.extend(i32::from(*flag).to_le_bytes()),
        (HiveType::BigInt, _) if let Some(number) = value.as_i64() => {
            out.extend(number.to_le_bytes());
        }
        (HiveType::Double, _) if let Some(number) = value.as_f64() => {
            out.extend(number.to_le_bytes());
        }
        (HiveType::String, Value::String(text)) => {
            write_size(text.len(), out)?;
            out.extend(text.as_bytes());
        }
        (HiveType::Array(element), Value::Array(items)) => {
            write_size(items.len(), out)?;
            items.iter().try_for_each(|item| write(item, element, out))?;
        }
        (HiveType::Struct(fields), Value::Object(members)) => {
            if let Some(name) = members.keys().find(|&key| !fields.iter().any(|f| f.name == *key)) {
                bail!("the result type lacks the field {name}");
            }
            for field in fields {
                let member = members.get(&field.name).unwrap_or(&Value::Null);
                write(member, &field.hive_type, out).context(|| &field.name)?;
            }
        }
        _ => bail!("the result does not fit the type {hive_type}"),
    }
    Ok(())
}

fn write_size(size: usize, out: &mut Vec<u8>) -> Result<()> {
    out.extend(i32::try_from(size).context(|| "the result is too large")?.to_le_bytes());
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_missing_field_is_null_and_an_unknown_one_is_refused() {
        let hive_type = "struct<a:string,b:double>".parse().unwrap();
        assert_eq!(encode(&json!({"a": "x"}), &hive_type).unwrap(), b"\x01\x01\x01\0\0\0x\0");
        let refused = encode(&json!({"c": 1}), &hive_type).unwrap_err();
        assert_eq!(refused.to_string(), "the result type lacks the field c");
    }
}
