//! Weights and filters for one query.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::Retriever;
use crate::measure::Measure;
use crate::{
    Attribute, Case, CaseId, Field, FieldKind, Kind, Label, Problem, Schema, Snapshot, Value,
};

/// Cases enough to fit scales on.
const SAMPLE: usize = 2_000;
/// Under a query's own weights, remedies and contrasts are sought among this many nearest cases.
const SHORTLIST: usize = 256;

/// A condition on an attribute or a solution field of the cases. Every part must hold.
#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    pub name: Label,
    /// Unless it is empty, the value must be one of these, hold one, or lie under one in a taxonomy.
    pub any_of: Vec<Value>,
    pub none_of: Vec<Value>,
    pub min: Option<f64>,
    pub max: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Focus {
    /// In place of the schema's.
    pub weights: Vec<(Label, f64)>,
    pub filters: Vec<Filter>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FocusError {
    #[error("`{0}` is no attribute, so it has no weight")]
    NoAttribute(Label),
    #[error("`{0}` is neither an attribute nor a solution field")]
    NothingToFilter(Label),
    #[error("the weight of `{0}` must be 0, or from 0.000001 to 1000000")]
    Weight(Label),
    #[error("the weights leave no attribute to compare")]
    NothingCompared,
    #[error("`{0}` is not a number, so it takes no minimum or maximum")]
    NoNumber(Label),
}

enum Subject {
    Attribute(Attribute),
    Field(Field),
}

impl Filter {
    fn subject(&self, schema: &Schema) -> Result<Subject, FocusError> {
        let name = self.name.as_str();
        let (subject, is_number) = match (schema.attribute(name), schema.field(name)) {
            (Some(attribute), _) => (
                Subject::Attribute(attribute.clone()),
                attribute.kind == Kind::Number,
            ),
            (_, Some(field)) => (
                Subject::Field(field.clone()),
                field.kind == FieldKind::Number,
            ),
            _ => return Err(FocusError::NothingToFilter(self.name.clone())),
        };
        match is_number || self.min.or(self.max).is_none() {
            true => Ok(subject),
            false => Err(FocusError::NoNumber(self.name.clone())),
        }
    }

    /// A case that lacks the value passes only `none_of`.
    fn passes(&self, subject: &Subject, case: &Case) -> bool {
        let (value, measure) = match subject {
            Subject::Attribute(attribute) => {
                (case.problem.get(attribute), attribute.measure.as_ref())
            }
            Subject::Field(field) => (case.solution.get(field).cloned(), None),
        };
        let is = |wanted: &Value| match (&value, wanted, measure) {
            (Some(value), ..) if value == wanted => true,
            (Some(Value::Labels(items)), Value::Label(item), _) => items.contains(item),
            (Some(Value::Label(label)), Value::Label(kind), Some(Measure::Taxonomy(tree, _))) => {
                tree.is_a(label, kind)
            }
            _ => false,
        };
        let number = value.as_ref().and_then(Value::as_number);
        (self.any_of.is_empty() || self.any_of.iter().any(is))
            && !self.none_of.iter().any(is)
            && self.min.is_none_or(|min| number.is_some_and(|n| n >= min))
            && self.max.is_none_or(|max| number.is_some_and(|n| n <= max))
    }
}

impl Focus {
    pub fn is_empty(&self) -> bool {
        self.weights.is_empty() && self.filters.is_empty()
    }

    /// What [`Snapshot::focused`] would refuse under this schema, whatever the problem.
    pub fn check(&self, schema: &Schema) -> Result<(), FocusError> {
        for filter in &self.filters {
            filter.subject(schema)?;
        }
        self.reweigh(schema).map(drop)
    }

    fn reweigh(&self, schema: &Schema) -> Result<Schema, FocusError> {
        let mut schema = schema.clone();
        for (name, weight) in &self.weights {
            let place = schema.attributes().iter().position(|a| a.name == *name);
            let place = place.ok_or_else(|| FocusError::NoAttribute(name.clone()))?;
            if !Attribute::is_weight(*weight) {
                return Err(FocusError::Weight(name.clone()));
            }
            schema.set_weight(place, *weight);
        }
        let compared = |attribute: &Attribute| attribute.weight > 0.0 && !attribute.must_match;
        match schema.attributes().iter().any(compared) {
            true => Ok(schema),
            false => Err(FocusError::NothingCompared),
        }
    }
}

impl Snapshot {
    /// The case base as this problem is to be answered from under `focus`.
    pub fn focused(&self, problem: &Problem, focus: &Focus) -> Result<Cow<'_, Self>, FocusError> {
        if focus.is_empty() {
            return Ok(Cow::Borrowed(self));
        }
        let mut focused = self.clone();
        if !focus.filters.is_empty() {
            let bind = |filter: &Filter| Ok((filter.subject(self.schema())?, filter.clone()));
            let filters: Vec<_> = focus
                .filters
                .iter()
                .map(bind)
                .collect::<Result<_, FocusError>>()?;
            let cases = self.cases.clone();
            focused.retriever.only = Some(Arc::new(move |id: CaseId| {
                let case = &cases[id.place()];
                filters
                    .iter()
                    .all(|(subject, filter)| filter.passes(subject, case))
            }));
        }
        if !focus.weights.is_empty() {
            focused.retriever = focused.shortlist(focus.reweigh(self.schema())?, problem);
            // How far a cover reaches was measured under the live model.
            focused.estates.clear();
        }
        Ok(Cow::Owned(focused))
    }

    /// The index holds the live model's coordinates, so under other weights every case is placed
    /// afresh. Only the nearest are kept.
    fn shortlist(&self, schema: Schema, problem: &Problem) -> Retriever {
        let active = self.cases.iter().filter(|case| case.is_active());
        let stride = self.active_count().div_ceil(SAMPLE).max(1);
        let sample: Vec<_> = active
            .clone()
            .step_by(stride)
            .map(|case| &case.problem)
            .collect();
        let model = Arc::new(self.model().redeclared(&schema, &sample));
        let (schema, live) = (Arc::new(schema), &self.retriever);
        let placer = Retriever {
            codes: live.codes.clone(),
            ..Retriever::over(schema.clone(), model.clone(), [].into_iter())
        };
        let query = placer.query(problem);
        let scorer = model.space.terms.scorer(&query.placed.forms);
        let most = SHORTLIST.max(model.voting.neighbours);
        // Distances are never negative, so their bits sort as they do.
        let (mut nearest, mut worst) = (BTreeSet::new(), f32::INFINITY);
        for case in active.filter(|case| live.allows(case.id)) {
            let at = placer.locate(case);
            let plain = placer.plain_distance(&query.placed.point, &at.placed.point);
            let matches = || (at.partition == query.partition).then_some(plain);
            if let Some(distance) = scorer.within(plain, &at.placed.forms, worst, matches) {
                nearest.insert((distance.to_bits(), case.id));
            }
            if nearest.len() > most {
                worst = nearest
                    .pop_last()
                    .map_or(worst, |(bits, _)| f32::from_bits(bits));
            }
        }
        let ids: BTreeSet<CaseId> = nearest.into_iter().map(|(_, id)| id).collect();
        let cases = ids.iter().map(|id| (&*self.cases[id.place()], true));
        Retriever {
            diagnoses: live.diagnoses.clone(),
            ..Retriever::over(schema, model.clone(), cases)
        }
    }
}
