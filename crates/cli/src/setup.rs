//! What a process needs from its surroundings: configuration, a log and signals.

use std::io::{ErrorKind, IsTerminal, stderr};
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use precedent_service::config::{Config, LogConfig, LogFormat, LogLevel, Purpose};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tracing::Level;

pub fn config(path: &Path, purpose: Purpose, adjust: impl FnOnce(&mut Config)) -> Result<Config> {
    let text = match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            bail!(
                "there is no {}; write one with `precedent init`, or name one with -c",
                path.display()
            )
        }
        text => text.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let environment = env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let config = Config::parse(&text, environment, purpose, |config| {
        config.folder = path.parent().unwrap_or(path).into();
        adjust(config);
    });
    config.with_context(|| path.display().to_string())
}

pub fn log(config: LogConfig) {
    let level = match config.level {
        LogLevel::Error => Level::ERROR,
        LogLevel::Warn => Level::WARN,
        LogLevel::Info => Level::INFO,
        LogLevel::Debug => Level::DEBUG,
    };
    let log = tracing_subscriber::fmt()
        .with_writer(stderr)
        .with_max_level(level)
        .with_target(false);
    match config.format {
        LogFormat::Text => log.with_ansi(stderr().is_terminal()).init(),
        LogFormat::Json => log.json().flatten_event(true).init(),
    }
}

/// For commands whose own output is the story.
pub fn log_warnings() {
    log(LogConfig {
        level: LogLevel::Warn,
        format: LogFormat::Text,
    });
}

/// Cancelled by SIGTERM or Ctrl-C.
pub fn stop_signal() -> Result<CancellationToken> {
    let (mut terminate, mut interrupt) = (
        signal(SignalKind::terminate())?,
        signal(SignalKind::interrupt())?,
    );
    let stop = CancellationToken::new();
    let signalled = stop.clone();
    tokio::spawn(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        signalled.cancel();
    });
    Ok(stop)
}
