//! Running maintenance passes: on request, by schedule and by growth.

use std::cell::Cell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use precedent_core::maintain::{self, Plan, Policy};
use precedent_core::{Act, Applied, CaseId, Curation, Entry, Refusal, Snapshot, learn};

use super::Node;
use crate::access::Caller;
use crate::error::{Error, Result};
use crate::metrics::{METRICS, Upkeep};
use crate::work::Urgency;

/// How often a pass is planned before giving up on a case base that keeps changing under it.
const ATTEMPTS: usize = 3;
/// A pass works at least this long between rests.
const STINT: Duration = Duration::from_millis(5);

pub(crate) struct Maintained {
    pub active_before: usize,
    pub active_after: usize,
    /// Unless it was a dry run, its tally is of the moves that were made.
    pub plan: Plan,
}

impl Node {
    /// One pass, on at most the share `budget` of one core.
    pub async fn maintain(&self, dry_run: bool, budget: f64) -> Result<Maintained> {
        let _alone = self.pruning.lock().await;
        let mut done = self.pass(self.policy(), dry_run, budget).await?;
        let relearns = !dry_run && self.config.maintenance.relearn;
        if relearns
            && learn::is_tainted(&self.view().snapshot)
            && self.learn(Urgency::Background).await?.is_some()
        {
            let again = self.pass(self.policy(), false, budget).await?;
            done.plan.tally = again.plan.tally.after(done.plan.tally);
            done.active_after = again.active_after;
        }
        Ok(done)
    }

    /// Brings back the archived cases that a new model no longer finds covered.
    pub(super) async fn recheck_covers(&self) {
        let policy = Policy {
            removes: false,
            ..self.policy()
        };
        if self.view().snapshot.archived_count() > 0
            && let Err(error) = self.pass(policy, false, 1.0).await
        {
            tracing::warn!(%error, "the covers were not checked under the new model");
        }
    }

    pub async fn curate(&self, caller: &Caller, case: CaseId, act: Act) -> Result<()> {
        let curation = Curation {
            case,
            act,
            by: caller.name(),
            at: Timestamp::now(),
        };
        self.append(Entry::Curate(Arc::new(curation))).await?;
        Ok(())
    }

    pub async fn keep_pruning(self: Arc<Self>) -> Result<()> {
        let (config, mut seen) = (&self.config.maintenance, 0);
        loop {
            let scheduled = async {
                tokio::time::sleep(config.interval).await;
                self.when_leading(|snapshot| (snapshot.position() > seen).then_some(()))
                    .await
            };
            let due = |snapshot: &Snapshot| {
                maintain::due(snapshot, config.growth, config.max_active).then_some(())
            };
            tokio::select! {
                ready = scheduled => ready?,
                ready = self.when_leading(due) => ready?,
            }
            // An import is followed by learning, and covers should be chosen under that model.
            drop(self.learning.lock().await);
            match self.maintain(false, config.cpu_budget).await {
                Ok(_) => seen = self.view().snapshot.position(),
                Err(error) => {
                    tracing::warn!(%error, "the maintenance plan was not applied");
                    tokio::time::sleep(config.interval).await;
                }
            }
        }
    }

    fn policy(&self) -> Policy {
        Policy {
            grace: self.config.maintenance.grace,
            max_active: self.config.maintenance.max_active,
            ..Policy::at(Timestamp::now())
        }
    }

    async fn pass(&self, policy: Policy, dry_run: bool, budget: f64) -> Result<Maintained> {
        for _ in 0..ATTEMPTS {
            let (began, snapshot) = (Instant::now(), self.view().snapshot.clone());
            let active_before = snapshot.active_count();
            let planning = move || {
                let plan = maintain::plan(&snapshot, policy, &pacer(budget));
                let due = maintain::due(&snapshot, 0.0, policy.max_active);
                (plan, due)
            };
            let (mut plan, due) = Urgency::Background.run(planning).await;
            // A pass that was due is recorded even if it moves nothing, or it would stay due.
            if !dry_run && (!plan.moves.is_empty() || due && policy.removes) {
                match self.append(plan.clone().entry()).await {
                    Ok(Applied::Pruned(tally)) => plan.tally = tally,
                    Ok(_) => unreachable!("a plan prunes or is refused"),
                    Err(Error::Refused(Refusal::Outdated)) => continue,
                    Err(error) => return Err(error),
                }
            }
            let active_after = active_before + plan.tally.restored;
            let active_after = active_after.saturating_sub(plan.tally.deactivated);
            if !dry_run {
                tracing::info!(active_before, active_after, "maintained the case base");
                record(&plan, began);
            }
            return Ok(Maintained {
                active_before,
                active_after,
                plan,
            });
        }
        Err(Refusal::Outdated.into())
    }
}

fn record(plan: &Plan, began: Instant) {
    (METRICS.upkeep_duration.of(Upkeep::Prune)).record(began.elapsed());
    if let Some(competence) = plan.competence {
        METRICS.competence.set(competence);
    }
    if let Some(effect) = plan.effect {
        METRICS.held_out_error.set(effect.after.error);
    }
}

/// Rests in proportion to the work done since the last rest.
fn pacer(budget: f64) -> impl Fn() {
    let rested = Cell::new(Instant::now());
    move || {
        let worked = rested.get().elapsed();
        if budget < 1.0 && worked >= STINT {
            std::thread::sleep(worked.mul_f64(1.0 / budget - 1.0));
            rested.set(Instant::now());
        }
    }
}
