//! What the reasoner says about one problem.

use std::sync::Arc;

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use strum::{EnumIter, IntoStaticStr};

use crate::adaptation::{Adapted, Step};
use crate::plan::{Plan, Progress};
use crate::revise::Proposed;
use crate::{Case, Label, Schema, Solution, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, EnumIter, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Solved,
    /// Similar cases disagree.
    Ambiguous,
    /// No case is similar enough.
    Unknown,
    /// The problem lacks too many values to be compared.
    InsufficientData,
    /// A critic refused the solution, or it could not be adapted or checked.
    Withheld,
}

/// How much of the reasoning an answer shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Detail {
    pub cases: usize,
    pub reasons: usize,
    /// Whether to look for the nearest case with another solution.
    pub contrast: bool,
    /// Whether to cite cases that differ from each other, rather than the nearest.
    pub diverse: bool,
}

impl Detail {
    /// Only the status and candidates.
    pub const NONE: Self = Self::brief(0, 0);
    /// Every case that voted and every attribute.
    pub const FULL: Self = Self {
        cases: usize::MAX,
        reasons: usize::MAX,
        contrast: true,
        diverse: false,
    };

    pub const fn brief(cases: usize, reasons: usize) -> Self {
        Self {
            cases,
            reasons,
            contrast: false,
            diverse: false,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    pub solution: Solution,
    pub confidence: f32,
    /// Where a numeric diagnosis is expected to lie.
    pub interval: Option<[f64; 2]>,
}

#[derive(Clone, Debug)]
pub struct Cited {
    pub case: Arc<Case>,
    pub similarity: f32,
}

/// Which view of an attribute a reason is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Aspect {
    /// The current value.
    Reading,
    Mean,
    Deviation,
    /// The change from one reading to the next, by least squares.
    Trend,
    /// The current value less what the other attributes predict for it.
    Residual,
    ResidualMean,
    ResidualDeviation,
}

impl Aspect {
    pub(crate) fn is_residual(self) -> bool {
        matches!(
            self,
            Self::Residual | Self::ResidualMean | Self::ResidualDeviation
        )
    }
}

/// One attribute's share of the similarity between the problem and a case.
#[derive(Clone, Debug, PartialEq)]
pub struct Reason {
    pub attribute: Label,
    pub aspect: Aspect,
    pub value: Option<Value>,
    pub case_value: Option<Value>,
    pub contribution: f32,
}

impl Reason {
    /// What was compared, such as "deviation of xmv_10 over the last 20 readings".
    pub fn describe(&self, schema: &Schema) -> String {
        let name = &self.attribute;
        let subject = match self.aspect.is_residual() {
            true => format!("{name}'s departure from what the other readings predict"),
            false => name.to_string(),
        };
        let summary = match self.aspect {
            Aspect::Reading | Aspect::Residual => return subject,
            Aspect::Mean | Aspect::ResidualMean => "mean",
            Aspect::Deviation | Aspect::ResidualDeviation => "deviation",
            Aspect::Trend => "trend",
        };
        let duration = schema.window.and_then(|window| window.duration);
        let span = match duration.and_then(|duration| SignedDuration::try_from(duration).ok()) {
            Some(duration) => format!("{duration:#}"),
            None => format!(
                "{} readings",
                schema.window.map_or(1, |window| window.readings)
            ),
        };
        format!("{summary} of {subject} over the last {span}")
    }
}

/// The nearest case with another diagnosis, and what separates the problem from it.
#[derive(Clone, Debug)]
pub struct Contrast {
    pub case: Cited,
    /// Each contribution is how much more the attribute gives the best case than this one.
    pub differences: Vec<Reason>,
}

#[derive(Clone, Debug)]
pub struct Answer {
    pub status: Status,
    /// Best first. Empty only when no case could be compared.
    pub candidates: Vec<Candidate>,
    /// The nearest case that backs the top candidate, then the others, nearest first.
    pub cases: Vec<Cited>,
    /// Retrieved cases whose solution failed or was rejected.
    pub warnings: Vec<Cited>,
    /// Why the first of `cases` is similar, most telling first.
    pub reasons: Vec<Reason>,
    pub contrast: Option<Contrast>,
    /// How far the problem is from every case. Above 1 it is unknown.
    pub novelty: Option<f32>,
    /// For insufficient data, the attributes that were expected.
    pub expected: Vec<Label>,
    /// When undecided, the missing attribute that would best tell the candidates apart.
    pub ask: Option<Label>,
    /// Absent unless rules, critics or pieces are configured.
    pub adapted: Option<Box<Adapted>>,
}

impl Answer {
    pub(crate) fn empty(status: Status) -> Self {
        Self {
            status,
            candidates: Vec::new(),
            cases: Vec::new(),
            warnings: Vec::new(),
            reasons: Vec::new(),
            contrast: None,
            novelty: None,
            expected: Vec::new(),
            ask: None,
            adapted: None,
        }
    }

    pub fn top(&self) -> Option<&Candidate> {
        self.candidates.first()
    }

    /// The top candidate, but only when solved, so that nobody acts on a guess.
    pub fn solution(&self) -> Option<&Candidate> {
        self.top().filter(|_| self.status == Status::Solved)
    }

    pub fn trace(&self) -> &[Step] {
        self.adapted.as_ref().map_or(&[], |adapted| &adapted.trace)
    }

    /// Why the solution is withheld, if it is.
    pub fn withheld(&self) -> Option<&str> {
        self.adapted.as_ref()?.withheld.as_deref()
    }

    pub fn plan(&self) -> Option<&Plan> {
        self.adapted.as_ref()?.plan.as_ref()
    }

    /// What must be remembered to take feedback on this answer.
    pub fn proposed(&self, id: u128) -> Proposed {
        Proposed {
            id,
            status: self.status,
            solution: self.top().map(|top| top.solution.clone()),
            cited: self.cases.iter().map(|cited| cited.case.id).collect(),
            plan: self.plan().map(|plan| Box::new(Progress::of(plan))),
        }
    }
}
