use std::num::NonZero;
use std::sync::Arc;
use std::{fmt, slice};

use jiff::Timestamp;
use prefetch_index::prefetch_index;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use strum::IntoStaticStr;

use crate::{Asset, Curation, Fate, Feedback, Import, Position, Problem, Solution, Verdict};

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
        /// Few rows have any, and a million cases should not pay for the room.
        remarks: Option<Box<Remarks>>,
    },
    Reported {
        feedback: Arc<Feedback>,
        position: Position,
    },
}

/// What an imported row says of its solution.
#[derive(Clone, Debug)]
pub struct Remarks {
    pub(crate) outcome: Option<Outcome>,
    /// The solution is wrong for the problem.
    pub(crate) rejected: bool,
    pub(crate) why: Option<Arc<str>>,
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
            Self::Imported { remarks, .. } => remarks.as_ref()?.outcome,
            Self::Reported { feedback, .. } => feedback.outcome,
        }
    }

    pub fn rejects(&self) -> bool {
        match self {
            Self::Imported { remarks, .. } => remarks.as_ref().is_some_and(|it| it.rejected),
            Self::Reported { feedback, .. } => feedback.verdict == Verdict::Reject,
        }
    }

    /// Why the remedy failed, if it did and the lesson says.
    fn failure(&self) -> Option<&str> {
        let why = match self {
            Self::Imported { remarks, .. } => remarks.as_ref()?.why.as_deref()?,
            Self::Reported { feedback, .. } => &feedback.note,
        };
        (self.outcome() == Some(Outcome::Failed) && !why.is_empty()).then_some(why)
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
    pub ruling: Option<(u32, NonZero<Position>)>,
    /// An evaluator gave this solution in place of another.
    pub corrected: bool,
}

impl Evidence {
    fn add(&mut self, lesson: &Lesson) {
        let verdict = lesson.feedback().map(|feedback| feedback.verdict);
        let precedence = match lesson {
            Lesson::Imported { .. } => None,
            Lesson::Reported { feedback, position } => {
                Some(feedback.rank).zip(NonZero::new(*position))
            }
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
    Archived { cover: CaseId, stretch: Stretch },
    /// Out of the index and out of learning, until it is reviewed or the suspicion lapses.
    Quarantined(Suspicion),
    /// An evaluator gave the same problem the solution of the case named.
    Superseded { by: CaseId },
    /// Every lesson that taught it was retracted.
    Retracted,
}

impl From<Fate> for State {
    fn from(fate: Fate) -> Self {
        match fate {
            Fate::Active => Self::Active,
            Fate::Archived { cover, stretch } => Self::Archived { cover, stretch },
            Fate::Quarantined(why) => Self::Quarantined(why),
        }
    }
}

/// How far an archived case lies from its cover, in [units](Self::UNIT) that outlast a model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stretch {
    /// The distance between them, against the usual one to the nearest case.
    pub distance: u32,
    /// What the cover's reach must grow by for the problems around this case to stay known.
    pub strangeness: u32,
}

impl Stretch {
    pub(crate) const UNIT: f32 = 1.0 / 16.0;
}

/// What a cover inherits from the archived cases that it answers for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Estate {
    /// The sum of their counts.
    pub weight: u64,
    /// Their median distance and their greatest strangeness.
    pub(crate) stretch: Stretch,
}

impl Estate {
    /// About how far a problem at this distance from the cover is from the nearest case covered.
    pub(crate) fn distance(self, distance: f32, usual: f32) -> f32 {
        let stretch = self.stretch.distance as f32 * Stretch::UNIT;
        (distance - stretch * usual).max(distance / (1.0 + stretch))
    }

    /// Shrunk so far that the problems covered, and those between them, are within reach.
    pub(crate) fn strangeness(self, strangeness: f32) -> f32 {
        strangeness / (1.0 + self.stretch.strangeness as f32 * Stretch::UNIT)
    }
}

/// Why a case is in quarantine. It is released if its witness falls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Suspicion {
    /// The cases around it say that its diagnosis was recorded wrongly.
    Noise { witness: CaseId },
    /// Evaluators have since given the problems around it another diagnosis.
    Stale { witness: CaseId },
    /// By its [`Reputation`].
    Misleading,
}

impl Suspicion {
    /// The nearest of the cases that speak against it.
    pub fn witness(self) -> Option<CaseId> {
        match self {
            Self::Noise { witness } | Self::Stale { witness } => Some(witness),
            Self::Misleading => None,
        }
    }
}

/// What evaluators made of the proposals that cited a case and took its diagnosis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reputation {
    pub helped: u32,
    pub misled: u32,
}

impl Reputation {
    /// Wrong answers are reported more readily than right ones, so a bare majority is not enough.
    pub fn is_bad(self) -> bool {
        self.misled >= 3 * (self.helped + 1)
    }
}

/// A problem, a solution, and every lesson that paired them.
// In this order, all that an answer reads is on the first two cache lines.
#[repr(C)]
#[derive(Clone, Debug)]
pub struct Case {
    pub id: CaseId,
    pub solution: Solution,
    evidence: Evidence,
    pub problem: Problem,
    pub state: State,
    pub reputation: Reputation,
    /// An operator's latest decision about it, and the position of that entry.
    pub curation: Option<Arc<(Position, Arc<Curation>)>>,
    lessons: SmallVec<[Lesson; 1]>,
    pub pinned: bool,
}

// With its reference counts it then takes 256 bytes. The allocator's next size is 320.
const _: () = assert!(size_of::<Case>() <= 240);

impl Case {
    pub(crate) fn new(id: CaseId, problem: Problem, solution: Solution) -> Self {
        Self {
            id,
            problem,
            solution,
            state: State::Active,
            reputation: Reputation::default(),
            pinned: false,
            curation: None,
            lessons: SmallVec::new(),
            evidence: Evidence::default(),
        }
    }

    /// Starts to fetch from memory what a vote reads, so that the voters arrive side by side.
    #[inline]
    pub(crate) fn prefetch(&self) {
        prefetch_index(slice::from_ref(&self.id), 0);
        prefetch_index(slice::from_ref(&self.problem), 0);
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

    #[inline]
    pub fn evidence(&self) -> Evidence {
        self.evidence
    }

    pub fn is_active(&self) -> bool {
        self.state == State::Active
    }

    /// Whether it is active, or set aside by maintenance only.
    pub fn stands(&self) -> bool {
        !matches!(self.state, State::Superseded { .. } | State::Retracted)
    }

    /// Pinned cases, corrections and warnings are never archived.
    pub(crate) fn is_indispensable(&self) -> bool {
        self.pinned || self.evidence.corrected || self.evidence.warns()
    }

    /// Whether an evaluator or an operator has spoken of it after `position`.
    pub(crate) fn revised_after(&self, position: Position) -> bool {
        let later = |lesson: &Lesson| matches!(lesson, Lesson::Reported { position: at, .. } if *at > position);
        self.lessons.iter().rev().any(later)
            || self.curation.as_ref().is_some_and(|last| last.0 > position)
    }

    /// Why the remedy last failed, where a lesson says.
    pub fn failure(&self) -> Option<&str> {
        if self.evidence.failed == 0 {
            return None;
        }
        self.lessons.iter().rev().find_map(Lesson::failure)
    }
}
