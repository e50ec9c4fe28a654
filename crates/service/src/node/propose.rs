//! Answering problems, for the stream and for callers alike.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use precedent_core::{Answer, Detail, Event, Focus};
use precedent_formats::output::Proposal;
use precedent_formats::protobuf::{self, BadField};
use precedent_proto as pb;
use precedent_store::Issued;

use super::{Keep, Node};
use crate::error::{Error, Result};
use crate::metrics::{METRICS, Stage};
use crate::work::blocking;

pub(super) const NO_SUCH_PROPOSAL: Error =
    Error::NotFound("the proposal is unknown or has expired; send the problem itself in `event`");

/// An answer that takes less is given on the async thread, since handing it over takes as long.
const QUICK: Duration = Duration::from_micros(200);

pub(crate) struct Question {
    /// Becomes the proposal's id.
    pub id: u128,
    pub event: Event,
}

impl From<Event> for Question {
    fn from(event: Event) -> Self {
        let id = uuid::Uuid::new_v4().as_u128();
        Self { id, event }
    }
}

impl From<Issued> for Question {
    fn from(Issued { event, proposed }: Issued) -> Self {
        Self {
            id: proposed.id,
            event,
        }
    }
}

impl Node {
    pub fn usual_detail(&self) -> Detail {
        let usual = &self.config.proposals;
        Detail {
            diverse: usual.diverse,
            ..Detail::brief(usual.cases, usual.reasons)
        }
    }

    /// What a call asks of retrieval, and the detail that goes with it.
    pub fn focus(&self, asked: Option<pb::Focus>, mut detail: Detail) -> Result<(Focus, Detail)> {
        let Some(asked) = asked else {
            return Ok((Focus::default(), detail));
        };
        detail.diverse |= asked.diverse;
        Ok((
            protobuf::focus(self.view().snapshot.schema(), &asked)?,
            detail,
        ))
    }

    /// A node alone needs no broker to answer a call; a replica's proposals must reach the others.
    pub fn keep_for_calls(&self) -> Keep {
        if self.is_replica() {
            Keep::OnKafkaIfReachable
        } else {
            Keep::Locally
        }
    }

    /// Answers each question from one snapshot, and records the proposals for feedback.
    pub async fn propose(
        self: &Arc<Self>,
        questions: Vec<Question>,
        detail: Detail,
        keep: Keep,
    ) -> Result<Vec<Proposal>> {
        self.propose_under(Focus::default(), questions, detail, keep)
            .await
    }

    /// The same, with a caller's own weights and filters.
    pub async fn propose_under(
        self: &Arc<Self>,
        focus: Focus,
        questions: Vec<Question>,
        detail: Detail,
        keep: Keep,
    ) -> Result<Vec<Proposal>> {
        let (began, node, view) = (Instant::now(), self.clone(), self.view());
        let (schema, position) = (view.snapshot.schema().clone(), view.snapshot.position());
        let alone =
            questions.len() == 1 && keep == Keep::Locally && !detail.contrast && focus.is_empty();
        let at_once = alone && self.quick.load(Relaxed) && self.recall.is_ready();
        let work = move || {
            let began = Instant::now();
            let mut answers = Vec::with_capacity(questions.len());
            for Question { event, .. } in &questions {
                let snapshot = view.snapshot.focused(&event.problem, &focus)?;
                answers.push(snapshot.answer(event, detail));
            }
            if alone {
                node.quick.store(began.elapsed() < QUICK, Relaxed);
            }
            let issued = questions.iter().zip(&answers);
            let packed = node.recall.pack(
                issued.map(|(q, answer)| (&q.event, answer.proposed(q.id))),
                keep,
            );
            Ok::<_, BadField>((questions, answers, packed))
        };
        let (questions, answers, packed) = if at_once {
            work()
        } else {
            blocking(work).await
        }?;
        let references = self.recall.references(packed?).await?;

        let watched = self.watchers.receiver_count() > 0;
        let issue = |((Question { id, event }, answer), reference): ((_, Answer), _)| {
            METRICS.proposals.of(answer.status).increment(1);
            for gap in &event.gaps {
                METRICS.gaps.of(gap.reason).increment(1);
            }
            let schema = schema.clone();
            let proposal = Proposal {
                id,
                reference,
                position,
                schema,
                event,
                answer,
            };
            if watched {
                let _ = self.watchers.send(Arc::new(proposal.clone()));
            }
            proposal
        };
        let proposals: Vec<_> = questions
            .into_iter()
            .zip(answers)
            .zip(
                references
                    .into_iter()
                    .chain(std::iter::repeat(String::new())),
            )
            .map(issue)
            .collect();
        // An explanation goes over an earlier event, and is no news.
        if !detail.contrast {
            self.recent.note(&proposals, jiff::Timestamp::now());
        }
        Stage::Reason.finished(proposals.len(), began);
        Ok(proposals)
    }

    pub async fn propose_one(
        self: &Arc<Self>,
        focus: Focus,
        question: Question,
        detail: Detail,
    ) -> Result<Proposal> {
        Ok(self
            .propose_under(focus, vec![question], detail, self.keep_for_calls())
            .await?
            .remove(0))
    }

    /// An earlier proposal, with the event that it answered.
    pub async fn issued(&self, reference: &str) -> Result<Issued> {
        self.recall.find(reference).await?.ok_or(NO_SUCH_PROPOSAL)
    }
}
