//! One suite for both graphs. Atlas is the server that `ATLAS_URL` names, else the fake.
#![cfg(test)]

mod suite;

use combwise_catalog::Catalog;
use combwise_catalog::atlas::Atlas;
use combwise_catalog::settings::Settings;
use combwise_test_atlas::TestAtlas;
use suite::Site;

fn on_embedded(test: impl Fn(&Site)) {
    let directory = tempfile::tempdir().unwrap();
    test(&Site::new(&Catalog::open(&directory.path().join("catalog.db")).unwrap()));
}

fn on_atlas(test: impl Fn(&Site)) {
    let server = TestAtlas::start();
    let TestAtlas { url, user, password, .. } = &server;
    let text = format!(
        "atlas.rest.address={url}\ncombwise.atlas.user={user}\ncombwise.atlas.password={password}"
    );
    test(&Site::new(&Atlas::new(&Settings::parse(&text).unwrap().atlas.unwrap()).unwrap()));
}

#[test]
fn more_partitions_than_one_page_are_listed() {
    on_embedded(|site| suite::list_partitions(site, 10_050));
    on_atlas(|site| suite::list_partitions(site, 10_050));
}

macro_rules! on_both {
    ($($test:ident),* $(,)?) => {
        mod embedded {
            $(#[test] fn $test() { crate::on_embedded(crate::suite::$test) })*
        }
        mod atlas {
            $(#[test] fn $test() { crate::on_atlas(crate::suite::$test) })*
        }
    };
}

on_both!(
    no_items_give_no_answers,
    an_update_keeps_what_it_does_not_mention_and_null_clears,
    our_kinds_read_back_as_written,
    names_are_opaque_and_answers_keep_their_order,
    more_items_than_fit_in_a_url_are_read_and_deleted,
    a_list_replaces_the_stored_one_and_dropped_parts_are_deleted,
    a_table_that_moves_keeps_its_id_and_leaves_its_database,
    a_deleted_table_frees_its_name_and_keeps_its_last_parts_for_lineage,
    a_missing_target_fails_the_whole_write,
    an_entity_given_twice_is_one,
    lineage_is_followed_both_ways,
    names_are_of_live_entities_in_one_namespace,
    partitions_are_listed_from_their_parent,
);
