//! Answering held-out cases with the code that serves, and scoring the answers.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::sample::Example;
use super::split::Split;
use crate::evaluate::Confusion;
use crate::model::Score;
use crate::reuse::{Poll, Voting};
use crate::{CaseId, Model, Retriever, Snapshot, Value};

/// How many standard errors a difference must have to be taken for real.
const SIGNIFICANT: f64 = 3.0;
/// About how far one case of a rare class moves macro F1.
const RARE_CASE: f64 = 0.03;

/// One held-out case and the vote on it, if any case could be compared.
pub(super) struct Trial<'a> {
    pub example: Example<'a>,
    pub poll: Option<Poll>,
    /// Trials of one spell stand or fall together, so they count as one piece of evidence.
    spell: CaseId,
}

impl Trial<'_> {
    pub fn answer(&self) -> Option<&Value> {
        self.poll.as_ref().map(Poll::winner)
    }

    pub fn error(&self) -> f64 {
        self.example.error(self.answer())
    }
}

/// The case base as it would be with this model and only these cases.
pub(super) fn stage(snapshot: &Snapshot, model: Model, examples: &[Example]) -> Snapshot {
    let cases = examples.iter().map(|example| (example.case, true));
    Snapshot {
        retriever: Retriever::over(snapshot.schema().clone(), Arc::new(model), cases),
        // Archived cases are indexed here, and speak for themselves.
        estates: imbl::HashMap::new(),
        ..snapshot.clone()
    }
}

/// Answers every held case in each way of voting, and adds to that way's trials.
pub(super) fn run<'a>(
    snapshot: &Snapshot,
    model: Model,
    split: &Split<'a>,
    ways: &mut [(Voting, Vec<Trial<'a>>)],
) {
    let known = split
        .past
        .as_ref()
        .map_or(&split.fitted, |past| &past.examples);
    let stage = stage(snapshot, model, known);
    let most = ways
        .iter()
        .map(|(voting, _)| voting.neighbours)
        .max()
        .unwrap_or(0);
    for &example in &split.held {
        let query = stage.retriever.locate(example.case);
        let neighbours = match &split.past {
            None => stage.retriever.nearest(&query, most),
            Some(past) => {
                let before = past.before(example.case);
                stage
                    .retriever
                    .nearest_where(&query, most, |id| before(&stage.cases[id.place()]))
            }
        };
        let spell = split
            .past
            .as_ref()
            .map_or(example.case.id, |past| past.spells[&example.case.id]);
        let votes = stage.votes(&neighbours);
        for (voting, trials) in &mut *ways {
            let poll = stage.poll(
                &query,
                &votes[..votes.len().min(voting.neighbours)],
                *voting,
            );
            trials.push(Trial {
                example,
                poll,
                spell,
            });
        }
    }
}

pub(super) fn score<'a>(trials: impl IntoIterator<Item = &'a Trial<'a>>) -> Score {
    let mut confusion = Confusion::default();
    let (mut error, mut total) = (0.0, 0.0);
    for trial in trials {
        let weight = trial.example.weight;
        match trial.example.class() {
            Some(truth) => confusion.add(truth, trial.answer().and_then(Value::as_label), weight),
            None => (error, total) = (error + weight * trial.error(), total + weight),
        }
    }
    match total > 0.0 {
        true => Score::MeanAbsoluteError(error / total),
        false => Score::MacroF1(confusion.macro_f1()),
    }
}

/// Whether `a` errs less than `b` on the same cases, by more than chance would explain, and
/// without paying for it in the rare classes.
pub(super) fn clearly_beats(a: &[Trial], b: &[Trial]) -> bool {
    let mut gains = BTreeMap::<CaseId, f64>::new();
    for (a, b) in a.iter().zip(b) {
        *gains.entry(a.spell).or_default() += b.error() - a.error();
    }
    let sum: f64 = gains.values().sum();
    let squares: f64 = gains.values().map(|gain| gain * gain).sum();
    sum > SIGNIFICANT * f64::sqrt(squares)
        && match (score(a), score(b)) {
            (Score::MacroF1(a), Score::MacroF1(b)) => a > b - RARE_CASE,
            _ => true,
        }
}
