//! Everything that is served over HTTP, and to whom.

mod codec;
mod console;
mod failure;
mod gateway;
mod methods;
mod openapi;
mod probes;

use std::sync::Arc;

use axum::Router;
use axum::http::{HeaderValue, header};
use axum::middleware::{from_fn, map_response};
use axum::response::Response;
use axum::routing::{any, get};
use tonic::service::Routes;

use self::failure::Failure;
pub(crate) use self::gateway::Gateway;
pub use self::openapi::openapi;
pub(crate) use self::probes::Readiness;
use crate::access::{Listener, same_site};
use crate::config::Config;
use crate::error::Error;

/// A page may run and fetch only what this service serves, and may not turn text into markup.
const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'; require-trusted-types-for 'script'";

/// Metrics and probes alone.
pub(crate) fn probes(listener: &Listener, readiness: Arc<Readiness>) -> Routes {
    let routes = probes::routes(readiness);
    match listener.address.ip().is_loopback() {
        true => routes.layer(from_fn(same_site)).into(),
        false => routes.into(),
    }
}

/// Metrics and probes, and the API and the console for as many as it is safe to offer them to.
pub(crate) fn site(
    listener: &Listener,
    config: &Config,
    readiness: Arc<Readiness>,
    gateway: Arc<Gateway>,
) -> Routes {
    let api = console::routes()
        .route("/v1/openapi.json", get(openapi::serve))
        .route("/v1/{method}", any(gateway::call).with_state(gateway));
    let api = match (config.authenticates(), listener.address.ip().is_loopback()) {
        (true, _) => api,
        (false, true) => api.layer(from_fn(same_site)),
        (false, false) => Router::new()
            .route("/", any(closed))
            .route("/v1/{method}", any(closed)),
    };
    let probes = probes(listener, readiness).into_axum_router();
    probes.merge(api).layer(map_response(harden)).into()
}

async fn closed() -> Failure {
    let why = "server.http is beyond loopback, so it serves only metrics and probes; \
        add [tokens] or server.tls.client_ca to use the API and the console";
    Error::Forbidden(why.into()).into()
}

async fn harden(mut response: Response) -> Response {
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, CONTENT_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        let entry = response.headers_mut().entry(name);
        entry.or_insert(HeaderValue::from_static(value));
    }
    response
}
