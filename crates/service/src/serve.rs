//! Starting every task of a node, and stopping them in order.

use std::net::SocketAddr;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;

use crate::config::Config;
use crate::error::{Error, Result};
use crate::kafka::PageTopic;
use crate::node::Node;
use crate::work::supervise;
use crate::{grpc, http, local, metrics, stream};

/// How long work in hand may take to finish. What is left is redelivered, so nothing is lost.
const DRAIN: Duration = Duration::from_secs(8);

pub struct Service {
    pub grpc: SocketAddr,
    pub http: SocketAddr,
    tasks: JoinSet<Result<()>>,
    stop: CancellationToken,
}

impl Service {
    /// Returns once the API answers. The stream starts when a broker can be reached.
    pub async fn start(config: Config, stop: CancellationToken) -> Result<Self> {
        let (grpc_listener, grpc) = listen(config.server.grpc).await?;
        let (http_listener, http) = listen(config.server.http).await?;
        let (ready, readiness) = watch::channel(false);
        let mut tasks = JoinSet::new();
        // Probes answer while the journal is replayed.
        tasks.spawn(http::serve(http_listener, readiness, stop.clone()));

        let streaming = config.kafka.brokers.is_some();
        let pages = streaming.then(|| PageTopic::new(&config)).transpose()?;
        let node = Node::open(config, pages).await?;

        let server = Server::builder().add_routes(grpc::routes(node.clone(), stop.clone()).await);
        let incoming = TcpIncoming::from(grpc_listener).with_nodelay(Some(true));
        let serving = server.serve_with_incoming_shutdown(incoming, stop.clone().cancelled_owned());
        tasks.spawn(async { Ok(serving.await?) });
        let advert = local::Advert::post(&node.config, grpc)?;

        let mut service = Self {
            grpc,
            http,
            tasks,
            stop,
        };
        service.in_background(async move {
            let _advert = advert;
            metrics::upkeep().await
        });
        service.in_background(node.clone().keep_merging());
        service.in_background(node.clone().keep_learning());
        if node.config.maintenance.enabled {
            service.in_background(node.clone().keep_pruning());
        }
        let cases = node.view().snapshot.active_count();
        if streaming {
            service
                .tasks
                .spawn(stream::run(node, ready, service.stop.clone()));
        } else {
            ready.send_replace(true);
        }
        tracing::info!(%grpc, %http, cases, "listening");
        Ok(service)
    }

    /// Runs until the stop signal and the drain after it, or until any task fails.
    pub async fn run(self) -> Result<()> {
        let deadline = async {
            self.stop.cancelled().await;
            tracing::info!("draining");
            tokio::time::sleep(DRAIN).await;
        };
        tokio::select! {
            ended = supervise(self.tasks) => ended?,
            () = deadline => tracing::warn!("not drained in time; unacknowledged events will be read again"),
        }
        Ok(())
    }

    /// For work that can be dropped at any point.
    fn in_background(&mut self, work: impl Future<Output = Result<()>> + Send + 'static) {
        let work = self.stop.clone().run_until_cancelled_owned(work);
        self.tasks.spawn(async { work.await.unwrap_or(Ok(())) });
    }
}

async fn listen(address: SocketAddr) -> Result<(TcpListener, SocketAddr)> {
    let listener = TcpListener::bind(address)
        .await
        .map_err(|cause| Error::Listen { address, cause })?;
    let bound = listener.local_addr()?;
    Ok((listener, bound))
}
