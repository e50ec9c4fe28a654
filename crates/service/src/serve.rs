//! Starting every task of a node, and stopping them in order.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use precedent_store::Store;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::access::{Gate, Listener};
use crate::advert::Advert;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::kafka::PageTopic;
use crate::node::{Node, open_store};
use crate::work::{blocking, supervise};
use crate::{grpc, http, metrics, replica, stream};

/// How long work in hand may take to finish. What is left is redelivered, so nothing is lost.
const DRAIN: Duration = Duration::from_secs(8);

/// A write that takes this long will never end.
const STALL: Duration = Duration::from_secs(120);

pub struct Service {
    pub grpc: SocketAddr,
    pub http: SocketAddr,
    /// Those that finish their work after the stop signal.
    tasks: JoinSet<Result<()>>,
    /// Those that the others need until then, or that can be dropped at any point.
    support: JoinSet<Result<()>>,
    stop: CancellationToken,
    _advert: Option<Advert>,
}

impl Service {
    /// Returns once the API answers, which for a replica is once it has caught up. The stream
    /// starts when a broker can be reached.
    pub async fn start(config: Config, stop: CancellationToken) -> Result<Self> {
        let api = Listener::bind(config.server.grpc, config.server.loaded_tls.clone()).await?;
        let web = Listener::bind(config.server.http, config.server.loaded_tls.clone()).await?;
        let mut service = Self {
            grpc: api.address,
            http: web.address,
            tasks: JoinSet::new(),
            support: JoinSet::new(),
            stop,
            _advert: None,
        };
        // Probes answer while the journal is replayed.
        let readiness = Arc::new(http::Readiness {
            stop: service.stop.clone(),
            ..Default::default()
        });
        let probes = match config.server.probes {
            Some(address) => Some(Listener::bind(address, None).await?),
            None => None,
        };
        let probes_at = probes
            .as_ref()
            .map(|listener| tracing::field::display(listener.address));
        let gateway = Arc::new(http::Gateway::default());
        let site = http::site(&web, &config, readiness.clone(), gateway.clone());
        let probes = probes.map(|listener| (http::probes(&listener, readiness.clone()), listener));
        for (routes, listener) in probes.into_iter().chain([(site, web)]) {
            service
                .support
                .spawn(listener.serve(routes, CancellationToken::new()));
        }
        service.support.spawn(metrics::upkeep());

        let node = service.open(config).await?;
        service.serve_api(&node, api, gateway).await?;
        service.support.spawn(node.clone().keep_merging());
        if node.config.maintenance.relearn {
            service.support.spawn(node.clone().keep_learning());
        }
        if node.config.maintenance.enabled {
            service.support.spawn(node.clone().keep_pruning());
        }
        let cases = node.view().snapshot.active_count();
        readiness.node.get_or_init(|| node.clone());
        if node.config.kafka.brokers.is_some() {
            let stop = service.stop.clone();
            service
                .tasks
                .spawn(async move { stream::run(node, &readiness.streaming, stop).await });
        }
        tracing::info!(grpc = %service.grpc, http = %service.http, probes = probes_at, cases, "listening");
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
            ended = supervise(self.support) => ended?,
            () = deadline => tracing::warn!("not drained in time; unacknowledged events will be read again"),
        }
        Ok(())
    }

    async fn open(&mut self, config: Config) -> Result<Arc<Node>> {
        let store = open_store(&config).await?;
        self.support.spawn(watch_for_stalls(store.clone()));
        self.support.spawn(metrics::watch_disk(store.clone()));
        let follower = match (config.kafka.replicated, store.journal.head().cursor) {
            (true, _) => Some(replica::join(&config, store.clone()).await?),
            (false, Some(_)) => return Err(Error::ReplicaAlone),
            (false, None) => None,
        };
        let pages = config
            .kafka
            .brokers
            .is_some()
            .then(|| PageTopic::new(&config))
            .transpose()?;
        let journal = follower.as_ref().map(|follower| follower.topic.clone());
        let node = Node::open(config, store, pages, journal).await?;
        if let Some(follower) = follower {
            let node = node.clone();
            self.support.spawn(async move {
                let dropped = CancellationToken::new();
                let _guard = dropped.clone().drop_guard();
                blocking(move || follower.run(&node, &dropped)).await
            });
        }
        node.settle_in().await?;
        Ok(node)
    }

    /// Commands on this machine get a port and a secret of their own, so they need no certificate.
    async fn serve_api(
        &mut self,
        node: &Arc<Node>,
        public: Listener,
        gateway: Arc<http::Gateway>,
    ) -> Result<()> {
        let routes = grpc::routes(node.clone(), self.stop.clone()).await;
        let guarded = Gate::of(&node.config).guard(routes.clone());
        self.tasks
            .spawn(gateway.open(guarded.clone(), self.stop.clone()));
        self.tasks.spawn(public.serve(guarded, self.stop.clone()));

        let private = Listener::bind(([127, 0, 0, 1], 0).into(), None).await?;
        let secret = uuid::Uuid::new_v4().simple().to_string();
        match Advert::post(&node.config, private.address, &secret) {
            Ok(advert) => self._advert = Some(advert),
            Err(error) => {
                tracing::warn!(%error, "commands will reach this service only with --server")
            }
        }
        self.tasks
            .spawn(private.serve(Gate::for_owner(&secret).guard(routes), self.stop.clone()));
        Ok(())
    }
}

async fn watch_for_stalls(store: Arc<Store>) -> Result<()> {
    while store.stalled_for() < STALL {
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
    Err(Error::Stopped("writing to the store"))
}
