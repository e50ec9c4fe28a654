//! A gRPC status as an HTTP response.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use heck::ToShoutySnakeCase;
use serde_json::json;
use tonic::{Code, Status};

use super::codec::JSON;
use crate::error::Error;

pub(super) struct Failure {
    http: StatusCode,
    status: Status,
}

impl Failure {
    /// For a fault that HTTP has a closer word for than gRPC.
    pub fn new(http: StatusCode, status: Status) -> Self {
        Self { http, status }
    }

    pub fn line(&self) -> Vec<u8> {
        let code = format!("{:?}", self.status.code()).to_shouty_snake_case();
        let error = json!({"error": {"code": code, "message": self.status.message()}});
        format!("{error}\n").into()
    }
}

/// As in `google/rpc/code.proto`.
impl From<Status> for Failure {
    fn from(status: Status) -> Self {
        let http = match status.code() {
            Code::InvalidArgument | Code::FailedPrecondition | Code::OutOfRange => {
                StatusCode::BAD_REQUEST
            }
            Code::Unauthenticated => StatusCode::UNAUTHORIZED,
            Code::PermissionDenied => StatusCode::FORBIDDEN,
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::AlreadyExists | Code::Aborted => StatusCode::CONFLICT,
            Code::ResourceExhausted => StatusCode::TOO_MANY_REQUESTS,
            Code::Unimplemented => StatusCode::NOT_IMPLEMENTED,
            Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            Code::DeadlineExceeded => StatusCode::GATEWAY_TIMEOUT,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self { http, status }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Status::from(error).into()
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let mut response = (self.http, [(header::CONTENT_TYPE, JSON)], self.line()).into_response();
        let (name, value) = match self.http {
            StatusCode::UNAUTHORIZED => (header::WWW_AUTHENTICATE, "Bearer"),
            StatusCode::METHOD_NOT_ALLOWED => (header::ALLOW, "POST"),
            _ => return response,
        };
        response
            .headers_mut()
            .insert(name, HeaderValue::from_static(value));
        response
    }
}
