use std::io::{self, Write};
use std::sync::Arc;

use precedent_core::{Answer, Aspect, Candidate, Cited, Contrast, Event, Position, Reason, Schema};

use super::adapted::Shown;
use super::json::{Each, Json, Result, object};
use super::values::{Id, Named, Scalar};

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
    pub fn write_json(&self, mut writer: impl Write) -> io::Result<()> {
        let mut out = Vec::with_capacity(1 << 10);
        self.write_draft(&mut out)?;
        Self::finish_draft(&mut out, &self.reference)?;
        writer.write_all(&out)
    }

    /// Appends the JSON without the `ref`, which is known only once the proposal is recorded.
    pub fn write_draft(&self, out: &mut Vec<u8>) -> io::Result<()> {
        Ok(self.write(out)?)
    }

    /// Adds the `ref` to the draft that `out` ends with.
    pub fn finish_draft(out: &mut Vec<u8>, reference: &str) -> io::Result<()> {
        out.pop();
        out.extend_from_slice(b",\"ref\":");
        reference.write(out)?;
        out.push(b'}');
        Ok(())
    }

    fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        let (schema, event, answer) = (&*self.schema, &self.event, &self.answer);
        object! { out;
            "id": Id::Proposal(self.id),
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

impl Json for Named<'_, Candidate> {
    fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        let &Self(schema, candidate) = self;
        object! { out;
            "solution": Named(schema, &candidate.solution),
            "confidence": candidate.confidence,
            "interval" if_some: candidate.interval,
        }
    }
}

impl Json for Named<'_, Cited> {
    fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        let &Self(schema, Cited { case, similarity }) = self;
        let evidence = case.evidence();
        object! { out;
            "id": Id::Case(case.id),
            "similarity": similarity,
            "solution": Named(schema, &case.solution),
            "failed" if_some: (evidence.failed > 0).then_some(evidence.failed),
            "why" if_some: case.failure(),
            "rejected" if_some: evidence.rejected.then_some(true),
        }
    }
}

impl Json for Named<'_, Reason> {
    fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        let &Self(schema, reason) = self;
        let summary = (reason.aspect != Aspect::Reading).then_some(reason);
        object! { out;
            "attribute": reason.attribute,
            "aspect" if_some: summary.map(|reason| reason.aspect),
            "description" if_some: summary.map(|reason| reason.describe(schema)),
            "value": reason.value.as_ref().map(Scalar),
            "case_value": reason.case_value.as_ref().map(Scalar),
            "unit" if_some: schema.unit(&reason.attribute),
            "contribution": reason.contribution,
        }
    }
}

impl Json for Named<'_, Contrast> {
    fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        let &Self(schema, contrast) = self;
        object! { out;
            "case": Named(schema, &contrast.case),
            "differences": all(schema, &contrast.differences),
        }
    }
}
