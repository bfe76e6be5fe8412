//! JSON's values as Hive's.

use super::*;

#[test]
fn nested_values_become_structs_and_arrays() {
    read(concat!(
        r#"{"id":1,"user":{"name":"Ana","tags":["a",null]},"lines":[{"n":1},{"m":true}]}"#,
        "\n",
        r#"{"lines":[],"user":{"tags":null},"id":null}"#,
        "\n{}"
    ))
    .is(
        "id:bigint user:struct<name:string,tags:array<string>> lines:array<struct<n:bigint,m:boolean>>",
        &["1|{name: Ana, tags: [a, ~]}|[{n: 1, m: ~}, {n: ~, m: true}]", "~|{name: ~, tags: ~}|[]", "~|~|~"],
    )
    .has_no_notes();
}

#[test]
fn numbers_are_exact_and_strings_are_strings() {
    read(r#"{"a":123456789012345678901234567890,"b":1.234,"c":1e3,"d":"12","e":"","f":"NA"}"#).is(
        "a:decimal(30,0) b:decimal(4,3) c:double d:string e:string f:string",
        &["123456789012345678901234567890|1.234|1000.0|12||NA"],
    );
    read(r#"{"a\u00e9":"\"\ud83d\ude00\n","b":"\ud83d","c":"2024-01-31","d":"01/02/2024"}"#)
        .is("aé:string b:string c:date d:string", &["\"😀\n|\\ud83d|2024-01-31|01/02/2024"]);
}

#[test]
fn pythons_words_for_odd_doubles_are_read() {
    read(r#"{"\" NaN":"NaN \\","b":[NaN, -Infinity, 0.5]}"#)
        .is("\" NaN:string b:array<double>", &["NaN \\|[NaN, -inf, 0.5]"]);
}

#[test]
fn mixed_kinds_become_text() {
    read("{\"a\":1.50,\"b\":1}\n{\"a\":\"x\",\"b\":{\"c\":[2]}}\n{\"a\":true,\"b\":\"null\"}")
        .is("a:string b:string", &["1.50|1", "x|{\"c\":[2]}", "true|null"])
        .notes(&["column b", "different kinds"]);
}

#[test]
fn the_way_a_file_is_saved_does_not_matter() {
    for text in [
        "\u{feff}{\"a\":1}\r\n\r\n  \r\n{\"a\":2}",
        "{\"a\":1}\r{\"a\":2}\r",
        "[{\"a\":1},{\"a\":2}]",
        "[\n  {\n    \"a\": 1\n  },\n  {\"a\": 2}\n]\n",
        "{\n  \"a\": 1\n}\n{\n  \"a\": 2\n}\n",
    ] {
        let marked = format!("\u{feff}{}", text.trim_start_matches('\u{feff}'));
        for content in [text.into(), gzip(text), utf16(&marked, u16::to_le_bytes)] {
            read(content).is("a:bigint", &["1", "2"]).has_no_notes();
        }
    }
}

#[test]
fn an_unruly_column_does_not_cost_the_others() {
    let deep = read(format!("{{\"id\":1,\"a\":{}{}}}", "[".repeat(50_000), "]".repeat(50_000)));
    assert_eq!(deep.notes(&["column a", "deep"]).rows[0][0], "1");
    let map = read(
        (0..2000).map(|it| format!("{{\"id\":{it},\"m\":{{\"{it}\":1}}}}\n")).collect::<String>(),
    );
    assert_eq!(map.notes(&["column m", "keys"]).rows[7], ["7", "{\"7\":1}"]);
    read(r#"{"a":1,"a":2}"#).is("a:bigint", &["2"]).notes(&["column a", "twice"]);
}

#[test]
fn files_of_a_table_share_one_schema() {
    try_read(&["{\"b\":1}", "", "{\"a\":true,\"b\":0.5}"], &TextOptions::default())
        .unwrap()
        .is("b:decimal(2,1) a:boolean", &["1.0|~", "0.5|true"]);
}
