//! Sets of ordered values, as ranges. Every comparison with a constant is one, and so are their
//! combinations.

use std::borrow::Borrow;

/// A type with a lowest value, in which each value has a next one.
pub(super) trait Discrete: Ord + Clone {
    const LOWEST: Self;

    fn next(&self) -> Self;
}

impl Discrete for i128 {
    const LOWEST: Self = i128::MIN;

    fn next(&self) -> Self {
        self.saturating_add(1)
    }
}

impl Discrete for Vec<u8> {
    const LOWEST: Self = Vec::new();

    fn next(&self) -> Self {
        [self, &[0][..]].concat()
    }
}

/// Sorted ranges that do not touch, each from its start up to its end, if it has one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Ranges<T>(Vec<(T, Option<T>)>);

impl<T: Discrete> Ranges<T> {
    /// The union of any ranges.
    pub fn new(ranges: impl IntoIterator<Item = (T, Option<T>)>) -> Self {
        let is_filled = |(start, end): &(T, Option<T>)| end.as_ref().is_none_or(|end| start < end);
        let mut ranges: Vec<_> = ranges.into_iter().filter(is_filled).collect();
        ranges.sort_unstable();
        ranges.dedup_by(|(start, end), (_, reach)| {
            let touches = reach.as_ref().is_none_or(|reach| *start <= *reach);
            if touches {
                *reach = reach.take().zip(end.take()).map(|(a, b)| a.max(b));
            }
            touches
        });
        Self(ranges)
    }

    pub fn complement(&self) -> Self {
        let starts =
            [T::LOWEST].into_iter().chain(self.0.iter().filter_map(|(_, end)| end.clone()));
        let ends = self.0.iter().map(|(start, _)| Some(start.clone())).chain([None]);
        Self::new(starts.zip(ends))
    }

    /// The intersection of `sets` if `all`, else their union.
    pub fn combine(sets: Vec<Self>, all: bool) -> Self {
        let flip = |set: Self| if all { set.complement() } else { set };
        flip(Self::new(sets.into_iter().flat_map(|set| flip(set).0)))
    }

    pub fn as_slice(&self) -> &[(T, Option<T>)] {
        &self.0
    }

    /// Whether it holds any value from `min` to `max`, both included. `None` is no bound.
    #[inline]
    pub fn overlaps<Q: Ord + ?Sized>(&self, min: Option<&Q>, max: Option<&Q>) -> bool
    where
        T: Borrow<Q>,
    {
        let first = self.0.partition_point(|(_, end)| {
            end.as_ref().zip(min).is_some_and(|(end, min)| end.borrow() <= min)
        });
        self.0.get(first).is_some_and(|(start, _)| max.is_none_or(|max| start.borrow() <= max))
    }

    #[inline]
    pub fn contains<Q: Ord + ?Sized>(&self, value: &Q) -> bool
    where
        T: Borrow<Q>,
    {
        self.overlaps(Some(value), Some(value))
    }

    /// Its values, unless they are more than `limit`.
    pub fn points(&self, limit: usize) -> Option<Vec<T>> {
        let mut points = Vec::new();
        for (start, end) in &self.0 {
            let (mut value, end) = (start.clone(), end.as_ref()?);
            while value < *end {
                if points.len() == limit {
                    return None;
                }
                let next = value.next();
                points.push(std::mem::replace(&mut value, next));
            }
        }
        Some(points)
    }
}
