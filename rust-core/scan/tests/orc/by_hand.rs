//! Files of one stripe and one column, put together byte by byte.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal64Type, Int32Type, Int64Type, TimestampNanosecondType};
use arrow_array::{Array, ArrayRef};
use combwise_core::Result;
use orc_rust::proto::column_encoding::Kind as Encoding;
use orc_rust::proto::stream::Kind::{self as StreamKind, *};
use orc_rust::proto::r#type::Kind;
use orc_rust::proto::*;
use prost::Message;

use crate::read_columns;

/// 2^31 - 1, three times, in version 2 of the integer encoding.
const HUGE_LENGTHS: &[u8] = &[0x18, 0x7f, 0xff, 0xff, 0xff];
/// 2^26, three times: within the limits, and far more than the file holds.
const LARGE_LENGTHS: &[u8] = &[0x18, 0x04, 0, 0, 0];

struct File {
    /// The root struct, its field `x`, and that field's children.
    types: Vec<Type>,
    rows: u64,
    encoding: Encoding,
    dictionary_size: u32,
    streams: Vec<(u32, StreamKind, Vec<u8>)>,
}

impl File {
    fn new(kind: Kind, rows: u64, streams: &[(StreamKind, &[u8])]) -> Self {
        let of_kind = |kind: Kind| Type { kind: Some(kind.into()), ..Default::default() };
        let root =
            Type { subtypes: vec![1], field_names: vec!["x".into()], ..of_kind(Kind::Struct) };
        let mut types = vec![root, Type { precision: Some(9), scale: Some(2), ..of_kind(kind) }];
        if kind == Kind::List {
            types[1].subtypes.push(2);
            types.push(of_kind(Kind::Double));
        }
        let streams = streams.iter().map(|&(kind, bytes)| (1, kind, bytes.to_vec())).collect();
        Self { types, rows, encoding: Encoding::DirectV2, dictionary_size: 0, streams }
    }

    fn with_dictionary(self, dictionary_size: u32) -> Self {
        Self { encoding: Encoding::DictionaryV2, dictionary_size, ..self }
    }

    fn read(&self) -> Result<Vec<ArrayRef>> {
        let data: Vec<u8> = self.streams.iter().flat_map(|(.., bytes)| bytes.clone()).collect();
        let streams = self.streams.iter().map(|(id, kind, bytes)| Stream {
            kind: Some((*kind).into()),
            column: Some(*id),
            length: Some(bytes.len() as u64),
        });
        let encoding = ColumnEncoding {
            kind: Some(self.encoding.into()),
            dictionary_size: Some(self.dictionary_size),
            bloom_encoding: None,
        };
        let stripe_footer = StripeFooter {
            streams: streams.collect(),
            columns: vec![encoding; self.types.len()],
            writer_timezone: Some("GMT".into()),
            encryption: Vec::new(),
        };
        let stripe = StripeInformation {
            offset: Some(3),
            data_length: Some(data.len() as u64),
            footer_length: Some(stripe_footer.encoded_len() as u64),
            number_of_rows: Some(self.rows),
            ..Default::default()
        };
        let footer =
            Footer { stripes: vec![stripe], types: self.types.clone(), ..Default::default() };
        let body = [data, stripe_footer.encode_to_vec()].concat();
        read_columns(&assemble(&body, &footer.encode_to_vec(), CompressionKind::None))?.remove(0)
    }

    fn refusal(&self) -> String {
        self.read().unwrap_err().to_string()
    }
}

fn assemble(body: &[u8], footer: &[u8], compression: CompressionKind) -> Vec<u8> {
    let postscript = PostScript {
        footer_length: Some(footer.len() as u64),
        compression: Some(compression.into()),
        ..Default::default()
    };
    let postscript = postscript.encode_to_vec();
    [b"ORC", body, footer, &postscript, &[postscript.len() as u8]].concat()
}

#[test]
fn the_specifications_patched_run_is_decoded() {
    let run = [
        0x8e, 0x13, 0x2b, 0x21, 0x07, 0xd0, 0x1e, 0x00, 0x14, 0x70, 0x28, 0x32, 0x3c, 0x46, 0x50,
        0x5a, 0x64, 0x6e, 0x78, 0x82, 0x8c, 0x96, 0xa0, 0xaa, 0xb4, 0xbe, 0xfc, 0xe8,
    ];
    let arrays = File::new(Kind::Long, 20, &[(Data, &run)]).read().unwrap();
    let expected = [2030, 2000, 2020, 1_000_000].into_iter().chain((2040..=2190).step_by(10));
    assert_eq!(arrays[0].as_primitive::<Int64Type>().values()[..], expected.collect::<Vec<_>>());
}

#[test]
fn a_null_row_is_null_in_its_columns() {
    let mut file = File::new(Kind::Int, 4, &[(Data, &[0x00, 14])]);
    file.streams.push((0, Present, vec![0xff, 0b1011_0000]));
    let values: Vec<_> = file.read().unwrap()[0].as_primitive::<Int32Type>().iter().collect();
    assert_eq!(values, [Some(7), None, Some(7), Some(7)]);
}

