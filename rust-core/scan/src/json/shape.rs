//! What the values at one place in the records say of its type.

use combwise_core::Result;
use indexmap::IndexMap;

use super::plan::Plan;
use super::split;
use crate::text::{Block, Conventions, Evidence, Span};

/// Each level parses its text once more, so this also bounds the work.
const MAX_DEPTH: usize = 32;
/// An object with more keys is a map, whose keys are data.
const MAX_FIELDS: usize = 1000;
const MAX_NESTED_FIELDS: usize = 10_000;

/// Why objects or arrays are kept as their JSON text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Obstacle {
    TooDeep,
    TooManyKeys,
    MixedTypes,
}

#[derive(Debug, Default)]
pub struct Shape {
    scalars: Evidence,
    fields: Option<Fields>,
    elements: Option<Box<Shape>>,
    obstacle: Option<Obstacle>,
    /// Of a field: whether some object has its key twice.
    repeats: bool,
    /// Of a field: the file and offset of its first value, which orders it among the others.
    first_seen: (usize, u64),
}

/// The fields of some objects.
#[derive(Debug, Default)]
pub struct Fields(IndexMap<String, Shape>);

impl Fields {
    pub fn of(block: &Block, objects: &[Span], depth: usize) -> Result<Self> {
        let fields = split::members(block, objects)?.into_iter().map(|(name, member)| {
            let first_seen = (0, block.start.offset + u64::from(member.values[0].start));
            let shape = Shape::of(block, &member.values, depth)?;
            Ok((name, Shape { repeats: member.repeats, first_seen, ..shape }))
        });
        fields.collect::<Result<_>>().map(Self)
    }

    /// Adds what was seen elsewhere, in the file with the given number.
    pub fn merge(&mut self, other: Self, file: usize) {
        for (name, shape) in other.0 {
            let first_seen = (file, shape.first_seen.1);
            let known = self.0.entry(name).or_insert(Shape { first_seen, ..Shape::default() });
            known.first_seen = known.first_seen.min(first_seen);
            known.merge(shape, file);
        }
    }

    /// How many fields there are, at all levels.
    pub fn count(&self) -> usize {
        self.0.values().map(|shape| 1 + shape.nested_fields()).sum()
    }

    pub fn plan(
        mut self,
        parent: &str,
        all_text: bool,
        notes: &mut Vec<String>,
    ) -> Vec<(String, Plan)> {
        self.0.sort_by(|_, a, _, b| a.first_seen.cmp(&b.first_seen));
        let plan = |(name, shape): (String, Shape)| {
            let plan = shape.plan(&format!("{parent}{name}"), all_text, notes);
            (name, plan)
        };
        self.0.into_iter().map(plan).collect()
    }
}

impl Shape {
    fn of(block: &Block, values: &[Span], depth: usize) -> Result<Self> {
        let text = &block.text;
        let mut shape = Self::default();
        let (mut objects, mut arrays) = (Vec::new(), Vec::new());
        let is_bare =
            |value: &Span| !matches!(text[value.start as usize], b'"' | b'{' | b'[' | b'n');
        shape.scalars.observe_all(text, values.iter().copied().filter(is_bare));
        for &value in values {
            match value.of(text) {
                [b'{', ..] => objects.push(value),
                [b'[', ..] => arrays.push(value),
                // JSON has no dates, so ISO strings stand for them. Other strings are only strings.
                [b'"', date @ .., b'"']
                    if date.get(4) == Some(&b'-') && !shape.scalars.is_text() =>
                {
                    shape.scalars.observe(date);
                }
                [b'"', ..] => shape.scalars.observe_text(),
                _ => {}
            }
        }
        if depth == MAX_DEPTH && objects.len() + arrays.len() > 0 {
            return Ok(Self { obstacle: Some(Obstacle::TooDeep), ..Self::default() });
        }
        if !objects.is_empty() {
            shape.fields = Some(Fields::of(block, &objects, depth + 1)?);
        }
        if !arrays.is_empty() {
            let mut elements = Vec::new();
            arrays
                .iter()
                .try_for_each(|&array| split::push_elements(block, array, &mut elements))?;
            shape.elements = Some(Box::new(Self::of(block, &elements, depth + 1)?));
        }
        shape.find_obstacle();
        Ok(shape)
    }

    fn merge(&mut self, other: Self, file: usize) {
        self.scalars.merge(&other.scalars);
        self.obstacle = self.obstacle.max(other.obstacle);
        self.repeats |= other.repeats;
        if let Some(fields) = other.fields {
            self.fields.get_or_insert_default().merge(fields, file);
        }
        if let Some(elements) = other.elements {
            self.elements.get_or_insert_default().merge(*elements, file);
        }
        self.find_obstacle();
    }

    fn find_obstacle(&mut self) {
        let kinds = [!self.scalars.is_empty(), self.fields.is_some(), self.elements.is_some()];
        let keys = self.fields.as_ref().map_or(0, |fields| fields.0.len());
        if kinds.into_iter().filter(|&seen| seen).count() > 1 {
            self.obstacle.get_or_insert(Obstacle::MixedTypes);
        } else if keys > MAX_FIELDS || self.nested_fields() > MAX_NESTED_FIELDS {
            self.obstacle.get_or_insert(Obstacle::TooManyKeys);
        }
        if self.obstacle.is_some() {
            (self.fields, self.elements) = (None, None);
        }
    }

    fn nested_fields(&self) -> usize {
        self.fields.as_ref().map_or(0, Fields::count)
            + self.elements.as_deref().map_or(0, Self::nested_fields)
    }

    fn plan(mut self, path: &str, all_text: bool, notes: &mut Vec<String>) -> Plan {
        let mut note = |note: &str| notes.push(format!("column {path}: {note}"));
        if self.repeats {
            note("an object has this key twice, and its last value is read");
        }
        if let Some(obstacle) = self.obstacle {
            let reason = match obstacle {
                Obstacle::TooDeep => format!("it is nested more than {MAX_DEPTH} deep"),
                Obstacle::TooManyKeys => "its objects have too many different keys".to_owned(),
                Obstacle::MixedTypes => "its values are of different kinds".to_owned(),
            };
            note(&format!("kept as JSON text, because {reason}"));
        }
        match (self.fields, self.elements) {
            (Some(fields), _) if !fields.0.is_empty() => {
                Plan::Struct(fields.plan(&format!("{path}."), all_text, notes))
            }
            (_, Some(elements)) => {
                Plan::Array(Box::new(elements.plan(&format!("{path}[]"), all_text, notes)))
            }
            _ => {
                if all_text || self.obstacle.is_some() {
                    self.scalars.observe_text();
                }
                let conventions = Conventions { given_mark: Some(b'.'), ..Conventions::default() };
                Plan::Scalar(self.scalars.settle(&conventions, &mut |it| note(&it)))
            }
        }
    }
}
