use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

use crate::Server;

pub const PUMPS: &str = r#"
[attributes]
temperature = { type = "number", unit = "°C" }
vibration = { type = "number" }
mode = { type = "category" }

[solution]
fault = { type = "category" }
remedy = { type = "text" }

[reasoning]
similarity = "euclidean"
"#;

const SERVE: [&str; 5] = [
    "serve",
    "--listen-grpc",
    "127.0.0.1:0",
    "--listen-http",
    "127.0.0.1:0",
];

/// A file of the public data sets, in the folder that `DATA` names.
pub fn data(file: &str) -> String {
    format!(
        "{}/{file}",
        env::var("DATA").expect("DATA names the folder of data sets")
    )
}

/// A folder with a configuration and a store.
pub struct Project {
    /// Unique, so that tests can share a broker.
    pub name: String,
    pub environment: Vec<(String, String)>,
    /// A program, with its arguments, to run the binary under.
    pub wrapper: Vec<String>,
    /// Whether the service prunes and relearns in the background, which changes answers at any time.
    pub upkeep: bool,
    folder: TempDir,
}

pub struct Ran {
    pub success: bool,
    pub out: String,
    pub err: String,
}

impl Project {
    pub fn empty() -> Self {
        Self {
            name: format!("t{}", uuid::Uuid::new_v4().simple()),
            environment: Vec::new(),
            wrapper: Vec::new(),
            upkeep: false,
            folder: tempfile::tempdir().unwrap(),
        }
    }

    pub fn new(config: &str) -> Self {
        let project = Self::empty();
        project.configure(config);
        project
    }

    /// 300 cases: normal around (52, 2), wear around (82, 7) and a leak around (52, 12).
    pub fn pumps(config: &str) -> Self {
        let mut history = "temperature,vibration,mode,fault,remedy\n".to_owned();
        for (x, y, solution) in [
            (50.0, 1.5, "normal,wait"),
            (80.0, 6.5, "wear,grease"),
            (50.0, 11.5, "leak,reseal"),
        ] {
            for n in 0..100 {
                let (dx, dy) = (f64::from(n / 10) / 2.0, f64::from(n % 10) / 8.0);
                writeln!(history, "{},{},auto,{solution}", x + dx, y + dy).unwrap();
            }
        }
        let project = Self::new(config);
        project.write("history.csv", history);
        project.ok(&["import", "history.csv"]);
        project
    }

    /// A public data set, configured by `init` with `options` and imported.
    pub fn of_data(set: &str, options: &[&str]) -> Self {
        let (project, train) = (Self::empty(), data(&format!("{set}/train.csv")));
        let text = fs::read_to_string(&train).unwrap();
        let solution = text.lines().next().unwrap().rsplit(',').next().unwrap();
        project.ok(&[
            &[
                "init",
                &train,
                "--solution",
                solution,
                "--name",
                &project.name,
            ],
            options,
        ]
        .concat());
        project.ok(&["import", &train]);
        project
    }

    /// Another node of the same case base, with a store of its own.
    pub fn sibling(&self) -> Self {
        let sibling = Self {
            name: self.name.clone(),
            environment: self.environment.clone(),
            upkeep: self.upkeep,
            ..Self::empty()
        };
        fs::copy(self.path("precedent.toml"), sibling.path("precedent.toml")).unwrap();
        sibling
    }

    pub fn configure(&self, config: &str) {
        self.write(
            "precedent.toml",
            format!("name = \"{}\"\n{config}", self.name),
        );
    }

    /// Sets a configuration key, such as `kafka__brokers`, through the environment.
    pub fn set(&mut self, key: &str, value: impl ToString) {
        self.environment.push((
            format!("PRECEDENT__{}", key.to_uppercase()),
            value.to_string(),
        ));
    }

    pub fn path(&self, file: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(file)
    }

    pub fn store(&self) -> PathBuf {
        self.path(format!("{}.store", self.name))
    }

    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(file), content).unwrap();
    }

    pub fn topic(&self, suffix: &str) -> String {
        format!("{}.{suffix}", self.name)
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let binary = env::current_exe()
            .unwrap()
            .ancestors()
            .nth(2)
            .unwrap()
            .join("precedent");
        assert!(
            binary.exists(),
            "run the tests with --workspace, which builds the binary"
        );
        let mut words = self.wrapper.iter().map(PathBuf::from).chain([binary]);
        let mut command = Command::new(words.next().unwrap());
        command
            .args(words)
            .args(args)
            .current_dir(self.folder.path());
        command
            .envs(self.environment.iter().cloned())
            .stdin(Stdio::null());
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        let output = self.command(args).output().unwrap();
        Ran {
            success: output.status.success(),
            out: String::from_utf8(output.stdout).unwrap(),
            err: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// The output of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> String {
        let ran = self.run(args);
        assert!(ran.success, "{args:?} failed: {}", ran.err);
        ran.out
    }

    /// The complaint of a command that must fail.
    #[track_caller]
    pub fn fails(&self, args: &[&str]) -> String {
        let ran = self.run(args);
        assert!(!ran.success, "{args:?} succeeded: {}", ran.out);
        ran.err
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Vec<Value> {
        self.ok(args)
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    #[track_caller]
    pub fn solve(&self, event: &Value) -> Value {
        self.write("event.json", event.to_string());
        self.json(&["solve", "event.json"]).remove(0)
    }

    /// The complaint of a service that must refuse to start.
    #[track_caller]
    pub fn refuses_to_serve(&self) -> String {
        self.fails(&SERVE)
    }

    /// Starts the service on free ports, and waits until it listens.
    pub fn serve(&self, args: &[&str]) -> Server {
        let mut command = self.command(&[&SERVE, args].concat());
        if !self.upkeep {
            command
                .env("PRECEDENT__MAINTENANCE__ENABLED", "false")
                .env("PRECEDENT__MAINTENANCE__RELEARN", "false");
        }
        Server::start(command)
    }
}
