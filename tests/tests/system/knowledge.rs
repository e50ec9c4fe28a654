//! The example in `config/examples/pump`: rules, critics and plans through every interface.

use precedent_proto::plan_service_client::PlanServiceClient;
use precedent_proto::{self as pb};
use precedent_tests::*;
use prost::Message;
use serde_json::{Value, json};
use tonic::{Code, Status};

const CONFIG: &str = include_str!("../../../config/examples/pump/precedent.toml");
const HISTORY: &str = include_str!("../../../config/examples/pump/history.csv");
const EVENTS: &str = include_str!("../../../config/examples/pump/events.jsonl");

const ACID_LEAK: usize = 0;
const HOT_BEARING: usize = 1;
const STARVED: usize = 2;
const DRY: usize = 3;

fn configure(project: &Project, change: impl Fn(&str) -> String) {
    let upkeep = "[maintenance]\nenabled = false\nrelearn = false\n";
    project.configure(&(change(&CONFIG.replace("name = \"pumps\"", "")) + upkeep));
}

fn example() -> Project {
    let project = Project::empty();
    configure(&project, str::to_owned);
    project.write("history.csv", HISTORY);
    project.ok(&["import", "history.csv"]);
    project
}

fn problem(place: usize) -> Value {
    serde_json::from_str(EVENTS.lines().nth(place).unwrap()).unwrap()
}

fn column<'a>(items: &'a Value, key: &str) -> Vec<&'a str> {
    let items = items.as_array().unwrap().iter();
    items.map(|item| item[key].as_str().unwrap()).collect()
}

