use std::io::{BufRead, BufReader};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};

use precedent_proto::case_service_client::CaseServiceClient;
use precedent_proto::reason_service_client::ReasonServiceClient;
use precedent_proto::revise_service_client::ReviseServiceClient;
use precedent_proto::{self as pb};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tonic::Status;
use tonic::transport::{Channel, Endpoint};

use crate::{event, until};

/// A running `precedent serve`. Dropping it is a `kill -9`.
pub struct Server {
    pub grpc: String,
    pub http: String,
    child: Child,
    log: Arc<Mutex<Vec<String>>>,
}

impl Server {
    pub fn start(mut command: Command) -> Self {
        let mut child = command
            .env("PRECEDENT__LOG__FORMAT", "json")
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let (log, lines) = (
            Arc::<Mutex<Vec<String>>>::default(),
            BufReader::new(child.stderr.take().unwrap()).lines(),
        );
        let kept = log.clone();
        let reader = std::thread::spawn(move || {
            for line in lines.map_while(Result::ok) {
                eprintln!("{line}");
                kept.lock().unwrap().push(line);
            }
        });
        let mut server = Self {
            grpc: String::new(),
            http: String::new(),
            child,
            log,
        };
        let listening = until("the service to listen", || {
            let (ended, listening) = (reader.is_finished(), server.logged("listening"));
            assert!(
                listening.is_some() || !ended,
                "the service ended: {}",
                server.log()
            );
            listening
        });
        server.grpc = listening["grpc"].as_str().unwrap().into();
        server.http = listening["http"].as_str().unwrap().into();
        server
    }

    pub fn log(&self) -> String {
        self.log.lock().unwrap().join("\n")
    }

    /// The latest log record whose message holds `text`.
    pub fn logged(&self, text: &str) -> Option<Value> {
        let log = self.log.lock().unwrap();
        let mut records = log
            .iter()
            .rev()
            .filter_map(|line| serde_json::from_str::<Value>(line).ok());
        records.find(|record| {
            record["message"]
                .as_str()
                .is_some_and(|message| message.contains(text))
        })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn exit(&mut self) -> ExitStatus {
        until("the service to exit", || self.child.try_wait().unwrap())
    }

    /// Sends SIGTERM, and expects a clean exit.
    pub fn stop(&mut self) {
        self.signal(Signal::TERM);
        assert!(self.exit().success());
    }

    pub fn get(&self, path: &str) -> Result<String, ureq::Error> {
        ureq::get(format!("http://{}{path}", self.http))
            .call()?
            .body_mut()
            .read_to_string()
    }

    /// The sum of the series whose name and labels begin with `series`.
    pub fn metric(&self, series: &str) -> f64 {
        let (page, series) = (self.get("/metrics").unwrap(), format!("precedent_{series}"));
        let lines: Vec<&str> = page
            .lines()
            .filter(|line| line.starts_with(&series))
            .collect();
        assert!(!lines.is_empty(), "there is no {series}");
        lines
            .iter()
            .map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap())
            .sum()
    }

    #[track_caller]
    pub fn await_metric(&self, series: &str, value: f64) {
        until(&format!("{series} to be {value}"), || {
            (self.metric(series) == value).then_some(())
        });
    }

    pub fn channel(&self) -> Channel {
        Endpoint::from_shared(format!("http://{}", self.grpc))
            .unwrap()
            .connect_lazy()
    }

    pub fn reason(&self) -> ReasonServiceClient<Channel> {
        ReasonServiceClient::new(self.channel())
    }

    pub fn revise(&self) -> ReviseServiceClient<Channel> {
        ReviseServiceClient::new(self.channel())
    }

    pub fn cases(&self) -> CaseServiceClient<Channel> {
        CaseServiceClient::new(self.channel())
    }

    pub async fn solve(&self, problem: Value) -> pb::Proposal {
        let request = pb::SolveRequest {
            event: Some(event(problem)),
            ..pb::SolveRequest::default()
        };
        self.reason()
            .solve(request)
            .await
            .unwrap()
            .into_inner()
            .proposal
            .unwrap()
    }

    pub async fn submit(&self, feedback: pb::Feedback) -> Result<pb::Receipt, Status> {
        let request = pb::SubmitFeedbackRequest {
            feedback: Some(feedback),
        };
        Ok(self
            .revise()
            .submit_feedback(request)
            .await?
            .into_inner()
            .receipt
            .unwrap())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
