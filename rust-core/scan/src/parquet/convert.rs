//! Turns decoded arrays into the forms of their Hive types, undoing their writer's conventions.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, Decimal128Type, Int64Type};
use arrow_array::{
    Array, ArrayRef, Decimal128Array, FixedSizeBinaryArray, ListArray, StringArray, StructArray,
};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{DataType, Field as ArrowField, TimeUnit};
use combwise_core::{Error, HiveType, Result};
use jiff::tz::TimeZone;
use parquet::file::metadata::FileMetaData;

use crate::calendar::{NANOS_PER_SECOND, proleptic_days, proleptic_seconds};
use crate::hive::Descriptor;
use crate::orc::zone::{YEAR_1900, Zone, find_rules};

const JULIAN_DAY_OF_1970: i64 = 2_440_588;
const SPARK_VERSION: &str = "org.apache.spark.version";

/// What a file's key-value metadata says about its dates and timestamps.
pub(super) struct Conventions {
    hybrid_dates: bool,
    hybrid_instants: bool,
    hybrid_int96: bool,
    /// Hive stores an INT96 as the instant at which its own zone showed that time.
    hive_zone: Option<TimeZone>,
    /// Hive shows an instant as the time in its own zone.
    reader_zone: Option<TimeZone>,
    /// Spark changes the calendar of an instant in its session's zone: by the offsets of Java's old
    /// classes on the hybrid side, and by the true ones on the other.
    spark_zone: Option<(Arc<Zone>, TimeZone)>,
}

impl Conventions {
    pub fn of(file: &FileMetaData, hive: Option<&Descriptor>) -> Result<Self> {
        let reader_zone = hive.and_then(|hive| hive.time_zone.as_deref());
        let entry = |key: &str| file.key_value_metadata()?.iter().find(|entry| entry.key == key);
        let value = |key: &str| entry(key)?.value.as_deref();
        let spark_before = |releases: &[&str]| {
            value(SPARK_VERSION)
                .is_some_and(|version| releases.iter().any(|old| version.starts_with(old)))
        };
        let old_spark = spark_before(&["2."]) || entry("org.apache.spark.legacyDateTime").is_some();
        let hive_zone = value("writer.time.zone");
        let is_from_java = file.created_by().is_some_and(|writer| writer.starts_with("parquet-mr"));
        Ok(Self {
            hybrid_dates: (value("writer.date.proleptic").map(|stated| stated == "false"))
                .or(hive.and_then(|hive| hive.hybrid_calendar))
                .unwrap_or(old_spark),
            hybrid_instants: old_spark,
            // Hive 4, which alone names the calendar of its dates, writes and reads them so.
            hybrid_int96: entry("writer.date.proleptic").is_some()
                || hive.is_some_and(|hive| !hive.is_hive_3) && entry(SPARK_VERSION).is_none()
                || spark_before(&["2.", "3.0."])
                || entry("org.apache.spark.legacyINT96").is_some(),
            // Hive takes the other files of Java's library to be from its own zone.
            hive_zone: (hive_zone.or(reader_zone.filter(|_| is_from_java)).map(find_rules))
                .transpose()?,
            reader_zone: (reader_zone.filter(|name| !name.ends_with("UTC")).map(find_rules))
                .transpose()?,
            // Spark also takes a bare offset for a zone.
            spark_zone: value("org.apache.spark.timeZone")
                .map(|name| match name.starts_with(['+', '-']) {
                    true => format!("GMT{name}"),
                    false => name.to_owned(),
                })
                .and_then(|name| Zone::named(&name).ok().zip(find_rules(&name).ok())),
        })
    }

    /// Whether some dates are read as other days than they are stored as.
    pub fn moves_dates(&self) -> bool {
        self.hybrid_dates
    }

