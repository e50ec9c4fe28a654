//! The commented configuration that `init` writes.

use std::fmt::{self, Display, Formatter};

use precedent_core::{Kind, Similarity};
use precedent_formats::Inferred;
use toml::Value;
use toml_writer::ToTomlKey;

use super::check::is_topic_character;

pub struct Template<'a> {
    pub name: &'a str,
    pub inferred: &'a Inferred,
    pub window: Option<usize>,
    pub similarity: Similarity,
}

impl Template<'_> {
    /// The nearest thing to `text` that can name topics.
    pub fn name_from(text: &str) -> String {
        let words = text
            .split(|c| !is_topic_character(c))
            .filter(|word| !word.is_empty());
        match words.collect::<Vec<_>>().join("-") {
            name if name.is_empty() => "precedent".into(),
            name => name,
        }
    }

    fn attributes(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{ATTRIBUTES}")?;
        for inferred in &self.inferred.attributes {
            let attribute = &inferred.attribute;
            let mut keys = match &attribute.kind {
                Kind::Number => "type = \"number\"".to_owned(),
                Kind::Boolean => "type = \"boolean\"".to_owned(),
                Kind::Category => "type = \"category\"".to_owned(),
                Kind::Text => "type = \"text\"".to_owned(),
                Kind::Set => "type = \"set\"".to_owned(),
                Kind::Sequence => "type = \"sequence\"".to_owned(),
                Kind::Series => "type = \"series\"".to_owned(),
                Kind::Vector => "type = \"vector\"".to_owned(),
                Kind::Ordered(levels) => {
                    let levels = levels
                        .iter()
                        .map(|level| level.as_str())
                        .collect::<Vec<_>>();
                    format!("type = \"ordered\", levels = {}", Value::from(levels))
                }
            };
            if let Some(unit) = &attribute.unit {
                keys += &format!(", unit = {}", Value::from(unit.as_str()));
            }
            entry(f, attribute.name.as_str(), &keys, &inferred.summary)?;
        }
        for (column, why) in &self.inferred.left_out {
            writeln!(f, "# {} is left out: {}", one_line(column), one_line(why))?;
        }
        Ok(())
    }
}

impl Display for Template<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{HEADING}name = {}", Value::from(self.name))?;
        let input = toml::to_string(&self.inferred.input).map_err(|_| fmt::Error)?;
        write!(f, "{INPUT}{input}")?;
        self.attributes(f)?;
        writeln!(f, "{SOLUTION}")?;
        for inferred in &self.inferred.fields {
            let keys = format!("type = \"{}\"", inferred.field.kind);
            entry(f, inferred.field.name.as_str(), &keys, &inferred.summary)?;
        }
        match self.window {
            Some(readings) => writeln!(f, "{WINDOW}readings = {readings}")?,
            None => writeln!(f, "{WINDOW}# readings = 20")?,
        }
        write!(f, "{REASONING}similarity = \"{}\"{REST}", self.similarity)
    }
}

fn entry(f: &mut Formatter<'_>, name: &str, keys: &str, summary: &str) -> fmt::Result {
    writeln!(
        f,
        "{} = {{ {keys} }}  # {}",
        name.to_toml_key(),
        one_line(summary)
    )
}

/// Text from the user's file must not be able to end a comment.
fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

const HEADING: &str = "\
# Run `precedent check` after editing. Any key can also be set from the environment,
# as in PRECEDENT__KAFKA__BROKERS=localhost:9092.

# Names the topics, the consumer group and the store beside this file.
";

const INPUT: &str = "
# The columns or keys that hold the `asset`, `time` and `outcome`, if they are named otherwise.
[input]
";

const ATTRIBUTES: &str = "
# What describes a problem. Types are number, category, boolean, ordered with its `levels`, string,
# text, set, sequence, series, vector and object. Each may also have a `weight`, a `unit`, a
# `measure`, or `must_match = true`. Remove any that is only known once the problem is solved.
[attributes]";

const SOLUTION: &str = "
# What is proposed. Types are category, text and number. The first category is the diagnosis.
[solution]";

const WINDOW: &str = "
# Also compare the mean, deviation and trend of each asset's latest readings.
[window]
";

const REASONING: &str = "
[reasoning]
# learned, weighted or euclidean.
";

const REST: &str = r#"
# The share of solved answers that should be right.
# precision = 0.9

[kafka]
# brokers = "localhost:9092"
# problems = "fault-events"

[server]
# grpc = "127.0.0.1:50051"
# http = "127.0.0.1:9464"
"#;
