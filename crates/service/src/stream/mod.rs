//! Kafka to Kafka: intake, decode, reason, publish, confirm, commit.
//!
//! The stages are tasks joined by bounded channels, and pass batches in order. An offset is
//! committed only after the broker has acknowledged the proposal or dead letter of every record
//! before it. On shutdown the intake stops, and each stage ends when it has emptied its queue.

mod assets;
mod batch;
mod commit;
mod decode;
mod group;
mod incidents;
mod intake;
mod lease;
mod outcomes;
mod publish;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::available_parallelism;
use std::time::Duration;

use futures::StreamExt;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use self::batch::Batch;
use self::incidents::Watch;
use self::intake::Intake;
use crate::error::{Error, Result};
use crate::kafka::{Sender, Topics, is_fatal};
use crate::metrics::{METRICS, Stage};
use crate::node::{Node, Proposals, Question};
use crate::work::{blocking, supervise};

const RETRY: Duration = Duration::from_secs(1);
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

/// Reads the stream until `stop`. A failure that may pass, such as a restarted broker that has yet
/// to hear of a topic, starts it afresh from the committed offsets.
pub(crate) async fn run(
    node: Arc<Node>,
    streaming: &AtomicBool,
    stop: CancellationToken,
) -> Result<()> {
    loop {
        let topics = Topics::new(&node.config);
        match stop.run_until_cancelled(topics.create(&node.config)).await {
            Some(created) => created?,
            None => return Ok(()),
        }
        let (sender, consumer) = (
            Sender::new(&node.config.kafka)?,
            Arc::new(group::consumer(&node)?),
        );
        let stream = Arc::new(Stream {
            node: node.clone(),
            topics,
            sender,
            consumer,
        });
        streaming.store(true, Relaxed);
        let ended = run_stages(stream.clone(), stop.child_token()).await;
        streaming.store(false, Relaxed);
        match &ended {
            Ok(()) => {}
            Err(Error::Kafka(error)) if is_fatal(error) => return ended,
            Err(error @ (Error::Kafka(_) | Error::TopicGrew(_))) => {
                tracing::warn!(%error, "restarting the stream")
            }
            Err(_) => return ended,
        }
        close(stream).await;
        if ended.is_ok() {
            return ended;
        }
        METRICS.stream_restarts.increment(1);
        tokio::time::sleep(RETRY).await;
    }
}

/// Leaves the group, so that its partitions move on at once. That blocks, so it waits until no
/// async task can be the last to hold the stream.
async fn close(stream: Arc<Stream>) {
    while Arc::strong_count(&stream) > 1 {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    blocking(move || drop(stream)).await;
}

async fn run_stages(stream: Arc<Stream>, stop: CancellationToken) -> Result<()> {
    let _stop_intake = stop.clone().drop_guard();
    let held = stream.clone();
    let Some(watch) = stop
        .run_until_cancelled(blocking(|| Watch::start(held)))
        .await
    else {
        return Ok(());
    };
    let watch = watch?;
    let intake = Intake::subscribe(&stream)?;
    tracing::info!(topic = stream.topics.problems, "reading events");

    let (to_decode, read) = mpsc::channel(QUEUE);
    let (to_reason, decoded) = mpsc::channel(QUEUE);
    let (to_publish, answered) = mpsc::channel(QUEUE);
    let (to_confirm, published) = mpsc::channel(IN_FLIGHT);
    let drained = CancellationToken::new();
    let mut stages = JoinSet::new();
    stages.spawn(outcomes::run(stream.clone(), stop.clone()));
    if let Some(watch) = watch {
        let stop = stop.clone();
        stages.spawn(blocking(move || watch.run(&stop)));
    }
    // Held so that the stream is not closed, and another begun, while the intake still polls.
    let held = stream.clone();
    stages.spawn(blocking(move || {
        let _held = held;
        intake.run(&to_decode, &stop)
    }));
    stages.spawn(decode::run(stream.clone(), read, to_reason));
    stages.spawn(reason(stream.node.clone(), decoded, to_publish));
    stages.spawn(publish::run(stream.clone(), answered, to_confirm));
    stages.spawn(commit::confirm(published, drained.clone()));
    stages.spawn(commit::run(stream, drained));
    supervise(stages).await
}

/// Retrieves and reuses for several batches at once, and passes them on in order.
async fn reason(
    node: Arc<Node>,
    mut decoded: mpsc::Receiver<(Batch, Vec<Question>)>,
    next: mpsc::Sender<(Batch, Proposals)>,
) -> Result<()> {
    let batches = futures::stream::poll_fn(|context| {
        let batch = decoded.poll_recv(context);
        Stage::Reason.queued(decoded.len());
        batch
    });
    let answer = |(batch, questions)| {
        let node = node.clone();
        async move {
            let whole = node.config.incidents.is_some();
            Ok::<_, Error>((batch, node.propose_on_kafka(questions, whole).await?))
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
