use anyhow::Result;
use precedent_core::Value;
use precedent_core::assets::Period;
use precedent_formats::protobuf::{self, object};
use precedent_proto::audit_service_client::AuditServiceClient;
use precedent_proto::revise_service_client::ReviseServiceClient;
use precedent_proto::{self as pb};
use prost::Message;
use xxhash_rust::xxh3::xxh3_64;

use crate::args::{Feedback, Target};
use crate::connection::{Connection, connect};
use crate::job;

pub async fn run(target: &Target, args: Feedback) -> Result<()> {
    if let Some(file) = args.work_orders {
        return job::work_orders(target, file, args.evaluator.unwrap_or_default()).await;
    }
    let period = args.asset.zip(args.from.zip(args.to));
    let period = period.map(|(asset, (from, to))| {
        let asset = asset.into();
        protobuf::period(&Period { asset, from, to })
    });
    let corrections = args
        .correct
        .iter()
        .map(|(field, value)| (field, Value::from(value.as_str())));
    let mut feedback = pb::Feedback {
        r#ref: args.reference.unwrap_or_default(),
        period,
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

    // The id follows from the report, so repeating the command teaches nothing twice. But to say
    // again what one has since taken back is a new report.
    let (content, connection) = (xxh3_64(&feedback.encode_to_vec()), connect(target).await?);
    let mut attempt = 1;
    let receipt = loop {
        feedback.id = args
            .id
            .clone()
            .unwrap_or_else(|| format!("{content:016x}-{attempt}"));
        let request = pb::SubmitFeedbackRequest {
            feedback: Some(feedback.clone()),
        };
        let submitted = ReviseServiceClient::new(connection.clone())
            .submit_feedback(request)
            .await?;
        let receipt = submitted.into_inner().receipt.unwrap_or_default();
        if !is_taken_back(connection.clone(), &receipt).await? {
            break receipt;
        }
        anyhow::ensure!(
            args.id.is_none(),
            "that report was made before and has been taken back; give another --id"
        );
        attempt += 1;
    };
    println!(
        "feedback {} is learned as case {}, at journal position {}",
        receipt.feedback_id, receipt.case_id, receipt.journal_position
    );
    Ok(())
}

/// Whether the report is retracted, or its evaluator has since said otherwise of the proposal.
async fn is_taken_back(connection: Connection, receipt: &pb::Receipt) -> Result<bool> {
    let request = pb::ListFeedbackRequest {
        after: receipt.journal_position.saturating_sub(1),
        ..Default::default()
    };
    let mut reports = AuditServiceClient::new(connection)
        .list_feedback(request)
        .await?
        .into_inner();
    let Some(pb::ListFeedbackResponse {
        feedback: Some(own),
        retraction: None,
    }) = reports.message().await?
    else {
        return Ok(true);
    };
    while let Some(later) = reports.message().await? {
        if let (Some(report), None) = (later.feedback, later.retraction)
            && (&report.evaluator, &report.proposal_id) == (&own.evaluator, &own.proposal_id)
            && (report.verdict, &report.solution) != (own.verdict, &own.solution)
        {
            return Ok(true);
        }
    }
    Ok(false)
}
