//! The calls that the console runs on.

use precedent_tests::*;
use serde_json::{Value, json};

fn serve(project: &mut Project) -> Server {
    project.set("maintenance__relearn", false);
    project.serve(&["--no-maintenance"])
}

fn ask(server: &Server, asset: &str, temperature: f64, vibration: f64) -> Value {
    let event = json!({"asset": asset, "problem": reading(temperature, vibration)});
    server.call("solve", json!({"event": event}))["proposal"]["ref"].clone()
}

fn report(server: &Server, id: &str, reference: &Value, mut feedback: Value) {
    (feedback["id"], feedback["ref"]) = (id.into(), reference.clone());
    server.call("submit-feedback", json!({"feedback": feedback}));
}

fn corrected(fault: &str) -> Value {
    json!({"verdict": "VERDICT_CORRECT", "solution": {"fault": fault}})
}

/// What each of a list's items has at `pointer`.
fn each(list: &Value, pointer: &str) -> Value {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item.pointer(pointer).cloned())
        .collect()
}

#[test]
fn the_queue_leads_with_doubt_and_one_report_settles_an_assets_repeats() {
    let mut project = Project::pumps(PUMPS);
    let server = serve(&mut project);
    ask(&server, "routine", 52.1, 2.1);
    ask(&server, "once", 200.0, 50.0);
    let first = ask(&server, "twice", 140.0, 30.0);
    ask(&server, "twice", 141.0, 30.0);
    server.call("explain", json!({"ref": first}));
    let queue = || server.call("list-reviews", json!({}));
    let assets = || each(&queue()["reviews"], "/latest/proposal/asset");
    assert_eq!(assets(), json!(["twice", "once", "routine"]));
    assert_eq!(each(&queue()["reviews"], "/proposals"), json!([2, 1, 1]));
    assert_eq!(queue()["doubtful"], 2);

    report(&server, "a", &first, corrected("bent"));
    assert_eq!(assets(), json!(["once", "routine"]));
    server.call("retract", json!({"feedback_id": "a"}));
    assert_eq!(assets(), json!(["twice", "once", "routine"]));

    let listed = server.call(
        "list-proposals",
        json!({"asset": "CE", "statuses": ["STATUS_UNKNOWN"], "limit": 9}),
    );
    assert_eq!(
        each(&listed["proposals"], "/proposal/asset"),
        json!(["twice", "twice", "once"])
    );
    let issued = server.call("get-proposal", json!({"ref": first}));
    assert_eq!(
        each(&issued["recent"], "/values/temperature"),
        json!([140.0, 141.0])
    );
    assert_eq!(issued["place"], 0);
}

#[test]
fn agreement_counts_the_reports_that_stand() {
    let mut project = Project::pumps(PUMPS);
    let server = serve(&mut project);
    let problems = [
        (82.1, 7.1),
        (81.1, 6.9),
        (52.1, 2.1),
        (140.0, 30.0),
        (52.1, 12.1),
    ];
    let references = problems.map(|(x, y)| ask(&server, "pump", x, y));
    let verdict = |verdict| json!({"verdict": verdict});
    let reports = [
        verdict("VERDICT_CONFIRM"),
        corrected("leak"),
        verdict("VERDICT_REJECT"),
        corrected("bent"),
        corrected("slip"),
    ];
    for (id, (reference, feedback)) in references.iter().zip(reports).enumerate() {
        report(&server, &id.to_string(), reference, feedback);
    }
    server.call("retract", json!({"feedback_id": "4"}));

    let found = server.call("get-agreement", json!({}));
    let sum = |key: &str| {
        found["periods"]
            .as_array()
            .unwrap()
            .iter()
            .map(|period| period[key].as_u64().unwrap())
            .sum::<u64>()
    };
    assert_eq!(["judged", "agreed", "unsolved"].map(sum), [3, 1, 1]);
    assert_eq!(
        each(&found["confusion"], "/proposed"),
        json!(["", "normal", "wear", "wear"])
    );
    assert_eq!(
        each(&found["confusion"], "/reported"),
        json!(["bent", "", "leak", "wear"])
    );
    let later = server.call("get-agreement", json!({"since": "2999-01-01T00:00:00Z"}));
    assert_eq!(later["periods"], json!([]));
}

#[test]
fn a_search_needs_every_word_and_pages_backwards() {
    let mut project = Project::pumps(PUMPS);
    let server = serve(&mut project);
    let search = |text: &str, token: &Value| {
        server.call(
            "list-cases",
            json!({"search": text, "newest_first": true, "page_size": 60, "page_token": token}),
        )
    };
    let ids = |page: &Value| each(&page["cases"], "/id");
    let first = search("GREASE auto", &json!(""));
    let second = search("GREASE auto", &first["next_page_token"]);
    assert_eq!(
        ids(&first),
        (140..200).rev().map(|id| id.to_string()).collect::<Value>()
    );
    assert_eq!(
        ids(&second),
        (100..140).rev().map(|id| id.to_string()).collect::<Value>()
    );
    assert_eq!(second["next_page_token"], "");
    assert_eq!(ids(&search("grease leak", &json!(""))), json!([]));
    assert_eq!(ids(&search(".*", &json!(""))), json!([]));
    assert_eq!(ids(&search("217", &json!(""))), json!(["217"]));
}

#[test]
fn the_map_keeps_distances_and_the_model_relies_on_what_differs() {
    let mut project = Project::pumps(PUMPS);
    let server = serve(&mut project);
    let spots = server.call("map-cases", json!({}))["spots"].clone();
    assert_eq!(spots.as_array().unwrap().len(), 300);
    let at = |id: &str| {
        let spot = spots
            .as_array()
            .unwrap()
            .iter()
            .find(|spot| spot["case_id"] == id)
            .unwrap();
        ["x", "y"].map(|axis| spot[axis].as_f64().unwrap())
    };
    let apart = |a, b| (at(a)[0] - at(b)[0]).hypot(at(a)[1] - at(b)[1]);
    // From case 0, these differ in vibration alone: by 1 and by 10.
    assert!(
        (apart("0", "200") / apart("0", "8") - 10.0).abs() < 0.1,
        "{spots}"
    );

    let relied = server.call("get-reliance", json!({}))["attributes"].clone();
    let mut names = each(&relied, "/attribute").as_array().unwrap().clone();
    names.sort_by_key(Value::to_string);
    assert_eq!(names, ["temperature", "vibration"], "`mode` never differs");
}

#[test]
fn passes_are_remembered_across_a_restart() {
    let mut project = Project::pumps(PUMPS);
    project.ok(&["maintain"]);
    let server = serve(&mut project);
    let (about, passes) = (
        server.call("describe", json!({})),
        server.call("list-passes", json!({})),
    );
    assert_ne!(about["archived_cases"], 0);
    assert_eq!(
        each(&passes["passes"], "/archived"),
        json!([about["archived_cases"]])
    );
    assert_eq!(passes["passes"][0]["active_after"], about["active_cases"]);
}

#[test]
fn a_flood_of_proposals_is_sampled_within_bounds() {
    let mut project = Project::pumps(PUMPS);
    let server = serve(&mut project);
    project.write(
        "flood.csv",
        format!("temperature,vibration\n{}", "140,30\n".repeat(5_000)),
    );
    project.ok(&["solve", "flood.csv"]);
    let queued = server.call("list-reviews", json!({"limit": 1}))["doubtful"]
        .as_u64()
        .unwrap();
    assert!((500..=2_000).contains(&queued), "{queued}");
}
