//! What stands in for a column's exact counts past the memory budget.

use datasketches::codec::{BytesReader, BytesWriter, Value};
use datasketches::error::Error as SketchError;
use datasketches::frequencies::{ErrorType, FrequentItemsSketch};
use datasketches::hash::value::raw_bytes;
use datasketches::hll::{HllSketch, HllType, HllUnion};
use datasketches::kll::KllSketch;

use super::bytes::{Reader, write};
use super::{Keys, TextCounts};
use crate::overlap::{Sample, id_of_text};
use crate::tally::{Key, Tally, most_frequent, rows};
use crate::value::write_hashed_form;
use crate::{Error, HiveType, Result, bail};

const DISTINCT_LG_K: u8 = 16;
/// Two standard errors of that HyperLogLog: 95% confidence.
const DISTINCT_ERROR: f64 = 2.0 * 1.04 / 256.0;
/// A rank error of 0.68% at 99% confidence.
const RANK_K: u16 = 400;
/// A run enters the rank sketch as this many evenly spaced points, which adds 1/4096 to its error.
const RANK_POINTS: u64 = 4096;
const SAMPLED_VALUES: usize = 2048;
const FREQUENT_SLOTS: usize = 512;
/// Longer values are left out of the frequent ones, which bounds the sketch's size.
const MAX_FREQUENT_BYTES: usize = 256;

#[derive(Debug, Clone)]
pub(crate) struct Sketch {
    /// The figures that add up, and so stay exact.
    pub tally: Tally,
    pub frequent: Frequent,
    pub shapes: Frequent,
    /// For overlaps with other columns.
    pub sample: Sample,
    distinct: HllSketch,
    /// Finite keys only.
    ranks: KllSketch<RankedKey>,
}

/// For constructors whose only failure is a size that the constants above rule out.
#[allow(clippy::expect_used)]
fn sized<T>(sketch: Result<T, SketchError>) -> T {
    sketch.expect("the sketch sizes are valid")
}

impl Default for Sketch {
    fn default() -> Self {
        Self {
            tally: Tally::default(),
            frequent: Frequent::default(),
            shapes: Frequent::default(),
            sample: Sample::default(),
            distinct: sized(HllSketch::new(DISTINCT_LG_K, HllType::Hll4)),
            ranks: sized(KllSketch::new(RANK_K)).with_random_seed(0),
        }
    }
}

impl Sketch {
    pub const USUAL_SIZE: usize = 128 << 10;

    pub fn add_keys(&mut self, keys: &Keys, hive_type: &HiveType) {
        match keys {
            Keys::Narrow(run) => self.add_run(run, hive_type),
            Keys::Wide(run) => self.add_run(run, hive_type),
        }
    }

    fn add_run<K: Key>(&mut self, run: &[(K, u64)], hive_type: &HiveType) {
        self.tally.merge(&Tally::of_keys(run, hive_type));
        let mut form = String::new();
        // Spelling is the slow step, so it is done once for both.
        let ids = run.iter().map(|&(key, rows)| {
            form.clear();
            write_hashed_form(&mut form, hive_type, key.into());
            self.distinct.update(raw_bytes::from_str(&form));
            (id_of_text(form.as_bytes()), rows)
        });
        let sample = Sample::of(ids, self.sample.threshold);
        self.sample.merge(sample, SAMPLED_VALUES);
        let frequent = most_frequent(run.iter().copied(), FREQUENT_SLOTS).into_iter();
        self.frequent
            .add_most_frequent(frequent.map(|(key, count)| (key.into().to_be_bytes(), count)));
        self.add_ranks(crate::tally::finite(run, hive_type));
    }

    fn add_ranks<K: Key>(&mut self, run: &[(K, u64)]) {
        let step = rows(run) / RANK_POINTS;
        // Its own seed for each run: coin flips that repeat would add their errors, not cancel.
        let seed = run
            .iter()
            .take(64)
            .fold(self.tally.rows, |seed, &(key, _)| seed.rotate_left(7) ^ key.into() as u64);
        let mut ranks = sized(KllSketch::new(RANK_K)).with_random_seed(seed);
        let mut weight = 0;
        for (position, &(key, count)) in run.iter().enumerate() {
            weight += count;
            if weight > step || position + 1 == run.len() {
                ranks.update_with_weight(RankedKey(key.into()), std::mem::take(&mut weight));
            }
        }
        ranks.merge(&self.ranks);
        self.ranks = ranks;
    }

    pub fn add_texts(&mut self, texts: &TextCounts, hive_type: &HiveType) {
        let (tally, shapes) = Tally::of_texts(texts, hive_type);
        self.tally.merge(&tally);
        self.sample.merge(Sample::of_texts(texts, self.sample.threshold), SAMPLED_VALUES);
        texts.iter().for_each(|(value, _)| self.distinct.update(raw_bytes::from_slice(value)));
        self.frequent.add_most_frequent(most_frequent(texts.iter(), FREQUENT_SLOTS));
        self.shapes.add_most_frequent(most_frequent(shapes.counts.iter(), FREQUENT_SLOTS));
        self.shapes.left_out += shapes.left_out;
    }

    pub fn merge(&mut self, other: &Self) {
        self.tally.merge(&other.tally);
        self.frequent.merge(&other.frequent);
        self.shapes.merge(&other.shapes);
        self.sample.merge(other.sample.clone(), SAMPLED_VALUES);
        let mut union = sized(HllUnion::new(DISTINCT_LG_K));
        union.update(&self.distinct);
        union.update(&other.distinct);
        self.distinct = union.to_sketch(HllType::Hll4);
        let mut ranks = self.ranks.clone().with_random_seed(self.tally.rows);
        ranks.merge(&other.ranks);
        self.ranks = ranks;
    }

