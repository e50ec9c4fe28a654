//! An asset's latest raw readings, shared between the windows that overlap.

use std::cmp::Reverse;
use std::fmt;
use std::iter::successors;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::similarity::Summary;
use crate::{Event, Kind, Label, Schema, Value};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reading {
    /// The reading's place in its source: a Kafka offset or a row number.
    pub sequence: u64,
    #[serde(with = "jiff::fmt::serde::timestamp::nanosecond::optional")]
    pub time: Option<Timestamp>,
    /// By attribute slot, with NaN for a gap. Shorter if attributes were added since.
    pub numbers: Arc<[f64]>,
}

impl Reading {
    pub fn of(event: &Event, sequence: u64) -> Self {
        Self {
            sequence,
            time: event.time,
            numbers: event.problem.numbers().clone(),
        }
    }

    /// The numbers and booleans that the reading has, by name.
    pub fn values<'a>(
        &'a self,
        schema: &'a Schema,
    ) -> impl Iterator<Item = (&'a Label, Value)> + Clone {
        schema.attributes().iter().filter_map(|attribute| {
            let number = *self.numbers.get(attribute.slot()).filter(|n| !n.is_nan())?;
            match attribute.kind {
                Kind::Number => Some((&attribute.name, Value::Number(number))),
                Kind::Boolean => Some((&attribute.name, Value::Boolean(number != 0.0))),
                _ => None,
            }
        })
    }

    /// Whether `earlier` is known to be no more than `duration` before this reading.
    pub(crate) fn is_within(&self, duration: Option<Duration>, earlier: &Self) -> bool {
        duration.is_none_or(|duration| {
            let times = self.time.zip(earlier.time);
            times.is_some_and(|(now, then)| now.duration_since(then).unsigned_abs() <= duration)
        })
    }
}

struct Link {
    reading: Reading,
    /// How many links the chain has, counting from this one back.
    depth: usize,
    earlier: Option<Arc<Link>>,
}

/// A persistent queue of readings: pushing and cloning take constant time.
///
/// Readings form chains that point backwards. A chain is cut when it is as long as the window,
/// so a window spans at most two chains and keeps nothing older alive.
#[derive(Clone, Default)]
pub struct Window {
    current: Option<Arc<Link>>,
    previous: Option<Arc<Link>>,
    len: usize,
    /// Saves a pass over the readings where a trail kept running sums. It is never stored.
    pub(crate) summary: Option<Arc<Summary>>,
}

impl Window {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &Reading> {
        [&self.current, &self.previous]
            .into_iter()
            .flat_map(|head| successors(head.as_deref(), |link| link.earlier.as_deref()))
            .map(|link| &link.reading)
            .take(self.len)
    }

    /// The readings before the current one, oldest first.
    pub fn earlier(&self) -> Vec<&Reading> {
        let mut earlier: Vec<_> = self.newest_first().skip(1).collect();
        earlier.reverse();
        earlier
    }

    /// Adds a reading and keeps at most `capacity`.
    ///
    /// Readings from the same place in the source or later are dropped, which undoes a redelivery.
    pub fn push(&mut self, reading: Reading, capacity: usize) {
        let precedes = |old: &Reading| old.sequence < reading.sequence;
        if self
            .current
            .as_ref()
            .is_some_and(|link| !precedes(&link.reading))
        {
            *self = Self::from_newest_first(
                self.newest_first()
                    .filter(|old| precedes(old))
                    .cloned()
                    .collect(),
            );
        }
        self.append(reading, capacity);
    }

    /// The window that the last reading to arrive should have: it only looks backwards in time.
    #[must_use]
    pub fn in_order_of_time(&self) -> Self {
        let now = self.newest_first().next().and_then(|last| last.time);
        let past = self
            .newest_first()
            .filter(|reading| now.is_none() || reading.time <= now);
        let mut readings: Vec<Reading> = past.cloned().collect();
        if readings.iter().all(|reading| reading.time.is_some()) {
            readings.sort_by_key(|reading| Reverse(reading.time));
        }
        Self::from_newest_first(readings)
    }

    /// Whether this is `earlier` with one more reading, and perhaps without its oldest.
    pub fn continues(&self, earlier: &Self) -> bool {
        let mut shared = self.newest_first().skip(1).zip(earlier.newest_first());
        (2..=earlier.len + 1).contains(&self.len)
            && shared.all(|(ours, theirs)| std::ptr::eq(ours, theirs))
    }

    fn append(&mut self, reading: Reading, capacity: usize) {
        if self.current.as_ref().is_some_and(|l| l.depth >= capacity) {
            self.previous = self.current.take();
        }
        let earlier = self.current.take();
        self.current = Some(Arc::new(Link {
            reading,
            depth: earlier.as_ref().map_or(0, |link| link.depth) + 1,
            earlier,
        }));
        self.summary = None;
        self.len = capacity.min(self.len + 1);
    }

    pub(crate) fn from_newest_first(readings: Vec<Reading>) -> Self {
        let mut window = Self::default();
        for reading in readings.into_iter().rev() {
            window.append(reading, usize::MAX);
        }
        window
    }
}

impl fmt::Debug for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.newest_first()).finish()
    }
}

impl Serialize for Window {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let readings: Vec<_> = self.newest_first().collect();
        readings.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Window {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(Self::from_newest_first)
    }
}
