//! `atlas-application.properties`, as admins write it.
#![cfg(test)]

use std::fs;
use std::time::Duration;

use combwise_catalog::settings::{Login, Secret, Settings, Treatment};

const ADDRESS: &str = "atlas.rest.address=http://127.0.0.1:21000\n";
const IGNORE: &str = "atlas.hook.hive.hive_table.ignore.pattern";

fn parse(text: &str) -> Settings {
    Settings::parse(text).unwrap()
}

fn login(text: &str) -> Login {
    parse(&format!("{ADDRESS}{text}")).atlas.unwrap().login
}

/// Loads the first of these files.
fn load(files: &[(&str, &[u8])], defaults: &[(&str, &str)]) -> Result<Settings, String> {
    let directory = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(directory.path().join(name), bytes).unwrap());
    let defaults: Vec<_> =
        defaults.iter().map(|&(key, value)| (key.into(), value.into())).collect();
    Settings::load(Some(&directory.path().join(files[0].0)), &defaults).map_err(|e| e.to_string())
}

/// Each value is the last item that Commons Configuration 1.10 reads from the line.
#[test]
fn values_are_read_as_atlas_reads_them() {
    for (line, value) in [
        (" = x , y,z  ", "z"),
        (": v", "v"),
        (" v w", "v w"),
        ("=x # no comment", "x # no comment"),
        (r"=one\,two", "one,two"),
        (r"=db\\.t.*", r"db\.t.*"),
        (r"=db\.t\d", "db.td"),
        (r"=a\\\\b", r"a\\b"),
        (r"=a\\,b", "a,b"),
        (r"=a\\\,b", "b"),
        (r"=\u00e9\t.", "é\t."),
        ("=x\\  \n  # comment\n\n  y\\\n z", "xyz"),
        ("=${base}-${later}\nbase=p,q\nlater=L", "p-L"),
        ("=first\natlas.metadata.namespace=second", "second"),
    ] {
        assert_eq!(parse(&format!("atlas.metadata.namespace{line}")).namespace.0, value, "{line}");
    }
}

#[test]
fn the_namespace_falls_back_to_the_first_cluster_name() {
    assert_eq!(parse("atlas.cluster.name=One\natlas.cluster.name=two").namespace.0, "One");
    assert_eq!(format!("{:?}", parse("")), format!("{:?}", Settings::default()));
}

#[test]
fn a_file_gives_the_same_however_it_was_saved() {
    let clean =
        "atlas.metadata.namespace=ns\natlas.rest.address=http://a:1/,\\\nhttps://b/knox/atlas\n";
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [
        clean.into(),
        format!("\u{feff}{clean}").into_bytes(),
        clean.replace('\n', "\r\n").into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        clean.replace('\n', " \t\n  ").into_bytes(),
        clean.trim_end().into(),
        format!("# für Hive\nother=ü\n{clean}").into_bytes(),
        utf16,
    ] {
        let settings = load(&[("a.properties", &bytes)], &[]).unwrap();
        assert_eq!(settings.namespace.0, "ns");
        assert_eq!(settings.atlas.unwrap().addresses, ["http://a:1", "https://b/knox/atlas"]);
    }
}

#[test]
fn included_files_count_in_place_and_errors_name_them() {
    let main = ("a", &b"name=b\ninclude=${name}\natlas.cluster.name=late"[..]);
    let settings = load(&[main, ("b", b"atlas.cluster.name=early")], &[]).unwrap();
    assert_eq!(settings.namespace.0, "early");
    let error = |included| load(&[main, ("b", included)], &[]).unwrap_err();
    assert!(
        error(b"combwise.order.wait=soon").contains("/b: combwise.order.wait: \"soon\" is not")
    );
    assert!(error(b"include=a").contains("circle"));
    assert!(error(b"include=c").contains("/c: No such file"));
}

#[test]
fn our_limits_and_the_stock_switches_are_read() {
    let settings = parse(
        "combwise.log.max.size=2 MiB\ncombwise.order.wait=250ms\ncombwise.lineage.wait=2d
         combwise.compare.interval=0\natlas.hook.hive.skip.temp.tables=false
         atlas.hook.hive.skip.all.temp.tables=YES\natlas.hook.hive.aws_s3.atlas.model.version=v1
         atlas.hook.hive.hdfs_path.convert_to_lowercase=on
         atlas.hook.hive.hive_process.populate.deprecated.attributes=true
         atlas.hook.hive.hs2.ignore.ddl.operations=True\natlas.unrelated=${sys:atlas.home}",
    );
    let expected = Settings {
        log_limit: 2 << 20,
        order_wait: Duration::from_millis(250),
        lineage_wait: Duration::from_secs(2 * 86_400),
        compare_interval: Duration::ZERO,
        lowercase_hdfs_paths: true,
        s3_model_v1: true,
        populate_deprecated_attributes: true,
        ..Settings::default()
    };
    assert_eq!(format!("{settings:?}"), format!("{expected:?}"));
}

