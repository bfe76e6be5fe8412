//! SeaweedFS's S3 server. Every run has explicit keys and an endpoint on loopback.

use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{fs, thread};

use combwise_test_kerberos::Running;
use reqwest::Url;
use reqwest::blocking::Client;
use serde_json::json;
use tempfile::TempDir;

use crate::warehouse::Warehouse;
use crate::{User, failed, setting};

const SECRET: &str = "throw/away+secret";
const PORTS: [&str; 4] = ["master", "volume", "filer", "s3"];

struct Server {
    process: Running,
    client: Client,
    filer: u16,
    s3: u16,
    directory: TempDir,
}

impl Server {
    fn start() -> Self {
        let directory = TempDir::new().unwrap();
        let identity = json!({
            "name": "ann",
            "credentials": [{"accessKey": "ann", "secretKey": SECRET}],
            "actions": ["Read:lake", "List:lake"],
        });
        fs::write(directory.path().join("s3.json"), json!({"identities": [identity]}).to_string())
            .unwrap();
        let mut command = User::default().command(&setting("COMBWISE_TEST_WEED"));
        command.current_dir(&directory).env("TMPDIR", directory.path());
        command.args(
            "server -ip=127.0.0.1 -ip.bind=127.0.0.1 -s3.ip.bind=127.0.0.1 -master.telemetry=false
             -dir=. -master.volumeSizeLimitMB=128 -volume.max=32 -volume.minFreeSpace=0
             -filer.localSocket=filer.sock -s3.localSocket=s3.sock
             -s3 -s3.config=s3.json -s3.port.iceberg=0"
                .split_whitespace(),
        );
        let ports = PORTS.map(|_| port_pair());
        for (name, port) in PORTS.iter().zip(&ports) {
            command.arg(format!("-{name}.port={}", port.0));
        }
        let [.., filer, s3] = ports.map(|(port, _held)| port);
        let log = fs::File::create(directory.path().join("log")).unwrap();
        let process = Running(command.stdout(Stdio::null()).stderr(log).spawn().unwrap());
        await_server(&directory, || TcpStream::connect(("127.0.0.1", s3)).is_ok());
        Self {
            process,
            client: Client::builder().no_proxy().build().unwrap(),
            filer,
            s3,
            directory,
        }
    }

    /// Not through S3, so that no fault of ours in spelling keys can cancel out.
    fn put(&self, local: &Path, key: &str) {
        if let Ok(entries) = local.read_dir() {
            for entry in entries.map(Result::unwrap) {
                self.put(&entry.path(), &format!("{key}/{}", entry.file_name().display()));
            }
            return;
        }
        let mut url = Url::parse(&format!("http://127.0.0.1:{}/buckets", self.filer)).unwrap();
        url.path_segments_mut().unwrap().extend(key.split('/'));
        let send = || self.client.put(url.clone()).body(fs::read(local).unwrap()).send();
        // A new server takes no data until its volumes have reported.
        await_server(&self.directory, || send().is_ok_and(|answer| answer.status().is_success()));
    }
}

fn await_server(directory: &TempDir, attempt: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !attempt() {
        let log = || fs::read_to_string(directory.path().join("log")).unwrap();
        assert!(Instant::now() < deadline, "{}", log());
        thread::sleep(Duration::from_millis(200));
    }
}

/// SeaweedFS also listens 10,000 above each port.
fn port_pair() -> (u16, [TcpListener; 2]) {
    let attempt = || {
        let upper = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = upper.local_addr().unwrap().port().checked_sub(10_000)?;
        Some((port, [TcpListener::bind(("127.0.0.1", port)).ok()?, upper]))
    };
    std::iter::repeat_with(attempt).flatten().next().unwrap()
}

#[test]
#[ignore = "needs SeaweedFS: make test-s3"]
fn rows_equal_the_local_ones_and_failures_keep_secrets() {
    let (warehouse, mut server) = (Warehouse::create(), Server::start());
    server.put(warehouse.path("").as_ref(), "lake/warehouse");
    server.put(warehouse.path("codecs").as_ref(), "private/codecs");
    let endpoint = format!("127.0.0.1:{}", server.s3);
    let ann = (User::default().with("AWS_ENDPOINT_URL", format!("http://{endpoint}")))
        .with("AWS_ACCESS_KEY_ID", "ann")
        .with("AWS_SECRET_ACCESS_KEY", SECRET);
    warehouse.assert_equals(&ann, "s3://lake/warehouse");

    let stranger = ann.with("AWS_SECRET_ACCESS_KEY", "wrong-secret");
    let message = stranger.assert_fails("s3://lake/warehouse/orc", "SignatureDoesNotMatch");
    assert!(!message.contains("wrong-secret"));
    ann.assert_fails("s3://private/codecs", "access is denied");

    // Hadoop's keys come before the variables, and a bucket's own before the general ones.
    let properties = [
        ("endpoint", &*endpoint),
        ("connection.ssl.enabled", "false"),
        ("access.key", "ann"),
        ("secret.key", "wrong-secret"),
        ("bucket.lake.secret.key", SECRET),
    ];
    let xml =
        properties.map(|(key, value)| format!("<property name='fs.s3a.{key}' value='{value}'/>"));
    let core_site = server.directory.path().join("core-site.xml");
    fs::write(core_site, format!("<configuration>{}</configuration>", xml.concat())).unwrap();
    let hadoop = stranger.with("HADOOP_CONF_DIR", server.directory.path().display());
    for scheme in ["s3a", "s3n"] {
        let rows = hadoop.output(&["cat", &format!("{scheme}://lake/warehouse/shop.db/sales")]);
        warehouse.assert_rows("shop.db/sales", &rows);
    }

    let replace = || server.put(warehouse.path("parquet").as_ref(), "lake/warehouse/orc");
    let table = "s3://lake/warehouse/orc";
    failed(ann.cat_during(table, replace), table, "changed or replaced");
    server.process.0.kill().unwrap();
    server.process.0.wait().unwrap();
    ann.assert_fails(table, "Connection refused");
}
