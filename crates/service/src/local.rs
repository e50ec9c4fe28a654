//! Reaching a store from the command line, whether or not a service holds it.
//!
//! Either way the caller gets a gRPC channel, so each command is written once.

use std::io;
use std::time::Duration;

use futures::{StreamExt, stream};
use hyper_util::rt::TokioIo;
use precedent_store::StoreError;
use tokio_util::sync::CancellationToken;
use tonic::service::Routes;
use tonic::transport::{Channel, Endpoint, Server};

use crate::access::Gate;
use crate::advert::Advert;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::grpc;
use crate::node::{Node, open_store};

const PIPE_BYTES: usize = 256 << 10;

/// Opens the store in this process, or connects to the service that has it, and returns the
/// channel with the token to show on it. While another command has the store, this calls
/// `waiting` and tries again.
pub async fn connect(
    config: Config,
    mut waiting: impl FnMut(),
) -> Result<(Channel, Option<String>)> {
    let store = loop {
        match open_store(&config).await {
            Err(Error::Store(StoreError::InUse)) => {}
            opened => break opened?,
        }
        if let Some((address, secret)) = Advert::read(&config)?
            && let Ok(channel) = Endpoint::from_shared(format!("http://{address}"))?
                .connect()
                .await
        {
            return Ok((channel, Some(secret)));
        }
        waiting();
        tokio::time::sleep(Duration::from_millis(100)).await;
    };
    let node = Node::open(config, store, None, None).await?;
    node.settle_in().await?;
    let routes = Gate::OPEN.guard(grpc::routes(node, CancellationToken::new()).await);
    Ok((embed(routes).await?, None))
}

async fn embed(routes: Routes) -> Result<Channel> {
    let (client, server) = tokio::io::duplex(PIPE_BYTES);
    let connections = stream::iter([io::Result::Ok(server)]).chain(stream::pending());
    tokio::spawn(
        Server::builder()
            .add_routes(routes)
            .serve_with_incoming(connections),
    );
    let mut client = Some(TokioIo::new(client));
    let connector = tower::service_fn(move |_| {
        std::future::ready(
            client
                .take()
                .ok_or(io::Error::from(io::ErrorKind::BrokenPipe)),
        )
    });
    Ok(Endpoint::from_static("http://localhost")
        .connect_with_connector(connector)
        .await?)
}
