//! The `precedent` command.

mod args;
mod client;
mod demo;
mod init;
mod job;
mod setup;

use std::io::ErrorKind;

use anyhow::Result;
use clap::Parser;
use precedent_service::Service;

use crate::args::{Args, Command};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main]
async fn main() {
    let code = match run(Args::parse()).await {
        Ok(()) => 0,
        // The reader, such as `head`, has all it wants.
        Err(error)
            if error
                .downcast_ref::<std::io::Error>()
                .is_some_and(|io| io.kind() == ErrorKind::BrokenPipe) =>
        {
            0
        }
        Err(error) => {
            match error.downcast_ref::<tonic::Status>() {
                Some(status) => eprintln!("error: {}", status.message()),
                None => eprintln!("error: {error:#}"),
            }
            1
        }
    };
    // All that was acknowledged is on disk, whereas unwinding could wait long for an absent broker.
    std::process::exit(code);
}

async fn run(
    Args {
        config: path,
        command,
    }: Args,
) -> Result<()> {
    match command {
        Command::Demo(args) => demo::run(args).await,
        Command::Init(args) => init::run(&path, args),
        Command::Check => {
            let config = setup::config(&path, |_| {})?;
            let (attributes, fields) = (config.attributes.len(), config.solution.len());
            println!(
                "{} is sound: {attributes} attributes, {fields} in the solution",
                path.display()
            );
            Ok(())
        }
        Command::Serve(args) => {
            let config = setup::config(&path, |config| args.apply(config))?;
            setup::log(config.log);
            let stop = setup::stop_signal()?;
            match stop
                .run_until_cancelled(Service::start(config, stop.clone()))
                .await
            {
                Some(service) => Ok(service?.run().await?),
                None => Ok(()),
            }
        }
        Command::Import(args) => job::import(&path, args).await,
        Command::Solve(args) => job::solve(&path, args).await,
        Command::Evaluate(args) => job::evaluate(&path, args).await,
        Command::Export => job::export(&path).await,
        Command::Maintain { dry_run } => client::maintain(&path, dry_run).await,
        Command::Model(command) => client::model(&path, command).await,
        Command::Feedback(args) => client::feedback(&path, args).await,
    }
}
