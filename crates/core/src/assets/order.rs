//! What a maintenance system knows of a fault.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use jiff::Timestamp;

use super::{AssetKey, Diagnoses, Period};
use crate::{Asset, Outcome, Schema, Solution, Value};

const INSTANT: Duration = Duration::from_nanos(1);

#[derive(Clone, Debug)]
pub struct WorkOrder {
    /// Where it stands in its file.
    pub line: u64,
    /// Its number in the maintenance system.
    pub id: Option<String>,
    pub asset: Asset,
    pub reported: Timestamp,
    /// When the repair began.
    pub repaired: Option<Timestamp>,
    /// With the maintenance system's code, if any, as the diagnosis.
    pub solution: Solution,
    pub outcome: Option<Outcome>,
    pub note: String,
}

impl WorkOrder {
    /// The last moment that is known to be before the repair.
    pub fn end(&self) -> Timestamp {
        let just_before = |repaired: Timestamp| repaired.checked_sub(INSTANT).ok();
        self.repaired.and_then(just_before).unwrap_or(self.reported)
    }

    /// From `before` the report until the repair.
    pub fn period(&self, before: Duration) -> Period {
        let to = self.end();
        Period {
            asset: self.asset.clone(),
            from: (self.reported.min(to).checked_sub(before)).unwrap_or(Timestamp::MIN),
            to,
        }
    }

    /// Each order's period, cut short so that it holds nothing from the asset's previous fault.
    /// That ended with another of the orders, or at one of the times that are already `known`.
    pub fn periods<'a>(
        orders: &'a [Self],
        before: Duration,
        known: impl Iterator<Item = (&'a Asset, Timestamp)>,
    ) -> Vec<Period> {
        let mut ends = HashMap::<_, BTreeSet<_>>::new();
        for (asset, end) in known.chain(orders.iter().map(|order| (&order.asset, order.end()))) {
            ends.entry(AssetKey::new(asset)).or_default().insert(end);
        }
        let period = |order: &Self| {
            let mut period = order.period(before);
            let previous = ends[&AssetKey::new(&order.asset)].range(period.from..period.to);
            let after = previous
                .last()
                .and_then(|end| end.checked_add(INSTANT).ok());
            period.from = after.unwrap_or(period.from);
            period
        };
        orders.iter().map(period).collect()
    }
}

/// Why a work order taught nothing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Unmatched {
    #[error("there is no fault code")]
    NoCode,
    #[error("the code `{0}` names no fault; if it does, give it an alias in `diagnoses.aliases`")]
    Vague(Value),
    #[error("there are no readings of `{0}` at all")]
    UnknownAsset(Asset),
    #[error("there are no readings of {0}")]
    NoReadings(Period),
    #[error("there is no proposal for {0}")]
    NoProposal(Period),
}

impl Diagnoses {
    /// The solution with a diagnosis in place of its code.
    pub fn translate(&self, schema: &Schema, coded: &Solution) -> Result<Solution, Unmatched> {
        let code = coded.get(schema.diagnosis()).ok_or(Unmatched::NoCode)?;
        let diagnosis = match (self.aliases.get(code), code.as_label()) {
            (Some(alias), _) => alias,
            (None, Some(label)) if self.vague.contains(label) => {
                return Err(Unmatched::Vague(code.clone()));
            }
            (None, _) => code,
        };
        Ok(coded.clone().with(schema.diagnosis(), diagnosis.clone()))
    }
}
