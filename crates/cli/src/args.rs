//! The command line.

use std::net::SocketAddr;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Parser, Subcommand};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use precedent_core::Similarity;
use precedent_formats::{DateOrder, DecimalMark, EventFormat, Format, NumericTime};
use precedent_service::config::Config;

/// Diagnoses fault events from the most similar past cases, and learns from feedback.
#[derive(Parser)]
#[command(
    version,
    after_help = "Start with `precedent demo`, or `precedent init history.csv --solution fault`."
)]
pub struct Args {
    #[command(flatten)]
    pub target: Target,
    #[command(subcommand)]
    pub command: Command,
}

/// The case base that a command is for.
#[derive(clap::Args)]
#[command(next_help_heading = "Case base")]
pub struct Target {
    /// The configuration file. The store is a folder beside it
    #[arg(
        short,
        long,
        global = true,
        value_name = "PATH",
        default_value = "precedent.toml"
    )]
    pub config: PathBuf,
    /// Call a running service instead; https:// for TLS. A token is read from PRECEDENT_TOKEN
    #[arg(long, global = true, value_name = "GRPC_ADDR")]
    pub server: Option<String>,
    /// The authority that signed the service's certificate [default: the system's]
    #[arg(long, global = true, value_name = "PEM", requires = "server")]
    pub ca: Option<PathBuf>,
    /// A certificate for mutual TLS
    #[arg(long, global = true, value_name = "PEM", requires_all = ["server", "key"])]
    pub certificate: Option<PathBuf>,
    /// Its private key
    #[arg(long, global = true, value_name = "PEM", requires = "certificate")]
    pub key: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a simulated pump station with its console, and teach it a fault; needs no setup
    Demo(crate::demo::Demo),
    /// Write a commented configuration from a history file
    Init(Init),
    /// List every fault in the configuration, and run its examples
    Check,
    /// Add the cases in a file, then learn; importing twice adds nothing
    Import(Import),
    /// Write one proposal a line, in input order; learns nothing
    Solve(Solve),
    /// Score the answers to rows whose solutions are known; changes nothing
    Evaluate(Evaluate),
    /// Archive redundant cases, and quarantine mislabelled, stale and misleading ones
    Maintain {
        /// Only say what would go, why, and with what effect
        #[arg(long)]
        dry_run: bool,
        /// List this many of the cases that move [default: 20 for a dry run]
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=10_000))]
        list: Option<u32>,
    },
    /// Show, list, pin or restore cases
    #[command(subcommand)]
    Case(Case),
    /// List, relearn or roll back the model of similarity
    #[command(subcommand)]
    Model(Model),
    /// Show how sample events or the live topic would be read; changes nothing
    Preview(crate::preview::Args),
    /// List, replay or discard the records that could not be read
    #[command(subcommand)]
    DeadLetters(crate::dead_letters::Command),
    /// Write the active cases, one a line, as JSON or CSV
    Export {
        #[arg(long, default_value = "jsonl", value_parser = ["jsonl", "json", "csv"])]
        format: String,
        /// Add the archived cases, without which a copy learns another model
        #[arg(long)]
        archived: bool,
    },
    /// Answer events from Kafka, and serve gRPC, HTTP and the console
    Serve(Serve),
    /// Answer the questions of a proposal's plan, or revise the answers
    Compose(crate::compose::Compose),
    /// Confirm, correct or reject a proposal
    Feedback(Feedback),
    /// List who imported and reported what, and when
    History {
        /// Only this evaluator's
        #[arg(long, value_name = "NAME")]
        evaluator: Option<String>,
    },
    /// Take back a report, an import, or everything from one evaluator
    Retract(Retract),
    /// Write the whole case base to a file, while serving or not
    Backup { path: PathBuf },
    /// Make the store from a backup
    Restore(Restore),
    /// Write the OpenAPI description of the HTTP API
    Openapi,
    /// Write a script that completes commands in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(clap::Subcommand)]
