//! Making cases out of a historian's readings and a maintenance system's work orders.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use super::{Assembly, AssetKey, Diagnoses, Period, Unmatched, WorkOrder};
use crate::{Event, Row, Schema, Solution, Trails};

pub struct Join<'a> {
    pub schema: &'a Arc<Schema>,
    pub diagnoses: &'a Diagnoses,
    /// For a historian that writes one tag a row.
    pub assembly: Option<Assembly>,
    /// How long before its report a fault is taken to have been there.
    pub before: Duration,
    /// How many readings become cases for one order.
    pub readings: NonZeroUsize,
    /// Readings this far from every order of their asset are normal.
    pub normal_beyond: Option<Duration>,
}

#[derive(Debug, Default)]
pub struct Joined {
    pub faults: Vec<Row>,
    pub normal: Vec<Row>,
    /// With the line of each order.
    pub unmatched: Vec<(u64, Unmatched)>,
}

/// An asset's whole readings, oldest first.
type History = Vec<(Timestamp, Event)>;

impl Join<'_> {
    /// Events without an asset or a time are left out.
    pub fn run(&self, events: Vec<Event>, orders: &[WorkOrder]) -> Joined {
        let histories = self.histories(events);
        let mut joined = Joined::default();
        let periods = WorkOrder::periods(orders, self.before, std::iter::empty());
        for (order, period) in orders.iter().zip(periods) {
            match self.cases(order, period, histories.get(&AssetKey::new(&order.asset))) {
                Ok(rows) => joined.faults.extend(rows),
                Err(why) => joined.unmatched.push((order.line, why)),
            }
        }
        joined.normal = self.normal(&histories, orders).unwrap_or_default();
        joined
    }

    /// The readings as the stream would have seen them: assembled, and with their windows.
    fn histories(&self, mut events: Vec<Event>) -> HashMap<AssetKey, History> {
        events.sort_by_key(|event| event.time);
        let mut trails = Trails::new(NonZeroUsize::MAX, self.assembly.clone());
        let mut histories = HashMap::<_, History>::new();
        for (sequence, mut event) in (0..).zip(events) {
            let (Some(asset), Some(time)) = (&event.asset, event.time) else {
                continue;
            };
            let history = histories.entry(AssetKey::new(asset)).or_default();
            let is_whole = trails.replay(self.schema, &mut event, sequence);
            if is_whole && (self.schema.attributes().iter()).any(|known| event.problem.has(known)) {
                // The tags of one scan share a time, and the last of them completes it.
                history.pop_if(|(then, last)| (*then, &last.asset) == (time, &event.asset));
                history.push((time, event));
            }
        }
        histories
    }

    /// The last readings of the period.
    fn cases(
        &self,
        order: &WorkOrder,
        period: Period,
        history: Option<&History>,
    ) -> Result<Vec<Row>, Unmatched> {
        let solution = self.diagnoses.translate(self.schema, &order.solution)?;
        let history = history.ok_or_else(|| Unmatched::UnknownAsset(order.asset.clone()))?;
        let within = &history[history.partition_point(|&(time, _)| time < period.from)
            ..history.partition_point(|&(time, _)| time <= period.to)];
        if within.is_empty() {
            return Err(Unmatched::NoReadings(period));
        }
        let events = || within.iter().rev().map(|(_, event)| event);
        // Two assets may differ in nothing but letter case.
        let spelled_alike = |event: &Event| event.asset.as_ref() == Some(&order.asset);
        let exact = events().any(spelled_alike);
        let own = events().filter(|event| !exact || spelled_alike(event));
        let case = |event: &Event| Row {
            outcome: order.outcome,
            ..Row::new(event.clone(), solution.clone())
        };
        Ok(own.take(self.readings.get()).map(case).collect())
    }

    /// Readings far from any order, spread evenly: as many in each span of `before` as an order
    /// gets. An absence of orders means nothing outside the time that they cover, nor for an
    /// asset that has none, which may only go by another name.
    fn normal(
        &self,
        histories: &HashMap<AssetKey, History>,
        orders: &[WorkOrder],
    ) -> Option<Vec<Row>> {
        let (beyond, normal) = (self.normal_beyond?, self.diagnoses.normal.first()?);
        let reported = || orders.iter().map(|order| order.reported);
        let covered = reported().min()?..=reported().max()?;
        let mut doubtful = HashMap::<_, Vec<RangeInclusive<_>>>::new();
        for order in orders {
            let until = order.end().max(order.reported).checked_add(beyond);
            let span = order.period(beyond).from..=until.unwrap_or(Timestamp::MAX);
            let key = AssetKey::new(&order.asset);
            doubtful.entry(key).or_default().push(span);
        }
        let solution = Solution::default().with(self.schema.diagnosis(), normal.clone());
        let step = (self.before.as_nanos() / self.readings.get() as u128).max(1) as i128;
        let mut rows = Vec::new();
        for (key, spans) in doubtful {
            let mut sample: Vec<_> = histories.get(&key).into_iter().flatten().collect();
            sample.dedup_by_key(|(time, _)| time.as_nanosecond().div_euclid(step));
            for (time, event) in sample {
                if covered.contains(time) && !spans.iter().any(|span| span.contains(time)) {
                    rows.push(Row::new(event.clone(), solution.clone()));
                }
            }
        }
        rows.sort_by_key(|row| (row.event.time, row.event.asset.clone()));
        Some(rows)
    }
}
