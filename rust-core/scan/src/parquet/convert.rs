//! Turns decoded arrays into the forms of their Hive types, undoing their writer's conventions.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, Decimal128Type, Int64Type};
use arrow_array::{Array, ArrayRef, Decimal128Array, FixedSizeBinaryArray, ListArray, StructArray};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{DataType, Field as ArrowField, TimeUnit};
use combwise_core::{Error, HiveType, Result};
use jiff::tz::TimeZone;
use parquet::file::metadata::FileMetaData;

use crate::calendar::{proleptic_days, proleptic_seconds};
use crate::orc::zone::find_rules;

const NANOS_PER_SECOND: i64 = 1_000_000_000;
const JULIAN_DAY_OF_1970: i64 = 2_440_588;

/// What a file's key-value metadata says about its dates and timestamps.
pub(super) struct Conventions {
    hybrid_dates: bool,
    hybrid_timestamps: bool,
    hybrid_int96: bool,
    /// Hive stores an INT96 as the instant at which its own zone showed that time.
    int96_zone: Option<TimeZone>,
}

impl Conventions {
    pub fn of(file: &FileMetaData) -> Result<Self> {
        let entry = |key: &str| file.key_value_metadata()?.iter().find(|entry| entry.key == key);
        let value = |key: &str| entry(key)?.value.as_deref();
        let spark_before = |releases: &[&str]| {
            value("org.apache.spark.version")
                .is_some_and(|version| releases.iter().any(|old| version.starts_with(old)))
        };
        let old_spark = spark_before(&["2."]) || entry("org.apache.spark.legacyDateTime").is_some();
        let hive_zone = value("writer.time.zone");
        Ok(Self {
            hybrid_dates: old_spark || value("writer.date.proleptic") == Some("false"),
            hybrid_timestamps: old_spark,
            hybrid_int96: hive_zone.is_some()
                || spark_before(&["2.", "3.0."])
                || entry("org.apache.spark.legacyINT96").is_some(),
            int96_zone: hive_zone.map(find_rules).transpose()?,
        })
    }

    pub fn convert(&self, array: &ArrayRef, hive_type: &HiveType) -> Result<ArrayRef> {
        Ok(match (array.data_type(), hive_type) {
            (DataType::Struct(_), _) => {
                Arc::new(self.convert_struct(array.as_struct(), hive_type)?)
            }
            (DataType::List(_), HiveType::Array(element)) => {
                let list = array.as_list::<i32>();
                list_of(list, list.offsets(), self.convert(list.values(), element)?)?
            }
            (DataType::Map(..), _) => {
                let map = array.as_map();
                list_of(
                    map,
                    map.offsets(),
                    Arc::new(self.convert_struct(map.entries(), hive_type)?),
                )?
            }
            (DataType::FixedSizeBinary(_), HiveType::Timestamp) => {
                self.convert_int96(array.as_fixed_size_binary())
            }
            (DataType::Date32, _) if self.hybrid_dates => {
                Arc::new(array.as_primitive::<Date32Type>().unary::<_, Date32Type>(proleptic_days))
            }
            (DataType::Timestamp(unit, _), _) if self.hybrid_timestamps => {
                let nanos_per_tick = match unit {
                    TimeUnit::Second => NANOS_PER_SECOND,
                    TimeUnit::Millisecond => 1_000_000,
                    TimeUnit::Microsecond => 1000,
                    TimeUnit::Nanosecond => 1,
                };
                let per_second = NANOS_PER_SECOND / nanos_per_tick;
                wide_timestamps(cast(array, &DataType::Int64)?.as_primitive::<Int64Type>().unary(
                    |ticks| {
                        nanos(
                            proleptic_seconds(ticks.div_euclid(per_second)),
                            ticks.rem_euclid(per_second) * nanos_per_tick,
                        )
                    },
                ))
            }
            (DataType::Float16, _) => cast(array, &DataType::Float32)?,
            (
                DataType::Time32(_)
                | DataType::Time64(_)
                | DataType::Interval(_)
                | DataType::Decimal256(..),
                _,
            ) => cast(array, &DataType::Utf8)?,
            _ => array.clone(),
        })
    }

    fn convert_struct(&self, array: &StructArray, parent: &HiveType) -> Result<StructArray> {
        let children = array.columns().iter().zip(parent.children());
        let children = children
            .map(|(child, hive_type)| self.convert(child, hive_type))
            .collect::<Result<Vec<_>>>()?;
        let fields = array
            .column_names()
            .into_iter()
            .zip(&children)
            .map(|(name, child)| field_for(name, child))
            .collect();
        StructArray::try_new_with_length(fields, children, array.nulls().cloned(), array.len())
            .map_err(Error::new)
    }

    /// An INT96 is the nanoseconds of the day, then the Julian day number.
    fn convert_int96(&self, array: &FixedSizeBinaryArray) -> ArrayRef {
        let convert = |&[time @ .., d0, d1, d2, d3]: &[u8; 12]| {
            let (time, day) = (i64::from_le_bytes(time), i32::from_le_bytes([d0, d1, d2, d3]));
            let mut seconds =
                (i64::from(day) - JULIAN_DAY_OF_1970) * 86_400 + time.div_euclid(NANOS_PER_SECOND);
            if self.hybrid_int96 {
                seconds = proleptic_seconds(seconds);
            }
            if let Some(zone) = &self.int96_zone {
                let instant = jiff::Timestamp::from_second(seconds).unwrap_or(jiff::Timestamp::MAX);
                seconds += i64::from(zone.to_offset(instant).seconds());
            }
            nanos(seconds, time.rem_euclid(NANOS_PER_SECOND))
        };
        let values = array.value_data().as_chunks().0.iter().take(array.len()).map(convert);
        wide_timestamps(Decimal128Array::new(values.collect(), array.nulls().cloned()))
    }
}

fn nanos(seconds: i64, fraction: i64) -> i128 {
    i128::from(seconds) * i128::from(NANOS_PER_SECOND) + i128::from(fraction)
}

fn wide_timestamps(nanos: arrow_array::PrimitiveArray<Decimal128Type>) -> ArrayRef {
    Arc::new(nanos.with_data_type(DataType::Decimal128(38, 9)))
}

fn list_of(
    original: &dyn Array,
    offsets: &OffsetBuffer<i32>,
    entries: ArrayRef,
) -> Result<ArrayRef> {
    let field = Arc::new(field_for("item", &entries));
    Ok(Arc::new(
        ListArray::try_new(field, offsets.clone(), entries, original.nulls().cloned())
            .map_err(Error::new)?,
    ))
}

fn field_for(name: &str, array: &ArrayRef) -> ArrowField {
    ArrowField::new(name, array.data_type().clone(), true)
}

fn cast(array: &ArrayRef, to: &DataType) -> Result<ArrayRef> {
    arrow_cast::cast(array, to).map_err(Error::new)
}
