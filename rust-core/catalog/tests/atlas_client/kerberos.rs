//! MIT's KDC on loopback, and the JDK's acceptor in front of the fake. `make test-kerberos` runs
//! this with the KDC on the path, and with `KRB5_CONFIG` and `KRB5CCNAME` naming files to write.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{env, fs, thread};

use combwise_catalog::atlas::Atlas;
use combwise_test_atlas::FakeAtlas;
use combwise_test_kerberos::{Realm, Running};

use crate::{Stub, assert_away, client, create, exists, forward, header, reply};

const SERVICE: &str = "HTTP/localhost@COMBWISE.TEST";
const HIVE: &str = "hive/localhost@COMBWISE.TEST";
const ADMIN: &str = "ann@COMBWISE.TEST";
const TICKET_LIFE: Duration = Duration::from_secs(4);

fn realm() -> Realm {
    let config = env::var("KRB5_CONFIG").unwrap_or_default();
    assert!(config.ends_with("/combwise-test-krb5.conf"), "run this by `make test-kerberos`");
    Realm::create(config, TICKET_LIFE, &[(SERVICE, "atlas"), (ADMIN, "users"), (HIVE, "users")])
}

/// It opens no sessions, so every request needs a ticket. It tells who sent each.
fn start_front(realm: &Realm, atlas_url: String) -> (Stub, Running, Receiver<String>) {
    let login = format!(
        "com.sun.security.jgss.accept {{ com.sun.security.auth.module.Krb5LoginModule required
         isInitiator=false useKeyTab=true storeKey=true keyTab=\"{}\" principal=\"{SERVICE}\"; }};",
        realm.file("atlas")
    );
    fs::write(realm.file("jaas"), login).unwrap();
    let java = env::var("JAVA_HOME").map_or("java".into(), |h| PathBuf::from(h).join("bin/java"));
    let acceptor = Command::new(java)
        .arg(format!("-Djava.security.krb5.conf={}", realm.config))
        .arg(format!("-Djava.security.auth.login.config={}", realm.file("jaas")))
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
        let caller = judge(header(request, "Authorization").strip_prefix("Negotiate ").unwrap());
        let accepted = !caller.starts_with("refused");
        sender.send(caller).unwrap();
        if accepted { forward(request, &atlas_url) } else { reply(401, "") }
    });
    (front, acceptor, callers)
}

#[test]
#[ignore = "needs a KDC: make test-kerberos"]
fn tickets_come_from_a_keytab_and_are_renewed_or_from_the_cache_until_they_expire() {
    let (realm, fake) = (realm(), FakeAtlas::start().unwrap());
    let (front, _acceptor, callers) = start_front(&realm, fake.url().to_owned());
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
