//! What every [`Graph`] must do.

use combwise_catalog::graph::types::{self, End};
use combwise_catalog::graph::{Entity, Expanded, Failure, Graph, Id, Reference, Stored};
use serde_json::json;

const COLUMNS: End = End::Children(&types::TABLE_COLUMNS);
const KEYS: End = End::Children(&types::TABLE_PARTITION_KEYS);
const STORAGE: End = End::Children(&types::TABLE_STORAGE);
const DATABASE: End = End::Parent(&types::DATABASE_TABLES);
const TABLES: End = End::Children(&types::DATABASE_TABLES);
const PARTITIONS: End = End::Children(&types::TABLE_PARTITIONS);
const INPUTS: End = End::Children(&types::PROCESS_INPUTS);

/// A graph, seen through a namespace that no other test uses.
pub struct Site<'a> {
    graph: &'a dyn Graph,
    suffix: String,
}

impl<'a> Site<'a> {
    pub fn new(graph: &'a dyn Graph) -> Self {
        Self { graph, suffix: format!("@Suite-{:x}", rand::random::<u64>()) }
    }

    fn name(&self, local: &str) -> String {
        format!("{local}{}", self.suffix)
    }

    fn entity(&self, kind: &'static str, local: &str) -> Entity {
        Entity::new(kind, self.name(local)).set("name", local)
    }

    fn to(&self, kind: &'static str, local: &str) -> Reference {
        Reference::Name(kind, self.name(local))
    }

    fn database(&self, local: &str) -> Entity {
        self.entity(types::DATABASE, local).set("clusterName", "suite")
    }

    /// The table first, then its storage, its key `dt` and these columns.
    fn table(&self, local: &str, columns: &[&str]) -> Vec<Entity> {
        let owner = [self.to(types::TABLE, local)];
        let column = |name: &str, end: End| {
            let column = self.entity(types::COLUMN, &format!("{local}.{name}"));
            column.set("type", "int").link(end.opposite(), owner.clone())
        };
        let columns: Vec<Entity> = columns.iter().map(|name| column(name, COLUMNS)).collect();
        let key = column("dt", KEYS);
        let storage = Entity::new(types::STORAGE, self.name(local) + "_storage")
            .set("compressed", false)
            .link(STORAGE.opposite(), owner.clone());
        let table = (self.entity(types::TABLE, local))
            .link(DATABASE, [self.to(types::DATABASE, "d")])
            .link(COLUMNS, columns.iter().map(Entity::reference))
            .link(KEYS, [key.reference()])
            .link(STORAGE, [storage.reference()]);
        [vec![table, storage, key], columns].concat()
    }

    fn create_table(&self, local: &str, columns: &[&str]) -> Stored {
        self.write(&[vec![self.database("d")], self.table(local, columns)].concat());
        self.find(types::TABLE, local).unwrap()
    }

    fn process(&self, local: &str, inputs: impl IntoIterator<Item = Reference>) -> Entity {
        let texts = ["userName", "operationType", "queryText", "queryPlan", "queryId"];
        let process = self.entity(types::PROCESS, local).set("startTime", 1).set("endTime", 2);
        texts.iter().fold(process, |process, text| process.set(text, "x")).link(INPUTS, inputs)
    }

    fn write(&self, entities: &[Entity]) {
        self.graph.write(entities).unwrap();
    }

    fn delete(&self, id: &Id) {
        self.graph.delete(std::slice::from_ref(id)).unwrap();
    }

    fn find(&self, kind: &str, local: &str) -> Option<Stored> {
        self.graph.find(kind, &[self.name(local)]).unwrap().remove(0)
    }

    fn expand(&self, kind: &str, local: &str) -> Expanded {
        self.graph.expand(kind, &[self.name(local)]).unwrap().remove(0).unwrap()
    }

    fn locals<'n>(&self, names: impl IntoIterator<Item = &'n String>) -> Vec<String> {
        let mut locals: Vec<_> = names.into_iter().map(|n| n.replace(&self.suffix, "")).collect();
        locals.sort();
        locals
    }

    fn parts(&self, whole: &Expanded) -> Vec<String> {
        self.locals(whole.parts.iter().map(|part| &part.name))
    }

    fn related(&self, id: &Id, end: End) -> Vec<String> {
        self.locals(self.graph.related(id, end).unwrap().iter().map(|(_, name)| name))
    }
}

pub fn no_items_give_no_answers(site: &Site) {
    assert_eq!(site.graph.find(types::TABLE, &[]), Ok(vec![]));
    assert_eq!(site.graph.expand(types::TABLE, &[]), Ok(vec![]));
    assert_eq!(site.graph.get(&[]), Ok(vec![]));
    assert_eq!(site.graph.write(&[]), Ok(()));
    assert_eq!(site.graph.delete(&[]), Ok(()));
}

