use futures::{StreamExt, stream};
use precedent_core::Target;
use precedent_formats::protobuf;
use precedent_proto::audit_service_server::AuditService;
use precedent_proto::{self as pb};
use tonic::{Request, Response};

use super::{Api, Replies, Reply};
use crate::access::Caller;
use crate::error::Error;

#[tonic::async_trait]
impl AuditService for Api {
    async fn list_imports(
        &self,
        _: Request<pb::ListImportsRequest>,
    ) -> Reply<pb::ListImportsResponse> {
        let imports = self
            .node
            .view()
            .snapshot
            .imports()
            .map(protobuf::import)
            .collect();
        Ok(Response::new(pb::ListImportsResponse { imports }))
    }

    type ListFeedbackStream = Replies<pb::ListFeedbackResponse>;

    async fn list_feedback(
        &self,
        request: Request<pb::ListFeedbackRequest>,
    ) -> Reply<Self::ListFeedbackStream> {
        let pb::ListFeedbackRequest {
            evaluator,
            mut after,
        } = request.into_inner();
        let snapshot = self.node.view().snapshot.clone();
        let reports = std::iter::from_fn(move || {
            let mut later = snapshot.learned_after(after);
            let learned = later
                .find(|learned| evaluator.is_empty() || learned.feedback.evaluator == evaluator)?;
            after = learned.position;
            Some(Ok(pb::ListFeedbackResponse {
                feedback: Some(protobuf::learned(snapshot.schema(), learned)),
                retraction: learned.retraction.as_deref().map(protobuf::retraction),
            }))
        });
        self.streams.open(stream::iter(reports).boxed())
    }

    async fn retract(&self, request: Request<pb::RetractRequest>) -> Reply<pb::RetractResponse> {
        let caller = Caller::of(&request)?;
        let pb::RetractRequest {
            evaluator,
            feedback_id: id,
            import,
        } = request.into_inner();
        let target = match (evaluator.is_empty(), id.is_empty(), import) {
            (true, false, 0) => Target::Feedback {
                evaluator: caller.name(),
                id,
            },
            (false, false, 0) => Target::Feedback { evaluator, id },
            (false, true, 0) => Target::Evaluator(evaluator),
            (true, true, 1..) => Target::Import(import),
            _ => {
                return Err(Error::field(
                    "import",
                    "give it alone, or else `feedback_id` or `evaluator`",
                )
                .into());
            }
        };
        let retracted = self.node.retract(&caller, target).await?;
        Ok(Response::new(pb::RetractResponse {
            lessons: retracted.lessons as u64,
            model_replaced: retracted.model_replaced,
        }))
    }
}
