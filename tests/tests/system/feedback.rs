use precedent_proto::stream_feedback_response::Result as Answered;
use precedent_proto::{self as pb, Verdict};
use precedent_tests::*;
use serde_json::json;
use tokio_stream::StreamExt;
use tonic::Code;

#[tokio::test]
async fn a_correction_holds_there_and_a_hair_away_across_a_kill() {
    let project = Project::pumps(PUMPS);
    let mut server = project.serve(&[]);
    let proposal = server.solve(reading(82.0, 7.0)).await;
    let (first, pending) = (
        correction("1", &proposal.r#ref, "misalignment"),
        server.solve(reading(52.0, 12.0)).await,
    );
    let receipt = server.submit(first.clone()).await.unwrap();
    for _ in 0..2 {
        for problem in [reading(82.0, 7.0), reading(82.001, 7.0)] {
            assert_eq!(
                field(&server.solve(problem).await.solution, "fault"),
                "misalignment"
            );
        }
        drop(server);
        server = project.serve(&[]);
    }
    assert_eq!(server.submit(first).await.unwrap(), receipt);
    server
        .submit(feedback("2", &pending.r#ref, Verdict::Confirm))
        .await
        .unwrap();
    assert_eq!(server.metric("feedback_total"), 1.0);
    assert_eq!(
        server.metric("feedback_agreement_total{result=\"agreed\"}"),
        1.0
    );
}

#[tokio::test]
async fn a_failed_remedy_comes_back_as_a_warning() {
    let project = Project::pumps(PUMPS);
    let server = project.serve(&[]);
    let proposal = server.solve(reading(82.1, 7.1)).await;
    let failed = pb::Feedback {
        outcome: pb::Outcome::Failed.into(),
        note: "the race was cracked".into(),
        ..feedback("1", &proposal.r#ref, Verdict::Confirm)
    };
    server.submit(failed).await.unwrap();
    let again = server.solve(reading(82.1, 7.1)).await;
    assert_eq!(
        (
            field(&again.solution, "fault"),
            field(&again.solution, "remedy")
        ),
        ("wear", "")
    );
    assert_eq!(again.warnings[0].why, "the race was cracked");
}

#[tokio::test]
async fn bad_feedback_is_refused_by_field_and_teaches_nothing() {
    let project = Project::pumps(PUMPS);
    let server = project.serve(&[]);
    let (solved, unknown) = (
        server.solve(reading(82.0, 7.0)).await.r#ref,
        server.solve(reading(900.0, 7.0)).await.r#ref,
    );
    server
        .submit(feedback("taken", &solved, Verdict::Confirm))
        .await
        .unwrap();
    let position = server.metric("journal_position");
    let with = |change: &dyn Fn(&mut pb::Feedback)| {
        let mut report = correction("1", &solved, "leak");
        change(&mut report);
        report
    };
    let invalid = Code::InvalidArgument;
    for (report, code, named) in [
        (with(&|r| r.id.clear()), invalid, "id:"),
        (with(&|r| r.r#ref.clear()), invalid, "ref:"),
        (with(&|r| r.verdict = 0), invalid, "verdict:"),
        (with(&|r| r.outcome = 9), invalid, "outcome:"),
        (with(&|r| r.note = "x".repeat(20_000)), invalid, "note:"),
        (with(&|r| r.solution = None), invalid, "solution:"),
        (
            with(&|r| r.solution = Some(object(json!({"cause": "x"})))),
            invalid,
            "solution.cause:",
        ),
        (
            lesson("1", json!({"nonsense": 1}), "leak"),
            invalid,
            "event.problem:",
        ),
        (
            feedback("1", &unknown, Verdict::Confirm),
            invalid,
            "verdict:",
        ),
        (
            with(&|r| r.r#ref = "nonsense".into()),
            Code::NotFound,
            "unknown or has expired",
        ),
        (
            with(&|r| r.id = "taken".into()),
            Code::AlreadyExists,
            "feedback id",
        ),
    ] {
        let refused = server.submit(report).await.unwrap_err();
        assert_eq!(refused.code(), code, "{refused}");
        assert_has(refused.message(), named);
    }
    assert_eq!(server.metric("journal_position"), position);
}

#[tokio::test]
async fn feedback_that_brings_its_problem_outlives_the_proposal() {
    let mut project = Project::pumps(PUMPS);
    project.set("proposals__keep_bytes", "1 B");
    let server = project.serve(&[]);
    let expired = server.solve(reading(82.2, 7.2)).await.r#ref;
    // The newest page in sled is always kept, and so is the open one after it.
    for _ in 0..2 {
        server.solve(reading(52.0, 2.0)).await;
    }
    let mut report = correction("1", &expired, "misalignment");
    assert_eq!(
        server.submit(report.clone()).await.unwrap_err().code(),
        Code::NotFound
    );
    report.event = Some(event(reading(82.2, 7.2)));
    server.submit(report).await.unwrap();
    assert_eq!(
        field(&server.solve(reading(82.2, 7.2)).await.solution, "fault"),
        "misalignment"
    );
}

#[tokio::test]
async fn a_stream_of_feedback_is_answered_in_order_and_learned_once() {
    let project = Project::new(PUMPS);
    let server = project.serve(&[]);
    let mut reports: Vec<_> = (0..600)
        .map(|n| lesson(&(n / 2).to_string(), reading(f64::from(n / 2), 1.0), "wear"))
        .collect();
    reports[100].verdict = 0;
    let requests = reports.into_iter().map(|report| pb::StreamFeedbackRequest {
        feedback: Some(report),
    });
    let replies = server
        .revise()
        .stream_feedback(tokio_stream::iter(requests))
        .await
        .unwrap()
        .into_inner();
    let replies: Vec<Answered> = replies
        .map(|reply| reply.unwrap().result.unwrap())
        .collect()
        .await;
    assert_eq!(replies.len(), 600);
    for (n, reply) in replies.iter().enumerate() {
        match reply {
            Answered::Refusal(refusal) => {
                assert_eq!((n, refusal.code), (100, Code::InvalidArgument as i32))
            }
            Answered::Receipt(receipt) => assert_eq!(receipt.case_id, (n / 2).to_string()),
        }
    }
    assert_eq!(server.metric("feedback_total"), 300.0);
}
