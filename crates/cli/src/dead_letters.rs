use std::io::{self, Write};

use anyhow::Result;
use precedent_formats::Record;
use precedent_proto as pb;
use precedent_proto::feed_service_client::FeedServiceClient;
use serde_json::{Map, Value};

use crate::args::Target;
use crate::connection::connect;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List those that wait, one a line, in the form that `preview` reads
    List {
        /// Also those that were replayed or discarded
        #[arg(long)]
        all: bool,
        #[arg(long, value_name = "N", default_value_t = 100)]
        limit: u32,
    },
    /// Put those that can now be read back on the topic of events
    Replay {
        /// Only count them
        #[arg(long)]
        dry_run: bool,
    },
    /// Take all that wait off the list
    Discard,
}

pub async fn run(target: &Target, command: Command) -> Result<()> {
    let mut client = FeedServiceClient::new(connect(target).await?);
    match command {
        Command::List { all, limit } => {
            let request = pb::ListDeadLettersRequest { limit, all };
            let list = client.list_dead_letters(request).await?.into_inner();
            let listed = list.dead_letters.len();
            for letter in list.dead_letters {
                writeln!(io::stdout(), "{}", line(letter))?;
            }
            eprintln!("{listed} of {} dead letters", list.total);
        }
        Command::Replay { dry_run } => {
            let request = pb::ReplayDeadLettersRequest { dry_run };
            let report = client.replay_dead_letters(request).await?.into_inner();
            let verb = if dry_run {
                "would be replayed"
            } else {
                "replayed"
            };
            println!(
                "{} {verb}; {} still cannot be read",
                report.replayed, report.unreadable
            );
        }
        Command::Discard => {
            let report = client.discard_dead_letters(pb::DiscardDeadLettersRequest {});
            println!("{} discarded", report.await?.into_inner().discarded);
        }
    }
    Ok(())
}

fn line(letter: pb::DeadLetter) -> Value {
    let mut line = Map::from_iter([
        ("reason".into(), letter.reason.into()),
        ("error".into(), letter.error.into()),
        ("partition".into(), letter.partition.into()),
        ("offset".into(), letter.offset.into()),
    ]);
    line.extend(letter.truncated.then(|| ("truncated".into(), true.into())));
    line.extend(Record::from(letter.record.unwrap_or_default()).to_json());
    line.into()
}
