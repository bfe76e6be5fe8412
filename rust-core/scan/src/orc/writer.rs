//! Who wrote a file, and which of their statistics can be believed.

use combwise_core::HiveType;

const JAVA: u32 = 0;
const CPP: u32 = 1;
const PRESTO: u32 = 2;
const TRINO: u32 = 4;

/// Versions of the Java writer, named after what they fixed.
const MERGED_MAXIMUMS: u32 = 1;
const DECIMAL_NULLS: u32 = 4;
const UTC_TIMESTAMP_BOUNDS: u32 = 6;
const SHORT_DECIMAL_BOUNDS: u32 = 7;

#[derive(Default)]
pub struct Writer {
    pub id: u32,
    pub version: u32,
    /// Such as `1.7.1`. Empty before 1.6.11.
    pub release: String,
}

impl Writer {
    /// Java adds its statistics up from those of the row index, so without one they are empty.
    pub fn is_trusted(&self, has_row_index: bool) -> bool {
        self.id == JAVA && has_row_index || matches!(self.id, CPP | PRESTO | TRINO)
    }

    /// For a type other than an integer, whose bounds have always been right.
    pub fn has_sound_bounds(&self, hive_type: &HiveType) -> bool {
        match *hive_type {
            _ if self.id != JAVA => true,
            HiveType::Timestamp => self.version >= UTC_TIMESTAMP_BOUNDS,
            HiveType::Decimal { precision: ..=18, .. }
                if (UTC_TIMESTAMP_BOUNDS..SHORT_DECIMAL_BOUNDS).contains(&self.version) =>
            {
                false
            }
            HiveType::Decimal { .. } => self.version >= DECIMAL_NULLS,
            _ => self.version >= MERGED_MAXIMUMS,
        }
    }

    pub fn has_sound_blooms(&self, hive_type: &HiveType) -> bool {
        let numbers = self.release.split(['.', '-']).map_while(|part| part.parse().ok());
        let release: Vec<u32> = numbers.collect();
        let hashes_as_java = release[..] >= [1, 6, 12][..] && !release.starts_with(&[1, 7, 0]);
        // C++ may hash these in another form than it stores them in.
        let is_converted = *hive_type == HiveType::TinyInt || hive_type.is_floating();
        self.id == JAVA || self.id == CPP && hashes_as_java && !is_converted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn faulty_versions_are_not_believed() {
        let bounds = |version, hive_type: &str| {
            Writer { id: JAVA, version, release: String::new() }
                .has_sound_bounds(&hive_type.parse().unwrap())
        };
        for (hive_type, faulty, sound) in [
            ("string", 0, 1),
            ("timestamp", 5, 6),
            ("decimal(18,2)", 6, 7),
            ("decimal(19,2)", 3, 6),
        ] {
            assert!(!bounds(faulty, hive_type) && bounds(sound, hive_type), "{hive_type}");
        }
        let blooms = |release: &str| {
            Writer { id: CPP, version: 6, release: release.into() }.has_sound_blooms(&HiveType::Int)
        };
        assert_eq!(["", "1.6.11", "1.7.0-SNAPSHOT"].map(blooms), [false; 3]);
        assert_eq!(["1.6.12", "1.7.1", "2.1.0"].map(blooms), [true; 3]);
    }
}
