//! HTTP/JSON calls, made into gRPC calls on the guarded routes of this process.

use std::convert::Infallible;
use std::io;
use std::sync::{Arc, OnceLock};

use axum::Router;
use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{Path, Request, State};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures::future::ready;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use precedent_proto::CALLER_HEADER;
use prost_reflect::MethodDescriptor;
use tokio_util::codec::{FramedRead, LinesCodec, LinesCodecError};
use tokio_util::io::StreamReader;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tonic::codec::EncodeBody;
use tonic::service::Routes;
use tonic::{Status, Streaming};
use tower::ServiceExt;

use super::codec::{JSON, JSON_LINES, ToLine, ToWire, parse};
use super::failure::Failure;
use super::methods::{METHODS, grpc_path};
use crate::error::Error;

/// As for a gRPC message.
const MESSAGE_BYTES: usize = 4 << 20;

type Messages = BoxStream<'static, Result<Bytes, Status>>;

#[derive(Default)]
pub(crate) struct Gateway {
    routes: OnceLock<Router>,
    calls: TaskTracker,
}

impl Gateway {
    /// Passes calls to `routes` from now on. The future ends once those in hand at `stop` have.
    pub fn open(
        self: Arc<Self>,
        routes: Routes,
        stop: CancellationToken,
    ) -> impl Future<Output = Result<(), Error>> {
        self.routes
            .get_or_init(|| routes.prepare().into_axum_router());
        async move {
            stop.cancelled().await;
            self.calls.close();
            self.calls.wait().await;
            Ok(())
        }
    }
}

pub(super) async fn call(
    State(gateway): State<Arc<Gateway>>,
    Path(name): Path<String>,
    request: Request,
) -> Result<Response, Failure> {
    let (head, body) = request.into_parts();
    if head.method != Method::POST {
        let status = Status::unimplemented("send a POST with a JSON body; see /v1/openapi.json");
        return Err(Failure::new(StatusCode::METHOD_NOT_ALLOWED, status));
    }
    let method = METHODS.get(&name);
    let streamed = method.is_some_and(|method| method.is_client_streaming());
    let messages = messages(&head.headers, body, streamed).await?;
    let method = method.ok_or(Error::NotFound(
        "there is no such call; see /v1/openapi.json",
    ))?;
    let routes = gateway.routes.get().filter(|_| !gateway.calls.is_closed());
    let routes =
        routes.ok_or_else(|| Status::unavailable("the service is starting or stopping"))?;

    let _in_hand = gateway.calls.token();
    let request = grpc_request(method, &head.headers, messages);
    let Ok(response) = routes.clone().oneshot(request).await;
    if let Some(refusal) = Status::from_header_map(response.headers()) {
        return Err(refusal.into());
    }
    let (to_line, any_size) = (ToLine(method.output()), Some(usize::MAX));
    let mut replies = Streaming::new_response(
        to_line,
        response.into_body(),
        StatusCode::OK,
        None,
        any_size,
    );
    if !method.is_server_streaming() {
        let reply = replies.message().await?.ok_or(Error::Stopped("the call"))?;
        return Ok(([(header::CONTENT_TYPE, JSON)], reply).into_response());
    }
    let lines = replies.or_else(|status| ready(Ok::<_, Infallible>(Failure::from(status).line())));
    Ok((
        [(header::CONTENT_TYPE, JSON_LINES)],
        Body::from_stream(lines),
    )
        .into_response())
}

/// The gate is told who calls and nothing else, and nothing is parsed before it has let them in.
/// A bad message breaks the stream, so that no handler takes a part for the whole.
fn grpc_request(method: &MethodDescriptor, headers: &HeaderMap, messages: Messages) -> Request {
    let (kind, streamed) = (method.input(), method.is_client_streaming());
    let parsed = messages.enumerate().map(move |(before, json)| {
        parse(kind.clone(), &json?).map_err(|cause| match streamed {
            true => Status::invalid_argument(format!("message {}: {cause}", before + 1)),
            false => Status::invalid_argument(cause),
        })
    });
    let mut request = Request::post(grpc_path(method));
    for name in [header::AUTHORIZATION.as_str(), CALLER_HEADER] {
        if let Some(value) = headers.get(name) {
            request = request.header(name, value);
        }
    }
    let body = Body::new(EncodeBody::new_client(ToWire, parsed, None, None));
    request.body(body).expect("names in Protobuf suit a path")
}

/// A browser sends neither type to another origin without asking first, and is never told yes.
/// So no page can borrow a visitor's client certificate.
async fn messages(headers: &HeaderMap, body: Body, streamed: bool) -> Result<Messages, Failure> {
    let stated = headers.get(header::CONTENT_TYPE);
    let stated = stated.and_then(|value| value.to_str().ok()?.split(';').next());
    let is = |wanted| stated.is_some_and(|stated| stated.trim().eq_ignore_ascii_case(wanted));
    if streamed && (is(JSON_LINES) || is("application/x-ndjson")) {
        return Ok(lines(body));
    }
    let whole = to_bytes(body, MESSAGE_BYTES).await;
    let whole = whole.map_err(|_| Failure::new(StatusCode::PAYLOAD_TOO_LARGE, too_large()))?;
    if !is(JSON) {
        let status = Status::invalid_argument(format!("send `content-type: {JSON}`"));
        return Err(Failure::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, status));
    }
    let whole = if whole.is_empty() { "{}".into() } else { whole };
    Ok(stream::iter([Ok(whole)]).boxed())
}

fn lines(body: Body) -> Messages {
    let reader = StreamReader::new(body.into_data_stream().map_err(io::Error::other));
    FramedRead::new(reader, LinesCodec::new_with_max_length(MESSAGE_BYTES))
        .try_filter(|line| ready(!line.trim().is_empty()))
        .map_ok(Bytes::from)
        .map_err(|error| match error {
            LinesCodecError::MaxLineLengthExceeded => too_large(),
            LinesCodecError::Io(cause) => {
                Status::invalid_argument(format!("cannot read the request: {cause}"))
            }
        })
        .boxed()
}

fn too_large() -> Status {
    Status::out_of_range(format!("a message may have at most {MESSAGE_BYTES} bytes"))
}
