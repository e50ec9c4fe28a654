//! The `precedent` command.

mod args;
mod audit;
mod backup;
mod cases;
mod complaint;
mod compose;
mod connection;
mod dead_letters;
mod demo;
mod feedback;
mod focus;
mod help;
mod init;
mod job;
mod maintain;
mod memory;
mod model;
mod preview;
mod progress;
mod setup;
mod table;

use std::io::{ErrorKind, Write, stdout};

use anyhow::{Context, Result};
use precedent_service::Service;
use precedent_service::config::Purpose;

use crate::args::{Args, Command};

#[tokio::main]
async fn main() {
    let code = match run(help::parse()).await {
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
            eprintln!("{}", complaint::of(&error));
            1
        }
    };
    // All that was acknowledged is on disk, whereas unwinding could wait long for an absent broker.
    std::process::exit(code);
}

async fn run(Args { target, command }: Args) -> Result<()> {
    let path = &target.config;
    let local = matches!(
        command,
        Command::Demo(_)
            | Command::Init(_)
            | Command::Check
            | Command::Preview(_)
            | Command::Serve(_)
            | Command::Restore(_)
    );
    anyhow::ensure!(
        !local || target.server.is_none(),
        "this command works on this machine, and takes no --server"
    );
    match command {
        Command::Demo(args) => demo::run(args).await,
        Command::Init(args) => init::run(path, args),
        Command::Check => {
            let config = setup::config(path, Purpose::Serving, |_| {})?;
            (config.run_examples()).with_context(|| path.display().to_string())?;
            let (attributes, fields) = (config.attributes.len(), config.solution.len());
            println!(
                "{} is sound: {attributes} attributes, {fields} in the solution",
                path.display()
            );
            if !config.examples.is_empty() {
                println!("examples answered as expected: {}", config.examples.len());
            }
            Ok(())
        }
        Command::Serve(args) => {
            let config = setup::config(path, Purpose::Serving, |config| args.apply(config))?;
            setup::log(config.log);
            memory::keep_releasing();
            let stop = setup::stop_signal()?;
            match stop
                .run_until_cancelled(Service::start(config, stop.clone()))
                .await
            {
                Some(service) => Ok(service?.run().await?),
                None => Ok(()),
            }
        }
        Command::Openapi => Ok(stdout().write_all(precedent_service::openapi().as_bytes())?),
        Command::Completions { shell } => Ok(help::completions(shell)?),
        Command::Import(args) => job::import(&target, args).await,
        Command::Solve(args) => job::solve(&target, args).await,
        Command::Evaluate(args) => job::evaluate(&target, args).await,
        Command::Export { format, archived } => {
            job::export(&target, archived, format == "csv").await
        }
        Command::Preview(args) => preview::run(path, args),
        Command::DeadLetters(command) => dead_letters::run(&target, command).await,
        Command::Maintain { dry_run, list } => maintain::run(&target, dry_run, list).await,
        Command::Case(command) => cases::run(&target, command).await,
        Command::History { evaluator } => audit::history(&target, evaluator).await,
        Command::Retract(args) => audit::retract(&target, args).await,
        Command::Backup { path } => backup::write(&target, &path).await,
        Command::Restore(args) => backup::restore(&target, &args),
        Command::Model(command) => model::run(&target, command).await,
        Command::Compose(args) => compose::run(&target, args).await,
        Command::Feedback(args) => feedback::run(&target, args).await,
    }
}
