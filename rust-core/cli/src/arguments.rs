//! The command line's arguments.

use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use clap::{Args, Parser, Subcommand, ValueEnum};
use combwise_scan::{DateOrder, TextOptions};

use crate::catalog::arguments::{AtlasCommand, CatalogCommand, Doctor, Hive};

const MIN_MEMORY: ByteSize = ByteSize::mib(1);

/// Tells what is in a Hive warehouse.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 done, 1 a difference or a failed check, 2 an error."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,

    /// Threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,

    /// Memory for the whole job; past it, the largest columns are estimated
    #[arg(long, global = true, value_name = "SIZE", default_value = "1GiB", value_parser = memory)]
    pub memory: usize,
}

#[derive(Subcommand)]
pub enum Command {
    /// Profile tables: counts, ranges, distributions, frequent values and findings
    Profile(Profile),
    /// Print a table's rows
    Cat(Cat),
    /// Rank the joins among tables, and find their foreign keys
    Joins(Joins),
    /// Rank the tables that can be stacked, with their column mapping
    Unions(Unions),
    /// Keep Atlas, or the embedded catalogue, true to the metastore
    #[command(subcommand)]
    Atlas(AtlasCommand),
    /// Look at what the hook has recorded
    #[command(subcommand)]
    Catalog(CatalogCommand),
    /// Check an installation of the hook
    Doctor(Doctor),
}

#[derive(Args)]
pub struct Tables {
    /// Files, table directories, hive://DATABASE/TABLE or hive://DATABASE
    #[arg(value_name = "SOURCE", required_unless_present = "warehouse")]
    pub sources: Vec<PathBuf>,

    /// Every table in this directory, or in hive://DATABASE
    #[arg(long, value_name = "DIR")]
    pub warehouse: Option<PathBuf>,
}

#[derive(Args)]
pub struct Profile {
    #[command(flatten)]
    pub tables: Tables,

    /// Add Pearson's r for each pair of numeric columns
    #[arg(long)]
    pub correlations: bool,

    /// [default: by the extension of --output, else table]
    #[arg(long)]
    pub format: Option<ReportFormat>,

    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Cat {
    /// A file, a table directory or hive://DATABASE/TABLE
    pub source: PathBuf,

    /// [default: by the extension of --output, else csv]
    #[arg(long)]
    pub format: Option<RowsFormat>,

    /// In CSV, put no apostrophe before text that a spreadsheet would run as a formula
    #[arg(long)]
    pub verbatim: bool,

    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
#[command(
    after_help = "With sources and --warehouse, only the joins that touch a source are listed."
)]
pub struct Joins {
    #[command(flatten)]
    pub tables: Tables,

    /// List every pair of columns from different tables, with its measures
    #[arg(long)]
    pub all_pairs: bool,

    /// List the pairs whose names have a cosine of at least X or, with --wordnet, are synonyms
    #[arg(long, value_name = "X", value_parser = share)]
    pub header_threshold: Option<f64>,

    /// Match synonyms in names, with the Princeton WordNet files in this directory
    #[arg(long, value_name = "DIR")]
    pub wordnet: Option<PathBuf>,

    /// [default: by the extension of --output, else table]
    #[arg(long)]
    pub format: Option<JoinFormat>,

    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Unions {
    #[command(flatten)]
    pub tables: Tables,

    /// Match synonyms in names, with the Princeton WordNet files in this directory
    #[arg(long, value_name = "DIR")]
    pub wordnet: Option<PathBuf>,

    /// [default: by the extension of --output, else table]
    #[arg(long)]
    pub format: Option<ReportFormat>,

    #[command(flatten)]
    pub common: Common,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum JoinFormat {
    Table,
    Json,
    Html,
    #[value(alias = "mmd")]
    Mermaid,
    #[value(alias = "gv")]
    Dot,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ReportFormat {
    Table,
    Json,
    Html,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum RowsFormat {
    Csv,
    Jsonl,
}

#[derive(Args)]
pub struct Common {
    /// Only these columns
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub columns: Vec<String>,

    /// Only the rows that meet this HiveQL condition, such as "day >= '2024-01-01' AND id IN (1, 2)"
    #[arg(long = "where", value_name = "EXPR", allow_hyphen_values = true)]
    pub filter: Option<String>,

    /// Write to this file, which only you can read, instead of standard output
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// Read a transactional table's directory as if no write to it were open or aborted
    #[arg(long)]
    pub assume_committed: bool,

    #[command(flatten)]
    text: Text,

    #[command(flatten)]
    pub hive: Hive,
}

#[derive(Args)]
#[command(next_help_heading = "Delimited text (worked out from the file unless given)")]
struct Text {
    /// The separator: one character, "tab", or a code such as \x01
    #[arg(long, value_name = "CHAR", value_parser = TextOptions::parse_delimiter)]
    delimiter: Option<u8>,

    /// The character encoding, such as utf-8, utf-16le or windows-1252
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,

    /// The first row holds names, even if it looks like data
    #[arg(long, conflicts_with = "no_header")]
    header: bool,

    /// The first row is data
    #[arg(long)]
    no_header: bool,

    /// Quotation marks are ordinary characters
    #[arg(long)]
    no_quotes: bool,

    /// Keep every field as typed, with no inference
    #[arg(long)]
    all_text: bool,

    /// How to read dates such as 01/02/2024
    #[arg(long, value_name = "ORDER")]
    date_order: Option<Order>,

    /// How to read numbers such as 1.234
    #[arg(long, value_name = "MARK", value_parser = [".", ","])]
    decimal_mark: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Order {
    Dmy,
    Mdy,
}

impl Common {
    pub fn text_options(&self) -> TextOptions {
        let text = &self.text;
        TextOptions {
            delimiter: text.delimiter,
            encoding: text.encoding.clone(),
            header: text.header,
            no_header: text.no_header,
            no_quotes: text.no_quotes,
            all_text: text.all_text,
            date_order: text.date_order.map(|order| match order {
                Order::Dmy => DateOrder::DayFirst,
                Order::Mdy => DateOrder::MonthFirst,
            }),
            decimal_mark: text.decimal_mark.as_ref().and_then(|mark| mark.bytes().next()),
        }
    }

    pub fn format<F: ValueEnum>(&self, asked: Option<F>, default: F) -> combwise_core::Result<F> {
        choose_format(self.output.as_deref(), asked, default)
    }
}

/// The format that was asked for, else the one that the output file's extension names.
pub fn choose_format<F: ValueEnum>(
    output: Option<&Path>,
    asked: Option<F>,
    default: F,
) -> combwise_core::Result<F> {
    let extension = output.and_then(|path| path.extension()?.to_str());
    match (asked, extension) {
        (Some(format), _) => Ok(format),
        (None, None | Some("txt")) => Ok(default),
        (None, Some(extension)) => F::from_str(extension, true).map_err(|_| {
            let formats = F::value_variants().iter().filter_map(F::to_possible_value);
            let formats: Vec<String> = formats.map(|format| format.get_name().to_owned()).collect();
            combwise_core::Error::new(format_args!(
                ".{extension} is no format that this command writes; give --format {}",
                formats.join("|")
            ))
        }),
    }
}

fn share(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or_else(|| "give a number from 0 to 1".to_owned())
}

fn memory(text: &str) -> Result<usize, String> {
    match text.parse::<ByteSize>() {
        Ok(size) if size >= MIN_MEMORY => Ok(usize::try_from(size.as_u64()).unwrap_or(usize::MAX)),
        _ => Err(format!("give a size of at least {MIN_MEMORY}, such as 512MiB or 4GiB")),
    }
}