pub fn an_update_keeps_what_it_does_not_mention_and_null_clears(site: &Site) {
    let first = (site.database("d").set("owner", "ann").set("location", "/a"))
        .set("parameters", json!({"guid": "1", "typeName": "t"}));
    site.write(std::slice::from_ref(&first));
    let created = site.find(types::DATABASE, "d").unwrap();
    assert_eq!(first.differences(&created), [""; 0]);

    site.write(&[site.database("d").set("location", None::<&str>).set("description", "new")]);
    let updated = site.find(types::DATABASE, "d").unwrap();
    assert_eq!(updated.id, created.id);
    assert_eq!(first.differences(&updated), ["location"]);
    assert_eq!((updated.text("location"), updated.text("description")), ("", "new"));
}

pub fn our_kinds_read_back_as_written(site: &Site) {
    let partition = (site.entity(types::PARTITION, "d.t/a=1/b=1"))
        .set("partitionValues", json!(["2", "1", "1"]))
        .set("createTime", 1_700_000_000_000_i64)
        .set("rowCount", i64::MAX)
        .set("location", "é".repeat(20_000));
    site.write(std::slice::from_ref(&partition));
    let stored = site.find(types::PARTITION, "d.t/a=1/b=1").unwrap();
    assert_eq!(partition.differences(&stored), [""; 0]);
    assert_eq!(stored.kind, types::PARTITION);
}

pub fn names_are_opaque_and_answers_keep_their_order(site: &Site) {
    let locals =
        ["a b+c", "x&attr_9:qualifiedName=y", "h=03%3A00#?", "naïve 表", "q\"'\\*", "A B+C"];
    site.write(&locals.map(|local| site.database(local)));
    let asked = [&locals[..], &["absent", "a b+c"]].concat();
    let names: Vec<String> = asked.iter().map(|local| site.name(local)).collect();
    let found = site.graph.find(types::DATABASE, &names).unwrap();
    let found: Vec<&str> =
        found.iter().map(|f| f.as_ref().map_or("", |f| f.text("name"))).collect();
    assert_eq!(found, [&locals[..], &["", "a b+c"]].concat());
}

pub fn more_items_than_fit_in_a_url_are_read_and_deleted(site: &Site) {
    let entities: Vec<_> = (0..200).map(|i| site.database(&format!("{i:0>100}"))).collect();
    site.write(&entities);
    let names: Vec<String> = entities.into_iter().map(|entity| entity.name).collect();
    let found: Vec<Stored> =
        site.graph.find(types::DATABASE, &names).unwrap().into_iter().flatten().collect();
    assert!(found.iter().map(|entity| &entity.name).eq(&names));
    assert_eq!(site.graph.expand(types::DATABASE, &names).unwrap().iter().flatten().count(), 200);

    let mut ids: Vec<Id> = found.into_iter().map(|entity| entity.id).collect();
    ids.insert(77, "00000000-0000-0000-0000-000000000000".to_owned());
    site.graph.delete(&ids).unwrap();
    let mut deleted = site.graph.get(&ids).unwrap();
    assert_eq!(deleted.remove(77), None);
    assert!(deleted.iter().flatten().filter(|e| e.deleted).map(|e| &e.name).eq(&names));
    assert_eq!(site.graph.expand_by_id(&ids[77]), Ok(None));
    assert_eq!(site.graph.related(&ids[77], TABLES), Ok(vec![]));
}

pub fn a_list_replaces_the_stored_one_and_dropped_parts_are_deleted(site: &Site) {
    let table = site.create_table("d.t", &["a", "b"]);
    site.create_table("d.other", &["z"]);
    let dropped = site.find(types::COLUMN, "d.t.a").unwrap();
    site.write(&site.table("d.t", &["b", "c"]));

    let names = [site.name("d.t"), site.name("d.other")];
    let whole = site.graph.expand(types::TABLE, &names).unwrap().remove(0).unwrap();
    assert_eq!(whole.entity, site.find(types::TABLE, "d.t").unwrap());
    assert_eq!(site.parts(&whole), ["d.t.b", "d.t.c", "d.t.dt", "d.t_storage"]);
    assert_eq!(whole.parts.iter().filter(|part| part.text("type") == "int").count(), 3);
    assert_eq!([COLUMNS, KEYS, STORAGE].map(|end| whole.linked(end).len()), [2, 1, 1]);
    assert_eq!(whole.linked(DATABASE), [site.find(types::DATABASE, "d").unwrap().id]);
    assert_eq!(site.related(&table.id, COLUMNS), ["d.t.b", "d.t.c"]);
    assert_eq!(site.related(&table.id, DATABASE), ["d"]);
    assert!(site.graph.get(&[dropped.id]).unwrap().remove(0).unwrap().deleted);
}

