//! The checks of the jar, Hive's settings and the metastore.

use std::path::PathBuf;

use combwise_catalog::metastore::Metastore;
use combwise_catalog::reader_process::{Installation, Launch, LineageSwitch};

use super::{Checks, Verdict};

const LISTENERS: &str = "hive.metastore.event.listeners";
const TRANSACTIONAL_LISTENERS: &str = "hive.metastore.transactional.event.listeners";
const POST_HOOKS: &str = "hive.exec.post.hooks";
const DML_EVENTS: &str = "hive.metastore.dml.events";
const LINEAGE_FLAG: &str = "hive.lineage.hook.info.enabled";
const LINEAGE_FILTER: &str = "hive.lineage.statement.filter";

const OUR_LISTENER: &str = "io.combwise.hook.MetastoreListener";
const OUR_HOOK: &str = "io.combwise.hook.QueryHook";
const STOCK_PACKAGE: &str = "org.apache.atlas.hive.hook.";
const NOTIFICATION_LISTENER: &str = "org.apache.hive.hcatalog.listener.DbNotificationListener";
const LINEAGE_LOGGER: &str = "org.apache.hadoop.hive.ql.hooks.LineageLogger";
/// Up to 4.0, Hive works out column lineage for these hooks alone.
const LINEAGE_HOOKS: [&str; 2] =
    [LINEAGE_LOGGER, "org.apache.hadoop.hive.ql.hooks.PostExecutePrinter"];

struct Site<'a>(&'a Installation);

impl Checks {
    /// Returns the catalogue file that Hive's settings name.
    pub(super) fn hive(&mut self, launch: &Launch) -> Option<PathBuf> {
        let jar =
            self.or_fail("jar", launch.find_jar(), "give --jar FILE; `make jar` builds it")?;
        let started = launch.start().and_then(|mut reader| Ok((reader.installation()?, reader)));
        let mend =
            "set JAVA_HOME, HIVE_HOME and HADOOP_HOME as for Hive itself, or give --hive-classpath";
        let (installation, mut reader) = self.or_fail("Hive", started, mend)?;
        self.pass("Hive", installation.hive_version.as_deref().unwrap_or("of an unknown version"));
        if let Some(cause) = &installation.native_error {
            self.fail("jar", cause, "use a jar built for this platform; `make jar` builds one");
        } else if installation.hook_on_class_path {
            self.pass("jar", "it is on Hive's class path, and its library loads");
        } else {
            let mend = format!("cp {} $HIVE_HOME/lib/", jar.display());
            self.fail("jar", "it is not on Hive's class path", &mend);
        }
        let site = Site(&installation);
        self.hooks(&site);

        let mut metastore = Metastore(&mut reader);
        let mend =
            "start the metastore, or give --metastore thrift://HOST:9083; with Kerberos, run kinit";
        if let Some(last) = self.or_fail("metastore", metastore.last_notification(), mend) {
            self.pass("metastore", "it answers");
            self.notification_log(&site, last);
        }
        Some(site.value("combwise.catalog")).filter(|file| !file.is_empty()).map(PathBuf::from)
    }

    fn hooks(&mut self, site: &Site) {
        self.class_listed(site, "listener", LISTENERS, OUR_LISTENER);
        if site.list(TRANSACTIONAL_LISTENERS).any(|class| class == OUR_LISTENER) {
            let mend = site.without(TRANSACTIONAL_LISTENERS, OUR_LISTENER);
            self.fail("listener", "it would record changes before they are committed", &mend);
        }
        let keys = [LISTENERS, TRANSACTIONAL_LISTENERS, POST_HOOKS];
        let stock = Vec::from_iter(
            keys.into_iter().filter(|key| site.list(key).any(|c| c.starts_with(STOCK_PACKAGE))),
        );
        for key in &stock {
            let finding = "it is still on, and would overwrite our changes with older ones";
            self.fail("stock hook", finding, &site.without(key, STOCK_PACKAGE));
        }
        if stock.is_empty() {
            self.pass("stock hook", "it is off");
        }
        match site.0.lineage_switch {
            Some(switch) => {
                self.class_listed(site, "query hook", POST_HOOKS, OUR_HOOK);
                self.column_lineage(site, switch);
            }
            None => {
                let finding = "not checked, as this is a metastore without HiveServer2";
                self.flag(
                    Verdict::Warning,
                    "query hook",
                    finding,
                    "run doctor on HiveServer2's host too",
                );
            }
        }
        if site.is_on(DML_EVENTS) {
            self.pass("insert events", format!("{DML_EVENTS} is on"));
        } else {
            let finding = "Hive does not tell the metastore of inserts";
            self.fail("insert events", finding, &set(DML_EVENTS, "true"));
        }
    }

