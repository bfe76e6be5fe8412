//! The command as its users run it.
#![cfg(test)]

mod atlas;
mod doctor;
mod filter;
mod joins;
mod profile;
mod saved;

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

struct Folder(TempDir);

struct Outcome {
    status: i32,
    out: String,
    messages: String,
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        for (name, content) in files {
            let path = folder.0.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        folder
    }

    fn run(&self, arguments: &str) -> Outcome {
        let mut command = Command::new(env!("CARGO_BIN_EXE_combwise"));
        // Nothing of the developer's own Hive, Atlas or catalogue.
        command.env_clear().env("HOME", self.0.path());
        let variables = fs::read_to_string(self.0.path().join(".env")).unwrap_or_default();
        command.envs(variables.lines().filter_map(|line| line.split_once('=')));
        let output = command.args(arguments.split(' ')).current_dir(&self.0).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome {
            status: output.status.code().unwrap(),
            out: text(output.stdout),
            messages: text(output.stderr),
        }
    }

    fn tables(&self, arguments: &str) -> Value {
        self.json(&format!("profile {arguments}"))["tables"].take()
    }

    fn json(&self, arguments: &str) -> Value {
        let outcome = self.run(&format!("{arguments} --format json"));
        assert_eq!(outcome.status, 0, "{}", outcome.messages);
        serde_json::from_str(&outcome.out).unwrap()
    }

    #[track_caller]
    fn assert_fails(&self, arguments: &str, cause: &str) {
        let outcome = self.run(arguments);
        assert_eq!((outcome.status, outcome.out.as_str()), (2, ""));
        assert!(outcome.messages.contains(cause), "{}", outcome.messages);
    }
}
