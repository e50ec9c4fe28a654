//! What every request passes before it reaches a handler.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use precedent_core::limits;
use ring::digest::{Digest, SHA256, digest};
use subtle::ConstantTimeEq;
use tonic::Status;
use tonic::service::Routes;

use super::{Caller, Identity, Role};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::metrics::METRICS;

struct Key {
    /// Digests all have one length, so comparing them gives nothing away.
    secret: Digest,
    role: Role,
    name: Option<String>,
}

/// With no keys, it lets everyone in.
pub(crate) struct Gate(Vec<Key>);

impl Gate {
    pub const OPEN: Self = Self(Vec::new());

    pub fn of(config: &Config) -> Self {
        let keys = config.tokens.iter().map(|(name, token)| Key {
            secret: digest(&SHA256, token.secret.reveal().as_bytes()),
            role: token.role,
            name: Some(name.clone()),
        });
        Self(keys.collect())
    }

    /// For whoever can read the store, and so could do anything to it anyway.
    pub fn for_owner(secret: &str) -> Self {
        Self(vec![Key {
            secret: digest(&SHA256, secret.as_bytes()),
            role: Role::Admin,
            name: None,
        }])
    }

    pub fn guard(self, routes: Routes) -> Routes {
        routes
            .into_axum_router()
            .layer(from_fn_with_state(Arc::new(self), admit))
            .into()
    }

    fn caller(&self, request: &Request) -> Result<Option<Caller>> {
        // Browsers send this with every call that a page could make, and gRPC clients never do.
        if request.headers().contains_key(header::ORIGIN) {
            return Err(Error::Forbidden(
                "web pages cannot use gRPC; they call /v1 over HTTP".into(),
            ));
        }
        let Some(needed) = least_role(request.uri().path()) else {
            return Ok(None);
        };
        let (role, name) = match self.0.is_empty() {
            true => (Role::Admin, None),
            false => self
                .key(request.headers())
                .map(|key| (key.role, key.name.clone()))?,
        };
        let identity = name.map_or_else(
            || Identity::Claimed(claimed(request.headers())),
            Identity::Proven,
        );
        let caller = Caller { role, identity };
        caller.need(needed).map(|()| Some(caller))
    }

    fn key(&self, headers: &HeaderMap) -> Result<&Key> {
        let credentials = headers
            .get(header::AUTHORIZATION)
            .and_then(|value| value.to_str().ok()?.split_once(' '));
        let (_, token) = credentials
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .ok_or(Error::Unauthenticated)?;
        let shown = digest(&SHA256, token.trim().as_bytes());
        // Every key is compared, so the time taken does not tell which one matched.
        let matches = |key: &Key| bool::from(key.secret.as_ref().ct_eq(shown.as_ref()));
        let found = self.0.iter().fold(
            None,
            |found, key| if matches(key) { Some(key) } else { found },
        );
        found.ok_or(Error::Unauthenticated)
    }
}

async fn admit(State(gate): State<Arc<Gate>>, mut request: Request, next: Next) -> Response {
    match gate.caller(&request) {
        Ok(caller) => {
            if let Some(caller) = caller {
                request.extensions_mut().insert(caller);
            }
            next.run(request).await
        }
        Err(error) => {
            METRICS.refused_calls.increment(1);
            Status::from(error).into_http()
        }
    }
}

/// A method that is not listed needs the highest role. Some handlers ask for more than this.
pub(crate) fn least_role(path: &str) -> Option<Role> {
    let (service, method) = path.rsplit_once('/').unwrap_or_default();
    Some(match (service, method) {
        ("/grpc.health.v1.Health", _) => return None,
        (
            "/grpc.reflection.v1.ServerReflection" | "/grpc.reflection.v1alpha.ServerReflection",
            _,
        )
        | ("/precedent.v1.ReasonService", "Solve" | "Explain" | "WatchProposals")
        | ("/precedent.v1.PlanService", "Compose")
        | ("/precedent.v1.CaseService", "GetCase" | "ListCases" | "ExportCases" | "ListModels")
        | ("/precedent.v1.AuditService", "ListImports" | "ListFeedback")
        | ("/precedent.v1.InsightService", _)
        | ("/precedent.v1.IncidentService", "ListIncidents")
        | ("/precedent.v1.FileService", "RunJob") => Role::Read,
        ("/precedent.v1.ReviseService", "SubmitFeedback" | "StreamFeedback")
        | ("/precedent.v1.AuditService", "Retract") => Role::Evaluate,
        _ => Role::Admin,
    })
}

fn claimed(headers: &HeaderMap) -> Option<String> {
    let metadata = tonic::metadata::MetadataMap::from_headers(headers.clone());
    let name = String::from_utf8(
        metadata
            .get_bin(precedent_proto::CALLER_HEADER)?
            .to_bytes()
            .ok()?
            .into(),
    )
    .ok()?;
    (1..=limits::NAME_BYTES)
        .contains(&name.len())
        .then_some(name)
}

/// For HTTP on loopback: refuses a page from another origin, and one whose own host name has been
/// pointed at this machine.
pub(crate) async fn same_site(request: Request, next: Next) -> Response {
    if is_same_site(&request) {
        return next.run(request).await;
    }
    METRICS.refused_calls.increment(1);
    (
        StatusCode::FORBIDDEN,
        "on loopback, use the name localhost or an address\n",
    )
        .into_response()
}

fn is_same_site(request: &Request) -> bool {
    let text = |name| {
        request
            .headers()
            .get(name)
            .map(|value: &header::HeaderValue| value.to_str().unwrap_or("?"))
    };
    let host = request
        .uri()
        .authority()
        .map(Authority::as_str)
        .or(text(header::HOST));
    let is_own = |origin: &str| {
        origin
            .split_once("://")
            .is_some_and(|(_, rest)| Some(rest) == host)
    };
    text(header::ORIGIN).is_none_or(is_own) && host.is_none_or(is_loopback)
}

fn is_loopback(authority: &str) -> bool {
    authority.parse::<Authority>().is_ok_and(|authority| {
        let host = authority.host().trim_matches(['[', ']']);
        host.eq_ignore_ascii_case("localhost")
            || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
    })
}
