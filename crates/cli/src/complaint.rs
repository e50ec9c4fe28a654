//! An error in words, with what to do next.

use precedent_service::Error;
use tonic::{Code, Status};

pub fn of(error: &anyhow::Error) -> String {
    let what = match error.downcast_ref::<Status>() {
        Some(status) => status.message().into(),
        None => with_causes(error),
    };
    match advice(error) {
        Some(advice) => format!("error: {what}\nhelp: {advice}"),
        None => format!("error: {what}"),
    }
}

/// Less those that it has already quoted.
fn with_causes(error: &anyhow::Error) -> String {
    let causes = error.chain().skip(1).map(ToString::to_string);
    causes.fold(error.to_string(), |all, cause| match all.contains(&cause) {
        true => all,
        false => format!("{all}: {cause}"),
    })
}

/// The service words its errors for any caller; this is what they mean at a shell.
fn advice(error: &anyhow::Error) -> Option<&'static str> {
    if let Some(Error::Listen { .. }) = error.downcast_ref() {
        return Some(
            "if the service is not running already, choose other ports with --listen-grpc and --listen-http",
        );
    }
    if error.is::<tonic::transport::Error>() {
        return Some(
            "--server takes the gRPC address, 127.0.0.1:50051 by default, with https:// for TLS; \
             in the folder of the configuration it is not needed",
        );
    }
    Some(match error.downcast_ref::<Status>()?.code() {
        Code::Unauthenticated => {
            "set PRECEDENT_TOKEN to the secret of one of the service's [tokens]"
        }
        Code::PermissionDenied => {
            "use another PRECEDENT_TOKEN, or run this without --server beside the store"
        }
        Code::NotFound => {
            "`precedent history`, `case list` and `model list` show what there is; `solve` gives a new ref"
        }
        Code::Unavailable | Code::ResourceExhausted | Code::Aborted => {
            "try again; if it goes on, see the service's log"
        }
        Code::Unimplemented => {
            "check that --server names a Precedent service of this version, by its gRPC port"
        }
        _ => return None,
    })
}