pub enum Case {
    /// Show a case, its standing and who taught it
    Show { id: String },
    /// List the cases in one state, one a line
    List {
        #[arg(long, value_enum, default_value = "active")]
        state: CaseState,
    },
    /// Keep a case active, whatever maintenance makes of it
    Pin { id: String },
    /// Leave a pinned case to maintenance again
    Unpin { id: String },
    /// Bring a case back from the archive or from quarantine
    Restore { id: String },
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum CaseState {
    Active,
    Archived,
    Quarantined,
    Superseded,
    Retracted,
}

#[derive(clap::Args)]
pub struct Init {
    /// A CSV, xlsx, Parquet or JSON Lines file of past cases
    pub file: PathBuf,
    /// The columns to propose, such as a diagnosis and a remedy
    #[arg(long, required = true, value_delimiter = ',', value_name = "COL")]
    pub solution: Vec<String>,
    /// FILE has readings only, and the solution will come from `import --work-orders`
    #[arg(long)]
    pub unlabelled: bool,
    /// The column that names the machine
    #[arg(long, value_name = "COL")]
    pub asset: Option<String>,
    /// The column that holds the time
    #[arg(long, value_name = "COL")]
    pub time: Option<String>,
    /// The column that says whether the remedy worked
    #[arg(long, value_name = "COL")]
    pub outcome: Option<String>,
    /// Columns to leave out
    #[arg(long, value_delimiter = ',', value_name = "COL")]
    pub ignore: Vec<String>,
    /// Also compare summaries of each asset's last N readings
    #[arg(long, value_name = "N")]
    pub window: Option<usize>,
    /// Names the topics and the store [default: the file's name]
    #[arg(long)]
    pub name: Option<String>,
    #[arg(long, default_value = "learned", value_parser = one_of::<Similarity>(&["learned", "weighted", "euclidean"]))]
    pub similarity: Similarity,
    /// How to read 03/04/2026, if the file leaves it open
    #[arg(long, value_parser = one_of::<DateOrder>(&["day_first", "month_first"]))]
    pub date_order: Option<DateOrder>,
    /// How to read 1,234 and 1.234, if the file leaves it open
    #[arg(long, value_parser = one_of::<DecimalMark>(&["point", "comma"]))]
    pub decimal_mark: Option<DecimalMark>,
    /// How to read a time that is a bare number, if the file leaves it open
    #[arg(long, value_parser = one_of::<NumericTime>(&["unix", "spreadsheet", "digits"]))]
    pub numeric_time: Option<NumericTime>,
    /// The zone of times that name none, such as Europe/Oslo [default: UTC]
    #[arg(long, value_name = "ZONE", value_parser = TimeZone::get)]
    pub time_zone: Option<TimeZone>,
    /// The sheet of a workbook
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
    /// Replace an existing configuration
    #[arg(long)]
    pub force: bool,
}

fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: std::str::FromStr<Err: std::error::Error + Send + Sync> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse::<T>())
}

#[derive(clap::Args)]
pub struct Source {
    /// A table, JSON Lines or a file of events, or - for standard input
    pub file: PathBuf,
    /// By default it is told from the file
    #[arg(long, value_parser = PossibleValuesParser::new(Format::names()))]
    pub format: Option<String>,
}

