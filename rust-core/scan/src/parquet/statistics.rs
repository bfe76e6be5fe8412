//! Bounds that hold for the values as we read them, from the statistics that a writer stored.

use combwise_core::filter::{Column, Scalar, Statistics};
use combwise_core::{HiveType, field_names, find_name};
use parquet::basic::{
    ColumnOrder, ConvertedType, LogicalType, SortOrder, TimeUnit, Type as Physical,
};
use parquet::file::metadata::FileMetaData;
use parquet::schema::types::ColumnDescriptor;

use super::ParquetFile;
use super::convert::Conventions;
use crate::calendar::{FIRST_GREGORIAN_DAY, gregorian_bounds, timestamp_bounds};

/// A column of the predicate, as the file has it.
pub(super) struct Leaf<'a> {
    pub column: &'a Column,
    /// Its position among the file's leaves.
    pub number: usize,
    hive_type: &'a HiveType,
    descriptor: &'a ColumnDescriptor,
    conventions: &'a Conventions,
    /// Whether the writer sorted values by their logical type. Older ones compared signed bytes,
    /// and Java's before 1.8 kept bounds in buffers that it went on to overwrite.
    knows_order: bool,
}

impl<'a> Leaf<'a> {
    /// `None` if the file's statistics say nothing about the values that are compared.
    pub fn find(
        column: &'a Column,
        file: &'a ParquetFile,
        footer: &'a FileMetaData,
    ) -> Option<Self> {
        let (mut hive_type, mut path) = (&file.columns[column.position].hive_type, Vec::new());
        for name in &column.fields {
            let HiveType::Struct(fields) = hive_type else { return None };
            let field = &fields[find_name(field_names(fields).into_iter(), name)?];
            path.push(field.name.clone());
            hive_type = &field.hive_type;
        }
        let schema = footer.schema_descr();
        let (number, descriptor) = schema.columns().iter().enumerate().find(|(leaf, own)| {
            schema.get_column_root_idx(*leaf) == column.position && own.path().parts()[1..] == path
        })?;
        // This is how the C++ writer signed until Arrow 4, when it stopped misordering decimals.
        let is_old_cpp =
            footer.created_by().is_some_and(|by| by.starts_with("parquet-cpp version"));
        let order = footer.column_orders().and_then(|orders| orders.get(number));
        let knows_order = matches!(order, Some(ColumnOrder::TYPE_DEFINED_ORDER(_))) && !is_old_cpp;
        let is_plain = descriptor.max_rep_level() == 0
            && !hive_type.is_nested()
            && *hive_type != HiveType::Void;
        (is_plain && column.keeps(hive_type) && order != Some(&ColumnOrder::UNKNOWN)).then_some(
            Self {
                column,
                number,
                hive_type,
                descriptor,
                conventions: &file.conventions,
                knows_order,
            },
        )
    }

    /// `bounds` are in the plain encoding. They may be cut short, but then they are still bounds.
    pub fn statistics(
        &self,
        bounds: [Option<&[u8]>; 2],
        are_deprecated: bool,
        nulls: Option<i64>,
        rows: i64,
    ) -> Statistics {
        let is_ordered = self.knows_order && !are_deprecated || self.is_signed_number();
        let bounds = bounds.map(|bound| self.decode(bound.filter(|_| is_ordered)?));
        let keys = bounds.each_ref().map(|bound| bound.as_ref()?.key().copied());
        let [min, max] = match self.hive_type {
            HiveType::Date if self.conventions.moves_dates() => {
                gregorian_bounds(keys, FIRST_GREGORIAN_DAY.into()).map(|key| key.map(Scalar::Key))
            }
            HiveType::TimestampLocalZone if self.conventions.moves_instants() => {
                timestamp_bounds(keys, false, true).map(|key| key.map(Scalar::Key))
            }
            // A NaN in one bound may have spoilt the other.
            HiveType::Float | HiveType::Double if bounds.iter().flatten().any(is_nan) => {
                [None, None]
            }
            _ => bounds,
        }
        .map(|bound| self.column.widen(self.hive_type, bound?));
        Statistics {
            // Some writers do not count a field as null where its struct is.
            may_have_nulls: nulls != Some(0) || !self.column.fields.is_empty(),
            may_have_values: nulls != Some(rows),
            may_have_nan: true,
            min,
            max,
        }
    }

