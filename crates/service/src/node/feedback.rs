//! Taking an evaluator's report.

use std::sync::Arc;

use futures::future::Either;
use jiff::Timestamp;
use precedent_core::assets::Unmatched;
use precedent_core::revise::{self, Proposed, ReviseError};
use precedent_core::{
    Applied, Entry, Feedback, Learned, Schema, Solution, Status, Verdict, limits,
};
use precedent_formats::protobuf::{self, BadField};
use precedent_proto as pb;
use precedent_store::Issued;
use prost::Message;
use xxhash_rust::xxh3::xxh3_128;

use super::Node;
use super::propose::NO_SUCH_PROPOSAL;
use crate::access::Caller;
use crate::error::{Error, Result};

pub(crate) enum Admission {
    /// A retry gets its receipt even if the proposal has expired since.
    Known(Learned),
    New(Box<Report>),
}

/// A report that has yet to meet its proposal.
pub(crate) struct Report {
    sent: pb::Feedback,
    fingerprint: u128,
    stated: Solution,
}

impl Node {
    /// Checks a report and queues it. The future that is returned resolves once it is learned, so
    /// that a stream of reports keeps its order and still shares syncs.
    pub async fn feedback(
        self: &Arc<Self>,
        caller: &Caller,
        report: pb::Feedback,
    ) -> Result<impl Future<Output = Result<Learned>> + use<>> {
        let report = match self.admit(caller, report)? {
            Admission::Known(first) => return Ok(Either::Left(std::future::ready(Ok(first)))),
            Admission::New(report) => report,
        };
        let issued = match (report.sent.r#ref.as_str(), &report.sent.period) {
            ("", None) => Err(Error::field(
                "ref",
                "is needed, or else `period` or `event`",
            )),
            ("", Some(period)) => {
                let period = protobuf::read_period(period)?;
                let found = self.search(vec![period.clone()]).await?.pop().flatten();
                found.ok_or(Unmatched::NoProposal(period).into())
            }
            (reference, None) => self.recall.find(reference).await?.ok_or(NO_SUCH_PROPOSAL),
            _ => return Err(Error::field("period", "stands in for `ref`; send only one")),
        };
        self.retain(report, issued).await.map(Either::Right)
    }

    pub fn admit(&self, caller: &Caller, mut sent: pb::Feedback) -> Result<Admission> {
        check_sizes(&sent)?;
        sent.evaluator = caller.evaluator(sent.evaluator)?;
        // Protobuf structs are ordered maps here, so equal reports encode to equal bytes.
        let fingerprint = xxh3_128(&sent.encode_to_vec());
        let snapshot = &self.view().snapshot;
        if let Some(first) = snapshot.learned(&sent.evaluator, &sent.id, fingerprint)? {
            return Ok(Admission::Known(first.clone()));
        }
        let schema = snapshot.schema();
        let mut stated = protobuf::solution(schema, sent.solution.as_ref())?;
        let has_code = stated.get(schema.diagnosis()).is_some();
        if sent.period.is_some() && (has_code || sent.verdict() == pb::Verdict::Unspecified) {
            let translated = self.config.diagnoses(schema).translate(schema, &stated);
            stated = translated.map_err(|why| Error::field("solution", why))?;
        }
        Ok(Admission::New(Box::new(Report {
            sent,
            fingerprint,
            stated,
        })))
    }

    /// Queues a report on the proposal that was `issued`. If none was found, that is the error,
    /// unless the report brings its own event.
    pub async fn retain(
        &self,
        report: Box<Report>,
        issued: Result<Issued>,
    ) -> Result<impl Future<Output = Result<Learned>> + use<>> {
        let feedback = self.revise(*report, issued)?;
        let queued = self
            .submit(vec![Entry::Feedback(Arc::new(feedback))], None)
            .await?;
        Ok(async {
            match queued.await? {
                Applied::Learned(learned) => Ok(learned),
                _ => unreachable!("feedback is learned or refused"),
            }
        })
    }

    fn revise(&self, report: Report, issued: Result<Issued>) -> Result<Feedback> {
        let Report {
            sent: report,
            fingerprint,
            stated,
        } = report;
        let view = self.view();
        let schema = view.snapshot.schema();
        let is_implied = report.period.is_some() && report.verdict == 0;
        let verdict = match is_implied {
            true => implied(schema, issued.as_ref().ok().map(|it| &it.proposed), &stated),
            false => protobuf::verdict(report.verdict)?,
        };
        let outcome = protobuf::outcome(report.outcome)?;
        let (event, proposed) = match (issued, &report.event) {
            (Ok(issued), _) => (issued.event, Some(issued.proposed)),
            (Err(_), Some(event)) => (protobuf::whole_event(&view.decoder, event)?, None),
            (Err(not_found), None) => return Err(not_found),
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

/// A maintenance system does not know what was proposed, only what it found.
fn implied(schema: &Schema, proposed: Option<&Proposed>, found: &Solution) -> Verdict {
    let solved = proposed.filter(|proposed| proposed.status == Status::Solved);
    let agrees = |offered: &Solution| {
        (found.entries(schema)).all(|(field, _)| offered.agrees_on(found, field))
    };
    match solved
        .and_then(|solved| solved.solution.as_ref())
        .is_some_and(agrees)
    {
        true => Verdict::Confirm,
        false => Verdict::Correct,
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
