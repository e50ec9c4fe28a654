use std::io;

use crate::{DecodeError, MessageError, Unreadable};

/// Why a file, or one row of it, cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("reading failed: {0}")]
    Io(#[from] io::Error),
    #[error("the file cannot be read as an xlsx workbook: {0}")]
    Workbook(String),
    #[error("the file cannot be read as Parquet: {0}")]
    Parquet(String),
    #[error("{0}")]
    Registry(MessageError),
    #[error("the file holds no rows")]
    Empty,
    #[error(
        "line {line} is not UTF-8 text; save the file as xlsx, or as CSV or JSON Lines in UTF-8"
    )]
    Encoding { line: u64 },
    #[error("line {line} starts a record of more than {limit} bytes; is a quote or bracket open?")]
    TooLarge { line: u64, limit: usize },
    #[error(
        "the {what} opened on line {line} is not closed; close it, or see whether the file was cut short"
    )]
    Unclosed { line: u64, what: &'static str },
    #[error("no column is named `{name}`; the file has {}", list(found))]
    MissingColumn { name: String, found: Vec<String> },
    #[error(
        "no column is named after an attribute; the file has {}, and the attributes are {}",
        list(found),
        list(expected)
    )]
    NoAttributeColumn {
        expected: Vec<String>,
        found: Vec<String>,
    },
    #[error(
        "no column holds `{column}`; set `work_orders.columns.{column}` to one of {}",
        list(found)
    )]
    MissingOrderColumn { column: String, found: Vec<String> },
    #[error("line {line}: two columns are named `{name}`; rename or remove one")]
    DuplicateColumn { line: u64, name: String },
    #[error("there are more than {limit} {what}; leave some out")]
    TooMany { what: &'static str, limit: usize },
    #[error("name at least one solution column")]
    NoSolution,
    #[error("the solution column `{0}` has no values")]
    EmptySolution(String),
    #[error("`{0}` is named for two purposes; a column can serve only one")]
    NamedTwice(String),
    #[error("no column is left to serve as an attribute{}", .0.iter().take(LISTED).map(|why| format!("; {why}")).collect::<String>())]
    NothingLeft(Vec<String>),
    /// A value with two readings, which an option must settle.
    #[error("{0}")]
    Ambiguous(BadValue),
    #[error(
        "{unreadable} of {values} values of `{}` cannot be read; correct them, or the column's type in the configuration. The first is at {first}",
        first.column
    )]
    MostlyUnreadable {
        unreadable: u64,
        values: u64,
        first: BadValue,
    },
    #[error("{0}")]
    Value(BadValue),
    #[error(
        "line {line} has {} where the header has {expected}; give every column a cell, and quote cells that hold the separator",
        counted(*found as u64, "cell")
    )]
    Width {
        line: u64,
        found: usize,
        expected: usize,
    },
    #[error("line {line}: {error}")]
    Record { line: u64, error: DecodeError },
}

impl FileError {
    /// Whether only one row is bad, so that reading can go on.
    pub fn is_row(&self) -> bool {
        matches!(
            self,
            Self::Value(_) | Self::Width { .. } | Self::Record { .. }
        )
    }
}

/// A value that cannot be used, and where it is.
#[derive(Clone, Debug, thiserror::Error)]
#[error("line {line}, column `{column}`: `{value}` {why}")]
pub struct BadValue {
    pub line: u64,
    pub column: String,
    /// Cut short if it is long.
    pub value: String,
    pub why: Unreadable,
}

impl BadValue {
    pub(crate) fn new(line: u64, column: &str, value: impl ToString, why: Unreadable) -> Self {
        Self {
            line,
            column: excerpt(column),
            value: excerpt(&value.to_string()),
            why,
        }
    }
}

/// How many names a message lists.
const LISTED: usize = 12;

/// The start of a text, fit for one line of a message.
pub(crate) fn excerpt(text: &str) -> String {
    let mut rest = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let mut start: String = rest.by_ref().take(80).collect();
    start.extend(rest.next().map(|_| '…'));
    start
}

pub(crate) fn list(names: &[impl AsRef<str>]) -> String {
    let quoted = names
        .iter()
        .map(|name| format!("`{}`", excerpt(name.as_ref())));
    let listed = quoted.take(LISTED).collect::<Vec<_>>().join(", ");
    match names.len() {
        0 => "none".to_owned(),
        1..=LISTED => listed,
        all => format!("{listed} and {} more", all - LISTED),
    }
}

/// `1 row`, `2 rows`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
