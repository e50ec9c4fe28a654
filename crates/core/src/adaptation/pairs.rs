//! Rules learned from pairs of cases, by the case-difference heuristic (Hanney and Keane, 1996).
//!
//! Two cases that are alike but for one attribute show what that difference does to a part of the
//! solution: "from water to acid, an NBR seal becomes FKM". The rules are read off counts of the
//! cases, so a report or a retraction changes them at once, and alike on every replica.

use std::collections::HashMap;

use super::draft::{Draft, Unfit};
use super::rule::Operation;
use super::{Action, Compiler, Rulebook, Step, Workshop};
use crate::digest::digest;
use crate::expression::ExpressionError;
use crate::reuse::tally;
use crate::{Attribute, Case, CaseId, Field, FieldKind, Kind, Label, Snapshot, State, Value};

/// The latest cases that rules are learned from.
const LATEST: usize = 10_000;
const LEAST_PAIRS: f64 = 2.0;
/// The share of the evidence that a rule must have.
const LEAST_SHARE: f64 = 0.8;
/// How many pairs one failure of the rule's conclusion outweighs.
const FAILURE: f64 = 2.0;

pub(super) struct Learner {
    pub field: Field,
    causes: Vec<Attribute>,
}

/// By the name of a rule, the counts for each of its causes.
pub(super) struct Evidence(HashMap<Label, Vec<Counts>>);

/// The diagnosis and the other causes, in which the two cases of a pair agree.
type Context = u128;

#[derive(Default)]
struct Counts {
    /// For a cause's value and a part, the contexts in which they go together.
    contexts: HashMap<(Value, Value), Vec<Context>>,
    /// For a context and a cause's value, the parts that were used.
    parts: HashMap<(Context, Value), Parts>,
    /// For a cause's value and a part, how often the remedy failed.
    failures: HashMap<(Value, Value), u32>,
}

#[derive(Default)]
struct Parts {
    /// In the order in which they were met, so that ties fall alike everywhere.
    order: Vec<Value>,
    cases: HashMap<Value, u32>,
}

impl Learner {
    pub fn compile(compiler: &mut Compiler, field: Field, names: &[Label]) -> Option<Self> {
        compiler.need(
            !names.is_empty(),
            "learn",
            "needs the attributes that the field depends on",
        );
        let mut causes = Vec::new();
        for name in names {
            let cause = compiler.take(
                "learn",
                ExpressionError::attribute(compiler.schema, name.as_str()),
            )?;
            let is_discrete = matches!(
                cause.kind,
                Kind::Category | Kind::Ordered(_) | Kind::Boolean
            );
            compiler.need(
                is_discrete,
                "learn",
                format!("`{name}` is not a category or a boolean"),
            );
            causes.push(cause.clone());
        }
        Some(Self { field, causes })
    }

    /// Takes the differences between the case and the event one at a time.
    pub fn apply(&self, workshop: &Workshop, draft: &mut Draft, rule: &Label) -> Result<(), Unfit> {
        for (place, cause) in self.causes.iter().enumerate() {
            let (old, new) = (
                draft.case.problem.get(cause),
                draft.event.problem.get(cause),
            );
            let (Some(old), Some(new), Some(part)) = (old, new, draft.solution.get(&self.field))
            else {
                continue;
            };
            if old != new
                && let Some((part, pairs)) =
                    workshop.evidence().0[rule][place].conclude(&old, &new, part)
            {
                let note = format!(
                    "{} from {old} to {new}, in {pairs} pairs of cases",
                    cause.name
                );
                let step = Step::new(Action::Learned, Some(rule)).noting(note);
                draft.put(&self.field, part.clone(), step)?;
            }
        }
        Ok(())
    }

    fn count(&self, cause: &Attribute, diagnosis: &Field, cases: &[&Case]) -> Counts {
        let mut counts = Counts::default();
        let is_context = *diagnosis != self.field && diagnosis.kind != FieldKind::Number;
        for case in cases {
            let (Some(value), Some(part)) =
                (case.problem.get(cause), case.solution.get(&self.field))
            else {
                continue;
            };
            let (evidence, pairing) = (case.evidence(), (value.clone(), part.clone()));
            if evidence.failed > 0 {
                *counts.failures.entry(pairing).or_default() += evidence.failed;
            } else if !evidence.rejected {
                let shared = digest(&case.solution.get(diagnosis).filter(|_| is_context));
                let others = self.causes.iter().filter(|other| *other != cause);
                let context =
                    others.fold(shared, |all, other| digest(&(all, case.problem.get(other))));
                let parts = counts.parts.entry((context, value)).or_default();
                *parts.cases.entry(part.clone()).or_insert_with(|| {
                    parts.order.push(part.clone());
                    counts.contexts.entry(pairing).or_default().push(context);
                    0
                }) += 1;
            }
        }
        counts
    }
}

impl Counts {
    /// What `part` becomes when the cause goes from `old` to `new`, and how many pairs say so.
    fn conclude(&self, old: &Value, new: &Value, part: &Value) -> Option<(&Value, f64)> {
        let (mut ballots, mut total) = (Vec::new(), 0.0);
        for &context in self.contexts.get(&(old.clone(), part.clone()))? {
            let before = self.parts[&(context, old.clone())].cases[part];
            let Some(after) = self.parts.get(&(context, new.clone())) else {
                continue;
            };
            // No case is in two pairs, and the pairs are shared out as the cases are.
            let all: u32 = after.cases.values().sum();
            let pairs = f64::from(before.min(all));
            total += pairs;
            let most = after.order.iter().max_by_key(|part| after.cases[*part])?;
            ballots.push((most, pairs * f64::from(after.cases[most]) / f64::from(all)));
        }
        let &(best, pairs) = tally(ballots.into_iter(), |a, b| a == b).first()?;
        let failures = self.failures.get(&(new.clone(), best.clone()));
        let against = FAILURE * f64::from(failures.copied().unwrap_or(0));
        (pairs >= LEAST_PAIRS && pairs >= LEAST_SHARE * (total + against))
            .then_some((best, pairs.floor()))
    }
}

impl Evidence {
    pub fn gather(snapshot: &Snapshot, rulebook: &Rulebook) -> Self {
        let first = CaseId(snapshot.cases().len().saturating_sub(LATEST) as u64);
        // A case that retrieval can do without may still be half of a pair.
        let trusted = |case: &&Case| matches!(case.state, State::Active | State::Archived { .. });
        let cases: Vec<&Case> = snapshot
            .cases_from(first)
            .map(|case| &**case)
            .filter(trusted)
            .collect();
        let mut counts = HashMap::new();
        for rule in &rulebook.rules {
            if let Operation::Learn(learner) = &rule.operation {
                let count = |cause| learner.count(cause, snapshot.schema().diagnosis(), &cases);
                counts.insert(
                    rule.name.clone(),
                    learner.causes.iter().map(count).collect(),
                );
            }
        }
        Self(counts)
    }
}