#[test]
fn a_negative_fraction_is_subtracted() {
    // Five tenths: -5 above three bits that stand for eight zeros.
    let nanos = [&[0x38][..], &(-5i64 << 3 | 7).to_be_bytes()].concat();
    let arrays = File::new(Kind::Timestamp, 3, &[(Data, &[0, 0]), (Secondary, &nanos)]).read();
    let value = arrays.unwrap()[0].as_primitive::<TimestampNanosecondType>().value(0);
    assert_eq!(value, 1_420_070_399_500_000_000);
}

#[test]
fn a_negative_scale_multiplies_or_is_refused() {
    let digits = (Data, &[2, 4, 5][..]);
    let arrays = File::new(Kind::Decimal, 3, &[digits, (Secondary, &[0, 3])]).read().unwrap();
    assert_eq!(arrays[0].as_primitive::<Decimal64Type>().values()[..], [10_000, 20_000, -30_000]);
    let refusal = File::new(Kind::Decimal, 3, &[digits, (Secondary, &[0, 59])]).refusal();
    assert_eq!(refusal, "stripe 1: column x: a value is too large for decimal(9,2)");
}

#[test]
fn a_character_split_between_values_is_not_utf8() {
    let file = File::new(Kind::String, 3, &[(Length, &[0, 1]), (Data, "日".as_bytes())]);
    assert_eq!(file.read().unwrap()[0].as_binary::<i32>().value(0), [0xe6]);
}

#[test]
fn a_stripes_batches_share_one_dictionary() {
    let ids = [0xc1, 0xff, 1, 0].repeat(20);
    let streams = [(Length, &[0, 1][..]), (DictionaryData, b"abc"), (Data, &ids)];
    let arrays = File::new(Kind::String, 10_240, &streams).with_dictionary(3).read().unwrap();
    let [first, second] = [0, 1].map(|at| arrays[at].as_dictionary::<Int32Type>());
    assert!(Arc::ptr_eq(first.values(), second.values()));
    assert_eq!((first.len(), second.len(), second.key(0)), (8192, 2048, Some(1)));

    let refusal = File::new(Kind::String, 10, &streams).with_dictionary(1).refusal();
    assert_eq!(refusal, "stripe 1: column x: damaged: a value is not in the dictionary");
}

#[test]
fn long_values_come_in_smaller_batches() {
    let lengths = [0xc1, 0xff, 0x80, 0x20, 0].repeat(2);
    let file = File::new(Kind::Binary, 1024, &[(Length, &lengths), (Data, &vec![7; 4 << 20])]);
    assert_eq!(file.read().unwrap().iter().map(|array| array.len()).collect::<Vec<_>>(), [256; 4]);
}

#[test]
fn lengths_and_counts_are_not_trusted() {
    for (file, phrase) in [
        (File::new(Kind::String, 3, &[(Length, HUGE_LENGTHS)]), "limit of 1 GiB"),
        (File::new(Kind::String, 3, &[(Length, LARGE_LENGTHS)]), "ends before"),
        (File::new(Kind::List, 3, &[(Length, HUGE_LENGTHS)]), "limit of 1 GiB"),
        (File::new(Kind::List, 3, &[(Length, LARGE_LENGTHS)]), "ends before"),
        (File::new(Kind::String, 3, &[]).with_dictionary(u32::MAX), "limit of 1 GiB"),
        (File::new(Kind::String, 3, &[]).with_dictionary(1 << 26), "ends before"),
        (File::new(Kind::Long, u32::MAX.into(), &[(Data, &[0, 0])]), "ends before"),
        (File::new(Kind::Long, u64::MAX, &[]), "rows are more than the limit"),
    ] {
        assert!(file.refusal().contains(phrase), "{}", file.refusal());
    }
}

#[test]
fn a_type_that_contains_itself_is_refused() {
    let mut file = File::new(Kind::List, 1, &[]);
    file.types[1].subtypes[0] = 1;
    assert!(file.refusal().contains("type 1 is missing or out of place"));
}

#[test]
fn a_block_that_expands_too_far_is_refused() {
    let block = zstd::bulk::compress(&vec![0; 1 << 20], 1).unwrap();
    let footer = [&(block.len() * 2).to_le_bytes()[..3], &block].concat();
    let refusal = read_columns(&assemble(&[], &footer, CompressionKind::Zstd)).unwrap_err();
    assert!(refusal.to_string().starts_with("the ORC footer: a damaged Zstd block"));
}

#[test]
fn a_footer_with_millions_of_types_is_refused() {
    let footer = [0x22, 0].repeat(2_000_000);
    let refusal = read_columns(&assemble(&[], &footer, CompressionKind::None)).unwrap_err();
    assert!(refusal.to_string().contains("more than 1000000 stripes or columns"));
}

#[test]
fn a_file_of_no_bytes_is_empty_and_any_other_must_be_orc() {
    assert!(read_columns(b"").unwrap().is_empty());
    assert!(read_columns(b"id,name\n").unwrap_err().to_string().starts_with("not an ORC file"));
    assert!(read_columns(b"ORC").unwrap_err().to_string().starts_with("truncated"));
}
