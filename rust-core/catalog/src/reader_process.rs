//! The Java metastore reader as a child process, for the command line.

use std::collections::{BTreeMap, VecDeque};
use std::env;
use std::ffi::OsString;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, Stdio};
use std::thread::{self, JoinHandle};

use combwise_core::{Context, Error, Result, bail};
use serde::Deserialize;

use crate::metastore::Reader;
use crate::redact;

const JAR_NAME: &str = "combwise-hook.jar";
const MAIN_CLASS: &str = "io.combwise.bindings.MetastoreReader";
/// It holds one page at a time, and mostly waits: these start it sooner, in less memory.
const JVM_OPTIONS: [&str; 3] = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms32m"];
const KEPT_LINES: usize = 8;
const KEPT_CHARACTERS: usize = 400;

/// What is not given comes from the environment.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    pub jar: Option<PathBuf>,
    pub hive_class_path: Option<OsString>,
    /// Hive's settings, which override its files.
    pub settings: Vec<(String, String)>,
}

/// It is stopped when this is dropped.
pub struct ReaderProcess {
    child: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
    messages: Option<JoinHandle<VecDeque<String>>>,
}

/// What the reader knows without a metastore.
#[derive(Clone, Debug, Deserialize)]
pub struct Installation {
    pub hive_version: Option<String>,
    /// Why the jar's library does not load, if it does not.
    pub native_error: Option<String>,
    pub hook_on_class_path: bool,
    /// A standalone metastore has none.
    pub lineage_switch: Option<LineageSwitch>,
    pub settings: BTreeMap<String, Option<String>>,
}

/// How this version of Hive is told to work out column lineage.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum LineageSwitch {
    HookName,
    EnabledFlag,
    StatementFilter,
}

impl Launch {
    pub fn find_jar(&self) -> Result<PathBuf> {
        if let Some(jar) = self.jar.clone().or_else(|| path_in("COMBWISE_JAR")) {
            if !jar.is_file() {
                bail!("{}: no such jar", jar.display());
            }
            return Ok(jar);
        }
        let program = env::current_exe().context(|| "finding this program")?;
        let places =
            [program.with_file_name(JAR_NAME), program.with_file_name("../lib").join(JAR_NAME)];
        places.into_iter().find(|jar| jar.is_file()).ok_or_else(|| {
            Error::new(format_args!(
                "{JAR_NAME} is neither beside this program nor in ../lib; give --jar or set COMBWISE_JAR"
            ))
        })
    }

    pub fn start(&self) -> Result<ReaderProcess> {
        let mut class_path = self.find_jar()?.into_os_string();
        for entry in self.hive_class_path()? {
            class_path.push(":");
            class_path.push(entry);
        }
        let java = program("JAVA_HOME", "java");
        let mut child = Command::new(&java)
            .args(JVM_OPTIONS)
            .arg("-cp")
            .arg(class_path)
            .arg(MAIN_CLASS)
            .args(self.settings.iter().map(|(key, value)| format!("{key}={value}")))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .context(|| format!("cannot start {} (set JAVA_HOME)", java.display()))?;
        let (Some(requests), Some(replies), Some(messages)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            bail!("{} has no pipes", java.display());
        };
        let messages = Some(thread::spawn(move || last_lines(messages)));
        Ok(ReaderProcess { child, requests, replies: BufReader::new(replies), messages })
    }

    /// As Hive's own scripts put it together.
    fn hive_class_path(&self) -> Result<Vec<PathBuf>> {
        let given = self.hive_class_path.clone().map(PathBuf::from);
        if let Some(given) = given.or_else(|| path_in("COMBWISE_HIVE_CLASSPATH")) {
            return Ok(vec![given]);
        }
        let Some(home) = path_in("HIVE_HOME") else {
            bail!("Hive's classes are not found; set HIVE_HOME, or give --hive-classpath");
        };
        if !home.join("lib").is_dir() {
            bail!("HIVE_HOME is {}, which has no lib directory", home.display());
        }
        let mut entries = Vec::from_iter(hive_conf_directory());
        entries.push(home.join("lib/*"));
        let hadoop = program("HADOOP_HOME", "hadoop");
        let place = || {
            format!("`{} classpath` (set HADOOP_HOME, or give --hive-classpath)", hadoop.display())
        };
        let output = Command::new(&hadoop).arg("classpath").output().context(place)?;
        let listed = String::from_utf8_lossy(&output.stdout);
        match listed.lines().last().filter(|_| output.status.success()) {
            Some(listed) => entries.push(listed.into()),
            None => bail!("{}: {}", place(), String::from_utf8_lossy(&output.stderr).trim()),
        }
        Ok(entries)
    }
}

impl ReaderProcess {
    pub fn installation(&mut self) -> Result<Installation> {
        #[derive(Deserialize)]
        struct Reply {
            answer: Option<Installation>,
            error: Option<String>,
        }
        let reply = self.exchange(br#"{"ask":"installation"}"#)?;
        let Reply { answer, error } =
            serde_json::from_slice(&reply).context(|| "the Java reader's reply")?;
        answer.ok_or_else(|| Error::new(redact::url(&error.unwrap_or_default())))
    }

    fn round_trip(&mut self, request: &[u8]) -> Option<Vec<u8>> {
        self.requests.write_all(&[request, b"\n"].concat()).ok()?;
        // The JVM writes its own warnings to standard output.
        let mut lines = (&mut self.replies).split(b'\n').map_while(Result::ok);
        lines.find(|line| line.starts_with(b"{\""))
    }

    fn stop(&mut self) -> String {
        // It may have ended already.
        _ = self.child.kill();
        self.child.wait().map_or_else(|error| error.to_string(), |status| status.to_string())
    }
}

impl Reader for ReaderProcess {
    fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>> {
        self.round_trip(request).ok_or_else(|| {
            let status = self.stop();
            let lines = self.messages.take().and_then(|thread| thread.join().ok());
            let said = Vec::from(lines.unwrap_or_default()).join(" | ");
            Error::new(format_args!("the Java reader has stopped ({status}): {said}"))
        })
    }
}

impl Drop for ReaderProcess {
    fn drop(&mut self) {
        self.stop();
    }
}

pub fn hive_conf_directory() -> Option<PathBuf> {
    path_in("HIVE_CONF_DIR").or_else(|| Some(path_in("HIVE_HOME")?.join("conf")))
}

/// The value of an environment variable, unless it is empty.
pub fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn program(home: &str, name: &str) -> PathBuf {
    path_in(home).map_or(name.into(), |home| home.join("bin").join(name))
}

/// Without stack frames, which would crowd out the cause.
fn last_lines(messages: ChildStderr) -> VecDeque<String> {
    let mut kept = VecDeque::new();
    for line in BufReader::new(messages).split(b'\n').map_while(Result::ok) {
        if line.first().is_some_and(|first| !first.is_ascii_whitespace()) {
            let line = redact::url(&String::from_utf8_lossy(&line));
            kept.push_back(line.chars().take(KEPT_CHARACTERS).collect());
            kept.drain(..kept.len().saturating_sub(KEPT_LINES));
        }
    }
    kept
}
