//! Reaching a store from the command line, whether or not a service holds it.
//!
//! Either way the caller gets a gRPC channel, so each command is written once.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;
use std::{fs, io};

use futures::{StreamExt, stream};
use hyper_util::rt::TokioIo;
use precedent_store::StoreError;
use tokio_util::sync::CancellationToken;
use tonic::transport::{Channel, Endpoint, Server};

use crate::config::Config;
use crate::error::{Error, Result};
use crate::grpc;
use crate::node::Node;

const PIPE_BYTES: usize = 256 << 10;

/// A file in the store that says where its service listens, for as long as it does.
pub(crate) struct Advert(PathBuf);

impl Advert {
    fn path(config: &Config) -> PathBuf {
        config.store_folder().join("service")
    }

    pub fn post(config: &Config, mut address: SocketAddr) -> io::Result<Self> {
        match address {
            SocketAddr::V4(v4) if v4.ip().is_unspecified() => {
                address.set_ip(Ipv4Addr::LOCALHOST.into())
            }
            SocketAddr::V6(v6) if v6.ip().is_unspecified() => {
                address.set_ip(Ipv6Addr::LOCALHOST.into())
            }
            _ => {}
        }
        fs::write(Self::path(config), address.to_string())?;
        Ok(Self(Self::path(config)))
    }

    /// Called by whoever takes the store, since a service that was killed leaves its advert.
    pub fn withdraw(config: &Config) {
        drop(Self(Self::path(config)));
    }

    fn read(config: &Config) -> Option<SocketAddr> {
        fs::read_to_string(Self::path(config)).ok()?.parse().ok()
    }
}

impl Drop for Advert {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

/// Opens the store in this process, or connects to the service that has it. While another
/// command has it, this calls `waiting` and tries again.
pub async fn connect(config: Config, mut waiting: impl FnMut()) -> Result<Channel> {
    loop {
        match Node::open(config.clone(), None).await {
            Ok(node) => return embed(grpc::routes(node, CancellationToken::new()).await).await,
            Err(Error::Store(StoreError::InUse)) => {}
            Err(error) => return Err(error),
        }
        if let Some(address) = Advert::read(&config) {
            return Ok(Endpoint::from_shared(format!("http://{address}"))?
                .connect()
                .await?);
        }
        waiting();
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

async fn embed(routes: tonic::service::Routes) -> Result<Channel> {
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
