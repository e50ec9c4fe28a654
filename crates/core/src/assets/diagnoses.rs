use std::collections::HashMap;

use crate::{Label, Schema, Solution, Status, Value};

/// What a plant means by the values of the diagnosis.
#[derive(Clone, Debug, Default)]
pub struct Diagnoses {
    /// Those that say that nothing is wrong.
    pub normal: Vec<Value>,
    /// The diagnosis for each code of a maintenance system.
    pub aliases: HashMap<Value, Value>,
    /// Codes that name no fault, such as `OTHER`.
    pub vague: Vec<Label>,
}

impl Diagnoses {
    /// Whether an answer is cause to look at the asset. Insufficient data says nothing either way.
    pub fn is_alarm(
        &self,
        schema: &Schema,
        status: Status,
        top: Option<&Solution>,
    ) -> Option<bool> {
        let diagnosis = top.and_then(|top| top.get(schema.diagnosis()));
        match status {
            Status::Solved => Some(diagnosis.is_none_or(|value| !self.normal.contains(value))),
            Status::InsufficientData => None,
            _ => Some(true),
        }
    }
}
