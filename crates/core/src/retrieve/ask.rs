//! Which missing reading would do most to settle an ambiguous answer.

use super::Query;
use crate::measure::{Comparer, Form, Measure};
use crate::similarity::separation;
use crate::{Attribute, Candidate, Case, CaseId, Kind, Label, Problem, Snapshot, Value};

/// How many of the nearest cases show what a reading would tell.
const PANEL: usize = 48;
/// A reading that separates the candidates less than this may do so by chance.
const TELLING: f64 = 0.3;

impl Snapshot {
    /// Of the attributes that the problem lacks, the one by which the nearest cases with the
    /// candidates' diagnoses are best told apart. `None` if none does so.
    pub(crate) fn ask(
        &self,
        problem: &Problem,
        query: &Query,
        candidates: &[Candidate],
    ) -> Option<Label> {
        let (schema, diagnosis) = (self.schema(), self.schema().diagnosis());
        let attributes = schema.attributes().iter();
        let mut missing = attributes
            .filter(|a| a.weight > 0.0 && !problem.has(a))
            .peekable();
        missing.peek()?;
        let in_question = |value: &Value| {
            let is = |candidate: &Candidate| candidate.solution.get(diagnosis) == Some(value);
            value.as_number().is_some() || candidates.len() < 2 || candidates.iter().any(is)
        };
        let panel: Vec<(&Case, &Value)> = (self.retriever.nearest(query, PANEL).iter())
            .map(|near| &*self.cases[CaseId(near.id).place()])
            .filter(|case| !case.evidence().rejected)
            .filter_map(|case| Some((case, case.solution.get(diagnosis)?)))
            .filter(|(_, value)| in_question(value))
            .collect();
        let (best, _) = missing
            .map(|attribute| (attribute, worth(attribute, &panel)))
            .filter(|&(_, worth)| worth >= TELLING)
            .reduce(|best, next| if next.1 > best.1 { next } else { best })?;
        Some(best.name.clone())
    }
}

/// A reading helps only with the cases that have it too.
fn worth(attribute: &Attribute, panel: &[(&Case, &Value)]) -> f64 {
    let measure = match (&attribute.measure, &attribute.kind) {
        (_, Kind::Ordered(_)) => Measure::Equality,
        (Some(measure), _) => measure.clone(),
        (None, kind) => Measure::usual(kind),
    };
    let (values, diagnoses): (Vec<Value>, Vec<&Value>) = (panel.iter())
        .filter_map(|&(case, diagnosis)| Some((case.problem.get(attribute)?, diagnosis)))
        .unzip();
    let comparer = Comparer::fit(&measure, attribute.scale, &values);
    let forms = values.iter().map(|value| comparer.form(value));
    let cases: Vec<(Form, &Value)> = forms.zip(diagnoses).collect();
    let share = cases.len() as f64 / panel.len().max(1) as f64;
    share * separation(&cases, PANEL, |a, b| 1.0 - comparer.compare(a, b))
}
