//! A gRPC solve beside a health check on the same connection, at rest and under upkeep.

use std::time::{Duration, Instant};

use futures::FutureExt;
use precedent_proto::case_service_client::CaseServiceClient;
use precedent_proto::reason_service_client::ReasonServiceClient;
use precedent_proto::{self as pb};
use precedent_tests::*;
use tonic::transport::Channel;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;

use crate::plant::Plant;
use crate::{percentiles, row, table};

const CASES: usize = 100_000;
const CALLS: usize = 30_000;
/// Enough to have the largest shard rebuilt, which takes an eighth of its size.
const LESSONS: usize = CASES / 6;

#[tokio::main(flavor = "current_thread")]
pub async fn latency() {
    let mut plant = Plant::new();
    let project = plant.project(CASES);
    project.ok(&["import", "history.csv"]);
    let server = project.serve(&[]);
    let mut timer = Timer {
        channel: server.channel(),
        plant,
    };
    table(&[
        "While",
        "Health, median µs",
        "Health, p99",
        "Solve, median",
        "Solve, p99",
        "Ratio of p99s",
    ]);
    timer.report("At rest", std::future::ready(())).await;

    let lesson = |number: usize| {
        let (problem, fault) = timer.plant.problem();
        lesson(&number.to_string(), problem, &fault)
    };
    let lessons: Vec<pb::Feedback> = (0..LESSONS).map(lesson).collect();
    let merging = async {
        let mut pace = tokio::time::interval(Duration::from_secs(1));
        for some in lessons.chunks(LESSONS / 8) {
            pace.tick().await;
            teach(&server, some.to_vec()).await;
        }
    };
    timer
        .report("Lessons arrive and shards merge", merging)
        .await;

    let swapping = async {
        let mut cases = CaseServiceClient::new(server.channel());
        for _ in 0..10 {
            let models = cases.list_models(pb::ListModelsRequest {}).await.unwrap();
            let version = models.into_inner().models[0].version;
            let request = pb::RollBackModelRequest { version };
            cases.roll_back_model(request).await.unwrap();
        }
    };
    timer
        .report("Models are indexed and swapped", swapping)
        .await;
}

/// Streams the reports, and waits for every receipt.
pub async fn teach(server: &Server, reports: Vec<pb::Feedback>) {
    let (count, feedback) = (reports.len(), reports.into_iter().map(Some));
    let requests = feedback.map(|feedback| pb::StreamFeedbackRequest { feedback });
    let replies = server
        .revise()
        .stream_feedback(tokio_stream::iter(requests))
        .await;
    let mut replies = replies.unwrap().into_inner();
    for _ in 0..count {
        let result = replies.message().await.unwrap().unwrap().result;
        let learned = matches!(
            result,
            Some(pb::stream_feedback_response::Result::Receipt(_))
        );
        assert!(learned, "{result:?}");
    }
}

struct Timer {
    channel: Channel,
    plant: Plant,
}

impl Timer {
    /// Takes turns at the two calls, for as long as `work` lasts.
    async fn report(&mut self, name: &str, work: impl Future<Output = ()>) {
        let mut health = HealthClient::new(self.channel.clone());
        let mut reason = ReasonServiceClient::new(self.channel.clone());
        let (mut checks, mut solves) = (Vec::new(), Vec::new());
        let mut work = std::pin::pin!(futures::future::maybe_done(work));
        while (&mut work).now_or_never().is_none() || solves.len() < CALLS {
            let request = pb::SolveRequest {
                event: Some(event(self.plant.problem().0)),
                ..Default::default()
            };
            checks.push(timed(health.check(HealthCheckRequest::default())).await);
            solves.push(timed(reason.solve(request)).await);
        }
        let (check, solve) = (percentiles(checks), percentiles(solves));
        row(
            name,
            &[check[0], check[1], solve[0], solve[1], solve[1] / check[1]],
        );
    }
}

/// In microseconds.
async fn timed<T>(call: impl Future<Output = Result<T, tonic::Status>>) -> f64 {
    let began = Instant::now();
    let _reply = call.await.unwrap();
    began.elapsed().as_secs_f64() * 1e6
}
