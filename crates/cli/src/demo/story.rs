//! What happens in the demo: a scripted lesson, and then one that is left to the user.

use std::io::{IsTerminal, Write, stdout};
use std::time::Duration;

use anyhow::Result;

use super::shift::{Shift, describe, line};
use super::station::{Fault, PUMPS};

const SCRIPTED_HOURS: usize = 48;
/// The hour at which a fault begins, and in which pump.
const SCRIPT: [(usize, usize, Fault); 4] = [
    (2, 1, Fault::BearingWear),
    (9, 4, Fault::Cavitation),
    (20, 2, Fault::BlockedDischarge),
    (40, 5, Fault::BlockedDischarge),
];
/// The user's fault goes back and forth between these pumps, and familiar faults visit the rest.
const USERS_PUMPS: [usize; 2] = [1, 4];
const OTHER_PUMPS: [usize; 4] = [0, 3, 2, 5];
const HOURS_BETWEEN_FAULTS: usize = 13;
/// How long the user's fault stays once it is recognised.
const HOURS_TO_REPAIR: usize = 10;

pub async fn tell(shift: &mut Shift) -> Result<()> {
    let mut out = stdout();
    writeln!(
        out,
        "\nA simulated station of {PUMPS} pumps. Its readings and its technician are invented.\n\
         Imported {} past cases: normal running, bearing wear, cavitation and seal leaks.\n",
        shift.imported
    )?;
    let (mut was_unknown, mut recognised) = (false, false);
    for hour in 0..SCRIPTED_HOURS {
        for &(_, pump, fault) in SCRIPT.iter().filter(|(start, ..)| *start == hour) {
            shift.pumps[pump].develop(fault);
        }
        let passed = shift.next_hour().await?;
        for news in &passed.news {
            writeln!(out, "{news}")?;
        }
        for (pump, proposal) in shift.pumps.iter().zip(&passed.proposals) {
            if pump.noticeable() == Some(Fault::BlockedDischarge) {
                was_unknown |= proposal["status"] == "unknown";
                recognised |=
                    was_unknown && proposal["solution"]["fault"] == Fault::BlockedDischarge.name();
            }
        }
        if out.is_terminal() {
            tokio::time::sleep(Duration::from_millis(150)).await;
        }
    }
    // A visitor who is quick in the console can change how the story ends.
    if recognised {
        writeln!(
            out,
            "\nA blocked discharge was unknown the first time. After one report it was recognised on another pump."
        )?;
    }
    Ok(())
}

/// Runs the station for ever, an hour a second, with a fault that only the user can name.
pub async fn hand_over(shift: &mut Shift, console: &str) -> Result<()> {
    let (mut out, fault) = (stdout(), Fault::FOR_THE_USER);
    writeln!(
        out,
        "\nYour turn. {} is about to run dry, which the history has no case of.\n\
         Open {console}#/review and say what it was. Ctrl-C stops the demo.\n",
        shift.pumps[USERS_PUMPS[0]].name
    )?;
    for place in USERS_PUMPS.into_iter().cycle() {
        shift.pumps[place].develop(fault);
        let (mut recognised_for, mut shown) = (0, None);
        while recognised_for < HOURS_TO_REPAIR {
            let (hour, turn) = (shift.hour, shift.hour / HOURS_BETWEEN_FAULTS);
            if hour.is_multiple_of(HOURS_BETWEEN_FAULTS) {
                let familiar = Fault::IN_HISTORY[turn % Fault::IN_HISTORY.len()];
                shift.pumps[OTHER_PUMPS[turn % OTHER_PUMPS.len()]].develop(familiar);
            }
            let proposal = shift.next_hour().await?.proposals.swap_remove(place);
            let solution = &proposal["solution"];
            if shown.as_ref() != Some(solution) {
                writeln!(
                    out,
                    "{}",
                    line(hour, &shift.pumps[place], &describe(&proposal))
                )?;
                shown = Some(solution.clone());
            }
            recognised_for = if solution.is_null() {
                0
            } else {
                recognised_for + 1
            };
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        shift.pumps[place].repair();
        writeln!(out, "{}", line(shift.hour, &shift.pumps[place], "repaired"))?;
    }
    Ok(())
}
