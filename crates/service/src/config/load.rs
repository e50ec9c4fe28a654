//! Reading the file and the environment, and reporting every fault at once.

use std::collections::HashMap;

use serde_path_to_error::Segment;
use toml::{Table, Value};

use super::{Config, Faults};

/// Two underscores, so that the `PRECEDENT_PORT` that Kubernetes sets is not taken for a key.
const PREFIX: &str = "PRECEDENT__";
const MOST_FAULTS: usize = 50;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Secrets and certificates are read, and the listeners are checked.
    Serving,
    Command,
}

impl Config {
    /// Reads TOML, lets `environment` and then `adjust` override it, and checks the result.
    pub fn parse(
        text: &str,
        environment: impl IntoIterator<Item = (String, String)>,
        purpose: Purpose,
        adjust: impl FnOnce(&mut Self),
    ) -> Result<Self, Faults> {
        let mut faults = Faults::default();
        let mut table: Table = match text.parse() {
            Ok(table) => table,
            Err(error) => {
                // The parser's own report quotes the line, which may hold a secret.
                let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start)];
                let line = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
                let is_typeset = |c| matches!(c, '\u{a0}' | '‘' | '’' | '“' | '”');
                let hint = match text
                    .lines()
                    .nth(line - 1)
                    .and_then(|text| text.find(is_typeset))
                {
                    Some(_) => "; retype the no-break spaces or curly quotes on this line",
                    None => "",
                };
                faults.add(
                    &format!("line {line}"),
                    format!("{}{hint}", error.message()),
                );
                return Err(faults);
            }
        };
        let mut variables = HashMap::new();
        for (variable, value) in environment {
            if let Some(name) = variable.strip_prefix(PREFIX) {
                let mut path = Vec::new();
                set(&mut table, name, value, &mut path);
                variables.insert(path, variable);
            }
        }
        let Some(mut config) = deserialize(table, &variables, &mut faults) else {
            return Err(faults);
        };
        config.unfold_objects(&mut faults);
        adjust(&mut config);
        config.check(&mut faults);
        config.complete_input(purpose, &mut faults);
        if purpose == Purpose::Serving {
            config.secure(&mut faults);
        }
        if faults.0.is_empty() {
            Ok(config)
        } else {
            Err(faults)
        }
    }
}

/// Sets the key that a name such as `KAFKA__BROKERS` stands for, and records its path.
fn set(table: &mut Table, name: &str, value: String, path: &mut Vec<String>) {
    let (first, rest) = name
        .split_once("__")
        .map_or((name, None), |(first, rest)| (first, Some(rest)));
    let words = |key: &str| -> Vec<String> {
        let words = key
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty());
        words.map(str::to_lowercase).collect()
    };
    let known = table.keys().find(|key| words(key) == words(first));
    let key = known.cloned().unwrap_or_else(|| first.to_lowercase());
    path.push(key.clone());
    match (rest, table.get_mut(&key)) {
        (None, _) => _ = table.insert(key, value.into()),
        (Some(rest), Some(Value::Table(inner))) => set(inner, rest, value, path),
        (Some(rest), _) => {
            let mut inner = Table::new();
            set(&mut inner, rest, value, path);
            table.insert(key, inner.into());
        }
    }
}

/// serde stops at the first error, so each faulty key is noted and removed until the rest reads.
fn deserialize(
    mut table: Table,
    variables: &HashMap<Vec<String>, String>,
    faults: &mut Faults,
) -> Option<Config> {
    while faults.0.len() < MOST_FAULTS {
        let error = match serde_path_to_error::deserialize(table.clone()) {
            Ok(config) => return Some(config),
            Err(error) => error,
        };
        let keys = error.path().iter().map_while(|segment| match segment {
            Segment::Map { key } => Some(key.clone()),
            _ => None,
        });
        let path: Vec<String> = keys.collect();
        let (last, outer) = path.split_last()?;
        let parent = outer
            .iter()
            .try_fold(&mut table, |table, key| table.get_mut(key)?.as_table_mut())?;
        let value = parent.remove(last)?;

        // A variable is text unless its key wants something else, so a password stays as typed.
        let typed = value.as_str().and_then(|text| text.parse::<Value>().ok());
        if let Some(typed) = typed.filter(|_| variables.contains_key(&path)) {
            parent.insert(last.clone(), typed);
            continue;
        }
        let message = error.inner().message();
        match variables.iter().find(|(set, _)| set.starts_with(&path)) {
            Some((_, variable)) => {
                faults.add(&path.join("."), format!("{message} (see {variable})"))
            }
            None => faults.add(&path.join("."), message),
        }
    }
    None
}
