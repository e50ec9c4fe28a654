//! The dashboard and the alert rules, against a real Prometheus that scrapes the demo.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::process::{Child, Command};

use precedent_tests::*;
use serde_json::{Value, json};

const DEPLOY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../deploy");

/// A process that serves HTTP on a port of its own choosing. Dropping it kills it.
struct Process {
    child: Child,
    address: String,
}

impl Process {
    /// Waits for the address on the line of output that has `marker`.
    fn start(project: &Project, mut command: Command, marker: &str) -> Self {
        let log = project.path(format!("{marker}.log"));
        let file = File::create(&log).unwrap();
        command.stdout(file.try_clone().unwrap()).stderr(file);
        let mut process = Self {
            child: command.spawn().unwrap(),
            address: String::new(),
        };
        process.address = until(marker, || {
            let text = fs::read_to_string(&log).unwrap();
            assert_eq!(process.child.try_wait().unwrap(), None, "{text}");
            let mut lines = text.split_inclusive('\n');
            let line = lines.find(|line| line.contains(marker) && line.ends_with('\n'))?;
            let port = line.split("127.0.0.1:").nth(1)?;
            let port = port.split(|c: char| !c.is_ascii_digit()).next()?;
            Some(format!("127.0.0.1:{port}"))
        });
        process
    }

    fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn body(mut response: ureq::http::Response<ureq::Body>) -> Value {
    serde_json::from_str(&response.body_mut().read_to_string().unwrap()).unwrap()
}

fn get(prometheus: &Process, path: &str, query: &str) -> Value {
    let request = || ureq::get(prometheus.url(path)).query("query", query);
    until(path, || match request().call() {
        Ok(response) => Some(body(response)["data"].take()),
        Err(ureq::Error::StatusCode(400 | 422)) => panic!("Prometheus refuses {query}"),
        Err(_) => None,
    })
}

/// Whether the query gives a number, as against nothing or NaN.
fn has_data(prometheus: &Process, query: &str) -> bool {
    let data = get(prometheus, "/api/v1/query", query);
    let mut series = data["result"].as_array().unwrap().iter();
    series.any(|series| series["value"][1] != "NaN")
}

/// As Grafana would send them.
fn panel_queries() -> BTreeSet<String> {
    let dashboard = fs::read_to_string(format!("{DEPLOY}/grafana/precedent.json")).unwrap();
    let dashboard: Value = serde_json::from_str(&dashboard).unwrap();
    let panels = dashboard["panels"].as_array().unwrap().iter();
    let targets = panels
        .filter(|panel| panel["type"] != "row")
        .flat_map(|panel| panel["targets"].as_array().unwrap());
    let expand = |target: &Value| {
        (target["expr"].as_str().unwrap())
            .replace("$job", "precedent")
            .replace("$__rate_interval", "10m")
            .replace("$__range", "1h")
    };
    targets.map(expand).collect()
}

#[test]
#[ignore = "needs Prometheus"]
fn every_panel_has_data_and_every_rule_has_its_metrics() {
    let project = Project::empty();
    let mut demo = project.command(&["demo", "--listen-http", "127.0.0.1:0"]);
    // It is killed, and so does not tidy up.
    demo.env("TMPDIR", project.path(""));
    let demo = Process::start(&project, demo, "Console");
    let config = fs::read_to_string(format!("{DEPLOY}/compose/prometheus.yml")).unwrap();
    let config = config
        .replace("precedent:9464", &demo.address)
        .replace("../prometheus", &format!("{DEPLOY}/prometheus"))
        .replace("15s", "1s");
    project.write(
        "prometheus.yml",
        config + "global: {evaluation_interval: 1s}\n",
    );
    let mut command = Command::new("prometheus");
    command.current_dir(project.path("")).args([
        "--config.file=prometheus.yml",
        "--storage.tsdb.path=data",
        "--web.listen-address=127.0.0.1:0",
    ]);
    let prometheus = Process::start(&project, command, "Listening on");

    // Rates need something to happen after the first scrape.
    until("a scrape", || {
        has_data(&prometheus, "precedent_cases{state=\"active\"} > 0").then_some(())
    });
    let call = |method: &str, request: Value| {
        let post = ureq::post(demo.url(&format!("/v1/{method}")));
        body(
            post.content_type("application/json")
                .send(request.to_string())
                .unwrap(),
        )
    };
    let problem = json!({"duty": "low", "flow": 1, "suction_pressure": 1, "discharge_pressure": 1,
        "motor_current": 1, "vibration": 1, "bearing_temperature": 1, "sump_wet": false});
    let solved = call("solve", json!({"event": {"problem": problem}}));
    let report = json!({"id": "1", "ref": solved["proposal"]["ref"], "verdict": "VERDICT_REJECT"});
    call("submit-feedback", json!({"feedback": report}));

    let queries = panel_queries();
    assert!(queries.len() > 20);
    for query in queries {
        until(&query, || has_data(&prometheus, &query).then_some(()));
    }

    let rules = until("the rules to be evaluated", || {
        let mut groups = get(&prometheus, "/api/v1/rules", "")["groups"].take();
        let groups = groups.as_array_mut().unwrap().iter_mut();
        let rules = groups.flat_map(|group| group["rules"].as_array().unwrap().clone());
        Some(rules.collect::<Vec<_>>()).filter(|rules| rules.iter().all(|it| it["health"] == "ok"))
    });
    assert!(!rules.is_empty());
    for rule in rules {
        // A misspelt metric would keep its alert silent for ever.
        let query = rule["query"].as_str().unwrap();
        let names = query.split(|c: char| !c.is_alphanumeric() && !"_:".contains(c));
        for metric in names.filter(|name| name.starts_with("precedent_")) {
            assert!(has_data(&prometheus, metric), "there is no {metric}");
        }
    }
}
