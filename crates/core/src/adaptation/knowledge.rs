//! Rules, critics and pieces as they are declared and stored.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Mistake, Rulebook};
use crate::measure::Taxonomy;
use crate::plan::{Piece, Prompt, Target};
use crate::{Label, Schema};

/// Each list keeps the order in which it was declared, since that order decides.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Knowledge {
    /// Whether to prefer a case that is easy to adapt to one that is a little more similar.
    pub guided: bool,
    pub rules: Vec<(Label, Rule)>,
    pub critics: Vec<(Label, Critic)>,
    /// By the field that is the cause.
    pub effects: Vec<(Label, Effects)>,
    /// Those that rules name.
    pub taxonomies: BTreeMap<Label, Arc<Taxonomy>>,
    pub target: Option<Target>,
    pub pieces: Vec<(Label, Piece)>,
    pub questions: Vec<(Label, Prompt)>,
}

impl Knowledge {
    /// Everything that keeps it from being used with this schema.
    pub fn mistakes(&self, schema: &Schema) -> Vec<Mistake> {
        Rulebook::compile(self, schema).err().unwrap_or_default()
    }
}

impl Schema {
    /// The name of the field that a finished plan fills.
    pub fn plan_field(&self) -> Option<&Label> {
        self.knowledge.as_ref()?.target.as_ref()?.field.as_ref()
    }

    /// Whether the two differ only in what is done with the retrieved cases, so that a model that
    /// was fitted to one serves the other.
    pub(crate) fn retrieves_as(&self, other: &Self) -> bool {
        let mut own = self.clone();
        (own.knowledge, own.revision) = (other.knowledge.clone(), other.revision);
        own == *other
    }
}

/// One change to a solution. It has exactly one of the keys from `reinstantiate` to `learn`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    pub when: Option<String>,
    pub field: Option<Label>,
    /// Runs only when a critic or a derivation names it.
    pub on_call: bool,
    /// How much similarity a case loses in guided retrieval for needing this rule.
    pub cost: Option<f64>,

    pub reinstantiate: Option<Vec<Label>>,
    pub set: Option<String>,
    pub table: Option<BTreeMap<Label, Label>>,
    pub taxonomy: Option<Label>,
    pub from_case: Option<String>,
    pub add: Option<String>,
    pub delete: Option<String>,
    pub replace: Option<String>,
    pub r#move: Option<String>,
    pub replay: bool,
    pub learn: Option<Vec<Label>>,

    /// What is looked up in `table`, if not the field's own value.
    pub by: Option<String>,
    /// Whether a `part` of the `taxonomy` will do.
    pub suitable: Option<String>,
    pub with: Option<String>,
    pub before: Option<String>,
    pub after: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Critic {
    /// True of a solution that must not be issued.
    pub when: Option<String>,
    pub reason: Option<String>,
    /// Rules that may put it right.
    pub repair: Vec<Label>,
    /// An effect that is too high, or too low, for the table of [`Effects`] to put right.
    pub lower: Option<Label>,
    pub raise: Option<Label>,
    pub otherwise: Fallback,
}

/// What becomes of a solution that a critic still objects to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fallback {
    #[default]
    Withhold,
    NextRemedy,
    NextDiagnosis,
}

/// What more of a number in the solution does, and how far a repair may move it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Effects {
    #[serde(default)]
    pub raises: Vec<Label>,
    #[serde(default)]
    pub lowers: Vec<Label>,
    pub step: f64,
    pub min: f64,
    pub max: f64,
}
