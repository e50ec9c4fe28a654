//! Metrics and probes. They say nothing of any case, so they need no token.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use axum::Router;
use axum::http::{StatusCode, header};
use axum::routing::get;

use crate::metrics;
use crate::node::Node;
use crate::work::blocking;

/// What `/readyz` goes by.
#[derive(Default)]
pub(crate) struct Readiness {
    /// Set once the node serves.
    pub node: OnceLock<Arc<Node>>,
    pub streaming: AtomicBool,
    pub stop: tokio_util::sync::CancellationToken,
}

impl Readiness {
    fn is_ready(&self) -> bool {
        let streams =
            |node: &Node| node.config.kafka.brokers.is_none() || self.streaming.load(Relaxed);
        !self.stop.is_cancelled()
            && self
                .node
                .get()
                .is_some_and(|node| streams(node) && node.need_writer().is_ok())
    }
}

pub(super) fn routes(readiness: Arc<Readiness>) -> Router {
    let exposition = [(
        header::CONTENT_TYPE,
        "text/plain; version=0.0.4; charset=utf-8",
    )];
    let ready = move || async move {
        match readiness.is_ready() {
            true => (StatusCode::OK, "ready\n"),
            false => (StatusCode::SERVICE_UNAVAILABLE, "not ready\n"),
        }
    };
    Router::new()
        .route(
            "/metrics",
            get(|| async { (exposition, blocking(metrics::render).await) }),
        )
        .route("/healthz", get(|| async { "alive\n" }))
        .route("/readyz", get(ready))
}
