//! Metrics and probes. They say nothing of any case, so they need no token.

use axum::Router;
use axum::http::{StatusCode, header};
use axum::middleware::from_fn;
use axum::routing::get;
use tokio::sync::watch;
use tonic::service::Routes;

use crate::access::{Listener, same_site};
use crate::metrics;
use crate::work::blocking;

pub(crate) fn routes(listener: &Listener, ready: watch::Receiver<bool>) -> Routes {
    let exposition = [(
        header::CONTENT_TYPE,
        "text/plain; version=0.0.4; charset=utf-8",
    )];
    let readiness = move || async move {
        match *ready.borrow() {
            true => (StatusCode::OK, "ready\n"),
            false => (StatusCode::SERVICE_UNAVAILABLE, "not ready\n"),
        }
    };
    let routes = Router::new()
        .route(
            "/metrics",
            get(|| async { (exposition, blocking(metrics::render).await) }),
        )
        .route("/healthz", get(|| async { "alive\n" }))
        .route("/readyz", get(readiness));
    match listener.address.ip().is_loopback() {
        true => routes.layer(from_fn(same_site)).into(),
        false => routes.into(),
    }
}