    fn is_signed_number(&self) -> bool {
        match self.descriptor.physical_type() {
            Physical::INT32 | Physical::INT64 => self.descriptor.sort_order() == SortOrder::SIGNED,
            other => matches!(other, Physical::BOOLEAN | Physical::FLOAT | Physical::DOUBLE),
        }
    }

    fn decode(&self, bytes: &[u8]) -> Option<Scalar> {
        let (hive_type, is_signed) = (self.hive_type, self.is_signed_number());
        let is_decimal = matches!(hive_type, HiveType::Decimal { .. });
        let whole: i128 = match self.descriptor.physical_type() {
            Physical::BOOLEAN => return Some(Scalar::Key((*bytes.first()? != 0).into())),
            Physical::FLOAT => {
                return Some(Scalar::float(f32::from_le_bytes(*bytes.first_chunk()?).into()));
            }
            Physical::DOUBLE => {
                return Some(Scalar::float(f64::from_le_bytes(*bytes.first_chunk()?)));
            }
            Physical::INT32 if is_signed => i32::from_le_bytes(*bytes.first_chunk()?).into(),
            Physical::INT32 => u32::from_le_bytes(*bytes.first_chunk()?).into(),
            Physical::INT64 if is_signed => i64::from_le_bytes(*bytes.first_chunk()?).into(),
            Physical::INT64 => u64::from_le_bytes(*bytes.first_chunk()?).into(),
            Physical::FIXED_LEN_BYTE_ARRAY
                if is_decimal
                    && bytes.len() == self.descriptor.type_length() as usize
                    && bytes.len() <= 16 =>
            {
                let (&first, rest) = bytes.split_first()?;
                rest.iter()
                    .fold((first as i8).into(), |whole: i128, &byte| whole << 8 | i128::from(byte))
            }
            _ => return self.holds_bytes().then(|| Scalar::Bytes(bytes.to_vec())),
        };
        let factor = match hive_type {
            HiveType::Timestamp | HiveType::TimestampLocalZone => self.nanos_per_tick()?,
            _ if is_decimal || hive_type.is_integer() || *hive_type == HiveType::Date => 1,
            _ => return None,
        };
        Some(Scalar::Key(whole * factor))
    }

    /// Some other types are read as their spelling.
    fn holds_bytes(&self) -> bool {
        self.hive_type.is_bytes()
            && self.descriptor.physical_type() == Physical::BYTE_ARRAY
            && self.descriptor.sort_order() == SortOrder::UNSIGNED
    }

    fn nanos_per_tick(&self) -> Option<i128> {
        match (self.descriptor.logical_type_ref(), self.descriptor.converted_type()) {
            (Some(LogicalType::Timestamp(own)), _) => Some(match own.unit {
                TimeUnit::MILLIS => 1_000_000,
                TimeUnit::MICROS => 1000,
                TimeUnit::NANOS => 1,
            }),
            (None, ConvertedType::TIMESTAMP_MILLIS) => Some(1_000_000),
            (None, ConvertedType::TIMESTAMP_MICROS) => Some(1000),
            _ => None,
        }
    }

    /// The bytes that a Bloom filter hashes for a value, if they are certain.
    pub fn as_stored(&self, value: &Scalar) -> Option<Vec<u8>> {
        let (hive_type, compared) = (self.hive_type, &self.column.hive_type);
        let is_whole = hive_type.is_integer() && !compared.is_floating() && compared.scale() == 0
            || *hive_type == HiveType::Date && !self.conventions.moves_dates();
        let float = || value.to_float().filter(|float| !float.is_nan());
        // A value that the column cannot hold becomes another, which can only let more through.
        Some(match self.descriptor.physical_type() {
            Physical::INT32 if is_whole => (*value.key()? as i32).to_le_bytes().to_vec(),
            Physical::INT64 if is_whole => (*value.key()? as i64).to_le_bytes().to_vec(),
            Physical::FLOAT => (float()? as f32).to_le_bytes().to_vec(),
            Physical::DOUBLE => float()?.to_le_bytes().to_vec(),
            _ => value.bytes().filter(|_| self.holds_bytes())?.to_vec(),
        })
    }
}

fn is_nan(bound: &Scalar) -> bool {
    bound.to_float().is_some_and(f64::is_nan)
}
