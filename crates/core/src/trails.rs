use std::num::NonZeroUsize;
use std::sync::Arc;

use jiff::Timestamp;
use lru::LruCache;

use crate::similarity::Running;
use crate::{Asset, Event, Reading, Snapshot, Window};

/// The window of each asset in one source of events: a file, a call or a Kafka partition.
pub struct Trails {
    windows: LruCache<Asset, Trail>,
}

#[derive(Default)]
struct Trail {
    /// In order of arrival, so that one event from a wrong clock displaces no other.
    log: Window,
    /// The last time in the log, as long as its times are in order.
    ordered_until: Option<Timestamp>,
    disordered: bool,
    running: Running,
}

impl Trail {
    fn advance(&mut self, reading: Reading, capacity: usize) -> Window {
        self.disordered |= reading.time.is_some() && reading.time < self.ordered_until;
        self.ordered_until = reading.time.or(self.ordered_until);
        self.log.push(reading, capacity);
        if !self.disordered {
            return self.log.clone();
        }
        self.survey();
        self.running = Running::default();
        self.log.in_order_of_time()
    }

    fn survey(&mut self) {
        let times = || self.log.newest_first().filter_map(|reading| reading.time);
        (self.ordered_until, self.disordered) = (
            times().next(),
            !times().is_sorted_by(|later, earlier| later >= earlier),
        );
    }
}

impl Trails {
    /// Follows at most `assets`, forgetting the one that has been silent longest.
    pub fn new(assets: NonZeroUsize) -> Self {
        Self {
            windows: LruCache::sparse(assets),
        }
    }

    /// For a source whose events are all in memory anyway.
    pub fn unbounded() -> Self {
        Self::new(NonZeroUsize::MAX)
    }

    /// Advances the event's asset and gives the event its window. `sequence` is the event's
    /// place in the source. Returns the asset that was forgotten to make room, if any.
    pub fn observe(
        &mut self,
        snapshot: &Snapshot,
        event: &mut Event,
        sequence: u64,
    ) -> Option<Asset> {
        let spec = snapshot.schema().window?;
        let forgotten = self.advance(event, sequence, spec.readings);
        let running = &mut self.windows.peek_mut(event.asset.as_ref()?)?.running;
        let signals = &snapshot.model().space.features.signals;
        let window = &mut event.problem.window;
        window.summary = Some(Arc::new(running.follow(window, signals, spec.duration)));
        forgotten
    }

    /// What to checkpoint for an asset.
    pub fn log(&self, asset: &Asset) -> Option<&Window> {
        self.windows.peek(asset).map(|trail| &trail.log)
    }

    /// Takes up a log that was checkpointed.
    pub fn restore(&mut self, asset: Asset, log: Window) -> Option<Asset> {
        let mut trail = Trail {
            log,
            ..Trail::default()
        };
        trail.survey();
        let replaced = self.windows.push(asset.clone(), trail);
        replaced.map(|(old, _)| old).filter(|old| *old != asset)
    }

    pub(crate) fn advance(
        &mut self,
        event: &mut Event,
        sequence: u64,
        capacity: usize,
    ) -> Option<Asset> {
        let asset = event.asset.as_ref()?;
        let reading = Reading::of(event, sequence);
        let mut forgotten = None;
        if !self.windows.contains(asset) {
            forgotten = self.restore(asset.clone(), Window::default());
        }
        event.problem.window = self.windows.get_mut(asset)?.advance(reading, capacity);
        forgotten
    }
}
