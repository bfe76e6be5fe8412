//! The command on a real HDFS and a real S3 server, which `make test-hdfs` and `make test-s3` start
//! on loopback. The oracle is the same command on the local files.
#![cfg(test)]

mod hdfs;
mod s3;
mod warehouse;

use std::io::Read;
use std::process::{Command, Output, Stdio};

/// The variables with which someone runs the command. Nothing comes from the developer's own.
#[derive(Clone, Default)]
struct User(Vec<(&'static str, String)>);

impl User {
    fn with(&self, name: &'static str, value: impl ToString) -> Self {
        Self([&self.0[..], &[(name, value.to_string())]].concat())
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("HADOOP_HOME", "/nonexistent").envs(self.0.clone());
        command
    }

    fn combwise(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_combwise"));
        command.args(arguments);
        command
    }

    #[track_caller]
    fn output(&self, arguments: &[&str]) -> String {
        succeeded(self.combwise(arguments).output().unwrap())
    }

    /// Returns the message, which must name the table and the cause.
    #[track_caller]
    fn assert_fails(&self, table: &str, cause: &str) -> String {
        failed(self.combwise(&["cat", table]).output().unwrap(), table, cause)
    }

    /// The command waits on its full pipe while `fault` happens.
    fn cat_during(&self, table: &str, fault: impl FnOnce()) -> Output {
        let mut command = self.combwise(&["cat", table]);
        // With many threads, it would have read a small table before its first row is taken.
        command.env("RAYON_NUM_THREADS", "1").stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut start = vec![0; 4096];
        child.stdout.as_mut().unwrap().read_exact(&mut start).unwrap();
        fault();
        let mut output = child.wait_with_output().unwrap();
        output.stdout.splice(..0, start);
        output
    }
}

#[track_caller]
fn succeeded(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn failed(output: Output, table: &str, cause: &str) -> String {
    let message = String::from_utf8(output.stderr).unwrap();
    println!("{message}");
    assert!(!output.status.success() && message.contains(table) && message.contains(cause));
    assert!(message.lines().count() == 1 && message.len() < 600);
    message
}

fn setting(name: &str) -> String {
    std::env::var(name).expect("run this by `make test-hdfs` or `make test-s3`")
}
