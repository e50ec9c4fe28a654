use futures::StreamExt;
use precedent_core::Learned;
use precedent_formats::protobuf::receipt;
use precedent_proto::revise_service_server::ReviseService;
use precedent_proto::stream_feedback_response::Result as Answered;
use precedent_proto::{self as pb};
use tonic::{Request, Response, Status, Streaming};

use super::{Api, Replies, Reply};
use crate::access::Caller;
use crate::error::{Error, Result};

/// How many of one stream's reports may wait for the same sync.
const PIPELINE: usize = 512;

#[tonic::async_trait]
impl ReviseService for Api {
    async fn submit_feedback(
        &self,
        request: Request<pb::SubmitFeedbackRequest>,
    ) -> Reply<pb::SubmitFeedbackResponse> {
        let caller = Caller::of(&request)?;
        let learned = self
            .queue(&caller, request.into_inner().feedback)
            .await?
            .await?;
        Ok(Response::new(pb::SubmitFeedbackResponse {
            receipt: Some(receipt(&learned)),
        }))
    }

    type StreamFeedbackStream = Replies<pb::StreamFeedbackResponse>;

    async fn stream_feedback(
        &self,
        request: Request<Streaming<pb::StreamFeedbackRequest>>,
    ) -> Reply<Self::StreamFeedbackStream> {
        let (api, caller) = (self.clone(), Caller::of(&request)?);
        let queued = self
            .until_stopped(request.into_inner())
            .then(move |request| {
                let (api, caller) = (api.clone(), caller.clone());
                async move {
                    let report = request?.feedback;
                    let id = report
                        .as_ref()
                        .map(|report| report.id.clone())
                        .unwrap_or_default();
                    Ok::<_, Status>((id, api.queue(&caller, report).await))
                }
            });
        let replies = queued.map(|queued| async {
            let (feedback_id, queued) = queued?;
            let result = match async { queued?.await }.await.map_err(Status::from) {
                Ok(learned) => Answered::Receipt(receipt(&learned)),
                Err(status) => Answered::Refusal(pb::Refusal {
                    feedback_id,
                    code: status.code().into(),
                    message: status.message().into(),
                }),
            };
            Ok(pb::StreamFeedbackResponse {
                result: Some(result),
            })
        });
        self.streams.open(replies.buffered(PIPELINE).boxed())
    }
}

impl Api {
    async fn queue(
        &self,
        caller: &Caller,
        report: Option<pb::Feedback>,
    ) -> Result<impl Future<Output = Result<Learned>> + use<>> {
        self.node
            .feedback(
                caller,
                report.ok_or_else(|| Error::field("feedback", "is needed"))?,
            )
            .await
    }
}
