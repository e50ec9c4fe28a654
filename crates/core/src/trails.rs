use std::num::NonZeroUsize;
use std::sync::Arc;

use jiff::Timestamp;
use lru::LruCache;
use serde::{Deserialize, Serialize};

use crate::assets::{Assembly, Due, Tags};
use crate::similarity::Running;
use crate::{Asset, Event, Label, Reading, Schema, Snapshot, Window};

/// The window and the latest tags of each asset in one source of events: a file or a partition.
pub struct Trails {
    trails: LruCache<Asset, Trail>,
    assembly: Option<Assembly>,
}

/// What is kept of an asset, and checkpointed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Log {
    /// In order of arrival, so that one event from a wrong clock displaces no other.
    window: Window,
    tags: Option<Box<Tags>>,
}

impl Log {
    /// The place in its source of the asset's last event.
    pub fn sequence(&self) -> Option<u64> {
        let reading = self.window.newest_first().next();
        let message = self.tags.as_ref().map(|tags| tags.sequence);
        message.max(reading.map(|reading| reading.sequence))
    }
}

/// What became of an event.
#[derive(Debug)]
pub struct Followed {
    /// Whether it is to be answered. If not, its values wait for a trigger.
    pub is_due: bool,
    /// The asset that was forgotten to make room for the event's.
    pub forgotten: Option<Asset>,
}

#[derive(Default)]
struct Trail {
    log: Log,
    /// The last time in the log, as long as its times are in order.
    ordered_until: Option<Timestamp>,
    disordered: bool,
    running: Running,
}

impl Trail {
    fn advance(&mut self, reading: Reading, capacity: usize) -> Window {
        self.disordered |= reading.time.is_some() && reading.time < self.ordered_until;
        self.ordered_until = reading.time.or(self.ordered_until);
        self.log.window.push(reading, capacity);
        if !self.disordered {
            return self.log.window.clone();
        }
        self.survey();
        self.running = Running::default();
        self.log.window.in_order_of_time()
    }

    fn survey(&mut self) {
        let times = || {
            self.log
                .window
                .newest_first()
                .filter_map(|reading| reading.time)
        };
        (self.ordered_until, self.disordered) = (
            times().next(),
            !times().is_sorted_by(|later, earlier| later >= earlier),
        );
    }
}

impl Trails {
    /// Follows at most `assets`, forgetting the one that has been silent longest.
    pub fn new(assets: NonZeroUsize, assembly: Option<Assembly>) -> Self {
        Self {
            trails: LruCache::sparse(assets),
            assembly,
        }
    }

    /// For whole events that are all in memory anyway.
    pub fn unbounded() -> Self {
        Self::new(NonZeroUsize::MAX, None)
    }

    /// Joins the event to its asset's other tags, and gives it its window. `sequence` is the
    /// event's place in the source.
    pub fn follow(&mut self, snapshot: &Snapshot, event: &mut Event, sequence: u64) -> Followed {
        let (due, mut forgotten) = self.assemble(snapshot.schema(), event, sequence);
        if due.is_reading() {
            forgotten = self.observe(snapshot, event, sequence).or(forgotten);
        }
        Followed {
            is_due: matches!(due, Due::Diagnosis | Due::Complaint),
            forgotten,
        }
    }

    /// Advances the asset of a whole event and gives the event its window. Returns the asset that
    /// was forgotten to make room, if any.
    pub fn observe(
        &mut self,
        snapshot: &Snapshot,
        event: &mut Event,
        sequence: u64,
    ) -> Option<Asset> {
        let spec = snapshot.schema().window?;
        let forgotten = self.advance(event, sequence, spec.readings);
        let running = &mut self.trails.peek_mut(event.asset.as_ref()?)?.running;
        let signals = &snapshot.model().space.features.signals;
        let window = &mut event.problem.window;
        window.summary = Some(Arc::new(running.follow(window, signals, spec.duration)));
        forgotten
    }

    /// The assets that cannot be diagnosed yet, each with the tags that it has never sent.
    pub fn incomplete<'a>(
        &'a self,
        schema: &'a Schema,
    ) -> impl Iterator<Item = (&'a Asset, Vec<&'a Label>)> {
        self.trails.iter().filter_map(move |(asset, trail)| {
            let (assembly, tags) = (self.assembly.as_ref()?, trail.log.tags.as_ref()?);
            let awaited: Vec<_> = assembly.awaited(schema, tags).collect();
            (!awaited.is_empty()).then_some((asset, awaited))
        })
    }

    /// What to checkpoint for an asset.
    pub fn log(&self, asset: &Asset) -> Option<&Log> {
        self.trails.peek(asset).map(|trail| &trail.log)
    }

    /// Takes up a log that was checkpointed.
    pub fn restore(&mut self, asset: Asset, log: Log) -> Option<Asset> {
        let mut trail = Trail {
            log,
            ..Trail::default()
        };
        trail.survey();
        let replaced = self.trails.push(asset.clone(), trail);
        replaced.map(|(old, _)| old).filter(|old| *old != asset)
    }

    /// Like [`Self::follow`], for a history that no model has seen. Returns whether the event is
    /// now a whole reading.
    pub(crate) fn replay(
        &mut self,
        schema: &Arc<Schema>,
        event: &mut Event,
        sequence: u64,
    ) -> bool {
        let is_reading = self.assemble(schema, event, sequence).0.is_reading();
        if let Some(spec) = schema.window.filter(|_| is_reading) {
            self.advance(event, sequence, spec.readings);
        }
        is_reading
    }

    pub(crate) fn advance(
        &mut self,
        event: &mut Event,
        sequence: u64,
        capacity: usize,
    ) -> Option<Asset> {
        let asset = event.asset.as_ref()?;
        let reading = Reading::of(event, sequence);
        let forgotten = self.admit(asset);
        event.problem.window = self.trails.get_mut(asset)?.advance(reading, capacity);
        forgotten
    }

    fn assemble(
        &mut self,
        schema: &Arc<Schema>,
        event: &mut Event,
        sequence: u64,
    ) -> (Due, Option<Asset>) {
        let mut forgotten = None;
        if let Some(asset) = event.asset.as_ref().filter(|_| self.assembly.is_some()) {
            forgotten = self.admit(asset);
        }
        let Some(assembly) = &mut self.assembly else {
            return (Due::Diagnosis, None);
        };
        let trail = (event.asset.as_ref()).and_then(|asset| self.trails.get_mut(asset));
        let tags = match trail {
            Some(trail) => trail.log.tags.get_or_insert_default(),
            // Events without an asset share nothing.
            None => &mut Tags::default(),
        };
        (assembly.take(schema, tags, event, sequence), forgotten)
    }

    /// Makes room for an asset that is new.
    fn admit(&mut self, asset: &Asset) -> Option<Asset> {
        match self.trails.contains(asset) {
            true => None,
            false => self.restore(asset.clone(), Log::default()),
        }
    }
}
