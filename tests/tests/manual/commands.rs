//! The commands and examples in the manual do what it says.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use precedent_tests::*;
use serde_json::json;

use crate::docs;

const TOKEN: &str = "0123456789abcdef";

/// Runs the shell blocks of `text` as one script, with the binary on the path.
fn follow(project: &Project, text: &str) -> String {
    let blocks = text.split("```sh\n").skip(1);
    let script: String = blocks
        .map(|block| block.split("```").next().unwrap())
        .collect();
    let binary =
        env::var_os("PRECEDENT").unwrap_or_else(|| project.command(&[]).get_program().into());
    let path = format!(
        "{}:{}",
        PathBuf::from(binary).parent().unwrap().display(),
        env::var("PATH").unwrap()
    );
    let script = format!("trap 'jobs -p | xargs -r kill' EXIT\n{script}");
    let mut bash = Command::new("timeout");
    bash.args(["600", "bash", "-euo", "pipefail", "-c", &script])
        .current_dir(project.path(""));
    output(
        bash.env("PATH", path)
            .envs(project.environment.iter().cloned()),
    )
}

#[test]
#[ignore = "needs a real broker, kcat, jq and curl"]
fn the_tutorial_goes_from_a_csv_file_to_kafka() {
    let mut project = Project::empty();
    // A loopback address of its own, so that the usual port is free.
    let [.., high, low] = std::process::id().to_be_bytes();
    let http = format!("127.1.{high}.{low}:9464");
    project.set("server__http", &http);
    project.set("server__grpc", "127.0.0.1:0");
    let tutorial = fs::read_to_string(docs("tutorial.md")).unwrap();
    let tutorial = tutorial
        .replace("my-plant", &project.name)
        .replace("localhost:9092", &env::var("KAFKA_BROKERS").unwrap())
        .replace("127.0.0.1:9464", &http);
    let printed = follow(&project, &tutorial);

    let taught = r#""solution":{"fault":"dry_running","remedy":"Stop the pump and prime it"}"#;
    assert_has(&printed, r#"{"status":"unknown","solution":null}"#);
    assert_has(&printed, &format!(r#"{{"status":"solved",{taught}}}"#));
    assert_has(&printed, &format!(r#"{{"asset":"pump-7",{taught}}}"#));
}

#[test]
#[ignore = "needs python3, jq, curl and grpcurl"]
fn the_example_evaluators_teach_the_service() {
    let tokens = format!("[tokens]\ncmms = {{ role = \"evaluate\", secret = \"{TOKEN}\" }}");
    let mut project = Project::pumps(&format!("{PUMPS}{tokens}"));
    project.set("maintenance__relearn", false);
    let server = project.serve(&["--no-maintenance"]);
    let url = format!("http://{}", server.http);
    let example = |name: &str| {
        let mut command = Command::new(docs("examples").join(name));
        command.env("PRECEDENT_TOKEN", TOKEN);
        command
    };
    let reference = |problem| project.solve(problem)["ref"].as_str().unwrap().to_owned();
    let (strange, worn, leaking) = (
        reading(140.0, 30.0),
        reading(82.1, 7.1),
        reading(52.1, 12.1),
    );

    reference(&strange);
    project.write("typed", "bent\n");
    let typed = fs::File::open(project.path("typed")).unwrap();
    assert_has(
        &output(example("evaluator.py").arg(&url).stdin(typed)),
        "Learned as case",
    );
    assert_eq!(
        project.solve(&strange)["solution"],
        json!({"fault": "bent"})
    );

    let (issued, fault) = (reference(&worn), r#"6" "pipe""#);
    let [first, again] =
        [(); 2].map(|()| output(example("curl.sh").args(["WO-1", &issued, fault, &url])));
    assert_eq!(first, again);
    assert_eq!(project.solve(&worn)["solution"], json!({"fault": fault}));

    output(example("grpcurl.sh").args(["WO-2", &reference(&leaking), &server.grpc]));
    assert_has(&project.ok(&["history"]), "cmms\tconfirmed");
}

#[test]
fn completions_cover_the_commands_and_errors_say_what_to_do_next() {
    let project = Project::new(PUMPS);
    assert_has(&project.ok(&["completions", "bash"]), "--skip-bad-rows");
    assert_has(
        &project.ok(&["feedback", "--help"]),
        "precedent feedback REF --confirm",
    );
    assert_has(
        &project.fails(&["case", "show", "7"]),
        "help: `precedent history`",
    );
    let server = project.serve(&[]);
    let rival = ["serve", "--listen-grpc", &server.grpc];
    assert_has(
        &project.sibling().fails(&rival),
        "choose other ports with --listen-grpc",
    );
}

#[test]
#[ignore = "needs script, from util-linux"]
fn a_terminal_gets_a_table_and_a_pipe_gets_tabs() {
    let project = Project::pumps(PUMPS);
    assert_has(
        &project.ok(&["case", "list"]),
        "\n7\tfault=normal, remedy=wait\tactive\n",
    );
    let shown = follow(
        &project,
        "```sh\nscript -qec 'stty cols 80 rows 24; precedent case list' /dev/null```",
    );
    assert_has(&shown, "Standing");
    assert_has(&shown, " 7     fault=normal, remedy=wait  active");
}
