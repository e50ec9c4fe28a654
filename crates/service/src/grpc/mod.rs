//! The gRPC services: conversion to and from messages, around the node's handlers.

mod audit;
mod cases;
mod feeds;
mod files;
mod incidents;
mod insight;
mod plan;
mod reason;
mod revise;
mod search;

use std::sync::Arc;

use futures::stream::BoxStream;
use futures::{Stream, StreamExt};
use precedent_proto as pb;
use precedent_proto::audit_service_server::AuditServiceServer;
use precedent_proto::case_service_server::CaseServiceServer;
use precedent_proto::feed_service_server::FeedServiceServer;
use precedent_proto::file_service_server::FileServiceServer;
use precedent_proto::incident_service_server::IncidentServiceServer;
use precedent_proto::insight_service_server::InsightServiceServer;
use precedent_proto::plan_service_server::PlanServiceServer;
use precedent_proto::reason_service_server::ReasonServiceServer;
use precedent_proto::revise_service_server::ReviseServiceServer;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;
use tonic::server::NamedService;
use tonic::service::Routes;
use tonic::{Response, Status};

use crate::error::Error;
use crate::node::Node;

const MOST_STREAMS: usize = 512;
const MOST_JOBS: usize = 16;
const SURVEYS_AT_ONCE: usize = 2;
const USUAL_PAGE: usize = 100;
const LARGEST_PAGE: usize = 1_000;

type Reply<T> = Result<Response<T>, Status>;
type Replies<T> = BoxStream<'static, Result<T, Status>>;

#[derive(Clone)]
struct Api {
    node: Arc<Node>,
    stop: CancellationToken,
    streams: Allowance,
    /// Imports and file jobs, each of which holds a thread or much memory.
    jobs: Allowance,
    surveys: Arc<Semaphore>,
}

/// How many of something may be open at once.
#[derive(Clone)]
struct Allowance {
    of: &'static str,
    left: Arc<Semaphore>,
}

impl Allowance {
    fn new(of: &'static str, most: usize) -> Self {
        Self {
            of,
            left: Arc::new(Semaphore::new(most)),
        }
    }

    fn take(&self) -> Result<OwnedSemaphorePermit, Error> {
        self.left
            .clone()
            .try_acquire_owned()
            .map_err(|_| Error::Busy(self.of))
    }

    /// Counts `replies` as open until they are dropped.
    fn open<T: 'static>(&self, replies: Replies<T>) -> Reply<Replies<T>> {
        let permit = self.take()?;
        Ok(Response::new(replies.inspect(move |_| _ = &permit).boxed()))
    }
}

impl Api {
    /// Ends an open-ended stream at shutdown, which would otherwise wait for it.
    fn until_stopped<S: Stream>(&self, stream: S) -> impl Stream<Item = S::Item> + use<S> {
        stream.take_until(self.stop.clone().cancelled_owned())
    }
}

fn page_size(asked: u32) -> usize {
    match asked as usize {
        0 => USUAL_PAGE,
        size => size.min(LARGEST_PAGE),
    }
}

pub(crate) async fn routes(node: Arc<Node>, stop: CancellationToken) -> Routes {
    let (reporter, health) = tonic_health::server::health_reporter();
    for service in [
        ReasonServiceServer::<Api>::NAME,
        ReviseServiceServer::<Api>::NAME,
        PlanServiceServer::<Api>::NAME,
        CaseServiceServer::<Api>::NAME,
        AuditServiceServer::<Api>::NAME,
        IncidentServiceServer::<Api>::NAME,
        InsightServiceServer::<Api>::NAME,
        FeedServiceServer::<Api>::NAME,
        FileServiceServer::<Api>::NAME,
    ] {
        reporter
            .set_service_status(service, tonic_health::ServingStatus::Serving)
            .await;
    }
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(pb::DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let valid = "the descriptors were compiled into the program";
    let api = Api {
        node,
        stop,
        streams: Allowance::new("streams", MOST_STREAMS),
        jobs: Allowance::new("jobs", MOST_JOBS),
        surveys: Arc::new(Semaphore::new(SURVEYS_AT_ONCE)),
    };
    Routes::new(health)
        .add_service(reflection().build_v1().expect(valid))
        .add_service(reflection().build_v1alpha().expect(valid))
        .add_service(ReasonServiceServer::new(api.clone()))
        .add_service(ReviseServiceServer::new(api.clone()))
        .add_service(PlanServiceServer::new(api.clone()))
        .add_service(CaseServiceServer::new(api.clone()))
        .add_service(AuditServiceServer::new(api.clone()))
        .add_service(IncidentServiceServer::new(api.clone()))
        .add_service(InsightServiceServer::new(api.clone()))
        .add_service(FeedServiceServer::new(api.clone()))
        .add_service(FileServiceServer::new(api))
}
