//! `precedent.toml`, with overrides from the environment.

mod assets;
mod attribute;
mod check;
mod examples;
mod faults;
mod feed;
mod knowledge;
mod load;
mod measure;
mod properties;
mod server;
mod taxonomy;
mod template;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

pub use assets::{AssemblyConfig, DiagnosesConfig, IncidentsConfig, WorkOrdersConfig};
pub use attribute::AttributeType;
use bytesize::ByteSize;
pub use examples::Example;
pub use faults::{Fault, Faults};
pub use feed::RegistryConfig;
use indexmap::IndexMap;
pub use knowledge::AdaptationConfig;
pub use load::Purpose;
pub use measure::MeasureConfig;
use precedent_core::adaptation::{Critic, Effects, Rule};
use precedent_core::measure::Aggregate;
use precedent_core::plan::{Piece, Prompt, Target};
use precedent_core::{FieldKind, Object, Similarity};
use precedent_formats::{Feed, Input, Literal};
use precedent_store::Retention;
pub use properties::Properties;
use serde::Deserialize;
pub use server::{ServerConfig, TlsConfig, TokenConfig};
pub use taxonomy::TaxonomyConfig;
pub use template::Template;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Names the topics, the consumer group and the store.
    pub name: String,
    /// Raised to change the schema of a replicated case base.
    pub revision: u32,
    pub store: Option<PathBuf>,
    pub input: Input,
    pub events: Feed,
    pub registry: Option<RegistryConfig>,
    pub attributes: IndexMap<String, AttributeConfig>,
    /// Which of the attributes were declared as the members of objects.
    #[serde(skip)]
    objects: Vec<Object>,
    pub taxonomies: IndexMap<String, TaxonomyConfig>,
    pub solution: IndexMap<String, FieldConfig>,
    pub window: WindowConfig,
    pub assembly: Option<AssemblyConfig>,
    pub incidents: Option<IncidentsConfig>,
    pub diagnoses: DiagnosesConfig,
    pub work_orders: WorkOrdersConfig,
    pub reasoning: ReasoningConfig,
    pub adaptation: AdaptationConfig,
    pub rules: IndexMap<String, Rule>,
    pub critics: IndexMap<String, Critic>,
    pub effects: IndexMap<String, Effects>,
    pub plan: Option<Target>,
    pub pieces: IndexMap<String, Piece>,
    pub questions: IndexMap<String, Prompt>,
    pub examples: IndexMap<String, Example>,
    pub proposals: ProposalsConfig,
    pub maintenance: MaintenanceConfig,
    pub kafka: KafkaConfig,
    pub server: ServerConfig,
    /// By the name that each proves.
    pub tokens: IndexMap<String, TokenConfig>,
    /// By evaluator. Whoever is not listed has rank 0.
    pub ranks: IndexMap<String, u32>,
    pub log: LogConfig,
    /// The folder of the configuration file, against which its paths are resolved.
    #[serde(skip)]
    pub folder: PathBuf,
}

impl Config {
    /// The consumer group that reads the events.
    pub(crate) fn group(&self) -> &str {
        self.kafka.group.as_ref().unwrap_or(&self.name)
    }

