use precedent_proto as pb;

use super::write::{gaps, problem, timestamp};
use crate::Record;
use crate::output::Preview;

impl From<Preview<'_>> for pb::EventPreview {
    fn from(preview: Preview) -> Self {
        let event = preview.event;
        Self {
            origin: preview.origin.into(),
            event_id: event.id.as_deref().unwrap_or_default().into(),
            asset: event.asset.as_deref().unwrap_or_default().into(),
            time: event.time.map(timestamp),
            problem: Some(problem(preview.schema, &event.problem)),
            gaps: gaps(event),
            absent: preview.absent().iter().map(ToString::to_string).collect(),
            error: String::new(),
        }
    }
}

impl From<Record> for pb::KafkaRecord {
    fn from(record: Record) -> Self {
        let headers = record.headers.into_iter();
        Self {
            topic: record.topic,
            key: record.key,
            headers: headers
                .map(|(name, value)| pb::KafkaHeader { name, value })
                .collect(),
            value: record.value,
            timestamp_ms: record.timestamp,
        }
    }
}

impl From<pb::KafkaRecord> for Record {
    fn from(record: pb::KafkaRecord) -> Self {
        let headers = record.headers.into_iter();
        Self {
            topic: record.topic,
            key: record.key,
            headers: headers.map(|header| (header.name, header.value)).collect(),
            value: record.value,
            timestamp: record.timestamp_ms,
        }
    }
}
