//! The live method fitted again on parts of the cases, for maintenance to rehearse on.
//!
//! The live space was drawn to put every known case with its own diagnosis, right or wrong. So
//! leaving one out of the vote shows little: it must be left out of the fit as well.

use std::sync::Arc;

use super::sample::{self, Example};
use super::{space, split};
use crate::{Case, Model, Snapshot};

/// Both lists are in order of id.
pub(crate) struct Fold<'a> {
    pub model: Arc<Model>,
    pub fitted: Vec<Example<'a>>,
    pub held: Vec<Example<'a>>,
}

/// Each fold is fitted when it is asked for. There are none if the live model was not validated.
pub(crate) fn refit<'a>(
    snapshot: &'a Snapshot,
    cases: &[&'a Case],
) -> impl Iterator<Item = Fold<'a>> + use<'a> {
    let (schema, live) = (snapshot.schema(), snapshot.model());
    let splits = live
        .score
        .map(|_| split::folds(schema, &sample::among(schema, cases.iter().copied())));
    splits.into_iter().flatten().filter_map(|split| {
        let features = live.space.features.clone();
        let model = Model {
            space: Arc::new(space::fit(schema, features, &split.fitted, live.method)?),
            fitted_on: snapshot.cases().len(),
            ..Model::clone(live)
        };
        Some(Fold {
            model: Arc::new(model),
            fitted: split.fitted,
            held: split.held,
        })
    })
}
