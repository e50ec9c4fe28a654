//! Commands that are one call.

use anyhow::Result;
use precedent_core::Value;
use precedent_formats::protobuf::object;
use precedent_proto::case_service_client::CaseServiceClient;
use precedent_proto::revise_service_client::ReviseServiceClient;
use precedent_proto::{self as pb};

use crate::args::{Feedback, Model, Target};
use crate::connection::connect;
use crate::job::progress_bar;

pub async fn maintain(target: &Target, dry_run: bool) -> Result<()> {
    let mut client = CaseServiceClient::new(connect(target).await?);
    let bar = progress_bar("looking for redundant cases", 0);
    let done = client
        .maintain(pb::MaintainRequest { dry_run })
        .await?
        .into_inner();
    bar.finish_and_clear();
    let verb = if dry_run { "would archive" } else { "archived" };
    let left = done.active_before - done.archived;
    println!(
        "{verb} {} of {} cases, leaving {left}",
        done.archived, done.active_before
    );
    Ok(())
}

pub async fn model(target: &Target, command: Model) -> Result<()> {
    let mut client = CaseServiceClient::new(connect(target).await?);
    let bar = progress_bar("working", 0);
    let models: Vec<pb::Model> = match command {
        Model::List => {
            client
                .list_models(pb::ListModelsRequest {})
                .await?
                .into_inner()
                .models
        }
        Model::Learn => client
            .learn(pb::LearnRequest {})
            .await?
            .into_inner()
            .model
            .into_iter()
            .collect(),
        Model::RollBack { version } => {
            let rolled_back = client
                .roll_back_model(pb::RollBackModelRequest { version })
                .await?;
            rolled_back.into_inner().model.into_iter().collect()
        }
    };
    bar.finish_and_clear();
    if models.is_empty() && matches!(command, Model::Learn) {
        println!("no better model was found, so the live one stays");
    }
    for model in models {
        println!("{}\t{}", model.version, model.description);
    }
    Ok(())
}

pub async fn feedback(target: &Target, args: Feedback) -> Result<()> {
    let corrections = args
        .correct
        .iter()
        .map(|(field, value)| (field, Value::from(value.as_str())));
    let mut feedback = pb::Feedback {
        r#ref: args.reference,
        evaluator: args.evaluator.unwrap_or_default(),
        solution: Some(object(corrections)),
        note: args.note.unwrap_or_default(),
        ..pb::Feedback::default()
    };
    feedback.set_verdict(match (args.confirm, args.reject) {
        (true, _) => pb::Verdict::Confirm,
        (_, true) => pb::Verdict::Reject,
        _ => pb::Verdict::Correct,
    });
    feedback.set_outcome(match (args.worked, args.failed) {
        (true, _) => pb::Outcome::Worked,
        (_, true) => pb::Outcome::Failed,
        _ => pb::Outcome::Unspecified,
    });
    let content = || {
        format!(
            "{:032x}",
            xxhash_rust::xxh3::xxh3_128(&prost::Message::encode_to_vec(&feedback))
        )
    };
    feedback.id = args.id.unwrap_or_else(content);

    let mut client = ReviseServiceClient::new(connect(target).await?);
    let request = pb::SubmitFeedbackRequest {
        feedback: Some(feedback),
    };
    let receipt = client
        .submit_feedback(request)
        .await?
        .into_inner()
        .receipt
        .unwrap_or_default();
    println!(
        "feedback {} is learned as case {}, at journal position {}",
        receipt.feedback_id, receipt.case_id, receipt.journal_position
    );
    Ok(())
}
