//! What a configuration must satisfy beyond its types, and the schema that it declares.

use std::collections::HashSet;
use std::time::Duration;

use precedent_core::{Field, Label, Schema, SchemaError, WindowSpec, limits};

use super::{AttributeConfig, Config, Faults};
use crate::kafka;

/// Keeps one window, and so any record that holds one, within a Kafka message.
const WINDOW_VALUES: usize = 50_000;
/// The readings kept for a window that is given only as a duration.
const READINGS_IN_A_DURATION: usize = 200;

impl Config {
    pub fn schema(&self) -> Result<Schema, SchemaError> {
        let attributes = self
            .attributes
            .iter()
            .map(|(name, config)| config.attribute(name, self));
        let fields = self.solution.iter().map(|(name, config)| {
            let mut field = Field::new(name, config.r#type);
            field.tolerance = config.tolerance;
            field
        });
        let mut schema = Schema::new(attributes.collect(), fields.collect())?;
        schema.window = self.window_spec();
        schema.revision = self.revision;
        schema.knowledge = self.knowledge();
        schema.reasoning.similarity = self.reasoning.similarity;
        schema.reasoning.aggregate = self.reasoning.aggregate;
        schema.reasoning.objects.clone_from(&self.objects);
        schema.reasoning.neighbours = self.reasoning.neighbours;
        if let Some(precision) = self.reasoning.precision {
            schema.reasoning.precision = precision;
        }
        Ok(schema)
    }

    /// Each old name with its new one.
    pub(crate) fn renames(&self) -> impl Iterator<Item = (Label, Label)> {
        let attributes = self
            .attributes
            .iter()
            .map(|(name, attribute)| (&attribute.was, name));
        let all = attributes.chain(self.solution.iter().map(|(name, field)| (&field.was, name)));
        all.filter_map(|(old, new)| Some((Label::new(old.as_ref()?), Label::new(new))))
    }

    fn window_spec(&self) -> Option<WindowSpec> {
        let duration = self.window.duration;
        let readings = self
            .window
            .readings
            .or(duration.map(|_| READINGS_IN_A_DURATION))?;
        Some(WindowSpec { readings, duration })
    }

    pub(super) fn check(&self, faults: &mut Faults) {
        faults.need(is_topic_name(&self.name), "name", TOPIC_NAME);
        self.check_taxonomies(faults);
        self.check_columns(faults);
        self.check_aggregate(faults);
        self.check_reasoning(faults);
        self.check_knowledge(faults);
        self.check_kafka(faults);
        self.check_assets(faults);
        let second = Duration::from_secs(1);
        faults.need(
            self.proposals.keep_for >= second,
            "proposals.keep_for",
            "must be at least 1s",
        );
        faults.need(
            self.maintenance.interval >= second,
            "maintenance.interval",
            "must be at least 1s",
        );
        faults.need(
            self.maintenance.growth > 0.0,
            "maintenance.growth",
            "must be above 0; 0.25 runs a pass when the active cases have grown by a quarter",
        );
        faults.need(
            (0.01..=1.0).contains(&self.maintenance.cpu_budget),
            "maintenance.cpu_budget",
            "must be a share of one core, from 0.01 to 1",
        );
        faults.need(
            self.maintenance.max_active != Some(0),
            "maintenance.max_active",
            "must be at least 1; leave it out for no cap",
        );
    }

    fn check_columns(&self, faults: &mut Faults) {
        let mut names = HashSet::new();
        let attributes = self.attributes.keys().map(|name| ("attributes", name));
        for (table, name) in attributes.chain(self.solution.keys().map(|name| ("solution", name))) {
            let key = format!("{table}.{name}");
            faults.need(!name.trim().is_empty(), &key, "needs a name");
            let twice = "is declared twice, if letter case is ignored; remove one";
            faults.need(names.insert(Label::new(name)), &key, twice);
        }
        for (name, attribute) in &self.attributes {
            attribute.check(&format!("attributes.{name}"), self, faults);
        }
        for (name, field) in &self.solution {
            let key = format!("solution.{name}.tolerance");
            faults.need(
                (0.0..f64::INFINITY).contains(&field.tolerance),
                &key,
                "must be 0 or more",
            );
        }
        let compared = |a: &AttributeConfig| !a.must_match && a.weight != Some(0.0);
        faults.need(
            self.attributes.values().any(compared),
            "attributes",
            "needs one that is compared, such as `temperature = { type = \"number\" }`",
        );
        let example = "needs a field, such as `fault = { type = \"category\" }`";
        faults.need(!self.solution.is_empty(), "solution", example);
        for (key, count, most) in [
            ("attributes", self.attributes.len(), limits::ATTRIBUTES),
            ("solution", self.solution.len(), limits::SOLUTION_FIELDS),
        ] {
            faults.need(
                count <= most,
                key,
                &format!("has {count} entries; keep at most {most}"),
            );
        }
    }

    fn check_reasoning(&self, faults: &mut Faults) {
        let mut within = |key, value: Option<usize>, least, most| {
            let holds = value.is_none_or(|value| (least..=most).contains(&value));
            faults.need(holds, key, &format!("must be from {least} to {most}"));
        };
        within(
            "reasoning.neighbours",
            self.reasoning.neighbours,
            1,
            limits::NEIGHBOURS,
        );
        within(
            "proposals.cases",
            Some(self.proposals.cases),
            0,
            limits::NEIGHBOURS,
        );
        let longest = limits::WINDOW_READINGS.min(WINDOW_VALUES / self.attributes.len().max(1));
        within(
            "window.readings",
            self.window_spec().map(|window| window.readings),
            2,
            longest,
        );
        faults.need(
            self.reasoning
                .precision
                .is_none_or(|precision| precision > 0.0 && precision < 1.0),
            "reasoning.precision",
            "must be a share between 0 and 1, such as 0.9",
        );
    }

    fn check_kafka(&self, faults: &mut Faults) {
        let config = &self.kafka;
        match (&config.brokers, &config.problems) {
            (Some(_), None) => faults.add(
                "kafka.problems",
                "name the topic of events, or pass --problems",
            ),
            (None, Some(_)) => faults.add(
                "kafka.brokers",
                "give a broker as HOST:PORT, or pass --brokers",
            ),
            (None, None) if config.replicated => {
                faults.add("kafka.brokers", "is needed for replication")
            }
            _ => {}
        }
        if let Some(topic) = &config.problems {
            faults.need(is_topic_name(topic), "kafka.problems", TOPIC_NAME);
            let own = kafka::Topics::new(self).is_output(topic);
            faults.need(
                !own,
                "kafka.problems",
                "is a topic that the service writes; name another",
            );
        }
        faults.need(
            config.partitions > 0,
            "kafka.partitions",
            "must be at least 1",
        );
        for (table, properties) in [
            ("properties", &config.properties),
            ("consumer", &config.consumer),
            ("producer", &config.producer),
        ] {
            for (key, value) in properties.iter() {
                if let Err(message) = kafka::check_property(key, value) {
                    faults.add(&format!("kafka.{table}.{key}"), message);
                }
            }
        }
    }
}

const TOPIC_NAME: &str = "must be 1 to 200 letters, digits, dots, hyphens or underscores";

pub(super) fn is_topic_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '.' | '-' | '_')
}

fn is_topic_name(name: &str) -> bool {
    (1..=200).contains(&name.len()) && name.chars().all(is_topic_character)
}
