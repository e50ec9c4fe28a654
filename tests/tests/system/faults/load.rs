//! A plant that keeps sending while its service is abused, and keeps its own ledger.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use precedent_proto::revise_service_client::ReviseServiceClient;
use precedent_proto::{self as pb};
use precedent_tests::*;
use serde_json::{Value, json};
use tonic::transport::Endpoint;

const ASSETS: usize = 12;
const BURST: usize = 24;
/// Bounds the load, should a test hang.
const MOST: usize = 2_000_000;

/// Event `n`, or `None` for one that is sent malformed. Its time tells which it is.
pub fn nth_event(n: usize) -> Option<Value> {
    let mut event = reading(50.0 + (n * 7 % 41) as f64, 1.0 + (n * 5 % 13) as f64);
    event["asset"] = asset(n).into();
    event["time"] = prost_types::Timestamp {
        seconds: 1_800_000_000 + n as i64,
        nanos: 0,
    }
    .to_string()
    .into();
    (n % 97 != 96).then_some(event)
}

fn asset(n: usize) -> String {
    format!("pump-{}", n % ASSETS)
}

#[derive(Default)]
pub struct Ledger {
    /// The addresses that evaluators try in turn.
    pub servers: Mutex<Vec<String>>,
    pub events: AtomicUsize,
    pub acknowledged: AtomicUsize,
    /// Calls that failed and were made again.
    pub retries: AtomicUsize,
    stop: AtomicBool,
}

pub struct Load {
    pub ledger: Arc<Ledger>,
    threads: Vec<JoinHandle<()>>,
}

impl Load {
    pub fn start(kafka: &Kafka, topic: &str, with_feedback: bool) -> Self {
        let ledger = Arc::new(Ledger::default());
        let (shared, brokers, topic) = (ledger.clone(), kafka.brokers.clone(), topic.to_owned());
        let mut threads = vec![thread::spawn(move || {
            shared.produce(&Kafka::at(&brokers), &topic)
        })];
        if with_feedback {
            let shared = ledger.clone();
            threads.push(thread::spawn(move || {
                tokio::runtime::Runtime::new()
                    .unwrap()
                    .block_on(shared.evaluate())
            }));
        }
        Self { ledger, threads }
    }

