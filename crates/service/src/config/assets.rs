//! The tables about assets over time: `[assembly]`, `[incidents]`, `[diagnoses]`, `[work_orders]`.

use std::collections::{HashMap, HashSet};
use std::num::{NonZeroU32, NonZeroUsize};
use std::time::Duration;

use humantime_serde::Serde;
use indexmap::IndexMap;
use jiff::tz::TimeZone;
use precedent_core::assets::{Assembly, Diagnoses, Folding, When};
use precedent_core::expression::Condition;
use precedent_core::{Label, Schema, Trails, Value};
use precedent_formats::{DateOrder, Input, ORDER_COLUMNS, Raw, field_value};
use serde::Deserialize;

use super::{Config, Faults};

const MINUTE: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AssemblyConfig {
    #[serde(with = "humantime_serde")]
    pub max_age: Duration,
    pub max_age_of: IndexMap<String, Serde<Duration>>,
    pub optional: Vec<String>,
    pub on: Vec<String>,
    pub when: Option<String>,
    #[serde(with = "humantime_serde")]
    pub every: Option<Duration>,
}

impl Default for AssemblyConfig {
    fn default() -> Self {
        Self {
            max_age: 5 * MINUTE,
            max_age_of: IndexMap::new(),
            optional: Vec::new(),
            on: Vec::new(),
            when: None,
            every: None,
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct IncidentsConfig {
    pub open_after: NonZeroU32,
    pub change_after: NonZeroU32,
    pub close_after: NonZeroU32,
    #[serde(with = "humantime_serde")]
    pub quiet: Duration,
}

impl Default for IncidentsConfig {
    fn default() -> Self {
        let three = const { NonZeroU32::new(3).unwrap() };
        Self {
            open_after: NonZeroU32::MIN,
            change_after: three,
            close_after: three,
            quiet: 240 * MINUTE,
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DiagnosesConfig {
    /// Unset, it is `normal`.
    pub normal: Option<Vec<String>>,
    /// The diagnosis for each code.
    pub aliases: IndexMap<String, String>,
    pub vague: Vec<String>,
}

impl Default for DiagnosesConfig {
    fn default() -> Self {
        Self {
            normal: None,
            aliases: IndexMap::new(),
            vague: ["other", "misc", "unknown"].map(String::from).into(),
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WorkOrdersConfig {
    #[serde(with = "humantime_serde")]
    pub before: Duration,
    pub readings: NonZeroUsize,
    #[serde(with = "humantime_serde")]
    pub normal_beyond: Option<Duration>,
    /// The heading of each column that has an unusual one.
    pub columns: IndexMap<String, String>,
    pub sheet: Option<String>,
    pub date_order: Option<DateOrder>,
    #[serde(with = "jiff::fmt::serde::tz::optional")]
    pub time_zone: Option<TimeZone>,
}

impl Default for WorkOrdersConfig {
    fn default() -> Self {
        Self {
            before: 480 * MINUTE,
            readings: const { NonZeroUsize::new(5).unwrap() },
            normal_beyond: None,
            columns: IndexMap::new(),
            sheet: None,
            date_order: None,
            time_zone: None,
        }
    }
}

impl WorkOrdersConfig {
    pub(crate) fn headings(&self) -> HashMap<Label, Label> {
        let pair =
            |(column, heading): (&String, &String)| (Label::new(column), Label::new(heading));
        self.columns.iter().map(pair).collect()
    }

    /// A maintenance system often keeps local time where a historian keeps UTC.
    pub(crate) fn input(&self, general: &Input) -> Input {
        Input {
            sheet: self.sheet.clone(),
            date_order: self.date_order.or(general.date_order),
            time_zone: self.time_zone.clone().or(general.time_zone.clone()),
            ..general.clone()
        }
    }
}

fn labels(names: &[String]) -> Vec<Label> {
    names.iter().map(|name| Label::new(name)).collect()
}

/// Read as it would be in a file or a report, so that the two compare equal.
fn diagnosis(schema: &Schema, text: &str) -> Option<Value> {
    field_value(schema.diagnosis(), Raw::Text(text)).ok()?
}

impl Config {
    /// For one partition or file.
    pub(crate) fn trails(&self) -> Trails {
        Trails::new(self.window.assets, self.assembly())
    }

    pub(crate) fn assembly(&self) -> Option<Assembly> {
        let config = self.assembly.as_ref()?;
        let ages = config.max_age_of.iter();
        Some(Assembly {
            max_age: config.max_age,
            max_age_of: ages.map(|(name, age)| (Label::new(name), **age)).collect(),
            optional: labels(&config.optional),
            on: labels(&config.on),
            when: config.when.clone().map(When::new),
            every: config.every,
        })
    }

    pub(crate) fn folding(&self, schema: &Schema) -> Option<Folding> {
        self.incidents.as_ref().map(|config| Folding {
            open_after: config.open_after,
            change_after: config.change_after,
            close_after: config.close_after,
            quiet: config.quiet,
            diagnoses: self.diagnoses(schema),
        })
    }

    pub(crate) fn diagnoses(&self, schema: &Schema) -> Diagnoses {
        let (config, value) = (&self.diagnoses, |text: &String| diagnosis(schema, text));
        let normal = config.normal.clone().unwrap_or(vec!["normal".into()]);
        let aliases = config.aliases.iter();
        Diagnoses {
            normal: normal.iter().filter_map(value).collect(),
            aliases: (aliases.filter_map(|(code, meant)| value(code).zip(value(meant)))).collect(),
            vague: labels(&config.vague),
        }
    }

    pub(super) fn check_assets(&self, faults: &mut Faults) {
        // Without a schema, there is a fault already.
        let Ok(schema) = self.schema() else { return };
        if let Some(assembly) = &self.assembly {
            assembly.check(&schema, faults);
        }
        if let Some(incidents) = &self.incidents {
            let is_long = incidents.quiet >= Duration::from_secs(1);
            faults.need(is_long, "incidents.quiet", "must be at least 1s");
        }
        self.diagnoses.check(&schema, faults);
        self.work_orders.check(&schema, faults);
        faults.need(
            self.work_orders.normal_beyond.is_none() || !self.diagnoses(&schema).normal.is_empty(),
            "work_orders.normal_beyond",
            "needs a diagnosis to give those readings; list one in `diagnoses.normal`",
        );
    }
}

impl AssemblyConfig {
    fn check(&self, schema: &Schema, faults: &mut Faults) {
        let lists: [(_, Vec<&String>); 3] = [
            ("assembly.on", self.on.iter().collect()),
            ("assembly.optional", self.optional.iter().collect()),
            ("assembly.max_age_of", self.max_age_of.keys().collect()),
        ];
        for (key, names) in lists {
            if let Some(name) = names.iter().find(|name| schema.attribute(name).is_none()) {
                let remedy = "declare it in [attributes], with `weight = 0` if it is not compared";
                faults.add(key, format!("`{name}` is no attribute; {remedy}"));
            }
        }
        for (key, span) in [
            ("assembly.max_age", Some(self.max_age)),
            ("assembly.every", self.every),
        ] {
            let remedy = "must be longer than 0s, such as \"1m\"";
            faults.need(span != Some(Duration::ZERO), key, remedy);
        }
        if let Some(Err(error)) = (self.when.as_ref()).map(|when| Condition::compile(when, schema))
        {
            faults.add("assembly.when", error);
        }
    }
}

impl DiagnosesConfig {
    fn check(&self, schema: &Schema, faults: &mut Faults) {
        let mut need_value = |key: &str, text: &str| {
            let name = &schema.diagnosis().name;
            let otherwise = format!("`{text}` cannot be a value of `{name}`; correct or remove it");
            faults.need(diagnosis(schema, text).is_some(), key, &otherwise);
        };
        for text in self.normal.iter().flatten() {
            need_value("diagnoses.normal", text);
        }
        let key = |code| format!("diagnoses.aliases.{code}");
        for (code, meant) in &self.aliases {
            need_value(&key(code), code);
            need_value(&key(code), meant);
        }
        let mut codes = HashSet::new();
        for code in self.aliases.keys() {
            let twice = "is listed twice, if letter case is ignored; remove one";
            faults.need(codes.insert(Label::new(code)), &key(code), twice);
        }
    }
}

impl WorkOrdersConfig {
    fn check(&self, schema: &Schema, faults: &mut Faults) {
        let usual = ORDER_COLUMNS.map(|(column, _)| column);
        for column in self.columns.keys() {
            faults.need(
                usual.contains(&column.as_str()) || schema.field(column).is_some(),
                &format!("work_orders.columns.{column}"),
                &format!("must be a solution field, or one of {}", usual.join(", ")),
            );
        }
        faults.need(
            self.normal_beyond.is_none_or(|beyond| beyond > self.before),
            "work_orders.normal_beyond",
            "must be longer than `before`, or one reading would be both faulty and normal",
        );
        faults.need(
            !self.before.is_zero(),
            "work_orders.before",
            "must be longer than 0s, such as \"8h\"",
        );
    }
}
