use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use strum::IntoStaticStr;

use crate::{Asset, Feedback, Import, Position, Problem, Solution, Verdict};

/// Cases are numbered from 0 in the order in which the journal first mentions them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct CaseId(pub u64);

impl CaseId {
    pub(crate) fn place(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for CaseId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What happened when the remedy was tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    Worked,
    Failed,
}

/// One occasion on which a case was taught: its provenance.
#[derive(Clone, Debug)]
pub enum Lesson {
    Imported {
        import: Arc<Import>,
        asset: Option<Asset>,
        time: Option<Timestamp>,
        outcome: Option<Outcome>,
        /// The imported row says that this solution is wrong for the problem.
        rejected: bool,
    },
    Reported {
        feedback: Arc<Feedback>,
        position: Position,
    },
}

impl Lesson {
    pub fn asset(&self) -> Option<&Asset> {
        match self {
            Self::Imported { asset, .. } => asset.as_ref(),
            Self::Reported { feedback, .. } => feedback.event.asset.as_ref(),
        }
    }

    /// When the problem occurred, by the device's clock.
    pub fn time(&self) -> Option<Timestamp> {
        match self {
            Self::Imported { time, .. } => *time,
            Self::Reported { feedback, .. } => feedback.event.time,
        }
    }

    pub fn outcome(&self) -> Option<Outcome> {
        match self {
            Self::Imported { outcome, .. } => *outcome,
            Self::Reported { feedback, .. } => feedback.outcome,
        }
    }

    pub fn rejects(&self) -> bool {
        match self {
            Self::Imported { rejected, .. } => *rejected,
            Self::Reported { feedback, .. } => feedback.verdict == Verdict::Reject,
        }
    }

    pub fn feedback(&self) -> Option<&Feedback> {
        match self {
            Self::Imported { .. } => None,
            Self::Reported { feedback, .. } => Some(feedback),
        }
    }
}

/// What a case's lessons add up to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Evidence {
    /// Lessons that gave this solution to this problem.
    pub count: u32,
    pub worked: u32,
    pub failed: u32,
    /// The lesson that takes precedence says that the solution is wrong.
    pub rejected: bool,
    /// The rank and position of the report that takes precedence, if an evaluator has spoken.
    pub ruling: Option<(u32, Position)>,
    /// An evaluator gave this solution in place of another.
    pub corrected: bool,
}

impl Evidence {
    fn add(&mut self, lesson: &Lesson) {
        let verdict = lesson.feedback().map(|feedback| feedback.verdict);
        let precedence = match lesson {
            Lesson::Imported { .. } => None,
            Lesson::Reported { feedback, position } => Some((feedback.rank, *position)),
        };
        if precedence >= self.ruling {
            (self.ruling, self.rejected) = (precedence, lesson.rejects());
        }
        self.corrected |= verdict == Some(Verdict::Correct);
        self.count += u32::from(!lesson.rejects());
        self.worked += u32::from(lesson.outcome() == Some(Outcome::Worked));
        self.failed += u32::from(lesson.outcome() == Some(Outcome::Failed));
    }

    /// Whether the case should be shown as a warning.
    pub fn warns(&self) -> bool {
        self.rejected || self.failed > 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// In the index.
    Active,
    /// Pruned, because the case named answers for it.
    Archived { cover: CaseId },
    /// An evaluator gave the same problem the solution of the case named.
    Superseded { by: CaseId },
    /// Every lesson that taught it was retracted.
    Retracted,
}

/// A problem, a solution, and every lesson that paired them.
#[derive(Clone, Debug)]
pub struct Case {
    pub id: CaseId,
    pub problem: Problem,
    pub solution: Solution,
    pub state: State,
    lessons: SmallVec<[Lesson; 1]>,
    evidence: Evidence,
}

impl Case {
    pub(crate) fn new(id: CaseId, problem: Problem, solution: Solution) -> Self {
        Self {
            id,
            problem,
            solution,
            state: State::Active,
            lessons: SmallVec::new(),
            evidence: Evidence::default(),
        }
    }

    pub(crate) fn teach(&mut self, lesson: Lesson) {
        self.evidence.add(&lesson);
        self.lessons.push(lesson);
    }

    /// Takes back the lessons that `retracted` picks, as if they had never been taught.
    pub(crate) fn forget(&mut self, retracted: impl Fn(&Lesson) -> bool) {
        self.evidence = Evidence::default();
        for lesson in std::mem::take(&mut self.lessons) {
            if !retracted(&lesson) {
                self.teach(lesson);
            }
        }
    }

    /// Oldest first.
    pub fn lessons(&self) -> &[Lesson] {
        &self.lessons
    }

    pub fn evidence(&self) -> Evidence {
        self.evidence
    }

    pub fn is_active(&self) -> bool {
        self.state == State::Active
    }

    /// Why the remedy last failed, where an evaluator said.
    pub fn failure(&self) -> Option<&str> {
        if self.evidence.failed == 0 {
            return None;
        }
        let mut reports = self.lessons.iter().rev().filter_map(Lesson::feedback);
        let failed = reports
            .find(|report| report.outcome == Some(Outcome::Failed) && !report.note.is_empty());
        failed.map(|report| report.note.as_str())
    }
}
