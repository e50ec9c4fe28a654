//! Finding the event that a report on an asset and a range of time is about.

use std::collections::HashMap;
use std::fmt;

use jiff::Timestamp;

use super::Diagnoses;
use crate::revise::Proposed;
use crate::{Asset, Event, Label, Schema};

/// An asset's name as people type it: letter case and spaces make no difference.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AssetKey(Label);

impl AssetKey {
    pub fn new(name: &str) -> Self {
        Self(match name.contains(char::is_whitespace) {
            true => Label::new(&name.split_whitespace().collect::<String>()),
            false => Label::new(name),
        })
    }
}

/// When an asset had a fault. Both ends count.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Period {
    pub asset: Asset,
    pub from: Timestamp,
    pub to: Timestamp,
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "`{}` from {:.0} to {:.0}",
            self.asset, self.from, self.to
        )
    }
}

/// Picks one proposal for each period, out of any number that are offered in any order.
pub struct Search<'a> {
    schema: &'a Schema,
    diagnoses: &'a Diagnoses,
    periods: &'a [Period],
    by_asset: HashMap<AssetKey, Vec<usize>>,
    leads: Vec<Lead>,
}

#[derive(Default)]
struct Lead {
    best: Option<(Rank, Event, Proposed)>,
    /// The asset's latest event, within the period or not.
    seen_until: Option<Timestamp>,
}

/// The greatest is chosen. What the report says plays no part, or it would favour the proposals
/// that were right.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// Should two assets differ in nothing but letter case.
    spelled_alike: bool,
    /// A call may ask about readings that never occurred.
    is_streamed: bool,
    /// A range may run past the repair, and the readings after it are healthy.
    is_alarm: bool,
    time: Timestamp,
    id: u128,
}

impl<'a> Search<'a> {
    pub fn new(schema: &'a Schema, diagnoses: &'a Diagnoses, periods: &'a [Period]) -> Self {
        let mut by_asset = HashMap::<_, Vec<_>>::new();
        for (place, period) in periods.iter().enumerate() {
            let key = AssetKey::new(&period.asset);
            by_asset.entry(key).or_default().push(place);
        }
        Self {
            schema,
            diagnoses,
            periods,
            by_asset,
            leads: periods.iter().map(|_| Lead::default()).collect(),
        }
    }

    /// An event without a time is taken to be from when it was `issued`.
    pub fn offer(&mut self, event: &Event, proposed: &Proposed, issued: Timestamp) {
        let Some(asset) = &event.asset else { return };
        let Some(places) = self.by_asset.get(&AssetKey::new(asset)) else {
            return;
        };
        let (schema, time) = (self.schema, event.time.unwrap_or(issued));
        let has_values = schema.attributes().iter().any(|a| event.problem.has(a));
        let top = proposed.solution.as_ref();
        let is_alarm = self.diagnoses.is_alarm(schema, proposed.status, top) == Some(true);
        for &place in places {
            let (period, lead) = (&self.periods[place], &mut self.leads[place]);
            // A clock that runs ahead must not end the search.
            lead.seen_until = lead
                .seen_until
                .max(Some(time).filter(|&time| time <= issued));
            let rank = Rank {
                spelled_alike: *asset == period.asset,
                is_streamed: proposed.is_streamed(),
                is_alarm,
                time,
                id: proposed.id,
            };
            let is_better = lead.best.as_ref().is_none_or(|(best, ..)| rank > *best);
            if has_values && is_better && (period.from..=period.to).contains(&time) {
                lead.best = Some((rank, event.clone(), proposed.clone()));
            }
        }
    }

    /// Whether every period has a proposal, and its asset's events have moved on past it.
    pub fn is_settled(&self) -> bool {
        let mut leads = self.leads.iter().zip(self.periods);
        leads.all(|(lead, period)| lead.best.is_some() && lead.seen_until > Some(period.to))
    }

    /// For each period, in order.
    pub fn finish(self) -> impl Iterator<Item = Option<(Event, Proposed)>> + use<> {
        let best = self.leads.into_iter().map(|lead| lead.best);
        best.map(|best| best.map(|(_, event, proposed)| (event, proposed)))
    }
}
