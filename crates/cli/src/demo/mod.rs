//! `precedent demo`: the real service, on librdkafka's in-process mock cluster, watching a
//! simulated pump station.

mod plant;
mod station;

use std::collections::HashMap;
use std::io::{IsTerminal, Write, stdout};
use std::time::Duration;

use anyhow::{Result, ensure};
use precedent_proto::Verdict;
use precedent_service::Service;
use precedent_service::config::{Config, Purpose};
use rdkafka::mocking::MockCluster;
use serde_json::Value as Json;

use self::plant::{EVENTS, PROPOSALS, Plant};
use self::station::{Fault, Pump, Values};
use crate::args::Demo;
use crate::setup;

const CONFIG: &str = include_str!("../../../../config/pump-station.toml");
const PUMPS: u64 = 6;
const HOURS: usize = 52;
/// The hour at which a fault begins, and in which pump.
const FAULTS: [(usize, usize, Fault); 4] = [
    (2, 1, Fault::BearingWear),
    (9, 4, Fault::Cavitation),
    (20, 2, Fault::BlockedDischarge),
    (44, 5, Fault::BlockedDischarge),
];
/// Hours from the first alarm to the technician's report.
const DELAY: usize = 6;

struct Alarm {
    raised: usize,
    /// The one that was last shown, which the technician reports on.
    proposal: Json,
}

pub async fn run(args: Demo) -> Result<()> {
    setup::log_warnings();
    let cluster = MockCluster::new(1)?;
    // The mock cluster has no admin API for the service to create them with.
    for topic in [
        EVENTS,
        PROPOSALS,
        "pump-station.outcomes",
        "pump-station.dead-letters",
        "pump-station.recall",
    ] {
        cluster.create_topic(topic, 1, 1)?;
    }
    let folder = tempfile::tempdir()?;
    let any_port = ([127, 0, 0, 1], 0).into();
    // The mock cluster answers an empty fetch only when the wait is over.
    let quick = [(
        "PRECEDENT__KAFKA__CONSUMER__FETCH_WAIT_MAX_MS".into(),
        "5".into(),
    )];
    let config = Config::parse(CONFIG, quick, Purpose::Serving, |config| {
        config.folder = folder.path().into();
        config.kafka.brokers = Some(cluster.bootstrap_servers());
        config.kafka.problems = Some(EVENTS.into());
        config.server.grpc = any_port;
        config.server.http = args.listen_http.unwrap_or(any_port);
    })?;
    let stop = setup::stop_signal()?;
    let service = Service::start(config, stop.clone()).await?;
    let (plant, http) = (
        Plant::connect(&cluster.bootstrap_servers(), service.grpc).await?,
        service.http,
    );

    let story = async {
        stop.run_until_cancelled(tell(&plant)).await.transpose()?;
        match args.listen_http {
            Some(_) => println!("Metrics are at http://{http}/metrics. Press Ctrl-C to stop."),
            None => stop.cancel(),
        }
        Ok(())
    };
    tokio::try_join!(story, async { anyhow::Ok(service.run().await?) })?;
    Ok(())
}

async fn tell(plant: &Plant) -> Result<()> {
    let mut out = stdout();
    let mut pumps: Vec<Pump> = (1..=PUMPS).map(Pump::new).collect();
    writeln!(
        out,
        "A simulated station of {PUMPS} pumps. Its readings and its technician are invented."
    )?;
    let cases = plant.import(history(&mut pumps)).await?;
    writeln!(
        out,
        "Imported {cases} past cases: normal running, bearing wear, cavitation and seal leaks.\n"
    )?;

    let mut alarms: HashMap<usize, Alarm> = HashMap::new();
    let (mut was_unknown, mut recognised) = (false, false);
    for hour in 0..HOURS {
        for &(_, pump, fault) in FAULTS.iter().filter(|(start, ..)| *start == hour) {
            pumps[pump].develop(fault);
        }
        let proposals = plant.hour(&mut pumps, hour).await?;
        for (place, pump) in pumps.iter_mut().enumerate() {
            let proposal = &proposals[&pump.name];
            let (status, fault) = (
                text(&proposal["status"]),
                text(&proposal["solution"]["fault"]),
            );
            if pump.noticeable() == Some(Fault::BlockedDischarge) {
                was_unknown |= status == "unknown";
                recognised |= was_unknown && fault == Fault::BlockedDischarge.name();
            }
            if status == "unknown" || (status == "solved" && fault != "normal") {
                let alarm = alarms.entry(place).or_insert_with(|| Alarm {
                    raised: hour,
                    proposal: Json::Null,
                });
                if alarm.proposal["status"] != status
                    || alarm.proposal["solution"] != proposal["solution"]
                {
                    writeln!(out, "hour {hour:2}  {}  {}", pump.name, describe(proposal))?;
                    alarm.proposal = proposal.clone();
                }
            }
            if let Some(alarm) = alarms
                .get(&place)
                .filter(|alarm| hour == alarm.raised + DELAY)
            {
                let found = pump.noticeable();
                let verb = match plant.report(&alarm.proposal, found).await? {
                    Verdict::Confirm => "confirms",
                    _ => "reports back:",
                };
                let found = found.map_or("nothing wrong", Fault::name);
                writeln!(
                    out,
                    "hour {hour:2}  {}  the technician {verb} {found}; the remedy worked",
                    pump.name
                )?;
                pump.repair();
                alarms.remove(&place);
            }
        }
        if out.is_terminal() {
            tokio::time::sleep(Duration::from_millis(150)).await;
        }
    }
    ensure!(
        recognised,
        "the new fault did not go from unknown to recognised"
    );
    writeln!(
        out,
        "\nA blocked discharge was unknown the first time. After one report it was recognised on another pump."
    )?;
    Ok(writeln!(
        out,
        "Try your own history: precedent init history.csv --solution fault"
    )?)
}

/// Ten days of each pump, with a fault every 30 hours that runs for 12.
fn history(pumps: &mut [Pump]) -> Vec<(Values, Option<Fault>)> {
    let mut rows = Vec::new();
    for (place, pump) in pumps.iter_mut().enumerate() {
        for hour in 0..240 {
            match hour % 30 {
                0 => pump.repair(),
                18 => {
                    pump.develop(Fault::IN_HISTORY[(place + hour / 30) % Fault::IN_HISTORY.len()])
                }
                _ => {}
            }
            rows.push((pump.read(hour), pump.noticeable()));
        }
        pump.repair();
    }
    rows
}

fn describe(proposal: &Json) -> String {
    let (solution, reason) = (&proposal["solution"], &proposal["reasons"][0]);
    if solution.is_null() {
        return format!("{}: no past case is like this", text(&proposal["status"]));
    }
    let confidence = 100.0 * proposal["confidence"].as_f64().unwrap_or_default();
    format!(
        "{} ({confidence:.0}%): {}\n{:17}because {} is {}, and was {} in case {}",
        text(&solution["fault"]),
        text(&solution["remedy"]),
        "",
        text(&reason["attribute"]),
        format!("{} {}", reason["value"], text(&reason["unit"])).trim_end(),
        reason["case_value"],
        text(&proposal["cases"][0]["id"]),
    )
}

fn text(value: &Json) -> &str {
    value.as_str().unwrap_or_default()
}
