//! The gRPC services: conversion to and from messages, around the node's handlers.

mod cases;
mod files;
mod reason;
mod revise;

use std::sync::Arc;

use futures::stream::BoxStream;
use futures::{Stream, StreamExt};
use precedent_proto as pb;
use precedent_proto::case_service_server::CaseServiceServer;
use precedent_proto::file_service_server::FileServiceServer;
use precedent_proto::reason_service_server::ReasonServiceServer;
use precedent_proto::revise_service_server::ReviseServiceServer;
use tokio_util::sync::CancellationToken;
use tonic::server::NamedService;
use tonic::service::Routes;
use tonic::{Response, Status};

use crate::node::Node;

type Reply<T> = Result<Response<T>, Status>;
type Replies<T> = BoxStream<'static, Result<T, Status>>;

#[derive(Clone)]
struct Api {
    node: Arc<Node>,
    stop: CancellationToken,
}

impl Api {
    /// Ends an open-ended stream at shutdown, which would otherwise wait for it.
    fn until_stopped<S: Stream>(&self, stream: S) -> impl Stream<Item = S::Item> + use<S> {
        stream.take_until(self.stop.clone().cancelled_owned())
    }
}

pub(crate) async fn routes(node: Arc<Node>, stop: CancellationToken) -> Routes {
    let (reporter, health) = tonic_health::server::health_reporter();
    for service in [
        ReasonServiceServer::<Api>::NAME,
        ReviseServiceServer::<Api>::NAME,
        CaseServiceServer::<Api>::NAME,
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
    let api = Api { node, stop };
    Routes::new(health)
        .add_service(reflection().build_v1().expect(valid))
        .add_service(reflection().build_v1alpha().expect(valid))
        .add_service(ReasonServiceServer::new(api.clone()))
        .add_service(ReviseServiceServer::new(api.clone()))
        .add_service(CaseServiceServer::new(api.clone()))
        .add_service(FileServiceServer::new(api))
}
