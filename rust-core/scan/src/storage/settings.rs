//! The host's Hadoop configuration.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::{env, fs};

use combwise_core::{Context, Result, bail};
use roxmltree::{Document, Node, ParsingOptions};

const FILES: [&str; 2] = ["core-site.xml", "hdfs-site.xml"];
const USUAL_DIRECTORY: &str = "/etc/hadoop/conf";
const MAX_INCLUDE_DEPTH: usize = 8;
/// Hadoop's own limit.
const MAX_SUBSTITUTIONS: usize = 20;

/// Hadoop's keys and values. It has no `Debug`, since values may be secrets.
#[derive(Clone, Default)]
pub(super) struct Settings(pub HashMap<String, String>);

impl Settings {
    pub fn of_host() -> Result<Self> {
        let variable =
            |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let directory = match variable("HADOOP_CONF_DIR") {
            Some(named) if !named.is_dir() => {
                bail!("HADOOP_CONF_DIR is {}, which is not a directory", named.display())
            }
            Some(named) => named,
            None => variable("HADOOP_HOME")
                .map_or(USUAL_DIRECTORY.into(), |home| home.join("etc/hadoop")),
        };
        Self::read(&directory, &|name| env::var(name).ok())
    }

    fn read(directory: &Path, environment: &dyn Fn(&str) -> Option<String>) -> Result<Self> {
        let mut reader = Reader::default();
        for file in FILES.map(|name| directory.join(name)).iter().filter(|file| file.exists()) {
            reader.file(file, 0)?;
        }
        let expanded = (reader.values.iter())
            .map(|(key, value)| (key.clone(), expand(value, &reader.values, environment)));
        Ok(Self(expanded.collect()))
    }

    /// An empty value is no value.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(|value| value.trim()).filter(|value| !value.is_empty())
    }
}

#[derive(Default)]
struct Reader {
    values: HashMap<String, String>,
    finals: HashSet<String>,
}

impl Reader {
    fn file(&mut self, path: &Path, depth: usize) -> Result<()> {
        if depth > MAX_INCLUDE_DEPTH {
            bail!("{}: includes nest more than {MAX_INCLUDE_DEPTH} levels deep", path.display());
        }
        let text = fs::read_to_string(path).context(|| path.display())?;
        let options = ParsingOptions { allow_dtd: true, ..Default::default() };
        let document = Document::parse_with_options(&text, options).context(|| path.display())?;
        self.element(document.root_element(), path, depth)
    }

    fn element(&mut self, node: Node, path: &Path, depth: usize) -> Result<()> {
        let child = |name| node.children().find(|child| child.tag_name().name() == name);
        let field = |name| {
            let text = child(name).map(|child| {
                child.children().filter(Node::is_text).filter_map(|text| text.text()).collect()
            });
            let text: Option<String> = text.or_else(|| node.attribute(name).map(String::from));
            text.map(|text| text.trim().to_owned())
        };
        match node.tag_name().name() {
            "configuration" | "fallback" => {
                node.children().try_for_each(|child| self.element(child, path, depth))?;
            }
            "include" => {
                let target = node.attribute("href").unwrap_or_default();
                let target = path.with_file_name("").join(target.trim_start_matches("file:"));
                match child("fallback").filter(|_| !target.exists()) {
                    Some(fallback) => self.element(fallback, path, depth)?,
                    None => self.file(&target, depth + 1)?,
                }
            }
            "property" => {
                if let Some(name) = field("name").filter(|name| !self.finals.contains(name)) {
                    self.values.extend(field("value").map(|value| (name.clone(), value)));
                    self.finals.extend((field("final").as_deref() == Some("true")).then_some(name));
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// Replaces `${key}`, `${env.NAME}` and `${env.NAME:-default}`, up to the first that is unknown.
fn expand(
    value: &str,
    values: &HashMap<String, String>,
    environment: &dyn Fn(&str) -> Option<String>,
) -> String {
    let substitute = |text: &String| {
        let end = text.find("${").and_then(|first| Some(first + text[first..].find('}')?))?;
        let (before, name) = text[..end].rsplit_once("${")?;
        let replacement = match name.strip_prefix("env.").map(|name| (name, name.split_once(":-")))
        {
            Some((_, Some((name, default)))) => {
                environment(name).filter(|value| !value.is_empty()).unwrap_or(default.to_owned())
            }
            Some((name, None)) => environment(name)?,
            None => values.get(name)?.clone(),
        };
        Some(format!("{before}{replacement}{}", &text[end + 1..]))
    };
    let steps = std::iter::successors(Some(value.to_owned()), substitute);
    steps.take(MAX_SUBSTITUTIONS + 1).last().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(files: &[(&str, &str)]) -> Result<Settings> {
        let directory = tempfile::tempdir().unwrap();
        for (name, body) in files {
            let text = format!(
                "<configuration xmlns:xi='http://www.w3.org/2001/XInclude'>{body}</configuration>"
            );
            fs::write(directory.path().join(name), text).unwrap();
        }
        Settings::read(directory.path(), &|name| (name == "PORT").then(|| "9000".to_owned()))
    }

    #[test]
    fn files_are_included_and_variables_expanded() {
        let core = "<xi:include href='more.xml'/>
            <xi:include href='absent.xml'><xi:fallback/></xi:include>
            <property><name> a </name><value>\n${host}:${env.PORT}/${env.NONE:-x}\n</value></property>
            <property><name>b</name><value>first</value><final>true</final></property>
            <property name='c' value='first'/><property name='loop' value='${loop}'/>";
        let hdfs = "<property name='b' value='second'/><property name='c' value='${unknown}'/>";
        let more = "<property name='host' value='nn'/>";
        let settings =
            read(&[("core-site.xml", core), ("hdfs-site.xml", hdfs), ("more.xml", more)]).unwrap();
        let values = ["a", "b", "c", "loop"].map(|key| settings.get(key).unwrap());
        assert_eq!(values, ["nn:9000/x", "first", "${unknown}", "${loop}"]);
    }

    #[test]
    fn a_bad_file_is_named() {
        for body in ["<property>", "<xi:include href='core-site.xml'/>"] {
            let error = read(&[("core-site.xml", body)]).err().unwrap();
            assert!(error.to_string().contains("core-site.xml: "), "{error}");
        }
    }
}
