//! The latest proposals, and those that await a report, for people to look through.
//!
//! They are kept in memory, without their windows, and only so many a second. So however fast the
//! stream runs, this costs it one lock a batch and a bounded number of copies.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;
use precedent_core::{Asset, Label, Position, Snapshot, Solution, Status, Value, Window};
use precedent_formats::output::Proposal;

const LATEST: usize = 2_000;
const REVIEWS: usize = 2_000;
/// Solved proposals have this allowance, and the others have it again, so routine crowds out no doubt.
const KEPT_A_SECOND: usize = 500;

pub(crate) struct Noted {
    pub proposal: Proposal,
    pub issued: Timestamp,
}

/// Why a report is wanted, most instructive first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Doubt {
    Unknown,
    Ambiguous,
    Disputed,
    Routine,
}

/// The proposals that gave one asset the same answer.
#[derive(Clone)]
pub(crate) struct Review {
    pub doubt: Doubt,
    pub latest: Arc<Noted>,
    pub proposals: u64,
    pub since: Timestamp,
}

/// What the proposals of one review share.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Matter {
    Asset(Asset, std::mem::Discriminant<Status>, Option<Label>),
    /// Events without an asset have nothing to do with each other.
    Proposal(u128),
}

impl Matter {
    fn of(id: u128, asset: Option<&Asset>, status: Status, diagnosis: Option<&Value>) -> Self {
        // Short of a solution, the top candidate may flicker from one event to the next.
        let diagnosis = diagnosis
            .and_then(Value::as_label)
            .filter(|_| status == Status::Solved);
        match asset {
            Some(asset) => Self::Asset(
                asset.clone(),
                std::mem::discriminant(&status),
                diagnosis.cloned(),
            ),
            None => Self::Proposal(id),
        }
    }
}

/// How many more may be kept: of the doubtful, and of the solved.
#[derive(Clone, Copy, Default)]
pub(crate) struct Allowance([usize; 2]);

impl Allowance {
    pub fn take(&mut self, status: Status) -> bool {
        let left = &mut self.0[usize::from(status == Status::Solved)];
        left.checked_sub(1).inspect(|less| *left = *less).is_some()
    }
}

#[derive(Default)]
pub(crate) struct Recent(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    latest: VecDeque<Arc<Noted>>,
    reviews: HashMap<Matter, Review>,
    second: i64,
    allowance: Allowance,
    skipped: u64,
}

impl Recent {
    /// How many more proposals could be kept in this second.
    pub fn allowance(&self, now: Timestamp) -> Allowance {
        let kept = &mut *self.0.lock();
        if kept.second != now.as_second() {
            (kept.second, kept.allowance) = (now.as_second(), Allowance([KEPT_A_SECOND; 2]));
        }
        kept.allowance
    }

    /// Takes some of the `issued` proposals: at least those that the allowance had room for.
    pub fn note(&self, proposals: &[Proposal], issued: usize, now: Timestamp) {
        let kept = &mut *self.0.lock();
        kept.skipped += issued as u64;
        for proposal in proposals {
            if kept.allowance.take(proposal.answer.status) {
                kept.skipped -= 1;
                kept.keep(proposal.clone(), now);
            }
        }
    }

    /// Newest first.
    pub fn latest(&self) -> Vec<Arc<Noted>> {
        self.0.lock().latest.iter().rev().cloned().collect()
    }

    pub fn skipped(&self) -> u64 {
        self.0.lock().skipped
    }

    /// The reviews that no report has settled: by doubt, then the doubt that stands for most events,
    /// then the least confident. Retracting a report brings its review back.
    pub fn queue(&self, snapshot: &Snapshot) -> Vec<Review> {
        let mut open = self.0.lock().reviews.clone();
        let asked_at = |review: &Review| review.latest.proposal.position;
        let earliest = open.values().map(asked_at).min().unwrap_or(Position::MAX);
        let diagnosis = snapshot.schema().diagnosis();
        for learned in snapshot.learned_after(earliest) {
            let report = &learned.feedback;
            let (Some(proposed), None) = (&report.proposed, &learned.retraction) else {
                continue;
            };
            let offered = proposed
                .solution
                .as_ref()
                .and_then(|top| top.get(diagnosis));
            let matter = Matter::of(
                proposed.id,
                report.event.asset.as_ref(),
                proposed.status,
                offered,
            );
            // An answer that was given again after the lesson is not settled by it.
            if open
                .get(&matter)
                .is_some_and(|review| asked_at(review) < learned.position)
            {
                open.remove(&matter);
            }
        }
        let mut queue: Vec<Review> = open.into_values().collect();
        queue.sort_by_cached_key(|review| {
            let proposal = &review.latest.proposal;
            let confidence = proposal.answer.top().map_or(0.0, |top| top.confidence);
            let events = (review.doubt != Doubt::Routine).then_some(review.proposals);
            // The bits of positive numbers are in the same order as the numbers.
            (
                review.doubt,
                Reverse(events),
                confidence.to_bits(),
                proposal.id,
            )
        });
        queue
    }
}

impl Kept {
    fn keep(&mut self, mut proposal: Proposal, issued: Timestamp) {
        proposal.event.problem.window = Window::default();
        let noted = Arc::new(Noted { proposal, issued });
        if self.latest.len() == LATEST {
            self.latest.pop_front();
        }
        self.latest.push_back(noted.clone());

        let Proposal {
            id,
            event,
            answer,
            schema,
            ..
        } = &noted.proposal;
        let Some(doubt) = doubt(&noted.proposal) else {
            return;
        };
        let offered = answer
            .top()
            .and_then(|top| top.solution.get(schema.diagnosis()));
        let matter = Matter::of(*id, event.asset.as_ref(), answer.status, offered);
        let earlier = self.reviews.get(&matter);
        let (before, since) =
            earlier.map_or((0, issued), |review| (review.proposals, review.since));
        let review = Review {
            doubt,
            latest: noted,
            proposals: before + 1,
            since,
        };
        self.reviews.insert(matter, review);
        if self.reviews.len() > REVIEWS {
            self.make_room();
        }
    }

    /// Drops the least instructive and oldest, a good many at a time so that it is seldom needed.
    fn make_room(&mut self) {
        let mut all: Vec<_> = self.reviews.drain().collect();
        let room = REVIEWS * 3 / 4;
        all.select_nth_unstable_by_key(room, |(_, review)| {
            (review.doubt, Reverse(review.latest.issued))
        });
        self.reviews.extend(all.into_iter().take(room));
    }
}

/// `None` where a report could teach nothing, or could not be made.
fn doubt(proposal: &Proposal) -> Option<Doubt> {
    let (answer, diagnosis) = (&proposal.answer, proposal.schema.diagnosis());
    let offered = |solution: &Solution| {
        answer
            .top()
            .is_some_and(|top| top.solution.agrees_on(solution, diagnosis))
    };
    match answer.status {
        _ if proposal.reference.is_empty() => None,
        Status::InsufficientData => None,
        Status::Unknown => Some(Doubt::Unknown),
        Status::Ambiguous => Some(Doubt::Ambiguous),
        Status::Withheld => Some(Doubt::Disputed),
        Status::Solved
            if answer
                .warnings
                .iter()
                .any(|cited| offered(&cited.case.solution)) =>
        {
            Some(Doubt::Disputed)
        }
        Status::Solved => Some(Doubt::Routine),
    }
}
