//! A column's Bloom filters, one for each row group.

use combwise_core::HiveType;
use combwise_core::filter::Scalar;
use orc_rust::proto::BloomFilter;
use orc_rust::proto::stream::Kind as StreamKind;
use prost::Message;

use super::Stored;
use crate::calendar::FIRST_GREGORIAN_DAY;
use crate::orc::column::Source;
use crate::orc::index::List;

const MAX_HASH_FUNCTIONS: u32 = 64;

pub(super) struct Blooms<'a> {
    filters: Vec<Bloom>,
    hive_type: &'a HiveType,
    hybrid_calendar: bool,
}

struct Bloom {
    hash_functions: u32,
    bits: Vec<u8>,
}

impl<'a> Blooms<'a> {
    pub fn read(source: Source, stored: &Stored<'a>, groups: usize) -> Option<Self> {
        let (hive_type, compared) = (stored.hive_type, &stored.column.hive_type);
        let same_keys = hive_type.is_floating() == compared.is_floating() && compared.scale() == 0;
        if !same_keys || !source.tail.writer.has_sound_blooms(hive_type) {
            return None;
        }
        let mut range = source.layout.index(stored.id, StreamKind::BloomFilterUtf8);
        // The older filters hash text in whatever character set their writer ran with.
        if range.is_empty() && !hive_type.is_bytes() {
            range = source.layout.index(stored.id, StreamKind::BloomFilter);
        }
        let list = List::read(source.file, range, source.tail);
        let filters = list.items(groups)?.into_iter().map(Bloom::decode).collect::<Option<_>>()?;
        Some(Self { filters, hive_type, hybrid_calendar: source.tail.hybrid_calendar })
    }

    pub fn may_hold(&self, group: usize, values: &[Scalar]) -> bool {
        values.iter().any(|value| self.hash(value).is_none_or(|hash| self.filters[group].has(hash)))
    }

    /// `None` for a value that may be stored in another form than we read it in.
    fn hash(&self, value: &Scalar) -> Option<u64> {
        let integer = || i64::try_from(*value.key()?).ok();
        match *self.hive_type {
            HiveType::String | HiveType::Binary => value.bytes().map(murmur3),
            HiveType::Varchar(limit) => {
                value.bytes().filter(|text| text.len() < limit as usize).map(murmur3)
            }
            HiveType::Float | HiveType::Double => Some(mix(value.to_float()?.to_bits() as i64)),
            HiveType::Date => integer()
                .filter(|&day| !self.hybrid_calendar || day >= FIRST_GREGORIAN_DAY.into())
                .map(mix),
            _ if self.hive_type.is_integer() => integer().map(mix),
            _ => None,
        }
    }
}

impl Bloom {
    fn decode(bytes: &[u8]) -> Option<Self> {
        let BloomFilter { num_hash_functions, bitset, utf8bitset } =
            BloomFilter::decode(bytes).ok()?;
        let bits = utf8bitset
            .unwrap_or_else(|| bitset.iter().flat_map(|word| word.to_le_bytes()).collect());
        let hash_functions = num_hash_functions.filter(|&count| count <= MAX_HASH_FUNCTIONS)?;
        (!bits.is_empty()).then_some(Self { hash_functions, bits })
    }

    fn has(&self, hash: u64) -> bool {
        (1..=self.hash_functions as i32).all(|round| {
            let combined = (hash as i32).wrapping_add(round.wrapping_mul((hash >> 32) as i32));
            let bit =
                if combined < 0 { !combined } else { combined } as usize % (self.bits.len() * 8);
            self.bits[bit / 8] >> (bit % 8) & 1 == 1
        })
    }
}

/// Thomas Wang's integer hash, with Java's signed shifts.
fn mix(mut key: i64) -> u64 {
    key = (!key).wrapping_add(key << 21);
    key = (key ^ (key >> 24)).wrapping_mul(265);
    key = (key ^ (key >> 14)).wrapping_mul(21);
    key ^= key >> 28;
    key.wrapping_add(key << 31) as u64
}

/// ORC's own 64-bit form of Murmur3, which is not half of the standard 128 bits.
fn murmur3(bytes: &[u8]) -> u64 {
    let scramble = |word: u64| {
        word.wrapping_mul(0x87c3_7b91_1142_53d5).rotate_left(31).wrapping_mul(0x4cf5_ad43_2745_937f)
    };
    let (words, tail) = bytes.as_chunks();
    let mut hash = words.iter().fold(104_729_u64, |hash, &word| {
        let mixed = (hash ^ scramble(u64::from_le_bytes(word))).rotate_left(27);
        mixed.wrapping_mul(5).wrapping_add(0x52dc_e729)
    });
    hash ^= scramble(tail.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)));
    hash ^= bytes.len() as u64;
    hash = (hash ^ (hash >> 33)).wrapping_mul(0xff51_afd7_ed55_8ccd);
    hash = (hash ^ (hash >> 33)).wrapping_mul(0xc4ce_b9fe_1a85_ec53);
    hash ^ (hash >> 33)
}
