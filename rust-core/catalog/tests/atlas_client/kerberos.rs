//! MIT's KDC on loopback, and the JDK's acceptor in front of the fake. `make test-kerberos` runs
//! this with the KDC on the path, and with `KRB5_CONFIG` and `KRB5CCNAME` naming files to write.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{env, fs, thread};

use combwise_catalog::atlas::Atlas;
use combwise_test_atlas::FakeAtlas;
use tempfile::TempDir;

use crate::{Stub, assert_away, client, create, exists, forward, header, reply};

const SERVICE: &str = "HTTP/localhost@COMBWISE.TEST";
const HIVE: &str = "hive/localhost@COMBWISE.TEST";
const ADMIN: &str = "ann@COMBWISE.TEST";
const TICKET_LIFE: Duration = Duration::from_secs(4);

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

struct Realm {
    directory: TempDir,
    config: String,
    port: u16,
}

impl Realm {
    fn create() -> Self {
        let config = env::var("KRB5_CONFIG").unwrap_or_default();
        assert!(config.ends_with("/combwise-test-krb5.conf"), "run this by `make test-kerberos`");
        let directory = TempDir::new().unwrap();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let (home, life) = (directory.path().display(), TICKET_LIFE.as_secs());
        let text = format!(
            "[libdefaults]\ndefault_realm = COMBWISE.TEST\ndns_lookup_kdc = false
             dns_lookup_realm = false\ndns_canonicalize_hostname = false\nqualify_shortname = \"\"
             clockskew = 2\nforwardable = true
             [realms]\nCOMBWISE.TEST = {{\nkdc = 127.0.0.1:{port}\nkdc_listen = 127.0.0.1:{port}
             kdc_tcp_listen = 127.0.0.1:{port}\ndatabase_name = {home}/principals
             key_stash_file = {home}/stash\nmax_life = {life}s\n}}
             [logging]\ndefault = FILE:{home}/kdc.log\n"
        );
        fs::write(&config, text.lines().map(str::trim).collect::<Vec<_>>().join("\n")).unwrap();
        let realm = Self { directory, config, port };
        realm.run("kdb5_util", &["create", "-s", "-P", "throw-away"]);
        for (principal, keytab) in [(SERVICE, "atlas"), (ADMIN, "users"), (HIVE, "users")] {
            realm.run("kadmin.local", &["addprinc", "-randkey", principal]);
            realm.run("kadmin.local", &["ktadd", "-k", &realm.file(keytab), principal]);
        }
        realm
    }

    fn file(&self, name: &str) -> String {
        self.directory.path().join(name).display().to_string()
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env("KRB5_KDC_PROFILE", &self.config);
        command
    }

    fn run(&self, program: &str, arguments: &[&str]) {
        let output = self.command(program).args(arguments).output().unwrap();
        assert!(output.status.success(), "{program}: {output:?}");
    }

    fn start_kdc(&self) -> Running {
        let mut kdc = Running(self.command("krb5kdc").arg("-n").spawn().unwrap());
        while TcpStream::connect(("127.0.0.1", self.port)).is_err() {
            assert_eq!(kdc.0.try_wait().unwrap(), None);
            thread::sleep(Duration::from_millis(20));
        }
        kdc
    }

    /// It opens no sessions, so every request needs a ticket. It tells who sent each.
    fn start_front(&self, atlas_url: String) -> (Stub, Running, Receiver<String>) {
        let login = format!(
            "com.sun.security.jgss.accept {{ com.sun.security.auth.module.Krb5LoginModule required
             isInitiator=false useKeyTab=true storeKey=true keyTab=\"{}\" principal=\"{SERVICE}\"; }};",
            self.file("atlas")
        );
        fs::write(self.file("jaas"), login).unwrap();
        let java =
            env::var("JAVA_HOME").map_or("java".into(), |h| PathBuf::from(h).join("bin/java"));
        let acceptor = Command::new(java)
            .arg(format!("-Djava.security.krb5.conf={}", self.config))
            .arg(format!("-Djava.security.auth.login.config={}", self.file("jaas")))
            .args([
                "-Djavax.security.auth.useSubjectCredsOnly=false",
                "tests/atlas_client/Acceptor.java",
                SERVICE,
            ])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn();
        let mut acceptor = Running(acceptor.unwrap());
        let mut tokens = acceptor.0.stdin.take().unwrap();
        let mut verdicts = BufReader::new(acceptor.0.stdout.take().unwrap()).lines();
        let mut judge = move |token: &str| {
            writeln!(tokens, "{token}").unwrap();
            verdicts.next().unwrap().unwrap()
        };
        // This also waits for the JVM, which would outlast a ticket.
        assert!(judge("AAAA").starts_with("refused"));
        let (sender, callers) = mpsc::channel();
        let front = Stub::new(move |request| {
            let caller =
                judge(header(request, "Authorization").strip_prefix("Negotiate ").unwrap());
            let accepted = !caller.starts_with("refused");
            sender.send(caller).unwrap();
            if accepted { forward(request, &atlas_url) } else { reply(401, "") }
        });
        (front, acceptor, callers)
    }
}

#[test]
#[ignore = "needs a KDC: make test-kerberos"]
fn tickets_come_from_a_keytab_and_are_renewed_or_from_the_cache_until_they_expire() {
    let (realm, fake) = (Realm::create(), FakeAtlas::start().unwrap());
    let (front, _acceptor, callers) = realm.start_front(fake.url().to_owned());
    let connect = |host: &str, keytab: &str, principal: &str| {
        let settings = format!(
            "atlas.authentication.method.kerberos=true
             combwise.kerberos.keytab={keytab}\ncombwise.kerberos.principal={principal}"
        );
        client(&format!("http://{host}:{}", front.port), &settings)
    };
    let assert_accepted = |atlas: &Atlas, principal: &str| {
        let answer = exists(atlas, "d");
        assert_eq!((answer, callers.try_iter().last().as_deref()), (Ok(true), Some(principal)));
    };
    let keytab = realm.file("users");
    let (hive, admin) = (connect("localhost", &keytab, HIVE), connect("localhost", "", ""));

    assert_away(exists(&hive, "d"), "Cannot contact any KDC");
    let _kdc = realm.start_kdc();
    create(&hive, "d").unwrap();
    assert_accepted(&hive, HIVE);
    assert_away(exists(&admin, "d"), "run kinit");
    realm.run("kinit", &["-k", "-t", &keytab, ADMIN]);
    assert_accepted(&admin, ADMIN);

    // In steady use, and after a silence in which the tickets have expired.
    for pause in [[TICKET_LIFE / 4; 10].as_slice(), &[TICKET_LIFE * 2]].concat() {
        thread::sleep(pause);
        assert_accepted(&hive, HIVE);
    }
    assert_away(exists(&admin, "d"), "expired");
    realm.run("kinit", &["-k", "-t", &keytab, ADMIN]);
    assert_accepted(&admin, ADMIN);

    assert_away(exists(&connect("localhost", &keytab, "nobody"), "d"), "nobody in ");
    assert_away(exists(&connect("localhost", &realm.file("absent"), HIVE), "d"), "No such file");
    assert_away(
        exists(&connect("127.0.0.1", &keytab, HIVE), "d"),
        "not found in Kerberos database",
    );
}
