use std::num::NonZeroUsize;
use std::sync::Arc;

use lru::LruCache;

use crate::similarity::Running;
use crate::{Asset, Event, Reading, Snapshot, Window};

/// The window of each asset in one source of events: a file, a call or a Kafka partition.
pub struct Trails {
    windows: LruCache<Asset, (Window, Running)>,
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
        let (window, running) = self.windows.peek_mut(event.asset.as_ref()?)?;
        let signals = &snapshot.model().space.features.signals;
        event.problem.window.summary =
            Some(Arc::new(running.follow(window, signals, spec.duration)));
        forgotten
    }

    /// Takes up a window that was checkpointed.
    pub fn restore(&mut self, asset: Asset, window: Window) -> Option<Asset> {
        let replaced = self
            .windows
            .push(asset.clone(), (window, Running::default()));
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
        let (window, _) = self.windows.get_mut(asset)?;
        window.push(reading, capacity);
        event.problem.window = window.clone();
        forgotten
    }
}