#[test]
fn patterns_match_whole_names_as_in_java() {
    let settings = parse(&format!(
        r"{IGNORE}=tmp\\..*, (?i)STAGE\\..*@primary
          {IGNORE}=\\Qa.b+\\E@.*,x\\.\\p{{Digit}}{{2\,3}}@.*,y\\.(?!keep).*+
          atlas.hook.hive.hive_table.prune.pattern=.*_wide@primary,part,UPPER.*
          atlas.hook.entity.ignore.pattern=secret[.@].*"
    ));
    let each_is = |treatment, locals: &[&str]| {
        for local in locals {
            assert_eq!(settings.treatment(&format!("{local}@primary")), treatment, "{local}");
        }
    };
    each_is(Treatment::Ignore, &["tmp.a_wide", "stage.t", "a.b+", "x.123", "y.t", "secret.t"]);
    each_is(Treatment::Ignore, &["_dummy_database._dummy_table", "d.values__tmp__table__1"]);
    each_is(Treatment::Prune, &["d.a_wide"]);
    each_is(
        Treatment::Keep,
        &["mytmp.t", "a.bb", "x.1", "y.keep", "part.t", "upper.t", "d._dummy_table"],
    );
    let ignored =
        ["secret@primary", "_dummy_database@primary", "tmp@primary"].map(|n| settings.ignores(n));
    assert_eq!(ignored, [true, true, false]);
}

#[test]
fn our_own_login_comes_before_kerberos_and_the_file_before_defaults() {
    let kerberos = "atlas.authentication.method.kerberos=true\n";
    let password = Secret::Text("a, b${c".to_owned());
    let basic = format!("{kerberos}combwise.atlas.user=u\ncombwise.atlas.password=a, b$${{c");
    assert_eq!(login(&basic), Login::Basic { user: "u".to_owned(), password });
    assert_eq!(login(""), Login::None);

    let text = format!("{ADDRESS}{kerberos}combwise.kerberos.principal=own@R");
    let defaults =
        [("combwise.kerberos.keytab", r"/k\,1"), ("combwise.kerberos.principal", "hive@R")];
    let expected =
        Login::Kerberos { keytab: Some(r"/k\,1".into()), principal: Some("own@R".into()) };
    assert_eq!(load(&[("a", text.as_bytes())], &defaults).unwrap().atlas.unwrap().login, expected);
    assert!(load(&[("a", b"")], &defaults).unwrap().atlas.is_none());
}

#[test]
fn mistakes_name_the_file_and_the_key() {
    for (lines, complaint) in [
        ("combwise.atlas.usr=u", "combwise.atlas.usr: no such key"),
        ("combwise.order.wait=60", "combwise.order.wait: \"60\" is not a time with its unit"),
        (
            "combwise.order.wait=1s\ncombwise.order.wait=2s",
            "combwise.order.wait: it is given twice",
        ),
        ("combwise.log.max.size=big", "combwise.log.max.size: \"big\" is not a size"),
        ("combwise.atlas.timeout=0s", "combwise.atlas.timeout: \"0s\" is not more than zero"),
        (
            "atlas.hook.hive.hdfs_path.convert_to_lowercase=1",
            "lowercase: \"1\" is not true or false",
        ),
        ("atlas.rest.address=host:21000", "atlas.rest.address: give addresses such as"),
        ("atlas.cluster.name=${a}\na=${a}", "atlas.cluster.name: its variables refer"),
        ("atlas.cluster.name=${sys:c}", "atlas.cluster.name: ${sys:c} has no value"),
        ("atlas.hook.entity.ignore.pattern=a)(b", "pattern: 'a)(b' is no regular expression"),
        ("atlas.hook.entity.ignore.pattern=a{1,3}", "a comma ends a pattern"),
        ("combwise.atlas.password.file=p", "password.file: it needs combwise.atlas.user"),
        ("combwise.atlas.user=u\ncombwise.atlas.token.file=t", "user: give this or"),
        ("combwise.atlas.user=josé", "combwise.atlas.user: a character outside ASCII"),
        (r"x=\u12", "line_number = 2"),
    ] {
        let error = load(&[("site", format!("{ADDRESS}{lines}").as_bytes())], &[]).unwrap_err();
        assert!(error.contains("/site: ") && error.contains(complaint), "{error}");
    }
    let kafka_only = Settings::parse("atlas.kafka.bootstrap.servers=k:9092").unwrap_err();
    assert!(kafka_only.to_string().contains("add atlas.rest.address="));
}

#[test]
fn secrets_are_in_no_message() {
    for lines in [
        "combwise.atlas.user=u\ncombwise.atlas.password=hunter2",
        "combwise.atlas.password=hunter2",
        "combwise.atlas.pasword=hunter2",
        "combwise.atlas.password=${hunter2}",
        "combwise.atlas.password=hunter2\ncombwise.atlas.password=other",
        "atlas.rest.address=http://u:hunter2@host",
        "atlas.rest.address=http://u:hunter2/x@host",
    ] {
        let shown = format!("{:?}", Settings::parse(&format!("{ADDRESS}{lines}")));
        assert!(!shown.contains("hunter2"), "{shown}");
    }
}
