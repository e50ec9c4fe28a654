//! A client for the reading half of Confluent's Schema Registry API. Every call blocks.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use precedent_formats::{Reference, Registered, Registry, SchemaKey};
use serde::Deserialize;
use ureq::Agent;
use ureq::http::StatusCode;
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};

use crate::config::RegistryConfig;

const PATIENCE: Duration = Duration::from_secs(5);
const REPLY_BYTES: u64 = 4 << 20;
/// The registry's own codes for an unknown subject, version and schema. A 404 without one comes
/// from a proxy or a wrong path, and says nothing about the message.
const UNKNOWN: [u32; 3] = [40401, 40402, 40403];
const GUIDS: &str = "schemas/guids";

/// Schemas are fetched once each, so the files are read for every call, and may be rotated.
#[derive(Debug)]
pub(crate) struct Client {
    pub config: RegistryConfig,
    pub folder: PathBuf,
}

#[derive(Deserialize)]
struct Refusal {
    error_code: u32,
}

impl Client {
    fn read(&self, path: &Path) -> Result<String, String> {
        let text = fs::read_to_string(self.folder.join(path));
        text.map_err(|error| format!("cannot read {}: {error}", path.display()))
    }

    pub fn authorization(&self) -> Result<Option<String>, String> {
        let secret = match &self.config.secret_file {
            Some(path) => self.read(path)?.trim_end_matches(['\r', '\n']).to_owned(),
            None => self.config.secret.reveal().to_owned(),
        };
        Ok(match &self.config.username {
            Some(name) => Some(format!(
                "Basic {}",
                BASE64_STANDARD.encode(format!("{name}:{secret}"))
            )),
            None => (!secret.is_empty()).then(|| format!("Bearer {secret}")),
        })
    }

    pub fn agent(&self) -> Result<Agent, String> {
        let mut tls = TlsConfig::builder();
        if let Some(path) = &self.config.ca {
            let pem = self.read(path)?;
            let roots = parse_pem(pem.as_bytes()).filter_map(|item| match item {
                Ok(PemItem::Certificate(certificate)) => Some(certificate),
                _ => None,
            });
            let roots: Vec<_> = roots.collect();
            if roots.is_empty() {
                return Err(format!("{} holds no PEM certificate", path.display()));
            }
            tls = tls.root_certs(RootCerts::new_with_certs(&roots));
        }
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .timeout_global(Some(PATIENCE))
            .http_status_as_error(false)
            .max_redirects(0);
        Ok(config.build().into())
    }

    fn get(&self, path: &str) -> Result<Option<Registered>, String> {
        let url = format!("{}/{path}", self.config.url.trim_end_matches('/'));
        let failed = |cause: &dyn std::fmt::Display| format!("GET {url}: {cause}");
        let mut request = (self.agent()?.get(&url)).header(
            "accept",
            "application/vnd.schemaregistry.v1+json, application/json",
        );
        if let Some(credentials) = self.authorization()? {
            request = request.header("authorization", credentials);
        }
        let mut reply = request.call().map_err(|error| failed(&error))?;
        let body = reply
            .body_mut()
            .with_config()
            .limit(REPLY_BYTES)
            .read_to_vec();
        let body = body.map_err(|error| failed(&error))?;
        let is_unknown = |refusal: Refusal| {
            // A registry from before GUIDs has no such path, so no producer can have had one from it.
            UNKNOWN.contains(&refusal.error_code) || path.starts_with(GUIDS)
        };
        match reply.status() {
            StatusCode::OK => serde_json::from_slice(&body)
                .map(Some)
                .map_err(|e| failed(&e)),
            StatusCode::NOT_FOUND if serde_json::from_slice(&body).is_ok_and(is_unknown) => {
                Ok(None)
            }
            status => Err(failed(&status)),
        }
    }
}

impl Registry for Client {
    fn schema(&self, key: SchemaKey) -> Result<Option<Registered>, String> {
        match key {
            // The registry's ids are Java's positive integers. Junk must not pass for an outage.
            SchemaKey::Id(id) if i32::try_from(id).is_err() => Ok(None),
            SchemaKey::Id(_) => self.get(&format!("schemas/ids/{key}")),
            SchemaKey::Guid(_) => self.get(&format!("{GUIDS}/{key}")),
        }
    }

    fn reference(&self, reference: &Reference) -> Result<Option<Registered>, String> {
        let subject = utf8_percent_encode(&reference.subject, NON_ALPHANUMERIC);
        // Old messages may need a version that has since been retired.
        self.get(&format!(
            "subjects/{subject}/versions/{}?deleted=true",
            reference.version
        ))
    }
}
