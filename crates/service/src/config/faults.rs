//! What is wrong with a configuration, key by key.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub key: String,
    /// What is wrong, and what to do.
    pub message: String,
}

#[derive(Clone, Debug, Default, thiserror::Error)]
pub struct Faults(pub Vec<Fault>);

impl Faults {
    /// Adds a fault, unless it only follows from one within the same key.
    pub(super) fn add(&mut self, key: &str, message: impl ToString) {
        let within = |fault: &Fault| {
            fault
                .key
                .strip_prefix(key)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        if !self.0.iter().any(within) {
            self.0.push(Fault {
                key: key.to_owned(),
                message: message.to_string(),
            });
        }
    }

    pub(super) fn need(&mut self, holds: bool, key: &str, otherwise: &str) {
        if !holds {
            self.add(key, otherwise);
        }
    }
}

impl fmt::Display for Faults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.len() {
            1 => write!(f, "the configuration has a fault")?,
            count => write!(f, "the configuration has {count} faults")?,
        }
        self.0
            .iter()
            .try_for_each(|fault| write!(f, "\n  {}: {}", fault.key, fault.message))
    }
}
