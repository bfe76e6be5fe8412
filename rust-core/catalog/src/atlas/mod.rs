//! Atlas as a [`Graph`], over its REST API.

mod connection;
mod fault;
mod json;
mod kerberos;
mod login;
mod model;

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};

use combwise_core::Result;
use reqwest::Method;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::graph::types::{Category, End, OUR_KINDS};
use crate::graph::{Attempt, Entity, Expanded, Failure, Graph, Id, Stored};
pub use crate::settings::Servers;
use connection::{Connection, Request, encode};
use fault::{Answer, Fault, code};
use json::{Found, Page};
pub use model::MissingTypes;

/// Atlas takes 16 KiB of headers, which may include a Kerberos ticket; many proxies take 8 KiB.
const MAX_QUERY_BYTES: usize = 6000;
/// A larger limit silently becomes 100.
const PAGE: usize = 10_000;
/// An entity that is expanded brings its parts, and a table may have thousands.
const MAX_EXPANDED: usize = 25;

const ALONE: &str = "ignoreRelationships=true&minExtInfo=true";
const WITH_LINKS: &str = "ignoreRelationships=false&minExtInfo=true";
const WITH_PARTS: &str = "ignoreRelationships=false&minExtInfo=false";

pub struct Atlas {
    connection: Connection,
    types_published: AtomicBool,
}

/// Sends nothing until the first call. The first write publishes our types if they are missing.
pub fn connect(servers: &Servers) -> Result<Box<dyn Graph + Send>> {
    Ok(Box::new(Atlas::new(servers)?))
}

impl Atlas {
    pub fn new(servers: &Servers) -> Result<Self> {
        Ok(Self { connection: Connection::new(servers)?, types_published: AtomicBool::new(false) })
    }

    /// The address of the server that is active now.
    pub fn active_server(&self) -> Attempt<&str> {
        Ok(self.connection.active_server()?)
    }

    pub fn missing_types(&self) -> Attempt<MissingTypes> {
        Ok(model::missing(&self.connection)?)
    }

    fn read<T: DeserializeOwned>(&self, path: String) -> Answer<T> {
        self.connection.call(&Request::new(Method::GET, path))
    }

    fn by_name<T: Clone>(
        &self,
        kind: &str,
        names: &[String],
        (detail, most): (&str, usize),
        convert: fn(Found) -> HashMap<String, T>,
    ) -> Attempt<Vec<Option<T>>> {
        let parameter =
            |(i, name): (usize, &String)| format!("attr_{i}:qualifiedName={}", encode(name));
        let parameters: Vec<String> = names.iter().enumerate().map(parameter).collect();
        let mut found = HashMap::new();
        for chunk in chunks(&parameters, most) {
            let (encoded, query) = (encode(kind), chunk.join("&"));
            let path = format!("v2/entity/bulk/uniqueAttribute/type/{encoded}?{detail}&{query}");
            found.extend(convert(unless_unpublished(kind, self.read(path))?));
        }
        Ok(names.iter().map(|name| found.get(name).cloned()).collect())
    }

    /// One unknown id fails a whole request, so halving finds it.
    fn by_id(&self, parameters: &[String], detail: &str) -> Answer<Vec<Found>> {
        match self.read(format!("v2/entity/bulk?{detail}&{}", parameters.join("&"))) {
            Err(fault) if fault.code == code::UNKNOWN_GUID && parameters.len() > 1 => {
                let (left, right) = parameters.split_at(parameters.len() / 2);
                let mut found = self.by_id(left, detail)?;
                found.append(&mut self.by_id(right, detail)?);
                Ok(found)
            }
            Err(fault) if fault.code == code::UNKNOWN_GUID => Ok(Vec::new()),
            answer => Ok(vec![answer?]),
        }
    }

    fn one(&self, id: &Id, detail: &str) -> Answer<Found> {
        Ok(self.by_id(&[guid_parameter(id)], detail)?.pop().unwrap_or_default())
    }

    /// This search also follows deleted links, so a child that has moved is told by its parent.
    fn children(&self, id: &Id, end: End) -> Answer<Vec<(Id, String)>> {
        let relationship = end.relationship();
        let parent =
            (relationship.category != Category::Composition).then_some(relationship.child.1);
        let mut query = format!("{}&relation={}", guid_parameter(id), end.attribute());
        query.extend(parent.map(|attribute| format!("&attributes={attribute}")));
        query.push_str("&excludeDeletedEntities=true&sortBy=qualifiedName&sortOrder=ASCENDING");
        let (mut children, mut seen) = (Vec::new(), HashSet::new());
        for offset in (0..).step_by(PAGE) {
            let page: Page =
                self.read(format!("v2/search/relationship?{query}&limit={PAGE}&offset={offset}"))?;
            let is_last = page.entities.len() < PAGE;
            children.extend(
                page.entities
                    .into_iter()
                    .filter(|child| parent.and_then(|p| child.target(p)).is_none_or(|p| p == id))
                    .filter_map(|child| child.id_and_name())
                    .filter(|(id, _)| seen.insert(id.clone())),
            );
            if is_last {
                break;
            }
        }
        Ok(children)
    }
}

