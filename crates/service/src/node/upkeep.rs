//! Work that is planned from a snapshot, away from the writer, and applied when it is ready.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use precedent_core::{Entry, Model, Position, Refusal, Snapshot, learn};

use super::Node;
use crate::error::{Error, Result};
use crate::metrics::{METRICS, Upkeep};
use crate::work::Urgency;

impl Node {
    /// Fits a model and makes it live if it is better. Returns its version if so.
    pub async fn learn(&self, urgency: Urgency) -> Result<Option<(Position, Arc<Model>)>> {
        let _alone = self.learning.lock().await;
        let (began, snapshot) = (Instant::now(), self.view().snapshot.clone());
        self.tried.store(snapshot.cases().len(), Relaxed);
        let (model, snapshot) = urgency.run(|| (learn::learn(&snapshot), snapshot)).await;
        METRICS
            .upkeep_duration
            .of(Upkeep::Learn)
            .record(began.elapsed());
        let Some(model) = model else { return Ok(None) };
        match self.go_live(snapshot, Arc::new(model), urgency).await {
            // Another replica's model came first.
            Err(Error::Refused(Refusal::Outdated)) => Ok(None),
            live => live.map(Some),
        }
    }

    pub async fn roll_back(&self, version: Position) -> Result<(Position, Arc<Model>)> {
        let _alone = self.learning.lock().await;
        let snapshot = self.view().snapshot.clone();
        let earlier = snapshot
            .models()
            .find(|(known, _)| *known == version)
            .cloned();
        let (_, model) = earlier.ok_or(Error::NotFound(
            "no model of the current schema has that version",
        ))?;
        self.go_live(snapshot, model, Urgency::Requested).await
    }

    /// Builds the model's index first, so that the swap is a pointer's.
    async fn go_live(
        &self,
        snapshot: Snapshot,
        model: Arc<Model>,
        urgency: Urgency,
    ) -> Result<(Position, Arc<Model>)> {
        let based_on = snapshot.position();
        let entry = Entry::Model {
            based_on,
            model: model.clone(),
        };
        let prepared = urgency.run(move || snapshot.prepare(model)).await;
        self.submit(vec![entry], Some(prepared)).await?.await?;
        let live = self.view().snapshot.models().next_back().cloned();
        let (version, model) = live.ok_or(Refusal::Outdated)?;
        tracing::info!(version, model = model.describe(), "a new model is live");
        self.recheck_covers().await;
        Ok((version, model))
    }

    /// Merges the index's tails and sweeps out removed cases whenever that is due.
    pub async fn keep_merging(self: Arc<Self>) -> Result<()> {
        loop {
            let merge = self.when(Snapshot::plan_merge).await?;
            let began = Instant::now();
            let merged = Urgency::Requested.run(|| merge.run()).await;
            self.writer.with(|base| base.finish_merge(merged)).await?;
            METRICS
                .upkeep_duration
                .of(Upkeep::Merge)
                .record(began.elapsed());
        }
    }

    pub async fn keep_learning(self: Arc<Self>) -> Result<()> {
        loop {
            let due = |snapshot: &Snapshot| {
                let tried = self.tried.load(Relaxed).max(snapshot.cases_at_model());
                learn::due(snapshot, tried).then_some(())
            };
            self.when_leading(due).await?;
            if self.learning.try_lock().is_err() {
                // Someone asked for the same, and what they learn may be enough.
                drop(self.learning.lock().await);
            } else if let Err(error) = self.learn(Urgency::Background).await {
                tracing::warn!(%error, "the new model was not applied");
            }
        }
    }
}