    pub fn store_folder(&self) -> PathBuf {
        let default = || format!("{}.store", self.name).into();
        self.folder.join(self.store.clone().unwrap_or_else(default))
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AttributeConfig {
    pub r#type: AttributeType,
    /// The name that the stored cases know it by.
    pub was: Option<String>,
    #[serde(default)]
    pub levels: Vec<String>,
    pub weight: Option<f64>,
    #[serde(default)]
    pub must_match: bool,
    pub unit: Option<String>,
    pub scale: Option<f64>,
    pub measure: Option<MeasureConfig>,
    /// The curve for a case whose number is below the problem's.
    pub below: Option<MeasureConfig>,
    pub above: Option<MeasureConfig>,
    /// How many numbers a series or a vector has.
    pub length: Option<usize>,
    /// An object's members.
    #[serde(default)]
    pub attributes: IndexMap<String, AttributeConfig>,
    pub aggregate: Option<Aggregate>,
    /// The least and the greatest reading that the sensor can give.
    pub valid: Option<Vec<f64>>,
    #[serde(default)]
    pub sentinels: Vec<Literal>,
    /// The column or field that holds its quality flag.
    pub quality: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FieldConfig {
    pub r#type: FieldKind,
    pub was: Option<String>,
    #[serde(default)]
    pub tolerance: f64,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WindowConfig {
    pub readings: Option<usize>,
    #[serde(with = "humantime_serde")]
    pub duration: Option<Duration>,
    /// How many assets are followed in one partition or file.
    pub assets: NonZeroUsize,
}

impl Default for WindowConfig {
    fn default() -> Self {
        Self {
            readings: None,
            duration: None,
            assets: const { NonZeroUsize::new(100_000).unwrap() },
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReasoningConfig {
    pub similarity: Similarity,
    pub aggregate: Aggregate,
    pub neighbours: Option<usize>,
    pub precision: Option<f64>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProposalsConfig {
    pub cases: usize,
    pub reasons: usize,
    /// Whether to cite cases that differ from each other.
    pub diverse: bool,
    #[serde(with = "humantime_serde")]
    pub keep_for: Duration,
    pub keep_bytes: ByteSize,
}

impl ProposalsConfig {
    pub(crate) fn retention(&self) -> Retention {
        Retention {
            age: self.keep_for,
            bytes: self.keep_bytes.as_u64(),
        }
    }
}

impl Default for ProposalsConfig {
    fn default() -> Self {
        Self {
            cases: 3,
            reasons: 3,
            diverse: false,
            keep_for: Duration::from_secs(90 * 24 * 3600),
            keep_bytes: ByteSize::mib(128),
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MaintenanceConfig {
    /// Whether to prune in the background.
    pub enabled: bool,
    pub relearn: bool,
    #[serde(with = "humantime_serde")]
    pub interval: Duration,
    /// A pass also runs once the active cases have grown by this share since the last.
    pub growth: f64,
    /// The share of one core that a background pass may use.
    pub cpu_budget: f64,
    /// Pruning goes as far as this needs, even at a cost in accuracy.
    pub max_active: Option<usize>,
    /// How long a correction is safe from quarantine, and a restored case from any removal.
    #[serde(with = "humantime_serde")]
    pub grace: Duration,
}

impl Default for MaintenanceConfig {
    fn default() -> Self {
        Self {
            enabled: true,
            relearn: true,
            interval: Duration::from_secs(3600),
            growth: 0.25,
            cpu_budget: 0.25,
            max_active: None,
            grace: precedent_core::maintain::GRACE,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Encoding {
    #[default]
    Json,
    Protobuf,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct KafkaConfig {
    pub brokers: Option<String>,
    /// The topic of events.
    pub problems: Option<String>,
    pub group: Option<String>,
    /// Whether the journal is a topic that several nodes share.
    pub replicated: bool,
    pub output: Encoding,
    /// For the problems and proposals topics, if they have to be created.
    pub partitions: u16,
    /// librdkafka properties for every client, then for consumers and for producers alone.
    pub properties: Properties,
    pub consumer: Properties,
    pub producer: Properties,
    /// Properties whose values are the contents of these files.
    pub secret_files: Properties,
}

impl Default for KafkaConfig {
    fn default() -> Self {
        Self {
            brokers: None,
            problems: None,
            group: None,
            replicated: false,
            output: Encoding::Json,
            partitions: 6,
            properties: Properties::default(),
            consumer: Properties::default(),
            producer: Properties::default(),
            secret_files: Properties::default(),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LogLevel {
    Error,
    Warn,
    #[default]
    Info,
    Debug,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LogConfig {
    pub format: LogFormat,
    pub level: LogLevel,
}
