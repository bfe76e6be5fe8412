//! Checks the sizes that the `parquet` crate takes on trust. It recurses as deep as the schema
//! nests and allocates what a page's header states, and neither failure can be caught.

use combwise_core::{MAX_TYPE_DEPTH, Result, bail};

/// Checks the schema, which is the second field of the footer: its nodes, depth first.
pub(super) fn check_footer(footer: &[u8]) -> Result<()> {
    let (mut thrift, mut id) = (Thrift(footer), 0);
    while let Some(kind) = thrift.next_field(&mut id) {
        if id != 2 {
            thrift.skip(kind, 0);
            continue;
        }
        let nodes = thrift.list().map_or(0, |(length, _)| length);
        // For each open group, its children that are still to come.
        let mut open: Vec<i64> = Vec::new();
        for _ in 0..nodes.min(footer.len() as u64) {
            let children = thrift.integer_field(5).unwrap_or(0);
            if children as u64 > nodes.min(footer.len() as u64) {
                bail!("a group of its schema claims {children} fields");
            }
            open.last_mut().into_iter().for_each(|remaining| *remaining -= 1);
            open.push(children);
            if open.len() > MAX_TYPE_DEPTH {
                bail!("its types nest more than {MAX_TYPE_DEPTH} levels deep");
            }
            while open.pop_if(|remaining| *remaining == 0).is_some() {}
        }
        break;
    }
    Ok(())
}

/// `header` may be cut short: the sizes come first. No page is larger than `max_bytes`.
pub(super) fn check_page(header: &[u8], max_bytes: i64) -> Result<()> {
    let (mut thrift, mut id, mut bytes) = (Thrift(header), 0, 0);
    while let Some(kind) = thrift.next_field(&mut id) {
        match id {
            2 => bytes = thrift.integer().unwrap_or(0),
            7 => match thrift.integer_field(1) {
                Some(values) if values > bytes.saturating_mul(8) => {
                    bail!("a dictionary of {bytes} bytes claims {values} values")
                }
                _ => {}
            },
            _ => thrift.skip(kind, 0),
        }
        if bytes > max_bytes {
            bail!("a page claims {bytes} bytes, more than its row group has");
        }
    }
    Ok(())
}

/// Just enough of Thrift's compact protocol. Bad input ends it, for the crate to report.
struct Thrift<'a>(&'a [u8]);

impl Thrift<'_> {
    const MAX_DEPTH: usize = 64;

    fn unsigned(&mut self) -> Option<u64> {
        let mut value = 0_u64;
        for shift in (0..).step_by(7) {
            let byte = *self.0.split_off_first()?;
            value |= u64::from(byte & 0x7F).wrapping_shl(shift);
            if byte < 0x80 {
                break;
            }
        }
        Some(value)
    }

    fn integer(&mut self) -> Option<i64> {
        self.unsigned()
            .map(|zigzag| i64::from(((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64)) as i32))
    }

    /// Moves `id` on to the struct's next field, and gives that field's kind.
    fn next_field(&mut self, id: &mut i64) -> Option<u8> {
        let byte = *self.0.split_off_first().filter(|&&byte| byte & 15 != 0)?;
        *id = if byte >> 4 == 0 { self.integer()? } else { *id + i64::from(byte >> 4) };
        Some(byte & 15)
    }

    /// Reads a whole struct for one of its fields.
    fn integer_field(&mut self, wanted: i64) -> Option<i64> {
        let (mut id, mut found) = (0, None);
        while let Some(kind) = self.next_field(&mut id) {
            if id == wanted { found = self.integer() } else { self.skip(kind, 0) }
        }
        found
    }

    /// The length of a list, and the kind of its elements.
    fn list(&mut self) -> Option<(u64, u8)> {
        let byte = *self.0.split_off_first()?;
        Some((if byte >> 4 == 15 { self.unsigned()? } else { (byte >> 4).into() }, byte & 15))
    }

    fn skip(&mut self, kind: u8, depth: usize) {
        let bytes = match kind {
            _ if depth > Self::MAX_DEPTH => None,
            1 | 2 => Some(0),
            3 => Some(1),
            4..=6 => self.unsigned().map(|_| 0),
            7 => Some(8),
            8 => self.unsigned(),
            9 | 10 => self.list().map(|(length, kind)| {
                // A boolean takes a byte in a list, and none as a field.
                (0..length.min(self.0.len() as u64))
                    .for_each(|_| self.skip(kind.max(3), depth + 1));
                0
            }),
            12 => {
                while let Some(kind) = self.next_field(&mut 0) {
                    self.skip(kind, depth + 1);
                }
                Some(0)
            }
            _ => None,
        };
        self.0 = bytes.and_then(|bytes| self.0.get(bytes as usize..)).unwrap_or_default();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LEAF: &[u8] = b"\x15\x02\x25\x02\x18\x01x\x00";
    const GROUP_OF_ONE: &[u8] = b"\x35\x02\x18\x01g\x15\x02\x00";

    #[test]
    fn only_a_schema_that_nests_too_deep_is_refused() {
        let footer = |groups: u8| {
            [b"\x15\x02\x19\xfc", &[groups + 1][..], &GROUP_OF_ONE.repeat(groups.into()), LEAF]
                .concat()
        };
        assert_eq!(check_footer(&footer(99)), Ok(()));
        assert_eq!(
            check_footer(&footer(100)).unwrap_err().to_string(),
            "its types nest more than 100 levels deep"
        );
    }

    #[test]
    fn a_page_cannot_claim_more_than_there_is() {
        let dictionary = |values: &[u8]| {
            [b"\x15\x04\x15\x10\x15\x10\x4c\x15", values, b"\x15\x00\x00\x00"].concat()
        };
        assert_eq!(check_page(&dictionary(b"\x04"), 8), Ok(()));
        assert!(
            check_page(&dictionary(b"\x04"), 7).unwrap_err().to_string().contains("claims 8 bytes")
        );
        assert!(
            check_page(&dictionary(b"\xfe\xff\xff\xff\x0f"), 8)
                .unwrap_err()
                .to_string()
                .contains("2147483647 values")
        );
    }
}
