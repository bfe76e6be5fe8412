//! A properties file as Atlas reads it, with Commons Configuration 1.10: Java's syntax, plus
//! lists, repeated keys, variables and included files.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use combwise_core::{Context, Error, Result, bail};
use java_properties::PropertiesIter;

/// For a file, and for a value with its variables filled in.
const MAX_BYTES: usize = 1 << 20;
const MAX_FILES: usize = 64;
const MAX_VARIABLES: usize = 200;
/// What a byte outside ASCII is decoded to, in a file without a byte order mark. Atlas would take
/// it for Latin-1, where the admin's editor probably meant UTF-8.
const UNKNOWN_CHARACTERS: RangeInclusive<char> = '\u{f780}'..='\u{f7ff}';

#[derive(Default)]
pub(crate) struct Properties {
    entries: BTreeMap<String, Vec<Entry>>,
    files_read: usize,
}

struct Entry {
    /// With the escapes that belong to lists still in it.
    value: String,
    file: Option<PathBuf>,
}

impl Properties {
    pub fn read(&mut self, file: &Path) -> Result<()> {
        self.files_read += 1;
        if self.files_read > MAX_FILES {
            bail!("{}: more than {MAX_FILES} files are included; is it a circle?", file.display());
        }
        let bytes = read_small_file(file)?;
        self.parse(&encoding_rs::X_USER_DEFINED.decode(&bytes).0, Some(file))
    }

    pub fn parse(&mut self, text: &str, file: Option<&Path>) -> Result<()> {
        let mut pairs = Vec::new();
        PropertiesIter::new_with_encoding(in_java_syntax(text).as_bytes(), encoding_rs::UTF_8)
            .read_into(|key, value| pairs.push((key, value)))
            .context(|| file.unwrap_or(Path::new("the settings")).display())?;
        for (key, value) in pairs {
            let entry = Entry { value, file: file.map(Path::to_owned) };
            if key.eq_ignore_ascii_case("include") {
                for name in self.items(&key, &entry)? {
                    self.read(&entry.beside(&name))?;
                }
            } else {
                self.entries.entry(key).or_default().push(entry);
            }
        }
        Ok(())
    }

