use precedent_proto::explain_request::Subject;
use precedent_proto::watch_proposals_response::Item;
use precedent_proto::{self as pb};
use precedent_tests::*;
use serde_json::json;
use tokio_stream::StreamExt;
use tonic::Code;

#[tokio::test]
async fn solve_then_explain() {
    let project = Project::pumps(PUMPS);
    let server = project.serve(&[]);
    let brief = server
        .solve(json!({"temperature": "82.1", "vibration": 7.1, "mode": "x".repeat(2000)}))
        .await;
    assert_eq!(
        (brief.status(), field(&brief.solution, "remedy")),
        (pb::Status::Solved, "grease")
    );
    assert_eq!(
        (brief.cases.len(), brief.gaps[0].reason.as_str()),
        (3, "too_long")
    );

    let subject = Some(Subject::Ref(brief.r#ref));
    let full = server
        .reason()
        .explain(pb::ExplainRequest {
            focus: None,
            subject,
        })
        .await
        .unwrap()
        .into_inner()
        .proposal
        .unwrap();
    assert_eq!((full.id, &full.cases[..3]), (brief.id, &brief.cases[..]));
    assert_ne!(
        field(&full.contrast.unwrap().case.unwrap().solution, "fault"),
        "wear"
    );

    let far = server.solve(reading(500.0, 90.0)).await;
    assert_eq!(
        (far.status(), far.solution, far.candidates.is_empty()),
        (pb::Status::Unknown, None, false)
    );
}

#[tokio::test]
async fn watching_filters_by_status_and_ends_with_the_service() {
    let project = Project::pumps(PUMPS);
    let mut server = project.serve(&[]);
    let request = pb::WatchProposalsRequest {
        statuses: vec![pb::Status::Unknown.into()],
        ..Default::default()
    };
    let mut watch = server
        .reason()
        .watch_proposals(request)
        .await
        .unwrap()
        .into_inner();
    server.solve(reading(82.0, 7.0)).await;
    let unknown = server.solve(reading(500.0, 90.0)).await;
    assert_eq!(
        watch.message().await.unwrap().unwrap().item,
        Some(Item::Proposal(unknown))
    );
    server.signal(rustix::process::Signal::TERM);
    assert_eq!(watch.message().await.unwrap(), None);
    assert!(
        tokio::task::spawn_blocking(move || server.exit().success())
            .await
            .unwrap()
    );
}

#[tokio::test]
async fn cases_are_imported_listed_exported_and_maintained() {
    let project = Project::pumps(PUMPS);
    let server = project.serve(&[]);
    let mut cases = server.cases();
    let import = |solution| {
        let row = pb::ImportRow {
            event: Some(event(reading(20.0, 20.0))),
            solution: Some(object(solution)),
            outcome: pb::Outcome::Worked.into(),
        };
        tokio_stream::once(pb::ImportCasesRequest {
            source: "cmms".into(),
            rows: vec![row; 2],
        })
    };
    let refused = cases
        .import_cases(import(json!({"falt": "frost"})))
        .await
        .unwrap_err();
    assert_eq!(refused.code(), Code::InvalidArgument);
    assert_has(refused.message(), "rows[0].solution.falt");
    let imported = cases
        .import_cases(import(json!({"fault": "frost"})))
        .await
        .unwrap()
        .into_inner();
    assert_eq!((imported.added, imported.active_cases), (2, 301));

    let case = cases
        .get_case(pb::GetCaseRequest { id: "300".into() })
        .await
        .unwrap()
        .into_inner()
        .case
        .unwrap();
    assert_eq!(
        (case.count, case.worked, case.lessons[0].source.as_str()),
        (2, 2, "cmms")
    );
    assert_eq!(
        cases
            .get_case(pb::GetCaseRequest { id: "301".into() })
            .await
            .unwrap_err()
            .code(),
        Code::NotFound
    );

    let mut request = pb::ListCasesRequest {
        page_size: 60,
        solution: Some(object(json!({"fault": "WEAR"}))),
        ..Default::default()
    };
    let first = cases
        .list_cases(request.clone())
        .await
        .unwrap()
        .into_inner();
    request.page_token = first.next_page_token;
    let second = cases.list_cases(request).await.unwrap().into_inner();
    assert_eq!(
        (
            first.cases.len(),
            second.cases.len(),
            second.next_page_token.as_str()
        ),
        (60, 40, "")
    );

    let archived = cases
        .maintain(pb::MaintainRequest::default())
        .await
        .unwrap()
        .into_inner()
        .archived;
    let exported = cases
        .export_cases(pb::ExportCasesRequest {})
        .await
        .unwrap()
        .into_inner();
    assert_eq!(
        exported.collect::<Vec<_>>().await.len() as u64,
        301 - archived
    );
    assert_eq!(server.metric("pruned_cases_total"), archived as f64);
}

#[test]
fn pruning_runs_in_the_background() {
    let mut project = Project::pumps(PUMPS);
    project.upkeep = true;
    project.set("maintenance__interval", "1s");
    let server = project.serve(&[]);
    until("pruning", || {
        (server.metric("cases{state=\"archived\"}") > 100.0).then_some(())
    });
}

#[tokio::test]
async fn a_growing_case_base_is_relearned_and_can_be_rolled_back() {
    let mut project = Project::pumps(PUMPS);
    project.upkeep = true;
    let server = project.serve(&[]);
    let first = server.metric("model_version");
    for n in 0..400 {
        let problem = reading(300.0 + f64::from(n % 20) * 9.0, 50.0 + f64::from(n / 20));
        server
            .submit(lesson(
                &n.to_string(),
                problem,
                ["fire", "flood"][n as usize / 200],
            ))
            .await
            .unwrap();
    }
    until("a new model", || {
        (server.metric("model_version") > first).then_some(())
    });

    let original = project
        .ok(&["model", "list"])
        .lines()
        .next()
        .unwrap()
        .to_owned();
    let live = project.ok(&["model", "roll-back", &first.to_string()]);
    assert_eq!(
        live.trim_end().split_once('\t').unwrap().1,
        original.split_once('\t').unwrap().1
    );
    assert_has(&project.fails(&["model", "roll-back", "1"]), "no model");
}

#[tokio::test]
async fn health_reflection_and_probes_answer() {
    use tonic_health::pb::{
        HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
    };
    use tonic_reflection::pb::v1::server_reflection_client::ServerReflectionClient;
    use tonic_reflection::pb::v1::{
        ServerReflectionRequest, server_reflection_request::MessageRequest,
    };

    let project = Project::new(PUMPS);
    let server = project.serve(&[]);
    assert!(server.get("/healthz").is_ok() && server.get("/readyz").is_ok());
    let service = "precedent.v1.ReviseService".to_owned();
    let health = HealthClient::new(server.channel())
        .check(HealthCheckRequest { service })
        .await;
    assert_eq!(
        health.unwrap().into_inner().status(),
        ServingStatus::Serving
    );

    let list = tokio_stream::once(ServerReflectionRequest {
        host: String::new(),
        message_request: Some(MessageRequest::ListServices(String::new())),
    });
    let mut listed = ServerReflectionClient::new(server.channel())
        .server_reflection_info(list)
        .await
        .unwrap();
    assert_has(
        &format!("{:?}", listed.get_mut().message().await),
        "precedent.v1.ReviseService",
    );
}

#[tokio::test]
#[ignore = "needs promtool"]
async fn promtool_accepts_the_metrics() {
    let project = Project::pumps(PUMPS);
    let server = project.serve(&[]);
    server
        .submit(lesson("1", reading(1.0, 1.0), "frost"))
        .await
        .unwrap();
    project.write("metrics", server.get("/metrics").unwrap());
    let page = std::fs::File::open(project.path("metrics")).unwrap();
    output(
        std::process::Command::new("promtool")
            .args(["check", "metrics"])
            .stdin(page),
    );
}
