use precedent_core::Label;
use precedent_core::plan::Reply as Answer;
use precedent_formats::protobuf;
use precedent_proto::plan_service_server::PlanService;
use precedent_proto::{self as pb};
use tonic::{Request, Response};

use super::{Api, Reply};

#[tonic::async_trait]
impl PlanService for Api {
    async fn compose(&self, request: Request<pb::ComposeRequest>) -> Reply<pb::ComposeResponse> {
        let request = request.into_inner();
        let labels = |names: &[String]| names.iter().map(|name| Label::new(name)).collect();
        let answer = |answer: &pb::PlanAnswer| Answer {
            question: Label::new(&answer.question),
            choices: labels(&answer.choices),
        };
        let answers = request.answers.iter().map(answer).collect();
        let composed = self
            .node
            .compose(&request.r#ref, answers, labels(&request.withdraw));
        Ok(Response::new(protobuf::composed(&composed.await?)))
    }
}
