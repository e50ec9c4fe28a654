//! Folding an asset's repeated proposals into one incident.

use std::num::{NonZeroU32, NonZeroUsize};
use std::time::Duration;

use jiff::Timestamp;
use lru::LruCache;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use super::{Diagnoses, are_apart};
use crate::{Answer, Asset, Position, Schema, Solution, Status};

/// How much of a solution an incident repeats, so that it always fits in a message.
const SOLUTION_BYTES: usize = 64 << 10;

/// When incidents open, change and close. Each count is of proposals in a row.
#[derive(Clone, Debug)]
pub struct Folding {
    pub open_after: NonZeroU32,
    pub change_after: NonZeroU32,
    pub close_after: NonZeroU32,
    /// An incident with no alarm for this long is over.
    pub quiet: Duration,
    pub diagnoses: Diagnoses,
}

/// A proposal, as far as incidents go.
pub struct Sighting<'a> {
    pub id: u128,
    pub reference: &'a str,
    pub position: Position,
    pub asset: &'a Asset,
    /// The event's, if it is credible.
    pub time: Option<Timestamp>,
    pub answer: &'a Answer,
}

/// The proposal that stands for an incident: the one to review, and to give feedback on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub proposal: u128,
    pub reference: String,
    pub position: Position,
    pub status: Status,
    /// Only when solved.
    pub solution: Option<Solution>,
    pub confidence: f32,
}

/// The last thing that happened to an incident.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Stage {
    /// There have not been enough alarms to open it, and nobody has been told.
    Suspected,
    Opened,
    Changed,
    Closed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Closure {
    /// The asset was diagnosed as normal.
    Normal,
    /// The alarms stopped.
    Quiet,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Incident {
    /// That of its first proposal, so it is the same on redelivery.
    pub id: u128,
    pub asset: Asset,
    pub stage: Stage,
    pub closure: Option<Closure>,
    pub finding: Finding,
    /// How many alarms it stands for.
    pub proposals: u64,
    pub first: Option<Timestamp>,
    pub last: Option<Timestamp>,
    /// What the latest alarms have said instead, and how many of them.
    dissent: Option<(Finding, u32)>,
    normal_in_a_row: u32,
}

impl Sighting<'_> {
    fn solution(&self) -> Option<&Solution> {
        self.answer.solution().map(|top| &top.solution)
    }

    fn finding(&self, schema: &Schema) -> Finding {
        let abridged = |whole: &Solution| {
            let mut bytes = 0;
            let kept = whole.entries(schema).filter(|&(field, value)| {
                bytes += value.to_string().len();
                bytes <= SOLUTION_BYTES || field == schema.diagnosis()
            });
            kept.fold(Solution::default(), |all, (field, value)| {
                all.with(field, value.clone())
            })
        };
        Finding {
            proposal: self.id,
            reference: self.reference.into(),
            position: self.position,
            status: self.answer.status,
            solution: self.solution().map(abridged),
            confidence: self.answer.top().map_or(0.0, |top| top.confidence),
        }
    }

    fn repeats(&self, finding: &Finding, schema: &Schema) -> bool {
        match self.solution().zip(finding.solution.as_ref()) {
            Some((ours, theirs)) => ours.agrees_on(theirs, schema.diagnosis()),
            None => self.answer.status == finding.status,
        }
    }
}

impl Incident {
    pub fn is_open(&self) -> bool {
        matches!(self.stage, Stage::Opened | Stage::Changed)
    }

    #[must_use]
    pub fn closed(self, why: Closure) -> Self {
        Self {
            stage: Stage::Closed,
            closure: Some(why),
            ..self
        }
    }

    fn suspect(schema: &Schema, sighting: &Sighting) -> Self {
        Self {
            id: sighting.id,
            asset: sighting.asset.clone(),
            stage: Stage::Suspected,
            closure: None,
            finding: sighting.finding(schema),
            proposals: 0,
            first: None,
            last: None,
            dissent: None,
            normal_in_a_row: 0,
        }
    }

    /// Counts an alarm, and returns whether that opened or changed the incident.
    fn alarm(&mut self, folding: &Folding, schema: &Schema, sighting: &Sighting) -> bool {
        self.proposals += 1;
        self.normal_in_a_row = 0;
        self.first = self.first.or(sighting.time);
        self.last = self.last.max(sighting.time);
        if self.stage == Stage::Suspected {
            if self.proposals >= folding.open_after.get().into() {
                (self.stage, self.finding) = (Stage::Opened, sighting.finding(schema));
            }
            return self.is_open();
        }
        let in_a_row = match self.dissent.take() {
            _ if sighting.repeats(&self.finding, schema) => return false,
            Some((other, count)) if sighting.repeats(&other, schema) => count + 1,
            _ => 1,
        };
        if in_a_row < folding.change_after.get() {
            self.dissent = Some((sighting.finding(schema), in_a_row));
            return false;
        }
        (self.stage, self.finding) = (Stage::Changed, sighting.finding(schema));
        true
    }

    /// Counts a normal diagnosis, and returns whether that ends the incident.
    fn calm(&mut self, folding: &Folding) -> bool {
        self.dissent = None;
        self.normal_in_a_row += 1;
        !self.is_open() || self.normal_in_a_row >= folding.close_after.get()
    }

    fn has_lapsed(&self, folding: &Folding, now: Option<Timestamp>) -> bool {
        now > self.last && are_apart(now, self.last, folding.quiet)
    }
}

/// The current incident of each asset in one partition.
pub struct Incidents {
    folding: Folding,
    current: LruCache<Asset, Incident>,
}

impl Incidents {
    /// Follows at most `assets`, forgetting the one that has been silent longest.
    pub fn new(folding: Folding, assets: NonZeroUsize) -> Self {
        Self {
            folding,
            current: LruCache::sparse(assets),
        }
    }

    /// Folds in a proposal, and adds to `news` each incident as it opens, changes or closes.
    /// Returns the asset that was forgotten to make room, if any.
    pub fn fold(
        &mut self,
        schema: &Schema,
        sighting: &Sighting,
        news: &mut Vec<Incident>,
    ) -> Option<Asset> {
        let (folding, asset) = (&self.folding, sighting.asset);
        let (status, top) = (sighting.answer.status, sighting.solution());
        let is_alarm = folding.diagnoses.is_alarm(schema, status, top);
        let closure = self.current.get_mut(asset).and_then(|incident| {
            if incident.has_lapsed(folding, sighting.time) {
                return Some(Closure::Quiet);
            }
            (is_alarm == Some(false) && incident.calm(folding)).then_some(Closure::Normal)
        });
        if let Some(closure) = closure
            && let Some(ended) = self.current.pop(asset).filter(Incident::is_open)
        {
            news.push(ended.closed(closure));
        }
        if is_alarm != Some(true) {
            return None;
        }
        let mut forgotten = None;
        if !self.current.contains(asset) {
            forgotten = self.restore(Incident::suspect(schema, sighting));
        }
        let incident = self.current.get_mut(asset)?;
        if incident.alarm(&self.folding, schema, sighting) {
            news.push(incident.clone());
        }
        forgotten
    }

    /// What to checkpoint for an asset.
    pub fn of(&self, asset: &Asset) -> Option<&Incident> {
        self.current.peek(asset)
    }

    /// Takes up the incident of an asset that has none, and returns the asset that made room.
    pub fn restore(&mut self, incident: Incident) -> Option<Asset> {
        let forgotten = self.current.push(incident.asset.clone(), incident);
        forgotten.map(|(asset, _)| asset)
    }
}
