//! Every metric, declared once. Labels come from enums, so the number of series is bounded.

use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use metrics::{Counter, Gauge, Histogram, Label};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use precedent_core::maintain::Removal;
use precedent_core::{Flaw, Status, Verdict};
use precedent_formats::Rejection;
use precedent_store::Store;
use strum::{EnumIter, IntoEnumIterator, IntoStaticStr};
use tokio::sync::mpsc;

use crate::work::blocking;

const SECONDS: [f64; 15] = [
    0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0, 30.0,
    300.0,
];

static EXPORTER: LazyLock<PrometheusHandle> = LazyLock::new(|| {
    // Without buckets, the exporter writes summaries, which cannot be added up across replicas.
    let builder = PrometheusBuilder::new().set_buckets(&SECONDS);
    let installed = builder.and_then(PrometheusBuilder::install_recorder);
    installed.expect("there are buckets, and no other recorder")
});

pub(crate) static METRICS: LazyLock<Metrics> = LazyLock::new(|| {
    LazyLock::force(&EXPORTER);
    Metrics::declare()
});

pub(crate) fn render() -> String {
    LazyLock::force(&METRICS);
    EXPORTER.render()
}

/// Folds raw samples into buckets, which otherwise happens only when someone scrapes.
pub(crate) async fn upkeep() -> crate::error::Result<()> {
    let mut ticks = tokio::time::interval(Duration::from_secs(5));
    loop {
        ticks.tick().await;
        EXPORTER.run_upkeep();
    }
}

pub(crate) async fn watch_disk(store: Arc<Store>) -> crate::error::Result<()> {
    let mut ticks = tokio::time::interval(Duration::from_secs(5));
    loop {
        ticks.tick().await;
        let store = store.clone();
        if let Ok(disk) = blocking(move || store.disk()).await {
            METRICS.disk_free.set(disk.free as f64);
            METRICS.disk_size.set(disk.size as f64);
        }
    }
}

#[derive(Clone, Copy, PartialEq, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Stage {
    Decode,
    /// Retrieve and reuse.
    Reason,
    Publish,
    /// Waiting for the broker's acknowledgements.
    Confirm,
    Retain,
}

#[derive(Clone, Copy, PartialEq, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Agreement {
    Agreed,
    Disagreed,
}

#[derive(Clone, Copy, PartialEq, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Standing {
    Active,
    Archived,
    Quarantined,
}

#[derive(Clone, Copy, PartialEq, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Upkeep {
    Merge,
    Learn,
    Prune,
}

/// One series for each value of a label, all present from the start.
pub(crate) struct Family<L, M>(Vec<(L, M)>);

impl<L: Copy + PartialEq + IntoEnumIterator + Into<&'static str>, M> Family<L, M> {
    fn new(label: &'static str, series: impl Fn(Vec<Label>) -> M) -> Self {
        let labelled = |value: L| (value, series(vec![Label::new(label, value.into())]));
        Self(L::iter().map(labelled).collect())
    }

    pub fn of(&self, value: L) -> &M {
        let series = self.0.iter().find(|(known, _)| *known == value);
        &series.expect("every value has a series").1
    }
}

macro_rules! declare {
    ($($field:ident: $kind:ident $(by $label:literal $values:ty)? = $name:literal, $help:literal;)*) => {
        pub(crate) struct Metrics {
            $(pub $field: declare!(@type $kind $($values)?),)*
        }

        impl Metrics {
            fn declare() -> Self {
                Self {
                    $($field: {
                        let series = |labels: Vec<Label>| declare!(@series $kind $name $help labels);
                        declare!(@family series $($label)?)
                    },)*
                }
            }
        }
    };
    (@type $kind:ident) => { $kind };
    (@type $kind:ident $values:ty) => { Family<$values, $kind> };
    (@family $series:ident) => { $series(Vec::new()) };
    (@family $series:ident $label:literal) => { Family::new($label, $series) };
    (@series Counter $name:literal $help:literal $labels:ident) => {{
        metrics::describe_counter!($name, $help);
        metrics::counter!($name, $labels)
    }};
    (@series Gauge $name:literal $help:literal $labels:ident) => {{
        metrics::describe_gauge!($name, $help);
        metrics::gauge!($name, $labels)
    }};
    (@series Histogram $name:literal $help:literal $labels:ident) => {{
        metrics::describe_histogram!($name, $help);
        metrics::histogram!($name, $labels)
    }};
}

