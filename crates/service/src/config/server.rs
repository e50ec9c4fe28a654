//! Where the service listens, and whom it lets in.

use std::collections::HashSet;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use serde::Deserialize;

use super::{Config, Faults};
use crate::Error;
use crate::access::{Role, Tls};

const SHORTEST_SECRET: usize = 16;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServerConfig {
    pub grpc: SocketAddr,
    pub http: SocketAddr,
    /// Metrics and probes again, without TLS, for a scraper or kubelet that has no certificate.
    pub probes: Option<SocketAddr>,
    pub tls: Option<TlsConfig>,
    #[serde(skip)]
    pub(crate) loaded_tls: Option<Tls>,
}

impl Default for ServerConfig {
    fn default() -> Self {
        Self {
            grpc: ([127, 0, 0, 1], 50051).into(),
            http: ([127, 0, 0, 1], 9464).into(),
            probes: None,
            tls: None,
            loaded_tls: None,
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TlsConfig {
    pub certificate: PathBuf,
    pub key: PathBuf,
    /// Callers must show a certificate that one of these authorities signed.
    pub client_ca: Option<PathBuf>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TokenConfig {
    pub role: Role,
    #[serde(default)]
    pub secret: Secret,
    pub secret_file: Option<PathBuf>,
}

/// Text that is never printed, not even in an error about its type.
#[derive(Clone, Default)]
pub struct Secret(String);

impl Secret {
    pub(crate) fn reveal(&self) -> &str {
        &self.0
    }

    fn read(path: &Path) -> Result<Self, String> {
        let text = fs::read_to_string(path)
            .map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        Ok(Self(text.trim_end_matches(['\r', '\n']).into()))
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("…")
    }
}

impl<'de> Deserialize<'de> for Secret {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)
            .map(Self)
            .map_err(|_| serde::de::Error::custom("must be text, in quotes"))
    }
}

impl Config {
    /// For a command that needs the brokers, which most do not.
    pub fn with_kafka_secrets(&self) -> Result<Self, Error> {
        let (mut config, mut faults) = (self.clone(), Faults::default());
        config.read_kafka_secrets(&mut faults);
        match faults.0.is_empty() {
            true => Ok(config),
            false => Err(Error::BadInput(faults.to_string())),
        }
    }

    fn read_kafka_secrets(&mut self, faults: &mut Faults) {
        for (property, path) in self.kafka.secret_files.iter() {
            let secret = Secret::read(&self.folder.join(path));
            match secret.and_then(|secret| {
                crate::kafka::check_property(property, &secret.0).map(|()| secret)
            }) {
                Ok(secret) => self.kafka.properties.set(property, secret.0),
                Err(message) => faults.add(&format!("kafka.secret_files.{property}"), message),
            }
        }
    }

    /// Whether every caller must show a token or a certificate.
    pub(crate) fn authenticates(&self) -> bool {
        let tls = self.server.tls.as_ref();
        !self.tokens.is_empty() || tls.is_some_and(|tls| tls.client_ca.is_some())
    }

    /// Reads the secrets and certificates that the configuration names, and checks that the API
    /// is not open to strangers. Only the service needs this, so other commands run without them.
    pub(super) fn secure(&mut self, faults: &mut Faults) {
        let mut secrets = HashSet::new();
        for (name, token) in &mut self.tokens {
            let key = format!("tokens.{name}");
            match token
                .secret_file
                .as_ref()
                .map(|path| Secret::read(&self.folder.join(path)))
            {
                Some(Ok(_)) if !token.secret.0.is_empty() => {
                    faults.add(&key, "has both `secret` and `secret_file`; remove one")
                }
                Some(Ok(secret)) => token.secret = secret,
                Some(Err(message)) => faults.add(&format!("{key}.secret_file"), message),
                None => {}
            }
            let secret = token.secret.reveal();
            let usable = secret.len() >= SHORTEST_SECRET
                && secret.bytes().all(|byte| byte.is_ascii_graphic());
            faults.need(usable, &key, "needs a `secret` or `secret_file` of 16 or more characters without spaces; try `openssl rand -hex 24`");
            faults.need(
                secrets.insert(secret.to_owned()),
                &key,
                "has the secret of another token; give each its own",
            );
        }
        self.read_kafka_secrets(faults);
        match self
            .server
            .tls
            .as_ref()
            .map(|tls| Tls::load(tls, &self.folder))
            .transpose()
        {
            Ok(tls) => self.server.loaded_tls = tls,
            Err((key, message)) => faults.add(&format!("server.tls.{key}"), message),
        }
        faults.need(
            self.server.grpc.ip().is_loopback() || self.authenticates(),
            "server.grpc",
            "is beyond loopback, so callers must be authenticated; add [tokens] or server.tls.client_ca",
        );
    }
}
