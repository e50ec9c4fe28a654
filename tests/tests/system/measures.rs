//! Rich attributes from a configuration to a proposal, and the options of one query.

use precedent_tests::*;
use serde_json::{Value, json};

const CONVEYOR: &str = include_str!("../../../config/conveyor.toml");

fn worn() -> Value {
    json!({
        "temperature": 80, "hour": 23, "part": "head bearing", "load": "ore", "model": "CV-1200",
        "alarms": ["hot", "vibration"], "trips": ["warn", "slow", "stop"], "note": "grinding noise at the head",
        "spectrum": [0, 3, 4, 0], "motor": {"speed": 1400, "current": [10, 30, 10, 10]},
    })
}

fn conveyor() -> Project {
    let project = Project::new(&CONVEYOR.replace("name = \"conveyor\"", ""));
    let mut wear = worn();
    wear["fault"] = "wear".into();
    project.write("wear.jsonl", wear.to_string());
    project.write(
        "history.csv",
        "temperature,part,alarms,note,motor.speed,motor.current,spectrum_1,spectrum_2,spectrum_3,spectrum_4,fault
40,belt,slip|slow,belt squeals when starting,1100,9 9 9 9,5,0,0,1,slip
41,belt,slip|slow,belt squeals when starting up,1100,9 9 9 9,5,0,0,1,slip
78,gearbox,[],oil on the floor,1390,12 12 12 12,1,1,0,0,leak
",
    );
    project.ok(&["import", "wear.jsonl"]);
    project.ok(&["import", "history.csv"]);
    project
}

fn faults(proposal: &Value) -> Vec<&str> {
    let cases = proposal["cases"].as_array().unwrap().iter();
    cases
        .map(|case| case["solution"]["fault"].as_str().unwrap())
        .collect()
}

#[test]
fn each_configured_measure_gives_its_share_of_the_similarity() {
    let project = conveyor();
    let problem = json!({
        "temperature": 70, "hour": 2, "part": "tail bearing", "load": "gravel", "model": "cv-1250",
        "alarms": "hot", "trips": ["warn", "stop"], "note": "Grinding noise at the head!",
        "spectrum": [0, 4, 3, 0], "motor": {"speed": 1390, "current": [10, 10, 25, 10]},
    });
    project.write("problem.json", problem.to_string());
    let proposal = &project.json(&["solve", "--explain", "problem.json"])[0];
    assert_eq!(faults(proposal)[0], "wear");
    let expected = [
        ("temperature", 0.75),
        ("hour", 0.25 * 0.75),
        ("part", 0.8),
        ("load", 0.8),
        ("model", 0.5 * 6.0 / 7.0),
        ("alarms", 0.8),
        ("trips", 0.5),
        ("note", 2.0),
        ("spectrum", 0.96),
        ("motor.speed", 0.0),
        ("motor.current", 2.0 * 0.8),
    ];
    let reason = |name| {
        (proposal["reasons"].as_array().unwrap().iter())
            .find(|reason| reason["attribute"] == name)
            .unwrap()
    };
    for (name, weighted) in expected {
        let contribution = reason(name)["contribution"].as_f64().unwrap();
        assert!(
            (contribution - weighted / 10.75).abs() < 1e-5,
            "{name}: {contribution}"
        );
    }
    assert_eq!(reason("alarms")["case_value"], json!(["hot", "vibration"]));
}

#[test]
fn rich_values_survive_feedback_a_restart_and_an_export() {
    let project = conveyor();
    let mut problem = worn();
    problem["note"] = "smell of burning".into();
    let mut server = project.serve(&["--no-maintenance"]);
    let proposal = &server.call("solve", json!({"event": {"problem": problem}}))["proposal"];
    assert_eq!(proposal["problem"]["trips"], problem["trips"]);
    let report = json!({"id": "a", "ref": proposal["ref"], "verdict": "VERDICT_CORRECT", "solution": {"fault": "seized"}});
    server.call("submit-feedback", json!({"feedback": report}));
    server.stop();
    assert_eq!(project.solve(&problem)["solution"]["fault"], "seized");
    assert_eq!(project.solve(&worn())["solution"]["fault"], "wear");

    let problems = |project: &Project| {
        Vec::from_iter(
            project
                .json(&["export"])
                .iter()
                .map(|case| case["problem"].clone()),
        )
    };
    let copy = Project::new(&CONVEYOR.replace("name = \"conveyor\"", ""));
    copy.write("export.jsonl", project.ok(&["export"]));
    copy.ok(&["import", "export.jsonl"]);
    assert_eq!(problems(&copy), problems(&project));
    assert_eq!(problems(&copy)[3]["alarms"], json!([]));
    assert_eq!(problems(&copy)[4]["motor.current"], json!([10, 30, 10, 10]));
}

#[test]
fn the_stream_answers_rich_events() {
    let (kafka, mut project) = (Kafka::any(), conveyor());
    let events = kafka.connect(&mut project, 1);
    kafka.produce_json(&events, "conveyor-3", [worn()]);
    let _server = project.serve(&["--no-maintenance"]);
    let proposal = &kafka.read_json(&project.topic("proposals"), 1)[0];
    assert_eq!(
        (
            &proposal["solution"]["fault"],
            &proposal["cases"][0]["similarity"]
        ),
        (&json!("wear"), &json!(1.0))
    );
}

