//! Lines, splits and codecs of text tables.

use rand::prelude::*;
use serde_json::json;
use tempfile::tempdir;

use crate::{describe, lazy_simple, list, read, read_pieces, write};

const SPLIT: usize = 4 << 20;

#[test]
fn each_line_is_in_one_piece_wherever_its_end_falls() {
    let mut random = StdRng::seed_from_u64(5);
    for (end, shift) in [("\n", 0), ("\n", 1), ("\r\n", 0), ("\r\n", 1), ("\r\n", 2), ("\r", 1)] {
        let (mut lines, mut text) = (Vec::new(), format!("header{end}"));
        while text.len() < 2 * SPLIT + 100 {
            // One line ends just at each split's start, or a little after.
            let to_split = SPLIT - text.len() % SPLIT + shift - end.len().min(shift + 1);
            let line = "x".repeat(random.random_range(0..600_000).min(to_split));
            text.extend([&*line, end]);
            lines.push(line);
        }
        let table = tempdir().unwrap();
        write(table.path(), "0", text);
        let storage = lazy_simple(json!({"skip.header.line.count": "1"}));
        let pieces = list(&describe(table.path(), &["s string"], storage)).unwrap().divide(1);
        assert!(pieces.len() > 1);
        assert!(read_pieces(&pieces) == lines, "{end:?} {shift}");
    }
}

#[test]
fn a_footer_is_found_after_many_blocks() {
    let (table, lines) = (tempdir().unwrap(), (0..200_000).map(|n| n.to_string()));
    let lines: Vec<_> = lines.collect();
    write(table.path(), "0", lines.join("\n"));
    write(table.path(), "short", "1\n2\n3\n");
    let storage =
        lazy_simple(json!({"skip.header.line.count": "2", "skip.footer.line.count": "3"}));
    assert_eq!(read(&describe(table.path(), &["n int"], storage)).unwrap(), lines[2..199_997]);
}

#[test]
fn hadoops_blocks_may_have_several_chunks() {
    let block = |pack: fn(&[u8]) -> Vec<u8>| {
        let chunks = [&b"1\n2"[..], b"3\n"].map(pack);
        let framed = chunks.map(|chunk| [&(chunk.len() as u32).to_be_bytes()[..], &chunk].concat());
        [&5_u32.to_be_bytes()[..], &framed.concat()].concat().repeat(2)
    };
    for (name, bytes) in [
        ("0.snappy", block(|text| snap::raw::Encoder::new().compress_vec(text).unwrap())),
        ("0.lz4", block(lz4_flex::block::compress)),
        ("0.zst", zstd::encode_all(&b"1\n23\n1\n23"[..], 1).unwrap()),
    ] {
        let table = tempdir().unwrap();
        let description = describe(table.path(), &["n int"], lazy_simple(json!({})));
        write(table.path(), name, &bytes);
        assert_eq!(read(&description).unwrap(), ["1", "23", "1", "23"]);
        write(table.path(), name, &bytes[..bytes.len() - 2]);
        let error = read(&description).unwrap_err().to_string();
        assert!(error.contains(&format!("{name}: cannot be decompressed")), "{error}");
    }
}

#[test]
fn binary_is_base64_unless_it_is_not() {
    let table = tempdir().unwrap();
    write(table.path(), "0", "AP8=\nAP8\n!\n");
    let rows = read(&describe(table.path(), &["b binary"], lazy_simple(json!({})))).unwrap();
    assert_eq!(rows, ["00ff", "00ff", "21"]);
}

#[test]
fn random_text_never_fails_in_any_type() {
    let mut random = StdRng::seed_from_u64(7);
    let alphabet = b"0123456789--..::  eET+\\N\x01\x01\x02\x02\x03\x04\n\xff";
    let text: Vec<u8> = (0..200_000).map(|_| *alphabet.choose(&mut random).unwrap()).collect();
    let table = tempdir().unwrap();
    write(table.path(), "0", [&text[..], b"\n"].concat());
    let lines = text.split(|&byte| byte == b'\n').count();
    let types = "decimal(38,37) decimal(1,0) bigint double timestamp char(2) uniontype<int,date> \
                 map<int,array<float>> array<struct<a:tinyint,b:binary>>";
    for hive_type in types.split_whitespace() {
        let storage = lazy_simple(json!({"escape.delim": "\\"}));
        let rows = read(&describe(table.path(), &[&format!("c {hive_type}")], storage));
        assert_eq!(rows.unwrap().len(), lines, "{hive_type}");
    }
}
