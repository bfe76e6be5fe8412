//! Finds the rows of a batch for which a predicate is true.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, NullArray};
use arrow_buffer::{BooleanBuffer, NullBuffer};

use super::domain::{Domain, Rank};
use super::predicate::{Column, Node, Operator, Predicate, Test, Values};
use super::ranges::Ranges;
use crate::arrays::{ByteValues, KeySink, as_dictionary, collect_keys, read_keys};
use crate::value::write_key;
use crate::{HiveType, Result, find_name};

/// Gives the array of the column at a position.
type Arrays<'a> = &'a dyn Fn(usize) -> Option<ArrayRef>;

impl Predicate {
    /// A column for which `arrays` gives nothing is null.
    pub fn evaluate(&self, rows: usize, arrays: Arrays) -> Result<BooleanBuffer> {
        self.0.evaluate(rows, arrays)
    }
}

impl Node {
    pub(super) fn evaluate(&self, rows: usize, arrays: Arrays) -> Result<BooleanBuffer> {
        match self {
            Self::All(parts) | Self::Any(parts) => {
                let all = matches!(self, Self::All(_));
                let mut passes = constant(rows, all);
                for part in parts {
                    let next = part.evaluate(rows, arrays)?;
                    passes = if all { &passes & &next } else { &passes | &next };
                    if passes.count_set_bits() == if all { 0 } else { rows } {
                        break;
                    }
                }
                Ok(passes)
            }
            Self::Test(column, test) => test.evaluate(&Leaf::of(column, rows, arrays)),
            Self::Compare(columns, operator, domain) => {
                let [left, right] = columns.each_ref().map(|column| Leaf::of(column, rows, arrays));
                if left.is_all_null() || right.is_all_null() {
                    return Ok(constant(rows, false));
                }
                let passes = compare(&left, *operator, &right, *domain)?;
                Ok(left.only_valid(right.only_valid(passes)))
            }
        }
    }
}

fn constant(rows: usize, value: bool) -> BooleanBuffer {
    if value { BooleanBuffer::new_set(rows) } else { BooleanBuffer::new_unset(rows) }
}

/// A column's values, which are null also where a struct around them is.
struct Leaf<'a> {
    array: ArrayRef,
    nulls: Option<NullBuffer>,
    hive_type: &'a HiveType,
}

impl<'a> Leaf<'a> {
    fn of(column: &'a Column, rows: usize, arrays: Arrays) -> Self {
        let missing = || Arc::new(NullArray::new(rows)) as ArrayRef;
        let mut array = arrays(column.position).unwrap_or_else(missing);
        let mut nulls = array.logical_nulls();
        for name in &column.fields {
            let field = array.as_struct_opt().and_then(|parent| {
                Some(parent.column(find_name(parent.column_names().into_iter(), name)?).clone())
            });
            array = field.unwrap_or_else(missing);
            nulls = NullBuffer::union(nulls.as_ref(), array.logical_nulls().as_ref());
        }
        Self { array, nulls, hive_type: &column.hive_type }
    }

    fn is_all_null(&self) -> bool {
        self.nulls.as_ref().map_or(0, NullBuffer::null_count) == self.array.len()
    }

    fn only_valid(&self, passes: BooleanBuffer) -> BooleanBuffer {
        self.nulls.as_ref().map_or_else(|| passes.clone(), |nulls| &passes & nulls.inner())
    }

    fn ranks(&self, domain: Domain) -> Result<Vec<Option<Rank>>> {
        if self.hive_type.is_bytes() {
            let texts = Texts::of(&self.array, self.hive_type)?;
            return Ok((0..self.array.len()).map(|row| domain.rank_text(texts.get(row))).collect());
        }
        let keys = collect_keys(&self.array, self.hive_type)?;
        Ok(keys.into_iter().map(|key| Some(domain.rank_key(self.hive_type, key))).collect())
    }
}

/// Text or binary values by row, with or without a dictionary.
struct Texts<'a> {
    values: ByteValues<'a>,
    count: usize,
    ids: Option<&'a [i32]>,
}

impl<'a> Texts<'a> {
    fn of(array: &'a dyn Array, hive_type: &HiveType) -> Result<Self> {
        let dictionary = as_dictionary(array);
        let values = dictionary.map_or(array, |dictionary| dictionary.values());
        let ids = dictionary.map(|dictionary| &dictionary.keys().values()[..]);
        Ok(Self { values: ByteValues::of(values, hive_type)?, count: values.len(), ids })
    }

    /// The id of a null may be anything.
    #[inline]
    fn get(&self, row: usize) -> &'a [u8] {
        let at = self.ids.map_or(row, |ids| ids[row] as usize);
        if at < self.count { self.values.get(at) } else { &[] }
    }
}

impl Test {
    fn evaluate(&self, leaf: &Leaf) -> Result<BooleanBuffer> {
        if leaf.is_all_null() {
            return Ok(constant(leaf.array.len(), self.null_passes));
        }
        let passes = self.values.evaluate(&leaf.array, leaf.hive_type)?;
        Ok(match &leaf.nulls {
            Some(nulls) if self.null_passes => &passes | &!nulls.inner(),
            _ => leaf.only_valid(passes),
        })
    }
}

