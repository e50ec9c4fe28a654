//! Work that is planned from a snapshot, away from the writer, and applied when it is ready.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use precedent_core::{Applied, Entry, Model, Position, Refusal, Snapshot, learn, maintain};

use super::Node;
use crate::error::{Error, Result};
use crate::metrics::{METRICS, Upkeep};
use crate::work::Urgency;

pub(crate) struct Maintained {
    pub active_before: usize,
    pub archived: usize,
}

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
        Ok((version, model))
    }

    pub async fn maintain(&self, dry_run: bool, urgency: Urgency) -> Result<Maintained> {
        let _alone = self.pruning.lock().await;
        let (began, snapshot) = (Instant::now(), self.view().snapshot.clone());
        let active_before = snapshot.active_count();
        let plan = urgency.run(move || maintain::plan(&snapshot)).await;
        let mut archived = plan.covers.len();
        if !dry_run && archived > 0 {
            if let Applied::Pruned { archived: applied } = self.append(plan.entry()).await? {
                archived = applied;
            }
            tracing::info!(active_before, archived, "pruned the case base");
        }
        METRICS
            .upkeep_duration
            .of(Upkeep::Prune)
            .record(began.elapsed());
        Ok(Maintained {
            active_before,
            archived,
        })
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

    pub async fn keep_pruning(self: Arc<Self>) -> Result<()> {
        let mut seen = 0;
        loop {
            tokio::time::sleep(self.config.maintenance.interval).await;
            self.when_leading(|snapshot| (snapshot.position() > seen).then_some(()))
                .await?;
            if let Err(error) = self.maintain(false, Urgency::Background).await {
                tracing::warn!(%error, "the pruning plan was not applied");
                continue;
            }
            seen = self.view().snapshot.position();
        }
    }
}
