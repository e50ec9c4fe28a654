//! Revise: what an evaluator's report on a proposal teaches.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::{EnumIter, IntoStaticStr};

use crate::plan::Progress;
use crate::{CaseId, Event, Label, Outcome, Schema, Solution, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, EnumIter, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    /// The proposed solution was right.
    Confirm,
    /// Another solution was right.
    Correct,
    /// The proposed solution was wrong, and the right one is not known.
    Reject,
}

/// What was proposed, as far as revising and auditing need it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proposed {
    pub id: u128,
    pub status: Status,
    /// The top candidate, whether or not it was offered as the solution.
    pub solution: Option<Solution>,
    pub cited: Vec<CaseId>,
    pub plan: Option<Box<Progress>>,
}

impl Proposed {
    /// Where a UUID has its version. A call's id is of version 4, which leaves this bit clear.
    const STREAMED: u128 = 8 << 76;

    /// The id of a proposal on the stream, from a hash of its event's origin.
    pub fn streamed_id(origin: u128) -> u128 {
        origin | Self::STREAMED
    }

    pub fn is_streamed(&self) -> bool {
        self.id & Self::STREAMED != 0
    }
}

/// One report, kept whole in the journal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Feedback {
    pub evaluator: String,
    /// For one problem, a higher rank overrules a lower.
    pub rank: u32,
    /// Unique among this evaluator's reports.
    pub id: String,
    /// A digest of the report as it was sent, which tells a retry from a reused id.
    pub fingerprint: u128,
    pub received: Timestamp,
    pub verdict: Verdict,
    pub outcome: Option<Outcome>,
    /// Free text; for a failed remedy, why it failed.
    pub note: String,
    pub event: Event,
    /// The solution that the verdict and outcome are about.
    pub solution: Solution,
    /// Absent when the report brought its own problem.
    pub proposed: Option<Proposed>,
}

impl Feedback {
    /// Whether the proposal's diagnosis was right, if there was one.
    pub fn agrees(&self, schema: &Schema) -> Option<bool> {
        let proposed = self.proposed.as_ref()?.solution.as_ref()?;
        let same = proposed.agrees_on(&self.solution, schema.diagnosis());
        Some(same && self.verdict != Verdict::Reject)
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ReviseError {
    #[error("only a solved proposal can be confirmed; send a correction with the right solution")]
    NotSolved,
    #[error("the proposal had no candidate to reject; send a correction with the right solution")]
    NothingToReject,
    #[error("needs a value for `{0}`")]
    NoDiagnosis(Label),
    #[error("differs from the proposal in `{0}`; to change it, send a correction")]
    Differs(Label),
}

/// The solution that a report is about, from what was proposed and what the evaluator `stated`.
pub fn subject(
    schema: &Schema,
    verdict: Verdict,
    proposed: Option<&Proposed>,
    stated: Solution,
) -> Result<Solution, ReviseError> {
    let diagnosis = schema.diagnosis();
    let solved = proposed.filter(|proposed| proposed.status == Status::Solved);
    let mut solution = match (verdict, proposed) {
        (_, None) => stated,
        (Verdict::Correct, _) => match solved.and_then(|solved| solved.solution.as_ref()) {
            Some(offered) => amend(schema, offered, stated),
            None => stated,
        },
        (Verdict::Confirm, _) if solved.is_none() => return Err(ReviseError::NotSolved),
        (Verdict::Confirm | Verdict::Reject, Some(proposed)) => {
            let offered = proposed
                .solution
                .clone()
                .ok_or(ReviseError::NothingToReject)?;
            let mut fields = stated.entries(schema).map(|(field, _)| field);
            if let Some(field) = fields.find(|field| !offered.agrees_on(&stated, field)) {
                return Err(ReviseError::Differs(field.name.clone()));
            }
            offered
        }
    };
    if verdict == Verdict::Correct
        && let Some((field, steps)) = proposed.and_then(|proposed| proposed.plan_of_problem(schema))
        && solution.get(field).is_none()
    {
        solution.set(field, steps);
    }
    match solution.get(diagnosis) {
        Some(_) => Ok(solution),
        None => Err(ReviseError::NoDiagnosis(diagnosis.name.clone())),
    }
}

/// Fields that a correction leaves out keep their proposed values, unless it changes the
/// diagnosis: the old remedy was for the old diagnosis.
fn amend(schema: &Schema, offered: &Solution, stated: Solution) -> Solution {
    let diagnosis = schema.diagnosis();
    let rediagnosed = stated.get(diagnosis).is_some() && !stated.agrees_on(offered, diagnosis);
    if rediagnosed || stated.is_empty() {
        return stated;
    }
    let changes = stated.entries(schema);
    changes.fold(offered.clone(), |all, (field, value)| {
        all.with(field, value.clone())
    })
}
