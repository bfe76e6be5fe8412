//! A publisher that something interrupts between its reads and its writes.

use std::cell::RefCell;

use combwise_catalog::Publisher;
use combwise_catalog::graph::types::End;
use combwise_catalog::graph::{Attempt, Entity, Expanded, Graph, Id, Stored};

use crate::site::Host;

struct Interrupted<F> {
    atlas: Box<dyn Graph + Send>,
    interruption: RefCell<F>,
}

impl Host {
    /// The interruption runs before each write or deletion, and can make it fail. It gets the
    /// entities to be written.
    pub fn interrupted_by(
        &self,
        interruption: impl FnMut(&[Entity]) -> Attempt<()> + Send + 'static,
    ) -> Publisher<'_> {
        let atlas = combwise_catalog::atlas::connect(self.settings.atlas.as_ref().unwrap());
        let graph = Interrupted { atlas: atlas.unwrap(), interruption: interruption.into() };
        Publisher::to(Some(Box::new(graph)), &self.catalog, &self.settings, &self.options.host)
            .unwrap()
    }
}

impl<F: FnMut(&[Entity]) -> Attempt<()>> Graph for Interrupted<F> {
    fn find(&self, kind: &str, names: &[String]) -> Attempt<Vec<Option<Stored>>> {
        self.atlas.find(kind, names)
    }

    fn expand(&self, kind: &str, names: &[String]) -> Attempt<Vec<Option<Expanded>>> {
        self.atlas.expand(kind, names)
    }

    fn get(&self, ids: &[Id]) -> Attempt<Vec<Option<Stored>>> {
        self.atlas.get(ids)
    }

    fn expand_by_id(&self, id: &Id) -> Attempt<Option<Expanded>> {
        self.atlas.expand_by_id(id)
    }

    fn related(&self, id: &Id, end: End) -> Attempt<Vec<(Id, String)>> {
        self.atlas.related(id, end)
    }

    fn names(&self, kind: &str, suffix: &str) -> Attempt<Vec<String>> {
        self.atlas.names(kind, suffix)
    }

    fn write(&self, entities: &[Entity]) -> Attempt<()> {
        self.interruption.borrow_mut()(entities)?;
        self.atlas.write(entities)
    }

    fn delete(&self, ids: &[Id]) -> Attempt<()> {
        self.interruption.borrow_mut()(&[])?;
        self.atlas.delete(ids)
    }
}
