use std::io::{self, Write};
use std::sync::Arc;

use precedent_core::{Answer, Aspect, Candidate, Cited, Contrast, Event, Position, Reason, Schema};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::adapted::Shown;
use super::values::{Each, Id, Named, Scalar, members};

/// An answer as it is issued.
#[derive(Clone, Debug)]
pub struct Proposal {
    pub id: u128,
    /// Empty if the proposal could not be recorded.
    pub reference: String,
    pub position: Position,
    pub schema: Arc<Schema>,
    pub event: Event,
    pub answer: Answer,
}

impl Proposal {
    pub fn write_json(&self, writer: impl Write) -> io::Result<()> {
        Ok(serde_json::to_writer(writer, self)?)
    }
}

impl Serialize for Proposal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (schema, event, answer) = (&*self.schema, &self.event, &self.answer);
        let mut map = serializer.serialize_map(None)?;
        members! { map;
            "id": Id::Proposal(self.id),
            "ref": self.reference,
            "event_id" if_some: &event.id,
            "asset": event.asset,
            "time": event.time,
            "journal_position": self.position,
            "status": answer.status,
            "problem": Named(schema, &event.problem),
            "solution" if_some: answer.solution().map(|top| Named(schema, &top.solution)),
            "confidence": answer.top().map_or(0.0, |top| top.confidence),
            "novelty" if_some: answer.novelty,
            "candidates": all(schema, &answer.candidates),
            "cases": all(schema, &answer.cases),
            "reasons": all(schema, &answer.reasons),
            "warnings" if_some: any(&answer.warnings).map(|warnings| all(schema, warnings)),
            "contrast" if_some: answer.contrast.as_ref().map(|contrast| Named(schema, contrast)),
            "gaps" if_some: any(&event.gaps),
            "expected" if_some: any(&answer.expected),
            "ask" if_some: &answer.ask,
            "withheld" if_some: answer.withheld(),
            "trace" if_some: any(answer.trace()).map(Shown),
            "plan" if_some: answer.plan().map(Shown),
        }
        map.end()
    }
}

fn all<'a, T>(
    schema: &'a Schema,
    items: &'a [T],
) -> Each<impl Iterator<Item = Named<'a, T>> + Clone> {
    Each(items.iter().map(|item| Named(schema, item)))
}

fn any<T>(items: &[T]) -> Option<&[T]> {
    (!items.is_empty()).then_some(items)
}

impl Serialize for Named<'_, Candidate> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let &Self(schema, candidate) = self;
        let mut map = serializer.serialize_map(None)?;
        members! { map;
            "solution": Named(schema, &candidate.solution),
            "confidence": candidate.confidence,
            "interval" if_some: candidate.interval,
        }
        map.end()
    }
}

impl Serialize for Named<'_, Cited> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let &Self(schema, Cited { case, similarity }) = self;
        let evidence = case.evidence();
        let mut map = serializer.serialize_map(None)?;
        members! { map;
            "id": Id::Case(case.id),
            "similarity": similarity,
            "solution": Named(schema, &case.solution),
            "failed" if_some: (evidence.failed > 0).then_some(evidence.failed),
            "why" if_some: case.failure(),
            "rejected" if_some: evidence.rejected.then_some(true),
        }
        map.end()
    }
}

impl Serialize for Named<'_, Reason> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let &Self(schema, reason) = self;
        let summary = (reason.aspect != Aspect::Reading).then_some(reason);
        let mut map = serializer.serialize_map(None)?;
        members! { map;
            "attribute": reason.attribute,
            "aspect" if_some: summary.map(|reason| reason.aspect),
            "description" if_some: summary.map(|reason| reason.describe(schema)),
            "value": reason.value.as_ref().map(Scalar),
            "case_value": reason.case_value.as_ref().map(Scalar),
            "unit" if_some: schema.unit(&reason.attribute),
            "contribution": reason.contribution,
        }
        map.end()
    }
}

impl Serialize for Named<'_, Contrast> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let &Self(schema, contrast) = self;
        let mut map = serializer.serialize_map(None)?;
        members! { map;
            "case": Named(schema, &contrast.case),
            "differences": all(schema, &contrast.differences),
        }
        map.end()
    }
}