declare! {
    stage_items: Counter by "stage" Stage = "precedent_stage_items_total",
        "Records, problems or journal entries that a stage has finished.";
    stage_duration: Histogram by "stage" Stage = "precedent_stage_duration_seconds",
        "Time that a stage took for one batch.";
    queue_depth: Gauge by "stage" Stage = "precedent_stage_queue_depth",
        "Batches that were waiting when a stage last took one.";
    stream_latency: Histogram = "precedent_stream_latency_seconds",
        "Time from reading a batch to the broker's acknowledgement of its proposals.";
    consumer_lag: Gauge = "precedent_consumer_lag_records",
        "Records in this node's partitions past the committed offsets.";
    partitions: Gauge = "precedent_assigned_partitions",
        "Partitions of the problems topic that this node owns.";
    pauses: Counter = "precedent_consumer_pauses_total",
        "Times that reading was paused because the stages were full.";
    stream_restarts: Counter = "precedent_stream_restarts_total",
        "Times that the stream began again from its committed offsets after an error.";
    tombstones: Counter = "precedent_tombstones_total",
        "Records without a value, which are passed over.";
    without_event: Counter = "precedent_records_without_event_total",
        "Records that held no event, such as a delete or a keep-alive.";
    registry_failures: Counter = "precedent_registry_failures_total",
        "Times that the stream had to wait for the schema registry.";
    held_events: Counter = "precedent_held_events_total",
        "Events whose tags were kept for a later trigger, and that got no proposal.";
    open_incidents: Gauge = "precedent_open_incidents",
        "Open incidents in this node's partitions.";
    expired_records: Counter = "precedent_expired_records_total",
        "Records that left the topic's retention before they were read.";
    dead_letters: Counter by "reason" Rejection = "precedent_dead_letters_total",
        "Records sent to the dead-letter topic.";
    gaps: Counter by "reason" Flaw = "precedent_unusable_values_total",
        "Values that were sent but counted as missing.";
    proposals: Counter by "status" Status = "precedent_proposals_total",
        "Proposals issued through any interface.";
    feedback: Counter by "verdict" Verdict = "precedent_feedback_total",
        "Reports learned. Retries are not counted.";
    agreement: Counter by "result" Agreement = "precedent_feedback_agreement_total",
        "Reports on a proposal, by whether its top candidate had the right diagnosis.";
    refused_calls: Counter = "precedent_refused_calls_total",
        "Calls turned away for their token, role, origin or host.";
    write_failures: Counter = "precedent_journal_write_failures_total",
        "Writes to this node's journal that failed, as on a full disk.";
    disk_free: Gauge = "precedent_disk_free_bytes",
        "Room left on the file system that holds the store.";
    disk_size: Gauge = "precedent_disk_size_bytes",
        "The size of that file system.";
    cases: Gauge by "state" Standing = "precedent_cases",
        "Cases in the case base.";
    journal_position: Gauge = "precedent_journal_position",
        "The latest journal entry applied.";
    model_version: Gauge = "precedent_model_version",
        "The journal position of the live model.";
    pruned: Counter by "reason" Removal = "precedent_pruned_cases_total",
        "Cases archived or put in quarantine by maintenance.";
    restored: Counter = "precedent_restored_cases_total",
        "Cases that maintenance brought back from the archive or from quarantine.";
    competence: Gauge = "precedent_competence_ratio",
        "The share of cases that another case solves, at the last maintenance pass.";
    held_out_error: Gauge = "precedent_held_out_error",
        "The share of wrong diagnoses, or the mean error of a number, that the last pass expected.";
    upkeep_duration: Histogram by "task" Upkeep = "precedent_upkeep_duration_seconds",
        "Time that one run of a background task took.";
}

impl Stage {
    /// Takes the next batch from this stage's queue.
    pub async fn next<T>(self, queue: &mut mpsc::Receiver<T>) -> Option<T> {
        let batch = queue.recv().await;
        self.queued(queue.len());
        batch
    }

    pub fn queued(self, batches: usize) {
        METRICS.queue_depth.of(self).set(batches as f64);
    }

    pub fn finished(self, items: usize, began: Instant) {
        METRICS.stage_items.of(self).increment(items as u64);
        METRICS.stage_duration.of(self).record(began.elapsed());
    }
}
