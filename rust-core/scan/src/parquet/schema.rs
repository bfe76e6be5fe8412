//! Gives Parquet's columns their Hive types, and asks the decoder for lossless, cheap arrays.

use std::sync::Arc;

use arrow_schema::{DataType, Field as ArrowField, Schema};
use combwise_core::{Field, HiveType};
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::arrow::parquet_to_arrow_schema;
use parquet::basic::{ConvertedType, Encoding, LogicalType, Type as Physical};
use parquet::errors::Result;
use parquet::file::metadata::{ColumnChunkMetaData, FileMetaData, ParquetMetaData};
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};

pub(super) fn plan(footer: ParquetMetaData) -> Result<(Vec<Field>, ArrowReaderMetadata)> {
    let file = footer.file_metadata();
    let raw = Arc::new(SchemaDescriptor::new(raw_type(&file.schema_descr().root_schema_ptr())?));
    // Like Hive, this ignores the Arrow schema that some writers embed.
    let declared = parquet_to_arrow_schema(file.schema_descr(), None)?;
    let mut row = hive_type(&DataType::Struct(declared.fields().clone()));
    let mut entries = file.key_value_metadata().into_iter().flatten();
    let spark_schema =
        entries.find(|entry| entry.key == "org.apache.spark.sql.parquet.row.metadata");
    if let Some(schema) =
        spark_schema.and_then(|entry| serde_json::from_str(entry.value.as_ref()?).ok())
    {
        crate::spark::apply_schema(&mut row, &schema);
    }
    let columns = if let HiveType::Struct(columns) = row { columns } else { Vec::new() };

    let mut leaves = (0..raw.num_columns()).map(|leaf| {
        let mut chunks = footer.row_groups().iter().map(|group| group.column(leaf));
        (raw.column(leaf).physical_type(), chunks.all(has_only_dictionary_pages))
    });
    let decoded = parquet_to_arrow_schema(&raw, None)?;
    let fields: Vec<_> =
        decoded.fields().iter().map(|field| cheapest(field, &mut leaves)).collect();
    let writer = file.created_by().map(str::to_owned);
    let file = FileMetaData::new(file.version(), file.num_rows(), writer, None, raw, None);
    let footer = ParquetMetaData::new(file, footer.into_builder().take_row_groups());
    let options = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields)));
    Ok((columns, ArrowReaderMetadata::try_new(Arc::new(footer), options)?))
}

/// Keeps short decimals short, and dictionaries as they are: expanded, a few long values can fill
/// the memory. `leaves` gives each leaf's physical type, and whether it is all dictionary.
fn cheapest(field: &ArrowField, leaves: &mut dyn Iterator<Item = (Physical, bool)>) -> ArrowField {
    let data_type = match field.data_type() {
        DataType::Struct(fields) => {
            DataType::Struct(fields.iter().map(|field| cheapest(field, leaves)).collect())
        }
        DataType::List(element) => DataType::List(cheapest(element, leaves).into()),
        DataType::Map(entry, sorted) => DataType::Map(cheapest(entry, leaves).into(), *sorted),
        leaf => match (leaf, leaves.next()) {
            (&DataType::Decimal128(digits, scale), Some((Physical::INT32, _))) => {
                DataType::Decimal32(digits, scale)
            }
            (&DataType::Decimal128(digits, scale), Some((Physical::INT64, _))) => {
                DataType::Decimal64(digits, scale)
            }
            (DataType::Binary, Some((_, true))) => {
                DataType::Dictionary(Box::new(DataType::Int32), Box::new(DataType::Binary))
            }
            _ => leaf.clone(),
        },
    };
    field.clone().with_data_type(data_type)
}

fn has_only_dictionary_pages(chunk: &ColumnChunkMetaData) -> bool {
    chunk.dictionary_page_offset().is_some()
        && match chunk.page_encoding_stats_mask() {
            Some(pages) => {
                pages.is_only(Encoding::RLE_DICTIONARY) || pages.is_only(Encoding::PLAIN_DICTIONARY)
            }
            None => chunk.encodings().all(|encoding| encoding != Encoding::PLAIN),
        }
}

/// The same layout with some leaves read as plain bytes: INT96, which the crate can only round or
/// overflow; intervals, whose months it drops; and text, where one invalid byte fails the column.
fn raw_type(node: &TypePtr) -> Result<TypePtr> {
    let info = node.get_basic_info();
    if node.is_group() {
        let children = node.get_fields().iter().map(raw_type);
        let fields = children.collect::<Result<_>>()?;
        return Ok(Arc::new(Type::GroupType { basic_info: info.clone(), fields }));
    }
    let is_text = matches!(info.logical_type_ref(), Some(LogicalType::String))
        || info.converted_type() == ConvertedType::UTF8;
    let leaf = match node.get_physical_type() {
        physical
            if physical == Physical::INT96 || info.converted_type() == ConvertedType::INTERVAL =>
        {
            Type::primitive_type_builder(info.name(), Physical::FIXED_LEN_BYTE_ARRAY)
                .with_length(12)
        }
        Physical::BYTE_ARRAY if is_text => {
            Type::primitive_type_builder(info.name(), Physical::BYTE_ARRAY)
        }
        _ => return Ok(node.clone()),
    };
    Ok(Arc::new(leaf.with_repetition(info.repetition()).build()?))
}

fn hive_field(field: &ArrowField) -> Field {
    Field::new(field.name(), hive_type(field.data_type()))
}

fn hive_type(data_type: &DataType) -> HiveType {
    let inner = |field: &ArrowField| Box::new(hive_type(field.data_type()));
    match data_type {
        DataType::Null => HiveType::Void,
        DataType::Boolean => HiveType::Boolean,
        DataType::Int8 => HiveType::TinyInt,
        DataType::Int16 | DataType::UInt8 => HiveType::SmallInt,
        DataType::Int32 | DataType::UInt16 => HiveType::Int,
        DataType::Int64 | DataType::UInt32 => HiveType::BigInt,
        DataType::UInt64 => HiveType::Decimal { precision: 20, scale: 0 },
        DataType::Float16 | DataType::Float32 => HiveType::Float,
        DataType::Float64 => HiveType::Double,
        &DataType::Decimal128(precision, scale) => {
            HiveType::Decimal { precision, scale: scale as u8 }
        }
        DataType::Binary | DataType::FixedSizeBinary(_) => HiveType::Binary,
        DataType::Date32 => HiveType::Date,
        DataType::Timestamp(_, None) => HiveType::Timestamp,
        DataType::Timestamp(_, Some(_)) => HiveType::TimestampLocalZone,
        DataType::List(element) => HiveType::Array(inner(element)),
        DataType::Map(entry, _) => match entry.data_type() {
            DataType::Struct(parts) if parts.len() == 2 => {
                HiveType::Map(inner(&parts[0]), inner(&parts[1]))
            }
            _ => HiveType::Array(inner(entry)),
        },
        DataType::Struct(fields) => {
            HiveType::Struct(fields.iter().map(|field| hive_field(field)).collect())
        }
        // Also what Hive has no type for: times of day, intervals and decimals beyond 38 digits.
        _ => HiveType::String,
    }
}
