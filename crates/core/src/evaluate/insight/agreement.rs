//! What evaluators have made of the proposals that they reported on.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::{Feedback, Label, Snapshot, Status, Value, Verdict};

const HOUR: i64 = 3_600;
const DAY: i64 = 24 * HOUR;
/// In seconds. The shortest is taken that needs no more than [`MOST_PERIODS`].
const PERIODS: [i64; 7] = [60, 600, HOUR, 6 * HOUR, DAY, 7 * DAY, 30 * DAY];
const MOST_PERIODS: i64 = 48;

pub struct Agreement<'a> {
    /// By the Unix second at which each begins.
    pub periods: BTreeMap<i64, Period>,
    pub period_seconds: i64,
    /// Commonest first. Empty where the diagnosis is a number.
    pub confusion: Vec<(Mixup<'a>, usize)>,
}

#[derive(Default)]
pub struct Period {
    /// Reports on solved proposals.
    pub judged: usize,
    pub agreed: usize,
    pub unsolved: usize,
    /// Of a number: the sum of the errors, and how many there were.
    errors: (f64, usize),
}

impl Period {
    pub fn mean_error(&self) -> Option<f64> {
        let (sum, count) = self.errors;
        (count > 0).then(|| sum / count as f64)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mixup<'a> {
    /// `None` where no solution was offered.
    pub proposed: Option<&'a Label>,
    /// `None` for a rejection.
    pub reported: Option<&'a Label>,
}

/// Over the reports on proposals that were received from `since` on, and not retracted.
pub fn agreement(snapshot: &Snapshot, since: Timestamp) -> Agreement<'_> {
    let (schema, diagnosis) = (snapshot.schema(), snapshot.schema().diagnosis());
    let standing = snapshot
        .learned_after(0)
        .filter(|learned| learned.retraction.is_none());
    let reports: Vec<&Feedback> = standing
        .map(|learned| &*learned.feedback)
        .filter(|report| report.proposed.is_some() && report.received >= since)
        .collect();
    let seconds = || reports.iter().map(|report| report.received.as_second());
    let span = seconds().max().unwrap_or(0) - seconds().min().unwrap_or(0);
    let [.., longest] = PERIODS;
    let fitting = PERIODS
        .into_iter()
        .find(|length| span < length * MOST_PERIODS);
    let period_seconds = fitting.unwrap_or(longest);

    let mut periods = BTreeMap::<i64, Period>::new();
    let mut confusion = BTreeMap::<Mixup, usize>::new();
    for report in reports {
        let second = report.received.as_second();
        let period = periods
            .entry(second - second.rem_euclid(period_seconds))
            .or_default();
        let solved = report
            .proposed
            .as_ref()
            .filter(|proposed| proposed.status == Status::Solved);
        let proposed = solved.and_then(|solved| solved.solution.as_ref()?.get(diagnosis));
        let reported = report
            .solution
            .get(diagnosis)
            .filter(|_| report.verdict != Verdict::Reject);
        match solved {
            Some(_) => {
                period.judged += 1;
                period.agreed += usize::from(report.agrees(schema) == Some(true));
            }
            None => period.unsolved += 1,
        }
        if let (Some(Value::Number(a)), Some(Value::Number(b))) = (proposed, reported) {
            period.errors = (period.errors.0 + (a - b).abs(), period.errors.1 + 1);
        }
        if let Some(Value::Label(_)) = report.solution.get(diagnosis) {
            let [proposed, reported] = [proposed, reported].map(|value| value?.as_label());
            *confusion.entry(Mixup { proposed, reported }).or_default() += 1;
        }
    }
    let mut confusion: Vec<_> = confusion.into_iter().collect();
    confusion.sort_by_key(|&(_, reports)| Reverse(reports));
    Agreement {
        periods,
        period_seconds,
        confusion,
    }
}
