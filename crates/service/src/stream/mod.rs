//! Kafka to Kafka: intake, decode, reason, publish, confirm, commit.
//!
//! The stages are tasks joined by bounded channels, and pass batches in order. An offset is
//! committed only after the broker has acknowledged the proposal or dead letter of every record
//! before it. On shutdown the intake stops, and each stage ends when it has emptied its queue.

mod batch;
mod commit;
mod decode;
mod group;
mod intake;
mod lease;
mod outcomes;
mod publish;
mod windows;

use std::sync::Arc;
use std::thread::available_parallelism;

use futures::StreamExt;
use precedent_formats::output::Proposal;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use self::batch::Batch;
use self::intake::Intake;
use crate::error::Result;
use crate::kafka::{Sender, Topics};
use crate::metrics::Stage;
use crate::node::{Keep, Node, Question};
use crate::work::{blocking, supervise};

const QUEUE: usize = 2;
/// Batches that may await acknowledgement, which covers a slow broker's round trip.
const IN_FLIGHT: usize = 32;

/// What the stages share.
struct Stream {
    node: Arc<Node>,
    topics: Topics,
    sender: Sender,
    consumer: Arc<group::GroupConsumer>,
}

pub(crate) async fn run(
    node: Arc<Node>,
    ready: watch::Sender<bool>,
    stop: CancellationToken,
) -> Result<()> {
    let topics = Topics::new(&node.config);
    match stop.run_until_cancelled(topics.create(&node.config)).await {
        Some(created) => created?,
        None => return Ok(()),
    }
    let sender = Sender::new(&node.config.kafka)?;
    let consumer = Arc::new(group::consumer(&node)?);
    let stream = Arc::new(Stream {
        node,
        topics,
        sender,
        consumer,
    });
    let intake = Intake::subscribe(&stream)?;
    tracing::info!(topic = stream.topics.problems, "reading events");
    ready.send_replace(true);

    let (to_decode, read) = mpsc::channel(QUEUE);
    let (to_reason, decoded) = mpsc::channel(QUEUE);
    let (to_publish, answered) = mpsc::channel(QUEUE);
    let (to_confirm, published) = mpsc::channel(IN_FLIGHT);
    let drained = CancellationToken::new();
    let mut stages = JoinSet::new();
    stages.spawn(outcomes::run(stream.clone(), stop.clone()));
    stages.spawn(blocking(move || intake.run(&to_decode, &stop)));
    stages.spawn(decode::run(stream.clone(), read, to_reason));
    stages.spawn(reason(stream.node.clone(), decoded, to_publish));
    stages.spawn(publish::run(stream.clone(), answered, to_confirm));
    stages.spawn(commit::confirm(published, drained.clone()));
    stages.spawn(commit::run(stream.clone(), drained));
    supervise(stages).await?;
    // Closing leaves the group, so that its partitions move on at once.
    blocking(move || drop(stream)).await;
    Ok(())
}

/// Retrieves and reuses for several batches at once, and passes them on in order.
async fn reason(
    node: Arc<Node>,
    mut decoded: mpsc::Receiver<(Batch, Vec<Question>)>,
    next: mpsc::Sender<(Batch, Vec<Proposal>)>,
) -> Result<()> {
    let batches = futures::stream::poll_fn(|context| {
        let batch = decoded.poll_recv(context);
        Stage::Reason.queued(decoded.len());
        batch
    });
    let answer = |(batch, questions)| {
        let node = node.clone();
        async move {
            Ok::<_, crate::Error>((
                batch,
                node.propose(questions, node.usual_detail(), Keep::OnKafka)
                    .await?,
            ))
        }
    };
    // One more than the cores, since each batch also waits for its record to be acknowledged.
    let mut answered = batches
        .map(answer)
        .buffered(available_parallelism().map_or(1, usize::from) + 1);
    while let Some(answered) = answered.next().await {
        if next.send(answered?).await.is_err() {
            break;
        }
    }
    Ok(())
}
