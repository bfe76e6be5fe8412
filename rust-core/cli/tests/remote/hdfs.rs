//! Hadoop's MiniDFSCluster, with and without Kerberos.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{ChildStdout, Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use combwise_scan::{JobAccess, Location, Source, Storage, Table};
use combwise_test_kerberos::{Realm, Running};
use tempfile::TempDir;

use crate::warehouse::Warehouse;
use crate::{User, failed, setting, succeeded};

const SERVICE: &str = "hdfs/localhost@COMBWISE.TEST";
const ANN: &str = "ann@COMBWISE.TEST";
const BOB: &str = "bob@COMBWISE.TEST";
const SALES: &str = "shop.db/sales";
const RESERVED: &str = "hdfs://mini/w/shop.db/sales";

struct Cluster {
    process: Running,
    answers: Lines<BufReader<ChildStdout>>,
    directory: TempDir,
}

impl Cluster {
    /// With the warehouse at `/w`, where only Ann may read [`RESERVED`].
    fn start(warehouse: &Warehouse, options: &[String], settings: &str) -> Self {
        let directory = TempDir::new().unwrap();
        let mut java = Command::new(setting("COMBWISE_TEST_JAVA"));
        java.args(options)
            .args(["-XX:TieredStopAtLevel=1", "-cp", &setting("COMBWISE_TEST_HDFS_CLASSPATH")])
            .arg("../../integration/storage/MiniHdfs.java")
            .arg(directory.path())
            .arg("dfs.blocksize=3145728")
            .args(settings.split_whitespace());
        let mut child = java.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut cluster = Self { process: Running(child), answers, directory };
        cluster.await_answer();
        cluster.run(&["put", &warehouse.path(""), "/w"]);
        cluster.run(&["reserve", "/w/shop.db/sales", "ann"]);
        cluster
    }

    fn run(&mut self, words: &[&str]) {
        writeln!(self.process.0.stdin.as_mut().unwrap(), "{}", words.join("\t")).unwrap();
        self.await_answer();
    }

    fn await_answer(&mut self) {
        assert!(self.answers.any(|line| line.unwrap() == "ok"), "the cluster stopped");
    }

    fn user(&self) -> User {
        User::default().with("HADOOP_CONF_DIR", self.directory.path().display())
    }
}

/// Reads [`RESERVED`] as a Spark or Tez task does. A process has one ticket cache and one token
/// file, so this runs the test `name` again, in a process with the variables of `host`.
fn task(name: &str, host: &User, user: &str) -> String {
    let program = env::current_exe().unwrap();
    let mut command = host.with("TASK_USER", user).command(program.to_str().unwrap());
    let output = succeeded(command.args(["--ignored", "--nocapture", name]).output().unwrap());
    output.split_once("task: ").unwrap().1.lines().next().unwrap().to_owned()
}

/// The other side of [`task`]. Returns false in the test's own process.
fn serve_task() -> bool {
    let Ok(user) = env::var("TASK_USER") else { return false };
    let xml = fs::read_to_string(setting("HADOOP_CONF_DIR") + "/core-site.xml").unwrap();
    let property = |text: &str| {
        let (name, rest) = text.split_once("</name><value>")?;
        Some((name.to_owned(), rest.split_once("</value>")?.0.to_owned()))
    };
    let settings = xml.split("<name>").filter_map(property).collect();
    let tokens = env::var("TASK_TOKENS").map_or(Vec::new(), |file| fs::read(file).unwrap());
    let storage = Storage::for_job(JobAccess { settings, user, tokens });
    let source = Source::new(&storage, Location::parse(RESERVED).unwrap());
    match Table::open(&source, &Default::default()) {
        Ok(table) => println!("task: {} files", table.files().len()),
        Err(error) => println!("task: {error}"),
    }
    true
}

#[track_caller]
fn assert_says(answer: String, expected: &str) {
    assert!(answer.contains(expected), "{answer}");
}

