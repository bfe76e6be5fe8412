//! MIT's KDC on loopback, for tests. Its programs must be on the path.
#![expect(clippy::unwrap_used, reason = "only tests use this crate")]

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command};
use std::time::Duration;
use std::{fs, thread};

use tempfile::TempDir;

/// A process that ends with this value.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// `COMBWISE.TEST`, in a directory of its own.
pub struct Realm {
    directory: TempDir,
    /// The path of its `krb5.conf`.
    pub config: String,
    port: u16,
}

impl Realm {
    /// Writes the file `config`. Each principal comes with the name of its keytab.
    pub fn create(config: String, ticket_life: Duration, principals: &[(&str, &str)]) -> Self {
        let directory = TempDir::new().unwrap();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let (home, life) = (directory.path().display(), ticket_life.as_secs());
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
        for (principal, keytab) in principals {
            realm.run("kadmin.local", &["addprinc", "-randkey", principal]);
            realm.run("kadmin.local", &["ktadd", "-k", &realm.file(keytab), principal]);
        }
        realm
    }

    pub fn file(&self, name: &str) -> String {
        self.directory.path().join(name).display().to_string()
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env("KRB5_KDC_PROFILE", &self.config).env("KRB5_CONFIG", &self.config);
        command
    }

    pub fn run(&self, program: &str, arguments: &[&str]) {
        let output = self.command(program).args(arguments).output().unwrap();
        assert!(output.status.success(), "{program}: {output:?}");
    }

    pub fn start_kdc(&self) -> Running {
        let mut kdc = Running(self.command("krb5kdc").arg("-n").spawn().unwrap());
        while TcpStream::connect(("127.0.0.1", self.port)).is_err() {
            assert_eq!(kdc.0.try_wait().unwrap(), None);
            thread::sleep(Duration::from_millis(20));
        }
        kdc
    }
}
