//! What each attribute adds, found by answering the same rows without it.

use std::collections::HashMap;

use serde::Serialize;

use crate::digest::digest;
use crate::{Attribute, Detail, Label, Problem, Snapshot, Value};

/// About how many answers are spent on all the attributes together.
const ANSWERS: usize = 10_000;
/// With fewer rows than this for each attribute, nothing is said.
const FEWEST_ROWS: usize = 50;

#[derive(Clone, Debug, Serialize)]
pub struct Worth {
    pub attribute: Label,
    /// How much the share of wrong answers, or the mean error, rises without it.
    pub error_added: f64,
    /// The rise is within one standard error of none.
    pub adds_nothing: bool,
}

/// Takes problems with their true diagnoses. The most valuable attribute comes first.
pub(super) fn of_attributes(snapshot: &Snapshot, rows: &[(Problem, Value)]) -> Vec<Worth> {
    let attributes = snapshot.schema().attributes().iter();
    let compared: Vec<_> = attributes
        .filter(|a| a.weight > 0.0 && !a.must_match)
        .collect();
    let rows = in_turn(rows, ANSWERS / (compared.len() + 1));
    if compared.len() < 2 || rows.len() < FEWEST_ROWS {
        return Vec::new();
    }
    let error = |problem: &Problem, truth: &Value| {
        let answer = snapshot.solve(problem, Detail::NONE);
        let diagnosis = snapshot.schema().diagnosis();
        match (
            truth,
            answer.top().and_then(|top| top.solution.get(diagnosis)),
        ) {
            (Value::Number(truth), given) => Some((truth - given?.as_number()?).abs()),
            (truth, given) => Some(f64::from(given != Some(truth))),
        }
    };
    let with_all: Vec<_> = rows
        .iter()
        .map(|(problem, truth)| error(problem, truth))
        .collect();
    let worth = |attribute: &Attribute| {
        let rises = rows
            .iter()
            .zip(&with_all)
            .filter_map(|((problem, truth), before)| {
                Some(error(&problem.without(&[attribute]), truth)? - (*before)?)
            });
        let (sum, squares) = rises.fold((0.0, 0.0), |(sum, squares), rise| {
            (sum + rise, squares + rise * rise)
        });
        Worth {
            attribute: attribute.name.clone(),
            error_added: sum / rows.len() as f64,
            adds_nothing: sum <= f64::sqrt(squares),
        }
    };
    let mut worths: Vec<Worth> = compared.into_iter().map(worth).collect();
    worths.sort_by(|a, b| b.error_added.total_cmp(&a.error_added));
    worths
}

/// At most `most` rows, from each diagnosis in turn, so that what marks a rare one is seen to count.
fn in_turn(rows: &[(Problem, Value)], most: usize) -> Vec<&(Problem, Value)> {
    let mut places: Vec<usize> = (0..rows.len()).collect();
    places.sort_by_cached_key(digest);
    let mut taken = HashMap::<Option<&Label>, usize>::new();
    let turn = |place: usize| {
        let turn = taken.entry(rows[place].1.as_label()).or_default();
        *turn += 1;
        (*turn, &rows[place])
    };
    let mut turns: Vec<_> = places.into_iter().map(turn).collect();
    turns.sort_by_key(|&(turn, _)| turn);
    turns.into_iter().take(most).map(|(_, row)| row).collect()
}