async fn compose(
    server: &Server,
    reference: &str,
    question: &str,
    choices: &[&str],
) -> Result<pb::ComposeResponse, Status> {
    let request = pb::ComposeRequest {
        r#ref: reference.into(),
        answers: vec![pb::PlanAnswer {
            question: question.into(),
            choices: choices.iter().map(|&choice| choice.into()).collect(),
        }],
        withdraw: Vec::new(),
    };
    let reply = PlanServiceClient::new(server.channel())
        .compose(request)
        .await;
    reply.map(tonic::Response::into_inner)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_kafka_event_becomes_a_finished_plan_that_is_learned() {
    let (kafka, mut project) = (Kafka::any(), example());
    let events = kafka.connect(&mut project, 1);
    let server = project.serve(&[]);
    kafka.produce_json(&events, "key", (0..4).map(problem));
    let proposals = kafka.read_json(&project.topic("proposals"), 4);
    assert_eq!(server.metric("proposals_total{status=\"withheld\"}"), 1.0);
    for (place, streamed) in proposals.iter().enumerate() {
        assert_eq!(answer(streamed), answer(&project.solve(&problem(place))));
    }

    let proposal = &proposals[HOT_BEARING];
    let procedure = json!(["change the bearings of P-115", "align the coupling"]);
    assert_eq!(
        proposal["solution"],
        json!({"fault": "bearing_wear", "procedure": procedure})
    );
    assert_eq!(
        column(&proposal["plan"]["questions"], "name"),
        ["has_standby", "inspect_coupling"]
    );
    assert_eq!(proposal["plan"]["answered"][0]["by"], "event");

    let first = proposal["ref"].as_str().unwrap();
    let halfway = compose(&server, first, "has_standby", &["yes"])
        .await
        .unwrap();
    assert!(!halfway.plan.unwrap().finished);
    let refused = compose(&server, &halfway.r#ref, "inspect_coupling", &["strip_down"]).await;
    assert_eq!(refused.unwrap_err().code(), Code::InvalidArgument);
    let choice = json!([{"question": "inspect_coupling", "choices": ["test_run"]}]);
    let done = server.call("compose", json!({"ref": halfway.r#ref, "answers": choice}));
    assert_eq!(
        (&done["id"], &done["plan"]["finished"]),
        (&proposal["id"], &json!(true))
    );
    assert_eq!(
        column(&done["plan"]["pieces"], "via"),
        ["keywords", "bond", "rules", "rules", "outranking", "manual"]
    );

    let mut report = feedback("WO-1", done["ref"].as_str().unwrap(), pb::Verdict::Confirm);
    report.set_outcome(pb::Outcome::Worked);
    server.submit(report).await.unwrap();
    let plan = [
        "Isolate P-115",
        "Lock out the motor",
        "Start the standby pump",
        "Inspect the bearings",
        "Inspect the coupling",
        "Run P-115 for an hour and record the vibration",
    ];
    let learned = kafka.read_json(&project.topic("outcomes"), 1).remove(0);
    assert_eq!(
        learned["solution"],
        json!({"fault": "bearing_wear", "procedure": procedure, "plan": plan})
    );
    assert_eq!(done["solution"], learned["solution"]);
    // The next plan is made for the next event, and not copied from this one.
    assert_eq!(
        project.solve(&problem(HOT_BEARING))["solution"],
        proposal["solution"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn protobuf_proposals_carry_the_trace_the_plan_and_what_is_withheld() {
    let (kafka, mut project) = (Kafka::any(), example());
    let events = kafka.connect(&mut project, 1);
    project.set("kafka__output", "protobuf");
    let server = project.serve(&[]);
    kafka.produce_json(&events, "key", [STARVED, DRY].map(problem));
    let records = kafka.read(&project.topic("proposals"), 2);
    let [starved, dry] = [0, 1].map(|place| pb::Proposal::decode(&*records[place].value).unwrap());

    let actions: Vec<&str> = starved
        .trace
        .iter()
        .map(|step| step.action.as_str())
        .collect();
    assert_eq!(actions, ["copy", "adjust", "object", "repair"]);
    assert_eq!(starved.trace[3].after, Some(2050.0.into()));
    assert_eq!(
        starved.plan.as_ref().unwrap().questions[0].text,
        "Is the strainer clogged?"
    );
    let called = server.solve(problem(STARVED)).await;
    assert_eq!((called.trace, called.plan), (starved.trace, starved.plan));

    assert_eq!(
        (dry.status(), &dry.solution, &dry.plan),
        (pb::Status::Withheld, &None, &None)
    );
    assert_eq!(
        dry.withheld,
        "0.15 bar of suction is too little for 1500 rpm"
    );
    assert_eq!(
        dry.candidates[0].solution,
        Some(object(json!({"fault": "cavitation"})))
    );
    for (reference, code) in [
        (dry.r#ref.as_str(), Code::InvalidArgument),
        ("junk", Code::NotFound),
    ] {
        let refused = compose(&server, reference, "is_clogged", &["no"]).await;
        assert_eq!(refused.unwrap_err().code(), code);
    }
}

#[test]
fn a_listed_case_shows_its_steps() {
    assert_has(&example().ok(&["case", "list"]), "|replace the seal");
}

#[test]
fn compose_continues_and_revises_a_plan_without_a_service() {
    let project = example();
    let reference = |shown: &str| shown.split_whitespace().last().unwrap().to_owned();
    let proposal = project.solve(&problem(ACID_LEAK));
    let shown = project.ok(&[
        "compose",
        proposal["ref"].as_str().unwrap(),
        "--answer",
        "is_scored=yes",
    ]);
    assert_has(
        &shown,
        "- Isolate P-310\n  - Lock out the motor\n  - Change the shaft sleeve\n",
    );
    assert_has(
        &shown,
        "has_standby: Is a standby pump available? yes or no",
    );
    assert_has(
        &project.fails(&["compose", &reference(&shown), "--answer", "is_scored=maybe"]),
        "`yes` or `no`",
    );

    project.write("typed", "perhaps\nno\noil_sample, test_run\n");
    let mut command = project.command(&["compose", &reference(&shown), "--interactive"]);
    let typed = command
        .stdin(std::fs::File::open(project.path("typed")).unwrap())
        .output();
    let finished = String::from_utf8(typed.unwrap().stdout).unwrap();
    assert_has(
        &finished,
        "    - Send an oil sample to the laboratory\n    - Run P-310",
    );
    assert_has(&finished, "The plan is finished");

    let revised = project.ok(&["compose", &reference(&finished), "--answer", "is_scored=no"]);
    project.ok(&["feedback", &reference(&revised), "--confirm"]);
    let learned = project.json(&["export", "--archived"]).pop().unwrap();
    assert_eq!(
        learned["solution"]["plan"],
        json!(["Isolate P-310", "Lock out the motor"])
    );
    assert_eq!(learned["solution"]["seal"], "FKM");
}

#[test]
fn steps_are_corrected_exported_and_imported_as_lists() {
    let (project, steps) = (
        example(),
        json!(["drain, then rinse", "fit a seal; test it"]),
    );
    let reference = project.solve(&problem(ACID_LEAK))["ref"].clone();
    let report = json!({"id": "1", "ref": reference, "verdict": "VERDICT_CORRECT", "solution": {"procedure": steps}});
    project
        .serve(&[])
        .call("submit-feedback", json!({"feedback": report}));
    let exported = project.ok(&["export"]);
    let copy = project.sibling();
    copy.write("cases.jsonl", exported);
    copy.ok(&["import", "cases.jsonl"]);
    assert_eq!(
        copy.json(&["export"]).pop().unwrap()["solution"]["procedure"],
        steps
    );
}

#[test]
fn a_critic_catches_what_a_rule_that_was_taken_out_used_to_prevent() {
    let project = example();
    let rule = "[rules.seal_for_fluid]\n";
    configure(&project, |config| {
        config.replace(rule, &format!("{rule}on_call = true\n"))
    });
    let proposal = project.solve(&problem(ACID_LEAK));
    assert_eq!(proposal["solution"]["seal"], "FKM");
    assert_eq!(
        column(&proposal["trace"], "action"),
        ["copy", "reinstantiate", "add", "object", "substitute"]
    );
}

#[test]
fn evaluate_scores_what_the_critics_leave() {
    let project = example();
    let accuracy = || {
        project
            .json(&["evaluate", "history.csv", "--json"])
            .remove(0)["accuracy"]
            .as_f64()
    };
    assert_eq!(accuracy(), Some(1.0));
    let critic = "[critics.never]\nwhen = \"solution.fault == 'normal'\"\nreason = \"no\"\notherwise = \"next_diagnosis\"\n";
    configure(&project, |config| {
        config.replace("[reasoning]\n", "[reasoning]\nneighbours = 12\n") + critic
    });
    assert_eq!(accuracy(), Some(26.0 / 34.0));
}

#[test]
fn check_runs_the_examples_and_lists_every_mistake() {
    let project = example();
    assert_has(&project.ok(&["check"]), "examples answered as expected: 3");

    configure(&project, |config| {
        config
            .replace("min = 1500", "min = 1000")
            .replace("before = \"replace\"", "before = \"drain\"")
    });
    let unmet = project.fails(&["check"]);
    assert_has(
        &unmet,
        "examples.acid_leak.solution.procedure: expected [\"drain P-310\"",
    );
    assert_has(
        &unmet,
        "examples.no_speed_will_do.status: expected withheld, but it is solved",
    );

    configure(&project, |config| {
        (config
            .replace("case.flow", "case.flw")
            .replace("[\"lock_out\"]", "[\"lockout\"]"))
        .replace("step = 50", "step = 50\nstride = 1")
    });
    let faults = project.fails(&["check"]);
    assert_has(&faults, "3 faults");
    assert_has(
        &faults,
        "rules.speed_for_flow.set: `flw` is not an attribute; did you mean `flow`?",
    );
    assert_has(
        &faults,
        "pieces.isolate.bonds: `lockout` is not a piece; did you mean `lock_out`?",
    );
    assert_has(&faults, "effects.speed.stride: unknown field");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a real broker"]
async fn replicas_follow_the_same_rules_and_continue_each_others_plans() {
    let (kafka, mut first) = (Kafka::real(), example());
    kafka.connect(&mut first, 2);
    first.set("kafka__replicated", true);
    let (second, old) = (first.sibling(), first.serve(&[]));
    let issued = old.solve(problem(STARVED)).await;

    let stricter = |config: &str| config.replace("min = 1500", "min = 2100");
    configure(&second, stricter);
    assert_has(&second.refuses_to_serve(), "raise `revision`");
    configure(&second, |config| {
        format!("revision = 1\n{}", stricter(config))
    });
    let new = second.serve(&[]);
    until("the first replica to take on the rules", || {
        (first.solve(&problem(STARVED))["status"] == "withheld").then_some(())
    });
    let composed = compose(&new, &issued.r#ref, "is_clogged", &["yes"])
        .await
        .unwrap();
    old.submit(feedback("1", &composed.r#ref, pb::Verdict::Confirm))
        .await
        .unwrap();
}
