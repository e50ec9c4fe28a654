//! Kafka clients, configured so that nothing is lost, and the topics that they use.

mod pages;
mod reader;
mod sender;
mod state;
mod topics;

use std::panic::{RefUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

pub(crate) use pages::PageTopic;
use parking_lot::Mutex;
use rdkafka::admin::AdminClient;
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode};
use rdkafka::message::{Header, Headers};
use rdkafka::{ClientConfig, ClientContext};
pub(crate) use reader::Reader;
pub(crate) use sender::{Message, Pending, Sender};
pub(crate) use state::StatePartition;
pub(crate) use topics::{JOURNAL_SETTINGS, Topics};

use crate::config::{KafkaConfig, Properties};

/// The most that the service puts in one message, leaving room under a broker's default limit.
pub(crate) const MESSAGE_BYTES: usize = 900_000;

/// How long one kind of error stays out of the log after it has been there.
const REPEAT_AFTER: Duration = Duration::from_secs(10);

/// Properties that delivery depends on, with the values that are safe.
const FIXED: [(&str, &[&str]); 5] = [
    ("enable.auto.commit", &["false"]),
    ("auto.commit.enable", &["false"]),
    ("acks", &["all", "-1"]),
    ("request.required.acks", &["all", "-1"]),
    ("enable.idempotence", &["true"]),
];

pub(crate) fn check_property(key: &str, value: &str) -> Result<(), String> {
    if let Some((_, safe)) = FIXED.iter().find(|(fixed, _)| *fixed == key)
        && !safe.contains(&value)
    {
        return Err(format!(
            "must be {}, or events could be lost; remove it",
            safe[0]
        ));
    }
    match ClientConfig::new().set(key, value).create_native_config() {
        Ok(_) => Ok(()),
        // The whole error would repeat the value, which may be a secret.
        Err(KafkaError::ClientConfig(_, description, ..)) => Err(description),
        Err(_) => Err("is not a usable property".into()),
    }
}

impl KafkaConfig {
    /// `defaults` give way to the user's properties.
    fn client(&self, defaults: &[(&str, &str)], own: &Properties) -> ClientConfig {
        let mut client = ClientConfig::new();
        client.set(
            "bootstrap.servers",
            self.brokers.as_deref().unwrap_or_default(),
        );
        let common = [
            ("client.id", "precedent"),
            ("socket.nagle.disable", "true"),
            ("reconnect.backoff.max.ms", "2000"),
            ("allow.auto.create.topics", "false"),
        ];
        let ours = common.into_iter().chain(defaults.iter().copied());
        for (key, value) in ours.chain(self.properties.iter()).chain(own.iter()) {
            client.set(key, value);
        }
        client
    }

    pub(crate) fn admin(&self) -> KafkaResult<AdminClient<Logged>> {
        self.client(&[], &Properties::default())
            .create_with_context(Logged)
    }

    pub(crate) fn consumer_client(&self, group: &str) -> ClientConfig {
        let defaults = [
            ("group.id", group),
            ("enable.auto.commit", "false"),
            ("auto.offset.reset", "earliest"),
            // By default, a full queue stops fetching for a whole second.
            ("fetch.queue.backoff.ms", "10"),
            ("queued.max.messages.kbytes", "16384"),
            // A killed node's partitions stay idle for this long.
            ("session.timeout.ms", "10000"),
        ];
        self.client(&defaults, &self.consumer)
    }

    pub(crate) fn producer_client(&self) -> ClientConfig {
        let defaults = [
            ("enable.idempotence", "true"),
            ("compression.type", "lz4"),
            // The same key goes to the same partition as from a Java client.
            ("partitioner", "murmur2_random"),
            // The stages batch already.
            ("linger.ms", "1"),
            // Wait out a broker of any absence; back pressure bounds what is held meanwhile.
            ("message.timeout.ms", "0"),
        ];
        self.client(&defaults, &self.producer)
    }
}

/// Sends librdkafka's own reports to the log.
#[derive(Clone, Copy)]
pub(crate) struct Logged;

impl ClientContext for Logged {
    fn log(&self, _: rdkafka::config::RDKafkaLogLevel, facility: &str, message: &str) {
        tracing::debug!(facility, "{message}");
    }

    fn error(&self, error: KafkaError, reason: &str) {
        // Every client reports every attempt to reconnect.
        static LAST_LOGGED: Mutex<Vec<(Option<RDKafkaErrorCode>, Instant)>> =
            Mutex::new(Vec::new());
        let (code, mut recent) = (error.rdkafka_error_code(), LAST_LOGGED.lock());
        recent.retain(|(_, at)| at.elapsed() < REPEAT_AFTER);
        if code != Some(RDKafkaErrorCode::PartitionEOF)
            && recent.iter().all(|(logged, _)| *logged != code)
        {
            recent.push((code, Instant::now()));
            tracing::warn!(%error, "{reason}");
        }
    }
}

impl rdkafka::consumer::ConsumerContext for Logged {}

/// A record's headers, less any whose name is not UTF-8, on which rdkafka panics.
pub(crate) fn readable<H: Headers + RefUnwindSafe>(
    headers: &H,
) -> impl DoubleEndedIterator<Item = Header<'_, &[u8]>> {
    (0..headers.count()).filter_map(move |at| catch_unwind(move || headers.get(at)).ok())
}

/// Errors that no retry will mend, and after which a client would stay alive but do nothing.
pub(crate) fn is_fatal(error: &KafkaError) -> bool {
    use RDKafkaErrorCode::*;
    matches!(error, KafkaError::MessageConsumptionFatal(_))
        || matches!(
            error.rdkafka_error_code(),
            Some(
                Fatal
                    | AutoOffsetReset
                    | GroupAuthorizationFailed
                    | TopicAuthorizationFailed
                    | ClusterAuthorizationFailed
                    | MessageSizeTooLarge
                    | InvalidRecord
            )
        )
}
