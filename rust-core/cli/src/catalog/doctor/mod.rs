//! `doctor`: each check of an installation, and how to mend what fails. It changes nothing.

mod hive;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use combwise_catalog::atlas::{Atlas, Servers};
use combwise_catalog::graph::Failure;
use combwise_catalog::settings::{Login, Settings};
use combwise_core::Result;
use combwise_jobs::words::counted;
use serde::Serialize;

use super::arguments::{Doctor, Shared};
use super::{Report, open_existing, without_atlas, write_line};
use crate::Ending;
use crate::progress::Bar;

#[derive(Default, Serialize)]
struct Checks {
    checks: Vec<Check>,
}

#[derive(Serialize)]
struct Check {
    check: &'static str,
    result: Verdict,
    finding: String,
    mend: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Ok,
    /// It works, with less than it could.
    Warning,
    Failed,
}

pub fn doctor(arguments: &Doctor) -> Result<Ending> {
    let shared = &arguments.shared;
    shared.deliver(|| {
        let (mut checks, bar) = (Checks::default(), Bar::new(true));
        let hooks_catalog = bar.waiting("checking Hive", || checks.hive(&arguments.hive.launch()));
        checks.catalog(shared, hooks_catalog)?;
        if let Some(servers) = checks.properties(shared.properties_file().as_deref()) {
            bar.waiting("checking Atlas", || checks.atlas(&servers));
        }
        Ok(checks)
    })
}

impl Checks {
    fn pass(&mut self, check: &'static str, finding: impl ToString) {
        self.checks.push(Check {
            check,
            result: Verdict::Ok,
            finding: finding.to_string(),
            mend: None,
        });
    }

    fn flag(&mut self, result: Verdict, check: &'static str, finding: impl ToString, mend: &str) {
        self.checks.push(Check {
            check,
            result,
            finding: finding.to_string(),
            mend: Some(mend.to_owned()),
        });
    }

    fn fail(&mut self, check: &'static str, finding: impl ToString, mend: &str) {
        self.flag(Verdict::Failed, check, finding, mend);
    }

    fn or_fail<T>(
        &mut self,
        check: &'static str,
        result: Result<T, impl ToString>,
        mend: &str,
    ) -> Option<T> {
        result.map_err(|cause| self.fail(check, cause, mend)).ok()
    }

    fn properties(&mut self, file: Option<&Path>) -> Option<Servers> {
        const CHECK: &str = "properties";
        let settings = Settings::load(file, &[]);
        let settings =
            self.or_fail(CHECK, settings, "correct the file; see docs/atlas-settings.md")?;
        match file.filter(|_| settings.atlas.is_some()) {
            Some(file) => {
                self.pass(CHECK, format!("{}, namespace {}", file.display(), settings.namespace.0))
            }
            None => {
                let mend = "for Atlas, put atlas.rest.address=http://HOST:21000 in \
                            atlas-application.properties, beside hive-site.xml";
                self.flag(Verdict::Warning, CHECK, without_atlas(file), mend);
            }
        }
        settings.atlas
    }

    /// `hooks` is the file that Hive's settings name.
    fn catalog(&mut self, shared: &Shared, hooks: Option<PathBuf>) -> Result<()> {
        const CHECK: &str = "catalogue";
        let file = shared.catalog.clone().or(hooks).map_or_else(|| shared.catalog_file(), Ok)?;
        let shown = file.display();
        if let Ok(false) = file.try_exists() {
            let mend =
                "restart Hive with the hook on, as a user who may create it; or give --catalog";
            self.flag(Verdict::Warning, CHECK, format!("{shown} does not exist yet"), mend);
            return Ok(());
        }
        let status = open_existing(&file).and_then(|catalog| catalog.status());
        let Some(status) =
            self.or_fail(CHECK, status, "run doctor as Hive's user, on the hook's file")
        else {
            return Ok(());
        };
        let refused =
            (status.refused > 0).then(|| format!("{} refused", counted(status.refused, "change")));
        match status.trouble.or(refused) {
            Some(trouble) => {
                self.fail(CHECK, trouble, &format!("combwise atlas status --catalog {shown}"))
            }
            None => self.pass(CHECK, format!("{shown}, backlog {}", status.backlog)),
        }
        Ok(())
    }

    fn atlas(&mut self, servers: &Servers) -> Option<()> {
        let atlas = self.or_fail("Atlas", Atlas::new(servers), "correct combwise.atlas.ca.file")?;
        let mend = "start Atlas, or correct atlas.rest.address and the login";
        let address = self.or_fail("Atlas", atlas.active_server(), mend)?;
        self.pass("Atlas", format!("{address} is active"));

        let missing = atlas.missing_types();
        let mend = match missing {
            Err(Failure::Refused(_)) => "allow this account to read types",
            _ => "correct the login; see docs/atlas-settings.md",
        };
        let missing = self.or_fail("login", missing, mend)?;
        self.pass(
            "login",
            match &servers.login {
                Login::None => "none is needed",
                Login::Basic { user, .. } => user,
                Login::Token { .. } => "a token",
                Login::Kerberos { .. } => "Kerberos",
            },
        );
        if missing.stock.is_empty() {
            self.pass("stock types", "Atlas has its Hive model");
        } else {
            let mend =
                "put 1000-Hadoop in Atlas's models directory, or allow this account to read types";
            self.fail("stock types", format!("missing: {}", missing.stock.join(", ")), mend);
        }
        if missing.ours.is_empty() {
            self.pass("our types", "published");
        } else {
            let finding =
                format!("{} not published yet", counted(missing.ours.len() as u64, "type"));
            self.flag(Verdict::Warning, "our types", finding, "combwise atlas sync");
        }
        Some(())
    }
}

impl Report for Checks {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let width = self.checks.iter().map(|check| check.check.len()).max().unwrap_or(0);
        for Check { check, result, finding, mend } in &self.checks {
            let verdict = match result {
                Verdict::Ok => "ok",
                Verdict::Warning => "warning",
                Verdict::Failed => "FAILED",
            };
            write_line(out, &format!("{verdict:7}  {check:width$}  {finding}"))?;
            if let Some(mend) = mend {
                write_line(out, &format!("{:7}  {:width$}  -> {mend}", "", ""))?;
            }
        }
        Ok(())
    }

    fn has_finding(&self) -> bool {
        self.checks.iter().any(|check| check.result == Verdict::Failed)
    }
}
