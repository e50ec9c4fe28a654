//! Taking an evaluator's report.

use std::sync::Arc;

use futures::future::Either;
use jiff::Timestamp;
use precedent_core::revise::{self, ReviseError};
use precedent_core::{Applied, Entry, Feedback, Learned, limits};
use precedent_formats::protobuf::{self, BadField};
use precedent_proto as pb;
use prost::Message;
use xxhash_rust::xxh3::xxh3_128;

use super::Node;
use super::propose::NO_SUCH_PROPOSAL;
use crate::access::Caller;
use crate::error::{Error, Result};

impl Node {
    /// Checks a report and queues it. The future that is returned resolves once it is learned, so
    /// that a stream of reports keeps its order and still shares syncs.
    pub async fn feedback(
        &self,
        caller: &Caller,
        mut report: pb::Feedback,
    ) -> Result<impl Future<Output = Result<Learned>> + use<>> {
        check_sizes(&report)?;
        report.evaluator = caller.evaluator(report.evaluator)?;
        // Protobuf structs are ordered maps here, so equal reports encode to equal bytes.
        let fingerprint = xxh3_128(&report.encode_to_vec());
        // A retry gets its receipt even if the proposal has expired since.
        if let Some(first) =
            self.view()
                .snapshot
                .learned(&report.evaluator, &report.id, fingerprint)?
        {
            return Ok(Either::Left(std::future::ready(Ok(first.clone()))));
        }
        let feedback = self.revise(report, fingerprint).await?;
        let queued = self
            .submit(vec![Entry::Feedback(Arc::new(feedback))], None)
            .await?;
        Ok(Either::Right(async {
            match queued.await? {
                Applied::Learned(learned) => Ok(learned),
                _ => unreachable!("feedback is learned or refused"),
            }
        }))
    }

    async fn revise(&self, report: pb::Feedback, fingerprint: u128) -> Result<Feedback> {
        let view = self.view();
        let schema = view.snapshot.schema();
        let verdict = protobuf::verdict(report.verdict)?;
        let outcome = protobuf::outcome(report.outcome)?;
        let stated = protobuf::solution(schema, report.solution.as_ref())?;
        let issued = match report.r#ref.as_str() {
            "" => None,
            reference => self.recall.find(reference).await?,
        };
        let (event, proposed) = match (issued, &report.event) {
            (Some(issued), _) => (issued.event, Some(issued.proposed)),
            (None, Some(event)) => (protobuf::whole_event(&view.decoder, event)?, None),
            (None, None) if report.r#ref.is_empty() => {
                return Err(Error::field("ref", "is needed, or else `event`"));
            }
            (None, None) => return Err(NO_SUCH_PROPOSAL),
        };
        if !schema
            .attributes()
            .iter()
            .any(|attribute| event.problem.has(attribute))
        {
            let field = if proposed.is_some() {
                "ref"
            } else {
                "event.problem"
            };
            return Err(Error::field(
                field,
                "the problem has no values, so nothing can be learned from it",
            ));
        }
        let solution = revise::subject(schema, verdict, proposed.as_ref(), stated).map_err(
            |error| match error {
                ReviseError::NotSolved | ReviseError::NothingToReject => {
                    BadField::new("verdict", error)
                }
                ReviseError::NoDiagnosis(_) | ReviseError::Differs(_) => {
                    BadField::new("solution", error)
                }
            },
        )?;
        Ok(Feedback {
            rank: self
                .config
                .ranks
                .get(&report.evaluator)
                .copied()
                .unwrap_or(0),
            evaluator: report.evaluator,
            id: report.id,
            fingerprint,
            received: Timestamp::now(),
            verdict,
            outcome,
            note: report.note,
            event,
            solution,
            proposed,
        })
    }
}

fn check_sizes(report: &pb::Feedback) -> Result<()> {
    if report.id.is_empty() {
        return Err(Error::field(
            "id",
            "is needed, so that a retry is not learned twice",
        ));
    }
    let sizes = [
        ("id", &report.id, limits::NAME_BYTES),
        ("evaluator", &report.evaluator, limits::NAME_BYTES),
        ("note", &report.note, limits::TEXT_BYTES),
    ];
    match sizes.iter().find(|(_, text, most)| text.len() > *most) {
        Some((field, _, most)) => Err(Error::field(field, format!("is longer than {most} bytes"))),
        None => Ok(()),
    }
}
