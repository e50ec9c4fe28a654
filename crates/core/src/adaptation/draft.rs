//! A solution while it is being adapted.

use std::sync::Arc;

use super::{Action, Change, Step};
use crate::expression::{Facts, Undecided};
use crate::{Case, Event, Field, FieldKind, Label, Solution, Value, limits};

pub(super) struct Draft<'a> {
    pub event: &'a Event,
    /// The case that it was copied from.
    pub case: &'a Arc<Case>,
    pub solution: Solution,
    pub trace: Vec<Step>,
    /// Of the rules that have changed it.
    pub cost: f64,
}

/// Why a rule cannot be carried out on one draft.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Unfit {
    #[error(transparent)]
    Undecided(#[from] Undecided),
    #[error("the result is not a value that `{0}` can hold")]
    Invalid(Label),
    #[error("no relative of `{0}` in the taxonomy is suitable")]
    NoRelative(Label),
    #[error("no similar case has a `{0}` that would do")]
    NoDonor(Label),
    #[error("the derivation names `{0}`, which is not a rule with `on_call`")]
    NoSuchRule(Label),
}

impl Draft<'_> {
    pub fn facts(&self) -> Facts<'_> {
        Facts {
            solution: Some(&self.solution),
            case: Some(self.case),
            ..Facts::of(self.event)
        }
    }

    /// Gives a field another value, or with an empty one none. Only a change is traced.
    pub fn put(&mut self, field: &Field, value: Value, step: Step) -> Result<(), Unfit> {
        let (before, after) = (self.solution.get(field).cloned(), fit(field, value)?);
        if before != after {
            self.solution.put(field, after.clone());
            let field = field.name.clone();
            let change = Some(Change {
                field,
                before,
                after,
            });
            self.trace.push(Step { change, ..step });
        }
        Ok(())
    }
}

/// A value that rules have made must be one that an evaluator or an import could also have sent.
pub(crate) fn fit(field: &Field, value: Value) -> Result<Option<Value>, Unfit> {
    let within = |text: &Label, most| text.as_str().len() <= most;
    let fits = match (field.kind, &value) {
        (_, Value::Label(text)) if text.as_str().is_empty() => return Ok(None),
        (_, Value::Labels(steps)) if steps.is_empty() => return Ok(None),
        (FieldKind::Number, Value::Number(_)) => true,
        (FieldKind::Category, Value::Label(name)) => within(name, limits::NAME_BYTES),
        (FieldKind::Text, Value::Label(text)) => within(text, limits::TEXT_BYTES),
        (FieldKind::Steps, Value::Labels(steps)) => {
            steps.len() <= limits::LIST_LABELS
                && steps.iter().all(|step| within(step, limits::NAME_BYTES))
        }
        _ => false,
    };
    fits.then_some(Some(value))
        .ok_or_else(|| Unfit::Invalid(field.name.clone()))
}

impl Step {
    pub(crate) fn new(action: Action, rule: Option<&Label>) -> Self {
        Self {
            action,
            rule: rule.cloned(),
            case: None,
            change: None,
            note: None,
        }
    }

    pub(crate) fn noting(self, note: impl ToString) -> Self {
        let note = Some(note.to_string());
        Self { note, ..self }
    }

    /// For an attempt that was given up, whose values nobody should act on.
    pub(super) fn without_values(mut self) -> Self {
        if let Some(change) = &mut self.change {
            (change.before, change.after) = (None, None);
        }
        self
    }

    pub(super) fn citing(self, case: &Case) -> Self {
        let case = Some(case.id);
        Self { case, ..self }
    }
}