    pub fn moves_instants(&self) -> bool {
        self.hybrid_instants || self.reader_zone.is_some()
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
            (DataType::FixedSizeBinary(_), HiveType::Timestamp | HiveType::TimestampLocalZone) => {
                self.convert_int96(array.as_fixed_size_binary())
            }
            (DataType::Date32, _) if self.hybrid_dates => {
                Arc::new(array.as_primitive::<Date32Type>().unary::<_, Date32Type>(proleptic_days))
            }
            (DataType::Timestamp(unit, Some(_)), _) if self.moves_instants() => {
                let nanos_per_tick = nanos_per_tick(*unit);
                let per_second = NANOS_PER_SECOND / nanos_per_tick;
                wide_timestamps(cast(array, &DataType::Int64)?.as_primitive::<Int64Type>().unary(
                    |ticks| {
                        let mut seconds = ticks.div_euclid(per_second);
                        if self.hybrid_instants {
                            seconds = self.proleptic_instant(seconds);
                        }
                        nanos(
                            shown_in(self.reader_zone.as_ref(), seconds),
                            ticks.rem_euclid(per_second) * nanos_per_tick,
                        )
                    },
                ))
            }
            (DataType::Float16, _) => cast(array, &DataType::Float32)?,
            (DataType::Int64, HiveType::IntervalDayTime) => {
                cast(array, &DataType::Duration(TimeUnit::Microsecond))?
            }
            (DataType::Time32(unit) | DataType::Time64(unit), _) => spell_times(array, *unit)?,
            (DataType::FixedSizeBinary(_), HiveType::String) => {
                spell_intervals(array.as_fixed_size_binary())
            }
            (DataType::Decimal256(..), _) => cast(array, &DataType::Utf8)?,
            _ => array.clone(),
        })
    }

    fn proleptic_instant(&self, seconds: i64) -> i64 {
        let Some((old_rules, rules)) = self.spark_zone.as_ref().filter(|_| seconds < YEAR_1900)
        else {
            return proleptic_seconds(seconds);
        };
        let wall_clock = proleptic_seconds(seconds.saturating_add(old_rules.offset(seconds)));
        let near = jiff::Timestamp::from_second(wall_clock).unwrap_or(jiff::Timestamp::MIN);
        let instant = rules.to_timestamp(jiff::tz::Offset::UTC.to_datetime(near));
        instant.map_or(wall_clock, |instant| wall_clock + instant.as_second() - near.as_second())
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
                seconds = self.proleptic_instant(seconds);
            }
            nanos(shown_in(self.hive_zone.as_ref(), seconds), time.rem_euclid(NANOS_PER_SECOND))
        };
        let values = array.value_data().as_chunks().0.iter().take(array.len()).map(convert);
        wide_timestamps(Decimal128Array::new(values.collect(), array.nulls().cloned()))
    }
}

fn shown_in(zone: Option<&TimeZone>, seconds: i64) -> i64 {
    let instant = || jiff::Timestamp::from_second(seconds).unwrap_or(jiff::Timestamp::MAX);
    seconds.saturating_add(zone.map_or(0, |zone| zone.to_offset(instant()).seconds().into()))
}

fn nanos_per_tick(unit: TimeUnit) -> i64 {
    match unit {
        TimeUnit::Second => NANOS_PER_SECOND,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1000,
        TimeUnit::Nanosecond => 1,
    }
}

/// Arrow's own cast refuses 24:00:00, which SQL allows.
fn spell_times(array: &ArrayRef, unit: TimeUnit) -> Result<ArrayRef> {
    let ticks = match array.data_type() {
        DataType::Time32(_) => cast(&cast(array, &DataType::Int32)?, &DataType::Int64)?,
        _ => cast(array, &DataType::Int64)?,
    };
    let times = ticks
        .as_primitive::<Int64Type>()
        .iter()
        .map(|ticks| Some(clock(ticks?.saturating_mul(nanos_per_tick(unit)))));
    Ok(Arc::new(times.collect::<StringArray>()))
}

/// An interval is its months, its days and its milliseconds.
fn spell_intervals(array: &FixedSizeBinaryArray) -> ArrayRef {
    let spell = |bytes: Option<&[u8]>| {
        let [months, days, millis] =
            <[[u8; 4]; 3]>::try_from(bytes?.as_chunks().0).ok()?.map(u32::from_le_bytes);
        Some(format!("{months} months {days} days {}", clock(i64::from(millis) * 1_000_000)))
    };
    Arc::new(array.iter().map(spell).collect::<StringArray>())
}

fn clock(nanos: i64) -> String {
    let (seconds, fraction) = (nanos / NANOS_PER_SECOND, nanos % NANOS_PER_SECOND);
    let time =
        format!("{:02}:{:02}:{:02}.{fraction:09}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    time.trim_end_matches('0').trim_end_matches('.').to_owned()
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
