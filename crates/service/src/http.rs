//! Metrics and probes.

use axum::Router;
use axum::http::{StatusCode, header};
use axum::routing::get;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::error::Result;
use crate::metrics;
use crate::work::blocking;

pub(crate) async fn serve(
    listener: TcpListener,
    ready: watch::Receiver<bool>,
    stop: CancellationToken,
) -> Result<()> {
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
    Ok(axum::serve(listener, routes)
        .with_graceful_shutdown(stop.cancelled_owned())
        .await?)
}
