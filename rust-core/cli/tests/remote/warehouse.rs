//! Tables of every format, to be copied to a server.

use std::fs::{self, File};
use std::io::Write;
use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, Int64Array, RecordBatch, StringArray};
use flate2::write::GzEncoder;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use serde_json::Value;
use tempfile::TempDir;

use crate::User;

/// Enough for several stripes, and for streams that take several requests.
const ROWS: i64 = 200_000;
const PARTITIONS: [&str; 5] =
    ["a%2Fb", "12%3A30 +%25", "__HIVE_DEFAULT_PARTITION__", "Zürich", "x%3Dy&z;~"];

pub struct Warehouse(TempDir);

fn rows(ids: std::ops::Range<i64>) -> RecordBatch {
    let scattered = |id: i64| id.wrapping_mul(0x2545_f491_4f6c_dd1d);
    let text = |id| (id % 7 != 0).then(|| format!("t{:x}", scattered(id)).repeat(5));
    let columns: [(_, ArrayRef); 3] = [
        ("id", Arc::new(Int64Array::from_iter_values(ids.clone()))),
        ("price", Arc::new(Float64Array::from_iter_values(ids.clone().map(|id| id as f64 / 4.0)))),
        ("note", Arc::new(StringArray::from_iter(ids.map(text)))),
    ];
    RecordBatch::try_from_iter_with_nullable(columns.map(|(name, array)| (name, array, true)))
        .unwrap()
}

impl Warehouse {
    pub fn create() -> Self {
        let warehouse = Self(TempDir::new().unwrap());
        warehouse.orc("orc/000000_0", &rows(0..ROWS));
        warehouse.parquet("parquet/000000_0", &rows(0..ROWS));
        let cat =
            |format| User::default().output(&["cat", &warehouse.path("orc"), "--format", format]);
        let csv = cat("csv");
        warehouse.write("text.csv", &csv);
        warehouse.write("json/part-0", &cat("jsonl"));
        let mut gzip = GzEncoder::new(warehouse.file("zipped.csv.gz"), flate2::Compression::fast());
        gzip.write_all(csv.as_bytes()).unwrap();
        gzip.finish().unwrap();
        for (id, value) in (0..).zip(PARTITIONS) {
            warehouse.orc(&format!("shop.db/sales/place={value}/day=1/0"), &rows(id..id + 9));
            warehouse.parquet(&format!("shop.db/sales/place={value}/day=2/0"), &rows(id..id + 5));
        }
        for ignored in ["_SUCCESS", ".hive-staging/place=x/0", "_tmp/0"] {
            warehouse.write(&format!("shop.db/sales/{ignored}"), "not data");
        }
        warehouse.write("shop.db/sales/place=empty/day=1/0", "");
        for sample in fs::read_dir("../scan/tests/orc/samples").unwrap().map(Result::unwrap) {
            let name = sample.file_name().into_string().unwrap();
            if name.ends_with("-0.12.orc") {
                let mut copy = warehouse.file(&format!("codecs/{name}"));
                copy.write_all(&fs::read(sample.path()).unwrap()).unwrap();
            }
        }
        warehouse
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join("warehouse").join(name).components().as_path().display().to_string()
    }

    fn file(&self, name: &str) -> File {
        let path = self.path(name);
        fs::create_dir_all(path.rsplit_once('/').unwrap().0).unwrap();
        File::create(path).unwrap()
    }

    fn write(&self, name: &str, text: &str) {
        self.file(name).write_all(text.as_bytes()).unwrap();
    }

    fn orc(&self, name: &str, rows: &RecordBatch) {
        let builder = orc_rust::ArrowWriterBuilder::new(self.file(name), rows.schema());
        let mut writer = builder.with_stripe_byte_size(2 << 20).try_build().unwrap();
        writer.write(rows).unwrap();
        writer.close().unwrap();
    }

    fn parquet(&self, name: &str, rows: &RecordBatch) {
        let properties = WriterProperties::builder()
            .set_compression(Compression::UNCOMPRESSED)
            .set_max_row_group_row_count(Some(60_000));
        let writer = ArrowWriter::try_new(self.file(name), rows.schema(), Some(properties.build()));
        let mut writer = writer.unwrap();
        writer.write(rows).unwrap();
        writer.close().unwrap();
    }

    #[track_caller]
    pub fn assert_rows(&self, table: &str, rows: &str) {
        let expected = User::default().output(&["cat", &self.path(table)]);
        assert!(expected.lines().count() > 50 && rows == expected, "the rows of {table} differ");
    }

    /// Every table's rows, and the profile of the whole.
    pub fn assert_equals(&self, user: &User, copy: &str) {
        let tables =
            ["orc", "parquet", "text.csv", "json", "zipped.csv.gz", "shop.db/sales", "codecs"];
        for table in tables {
            self.assert_rows(table, &user.output(&["cat", &format!("{copy}/{table}")]));
        }
        for table in ["orc", "parquet"] {
            let filter = ["--where", "id in (7, 150001)", "--columns", "price"];
            let rows = user.output(&[&["cat", &format!("{copy}/{table}")], &filter[..]].concat());
            assert_eq!(rows, "price\n1.75\n37500.25\n");
        }
        let profile = |user: &User, warehouse: &str| {
            // Sketches depend on the order in which threads merge them.
            let user = user.with("RAYON_NUM_THREADS", 1);
            let json = user.output(&["profile", "--warehouse", warehouse, "--format", "json"]);
            let report: Value = serde_json::from_str(&json).unwrap();
            let figures = |table: &Value| ["name", "rows", "columns"].map(|key| table[key].clone());
            report["tables"].as_array().unwrap().iter().map(figures).collect::<Vec<_>>()
        };
        let expected = profile(&User::default(), &self.path(""));
        assert!(expected.len() == tables.len() && profile(user, copy) == expected);
        user.assert_fails(&format!("{copy}/absent"), "No such file");
        user.assert_fails(copy, "use --warehouse");
    }
}
