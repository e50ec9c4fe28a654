//! `precedent demo`: the real service, watching a simulated pump station.

mod cluster;
mod history;
mod plant;
mod shift;
mod station;
mod story;

use std::net::{SocketAddr, TcpListener};
use std::path::Path;

use anyhow::Result;
use precedent_service::Service;
use precedent_service::config::{Config, Purpose, ServerConfig};
use tokio_util::sync::CancellationToken;

use self::cluster::Cluster;
use self::plant::Plant;
use self::shift::Shift;
use crate::{connection, setup};

const CONFIG: &str = include_str!("../../../../config/pump-station.toml");

#[derive(clap::Args)]
pub struct Demo {
    /// Serve the console, the HTTP API and metrics here; beyond loopback, with a new token
    /// [default: 127.0.0.1:9464, or any port if that is taken]
    #[arg(long, value_name = "ADDR")]
    listen_http: Option<SocketAddr>,
    /// Run over these Kafka brokers, on topics of its own that it deletes at the end
    #[arg(long, value_name = "HOST:PORT")]
    brokers: Option<String>,
    /// Stop after the scripted part
    #[arg(long)]
    once: bool,
    /// Only write the station's history as CSV, to try the other commands on
    #[arg(long, conflicts_with_all = ["listen_http", "brokers", "once"])]
    history: bool,
}

pub async fn run(args: Demo) -> Result<()> {
    if args.history {
        return history::write_csv(&mut std::io::stdout());
    }
    setup::log_warnings();
    let stop = setup::stop_signal()?;
    let cluster = Cluster::open(args.brokers.as_deref()).await?;
    let shown = show(&args, &cluster, &stop).await;
    shown.and(cluster.close().await)
}

async fn show(args: &Demo, cluster: &Cluster, stop: &CancellationToken) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let http = args.listen_http.unwrap_or_else(usual_address);
    let token = (!http.ip().is_loopback()).then(|| uuid::Uuid::new_v4().simple().to_string());
    let config = configure(cluster, folder.path(), http, token.as_deref())?;
    let service = Service::start(config.clone(), stop.clone()).await?;
    let plant = Plant::connect(cluster, connection::local(config).await?)?;

    let console = format!("http://{}/", service.http);
    println!("Console: {console}");
    if let Some(token) = token {
        println!("Token: {token}");
    }
    if args.brokers.is_some() {
        println!("Topics: {}.*", cluster.name);
    }
    let play = async {
        let mut shift = Shift::begin(plant).await?;
        story::tell(&mut shift).await?;
        match args.once {
            true => Ok(()),
            false => story::hand_over(&mut shift, &console).await,
        }
    };
    let played = async {
        stop.run_until_cancelled(play).await.transpose()?;
        stop.cancel();
        Ok(())
    };
    tokio::try_join!(played, async { anyhow::Ok(service.run().await?) })?;
    println!("\nTry your own history: precedent init history.csv --solution fault");
    Ok(())
}

fn usual_address() -> SocketAddr {
    let usual = ServerConfig::default().http;
    match TcpListener::bind(usual) {
        Ok(_) => usual,
        Err(_) => (usual.ip(), 0).into(),
    }
}

fn configure(
    cluster: &Cluster,
    folder: &Path,
    http: SocketAddr,
    token: Option<&str>,
) -> Result<Config> {
    // The mock cluster answers an empty fetch only when the wait is over.
    let mut settings = vec![("KAFKA__CONSUMER__FETCH_WAIT_MAX_MS", "5")];
    if let Some(token) = token {
        settings.extend([
            ("TOKENS__VISITOR__ROLE", "admin"),
            ("TOKENS__VISITOR__SECRET", token),
        ]);
    }
    let settings = settings
        .into_iter()
        .map(|(key, value)| (format!("PRECEDENT__{key}"), value.into()));
    Ok(Config::parse(
        CONFIG,
        settings,
        Purpose::Serving,
        |config| {
            config.name.clone_from(&cluster.name);
            config.folder = folder.into();
            config.kafka.brokers = Some(cluster.brokers.clone());
            config.kafka.problems = Some(cluster.topic("events"));
            config.server.grpc = ([127, 0, 0, 1], 0).into();
            config.server.http = http;
            // A pass at a moment of its own would make each run differ. The console can run one.
            config.maintenance.enabled = false;
        },
    )?)
}
