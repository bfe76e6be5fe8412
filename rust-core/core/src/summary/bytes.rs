//! A summary's stored form. `docs/summaries.md` draws the layout; the encoding is Postcard's.

use serde::{Deserialize, Serialize};

use super::{MAX_ROWS, Sketch, Summary, Values, value_type};
use crate::{Context, Error, Field, HiveType, Result, bail};

const MAGIC: &[u8] = b"CWS";
const VERSION: u8 = 1;
const DAMAGED: &str = "the summary is damaged";

impl Summary {
    /// Exact summaries of the same rows have the same bytes.
    pub fn to_bytes(&mut self) -> Vec<u8> {
        seal(&self.hive_type.clone(), |out| self.write_node(out))
    }

    /// As [`Self::to_bytes`], after turning parts into sketches if there would be more than `limit`.
    pub fn to_bytes_within(&mut self, limit: usize) -> Vec<u8> {
        let bytes = self.to_bytes();
        if bytes.len() <= limit {
            return bytes;
        }
        self.fit(limit);
        self.to_bytes()
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (hive_type, mut reader) = unseal(bytes)?;
        let mut summary = Self::new(&hive_type);
        summary.read_node(&mut reader).context(|| DAMAGED)?;
        if !reader.0.is_empty() {
            bail!("{DAMAGED}: it has {} bytes too many", reader.0.len());
        }
        Ok(summary)
    }

    pub fn stored_type(bytes: &[u8]) -> Result<HiveType> {
        Ok(unseal(bytes)?.0)
    }

    /// The stored summary of a struct, from those of its fields. No value is decoded.
    pub fn stored_struct(fields: impl Iterator<Item = (String, Vec<u8>)>) -> Result<Vec<u8>> {
        let (mut types, mut nodes, mut rows) = (Vec::new(), Vec::new(), None);
        for (name, bytes) in fields {
            let (hive_type, mut reader) = unseal(&bytes)?;
            nodes.extend_from_slice(reader.0);
            let own: u64 = reader.read()?;
            if *rows.get_or_insert(own) != own {
                bail!("{name} has other rows than the columns before it");
            }
            types.push(Field::new(name, hive_type));
        }
        Ok(seal(&HiveType::Struct(types), |out| {
            Self { rows: rows.unwrap_or(0), ..Self::new(&HiveType::Void) }.write_node(out);
            out.extend(nodes);
        }))
    }

    fn write_node(&mut self, out: &mut Vec<u8>) {
        let value_type = value_type(&self.hive_type);
        self.values.settle(&value_type);
        write(out, &(self.rows, self.nulls, self.values.sketch.is_some()));
        match &self.values.sketch {
            Some(sketch) => sketch.write(out),
            None if value_type.is_bytes() => write_texts(&self.values, out),
            None => write_keys(&mut self.values, out),
        }
        self.children.iter_mut().for_each(|child| child.write_node(out));
    }

    fn read_node(&mut self, reader: &mut Reader) -> Result<()> {
        let sketched;
        (self.rows, self.nulls, sketched) = reader.read()?;
        if self.rows > MAX_ROWS || self.nulls > self.rows {
            bail!("its row counts are impossible");
        }
        let mut unread =
            Unread(if self.children_share_rows() { 0 } else { self.rows - self.nulls });
        if sketched {
            unread.take(self.values.sketch.insert(Box::new(Sketch::read(reader)?)).tally.rows)?;
        } else if self.hive_type.is_bytes() {
            for _ in 0..reader.read::<u64>()? {
                self.values.texts.add(reader.read()?, unread.take(reader.read()?)?);
            }
        } else {
            self.values.numbers.add_counted(read_keys(reader, &mut unread, &self.hive_type)?);
        }
        if unread.0 > 0 {
            bail!("its counts add up to fewer than its rows");
        }
        let shared_rows = self.children_share_rows().then_some(self.rows);
        for child in &mut self.children {
            child.read_node(reader)?;
            if shared_rows.is_some_and(|rows| rows != child.rows) {
                bail!("a field has other rows than its struct");
            }
        }
        Ok(())
    }
}

