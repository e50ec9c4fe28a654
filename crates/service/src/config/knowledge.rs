//! Rules, critics and pieces: the part of the schema that an engineer knows and the data does not.

use std::sync::Arc;

use indexmap::IndexMap;
use precedent_core::adaptation::Knowledge;
use precedent_core::{FieldKind, Label};
use serde::Deserialize;

use super::{Config, Faults};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AdaptationConfig {
    pub guided: bool,
}

impl Config {
    /// `None` if there is none, which leaves the answers as the cases give them.
    pub(super) fn knowledge(&self) -> Option<Arc<Knowledge>> {
        let named = self
            .rules
            .values()
            .filter_map(|rule| rule.taxonomy.as_ref());
        let knowledge = Knowledge {
            guided: self.adaptation.guided,
            rules: listed(&self.rules),
            critics: listed(&self.critics),
            effects: listed(&self.effects),
            taxonomies: named
                .filter_map(|name| Some((name.clone(), self.taxonomy(name.as_str())?)))
                .collect(),
            target: self.plan.clone(),
            pieces: listed(&self.pieces),
            questions: listed(&self.questions),
        };
        (knowledge != Knowledge::default()).then(|| Arc::new(knowledge))
    }

    pub(super) fn check_knowledge(&self, faults: &mut Faults) {
        // Without a schema there are faults already, and nothing to check names against.
        let Ok(schema) = self.schema() else { return };
        let diagnosis = schema.diagnosis();
        faults.need(
            diagnosis.kind != FieldKind::Steps,
            &format!("solution.{}", diagnosis.name),
            "cannot be the diagnosis, which cases vote on; add a field of type `category`",
        );
        faults.need(
            !self.adaptation.guided || !self.rules.is_empty(),
            "adaptation.guided",
            "needs `[rules]` to be guided by",
        );
        for mistake in schema
            .knowledge
            .iter()
            .flat_map(|knowledge| knowledge.mistakes(&schema))
        {
            faults.add(&mistake.key, mistake.message);
        }
    }
}

fn listed<T: Clone>(table: &IndexMap<String, T>) -> Vec<(Label, T)> {
    let entries = table.iter();
    entries
        .map(|(name, entry)| (Label::new(name), entry.clone()))
        .collect()
}
