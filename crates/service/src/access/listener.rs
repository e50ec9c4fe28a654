//! Listening, with or without TLS, for gRPC and HTTP alike.

use std::io;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::future::ready;
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::{RootCertStore, ServerConfig};
use tokio_util::sync::CancellationToken;
use tonic::service::Routes;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;

use crate::config::TlsConfig;
use crate::error::{Error, Result};

const HANDSHAKE: Duration = Duration::from_secs(10);
const HANDSHAKES_AT_ONCE: usize = 1_024;
const CALLS_ON_A_CONNECTION: u32 = 1_024;
/// Pings find the callers that have vanished, whose streams would otherwise stay open.
const PING: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub(crate) struct Tls(TlsAcceptor);

impl std::fmt::Debug for Tls {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Tls").finish_non_exhaustive()
    }
}

impl Tls {
    /// Fails with the key that is at fault, and why.
    pub fn load(config: &TlsConfig, folder: &Path) -> Result<Self, (&'static str, String)> {
        fn at<E: ToString>(key: &'static str) -> impl Fn(E) -> (&'static str, String) {
            move |error| (key, error.to_string())
        }
        let certificates = |key, path: &Path| {
            let all = CertificateDer::pem_file_iter(folder.join(path))
                .and_then(Iterator::collect::<Result<Vec<_>, _>>);
            Some(all.map_err(at(key))?)
                .filter(|all| !all.is_empty())
                .ok_or((key, "holds no certificate in PEM form".to_owned()))
        };
        // ring has no post-quantum key exchange, but spares `cargo install` a second large C library.
        #[allow(deprecated)]
        let provider = Arc::new(ring::default_provider());
        let verifier = match &config.client_ca {
            None => WebPkiClientVerifier::no_client_auth(),
            Some(path) => {
                let mut roots = RootCertStore::empty();
                roots.add_parsable_certificates(certificates("client_ca", path)?);
                WebPkiClientVerifier::builder_with_provider(Arc::new(roots), provider.clone())
                    .build()
                    .map_err(at("client_ca"))?
            }
        };
        let chain = certificates("certificate", &config.certificate)?;
        let key = PrivateKeyDer::from_pem_file(folder.join(&config.key)).map_err(at("key"))?;
        let server =
            ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let server = server
            .map_err(at("certificate"))?
            .with_client_cert_verifier(verifier);
        let mut server = server.with_single_cert(chain, key).map_err(at("key"))?;
        server.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        Ok(Self(Arc::new(server).into()))
    }
}

pub(crate) struct Listener {
    pub address: SocketAddr,
    socket: TcpListener,
    tls: Option<Tls>,
}

impl Listener {
    pub async fn bind(address: SocketAddr, tls: Option<Tls>) -> Result<Self> {
        let socket = TcpListener::bind(address)
            .await
            .map_err(|cause| Error::Listen { address, cause })?;
        Ok(Self {
            address: socket.local_addr()?,
            socket,
            tls,
        })
    }

    /// Serves until `stop`, then waits for the calls in hand.
    pub async fn serve(self, routes: Routes, stop: CancellationToken) -> Result<()> {
        let server = Server::builder()
            .accept_http1(true)
            .max_concurrent_streams(CALLS_ON_A_CONNECTION);
        let server = server
            .http2_keepalive_interval(Some(PING))
            .add_routes(routes);
        let accepted = TcpIncoming::from(self.socket).with_nodelay(Some(true));
        let Some(Tls(acceptor)) = self.tls else {
            return Ok(server
                .serve_with_incoming_shutdown(accepted, stop.cancelled_owned())
                .await?);
        };
        let handshakes = accepted.map(|socket| async {
            tokio::time::timeout(HANDSHAKE, acceptor.accept(socket?)).await?
        });
        let secured =
            handshakes
                .buffer_unordered(HANDSHAKES_AT_ONCE)
                .filter(|secured: &io::Result<_>| {
                    ready(
                        secured
                            .as_ref()
                            .inspect_err(|error| tracing::debug!(%error, "TLS handshake failed"))
                            .is_ok(),
                    )
                });
        Ok(server
            .serve_with_incoming_shutdown(secured, stop.cancelled_owned())
            .await?)
    }
}
