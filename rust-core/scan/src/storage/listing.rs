//! Finds files and lists directories, many at a time where each costs a request.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::Metadata;
use std::io::{self, ErrorKind};
use std::path::Path;

use combwise_core::{Context, Result};
use futures::{StreamExt, TryStreamExt, stream};
use rayon::prelude::*;

use super::location::Address;
use super::remote::wait;
use super::{Location, MISSING, Storage};

const LISTINGS_AT_ONCE: usize = 32;

/// A file or directory that exists.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    pub location: Location,
    pub is_directory: bool,
    /// `None` for all but regular files.
    pub size: Option<u64>,
}

/// The entries of each directory, in order of name.
pub type Tree = HashMap<Location, Vec<Entry>>;

impl Entry {
    pub fn name(&self) -> Cow<'_, str> {
        self.location.file_name().unwrap_or_default()
    }

    fn local(path: &Path, metadata: Option<Metadata>) -> Self {
        Self {
            location: path.into(),
            is_directory: metadata.as_ref().is_some_and(Metadata::is_dir),
            size: metadata.filter(Metadata::is_file).map(|metadata| metadata.len()),
        }
    }

    /// A directory has no size.
    pub(super) fn remote(address: Address, size: Option<u64>) -> Self {
        Self { location: Location::Remote(address), is_directory: size.is_none(), size }
    }
}

impl Storage {
    /// What is at `location`, if anything.
    pub fn find(&self, location: &Location) -> Result<Option<Entry>> {
        let found = match location {
            Location::Local(path) => {
                unless_missing(path.metadata().map(|metadata| Entry::local(path, Some(metadata))))
            }
            Location::Remote(address) => self.server(address).and_then(|server| {
                let address = address.clone();
                wait(async move { server.find(&address).await })
            }),
        };
        found.context(|| location)
    }

    /// What is at `location`, which must exist.
    pub fn entry(&self, location: &Location) -> Result<Entry> {
        self.find(location)?.ok_or(MISSING).context(|| location)
    }

    /// Everything directly in `directory`, hidden or not, in order of name.
    pub fn list(&self, directory: &Location) -> Result<Vec<Entry>> {
        let listed = self.list_each(std::slice::from_ref(directory))?.pop().flatten();
        listed.ok_or(MISSING).context(|| directory)
    }

    /// Lists the directories side by side. One that does not exist gives `None`.
    pub fn list_each(&self, directories: &[Location]) -> Result<Vec<Option<Vec<Entry>>>> {
        let local = |directory: &Location| match directory {
            Location::Local(path) => list_local(path).context(|| directory),
            Location::Remote(_) => Ok(None),
        };
        let mut listings: Vec<_> = directories.par_iter().map(local).collect::<Result<_>>()?;
        let mut requests = Vec::new();
        for (at, directory) in directories.iter().cloned().enumerate() {
            if let Location::Remote(address) = directory.clone() {
                let server = self.server(&address).context(|| &directory)?;
                requests.push(async move {
                    server.list(&address).await.context(|| directory).map(|listed| (at, listed))
                });
            }
        }
        if !requests.is_empty() {
            let answers = stream::iter(requests).buffered(LISTINGS_AT_ONCE).try_collect::<Vec<_>>();
            wait(answers)?.into_iter().for_each(|(at, listed)| listings[at] = listed);
        }
        listings.iter_mut().flatten().for_each(sort);
        Ok(listings)
    }

    /// Lists `root`, and to `depth` levels below it the directories that `enter` accepts.
    pub fn tree(
        &self,
        root: &Location,
        depth: usize,
        enter: impl Fn(&Entry) -> bool,
    ) -> Result<Tree> {
        let entered = |entries: &[Entry]| -> Vec<Location> {
            let directories = entries.iter().filter(|entry| entry.is_directory && enter(entry));
            directories.map(|entry| entry.location.clone()).collect()
        };
        let top = self.list(root)?;
        let mut level = entered(&top);
        if let (Location::Remote(address), false) = (root, level.is_empty()) {
            let (server, address) = (self.server(address)?, address.clone());
            let flat = wait(async move { server.list_flat(&address).await });
            if let Some(files) = flat.context(|| root)? {
                return Ok(tree_of(root, files));
            }
        }
        let mut tree = Tree::from([(root.clone(), top)]);
        for _ in 0..depth {
            let listings = self.list_each(&level)?;
            for (directory, listed) in std::mem::take(&mut level).into_iter().zip(listings) {
                let entries = listed.ok_or(MISSING).context(|| &directory)?;
                level.extend(entered(&entries));
                tree.insert(directory, entries);
            }
        }
        Ok(tree)
    }
}

fn list_local(directory: &Path) -> Result<Option<Vec<Entry>>> {
    let entry = |path: &Path| Entry::local(path, path.metadata().ok());
    let entries = directory.read_dir();
    unless_missing(entries.and_then(|all| all.map(|found| Ok(entry(&found?.path()))).collect()))
}

fn unless_missing<T>(result: io::Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => Ok(Some(result?)),
    }
}

fn sort(entries: &mut Vec<Entry>) {
    entries.sort_by(|left, right| (&left.location, left.size).cmp(&(&right.location, right.size)));
    // An empty object with a directory's name is its marker.
    entries.dedup_by(|next, kept| next.location == kept.location && next.size == Some(0));
}

/// Adds the directories that the names of `files` imply.
fn tree_of(root: &Location, files: Vec<Entry>) -> Tree {
    let mut tree = Tree::from([(root.clone(), Vec::new())]);
    for mut entry in files {
        while let Some(parent) = entry.location.parent() {
            if let Some(siblings) = tree.get_mut(&parent) {
                siblings.push(entry);
                break;
            }
            tree.insert(parent.clone(), vec![entry]);
            entry = Entry { location: parent, is_directory: true, size: None };
        }
    }
    tree.values_mut().for_each(sort);
    tree
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flat_listing_gives_each_directory_once_despite_markers() {
        let root = Location::parse("s3://b/t").unwrap();
        let file =
            |(key, size)| Entry { location: root.join(key), is_directory: false, size: Some(size) };
        let keys = [("p=1", 0), ("p=1.5/q=1/a", 3), ("p=1/q=2/b", 4), ("p=1/q=2/a", 5)];
        let tree = tree_of(&root, keys.map(file).into());
        let names = |directory| {
            let entries = tree[&root.join(directory)].iter();
            entries.map(|entry| format!("{} {:?}", entry.name(), entry.size)).collect::<Vec<_>>()
        };
        assert_eq!(names(""), ["p=1 None", "p=1.5 None"]);
        assert_eq!(names("p=1"), ["q=2 None"]);
        assert_eq!(names("p=1/q=2"), ["a Some(5)", "b Some(4)"]);
    }
}
