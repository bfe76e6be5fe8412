//! Addresses, and the requests that reads turn into. Real servers are in `cli/tests/remote`.

use std::io::Read;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use super::remote::{Object, Reply};
use super::remote_file::{END_BYTES, RemoteFile};
use super::{Location, OpenFile};

const MEGABYTE: u64 = 1 << 20;

#[test]
fn addresses_are_read_as_hadoop_reads_them() {
    for (text, shown) in [
        ("hdfs://ns/a//b/./c/../p=x%2Fy z?#/", "hdfs://ns/a/b/p=x%2Fy z?#"),
        ("HDFS://host:8020", "hdfs://host:8020/"),
        ("hdfs:/a", "hdfs:///a"),
        ("s3a://bucket/a@b:c", "s3a://bucket/a@b:c"),
        ("file:/a/b%20c", "/a/b%20c"),
        ("file:///a", "/a"),
        ("at=12:/x", "at=12:/x"),
        ("a:b.csv", "a:b.csv"),
    ] {
        assert_eq!(Location::parse(text).unwrap().to_string(), shown);
    }
    let file = Location::parse("s3://b/t").unwrap().join("p=1/f.ORC");
    assert_eq!(
        (file.file_name().unwrap(), file.extension().unwrap()),
        ("f.ORC".into(), "orc".into())
    );
    assert_eq!(file.parent().unwrap().to_string(), "s3://b/t/p=1");
}

#[test]
fn bad_addresses_are_refused_without_their_secrets() {
    for text in ["s3n://id:hush@b/t", "s3n://id:hush/hush@b/t", "gs://b/t", "s3:///t", "file://h/t"]
    {
        assert!(!Location::parse(text).unwrap_err().to_string().contains("hush"));
    }
}

/// A file whose bytes follow from their offsets, and which notes each request.
#[derive(Default)]
struct Recorder(Mutex<Vec<Range<u64>>>);

fn content(range: Range<u64>) -> Vec<u8> {
    range.map(|offset| (offset % 251) as u8).collect()
}

impl Object for Recorder {
    fn fetch<'a>(
        &'a self,
        range: Range<u64>,
        receive: &'a mut (dyn FnMut(Bytes) + Send),
    ) -> Reply<'a, ()> {
        self.0.lock().unwrap().push(range.clone());
        Box::pin(async move {
            content(range).chunks(50_000).for_each(|part| receive(Bytes::copy_from_slice(part)));
            Ok(())
        })
    }
}

/// The requests that `work` causes, by their starts.
fn requests(size: u64, work: impl FnOnce(OpenFile)) -> Vec<Range<u64>> {
    let recorder = Arc::new(Recorder::default());
    work(OpenFile::remote(RemoteFile::new(recorder.clone(), size), size));
    let mut requests = recorder.0.lock().unwrap().clone();
    requests.sort_by_key(|range| range.start);
    requests
}

fn check(file: &OpenFile, range: Range<u64>) {
    let mut bytes = vec![7];
    file.read_range(range.clone(), &mut bytes).unwrap();
    assert!(bytes == content(range.clone()), "{range:?}");
}

#[test]
fn near_ranges_share_a_request_and_the_tail_is_read_once() {
    let size = 10 * MEGABYTE;
    let ranges =
        [1000..2000, 100..900, MEGABYTE..MEGABYTE + 5, size - 8..size, size - 900..size - 8];
    let sent = requests(size, |file| {
        file.prefetch(ranges.clone()).unwrap();
        ranges.into_iter().for_each(|range| check(&file, range));
    });
    assert_eq!(sent, [100..2000, MEGABYTE..MEGABYTE + 5, size - END_BYTES..size]);
}

#[test]
fn huge_ranges_are_fetched_only_a_little_ahead() {
    let starts = (0..20).map(|column| column << 30);
    let sent = requests(1 << 40, |file| {
        file.prefetch(starts.clone().map(|start| start..start + (1 << 30))).unwrap();
        starts.for_each(|start| check(&file, start..start + 10));
    });
    assert!(sent.iter().map(|range| range.end - range.start).sum::<u64>() <= 64 * MEGABYTE);
}

#[test]
fn a_stream_fetches_each_byte_once() {
    let size = 21 * MEGABYTE + 3;
    let sent = requests(size, |file| {
        let mut bytes = Vec::new();
        file.into_stream().read_to_end(&mut bytes).unwrap();
        assert!(bytes == content(0..size));
    });
    assert_eq!(sent.iter().map(|range| range.end - range.start).sum::<u64>(), size);
}

#[test]
fn any_read_is_right_whatever_was_announced() {
    let (mut random, size) = (StdRng::seed_from_u64(5), 6 * MEGABYTE);
    let mut range = || {
        let (start, most) = (random.random_range(0..=size), 1 << random.random_range(0..24));
        start..size.min(start + random.random_range(0..most))
    };
    for _ in 0..10 {
        requests(size, |file| {
            for _ in 0..3 {
                file.prefetch((0..6).map(|_| range())).unwrap();
                (0..10).for_each(|_| check(&file, range()));
            }
        });
    }
}
