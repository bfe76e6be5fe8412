//! Splits writes into the requests that Atlas handles fastest.

use std::collections::HashSet;
use std::thread;

use crate::graph::{Attempt, Entity, Failure, Graph};

/// Atlas's time for a write grows with the square of its size; this is where it is fastest.
pub(super) const WRITE_BATCH: usize = 80;
/// Atlas gives each request one thread.
pub(super) const WRITERS: usize = 4;

/// An entity may refer only to those before it. Of several with one name, the first is taken.
pub(super) fn in_order(graph: &dyn Graph, mut entities: Vec<Entity>) -> Attempt<()> {
    let mut seen = HashSet::new();
    entities.retain(|entity| seen.insert((entity.kind, entity.name.clone())));
    entities.chunks(WRITE_BATCH).try_for_each(|batch| graph.write(batch))
}

/// Writes each group in order, and several groups at once. No two groups may link to the same
/// entity: Atlas locks it, and fails the second writer.
pub(super) fn side_by_side(graph: &dyn Graph, groups: Vec<Vec<Entity>>) -> Attempt<()> {
    let Some(graph) = graph.concurrent() else {
        return in_order(graph, groups.into_iter().flatten().collect());
    };
    let mut lanes: [Vec<Entity>; WRITERS] = Default::default();
    for group in groups {
        lanes.sort_by_key(Vec::len);
        lanes[0].extend(group);
    }
    thread::scope(|scope| {
        let start =
            |lane| thread::Builder::new().spawn_scoped(scope, move || in_order(graph, lane));
        let writers: Vec<_> =
            lanes.into_iter().filter(|lane| !lane.is_empty()).map(start).collect();
        writers.into_iter().try_for_each(|writer| {
            let writer = writer.map_err(|error| Failure::Away(format!("no thread: {error}")))?;
            writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    })
}