impl Graph for Atlas {
    fn concurrent(&self) -> Option<&(dyn Graph + Sync)> {
        Some(self)
    }

    fn find(&self, kind: &str, names: &[String]) -> Attempt<Vec<Option<Stored>>> {
        self.by_name(kind, names, (ALONE, usize::MAX), |found| {
            found.stored().map(|entity| (entity.name.clone(), entity)).collect()
        })
    }

    fn expand(&self, kind: &str, names: &[String]) -> Attempt<Vec<Option<Expanded>>> {
        self.by_name(kind, names, (WITH_PARTS, MAX_EXPANDED), |found| {
            found.expanded().map(|whole| (whole.entity.name.clone(), whole)).collect()
        })
    }

    fn get(&self, ids: &[Id]) -> Attempt<Vec<Option<Stored>>> {
        let parameters: Vec<String> = ids.iter().map(guid_parameter).collect();
        let mut found = HashMap::new();
        for chunk in chunks(&parameters, usize::MAX) {
            let entities = self.by_id(chunk, ALONE)?.into_iter().flat_map(Found::stored);
            found.extend(entities.map(|entity| (entity.id.clone(), entity)));
        }
        Ok(ids.iter().map(|id| found.get(id).cloned()).collect())
    }

    fn expand_by_id(&self, id: &Id) -> Attempt<Option<Expanded>> {
        Ok(self.one(id, WITH_PARTS)?.expanded().next())
    }

    fn related(&self, id: &Id, end: End) -> Attempt<Vec<(Id, String)>> {
        let relationship = end.relationship();
        if !matches!(end, End::Children(_))
            || !relationship.many_children
            || relationship.many_parents
        {
            return Ok(self.one(id, WITH_LINKS)?.related(end));
        }
        match self.children(id, end) {
            Err(fault) if fault.code == code::UNKNOWN_GUID => Ok(Vec::new()),
            children => Ok(children?),
        }
    }

    fn names(&self, kind: &str, suffix: &str) -> Attempt<Vec<String>> {
        let mut names = Vec::new();
        let mut offset = 0;
        // A short page is not the end: an admin can lower the limit, and Atlas does not say so.
        loop {
            let search = json!({
                "typeName": kind,
                "includeSubTypes": false,
                "excludeDeletedEntities": true,
                "entityFilters": {
                    "attributeName": "qualifiedName", "operator": "endsWith", "attributeValue": suffix,
                },
                "limit": PAGE,
                "offset": offset,
            });
            let request = Request::new(Method::POST, "v2/search/basic").with(&search);
            let page: Page = unless_unpublished(kind, self.connection.call(&request))?;
            if page.entities.is_empty() {
                names.sort_unstable();
                names.dedup();
                return Ok(names);
            }
            offset += page.entities.len();
            let found = page.entities.into_iter().filter_map(|entity| entity.id_and_name());
            names.extend(found.map(|(_, name)| name).filter(|name| name.ends_with(suffix)));
        }
    }

    fn write(&self, entities: &[Entity]) -> Attempt<()> {
        if entities.is_empty() {
            return Ok(());
        }
        if !self.types_published.load(Ordering::Relaxed) {
            model::publish(&self.connection)?;
            self.types_published.store(true, Ordering::Relaxed);
        }
        let request = Request::new(Method::POST, "v2/entity/bulk").with(&json::bulk(entities));
        match self.connection.perform(&request) {
            Err(fault) if entities.iter().any(|entity| is_unpublished(entity.kind, &fault)) => {
                // Atlas was set up anew since we published.
                self.types_published.store(false, Ordering::Relaxed);
                Err(Failure::Failed(fault.failure.to_string()))
            }
            done => Ok(done?),
        }
    }

    fn delete(&self, ids: &[Id]) -> Attempt<()> {
        let parameters: Vec<String> = ids.iter().map(guid_parameter).collect();
        for chunk in chunks(&parameters, usize::MAX) {
            let path = format!("v2/entity/bulk?{}", chunk.join("&"));
            self.connection.perform(&Request::new(Method::DELETE, path))?;
        }
        Ok(())
    }
}

fn guid_parameter(id: &Id) -> String {
    format!("guid={}", encode(id))
}

/// Runs of at most `most` parameters that fit in one URL.
fn chunks(mut parameters: &[String], most: usize) -> impl Iterator<Item = &[String]> {
    std::iter::from_fn(move || {
        let mut bytes = 0;
        let fitting = parameters.iter().take(most).take_while(|parameter| {
            bytes += parameter.len() + 1;
            bytes <= MAX_QUERY_BYTES
        });
        let count = fitting.count().max(1);
        parameters.split_off(..count)
    })
}

fn is_unpublished(kind: &str, fault: &Fault) -> bool {
    code::UNKNOWN_TYPE.contains(&fault.code.as_str())
        && OUR_KINDS.iter().any(|ours| ours.name == kind)
}

fn unless_unpublished<T: Default>(kind: &str, answer: Answer<T>) -> Answer<T> {
    answer.or_else(|fault| if is_unpublished(kind, &fault) { Ok(T::default()) } else { Err(fault) })
}