    /// The lower bound, estimate and upper bound of the distinct count. None exceeds the rows.
    pub fn distinct(&self) -> [u64; 3] {
        // Unlike the plain estimate, this one does not depend on the order of the values.
        let estimate = self.distinct.composite_estimate();
        let (low, high) = (estimate / (1.0 + DISTINCT_ERROR), estimate / (1.0 - DISTINCT_ERROR));
        [low.floor(), estimate.round(), high.ceil()]
            .map(|count| (count as u64).min(self.tally.rows))
    }

    /// A weighted sample of the finite keys, ascending.
    pub fn ranked_keys(&self) -> Vec<(i128, u64)> {
        self.ranks.sorted_view().iter().map(|(key, weight)| (key.0, weight)).collect()
    }

    pub fn rank_error(&self) -> f64 {
        self.ranks.normalized_rank_error() + 1.0 / RANK_POINTS as f64
    }

    pub fn heap_size(&self) -> usize {
        let (frequent, shapes) = (self.frequent.heap_size(), self.shapes.heap_size());
        size_of::<Self>()
            + size_of_val(&self.sample.entries[..])
            + self.distinct.estimated_size()
            + self.ranks.estimated_size()
            + frequent
            + shapes
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        write(out, &(&self.tally, &self.sample, self.distinct.serialize(), self.ranks.serialize()));
        for frequent in [&self.frequent, &self.shapes] {
            write(out, &(frequent.left_out, frequent.items.serialize()));
        }
    }

    pub(super) fn read(reader: &mut Reader) -> Result<Self> {
        let sketch = Self {
            tally: reader.read()?,
            sample: reader.read()?,
            distinct: HllSketch::deserialize(reader.read()?).map_err(Error::new)?,
            ranks: KllSketch::deserialize(reader.read()?).map_err(Error::new)?,
            frequent: Frequent::read(reader)?,
            shapes: Frequent::read(reader)?,
        };
        let weights =
            [sketch.ranks.total_weight(), sketch.frequent.weight(), sketch.shapes.weight()];
        if sketch.distinct.lg_config_k() != DISTINCT_LG_K
            || sketch.ranks.k() != RANK_K
            || weights.iter().any(|&weight| weight > sketch.tally.rows)
            || !sketch.tally.is_consistent()
            || !sketch.sample.is_consistent(sketch.tally.rows)
        {
            bail!("a sketch contradicts itself");
        }
        Ok(sketch)
    }
}

/// The most frequent values, with counts that fall short by at most [`Frequent::error`].
#[derive(Debug, Clone)]
pub(crate) struct Frequent {
    items: FrequentItemsSketch<Item>,
    /// The most rows that any one value can have among those that were not passed to `items`.
    left_out: u64,
}

impl Default for Frequent {
    fn default() -> Self {
        Self { items: sized(FrequentItemsSketch::new(FREQUENT_SLOTS)), left_out: 0 }
    }
}

impl Frequent {
    /// Takes the [`FREQUENT_SLOTS`] most frequent values of some exact counts, in that order.
    fn add_most_frequent<V: AsRef<[u8]>>(&mut self, values: impl IntoIterator<Item = (V, u64)>) {
        let mut left_out = 0;
        for (position, (value, count)) in values.into_iter().enumerate() {
            if position + 1 == FREQUENT_SLOTS || value.as_ref().len() > MAX_FREQUENT_BYTES {
                left_out = count.max(left_out);
            } else {
                self.items.update_with_weight(Item(value.as_ref().into()), count);
            }
        }
        self.left_out += left_out;
    }

    fn merge(&mut self, other: &Self) {
        self.items.merge(&other.items);
        self.left_out += other.left_out;
    }

    /// The values that have more rows than the error, so that they are surely frequent.
    pub fn counts(&self) -> TextCounts {
        let mut counts = TextCounts::default();
        for row in
            self.items.frequent_items_with_threshold(ErrorType::NoFalsePositives, self.error())
        {
            counts.add(&row.item().0, row.lower_bound());
        }
        counts
    }

    pub fn error(&self) -> u64 {
        self.items.maximum_error() + self.left_out
    }

    fn weight(&self) -> u64 {
        self.items.total_weight().max(self.left_out)
    }

    fn heap_size(&self) -> usize {
        const USUAL_ITEM_BYTES: usize = 48;
        self.items.estimated_size() + self.items.num_retained() * USUAL_ITEM_BYTES
    }

    fn read(reader: &mut Reader) -> Result<Self> {
        let left_out = reader.read()?;
        let items = FrequentItemsSketch::deserialize(reader.read()?).map_err(Error::new)?;
        if items.max_map_size() != FREQUENT_SLOTS {
            bail!("a sketch has the wrong size");
        }
        Ok(Self { items, left_out })
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct RankedKey(i128);

impl Value for RankedKey {
    fn encode(&self, writer: &mut BytesWriter) {
        writer.write_slice(&self.0.to_le_bytes());
    }

    fn decode(reader: &mut BytesReader<'_>) -> Result<Self, SketchError> {
        let mut bytes = [0; 16];
        reader.read_exact(&mut bytes)?;
        Ok(Self(i128::from_le_bytes(bytes)))
    }
}

/// Text, or a key's big-endian bytes.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Item(Box<[u8]>);

impl Value for Item {
    fn encode(&self, writer: &mut BytesWriter) {
        writer.write_u16_le(self.0.len() as u16);
        writer.write_slice(&self.0);
    }

    fn decode(reader: &mut BytesReader<'_>) -> Result<Self, SketchError> {
        let length = reader.read_u16_le()?;
        Ok(Self(reader.read_slice(length.into())?.into()))
    }
}