fn seal(hive_type: &HiveType, write_node: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut out = [MAGIC, &[VERSION]].concat();
    write(&mut out, &hive_type.to_string());
    write_node(&mut out);
    out.extend(crc32fast::hash(&out).to_le_bytes());
    out
}

/// The type, and a reader at the first node.
fn unseal(bytes: &[u8]) -> Result<(HiveType, Reader<'_>)> {
    let Some(&[version, ..]) = bytes.strip_prefix(MAGIC) else {
        bail!("these {} bytes are not a Combwise summary", bytes.len());
    };
    if version != VERSION {
        bail!(
            "the summary has format version {version}, and this Combwise reads {VERSION}: upgrade it"
        );
    }
    let body = match bytes.split_last_chunk() {
        Some((body, &checksum)) if crc32fast::hash(body) == u32::from_le_bytes(checksum) => body,
        _ => bail!("{DAMAGED}: its checksum does not match"),
    };
    let mut reader = Reader(body.get(MAGIC.len() + 1..).unwrap_or_default());
    let hive_type = reader.read::<&str>().and_then(str::parse).context(|| DAMAGED)?;
    Ok((hive_type, reader))
}

fn write_texts(values: &Values, out: &mut Vec<u8>) {
    // Most comparisons end at the first eight bytes, which saves following the pointer.
    let prefix = |value: &[u8]| value.first_chunk().map(|&bytes| u64::from_be_bytes(bytes));
    let mut entries: Vec<_> =
        values.texts.iter().map(|(value, count)| (prefix(value), value, count)).collect();
    entries.sort_unstable();
    write(out, &entries.len());
    entries.iter().for_each(|&(_, value, count)| {
        write(out, &value.len());
        out.extend_from_slice(value);
        write(out, &count);
    });
}

fn write_keys(values: &mut Values, out: &mut Vec<u8>) {
    let entries = values.numbers.entries();
    write(out, &entries.clone().count());
    let mut previous = 0;
    entries.for_each(|(key, count)| {
        write(out, &(key.wrapping_sub(previous), count));
        previous = key;
    });
}

fn read_keys(
    reader: &mut Reader,
    unread: &mut Unread,
    hive_type: &HiveType,
) -> Result<Vec<(i128, u64)>> {
    let allowed = match hive_type {
        HiveType::Boolean => 0..=1,
        HiveType::Array(_) | HiveType::Map(..) => 0..=i32::MAX.into(),
        HiveType::Float | HiveType::Double => i64::MIN.into()..=i64::MAX.into(),
        _ => i128::MIN..=i128::MAX,
    };
    // The vector grows as entries are read, so a false length allocates nothing.
    let (mut entries, mut key) = (Vec::new(), 0_i128);
    for _ in 0..reader.read::<u64>()? {
        key = key.wrapping_add(reader.read()?);
        if !allowed.contains(&key) {
            bail!("it holds a value that is no {hive_type}");
        }
        entries.push((key, unread.take(reader.read()?)?));
    }
    Ok(entries)
}

/// The non-null rows that the counts read so far have not accounted for.
struct Unread(u64);

impl Unread {
    fn take(&mut self, count: u64) -> Result<u64> {
        if count == 0 || count > self.0 {
            bail!("its counts do not add up to its rows");
        }
        self.0 -= count;
        Ok(count)
    }
}

#[inline]
pub(super) fn write(out: &mut Vec<u8>, value: &impl Serialize) {
    // Writing plain data to a vector cannot fail.
    let _ = postcard::to_io(value, out);
}

pub(super) struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    #[inline]
    pub fn read<T: Deserialize<'a>>(&mut self) -> Result<T> {
        let value;
        (value, self.0) = postcard::take_from_bytes(self.0).map_err(Error::new)?;
        Ok(value)
    }
}
