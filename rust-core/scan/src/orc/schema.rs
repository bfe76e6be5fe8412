//! From ORC's flat list of types to Hive's types.
//!
//! A type's id is its place in the list, which is the tree in pre-order. Streams refer to it.

use combwise_core::{
    Context, Field, HiveType, MAX_DECIMAL_PRECISION, MAX_TYPE_DEPTH, Result, bail,
};
use orc_rust::proto::Type;
use orc_rust::proto::r#type::Kind;

/// What Java ORC assumes for the decimals of Hive 0.11 and 0.12.
const UNDECLARED_DECIMAL: HiveType = HiveType::Decimal { precision: 38, scale: 10 };
/// Geometry and geography, which orc-rust does not list. Both are stored as binary.
const SPATIAL_KINDS: [i32; 2] = [19, 20];
const MAX_UNION_VARIANTS: usize = 128;

#[derive(Default)]
pub struct Schema {
    pub fields: Vec<Field>,
    /// The id of each field's type.
    pub ids: Vec<u32>,
    pub type_count: usize,
    pub root_is_struct: bool,
    pub has_undeclared_decimals: bool,
    /// The ids of the timestamps that are stored as microseconds, as Spark's without a zone are.
    pub integer_timestamps: Vec<u32>,
    /// The id of a struct whose fields are among [`Self::fields`]. It must have no nulls.
    pub unnested: Option<u32>,
}

impl Schema {
    pub fn new(types: &[Type]) -> Result<Self> {
        let mut walk = Walk {
            types,
            next_id: 0,
            has_undeclared_decimals: false,
            integer_timestamps: Vec::new(),
        };
        let root = walk.convert(0, 0).context(|| "the ORC schema")?;
        let root_is_struct = matches!(root, HiveType::Struct(_));
        let (fields, ids) = match root {
            HiveType::Struct(fields) => (fields, types[0].subtypes.clone()),
            other => (vec![Field::new("_col0", other)], vec![0]),
        };
        let Walk { has_undeclared_decimals, integer_timestamps, .. } = walk;
        Ok(Self {
            fields,
            ids,
            type_count: types.len(),
            root_is_struct,
            has_undeclared_decimals,
            integer_timestamps,
            unnested: None,
        })
    }

    /// If the last field is a struct, puts its own fields in its place.
    pub fn unnest_last(&mut self) {
        let Some(HiveType::Struct(inner)) = self.fields.last().map(|last| last.hive_type.clone())
        else {
            return;
        };
        self.fields.pop();
        self.unnested = self.ids.pop();
        let mut id = self.unnested.unwrap_or(0) + 1;
        for field in inner {
            self.ids.push(id);
            id += count_types(&field.hive_type);
            self.fields.push(field);
        }
    }
}

/// How many ids a type takes, with its descendants.
pub fn count_types(root: &HiveType) -> u32 {
    1 + root.children().into_iter().map(count_types).sum::<u32>()
}

struct Walk<'a> {
    types: &'a [Type],
    next_id: u32,
    has_undeclared_decimals: bool,
    integer_timestamps: Vec<u32>,
}

impl Walk<'_> {
    fn convert(&mut self, id: u32, depth: usize) -> Result<HiveType> {
        if depth > MAX_TYPE_DEPTH {
            bail!("types nest more than {MAX_TYPE_DEPTH} deep");
        }
        let Some(stored) = self.types.get(id as usize).filter(|_| id == self.next_id) else {
            bail!("damaged: type {id} is missing or out of place");
        };
        self.next_id += 1;
        let children = stored.subtypes.iter().map(|&child| self.convert(child, depth + 1));
        let children = children.collect::<Result<Vec<_>>>()?;

        let number = stored.kind.unwrap_or_default();
        let kind = match Kind::try_from(number) {
            Ok(kind) => kind,
            Err(_) if SPATIAL_KINDS.contains(&number) => Kind::Binary,
            Err(_) => bail!("type {id} is of the unknown kind {number}"),
        };
        let length = stored.maximum_length();
        let mut children = children.into_iter();
        let mut child = || Box::new(children.next().unwrap_or(HiveType::Void));
        Ok(match (kind, stored.subtypes.len()) {
            (Kind::Boolean, 0) => HiveType::Boolean,
            (Kind::Byte, 0) => HiveType::TinyInt,
            (Kind::Short, 0) => HiveType::SmallInt,
            (Kind::Int, 0) => self.integer(id, HiveType::Int),
            (Kind::Long, 0) => self.integer(id, HiveType::BigInt),
            (Kind::Float, 0) => HiveType::Float,
            (Kind::Double, 0) => HiveType::Double,
            (Kind::Decimal, 0) => self.decimal(stored)?,
            (Kind::Varchar, 0) if length > 0 => HiveType::Varchar(length),
            (Kind::Char, 0) if length > 0 => HiveType::Char(length),
            (Kind::String | Kind::Varchar | Kind::Char, 0) => HiveType::String,
            (Kind::Binary, 0) => HiveType::Binary,
            (Kind::Date, 0) => HiveType::Date,
            (Kind::Timestamp, 0) => HiveType::Timestamp,
            (Kind::TimestampInstant, 0) => HiveType::TimestampLocalZone,
            (Kind::List, 1) => HiveType::Array(child()),
            (Kind::Map, 2) => HiveType::Map(child(), child()),
            (Kind::Union, 1..=MAX_UNION_VARIANTS) => HiveType::Union(children.collect()),
            (Kind::Struct, count) if count == stored.field_names.len() => {
                let names = stored.field_names.iter().map(|name| unquote(name));
                HiveType::Struct(names.zip(children).map(|(a, b)| Field::new(a, b)).collect())
            }
            (_, count) => bail!("type {id} is a {} of {count} types", kind.as_str_name()),
        })
    }

    fn integer(&mut self, id: u32, stored: HiveType) -> HiveType {
        let mut attributes = self.types[id as usize].attributes.iter();
        let named = attributes.find(|attribute| attribute.key() == "spark.sql.catalyst.type");
        let real = named.and_then(|name| crate::spark::disguised_type(&stored, name.value()));
        self.integer_timestamps.extend((real == Some(HiveType::Timestamp)).then_some(id));
        real.unwrap_or(stored)
    }

    fn decimal(&mut self, stored: &Type) -> Result<HiveType> {
        let (precision, scale) = (stored.precision(), stored.scale());
        if precision == 0 {
            self.has_undeclared_decimals = true;
            return Ok(UNDECLARED_DECIMAL);
        }
        if precision > MAX_DECIMAL_PRECISION.into() || scale > precision {
            bail!("decimal({precision},{scale}) is not a valid type");
        }
        Ok(HiveType::Decimal { precision: precision as u8, scale: scale as u8 })
    }
}

/// Some writers stored names with their backticks.
fn unquote(name: &str) -> String {
    match name.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')) {
        Some(inner) => inner.replace("``", "`"),
        None => name.to_owned(),
    }
}