pub fn a_table_that_moves_keeps_its_id_and_leaves_its_database(site: &Site) {
    let table = site.create_table("d.t", &["a"]);
    site.write(&[site.database("e")]);
    let databases = ["d", "e"].map(|local| site.find(types::DATABASE, local).unwrap().id);
    let move_to = |database: &str| {
        let moved = site.entity(types::TABLE, &format!("{database}.t")).updating(Some(&table));
        site.write(&[moved.link(DATABASE, [site.to(types::DATABASE, database)])]);
        databases.each_ref().map(|id| site.related(id, TABLES).join(","))
    };
    assert_eq!(move_to("e"), ["", "e.t"]);
    assert_eq!(site.find(types::TABLE, "d.t"), None);
    assert_eq!(site.expand(types::TABLE, "e.t").entity.id, table.id);
    assert_eq!(site.expand(types::TABLE, "e.t").linked(DATABASE), &databases[1..]);
    assert_eq!(move_to("d"), ["d.t", ""]);
}

pub fn a_deleted_table_frees_its_name_and_keeps_its_last_parts_for_lineage(site: &Site) {
    let table = site.create_table("d.t", &["early", "a", "b"]);
    site.write(&site.table("d.t", &["a", "b"]));
    let column = site.find(types::COLUMN, "d.t.a").unwrap();
    std::thread::sleep(std::time::Duration::from_millis(2));
    site.delete(&table.id);
    site.delete(&table.id);
    assert_eq!(site.find(types::TABLE, "d.t"), None);
    assert_eq!(site.find(types::COLUMN, "d.t.a"), None);
    assert_eq!(site.expand(types::DATABASE, "d").linked(TABLES), [""; 0]);

    let inputs =
        [Reference::Id(types::TABLE, table.id.clone()), Reference::Id(types::COLUMN, column.id)];
    site.write(&[site.process("late", inputs)]);
    assert_ne!(site.create_table("d.t", &["new"]).id, table.id);
    let whole = site.graph.expand_by_id(&table.id).unwrap().unwrap();
    assert!(whole.entity.deleted);
    assert_eq!(site.parts(&whole), ["d.t.a", "d.t.b", "d.t.dt", "d.t_storage"]);
    assert_eq!(whole.linked(COLUMNS).len(), 2);
}

pub fn a_missing_target_fails_the_whole_write(site: &Site) {
    let entities = [vec![site.database("other")], site.table("d.t", &["a"])].concat();
    assert!(matches!(site.graph.write(&entities), Err(Failure::Failed(_))));
    assert_eq!(site.find(types::DATABASE, "other"), None);
}

pub fn an_entity_given_twice_is_one(site: &Site) {
    let first = site.database("d").set("owner", "ann").set("location", "/a");
    site.write(&[first, site.database("d").set("owner", "bo")]);
    let stored = site.find(types::DATABASE, "d").unwrap();
    assert_eq!((stored.text("owner"), stored.text("location")), ("bo", "/a"));
}

pub fn lineage_is_followed_both_ways(site: &Site) {
    let [left, right] = ["d.l", "d.r"].map(|local| site.create_table(local, &["a"]));
    let inputs = |locals: &[&str]| Vec::from_iter(locals.iter().map(|l| site.to(types::TABLE, l)));
    site.write(&[site.process("p", inputs(&["d.l", "d.r"])), site.process("q", inputs(&["d.l"]))]);
    site.write(&[site.process("p", inputs(&["d.l"]))]);
    assert_eq!(site.related(&left.id, INPUTS.opposite()), ["p", "q"]);
    assert_eq!(site.related(&right.id, INPUTS.opposite()), [""; 0]);
    let process = site.expand(types::PROCESS, "p");
    assert_eq!(site.related(&process.entity.id, INPUTS), ["d.l"]);
    assert_eq!(process.linked(INPUTS), [left.id]);
    assert_eq!(Some(process.entity), site.find(types::PROCESS, "p"));
}

pub fn names_are_of_live_entities_in_one_namespace(site: &Site) {
    let foreign = Entity { name: site.name("d") + "2", ..site.database("d") };
    site.write(&[foreign, site.database("gone"), site.database("e")]);
    site.create_table("d.t", &["a"]);
    site.delete(&site.find(types::DATABASE, "gone").unwrap().id);
    assert_eq!(site.locals(&site.graph.names(types::DATABASE, &site.suffix).unwrap()), ["d", "e"]);
}

pub fn partitions_are_listed_from_their_parent(site: &Site) {
    list_partitions(site, 30);
}

pub fn list_partitions(site: &Site, count: usize) {
    site.write(&[site.entity(types::TABLE_DETAILS, "1")]);
    let details = site.find(types::TABLE_DETAILS, "1").unwrap();
    let parent = [Reference::Id(types::TABLE_DETAILS, details.id.clone())];
    let locals: Vec<String> = (0..count).map(|i| format!("d.t/n={i:06}")).collect();
    let partition = |local: &String| {
        site.entity(types::PARTITION, local)
            .set("name", "same")
            .link(PARTITIONS.opposite(), parent.clone())
    };
    locals.chunks(100).for_each(|batch| site.write(&Vec::from_iter(batch.iter().map(partition))));
    site.delete(&site.find(types::PARTITION, &locals[0]).unwrap().id);
    assert!(site.related(&details.id, PARTITIONS) == locals[1..]);
    assert!(site.locals(&site.graph.names(types::PARTITION, &site.suffix).unwrap()) == locals[1..]);
}