impl Values {
    /// The outcome for a null is arbitrary.
    fn evaluate(&self, array: &dyn Array, hive_type: &HiveType) -> Result<BooleanBuffer> {
        let rows = array.len();
        // A dictionary that is larger than its batch is cheaper to test through the rows.
        if let Some(dictionary) = as_dictionary(array)
            && (dictionary.values().len() <= rows || !hive_type.is_bytes())
        {
            let passes: Vec<bool> = self.evaluate(dictionary.values(), hive_type)?.iter().collect();
            let ids = dictionary.keys().values();
            return Ok(pack(ids, |id| passes.get(id as usize).is_some_and(|&passes| passes)));
        }
        let each_text = |passes: &dyn Fn(&[u8]) -> bool| {
            let texts = Texts::of(array, hive_type)?;
            Ok(BooleanBuffer::collect_bool(rows, |row| passes(texts.get(row))))
        };
        match self {
            Self::All => Ok(constant(rows, true)),
            Self::None => Ok(constant(rows, false)),
            Self::Keys(ranges) => {
                let mut passes = constant(0, false);
                read_keys(array, hive_type, InRanges { ranges, passes: &mut passes })?;
                Ok(passes)
            }
            Self::Bytes(ranges) => match ranges.points(1).as_deref() {
                Some([only]) => each_text(&|text| text == only),
                _ => each_text(&|text| ranges.contains(text)),
            },
            Self::Converted(domain, ranges) => each_text(&|text| {
                domain.rank_text(text).is_some_and(|rank| ranges.contains(&rank.0))
            }),
            Self::Like { pattern, negated } if hive_type.is_text() => {
                each_text(&|text| pattern.matches(text) != *negated)
            }
            Self::Like { pattern, negated } => {
                let (keys, mut spelled) = (collect_keys(array, hive_type)?, String::new());
                Ok(BooleanBuffer::collect_bool(rows, |row| {
                    spelled.clear();
                    write_key(&mut spelled, hive_type, keys[row]);
                    pattern.matches(spelled.as_bytes()) != *negated
                }))
            }
        }
    }
}

struct InRanges<'a> {
    ranges: &'a Ranges<i128>,
    passes: &'a mut BooleanBuffer,
}

impl KeySink for InRanges<'_> {
    const SIGNED_ZERO: bool = false;

    fn take<N: Copy>(self, items: &[N], key: impl Fn(N) -> i128) {
        /// Up to here a pass for each range beats a search for each row.
        const FEW_RANGES: usize = 8;
        let ranges = self.ranges.as_slice();
        if ranges.len() > FEW_RANGES {
            *self.passes = pack(items, |item| self.ranges.contains(&key(item)));
            return;
        }
        let within = |&(start, end): &(i128, Option<i128>)| {
            let width = end.map_or(i128::MAX, |end| end - 1).abs_diff(start);
            pack(items, |item| key(item).wrapping_sub(start) as u128 <= width)
        };
        let any = ranges.iter().map(within).reduce(|a, b| &a | &b);
        *self.passes = any.unwrap_or_else(|| constant(items.len(), false));
    }
}

/// Tests into bytes and then gathers their bits, which compiles to code without branches.
#[inline]
fn pack<N: Copy>(items: &[N], passes: impl Fn(N) -> bool) -> BooleanBuffer {
    let word = |chunk: &[N]| {
        let mut flags = [0_u8; 64];
        flags.iter_mut().zip(chunk).for_each(|(flag, &item)| *flag = passes(item).into());
        let gather =
            |eight| (u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        u64::from_ne_bytes(std::array::from_fn(|at| gather(flags.as_chunks().0[at])))
    };
    BooleanBuffer::new(items.chunks(64).map(word).collect::<Vec<_>>().into(), 0, items.len())
}

fn compare(left: &Leaf, operator: Operator, right: &Leaf, domain: Domain) -> Result<BooleanBuffer> {
    let (rows, sides) = (left.array.len(), [left, right]);
    if domain == Domain::Bytes {
        let [a, b] = sides.map(|side| Texts::of(&side.array, side.hive_type));
        let (a, b) = (a?, b?);
        return Ok(BooleanBuffer::collect_bool(rows, |row| {
            operator.holds(a.get(row).cmp(b.get(row)))
        }));
    }
    let has_like_keys = left.hive_type.scale() == right.hive_type.scale()
        && sides.iter().all(|side| !side.hive_type.is_text() && !side.hive_type.is_floating());
    if has_like_keys {
        let [a, b] = sides.map(|side| collect_keys(&side.array, side.hive_type));
        let (a, b) = (a?, b?);
        return Ok(BooleanBuffer::collect_bool(rows, |row| operator.holds(a[row].cmp(&b[row]))));
    }
    let (a, b) = (left.ranks(domain)?, right.ranks(domain)?);
    Ok(BooleanBuffer::collect_bool(rows, |row| {
        a[row].zip(b[row]).is_some_and(|(a, b)| operator.holds(a.cmp(&b)))
    }))
}