    pub fn aim_at<'a>(&self, servers: impl IntoIterator<Item = &'a Server>) {
        *self.ledger.servers.lock().unwrap() = servers
            .into_iter()
            .map(|server| server.grpc.clone())
            .collect();
    }

    /// Waits until `server` has answered `events` more, and `reports` more are acknowledged.
    #[track_caller]
    pub fn await_progress(&self, server: &Server, events: usize, reports: usize) {
        let answered = || server.metric("stage_items_total{stage=\"confirm\"}") as usize;
        let (events, reports) = (
            answered() + events,
            self.ledger.acknowledged.load(SeqCst) + reports,
        );
        until("progress", || {
            (answered() >= events && self.ledger.acknowledged.load(SeqCst) >= reports).then_some(())
        });
    }

    /// Stops sending, and checks the topics and the case base against the ledger. Returns every
    /// proposal by its event's time.
    pub fn settle(mut self, kafka: &Kafka, project: &Project) -> HashMap<String, Vec<Value>> {
        self.ledger.stop.store(true, SeqCst);
        self.threads
            .drain(..)
            .for_each(|thread| thread.join().unwrap());
        let (events, acknowledged) = (
            self.ledger.events.load(SeqCst),
            self.ledger.acknowledged.load(SeqCst),
        );
        // The plant's own retries may have put an event on the topic twice.
        let records = kafka.length(&project.topic("events"));
        kafka.await_committed(&project.name, &project.topic("events"), records);
        let all = |suffix| {
            kafka.read(
                &project.topic(suffix),
                kafka.length(&project.topic(suffix)) as usize,
            )
        };

        let mut proposals = HashMap::<String, Vec<Value>>::new();
        for proposal in all("proposals").iter().map(Record::json) {
            proposals
                .entry(proposal["time"].as_str().unwrap().into())
                .or_default()
                .push(proposal);
        }
        let letters: HashSet<Vec<u8>> = all("dead-letters")
            .into_iter()
            .map(|letter| letter.value)
            .collect();
        for n in 0..events {
            match nth_event(n) {
                Some(event) => assert!(
                    proposals.contains_key(event["time"].as_str().unwrap()),
                    "event {n} is lost"
                ),
                None => assert!(
                    letters.contains(malformed(n).as_bytes()),
                    "malformed event {n} is lost"
                ),
            }
        }

        let ids: HashSet<&Value> = proposals
            .values()
            .flatten()
            .map(|proposal| &proposal["id"])
            .collect();
        let bad = all("events")
            .iter()
            .filter(|record| letters.contains(&record.value))
            .count();
        assert_eq!(ids.len() + bad, records as usize, "each record has one id");

        let taught = || -> Vec<(u64, u64)> {
            let cases = project
                .json(&["export", "--archived"])
                .into_iter()
                .filter(|case| case["solution"]["fault"] == "taught");
            let mut taught: Vec<_> = cases
                .map(|case| {
                    (
                        case["problem"]["vibration"].as_u64().unwrap(),
                        case["count"].as_u64().unwrap(),
                    )
                })
                .collect();
            taught.sort_unstable();
            taught
        };
        let once_each: Vec<_> = (0..acknowledged as u64).map(|n| (n, 1)).collect();
        assert_eq!(
            until("the lessons", || Some(taught())
                .filter(|taught| taught.len() >= acknowledged)),
            once_each
        );
        let mut announced = BTreeSet::new();
        kafka.read_until(&project.topic("outcomes"), |outcomes| {
            announced.extend(
                outcomes
                    .last()
                    .map(|outcome| outcome.json()["feedback_id"].to_string()),
            );
            announced.len() == acknowledged
        });
        let issued: usize = proposals.values().map(Vec::len).sum();
        println!(
            "{events} events, {} answered again; {acknowledged} reports, {} retries",
            issued - proposals.len(),
            self.ledger.retries.load(SeqCst)
        );
        proposals
    }
}

impl Drop for Load {
    fn drop(&mut self) {
        self.ledger.stop.store(true, SeqCst);
    }
}

fn malformed(n: usize) -> String {
    format!("{{\"event\": {n}")
}

impl Ledger {
    fn produce(&self, kafka: &Kafka, topic: &str) {
        for first in (0..MOST)
            .step_by(BURST)
            .take_while(|_| !self.stop.load(SeqCst))
        {
            let value = |n| nth_event(n).map_or_else(|| malformed(n), |event| event.to_string());
            kafka.produce(
                topic,
                (first..first + BURST).map(|n| (asset(n), Some(value(n).into()))),
            );
            self.events.store(first + BURST, SeqCst);
            // The plant's pace, not a wait for anything.
            thread::sleep(Duration::from_millis(40));
        }
    }

    /// Sends each report until it is acknowledged, to whichever server is next.
    async fn evaluate(&self) {
        let (mut n, mut failures) = (0, 0);
        for turn in 0..MOST {
            if (self.stop.load(SeqCst) && failures == 0) || failures > 10_000 {
                return;
            }
            let servers = self.servers.lock().unwrap().clone();
            let call = async {
                let address = servers.get(turn % servers.len().max(1))?;
                let endpoint = Endpoint::from_shared(format!("http://{address}"))
                    .unwrap()
                    .timeout(Duration::from_secs(2));
                let feedback = Some(lesson(
                    &n.to_string(),
                    json!({"temperature": 900, "vibration": n}),
                    "taught",
                ));
                let mut client = ReviseServiceClient::new(endpoint.connect_lazy());
                client
                    .submit_feedback(pb::SubmitFeedbackRequest { feedback })
                    .await
                    .ok()
            };
            if call.await.is_some() {
                (n, failures) = (n + 1, 0);
                self.acknowledged.store(n, SeqCst);
            } else {
                failures += 1;
                self.retries.fetch_add(1, SeqCst);
            }
            tokio::time::sleep(Duration::from_millis(if failures > 0 {
                20
            } else {
                n as u64 % 4 * 5
            }))
            .await;
        }
    }
}
