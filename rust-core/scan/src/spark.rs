//! The types that Spark stores as plain integers, and names in a file's metadata.

use combwise_core::HiveType;

/// A `timestamp_ntz` or a day-time interval is microseconds; a year-month interval is months.
pub fn disguised_type(stored: &HiveType, spark_name: &str) -> Option<HiveType> {
    match stored {
        HiveType::BigInt if spark_name == "timestamp_ntz" => Some(HiveType::Timestamp),
        HiveType::BigInt if spark_name.starts_with("interval ") => Some(HiveType::IntervalDayTime),
        HiveType::Int if spark_name.starts_with("interval ") => Some(HiveType::IntervalYearMonth),
        _ => None,
    }
}

/// Puts those types into `hive_type`, at any depth, from Spark's schema in its JSON form.
pub fn apply_schema(hive_type: &mut HiveType, schema: &serde_json::Value) {
    match hive_type {
        HiveType::Array(element) => apply_schema(element, &schema["elementType"]),
        HiveType::Map(key, value) => {
            apply_schema(key, &schema["keyType"]);
            apply_schema(value, &schema["valueType"]);
        }
        HiveType::Struct(fields) => {
            for (at, field) in fields.iter_mut().enumerate() {
                if schema["fields"][at]["name"] == field.name {
                    apply_schema(&mut field.hive_type, &schema["fields"][at]["type"]);
                }
            }
        }
        // An INT96, which does not say that it is an instant.
        HiveType::Timestamp if schema == "timestamp" => *hive_type = HiveType::TimestampLocalZone,
        scalar => {
            if let Some(real) = schema.as_str().and_then(|name| disguised_type(scalar, name)) {
                *scalar = real;
            }
        }
    }
}
