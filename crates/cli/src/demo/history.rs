//! The station's past, which the demo starts from and the tutorial practises on.

use std::io::Write;

use anyhow::Result;

use super::station::{Fault, Pump, Values, finding};

/// One hour of one pump.
pub struct Row {
    pub asset: String,
    pub values: Values,
    pub fault: Option<Fault>,
}

/// Ten days of each pump, with a fault every 30 hours that runs for 12.
pub fn simulate(pumps: &mut [Pump]) -> Vec<Row> {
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
            rows.push(Row {
                asset: pump.name.clone(),
                values: pump.read(hour),
                fault: pump.noticeable(),
            });
        }
        pump.repair();
    }
    rows
}

pub fn write_csv(out: &mut impl Write) -> Result<()> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    for (place, row) in simulate(&mut Pump::all()).into_iter().enumerate() {
        let cells = [
            vec![("pump", row.asset.as_str().into())],
            row.values,
            finding(row.fault),
        ]
        .concat();
        if place == 0 {
            csv.write_record(cells.iter().map(|(name, _)| name))?;
        }
        csv.write_record(cells.iter().map(|(_, value)| value.to_string()))?;
    }
    Ok(out.write_all(&csv.into_inner()?)?)
}
