//! Answering problems, for the stream and for callers alike.

use std::sync::Arc;
use std::time::Instant;

use jiff::Timestamp;
use precedent_core::{Detail, Event, Focus};
use precedent_formats::output::Proposal;
use precedent_formats::protobuf::{self, BadField};
use precedent_proto as pb;
use precedent_store::Issued;

use super::drafts::Drafts;
use super::recall::Packed;
use super::{Keep, Node};
use crate::config::Encoding;
use crate::error::{Error, Result};
use crate::metrics::{METRICS, Stage};
use crate::work::blocking;

pub(super) const NO_SUCH_PROPOSAL: Error =
    Error::NotFound("the proposal is unknown or has expired; send the problem itself in `event`");

/// What is wanted for a batch of questions.
struct Request {
    focus: Focus,
    detail: Detail,
    keep: Keep,
    encoding: Option<Encoding>,
    whole: bool,
}

pub(crate) struct Proposals {
    pub drafts: Drafts,
    /// All of them if that was asked for, and otherwise a few.
    pub whole: Vec<Proposal>,
}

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
        focus: Focus,
        questions: Vec<Question>,
        detail: Detail,
    ) -> Result<Vec<Proposal>> {
        let request = Request {
            focus,
            detail,
            keep: self.keep_for_calls(),
            encoding: None,
            whole: true,
        };
        Ok(self.issue(questions, request).await?.whole)
    }

    /// The same for one question.
    pub async fn propose_one(
        self: &Arc<Self>,
        focus: Focus,
        question: Question,
        detail: Detail,
    ) -> Result<Proposal> {
        Ok(self.propose(focus, vec![question], detail).await?.remove(0))
    }

    /// The same for the stream, which needs them encoded and seldom `whole` as well.
    pub async fn propose_on_kafka(
        self: &Arc<Self>,
        questions: Vec<Question>,
        whole: bool,
    ) -> Result<Proposals> {
        let request = Request {
            focus: Focus::default(),
            detail: self.usual_detail(),
            keep: Keep::OnKafka,
            encoding: Some(self.config.kafka.output),
            whole,
        };
        self.issue(questions, request).await
    }

    async fn issue(
        self: &Arc<Self>,
        questions: Vec<Question>,
        mut request: Request,
    ) -> Result<Proposals> {
        let (began, now, count) = (Instant::now(), Timestamp::now(), questions.len());
        let watched = self.watchers.receiver_count() > 0;
        request.whole |= watched;
        // An explanation goes over an earlier event, and is no news.
        let is_news = !request.detail.contrast;
        let is_plain =
            count == 1 && request.keep == Keep::Locally && is_news && request.focus.is_empty();
        let node = self.clone();
        let work = move || {
            let answer = || node.answer(questions, &request, now);
            if is_plain {
                node.pace.time(answer)
            } else {
                answer()
            }
        };
        let (mut proposals, places, packed) =
            match is_plain && self.pace.is_quick() && self.recall.is_ready() {
                true => work()?,
                false => blocking(work).await?,
            };

        let mut references = self.recall.references(packed).await?;
        references.resize(count, String::new());
        for (proposal, place) in proposals.whole.iter_mut().zip(places) {
            proposal.reference.clone_from(&references[place]);
            if watched {
                let _ = self.watchers.send(Arc::new(proposal.clone()));
            }
        }
        proposals.drafts.references = references;
        if is_news {
            self.recent.note(&proposals.whole, count, now);
        }
        Stage::Reason.finished(count, began);
        Ok(proposals)
    }

    /// Does all that one proposal needs before the next, while its values are in the cache. Also
    /// gives the place of each that is kept whole.
    fn answer(
        &self,
        questions: Vec<Question>,
        request: &Request,
        now: Timestamp,
    ) -> Result<(Proposals, Vec<usize>, Packed)> {
        let (view, mut allowance) = (self.view(), self.recent.allowance(now));
        let mut packed = Packed::new(questions.len(), request.keep);
        let mut drafts = Drafts::new(request.encoding, questions.len());
        let (mut whole, mut places) = (Vec::new(), Vec::new());
        for (place, Question { id, event }) in questions.into_iter().enumerate() {
            let snapshot = view
                .snapshot
                .focused(&event.problem, &request.focus)
                .map_err(BadField::from)?;
            let answer = snapshot.answer(&event, request.detail);
            METRICS.proposals.of(answer.status).increment(1);
            for gap in &event.gaps {
                METRICS.gaps.of(gap.reason).increment(1);
            }
            self.recall
                .pack(&mut packed, &event, &answer.proposed(id))?;
            let proposal = Proposal {
                id,
                reference: String::new(),
                position: view.snapshot.position(),
                schema: view.snapshot.schema().clone(),
                event,
                answer,
            };
            drafts.push(&proposal)?;
            if request.whole || allowance.take(proposal.answer.status) {
                whole.push(proposal);
                places.push(place);
            }
        }
        self.recall.seal(&mut packed);
        Ok((Proposals { drafts, whole }, places, packed))
    }

    /// An earlier proposal, with the event that it answered.
    pub async fn issued(&self, reference: &str) -> Result<Issued> {
        self.recall.find(reference).await?.ok_or(NO_SUCH_PROPOSAL)
    }
}
