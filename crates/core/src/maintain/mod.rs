//! Planning which cases to archive and which to quarantine. `docs/maintenance.md` explains how.
//!
//! Every pass judges every standing case afresh, those already set aside too, so that repeated
//! passes cannot wear a region away and a new model gets covers that suit it.

mod competence;
mod condense;
mod noise;
mod rehearse;
mod safety;
mod tally;

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;

use self::competence::Survey;
use self::condense::Level;
use self::rehearse::Rehearsal;
pub use self::rehearse::{Effect, Quality};
use self::safety::Safety;
pub use self::tally::{Removal, Tally};
use crate::digest::digest;
use crate::learn::{self, Fold};
use crate::reuse::support;
use crate::{Case, CaseId, Entry, Fate, Move, Position, Snapshot, State, Suspicion};

/// The most cases that are surveyed together. No exact index keeps a search logarithmic in many
/// dimensions, so a larger base is dealt into batches, and its cost grows with their number.
const BATCH: usize = 50_000;
/// Fewer new cases than this slow nothing down, and can wait for the schedule.
const LEAST_GROWTH: usize = 1_000;

/// The usual [`Policy::grace`].
pub const GRACE: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Clone, Copy, Debug)]
pub struct Policy {
    pub now: Timestamp,
    /// How long a correction is safe from quarantine, and a restored case from any removal.
    pub grace: Duration,
    /// Pruning goes as far as this needs, even at a cost in accuracy.
    pub max_active: Option<usize>,
    /// Unset, a plan only checks that archived cases are still covered, as after a new model.
    pub removes: bool,
}