    fn class_listed(&mut self, site: &Site, check: &'static str, key: &str, class: &str) {
        if site.list(key).any(|listed| listed == class) {
            self.pass(check, format!("it is in {key}"));
        } else {
            self.fail(check, format!("it is not in {key}"), &site.with(key, &[class]));
        }
    }

    fn column_lineage(&mut self, site: &Site, switch: LineageSwitch) {
        const CHECK: &str = "column lineage";
        let by_hook = site.list(POST_HOOKS).any(|class| LINEAGE_HOOKS.contains(&class));
        let filter_has =
            |word| site.list(LINEAGE_FILTER).any(|item| item.eq_ignore_ascii_case(word));
        let add_logger = || site.with(POST_HOOKS, &[OUR_HOOK, LINEAGE_LOGGER]);
        let off = "Hive does not work it out";
        match switch {
            LineageSwitch::StatementFilter if filter_has("ALL") => {
                self.pass(CHECK, format!("{LINEAGE_FILTER} is ALL"));
            }
            LineageSwitch::StatementFilter
                if filter_has("NONE") || site.value(LINEAGE_FILTER).is_empty() =>
            {
                self.fail(CHECK, off, &set(LINEAGE_FILTER, "ALL"));
            }
            LineageSwitch::StatementFilter => {
                let finding = format!("only for {}", site.value(LINEAGE_FILTER));
                self.flag(Verdict::Warning, CHECK, finding, &set(LINEAGE_FILTER, "ALL"));
            }
            _ if by_hook => self.pass(CHECK, format!("a hook in {POST_HOOKS} turns it on")),
            LineageSwitch::EnabledFlag if site.is_on(LINEAGE_FLAG) => {
                self.flag(
                    Verdict::Warning,
                    CHECK,
                    format!("{LINEAGE_FLAG} leaves out views"),
                    &add_logger(),
                );
            }
            _ => self.fail(CHECK, off, &add_logger()),
        }
    }

    fn notification_log(&mut self, site: &Site, last: Option<i64>) {
        const CHECK: &str = "notification log";
        match last {
            Some(id) => self.pass(CHECK, format!("it is on, at event {id}")),
            None => {
                let finding = "it is off, so after a crash the hook compares the whole metastore";
                let mend = site.with(TRANSACTIONAL_LISTENERS, &[NOTIFICATION_LISTENER]);
                self.flag(Verdict::Warning, CHECK, finding, &mend);
            }
        }
    }
}

impl Site<'_> {
    fn value(&self, key: &str) -> &str {
        self.0.settings.get(key).and_then(Option::as_deref).unwrap_or_default().trim()
    }

    fn is_on(&self, key: &str) -> bool {
        self.value(key).eq_ignore_ascii_case("true")
    }

    fn list(&self, key: &str) -> impl Iterator<Item = &str> {
        self.value(key).split(',').map(str::trim).filter(|item| !item.is_empty())
    }

    /// The admin's own classes stay, and ours take the place of the stock hook.
    fn with(&self, key: &str, classes: &[&str]) -> String {
        let kept = self.list(key).filter(|c| !c.starts_with(STOCK_PACKAGE) && !classes.contains(c));
        set(key, &Vec::from_iter(kept.chain(classes.iter().copied())).join(","))
    }

    fn without(&self, key: &str, prefix: &str) -> String {
        let classes = Vec::from_iter(self.list(key).filter(|class| class.starts_with(prefix)));
        format!("in hive-site.xml, remove {} from {key}", classes.join(" and "))
    }
}

fn set(key: &str, value: &str) -> String {
    format!("in hive-site.xml, set {key}={value}")
}