    pub fn set_default(&mut self, key: &str, value: &str) {
        let escaped = || value.replace('\\', r"\\").replace(',', r"\,");
        let value = if value.contains(',') { escaped() } else { value.to_owned() };
        self.entries.entry(key.to_owned()).or_insert(vec![Entry { value, file: None }]);
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    /// Every item of every line with this key.
    pub fn list(&self, key: &str) -> Result<Vec<String>> {
        let lists = self.lines(key).iter().map(|entry| self.items(key, entry));
        Ok(lists.collect::<Result<Vec<_>>>()?.concat())
    }

    /// For a key of Atlas's, where the first item counts.
    pub fn first(&self, key: &str) -> Result<Option<String>> {
        Ok(self.list(key)?.into_iter().next())
    }

    pub fn flag(&self, key: &str, default: bool) -> Result<bool> {
        match self.first(key)?.map(|text| text.to_lowercase()).as_deref() {
            None => Ok(default),
            Some("true" | "yes" | "on" | "t" | "y") => Ok(true),
            Some("false" | "no" | "off" | "f" | "n") => Ok(false),
            Some(other) => Err(self.error(key, format_args!("{other:?} is not true or false"))),
        }
    }

    /// For a key of ours, where a comma is part of the value.
    pub fn single(&self, key: &str) -> Result<Option<String>> {
        let [entry, others @ ..] = self.lines(key) else { return Ok(None) };
        if others.iter().any(|other| other.value != entry.value) {
            return Err(self.error(key, "it is given twice, with different values; remove one"));
        }
        let value = self.fill(key, entry, split(&entry.value).join(",").trim())?;
        Ok(Some(value).filter(|value| !value.is_empty()))
    }

    /// A relative path starts at the file that gives it.
    pub fn path(&self, key: &str) -> Result<Option<PathBuf>> {
        Ok(self.single(key)?.zip(self.lines(key).first()).map(|(name, entry)| entry.beside(&name)))
    }

    pub fn parsed<T>(&self, key: &str, parse: fn(&str) -> Result<T, &str>) -> Result<Option<T>> {
        let Some(text) = self.single(key)? else { return Ok(None) };
        parse(&text)
            .map(Some)
            .map_err(|wanted| self.error(key, format!("{text:?} is not {wanted}")))
    }

    pub fn error(&self, key: &str, problem: impl Display) -> Error {
        located(self.lines(key).first(), key, problem)
    }

    fn lines(&self, key: &str) -> &[Entry] {
        self.entries.get(key).map_or(&[], Vec::as_slice)
    }

    fn items(&self, key: &str, entry: &Entry) -> Result<Vec<String>> {
        let items = split(&entry.value);
        let items = items.iter().map(|item| item.trim()).filter(|item| !item.is_empty());
        items.map(|item| self.fill(key, entry, item)).collect()
    }

    fn fill(&self, key: &str, entry: &Entry, text: &str) -> Result<String> {
        let mut filled = String::new();
        self.substitute(text, &mut filled, &mut 0).map_err(|problem| {
            let secret = key.ends_with("password");
            let vague = "a variable in it has no value; write $${ for a plain ${";
            located(Some(entry), key, if secret { vague } else { &problem })
        })?;
        if filled.contains(|character| UNKNOWN_CHARACTERS.contains(&character)) {
            let problem = r"a character outside ASCII may be Latin-1 or UTF-8; write it as \uXXXX";
            return Err(located(Some(entry), key, problem));
        }
        Ok(filled)
    }

    fn substitute(&self, mut text: &str, out: &mut String, used: &mut usize) -> Result<(), String> {
        while let Some((before, rest)) = text.split_once("${") {
            out.push_str(before);
            text = rest;
            if before.ends_with('$') {
                out.push('{');
            } else if let Some((name, after)) = rest.split_once('}') {
                *used += 1;
                if *used > MAX_VARIABLES || out.len() > MAX_BYTES {
                    return Err("its variables refer to each other without end".to_owned());
                }
                let value = self.variable(name).ok_or(format!("${{{name}}} has no value here"))?;
                self.substitute(&value, out, used)?;
                text = after;
            } else {
                out.push_str("${");
            }
        }
        out.push_str(text);
        Ok(())
    }

    fn variable(&self, name: &str) -> Option<String> {
        match name.strip_prefix("env:") {
            Some(name) => std::env::var(name).ok(),
            None => Some(split(&self.lines(name).first()?.value).first()?.trim().to_owned()),
        }
    }
}

impl Entry {
    fn beside(&self, name: &str) -> PathBuf {
        self.file.as_deref().and_then(Path::parent).unwrap_or(Path::new("")).join(name)
    }
}

pub(crate) fn read_small_file(file: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(file)
        .and_then(|opened| opened.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .context(|| file.display())?;
    if bytes.len() > MAX_BYTES {
        bail!("{}: it is larger than 1 MiB", file.display());
    }
    Ok(bytes)
}

fn located(entry: Option<&Entry>, key: &str, problem: impl Display) -> Error {
    match entry.and_then(|entry| entry.file.as_ref()) {
        Some(file) => Error::new(format_args!("{}: {key}: {problem}", file.display())),
        None => Error::new(format_args!("{key}: {problem}")),
    }
}

/// Unlike Java, Atlas trims each line, skips comments inside a continued line, and keeps the
/// backslash of `\,` for [`split`]. The lines keep their numbers.
fn in_java_syntax(text: &str) -> String {
    let mut java = String::new();
    let mut continued = false;
    for line in text.replace("\r\n", "\n").split(['\r', '\n']).map(str::trim) {
        if line.is_empty() || line.starts_with(['#', '!']) {
            java.push_str(if continued { "\\\n" } else { "\n" });
            continue;
        }
        let mut escaped = false;
        for character in line.chars() {
            if escaped && character == ',' {
                java.push('\\');
            }
            java.push(character);
            escaped = character == '\\' && !escaped;
        }
        java.push('\n');
        continued = escaped;
    }
    java + "\n"
}

/// Only in a value with a comma does a backslash escape a comma or another backslash.
fn split(value: &str) -> Vec<String> {
    if !value.contains(',') {
        return vec![value.to_owned()];
    }
    let (mut items, mut item) = (Vec::new(), String::new());
    let mut characters = value.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            ',' => items.push(std::mem::take(&mut item)),
            '\\' => {
                item.push(characters.next_if(|next| matches!(next, ',' | '\\')).unwrap_or('\\'))
            }
            _ => item.push(character),
        }
    }
    items.push(item);
    items
}
