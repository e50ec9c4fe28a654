//! Commands that are one call.

use std::path::Path;

use anyhow::{Context, Result};
use precedent_core::Value;
use precedent_formats::protobuf::object;
use precedent_proto::case_service_client::CaseServiceClient;
use precedent_proto::revise_service_client::ReviseServiceClient;
use precedent_proto::{self as pb};
use precedent_service::local;
use tonic::transport::{Channel, Endpoint};

use crate::args::{Feedback, Model};
use crate::job::progress_bar;
use crate::setup;

/// Reaches `server`, or else the store of the configuration at `path`.
pub async fn connect(path: &Path, server: Option<&str>) -> Result<Channel> {
    setup::log_warnings();
    if let Some(server) = server {
        let url = if server.contains("://") {
            server.into()
        } else {
            format!("http://{server}")
        };
        let connected = async { Endpoint::from_shared(url)?.connect().await };
        return connected
            .await
            .with_context(|| format!("cannot reach a service at {server}"));
    }
    let config = setup::config(path, |_| {})?;
    let store = config.store_folder();
    let bar = progress_bar("opening the store", 0);
    let waiting = || bar.set_message("waiting for another process that has the store");
    local::connect(config, waiting)
        .await
        .with_context(|| format!("cannot open {}", store.display()))
}

pub async fn maintain(path: &Path, dry_run: bool) -> Result<()> {
    let mut client = CaseServiceClient::new(connect(path, None).await?);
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

pub async fn model(path: &Path, command: Model) -> Result<()> {
    let mut client = CaseServiceClient::new(connect(path, None).await?);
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

pub async fn feedback(path: &Path, args: Feedback) -> Result<()> {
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

    let mut client = ReviseServiceClient::new(connect(path, args.server.as_deref()).await?);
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
        "learned as case {}, at journal position {}",
        receipt.case_id, receipt.journal_position
    );
    Ok(())
}
