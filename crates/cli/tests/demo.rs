use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

/// Dropping it is a `kill -9`.
struct Demo {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
    _folder: tempfile::TempDir,
}

impl Demo {
    fn start(args: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_precedent"));
        command
            .args(["demo", "--listen-http", "127.0.0.1:0"])
            .args(args);
        let mut child = command
            .env("TMPDIR", folder.path())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        Self {
            child,
            lines,
            _folder: folder,
        }
    }

    /// Reads on until a line holds `text`, and returns the rest of that line.
    fn says(&mut self, text: &str) -> String {
        let mut lines = self
            .lines
            .by_ref()
            .map(Result::unwrap)
            .inspect(|line| println!("{line}"));
        let found = lines.find_map(|line| Some(line.split_once(text)?.1.to_owned()));
        found.unwrap_or_else(|| panic!("the demo ended without `{text}`"))
    }

    fn tells_the_story(&mut self) {
        self.says("simulated");
        self.says("pump-3  unknown");
        self.says("reports back: blocked_discharge");
        self.says("pump-6  blocked_discharge");
        self.says("it was recognised on another pump");
    }
}

impl Drop for Demo {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn the_demo_learns_one_fault_from_its_technician_and_another_from_the_user() {
    let mut demo = Demo::start(&[]);
    let console = demo.says("Console: ");
    demo.tells_the_story();
    assert!(demo.says("pump-2  ").starts_with("unknown"));

    let call = |method: &str, request: Value| -> Value {
        let post = ureq::post(format!("{console}v1/{method}")).content_type("application/json");
        serde_json::from_reader(
            post.send(request.to_string())
                .unwrap()
                .body_mut()
                .as_reader(),
        )
        .unwrap()
    };
    let review = &call("list-reviews", json!({"asset": "pump-2"}))["reviews"][0];
    assert_eq!(review["doubt"], "DOUBT_UNKNOWN");
    let (reference, solution) = (
        &review["latest"]["proposal"]["ref"],
        json!({"fault": "ran dry"}),
    );
    let report =
        json!({"id": "1", "ref": reference, "verdict": "VERDICT_CORRECT", "solution": solution});
    call("submit-feedback", json!({"feedback": report}));
    demo.says("pump-2  ran dry");
}

#[test]
#[ignore = "needs a real broker"]
fn the_demo_runs_over_a_real_broker() {
    let brokers = std::env::var("KAFKA_BROKERS").unwrap();
    let mut demo = Demo::start(&["--once", "--brokers", &brokers]);
    demo.says("Topics: pump-station-");
    demo.tells_the_story();
    assert!(demo.child.wait().unwrap().success());
}
