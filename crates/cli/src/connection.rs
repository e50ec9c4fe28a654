//! Reaching the case base that a command is for.

use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result};
use precedent_service::config::{Config, Purpose};
use precedent_service::local;
use tonic::metadata::{AsciiMetadataValue, BinaryMetadataValue};
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Identity};
use tonic::{Request, Status};

use crate::args::Target;
use crate::progress::progress_bar;
use crate::setup;

pub type Connection = InterceptedService<Channel, Credentials>;

#[derive(Clone)]
pub struct Credentials {
    authorization: Option<AsciiMetadataValue>,
    user: Option<String>,
}

impl Interceptor for Credentials {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(authorization) = &self.authorization {
            request
                .metadata_mut()
                .insert("authorization", authorization.clone());
        }
        if let Some(user) = &self.user {
            request.metadata_mut().insert_bin(
                precedent_proto::CALLER_HEADER,
                BinaryMetadataValue::from_bytes(user.as_bytes()),
            );
        }
        Ok(request)
    }
}

pub async fn connect(target: &Target) -> Result<Connection> {
    setup::log_warnings();
    let Some(server) = &target.server else {
        return local(setup::config(&target.config, Purpose::Command, |_| {})?).await;
    };
    let channel = dial(server, target).await;
    let channel = channel.with_context(|| format!("cannot reach a service at {server}"))?;
    introduce(channel, env::var("PRECEDENT_TOKEN").ok())
}

/// Through the service that holds the store, or else by opening it.
pub async fn local(config: Config) -> Result<Connection> {
    let (store, bar) = (config.store_folder(), progress_bar("opening the store", 0));
    let waiting = || bar.set_message("waiting for another process that has the store");
    let connected = local::connect(config, waiting).await;
    let (channel, token) = connected.with_context(|| format!("cannot open {}", store.display()))?;
    introduce(channel, token)
}

fn introduce(channel: Channel, token: Option<String>) -> Result<Connection> {
    let authorization = token
        .map(|token| format!("Bearer {}", token.trim()).parse())
        .transpose();
    let credentials = Credentials {
        authorization: authorization.context("PRECEDENT_TOKEN is not a token")?,
        user: env::var("USER").ok(),
    };
    Ok(InterceptedService::new(channel, credentials))
}

async fn dial(server: &str, target: &Target) -> Result<Channel> {
    let secure =
        server.starts_with("https://") || target.ca.is_some() || target.certificate.is_some();
    let address = server
        .split_once("://")
        .map_or(server, |(_, address)| address);
    if !secure {
        return Ok(Endpoint::from_shared(format!("http://{address}"))?
            .connect()
            .await?);
    }
    let read =
        |path: &Path| fs::read(path).with_context(|| format!("cannot read {}", path.display()));
    let mut tls = match &target.ca {
        Some(ca) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(read(ca)?)),
        None => ClientTlsConfig::new().with_native_roots(),
    };
    if let (Some(certificate), Some(key)) = (&target.certificate, &target.key) {
        tls = tls.identity(Identity::from_pem(read(certificate)?, read(key)?));
    }
    Ok(Endpoint::from_shared(format!("https://{address}"))?
        .tls_config(tls)?
        .connect()
        .await?)
}
