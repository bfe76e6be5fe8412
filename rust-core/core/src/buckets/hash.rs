//! The hashes by which Hive assigns rows to buckets.

use crate::HiveType;
use crate::filter::Scalar;

const HIVE_SEED: u32 = 104_729;

/// A table's `bucketing_version`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BucketHash {
    /// Also where the property is absent.
    HiveV1,
    HiveV2,
}

impl BucketHash {
    /// The bucket of a row with these keys, where `None` is null. There is no answer unless all
    /// keys are booleans, integers or strings.
    pub fn bucket<'a>(
        self,
        keys: impl IntoIterator<Item = (&'a HiveType, Option<&'a Scalar>)>,
        count: u32,
    ) -> Option<u32> {
        let hash = keys.into_iter().try_fold(0_u32, |hash, (hive_type, value)| {
            let field = value.map_or(Some(0), |value| self.hash(hive_type, value))?;
            Some(hash.wrapping_mul(31).wrapping_add(field))
        })?;
        (hash & 0x7fff_ffff).checked_rem(count)
    }

    fn hash(self, hive_type: &HiveType, value: &Scalar) -> Option<u32> {
        use HiveType::{BigInt, Boolean, Int, SmallInt, String, TinyInt};
        Some(match (self, hive_type, value) {
            (_, Boolean | TinyInt, &Scalar::Key(key))
            | (Self::HiveV1, SmallInt | Int, &Scalar::Key(key)) => key as u32,
            (Self::HiveV1, BigInt, &Scalar::Key(key)) => (key ^ (key >> 32)) as u32,
            (Self::HiveV1, String, Scalar::Bytes(bytes)) => bytes
                .iter()
                .fold(0, |hash: u32, &byte| hash.wrapping_mul(31).wrapping_add(signed(byte))),
            (Self::HiveV2, SmallInt, &Scalar::Key(key)) => murmur3(&(key as i16).to_be_bytes()),
            (Self::HiveV2, Int, &Scalar::Key(key)) => murmur3(&(key as i32).to_be_bytes()),
            (Self::HiveV2, BigInt, &Scalar::Key(key)) => murmur3(&(key as i64).to_be_bytes()),
            (Self::HiveV2, String, Scalar::Bytes(bytes)) => murmur3(bytes),
            _ => return None,
        })
    }
}

fn signed(byte: u8) -> u32 {
    byte as i8 as u32
}

/// Hive extends the sign of the last bytes, so no library's Murmur3 agrees with it.
fn murmur3(bytes: &[u8]) -> u32 {
    let scramble =
        |word: u32| word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
    let (words, tail) = bytes.as_chunks();
    let mut hash = words.iter().fold(HIVE_SEED, |hash, &word| {
        let mixed = (hash ^ scramble(u32::from_le_bytes(word))).rotate_left(13);
        mixed.wrapping_mul(5).wrapping_add(0xe654_6b64)
    });
    hash ^= scramble(tail.iter().rfold(0, |word, &byte| (word << 8) ^ signed(byte)));
    hash ^= bytes.len() as u32;
    hash = (hash ^ (hash >> 16)).wrapping_mul(0x85eb_ca6b);
    hash = (hash ^ (hash >> 13)).wrapping_mul(0xc2b2_ae35);
    hash ^ (hash >> 16)
}
