//! Files that cannot be read are refused, with their name and the cause.

use rand::prelude::*;

use super::*;

#[test]
fn binary_files_are_named_for_what_they_are() {
    assert_refused(b"PK\x03\x04 sheet", &["spreadsheet"]);
    assert_refused(b"7z\xbc\xaf\x27\x1c", &["7z"]);
    assert_refused(gzip(b"Obj\x01 schema"), &["Avro"]);
    assert_refused(utf16("a,b\n1,2\n", u16::to_le_bytes), &["UTF-16", "--encoding"]);
    let noise: Vec<u8> = StdRng::seed_from_u64(1).random_iter().take(2000).collect();
    assert_refused(noise, &["binary"]);
    assert_refused("\n\n", &["empty"]);
}

#[test]
fn damaged_gzip_is_refused() {
    let mut packed = gzip(format!("a,b\n{}", "1,2\n".repeat(100_000)));
    for length in [5, packed.len() / 2, packed.len() - 1] {
        assert_refused(&packed[..length], &["gzip"]);
    }
    let checksum = packed.len() - 6;
    packed[checksum] ^= 1;
    assert_refused(packed, &["gzip"]);
}

#[test]
fn an_unclosed_quote_names_its_line() {
    assert_refused("a,b\n1,x\n2,\"y\n3,z\n", &["line 3", "quote"]);
    assert_refused("a,b\n1,\"x\n2,\"y\"\n3,\"z\n", &["line 2", "quote"]);
    assert_refused("\"a,b\n1,2\n", &["line 1", "quote"]);
    assert_refused(format!("a,b\n{}1,\"x", "1,2\n".repeat(100_000)), &["line 100002"]);
}

#[test]
fn malformed_text_is_never_replaced() {
    assert_refused(b"\xef\xbb\xbfa,b\n1,\xe9\n", &["line 2", "UTF-8"]);
    assert_refused(
        ["a,b\n1,José\n2,Jos".as_bytes(), b"\xe9\n"].concat(),
        &["line 3", "--encoding"],
    );
    let text = utf16("\u{feff}a,b\n1,2\n3,4", u16::to_le_bytes);
    assert_refused(&text[..text.len() - 1], &["line 3", "UTF-16LE"]);
    let options = TextOptions { encoding: Some("klingon".into()), ..TextOptions::default() };
    assert!(try_read(&["a\n"], &options).unwrap_err().to_string().contains("klingon"));
}

#[test]
fn limits_are_stated() {
    assert_refused("a,".repeat(30_000), &["20000"]);
    assert_refused(format!("a,b\n1,\"{}", "x\n".repeat(40 << 20)), &["line 2", "64 MiB", "quote"]);
    assert_refused(
        (0..21_000).map(|key| format!("{{\"{key}\":1}}\n")).collect::<String>(),
        &["keys"],
    );
}

#[test]
fn files_without_a_common_header_are_not_one_table() {
    let error = try_read(&["Ana,Lisbon\n", "Rui,Porto\n"], &TextOptions::default()).unwrap_err();
    assert!(["part-1", "--no-header"].iter().all(|word| error.to_string().contains(word)));
}

#[test]
fn bad_json_names_its_line() {
    assert_refused("{\"a\":1}\n\n{\"a\":}\n", &["line 3, column 6", "JSON"]);
    assert_refused("{\"a\":1}\n{\"a\":[1,\n", &["line 2"]);
    assert_refused("{\"a\":1}\n{\"a\":1} x\n", &["line 2"]);
    assert_refused("{\"a\":1}\n[1]\n", &["line 2", "object"]);
    assert_refused("[{\"a\":1},\n{\"a\":2},\n]", &["line 3"]);
}

/// Whatever the first pass accepts, the second must read.
#[test]
fn jumbled_text_is_read_or_refused_at_once() {
    let csv = [
        "a", "1", "0", ".", ",", ";", "\"", "\n", "\r", " ", "\\", "\\N", "\u{feff}", "\x01", "-",
        "e", "#", "NA", "1/2/2024", "sep=",
    ];
    let json = [
        "1",
        "-0",
        "1.5",
        "1e3",
        "true",
        "null",
        "\"x\"",
        "\"\"",
        "\"2024-01-31\"",
        "\"null\"",
        "[]",
        "{}",
        "[1,\"\\n\"]",
        "{\"a\":[null]}",
        "[{\"b\":1}]",
    ];
    let mut random = StdRng::seed_from_u64(2);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("jumble");
    for round in 0..6000 {
        let count = random.random_range(1..24);
        let mut pick = |pieces: &[&'static str]| *pieces.choose(&mut random).unwrap();
        let text: String = match round % 4 {
            0 => (0..count / 6 + 1).map(|_| format!("{{\"a\":{}}}\n", pick(&json))).collect(),
            _ => (0..count).map(|_| pick(&csv)).collect(),
        };
        std::fs::write(&path, &text).unwrap();
        let open = if round % 4 == 0 { json::open } else { delimited::open };
        if let Ok(files) = open(&[StoredFile::at(&path).unwrap()], &TextOptions::default()) {
            assert_eq!(Table::default().add(files[0].as_ref()), Ok(()), "{text:?}");
        }
    }
}