impl Policy {
    pub fn at(now: Timestamp) -> Self {
        Self {
            now,
            grace: GRACE,
            max_active: None,
            removes: true,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub based_on: Position,
    /// In order of id.
    pub moves: Vec<Move>,
    whole: bool,
    at: Timestamp,
    pub tally: Tally,
    /// The share of the cases, those in quarantine aside, that another case solves.
    pub competence: Option<f64>,
    /// Absent where there were too few cases to hold some out.
    pub effect: Option<Effect>,
}

impl Plan {
    pub fn entry(self) -> Entry {
        Entry::Prune {
            based_on: self.based_on,
            moves: self.moves,
            whole: self.whole,
            at: self.at,
        }
    }
}

/// A plan that was applied.
#[derive(Clone, Copy, Debug)]
pub struct Past {
    pub position: Position,
    pub at: Timestamp,
    pub tally: Tally,
    /// How many cases it left active.
    pub active: usize,
}

/// The position that the latest pass was planned at, and how many cases it left active.
#[derive(Clone, Copy, Default)]
pub(crate) struct LastPass {
    pub based_on: Position,
    pub active: usize,
}

/// Whether a pass should not wait for its schedule: the active cases have grown by the share
/// `growth` or past the cap, or the last pass judged them under an earlier model.
pub fn due(snapshot: &Snapshot, growth: f64, max_active: Option<usize>) -> bool {
    let (before, active) = (snapshot.last_pass.active, snapshot.active_count());
    let added = active.saturating_sub(before);
    // Where the last pass could not get below the cap, another at once would do no better.
    let capped =
        max_active.is_some_and(|most| active > most && (before <= most || added > before / 20));
    capped
        || added >= LEAST_GROWTH.max((growth * before as f64) as usize)
        || (snapshot.archived_count() > 0 || active >= LEAST_GROWTH) && has_new_model(snapshot)
}

fn has_new_model(snapshot: &Snapshot) -> bool {
    let live = snapshot.models().next_back();
    live.is_some_and(|(version, _)| *version > snapshot.last_pass.based_on)
}

type Suspects = BTreeMap<CaseId, Suspicion>;

/// What the steps of one pass share.
struct Pass<'a> {
    snapshot: &'a Snapshot,
    safety: Safety<'a>,
    /// Called between small pieces of work, so that the caller can rest.
    pace: &'a dyn Fn(),
}

/// The same snapshot and policy give the same plan. `pace` is called often, and may block.
pub fn plan(snapshot: &Snapshot, policy: Policy, pace: &dyn Fn()) -> Plan {
    let standing: Vec<&Case> = (snapshot.cases().map(|case| &**case))
        .filter(|case| case.stands())
        .collect();
    let pass = Pass {
        snapshot,
        safety: Safety::new(snapshot, policy, &standing),
        pace,
    };
    let mut suspects = Suspects::new();
    let mut rehearsal = None;
    if policy.removes {
        let mut teachers = standing.clone();
        teachers.retain(|case| support(snapshot.schema(), case) > 0.0);
        let folds = learn::refit(snapshot, &teachers).inspect(|_| pace());
        let folds: Vec<Fold> = folds.collect();
        suspects = noise::suspects(&pass, &folds, &teachers);
        rehearsal = Rehearsal::new(&pass, &folds, &mut suspects);
    }
    let mut level = match &rehearsal {
        Some(rehearsal) => rehearsal.boldest_harmless(),
        None => (!policy.removes).then_some(Level::RECHECK),
    };
    let afresh = has_new_model(snapshot);
    let (mut fates, mut competence) = pass.decide(&standing, &suspects, level, afresh);

    let active = |fates: &[Move]| fates.iter().filter(|step| step.to == Fate::Active).count();
    while policy.max_active.is_some_and(|most| active(&fates) > most)
        && let Some(bolder) = Level::after(level).filter(|_| policy.removes)
    {
        level = Some(bolder);
        (fates, competence) = pass.decide(&standing, &suspects, level, true);
    }

    let state = |step: &Move| snapshot.cases[step.case.place()].state;
    fates.retain(|step| match (state(step), step.to) {
        // A cover that already reaches far enough is not worth a place in the journal.
        (
            State::Archived { cover, stretch },
            Fate::Archived {
                cover: to,
                stretch: needed,
            },
        ) => cover != to || stretch.strangeness < needed.strangeness || afresh && stretch != needed,
        (state, to) => state != to.into(),
    });
    Plan {
        based_on: snapshot.position(),
        tally: Tally::of(fates.iter().map(|step| (state(step), step.to.into()))),
        moves: fates,
        whole: policy.removes,
        at: policy.now,
        competence,
        effect: rehearsal.map(|rehearsal| rehearsal.effect(level)),
    }
}

impl Pass<'_> {
    /// The fate of every case in order of id, and their competence. Unless `afresh`, present covers stay.
    fn decide(
        &self,
        standing: &[&Case],
        noise: &Suspects,
        level: Option<Level>,
        afresh: bool,
    ) -> (Vec<Move>, Option<f64>) {
        let (snapshot, safety) = (self.snapshot, &self.safety);
        let suspicion = |case: &Case| match case.state {
            State::Quarantined(why) if !safety.policy.removes => Some(why),
            _ if case.reputation.is_bad() && safety.may_quarantine(case) => {
                Some(Suspicion::Misleading)
            }
            _ => noise.get(&case.id).copied(),
        };
        let mut batches = vec![Vec::new(); standing.len().div_ceil(BATCH)];
        let mut fates = Vec::with_capacity(standing.len());
        let mut give = |case: &Case, to| fates.push(Move { case: case.id, to });
        let count = batches.len() as u128;
        for &case in standing {
            match suspicion(case) {
                Some(why) => give(case, Fate::Quarantined(why)),
                None => batches[(digest(&case.id) % count) as usize].push(case),
            }
        }
        let (mut solved, mut surveyed) = (0, 0);
        for batch in batches {
            let survey = Survey::new(self, snapshot.model().clone(), batch);
            let stays = |case: &Case| {
                !safety.may_archive(case)
                    || case.is_active() && !safety.policy.removes
                    || !afresh && snapshot.estate(case.id).weight > 0
            };
            let fates = survey.condense(level, stays);
            for (member, fate) in survey.members.iter().zip(fates) {
                give(member.case, fate);
                solved += usize::from(member.reachability > 0);
            }
            surveyed += survey.members.len();
        }
        fates.sort_unstable_by_key(|step| step.case);
        safety.spare_the_last(&mut fates);
        (
            fates,
            (surveyed > 0).then(|| solved as f64 / surveyed as f64),
        )
    }
}
