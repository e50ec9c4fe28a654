use futures::StreamExt;
use futures::future::ready;
use precedent_core::{Detail, limits};
use precedent_formats::protobuf;
use precedent_proto::explain_request::Subject;
use precedent_proto::reason_service_server::ReasonService;
use precedent_proto::watch_proposals_response::Item;
use precedent_proto::{self as pb};
use tokio_stream::wrappers::BroadcastStream;
use tokio_stream::wrappers::errors::BroadcastStreamRecvError::Lagged;
use tonic::{Request, Response};

use super::{Api, Replies, Reply};
use crate::error::{Error, Result};
use crate::node::Question;

#[tonic::async_trait]
impl ReasonService for Api {
    async fn solve(&self, request: Request<pb::SolveRequest>) -> Reply<pb::SolveResponse> {
        let request = request.into_inner();
        if request
            .cases
            .is_some_and(|cases| cases as usize > limits::NEIGHBOURS)
        {
            return Err(
                Error::field("cases", format!("is more than {}", limits::NEIGHBOURS)).into(),
            );
        }
        let usual = self.node.usual_detail();
        let or = |asked: Option<u32>, usual| asked.map_or(usual, |asked| asked as usize);
        let detail = Detail::brief(
            or(request.cases, usual.cases),
            or(request.reasons, usual.reasons),
        );
        let detail = Detail {
            diverse: usual.diverse,
            ..detail
        };
        let (focus, detail) = self.node.focus(request.focus, detail)?;
        let proposal = self
            .node
            .propose_one(focus, self.question(request.event)?, detail)
            .await?;
        Ok(Response::new(pb::SolveResponse {
            proposal: Some(protobuf::proposal(&proposal)),
        }))
    }

    async fn explain(&self, request: Request<pb::ExplainRequest>) -> Reply<pb::ExplainResponse> {
        let request = request.into_inner();
        let (focus, detail) = self.node.focus(request.focus, Detail::FULL)?;
        let question = match request.subject {
            Some(Subject::Ref(reference)) => self.node.issued(&reference).await?.into(),
            Some(Subject::Event(event)) => self.question(Some(event))?,
            None => return Err(Error::field("ref", "is needed, or else `event`").into()),
        };
        let proposal = self.node.propose_one(focus, question, detail).await?;
        Ok(Response::new(pb::ExplainResponse {
            proposal: Some(protobuf::proposal(&proposal)),
        }))
    }

    type WatchProposalsStream = Replies<pb::WatchProposalsResponse>;

    async fn watch_proposals(
        &self,
        request: Request<pb::WatchProposalsRequest>,
    ) -> Reply<Self::WatchProposalsStream> {
        let pb::WatchProposalsRequest { asset, statuses } = request.into_inner();
        let items = BroadcastStream::new(self.node.watch()).filter_map(move |received| {
            ready(match received {
                Err(Lagged(missed)) => Some(Item::Missed(missed)),
                Ok(proposal) => {
                    let status = protobuf::status(proposal.answer.status).into();
                    let wanted = (asset.is_empty()
                        || proposal.event.asset.as_deref() == Some(&asset))
                        && (statuses.is_empty() || statuses.contains(&status));
                    wanted.then(|| Item::Proposal(protobuf::proposal(&proposal)))
                }
            })
        });
        let replies = items.map(|item| Ok(pb::WatchProposalsResponse { item: Some(item) }));
        self.streams.open(self.until_stopped(replies).boxed())
    }
}

impl Api {
    fn question(&self, event: Option<pb::Event>) -> Result<Question> {
        let event = event.ok_or_else(|| Error::field("event", "is needed"))?;
        Ok(protobuf::whole_event(&self.node.view().decoder, &event)?.into())
    }
}