#[derive(clap::Args)]
pub struct Import {
    #[command(flatten)]
    pub source: Source,
    /// Import the good rows even if some are bad
    #[arg(long)]
    pub skip_bad_rows: bool,
    /// Take FILE for a historian's readings, and label those before each repair in this export
    #[arg(long, value_name = "EXPORT")]
    pub work_orders: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Solve {
    #[command(flatten)]
    pub source: Source,
    /// Give every case and attribute, and the nearest case with another solution
    #[arg(long)]
    pub explain: bool,
    #[command(flatten)]
    pub focus: crate::focus::Focus,
}

#[derive(clap::Args)]
pub struct Evaluate {
    #[command(flatten)]
    pub source: Source,
    /// Write the report as JSON
    #[arg(long)]
    pub json: bool,
    /// Learn from the rows while answering them, on a copy of the case base
    #[arg(long)]
    pub online: bool,
    /// Reveal the solution of every Nth row
    #[arg(long, requires = "online", value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    pub feedback_every: u32,
    /// Reveal it N rows late
    #[arg(long, requires = "online", value_name = "N", default_value_t = 0)]
    pub feedback_delay: u32,
    /// Leave the first N rows unscored
    #[arg(long, requires = "online", value_name = "N", default_value_t = 0)]
    pub skip: u32,
}

#[derive(Subcommand)]
pub enum Model {
    /// List the versions; the last is live
    List,
    /// Fit a model now, which goes live if it validates better
    Learn,
    /// Make an earlier version live again
    RollBack { version: u64 },
}

#[derive(clap::Args)]
pub struct Serve {
    /// Kafka brokers, separated by commas
    #[arg(long, value_name = "HOST:PORT")]
    pub brokers: Option<String>,
    /// The topic of events
    #[arg(long, value_name = "TOPIC")]
    pub problems: Option<String>,
    /// How the events are written [default: json]
    #[arg(long, value_parser = one_of::<EventFormat>(EventFormat::NAMES))]
    pub format: Option<EventFormat>,
    /// Share one case base with other nodes, through a journal on Kafka
    #[arg(long)]
    pub replicated: bool,
    /// For gRPC [default: 127.0.0.1:50051]
    #[arg(long, value_name = "ADDR")]
    pub listen_grpc: Option<SocketAddr>,
    /// For the console, the HTTP API and metrics [default: 127.0.0.1:9464]
    #[arg(long, value_name = "ADDR")]
    pub listen_http: Option<SocketAddr>,
    /// Do not prune in the background
    #[arg(long)]
    pub no_maintenance: bool,
}

impl Serve {
    pub fn apply(self, config: &mut Config) {
        config.kafka.brokers = self.brokers.or(config.kafka.brokers.take());
        config.kafka.problems = self.problems.or(config.kafka.problems.take());
        config.events.format = self.format.unwrap_or(config.events.format);
        config.server.grpc = self.listen_grpc.unwrap_or(config.server.grpc);
        config.server.http = self.listen_http.unwrap_or(config.server.http);
        config.kafka.replicated |= self.replicated;
        config.maintenance.enabled &= !self.no_maintenance;
    }
}

#[derive(clap::Args)]
#[command(group(ArgGroup::new("subject").required(true)))]
#[command(group(ArgGroup::new("verdict").required(true)))]
pub struct Feedback {
    /// The proposal's `ref`
    #[arg(value_name = "REF", group = "subject")]
    pub reference: Option<String>,
    /// In place of REF: the asset that had the fault between --from and --to
    #[arg(long, group = "subject", value_name = "NAME", requires_all = ["from", "to"])]
    pub asset: Option<String>,
    /// When the fault may have begun, such as 2026-03-01T08:00+01:00
    #[arg(long, value_name = "TIME", requires = "asset")]
    pub from: Option<Timestamp>,
    /// When the repair began
    #[arg(long, value_name = "TIME", requires = "asset")]
    pub to: Option<Timestamp>,
    /// Take each work order in a maintenance system's export as a report
    #[arg(long, groups = ["subject", "verdict"], value_name = "EXPORT", conflicts_with_all = ["worked", "failed", "note", "id"])]
    pub work_orders: Option<PathBuf>,
    /// The proposed solution was right
    #[arg(long, group = "verdict")]
    pub confirm: bool,
    /// The proposed solution was wrong, and the right one is not known
    #[arg(long, group = "verdict")]
    pub reject: bool,
    /// The right value of a solution field; repeat for several
    #[arg(long, group = "verdict", value_name = "COL=VALUE", value_parser = assignment)]
    pub correct: Vec<(String, String)>,
    /// The remedy worked
    #[arg(long, conflicts_with = "failed")]
    pub worked: bool,
    /// The remedy failed; say why with --note
    #[arg(long)]
    pub failed: bool,
    #[arg(long, value_name = "TEXT")]
    pub note: Option<String>,
    /// Who reports [default: your token's name, or else your user name]
    #[arg(long, value_name = "NAME")]
    pub evaluator: Option<String>,
    /// By default it follows from the report, so repeating the command teaches nothing twice
    #[arg(long)]
    pub id: Option<String>,
}

#[derive(clap::Args)]
#[command(group(ArgGroup::new("what").required(true).multiple(true)))]
pub struct Retract {
    /// One report, by its id: your own, or that of --evaluator
    #[arg(long, group = "what", value_name = "ID")]
    pub feedback: Option<String>,
    /// Alone: every report and import made under this name
    #[arg(long, group = "what", value_name = "NAME")]
    pub evaluator: Option<String>,
    /// One import, by its position in `precedent history`
    #[arg(long, group = "what", value_name = "POSITION", conflicts_with_all = ["feedback", "evaluator"])]
    pub import: Option<u64>,
}

#[derive(clap::Args)]
pub struct Restore {
    pub path: PathBuf,
    /// Set aside the store that is there
    #[arg(long)]
    pub replace: bool,
    /// Make a case base of its own out of a replica's backup
    #[arg(long)]
    pub detach: bool,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (column, value) = text.split_once('=').ok_or("write it as COL=VALUE")?;
    Ok((column.into(), value.into()))
}
