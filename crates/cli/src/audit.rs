//! Seeing who taught what, and taking it back.

use anyhow::Result;
use precedent_proto::audit_service_client::AuditServiceClient;
use precedent_proto::{self as pb};
use prost_types::Timestamp;

use crate::args::{Retract, Target};
use crate::connection::connect;
use crate::progress::progress_bar;
use crate::table::Table;

pub async fn history(target: &Target, evaluator: Option<String>) -> Result<()> {
    let mut client = AuditServiceClient::new(connect(target).await?);
    let mut imports = client
        .list_imports(pb::ListImportsRequest {})
        .await?
        .into_inner()
        .imports;
    imports.retain(|import| evaluator.as_ref().is_none_or(|name| import.by == *name));
    let mut imports = imports.into_iter().peekable();
    let request = pb::ListFeedbackRequest {
        evaluator: evaluator.unwrap_or_default(),
        after: 0,
    };
    let mut reports = client.list_feedback(request).await?.into_inner();

    let mut out = Table::new(["Position", "Time", "Who", "What"]);
    loop {
        let next = reports
            .message()
            .await?
            .map(|listed| (listed.feedback.unwrap_or_default(), listed.retraction));
        let position = next
            .as_ref()
            .map_or(u64::MAX, |(report, _)| report.journal_position);
        while let Some(import) = imports.next_if(|import| import.journal_position < position) {
            let what = format!("imported {} rows from {}", import.added, import.source);
            line(
                &mut out,
                import.journal_position,
                import.at,
                &import.by,
                &what,
                import.retraction,
            )?;
        }
        let Some((report, retraction)) = next else {
            return Ok(out.flush()?);
        };
        let verb = verb(report.verdict());
        let what = format!(
            "{verb} case {} in feedback {}",
            report.case_id, report.feedback_id
        );
        line(
            &mut out,
            position,
            report.received,
            &report.evaluator,
            &what,
            retraction,
        )?;
    }
}

pub fn verb(verdict: pb::Verdict) -> &'static str {
    match verdict {
        pb::Verdict::Confirm => "confirmed",
        pb::Verdict::Reject => "rejected",
        _ => "corrected to",
    }
}

fn line(
    out: &mut Table<4>,
    position: u64,
    at: Option<Timestamp>,
    who: &str,
    what: &str,
    retraction: Option<pb::Retraction>,
) -> Result<()> {
    let undone = retraction.map(|undo| format!(" (retracted by {} at {})", undo.by, time(undo.at)));
    let what = format!("{what}{}", undone.unwrap_or_default());
    Ok(out.row([&position.to_string(), &time(at).to_string(), who, &what])?)
}

/// To the second.
pub fn time(at: Option<Timestamp>) -> Timestamp {
    Timestamp {
        nanos: 0,
        ..at.unwrap_or_default()
    }
}

pub async fn retract(target: &Target, args: Retract) -> Result<()> {
    let mut client = AuditServiceClient::new(connect(target).await?);
    let request = pb::RetractRequest {
        evaluator: args.evaluator.unwrap_or_default(),
        feedback_id: args.feedback.unwrap_or_default(),
        import: args.import.unwrap_or_default(),
    };
    let bar = progress_bar("retracting", 0);
    let done = client.retract(request).await?.into_inner();
    bar.finish_and_clear();
    let model = if done.model_replaced {
        ", and replaced the model that had learned from them"
    } else {
        ""
    };
    println!("retracted {} lessons{model}", done.lessons);
    Ok(())
}
