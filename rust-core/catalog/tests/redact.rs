//! Secrets and literals go, and what describes the warehouse stays.
#![cfg(test)]

use combwise_catalog::hive::Parameters;
use combwise_catalog::redact;
use rand::prelude::*;

const MARKER: &str = "zq7marker";

fn expression(text: &str) -> String {
    redact::expression(text, |word| word == "amount")
}

fn property(key: &str, value: &str) -> String {
    let mut parameters = Parameters::from([(key.to_owned(), value.to_owned())]);
    redact::parameters(&mut parameters);
    parameters[key].clone()
}

fn check(redact: impl Fn(&str) -> String, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(redact(text), *expected, "{text}");
        assert_eq!(redact(expected), *expected, "again: {text}");
    }
}

fn check_kept(redact: impl Fn(&str) -> String, texts: &[&str]) {
    texts.iter().for_each(|text| assert_eq!(redact(text), *text));
}

fn jumble(random: &mut StdRng, pieces: &[&str], most: usize) -> String {
    (0..random.random_range(0..=most)).map(|_| *pieces.choose(random).unwrap()).collect()
}

#[test]
fn every_kind_of_literal_becomes_a_question_mark() {
    check(
        redact::query,
        &[
            (r#"select 'a\'b', "c\"d", 'it''s', 'é\\'"#, "select ?, ?, ?, ?"),
            ("values (1, -2.5, 1e10, 1.5E-3, 10L, 2S, 3Y)", "values (?, -?, ?, ?, ?, ?, ?)"),
            ("values (1.5BD, 2D, 7., .5, 0xFF, _utf8 0xCAFE)", "values (?, ?, ?, .?, ?, _utf8 ?)"),
            ("d > DATE'2024-01-01' + interval 3 day", "d > DATE? + interval ? day"),
            ("a = TRUE and b is not false", "a = ? and b is not false"),
            ("tablesample (100M) where a>1.5and b", "tablesample (?) where a>?and b"),
            ("decimal(4111111111111111)", "decimal(?)"),
            ("from orc.`s3a://id:key@b/t`", "from orc.`s3a://***@b/t`"),
        ],
    );
}

#[test]
fn identifiers_and_type_sizes_stay() {
    check_kept(
        redact::query,
        &[
            "select t1.c2, `it's 5`, `a``b`, 2024_sales.1st, größe from 0xygen where x is null",
            "create table t (a decimal(10,2), b VARCHAR (20), c map<char(3),decimal(38, 0)>)",
        ],
    );
}

#[test]
fn comments_go_whatever_they_hold() {
    check(
        redact::query,
        &[
            ("select a -- it's 5\nfrom t", "select a  \nfrom t"),
            ("select/* don't */a, '--', '/*' from t", "select a, ?, ? from t"),
            ("/* Presto View: eyJvcmlnaW5hbFNxbCI6 */", ""),
        ],
    );
}

#[test]
fn broken_quoting_masks_everything_from_the_first_string() {
    check(
        redact::query,
        &[
            ("select a, 'it's a secret' from t", "select a, ?"),
            ("select `a, 'secret'", "select ?"),
            ("select a /* secret", "select a ?"),
            ("select a /* b /* c */ secret */", "select a ?"),
            (r"select r'\', 'secret', r'\'", "select r?"),
            ("select 'secret\\", "select ?"),
        ],
    );
}

#[test]
fn expressions_lose_constants_however_hive_prints_them() {
    check(
        expression,
        &[
            ("concat(db.t.a, '-', db.t.b, '{\"x\"}')", "concat(db.t.a, ?, db.t.b, ?)"),
            (
                "CASE WHEN ((t.a = 'x')) THEN (1) ELSE (amount) END",
                "CASE WHEN ((t.a = ?)) THEN (?) ELSE (amount) END",
            ),
            ("CAST( 1.50 AS decimal(10,2))", "CAST( ? AS decimal(10,2))"),
            ("concat('it's', t.a, 'Bob's')", "concat(?)"),
            ("concat('rock 'n' roll', t.a)", "concat(?, t.a)"),
            (r"concat('C:\', t.a, 'secret')", "concat(?, t.a, ?)"),
            ("f('a', secret, 'b')", "f(?, ?, ?)"),
            ("concat(t.bytes, DEADBEEF, 53AB)", "concat(t.bytes, ?, ?)"),
            ("f(t.a, Const array<string> [a.b, c(d)])", "f(t.a, ?"),
            ("(t.d > DATE'2024-01-01')", "(t.d > DATE?)"),
        ],
    );
}

#[test]
fn addresses_lose_their_secrets() {
    check(
        redact::url,
        &[
            ("s3a://AKIA:12/b+c/d@bucket/t/mail=a@b", "s3a://***@bucket/t/mail=a@b"),
            ("see ftp://me@corp:p@s/s@host/x and more", "see ftp://me@corp:***@host/x and more"),
            ("mongodb://u:1234@a:1,b:2/db", "mongodb://u:***@a:1,b:2/db"),
            ("https://ghp_abc@host/repo", "https://***@host/repo"),
            ("wasbs://c@a.net/p?sv=1&sig=a%2Fb&se=2", "wasbs://c@a.net/p?sv=1&sig=***&se=2"),
            ("https://h/?X-Amz-Signature=a&key=b c", "https://h/?X-Amz-Signature=***&key=*** c"),
            (
                "jdbc:mysql://h:3306/d?user=a&password=b@c",
                "jdbc:mysql://h:3306/d?user=a&password=***",
            ),
            ("jdbc:sqlserver://h:1;Password={a;b}}c};x=1", "jdbc:sqlserver://h:1;Password=***;x=1"),
            ("jdbc:db2://h:5/d:password=a b&c;x=1", "jdbc:db2://h:5/d:password=***;x=1"),
            ("jdbc:teradata://h/PASSWORD=a", "jdbc:teradata://h/PASSWORD=***"),
            ("jdbc:oracle:thin:scott/ti/ger@//h:1/s", "jdbc:oracle:thin:scott/***@//h:1/s"),
            ("Name=a;AccountKey=b==;Suffix=c", "Name=a;AccountKey=***;Suffix=c"),
            (r#"{"user": "a", "apiKey": "b\"c"}"#, r#"{"user": "a", "apiKey": "***"}"#),
        ],
    );
}

#[test]
fn ordinary_addresses_stay() {
    check_kept(
        redact::url,
        &[
            "abfs://container@account.dfs.core.windows.net/t",
            "hdfs://namenode:8020/warehouse/t/mail=a@b.org/token=x/hour=03%3A00",
            "hdfs://[::1]:8020/a@b",
            "s3a://bucket/at=10:30/mail=a@b.org",
            "jdbc:sqlserver://host:1433;user=me@corp",
            "jdbc:oracle:thin:@//host:1521/service",
            "file:/tmp/a b/ü",
        ],
    );
}

#[test]
fn secrets_and_data_values_in_properties_are_masked() {
    for key in [
        "hive.sql.dbcp.password",
        "fs.s3a.access.key",
        "fs.s3n.awsSecretAccessKey",
        "fs.azure.account.key.a.blob.core.windows.net",
        "fs.azure.sas.container.account",
        "kafka.consumer.sasl.jaas.config",
        "schema.registry.basic.auth.user.info",
        "es.net.http.auth.pass",
        "DB_PWD",
        "dbPass2",
        "sessiontoken",
        "spark.sql.statistics.colStats.salary.min",
        "spark.sql.statistics.colStats.salary.max",
        "spark.sql.statistics.colStats.salary.histogram.part.0",
        "impala_intermediate_stats_chunk0",
    ] {
        assert_eq!(property(key, MARKER), "***", "{key}");
    }
    assert_eq!(property("pem", "-----BEGIN RSA PRIVATE KEY-----\nabc"), "***");
    assert_eq!(property("hive.sql.jdbc.url", "jdbc:x://h?pwd=a"), "jdbc:x://h?pwd=***");
}

#[test]
fn innocent_properties_stay() {
    for (key, value) in [
        ("hbase.row.key", "id"),
        ("hbase.columns.mapping", ":key,cf:token"),
        ("primaryKey", "id,day"),
        ("hoodie.datasource.write.recordkey.field", "id"),
        ("tokenizer", "standard"),
        ("secretary", "Ann"),
        ("author", "Ann"),
        ("bypass.cache", "1"),
        ("numRows", "12"),
        ("field.delim", "'"),
        ("orc.bloom.filter.columns", "a,b"),
        ("spark.sql.statistics.colStats.salary.maxLen", "8"),
        ("comment", "Select customers, who've 5 orders"),
        ("COLUMN_STATS_ACCURATE", r#"{"COLUMN_STATS":{"password":"true"}}"#),
    ] {
        assert_eq!(property(key, value), value, "{key}");
    }
}

#[test]
fn queries_in_properties_lose_their_literals_in_any_dialect() {
    check(
        |sql| property("hive.sql.query", sql),
        &[
            (
                "select a from t where b = 'x' and c > 1_000",
                "select a from t where b = ? and c > ?",
            ),
            (r"select 'C:\', 'secret', 'D:\'", "select ?"),
            ("select $$secret$$", "select ?"),
        ],
    );
    assert_eq!(property("hive.sql.table", "(SELECT 'x' a) t"), "(SELECT ? a) t");
    assert_eq!(property("delta.constraints.adult", "age > 18"), "age > ?");
}

const AWKWARD: &[&str] = &[
    "'", "\"", "`", "\\", "--", "/*", "*/", "\n", " ", ",", "(", ")", "é", "1", ".", "e", "r", "@",
    ":", "/", "=", ";", "&", "?", "{", "}", "is", "true", "decimal", "s3a://", "http://", "pwd=",
];

#[test]
fn no_string_survives_whatever_surrounds_its_text() {
    let mut random = StdRng::seed_from_u64(1);
    for _ in 0..20_000 {
        let mut value = || {
            let (left, right) = (jumble(&mut random, AWKWARD, 3), jumble(&mut random, AWKWARD, 3));
            format!("{left}{MARKER}{right}")
        };
        let (first, second) = (value(), value());
        let escaped = |value: &str| value.replace('\\', "\\\\").replace('\'', "\\'");
        let sql = format!("select f('{}', a, '{}') from t", escaped(&first), escaped(&second));
        assert_eq!(redact::query(&sql), "select f(?, a, ?) from t", "{sql}");

        let doubled = |value: &str| value.replace('\'', "''");
        let sql = format!("select f('{}', a, '{}') from t", doubled(&first), doubled(&second));
        assert!(!property("query", &sql).contains(MARKER), "{sql}");

        let printed = format!("f('{first}', t.a, '{second}')");
        assert!(!expression(&printed).contains(MARKER), "{printed}");
    }
}

#[test]
fn no_password_survives_whatever_punctuation_it_has() {
    let mut random = StdRng::seed_from_u64(2);
    for _ in 0..5_000 {
        let tail = jumble(&mut random, &["/", "+", "=", "#", "?", ":a", "@", "a", "1", "%"], 5);
        let text = format!("at jdbc:mysql://user:p{tail}{MARKER}@host/db");
        assert_eq!(redact::url(&text), "at jdbc:mysql://user:***@host/db", "{text}");
    }
}

#[test]
fn any_text_is_redacted_once_and_for_all() {
    let mut random = StdRng::seed_from_u64(3);
    let functions: [fn(&str) -> String; 4] =
        [redact::query, redact::url, expression, |sql| property("query", sql)];
    for _ in 0..50_000 {
        let text = jumble(&mut random, AWKWARD, 10);
        for (index, redact) in functions.iter().enumerate() {
            let once = redact(&text);
            assert_eq!(redact(&once), once, "function {index}: {text}");
        }
    }
}

/// Quadratic work on these would not end.
#[test]
fn megabytes_of_any_one_piece_pass() {
    for piece in AWKWARD.iter().chain(&["''", "a=", "?pwd={}&", "decimal(", "x://a:", "a''"]) {
        let text = piece.repeat(300_000);
        for redacted in [redact::query(&text), redact::url(&text), expression(&text)] {
            assert!(redacted.len() <= 2 * text.len());
        }
    }
}
