//! The station hour by hour, with a technician who answers its alarms.

use std::collections::HashMap;

use anyhow::Result;
use precedent_proto::Verdict;
use serde_json::Value as Json;

use super::history;
use super::plant::Plant;
use super::station::{Fault, Pump};

/// Hours from the first alarm to the technician's report.
const DELAY: usize = 6;

pub struct Shift {
    plant: Plant,
    pub pumps: Vec<Pump>,
    pub hour: usize,
    pub imported: u64,
    alarms: HashMap<usize, Alarm>,
}

struct Alarm {
    raised: usize,
    /// The one that was last shown, which the technician reports on.
    proposal: Json,
}

/// What one hour brought.
pub struct Hour {
    /// In the order of the pumps.
    pub proposals: Vec<Json>,
    /// New alarms and reports, in words.
    pub news: Vec<String>,
}

impl Shift {
    pub async fn begin(plant: Plant) -> Result<Self> {
        let mut pumps = Pump::all();
        Ok(Self {
            imported: plant.import(history::simulate(&mut pumps)).await?,
            plant,
            pumps,
            hour: 0,
            alarms: HashMap::new(),
        })
    }

    pub async fn next_hour(&mut self) -> Result<Hour> {
        let hour = self.hour;
        let proposals = self.plant.hour(&mut self.pumps, hour).await?;
        let mut news = Vec::new();
        for (place, (pump, proposal)) in self.pumps.iter_mut().zip(&proposals).enumerate() {
            if pump.noticeable() == Some(Fault::FOR_THE_USER) {
                self.alarms.remove(&place);
                continue;
            }
            let (status, fault) = (&proposal["status"], &proposal["solution"]["fault"]);
            if status == "unknown" || (status == "solved" && fault != "normal") {
                let fresh = Alarm {
                    raised: hour,
                    proposal: Json::Null,
                };
                let alarm = self.alarms.entry(place).or_insert(fresh);
                if alarm.proposal["status"] != *status
                    || alarm.proposal["solution"] != proposal["solution"]
                {
                    news.push(line(hour, pump, &describe(proposal)));
                    alarm.proposal = proposal.clone();
                }
            } else if fault == "normal" && self.alarms.remove(&place).is_some() {
                news.push(line(hour, pump, "normal again, so nobody is sent"));
            }
            if let Some(alarm) = self
                .alarms
                .get(&place)
                .filter(|alarm| hour == alarm.raised + DELAY)
            {
                let found = pump.noticeable();
                let verb = match self.plant.report(&alarm.proposal, found).await? {
                    Verdict::Confirm => "confirms",
                    _ => "reports back:",
                };
                let found = found.map_or("nothing wrong", Fault::name);
                news.push(line(
                    hour,
                    pump,
                    &format!("the technician {verb} {found}; the remedy worked"),
                ));
                pump.repair();
                self.alarms.remove(&place);
            }
        }
        self.hour += 1;
        Ok(Hour { proposals, news })
    }
}

pub fn line(hour: usize, pump: &Pump, what: &str) -> String {
    format!("hour {hour:3}  {}  {what}", pump.name)
}

pub fn describe(proposal: &Json) -> String {
    // A visitor may have written any of it.
    let text = |value: &Json| crate::table::plain(value.as_str().unwrap_or_default());
    let (solution, reason) = (&proposal["solution"], &proposal["reasons"][0]);
    if solution.is_null() {
        return format!("{}: no past case is like this", text(&proposal["status"]));
    }
    let confidence = 100.0 * proposal["confidence"].as_f64().unwrap_or_default();
    format!(
        "{} ({confidence:.0}%): {}\n{:18}because {} is {}, and was {} in case {}",
        text(&solution["fault"]),
        text(&solution["remedy"]),
        "",
        text(&reason["attribute"]),
        format!("{} {}", reason["value"], text(&reason["unit"])).trim_end(),
        reason["case_value"],
        text(&proposal["cases"][0]["id"]),
    )
}
