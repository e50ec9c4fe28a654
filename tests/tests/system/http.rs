//! The API over HTTP/JSON, and who can reach it.

use std::io::{BufRead, BufReader};

use precedent_tests::*;
use serde_json::{Value, json};

const LINES: [(&str, &str); 1] = [("content-type", "application/jsonl")];

fn fault(server: &Server, problem: &Value) -> (Value, Value) {
    let proposal = &server.call("solve", json!({"event": {"problem": problem}}))["proposal"];
    (
        proposal["solution"]["fault"].clone(),
        proposal["ref"].clone(),
    )
}

#[test]
fn a_correction_is_learned_listed_and_retracted() {
    let project = Project::pumps(PUMPS);
    let server = project.serve(&["--no-maintenance"]);
    let problem = reading(82.1, 7.1);
    let (before, reference) = fault(&server, &problem);
    assert_eq!(before, "wear");

    let report = json!({"id": "a", "ref": reference, "verdict": "VERDICT_CORRECT", "solution": {"fault": "bent"}});
    let receipt = &server.call("submit-feedback", json!({"feedback": report}))["receipt"];
    assert!(receipt["journal_position"].is_u64(), "{receipt}");
    assert_eq!(fault(&server, &problem).0, "bent");
    let listed = server.post("list-feedback", &[], "").lines;
    assert_eq!(listed.len(), 1);
    assert_eq!(listed[0]["feedback"]["case_id"], receipt["case_id"]);

    assert_eq!(
        server.call("retract", json!({"feedback_id": "a"}))["lessons"],
        1
    );
    assert_eq!(fault(&server, &problem).0, "wear");
}

#[test]
fn a_bad_request_is_told_what_is_wrong() {
    let project = Project::new(PUMPS);
    let server = project.serve(&[]);
    let deep = format!(r#"{{"event": {{"problem": {}"#, r#"{"a":"#.repeat(10_000));
    let large = " ".repeat((4 << 20) + 1);
    for (method, body, status, message) in [
        ("solve", "{}", 400, "event: is needed"),
        ("solve", r#"{"event": {"asset": 7}}"#, 400, "event.asset"),
        ("solve", r#"{"evnt": {}}"#, 400, "evnt"),
        ("solve", "{", 400, "line 1 column 1"),
        ("solve", "{} {}", 400, "trailing"),
        ("solve", &deep, 400, "recursion limit"),
        ("solve", &large, 413, "at most"),
        ("get-case", r#"{"id": "9"}"#, 404, "no case"),
        ("resolve", "{}", 404, "openapi.json"),
    ] {
        let reply = server.post(method, &[], body);
        assert_eq!(reply.status, status, "{message}: {:?}", reply.lines);
        assert_has(reply.error(), message);
    }
    assert!(matches!(
        server.get("/v1/solve"),
        Err(ureq::Error::StatusCode(405))
    ));
    assert!(matches!(
        server.get("/nowhere"),
        Err(ureq::Error::StatusCode(404))
    ));
}

#[test]
fn streams_are_json_lines_and_a_bad_line_imports_nothing() {
    let project = Project::new(PUMPS);
    let server = project.serve(&["--no-maintenance"]);
    let rows = |x| json!({"rows": [{"event": {"problem": reading(x, 1.0)}, "solution": {"fault": "wear"}}]});
    let good = format!("{}\n\n{}\n", rows(1.0), rows(2.0));
    let broken = server.post("import-cases", &LINES, &format!("{good}{{\"rows\": 3}}\n"));
    assert_eq!(broken.status, 400);
    assert_has(broken.error(), "message 3: rows");
    assert!(server.post("export-cases", &[], "{}").lines.is_empty());
    assert_eq!(
        server.post("import-cases", &LINES, &good).lines[0]["added"],
        2
    );
    assert_eq!(server.post("export-cases", &[], "{}").lines.len(), 2);

    let replies = server.post(
        "stream-feedback",
        &LINES,
        "{\"feedback\": {\"id\": \"a\"}}\n{",
    );
    assert_eq!(replies.lines[0]["refusal"]["feedback_id"], "a");
    assert_has(replies.error(), "message 2");

    let watch = ureq::post(format!("http://{}/v1/watch-proposals", server.http));
    let watch = watch.content_type("application/json").send("{}").unwrap();
    let (_, reference) = fault(&server, &reading(1.0, 1.0));
    let line = BufReader::new(watch.into_body().into_reader())
        .lines()
        .next();
    let seen: Value = serde_json::from_str(&line.unwrap().unwrap()).unwrap();
    assert_eq!(seen["proposal"]["ref"], reference);
}

#[test]
fn tokens_and_roles_hold_as_on_grpc() {
    let tokens = "[tokens]\nwall = { role = \"read\", secret = \"0123456789abcdef\" }";
    let project = Project::new(&format!("{PUMPS}{tokens}"));
    let server = project.serve(&[]);
    let status = |method, token| {
        server
            .post(method, &[("authorization", token)], "{}")
            .status
    };
    assert_eq!(server.post("list-cases", &[], "{}").status, 401);
    assert_eq!(status("list-cases", "Bearer 0123456789abcdeg"), 401);
    assert_eq!(status("list-cases", "Bearer 0123456789abcdef"), 200);
    assert_eq!(status("maintain", "Bearer 0123456789abcdef"), 403);
}

#[test]
fn a_page_from_elsewhere_cannot_call_a_service_without_tokens() {
    let project = Project::new(PUMPS);
    let server = project.serve(&[]);
    let own = format!("http://{}", server.http);
    for (headers, status) in [
        (&[("origin", "https://page.example")][..], 403),
        (&[("origin", "http://127.0.0.1:1")], 403),
        (&[("origin", "null")], 403),
        // The page's own name, pointed at this machine.
        (
            &[("host", "page.example"), ("origin", "http://page.example")],
            403,
        ),
        // What a form can send.
        (&[("content-type", "text/plain; application/json")], 415),
        (&[("origin", &own)], 200),
    ] {
        assert_eq!(
            server.post("list-cases", headers, "").status,
            status,
            "{headers:?}"
        );
    }
}

#[test]
fn beyond_loopback_there_is_no_api_without_authentication() {
    let project = Project::new(PUMPS);
    let serve = [
        "serve",
        "--listen-grpc",
        "127.0.0.1:0",
        "--listen-http",
        "0.0.0.0:0",
    ];
    let mut server = Server::start(project.command(&serve));
    server.http = server.http.replace("0.0.0.0", "127.0.0.1");
    assert!(server.get("/metrics").is_ok());
    let reply = server.post("list-cases", &[], "");
    assert_eq!(reply.status, 403);
    assert_has(reply.error(), "[tokens]");
}

#[test]
fn every_described_call_is_served() {
    let project = Project::new(PUMPS);
    let server = project.serve(&[]);
    let described: Value = serde_json::from_str(&server.get("/v1/openapi.json").unwrap()).unwrap();
    let paths = described["paths"].as_object().unwrap();
    assert_has(
        paths["/v1/solve"]["post"]["description"].as_str().unwrap(),
        "Answers one event",
    );
    for path in paths.keys() {
        let reply = server.post(&path["/v1/".len()..], &[], r#"{"no_such_field": 1}"#);
        assert_has(reply.error(), "no_such_field");
    }
}