#[test]
fn a_call_brings_its_own_weights_and_filters() {
    let project = conveyor();
    let server = project.serve(&["--no-maintenance"]);
    let event = json!({"problem": {"temperature": 77, "note": "belt squeals"}});
    let first = |focus: Value| {
        faults(&server.call("solve", json!({"event": event, "focus": focus}))["proposal"])[0]
            .to_owned()
    };
    assert_eq!(first(json!({})), "slip");
    assert_eq!(first(json!({"weights": {"temperature": 50}})), "leak");
    assert_eq!(
        first(json!({"filters": [{"name": "part", "any_of": ["bearing"]}]})),
        "wear"
    );
    assert_eq!(
        first(json!({"filters": [{"name": "motor.speed", "min": 1200, "max": 1395}]})),
        "leak"
    );
    for (focus, fault) in [
        (
            json!({"weights": {"colour": 1}}),
            "`colour` is no attribute",
        ),
        (json!({"weights": {"note": -1}}), "the weight of `note`"),
        (
            json!({"filters": [{"name": "note", "min": 1}]}),
            "`note` is not a number",
        ),
        (
            json!({"filters": [{"name": "hour", "any_of": ["noon"]}]}),
            "a value for `hour`",
        ),
    ] {
        let reply = server.post(
            "explain",
            &[],
            &json!({"event": event, "focus": focus}).to_string(),
        );
        assert_eq!(reply.status, 400);
        assert_has(reply.error(), fault);
    }
}

#[test]
fn solve_takes_the_same_options_as_flags() {
    let project = conveyor();
    project.write(
        "event.json",
        r#"{"temperature": 50, "note": "belt squeals at the head"}"#,
    );
    let cited = |flags: &[&str]| {
        faults(&project.json(&[&["solve", "event.json"], flags].concat())[0]).join(" ")
    };
    assert_eq!(cited(&[]), "slip wear slip");
    assert_eq!(cited(&["--diverse"]), "slip wear leak");
    assert_eq!(cited(&["--where", "fault!=slip|wear"]), "leak");
    assert_eq!(
        cited(&["--where", "temperature>=79", "--where", "alarms=hot"]),
        "wear"
    );
    assert_eq!(
        cited(&["--weight", "note=0", "--where", "part=drive"]),
        "leak wear"
    );
    assert_has(
        &project.fails(&["solve", "event.json", "--where", "fault"]),
        "needs one of",
    );
    assert_has(
        &project.fails(&["solve", "event.json", "--weight", "colour=2"]),
        "no attribute",
    );
}

#[test]
fn check_says_what_is_wrong_with_each_measure() {
    let config = r#"
[attributes]
a = { type = "number", measure = "jaccard" }
b = { type = "number", measure = { name = "linear", mx = 3 } }
c = { type = "number", measure = { name = "exponential", alpha = nan } }
d = { type = "set", above = "linear" }
e = { type = "category", measure = { name = "wu_palmer", taxonomy = "none" } }
f = { type = "category", measure = { name = "table", pairs = [["x", "y", 2]] } }
g = { type = "text", length = 3 }
h = { type = "object" }
i = { type = "object", attributes.x = { type = "number", weight = -1 } }
j = { type = "series", measure = "warp" }
k = { type = "number", measure = { name = "piecewise", points = [[5, 0.5], [2, 0]] } }
[taxonomies.ring]
x = ["y"]
y = ["x"]
[solution]
fault = { type = "category" }
[reasoning]
aggregate = "minimum"
"#;
    let faults = Project::new(config).fails(&["check"]);
    for fault in [
        "13 faults",
        "attributes.a.measure: does not suit the type `number`; use linear",
        "attributes.b.measure: unknown field `mx`",
        "attributes.c.measure: `alpha` must be a number above 0",
        "attributes.d.above: is for measures of numbers",
        "attributes.e.measure: needs the taxonomy `none`",
        "attributes.f.measure: the similarity of `x` and `y`",
        "attributes.g.length: is for series",
        "attributes.h.attributes: needs members",
        "attributes.i.x.weight: must be 0",
        "attributes.j.measure: unknown variant `warp`",
        "attributes.k.measure: `points` must be rising",
        "taxonomies.ring: `x` lies in or under a cycle",
        "reasoning.aggregate: needs `similarity",
    ] {
        assert_has(&faults, fault);
    }
}

#[test]
fn init_makes_free_text_an_attribute() {
    let project = Project::empty();
    let order = |n: usize| {
        let (symptom, fault) = [("oil dripping from", "leak"), ("loud grinding in", "wear")][n % 2];
        format!("{symptom} unit {n},{fault}\n")
    };
    project.write(
        "orders.csv",
        format!("order,fault\n{}", String::from_iter((0..80).map(order))),
    );
    project.ok(&["init", "orders.csv", "--solution", "fault"]);
    project.ok(&["import", "orders.csv"]);
    assert_eq!(
        project.solve(&json!({"order": "Grinding, loud"}))["candidates"][0]["solution"]["fault"],
        "wear"
    );
    assert_eq!(
        project.solve(&json!({"order": "door jammed"}))["status"],
        "unknown"
    );
}
