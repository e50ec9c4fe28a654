//! The plant's side of the demo: a gateway on Kafka, and a technician on gRPC.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result};
use precedent_core::Value;
use precedent_formats::protobuf::object;
use precedent_proto::case_service_client::CaseServiceClient;
use precedent_proto::revise_service_client::ReviseServiceClient;
use precedent_proto::{self as pb};
use rdkafka::consumer::{Consumer, StreamConsumer};
use rdkafka::producer::{FutureProducer, FutureRecord};
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};
use serde_json::{Value as Json, json};

use super::cluster::Cluster;
use super::history::Row;
use super::station::{Fault, Pump, finding};
use crate::connection::Connection;

const PATIENCE: Duration = Duration::from_secs(60);

pub struct Plant {
    gateway: FutureProducer,
    events: String,
    proposals: StreamConsumer,
    channel: Connection,
}

impl Plant {
    pub fn connect(cluster: &Cluster, channel: Connection) -> Result<Self> {
        let mut client = ClientConfig::new();
        client.set("bootstrap.servers", &cluster.brokers);
        let gateway = client.create()?;
        let proposals: StreamConsumer = client
            .set("group.id", cluster.topic("plant"))
            .set("enable.auto.commit", "false")
            .set("fetch.wait.max.ms", "5")
            .create()?;
        let mut partition = TopicPartitionList::new();
        partition.add_partition_offset(&cluster.topic("proposals"), 0, Offset::Beginning)?;
        proposals.assign(&partition)?;
        Ok(Self {
            gateway,
            events: cluster.topic("events"),
            proposals,
            channel,
        })
    }

    /// Returns how many cases there now are.
    pub async fn import(&self, history: Vec<Row>) -> Result<u64> {
        let row = |Row {
                       asset,
                       values,
                       fault,
                   }| pb::ImportRow {
            event: Some(pb::Event {
                asset,
                problem: Some(object(values)),
                ..pb::Event::default()
            }),
            solution: Some(object(finding(fault))),
            outcome: pb::Outcome::Worked.into(),
        };
        let request = pb::ImportCasesRequest {
            source: "simulated history".into(),
            rows: history.into_iter().map(row).collect(),
        };
        let imported = CaseServiceClient::new(self.channel.clone())
            .import_cases(tokio_stream::once(request))
            .await?;
        Ok(imported.into_inner().active_cases)
    }

    /// Publishes each pump's readings, and returns the proposal for each.
    pub async fn hour(&self, pumps: &mut [Pump], hour: usize) -> Result<Vec<Json>> {
        for pump in &mut *pumps {
            let event: serde_json::Map<_, _> = pump
                .read(hour)
                .into_iter()
                .map(|(name, value)| (name.into(), to_json(value)))
                .collect();
            let value = serde_json::to_vec(&event)?;
            let record = FutureRecord::to(&self.events)
                .key(&pump.name)
                .payload(&value);
            drop(
                self.gateway
                    .send_result(record)
                    .map_err(|(error, _)| error)?,
            );
        }
        let mut proposals = HashMap::new();
        while !pumps.iter().all(|pump| proposals.contains_key(&pump.name)) {
            let message = tokio::time::timeout(PATIENCE, self.proposals.recv())
                .await
                .context("no proposal came")??;
            let proposal: Json = serde_json::from_slice(message.payload().unwrap_or_default())?;
            proposals.insert(
                proposal["asset"].as_str().unwrap_or_default().to_owned(),
                proposal,
            );
        }
        Ok(pumps
            .iter()
            .filter_map(|pump| proposals.remove(&pump.name))
            .collect())
    }

    /// Confirms the proposal if it named the fault that was found, and corrects it otherwise.
    pub async fn report(&self, proposal: &Json, found: Option<Fault>) -> Result<pb::Verdict> {
        let finding = finding(found);
        let right = proposal["solution"]["fault"] == to_json(finding[0].1.clone());
        let verdict = if right {
            pb::Verdict::Confirm
        } else {
            pb::Verdict::Correct
        };
        let reference = proposal["ref"].as_str().unwrap_or_default();
        let feedback = pb::Feedback {
            id: reference.into(),
            evaluator: "simulated technician".into(),
            r#ref: reference.into(),
            verdict: verdict.into(),
            solution: (!right).then(|| object(finding)),
            outcome: pb::Outcome::Worked.into(),
            ..pb::Feedback::default()
        };
        let request = pb::SubmitFeedbackRequest {
            feedback: Some(feedback),
        };
        ReviseServiceClient::new(self.channel.clone())
            .submit_feedback(request)
            .await?;
        Ok(verdict)
    }
}

fn to_json(value: Value) -> Json {
    match value {
        Value::Number(number) => json!(number),
        Value::Boolean(flag) => json!(flag),
        text => json!(text.to_string()),
    }
}
