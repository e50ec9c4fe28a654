//! Scoring answers against known solutions.

mod confusion;
mod display;
pub mod insight;
mod report;
mod worth;

use std::collections::VecDeque;
use std::sync::Arc;

use jiff::Timestamp;

pub(crate) use self::confusion::Confusion;
use self::report::Scorer;
pub use self::report::{Bin, Class, Classes, Numbers, Report};
pub use self::worth::Worth;
use crate::{
    Answer, Candidate, CaseBase, Detail, Entry, Feedback, Row, Schema, Snapshot, Trails, Value,
    Verdict, learn, revise,
};

/// How sparse and late the feedback of an online evaluation is, in rows.
#[derive(Clone, Copy, Debug)]
pub struct Online {
    /// The truth of one row in this many is reported. With 0, none is.
    pub feedback_every: usize,
    /// A report arrives just before the row that is this many later.
    pub feedback_delay: usize,
    /// The first rows, which are answered and learned from but not scored.
    pub skip: usize,
}

/// Answers each row and scores the top candidate. `tick` is called after each row.
pub fn holdout(snapshot: &Snapshot, rows: Vec<Row>, mut tick: impl FnMut()) -> Report {
    let mut scorer = Scorer::new(snapshot);
    let (mut trails, mut scored) = (Trails::unbounded(), Vec::new());
    for (sequence, mut row) in (0..).zip(in_order(rows)) {
        trails.observe(snapshot, &mut row.event, sequence);
        if let Some(truth) = truth(snapshot.schema(), &row) {
            scorer.add(truth, &snapshot.answer(&row.event, Detail::NONE));
            let truth = truth.clone();
            scored.push((row.event.problem, truth));
        }
        tick();
    }
    Report {
        attributes: worth::of_attributes(snapshot, &scored),
        ..scorer.report()
    }
}

/// Answers each row, then revises, retains and relearns as the service would. It works on the
/// case base that it is given, in memory.
pub fn online(mut base: CaseBase, rows: Vec<Row>, plan: Online, mut tick: impl FnMut()) -> Report {
    let mut snapshot = base.snapshot();
    let mut scorer = Scorer::new(&snapshot);
    let mut trails = Trails::unbounded();
    let mut pending = VecDeque::<(usize, Feedback)>::new();
    let mut tried = 0;
    for (number, mut row) in in_order(rows).into_iter().enumerate() {
        while pending
            .front()
            .is_some_and(|(sent, _)| number - sent >= plan.feedback_delay)
            && let Some((_, feedback)) = pending.pop_front()
        {
            scorer.learn(&feedback.solution);
            snapshot = retain(&mut base, feedback, &mut tried);
        }
        trails.observe(&snapshot, &mut row.event, number as u64);
        if let Some(truth) = truth(snapshot.schema(), &row) {
            let answer = snapshot.answer(&row.event, Detail::NONE);
            if number >= plan.skip {
                scorer.add(truth, &answer);
            }
            if number.checked_rem(plan.feedback_every) == Some(0) {
                pending.extend(
                    review(&snapshot, number, row, &answer).map(|feedback| (number, feedback)),
                );
            }
        }
        tick();
    }
    scorer.report()
}

/// Exports often come newest first, but windows look backwards.
fn in_order(mut rows: Vec<Row>) -> Vec<Row> {
    Row::sort_by_time(&mut rows);
    rows
}

fn truth<'a>(schema: &Schema, row: &'a Row) -> Option<&'a Value> {
    row.solution
        .get(schema.diagnosis())
        .filter(|_| !row.rejected)
}

/// What an evaluator who knows the row's solution reports on the answer.
fn review(snapshot: &Snapshot, number: usize, mut row: Row, answer: &Answer) -> Option<Feedback> {
    let schema = snapshot.schema();
    let agrees = |top: &Candidate| {
        row.solution
            .entries(schema)
            .all(|(field, value)| top.solution.get(field) == Some(value))
    };
    let verdict = match answer.solution().is_some_and(agrees) {
        true => Verdict::Confirm,
        false => Verdict::Correct,
    };
    let proposed = answer.proposed(number as u128);
    row.event.problem.window.summary = None;
    Some(Feedback {
        evaluator: format!("evaluation at {}", snapshot.position()),
        id: number.to_string(),
        rank: 0,
        fingerprint: 0,
        received: row.event.time.unwrap_or(Timestamp::UNIX_EPOCH),
        verdict,
        outcome: row.outcome,
        note: String::new(),
        solution: revise::subject(schema, verdict, Some(&proposed), row.solution).ok()?,
        event: row.event,
        proposed: Some(proposed),
    })
}

/// Applies the feedback, and a better model if one is due and found.
fn retain(base: &mut CaseBase, feedback: Feedback, tried: &mut usize) -> Snapshot {
    // As in service, an entry that is refused changes nothing.
    _ = base.apply(Entry::Feedback(Arc::new(feedback)));
    base.settle();
    let snapshot = base.snapshot();
    if !learn::due(&snapshot, *tried) {
        return snapshot;
    }
    *tried = snapshot.cases().len();
    if let Some(model) = learn::learn(&snapshot) {
        _ = base.apply(Entry::Model {
            based_on: snapshot.position(),
            model: Arc::new(model),
        });
    }
    base.snapshot()
}
