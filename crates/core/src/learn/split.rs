//! Holding cases out, such that no near copy of one stays behind to give its answer away.

use std::collections::HashMap;

use super::sample::{Example, balanced};
use crate::{Asset, Case, CaseId, Label, Lesson, Reading, Schema};

pub(super) const FOLDS: usize = 4;
/// The most cases that are answered in one split.
const MOST_HELD: usize = 3_000;
/// The same under measures, where an answer may take a look at every case.
const MOST_HELD_MEASURED: usize = 500;

/// All in order of id.
pub(super) struct Split<'a> {
    pub fitted: Vec<Example<'a>>,
    pub held: Vec<Example<'a>>,
    /// Set when each held case is answered from all that came before it, as in service.
    pub past: Option<Past<'a>>,
}

/// Gives each fold a quarter of each class. Cases that follow an asset or a clock are held out in
/// blocks of time, and those whose windows share readings with a block are left out of the fit.
pub(super) fn folds<'a>(schema: &Schema, examples: &[Example<'a>]) -> Vec<Split<'a>> {
    let follows = |example: &Example| {
        let first = example.case.lessons().first();
        first.is_some_and(|lesson| lesson.asset().is_some() || lesson.time().is_some())
    };
    let in_blocks = examples.iter().any(follows);
    let mut classes = HashMap::<Option<&Label>, Vec<usize>>::new();
    for (place, example) in examples.iter().enumerate() {
        classes.entry(example.class()).or_default().push(place);
    }
    let mut folds = vec![0; examples.len()];
    for members in classes.values() {
        // The offset keeps the smallest classes from all falling into one fold.
        let offset = members[0] % FOLDS;
        for (rank, &place) in members.iter().enumerate() {
            folds[place] = match in_blocks {
                true => (rank * FOLDS + offset) / members.len(),
                false => (rank + offset) % FOLDS,
            };
        }
    }
    let split = |fold: usize| {
        let members = |held: bool| {
            examples
                .iter()
                .zip(&folds)
                .filter(move |(_, of)| (**of == fold) == held)
        };
        let held: Vec<Example> = members(true).map(|(example, _)| *example).collect();
        Split {
            fitted: apart(schema, members(false).map(|(example, _)| *example), &held),
            held: balanced(held, most_held(schema)),
            past: None,
        }
    };
    let splits = (0..FOLDS).map(split);
    splits
        .filter(|split| !split.fitted.is_empty() && !split.held.is_empty())
        .collect()
}

/// Fits on the older cases and holds out the newest third.
pub(super) fn forward<'a>(schema: &Schema, examples: &[Example<'a>]) -> Option<Split<'a>> {
    let (older, newer) = examples.split_at(examples.len() * 2 / 3);
    let fitted = apart(schema, older.iter().copied(), newer);
    (!fitted.is_empty()).then(|| Split {
        fitted,
        held: balanced(newer.to_vec(), most_held(schema)),
        past: Some(Past::new(schema, examples)),
    })
}

fn most_held(schema: &Schema) -> usize {
    match schema.has_measures() {
        true => MOST_HELD_MEASURED,
        false => MOST_HELD,
    }
}

/// The examples whose windows share no reading with one that is held out.
fn apart<'a>(
    schema: &Schema,
    examples: impl Iterator<Item = Example<'a>>,
    held: &[Example],
) -> Vec<Example<'a>> {
    let mut spans = HashMap::<Option<&Asset>, Vec<Span>>::new();
    for example in held {
        spans
            .entry(asset(example.case))
            .or_default()
            .extend(span(schema, example.case));
    }
    spans
        .values_mut()
        .for_each(|spans| spans.sort_unstable_by_key(|&(_, end)| end));
    let overlaps = |case: &Case| {
        let ((start, end), spans) = (span(schema, case)?, spans.get(&asset(case))?);
        let &(next, _) = spans.get(spans.partition_point(|&(_, end)| end < start))?;
        Some(next <= end)
    };
    examples
        .filter(|example| overlaps(example.case) != Some(true))
        .collect()
}

/// Which cases were there to answer a held one.
pub(super) struct Past<'a> {
    pub examples: Vec<Example<'a>>,
    /// For each case, the first of its asset's cases that would give its answer away: one that
    /// shares readings with it, or belongs to the same unbroken spell of one diagnosis.
    pub spells: HashMap<CaseId, CaseId>,
}

impl<'a> Past<'a> {
    fn new(schema: &Schema, examples: &[Example<'a>]) -> Self {
        let mut histories = HashMap::<Option<&Asset>, Vec<(Example, Option<Span>)>>::new();
        let mut spells = HashMap::new();
        for example in examples {
            let history = histories.entry(asset(example.case)).or_default();
            let span = span(schema, example.case);
            let shared = history.iter().rev().take_while(|(_, other)| {
                span.zip(*other)
                    .is_some_and(|((start, end), (_, other))| (start..=end).contains(&other))
            });
            let mut first = shared
                .last()
                .map_or(example.case.id, |(other, _)| other.case.id);
            if let Some((last, _)) = history.last()
                && example
                    .class()
                    .is_some_and(|class| last.class() == Some(class))
            {
                first = first.min(spells[&last.case.id]);
            }
            spells.insert(example.case.id, first);
            history.push((*example, span));
        }
        Self {
            examples: examples.to_vec(),
            spells,
        }
    }

    /// Tells whether another case may answer `held`.
    pub fn before(&self, held: &Case) -> impl Fn(&Case) -> bool {
        let spell = self.spells[&held.id];
        move |other| other.id < spell || other.id < held.id && asset(other) != asset(held)
    }
}

fn asset(case: &Case) -> Option<&Asset> {
    case.lessons().first().and_then(Lesson::asset)
}

/// When a window's first and last readings were taken.
type Span = (i128, i128);

fn span(schema: &Schema, case: &Case) -> Option<Span> {
    let when = |reading: &Reading| {
        reading
            .time
            .map_or(reading.sequence.into(), |time| time.as_nanosecond())
    };
    let duration = schema.window?.duration;
    let newest = case.problem.window.newest_first().next()?;
    let summarised = case
        .problem
        .window
        .newest_first()
        .take_while(|reading| newest.is_within(duration, reading));
    Some((when(summarised.last().unwrap_or(newest)), when(newest)))
}
