//! Whether recent cases should count for more, and by how much.

use std::iter::successors;

use super::FEWEST_TO_VALIDATE;
use super::sample::Example;
use super::split::{self, Split};
use super::trial::{self, clearly_beats, score};
use crate::{Lesson, Model, Snapshot};

/// The shortest horizon that is tried, in cases.
const SHORTEST: f32 = 8.0;

/// The horizon under which the newest cases are answered best from those before them, if it is
/// clearly better than none, with the split that showed it.
pub(super) fn detect<'a>(
    snapshot: &Snapshot,
    examples: &[Example<'a>],
) -> Option<(f32, Split<'a>)> {
    // The order of a file without times may as well be a sorting as a history.
    let dated = |lesson: &Lesson| lesson.time().is_some() || lesson.feedback().is_some();
    let history = examples
        .iter()
        .filter(|example| example.case.lessons().first().is_some_and(dated));
    if history.count() < FEWEST_TO_VALIDATE.max(examples.len() / 2) {
        return None;
    }
    let count = snapshot.cases().len();
    let split = split::forward(snapshot.schema(), examples)?;
    let plain = Model::declared(snapshot.schema(), &split.fitted, count);
    let attempt = |horizon| {
        let model = Model {
            horizon,
            ..plain.clone()
        };
        let mut ways = [(plain.voting, Vec::new())];
        trial::run(snapshot, model, &split, &mut ways);
        let [(_, trials)] = ways;
        (score(&trials).loss(), horizon, trials)
    };
    let (_, _, timeless) = attempt(None);
    let horizons = successors(Some(2.0 * count as f32), |horizon| Some(horizon / 3.0));
    let attempts = horizons
        .take_while(|&horizon| horizon >= SHORTEST)
        .take(7)
        .map(Some)
        .map(attempt);
    let (_, horizon, trials) = attempts.min_by(|a, b| a.0.total_cmp(&b.0))?;
    clearly_beats(&trials, &timeless).then_some((horizon?, split))
}
