//! The dead-letter topic as a queue: a bookmark parts the letters that wait from those dealt with.

use std::ops::ControlFlow::{Break, Continue};
use std::str::FromStr;

use futures::future::try_join_all;
use parking_lot::Mutex;
use precedent_formats::{Decoder, Headers, MessageError, Record};
use precedent_proto as pb;
use rdkafka::error::KafkaError;
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{DeliveryFuture, FutureProducer, FutureRecord};
use tokio::runtime::Handle;

use super::scan::{PATIENCE, Scanner, Stretches};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::kafka::{Logged, Topics};

/// Starts the name of each header that a dead letter has beyond its record's own.
const NOTE: &str = "precedent.";
/// Keeps a list within gRPC's usual limit for a message.
const LIST_BYTES: usize = 2 << 20;
/// Records in flight, each of which is within a broker's limit of about a megabyte.
const IN_FLIGHT: usize = 200;

/// Two at once would send each letter twice.
static HANDLING: Mutex<()> = Mutex::new(());

/// A record of the dead-letter topic.
struct Letter(Record);

impl Letter {
    fn note<T: FromStr>(&self, name: &str) -> Option<T> {
        let value = self.0.headers.last(&format!("{NOTE}{name}"))?;
        str::from_utf8(value).ok()?.parse().ok()
    }

    fn is_truncated(&self) -> bool {
        self.note("truncated") == Some(true)
    }

    fn original(&self) -> Record {
        let mut record = self.0.clone();
        record.headers.retain(|(name, _)| !name.starts_with(NOTE));
        record.topic = self.note("topic").unwrap_or_default();
        record.timestamp = self.note("timestamp");
        record
    }

    /// The original, if it can be read now.
    fn revived(&self, decoder: &Decoder) -> Result<Option<Record>> {
        let record = self.original();
        let message = record.message().filter(|_| !self.is_truncated());
        match message.map(|message| decoder.events(&message, &mut Vec::new())) {
            Some(Ok(())) => Ok(Some(record)),
            Some(Err(MessageError::Rejected(_))) | None => Ok(None),
            Some(Err(outage)) => Err(Error::Unavailable(outage.to_string())),
        }
    }
}

fn open(config: &Config) -> Result<(Scanner, Topics)> {
    let topics = Topics::new(config);
    let scanner = Scanner::new(&config.kafka, &topics.dead_letters, &topics.dead_letters)?;
    Ok((scanner, topics))
}

fn count(stretches: &Stretches) -> u64 {
    stretches
        .values()
        .map(|stretch| (stretch.end - stretch.start) as u64)
        .sum()
}

pub(crate) fn list(
    config: &Config,
    limit: usize,
    all: bool,
) -> Result<pb::ListDeadLettersResponse> {
    let (scanner, _) = open(config)?;
    let stretches = if all {
        scanner.whole()?
    } else {
        scanner.after_bookmark()?
    };
    let (mut dead_letters, mut bytes) = (Vec::new(), 0);
    scanner.scan(&stretches, |(_, _, record)| {
        let letter = Letter(record);
        let listed = pb::DeadLetter {
            record: Some(letter.original().into()),
            partition: letter.note("partition").unwrap_or_default(),
            offset: letter.note("offset").unwrap_or_default(),
            reason: letter.note("reason").unwrap_or_default(),
            error: letter.note("error").unwrap_or_default(),
            truncated: letter.is_truncated(),
        };
        bytes += prost::Message::encoded_len(&listed);
        dead_letters.push(listed);
        let has_room = dead_letters.len() < limit && bytes < LIST_BYTES;
        Ok(if has_room { Continue(()) } else { Break(()) })
    })?;
    let total = count(&stretches);
    Ok(pb::ListDeadLettersResponse {
        dead_letters,
        total,
    })
}

pub(crate) fn discard(config: &Config) -> Result<u64> {
    let (_handling, (scanner, _)) = (HANDLING.lock(), open(config)?);
    let waiting = scanner.after_bookmark()?;
    scanner.bookmark_ends(&waiting)?;
    Ok(count(&waiting))
}

/// A letter goes back to its own partition, where its asset's state is. One that still cannot be
/// read goes to the end of the queue. The bookmark moves only once the broker has them all.
pub(crate) fn replay(
    config: &Config,
    decoder: &Decoder,
    dry_run: bool,
) -> Result<pb::ReplayDeadLettersResponse> {
    let (_handling, (scanner, topics)) = (HANDLING.lock(), open(config)?);
    let waiting = scanner.after_bookmark()?;
    let mut report = pb::ReplayDeadLettersResponse::default();
    scanner.scan(&waiting, |(_, _, record)| {
        match Letter(record).revived(decoder)? {
            Some(_) => report.replayed += 1,
            None => report.unreadable += 1,
        }
        Ok(Continue(()))
    })?;
    if dry_run || report.replayed == 0 {
        return Ok(report);
    }
    let partitions = 0..scanner.partitions(&topics.problems)?;
    let mut post = Post::new(config)?;
    scanner.scan(&waiting, |(_, _, record)| {
        let letter = Letter(record);
        match letter.revived(decoder)? {
            Some(record) => {
                let is_home = |at: &i32| record.topic == topics.problems && partitions.contains(at);
                post.send(
                    &topics.problems,
                    letter.note("partition").filter(is_home),
                    &record,
                )?
            }
            None => post.send(&topics.dead_letters, None, &letter.0)?,
        }
        Ok(Continue(()))
    })?;
    post.await_delivery()?;
    scanner.bookmark_ends(&waiting)?;
    Ok(report)
}

struct Post {
    producer: FutureProducer<Logged>,
    in_flight: Vec<DeliveryFuture>,
}

impl Post {
    /// Unlike the stream, a caller cannot wait for a broker for ever.
    fn new(config: &Config) -> Result<Self> {
        let mut client = config.kafka.producer_client();
        client.set("message.timeout.ms", PATIENCE.as_millis().to_string());
        Ok(Self {
            producer: client.create_with_context(Logged)?,
            in_flight: Vec::new(),
        })
    }

    fn send(&mut self, topic: &str, partition: Option<i32>, record: &Record) -> Result<()> {
        if self.in_flight.len() == IN_FLIGHT {
            self.await_delivery()?;
        }
        let headers = record
            .headers
            .iter()
            .fold(OwnedHeaders::new(), |all, (key, value)| {
                all.insert(Header {
                    key,
                    value: Some(value),
                })
            });
        let sent = self.producer.send_result(FutureRecord {
            topic,
            partition,
            key: record.key.as_ref(),
            payload: record.value.as_ref(),
            timestamp: record.timestamp,
            headers: Some(headers),
        });
        self.in_flight.push(sent.map_err(|(error, _)| error)?);
        Ok(())
    }

    fn await_delivery(&mut self) -> Result<()> {
        let reports = Handle::current().block_on(try_join_all(self.in_flight.drain(..)));
        for report in reports.map_err(|_| KafkaError::Canceled)? {
            report.map_err(|(error, _)| error)?;
        }
        Ok(())
    }
}