#[test]
#[ignore = "needs Hadoop: make test-hdfs"]
fn rows_equal_the_local_ones_through_a_failover_and_lost_datanodes() {
    if serve_task() {
        return;
    }
    let warehouse = Warehouse::create();
    let mut cluster = Cluster::start(&warehouse, &[], "");
    let ann = cluster.user().with("HADOOP_USER_NAME", "ann");
    warehouse.assert_equals(&ann, "hdfs://mini/w");
    warehouse.assert_rows(SALES, &ann.output(&["cat", "hdfs:///w/shop.db/sales/"]));
    ann.with("HADOOP_USER_NAME", "bob").assert_fails(RESERVED, "Permission denied: user=bob");
    User::default().assert_fails("hdfs:///w", "HADOOP_CONF_DIR");
    assert_says(task("through_a_failover", &ann, "ann"), "10 files");
    assert_says(task("through_a_failover", &ann, "bob"), "Permission denied: user=bob");

    let streamed = "/streamed/delta_1_2/bucket_00000";
    cluster.run(&["stream", &warehouse.path("shop.db/sales/place=a%2Fb/day=1/0"), streamed]);
    let mut cat = ann.combwise(&["cat", "hdfs://mini/streamed", "--assume-committed"]);
    failed(cat.output().unwrap(), streamed, "a writer holds this file open");

    // The scan can go on only by asking the other NameNode where the blocks are now.
    let scan = ann.cat_during("hdfs://mini/w/orc", || {
        cluster.run(&["move-datanodes"]);
        cluster.run(&["fail-over"]);
    });
    warehouse.assert_rows("orc", &succeeded(scan));
    let scan = ann.cat_during("hdfs://mini/w/text.csv", || cluster.run(&["stop-datanode"]));
    warehouse.assert_rows("text.csv", &succeeded(scan));
    warehouse.assert_rows("parquet", &ann.output(&["cat", "hdfs://mini/w/parquet"]));
    let scan = ann.cat_during("hdfs://mini/w/parquet", || cluster.run(&["stop-datanode"]));
    failed(
        scan,
        "hdfs://mini/w/parquet/000000_0",
        "000000_0: every DataNode that holds a block failed (127.0.0.1:",
    );
}

#[test]
#[ignore = "needs Hadoop and a KDC: make test-hdfs"]
fn a_secure_cluster_is_read_with_the_rights_of_the_one_who_asked() {
    if serve_task() {
        return;
    }
    let (warehouse, scratch) = (Warehouse::create(), TempDir::new().unwrap());
    let config = scratch.path().join("krb5.conf").display().to_string();
    let principals = [SERVICE, ANN, BOB].map(|principal| (principal, "keytab"));
    let realm = Realm::create(config, Duration::from_secs(3600), &principals);
    let (_kdc, keytab) = (realm.start_kdc(), realm.file("keytab"));
    let settings = format!(
        "hadoop.security.authentication=kerberos hadoop.rpc.protection=privacy
         dfs.data.transfer.protection=privacy dfs.encrypt.data.transfer.cipher.suites=AES/CTR/NoPadding
         dfs.block.access.token.enable=true ignore.secure.ports.for.testing=true
         dfs.namenode.kerberos.principal={SERVICE} dfs.namenode.keytab.file={keytab}
         dfs.datanode.kerberos.principal={SERVICE} dfs.datanode.keytab.file={keytab}
         dfs.web.authentication.kerberos.principal={SERVICE}
         hadoop.proxyuser.hdfs.hosts=127.0.0.1 hadoop.proxyuser.hdfs.users=ann,bob"
    );
    let options = [format!("-Djava.security.krb5.conf={}", realm.config)];
    let mut cluster = Cluster::start(&warehouse, &options, &settings);
    let nobody = (cluster.user().with("KRB5_CONFIG", &realm.config))
        .with("KRB5CCNAME", realm.file("no-tickets"));
    let [service, ann, bob] = [SERVICE, ANN, BOB].map(|principal| {
        let cache = realm.file(&principal[..3]);
        realm.run("kinit", &["-k", "-t", &keytab, "-c", &cache, principal]);
        nobody.with("KRB5CCNAME", cache)
    });
    warehouse.assert_equals(&ann, "hdfs://mini/w");
    bob.assert_fails(RESERVED, "Permission denied: user=bob");
    nobody.assert_fails(RESERVED, "run kinit");

    let tokens = realm.file("tokens");
    cluster.run(&["token", "ann", &tokens]);
    let container = nobody.with("HADOOP_TOKEN_FILE_LOCATION", &tokens);
    warehouse.assert_rows(SALES, &container.output(&["cat", RESERVED]));
    for (host, user, answer) in [
        (&container.with("TASK_TOKENS", &tokens), "ann", "10 files"),
        (&container, "bob", "another user's HDFS token"),
        (&nobody.with("TASK_TOKENS", &tokens), "ann", "HADOOP_TOKEN_FILE_LOCATION"),
        (&ann, ANN, "10 files"),
        (&ann, "bob", "not allowed to impersonate bob"),
        (&service, "ann", "10 files"),
        (&service, "bob", "Permission denied: user=bob"),
    ] {
        assert_says(task("a_secure_cluster", host, user), answer);
    }
}
