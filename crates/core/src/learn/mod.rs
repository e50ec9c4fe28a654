//! Fitting a model to the cases: a few candidates, chosen between and calibrated on held-out cases.

mod boost;
mod calibrate;
mod discriminant;
mod drift;
mod emphasis;
mod features;
mod gaps;
mod lessons;
mod refit;
mod sample;
mod select;
mod space;
mod split;
mod stats;
mod trial;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::Display;

pub(crate) use self::refit::{Fold, refit};
pub(crate) use self::sample::Example;
use crate::reuse::{Judge, Voting};
use crate::similarity::Space;
use crate::{Model, Problem, Schema, Snapshot};

/// With fewer cases than this, nothing is validated and only the scales are fitted.
const FEWEST_TO_VALIDATE: usize = 40;

/// How a similarity is arrived at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display)]
pub(crate) enum Method {
    #[strum(to_string = "declared similarity")]
    Declared,
    #[strum(to_string = "boosted trees")]
    Trees,
    #[strum(to_string = "boosted trees with residuals")]
    ResidualTrees,
    #[strum(to_string = "discriminant curves with residuals")]
    Discriminant,
}

impl Method {
    fn uses_residuals(self) -> bool {
        matches!(self, Self::ResidualTrees | Self::Discriminant)
    }
}

/// Whether enough has changed since the last attempt, made at `tried` cases, to learn again.
pub fn due(snapshot: &Snapshot, tried: usize) -> bool {
    let known = tried.max(snapshot.model().fitted_on);
    snapshot.cases().len() > known + known / 5
}

/// Whether so many cases have changed their standing that the live model should not stay.
pub fn is_tainted(snapshot: &Snapshot) -> bool {
    snapshot.reviewed_since_model > snapshot.cases().len() / 20
}

/// A model that should replace the live one, if one is found. The same cases give the same model.
pub fn learn(snapshot: &Snapshot) -> Option<Model> {
    let count = snapshot.cases().len();
    let examples = sample::of(snapshot);
    if examples.is_empty() || count == snapshot.model().fitted_on && !is_tainted(snapshot) {
        return None;
    }
    let validated =
        (examples.len() >= FEWEST_TO_VALIDATE).then(|| select::best(snapshot, &examples));
    match validated.flatten() {
        Some(winner) => winner.beats_live().then(|| winner.finish()).flatten(),
        None => Some(Model::declared(snapshot.schema(), &examples, count)),
    }
}

impl Model {
    /// The model of a case base that has not been learned from yet.
    pub(crate) fn unfitted(schema: &Schema) -> Self {
        Self::declared(schema, &[], 0)
    }

    /// Declared similarity under a schema that has not been learned for, with this model's voting.
    pub(crate) fn redeclared(&self, schema: &Schema, sample: &[&Problem]) -> Self {
        let features = features::fit(schema, sample, Method::Declared);
        let space = Arc::new(space::declared(schema, features, sample));
        Self {
            voting: self.voting,
            ..Self::plain(schema, space, Method::Declared, sample.len())
        }
    }

    fn declared(schema: &Schema, examples: &[Example], fitted_on: usize) -> Self {
        let problems = problems(examples);
        let features = features::fit(schema, &problems, Method::Declared);
        let space = space::declared(schema, features, &problems);
        Self::plain(schema, Arc::new(space), Method::Declared, fitted_on)
    }

    /// A model with this space that is neither tuned nor calibrated.
    fn plain(schema: &Schema, space: Arc<Space>, method: Method, fitted_on: usize) -> Self {
        let mut judge = Judge::default();
        if fitted_on > 0 {
            judge.reach = space.remote();
        }
        Self {
            space,
            voting: Voting {
                neighbours: schema.reasoning.neighbours.unwrap_or(5),
                damping: 1.0,
            },
            horizon: None,
            judge,
            emphasis: BTreeMap::new(),
            fitted_on,
            method,
            score: None,
        }
    }
}

fn problems<'a>(examples: &[Example<'a>]) -> Vec<&'a Problem> {
    examples
        .iter()
        .map(|example| &example.case.problem)
        .collect()
}
