//! The options that a user gives as pairs of text. They have the command line's names.

use std::collections::BTreeMap;

use combwise_core::filter::Filter;
use combwise_core::{Context, Error, Result, bail};
use combwise_scan::{DateOrder, TextOptions};

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub filter: Option<Filter>,
    /// All, if it is empty.
    pub columns: Vec<String>,
    pub text: TextOptions,
    pub assume_committed: bool,
    pub all_pairs: bool,
    pub header_threshold: Option<f64>,
}

impl Options {
    /// Spark folds the case of names, so `all-text`, `all_text` and `allText` are one.
    pub fn parse(pairs: &BTreeMap<String, String>) -> Result<Self> {
        let mut options = Self::default();
        for (name, value) in pairs {
            let key = name.to_lowercase().replace(['-', '_'], "");
            options.set(&key, value).context(|| format!("the option {name}"))?;
        }
        Ok(options)
    }

    fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let word = value.trim().to_lowercase();
        let flag = || word.parse::<bool>().map_err(|_| Error::new("give true or false"));
        match key {
            "where" => self.filter = Some(value.parse()?),
            "columns" => self.columns = value.split(',').map(|name| name.trim().into()).collect(),
            "assumecommitted" => self.assume_committed = flag()?,
            "allpairs" => self.all_pairs = flag()?,
            "headerthreshold" => match word.parse() {
                Ok(share @ 0.0..=1.0) => self.header_threshold = Some(share),
                _ => bail!("give a number from 0 to 1"),
            },
            "delimiter" => self.text.delimiter = Some(TextOptions::parse_delimiter(value)?),
            "encoding" => self.text.encoding = Some(word),
            "header" => (self.text.header, self.text.no_header) = (flag()?, !flag()?),
            "noheader" => self.text.no_header = flag()?,
            "noquotes" => self.text.no_quotes = flag()?,
            "alltext" => self.text.all_text = flag()?,
            "dateorder" => match &*word {
                "dmy" => self.text.date_order = Some(DateOrder::DayFirst),
                "mdy" => self.text.date_order = Some(DateOrder::MonthFirst),
                _ => bail!("give dmy or mdy"),
            },
            "decimalmark" => match word.as_bytes() {
                &[mark @ (b'.' | b',')] => self.text.decimal_mark = Some(mark),
                _ => bail!("give . or ,"),
            },
            _ => bail!("there is no such option"),
        }
        Ok(())
    }
}
