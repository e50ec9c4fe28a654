use std::fmt;

use indexmap::IndexMap;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use toml::{Table, Value};

/// The only librdkafka properties whose names have an underscore of their own.
const UNDERSCORED: [&str; 2] = ["log_level", "enabled_events"];

/// librdkafka properties, written as `"linger.ms"`, `linger.ms` or, as the environment must,
/// `linger_ms`.
#[derive(Clone, Default)]
pub struct Properties(IndexMap<String, String>);

impl Properties {
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0
            .iter()
            .map(|(key, value)| (key.as_str(), value.as_str()))
    }

    pub(super) fn set(&mut self, key: &str, value: String) {
        self.0.insert(key.into(), value);
    }

    fn flatten(&mut self, prefix: &str, table: Table) -> Result<(), String> {
        for (key, value) in table {
            let mut key = format!("{prefix}{key}");
            if !UNDERSCORED.contains(&key.as_str()) {
                key = key.replace('_', ".");
            }
            match value {
                Value::Table(inner) => self.flatten(&format!("{key}."), inner)?,
                Value::Array(_) => return Err(format!("write `{key}` as one string, with commas")),
                Value::String(text) => _ = self.0.insert(key, text),
                scalar => _ = self.0.insert(key, scalar.to_string()),
            }
        }
        Ok(())
    }
}

impl<'de> Deserialize<'de> for Properties {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut properties = Self::default();
        let table = Table::deserialize(deserializer)?;
        properties.flatten("", table).map_err(D::Error::custom)?;
        Ok(properties)
    }
}

/// Values are left out, because some are secrets.
impl fmt::Debug for Properties {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.keys()).finish()
    }
}
