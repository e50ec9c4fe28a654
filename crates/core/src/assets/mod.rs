//! An asset over time: its latest tags, its incidents, and the work orders that name it.

mod assembly;
mod diagnoses;
mod incident;
mod join;
mod order;
mod period;

pub(crate) use assembly::Due;
pub use assembly::{Assembly, Tags, When};
pub use diagnoses::Diagnoses;
pub use incident::{Closure, Finding, Folding, Incident, Incidents, Sighting, Stage};
pub use join::{Join, Joined};
pub use order::{Unmatched, WorkOrder};
pub use period::{AssetKey, Period, Search};

use std::time::Duration;

use jiff::Timestamp;

/// Whether two times are known to be more than `span` apart, in either order.
fn are_apart(a: Option<Timestamp>, b: Option<Timestamp>, span: Duration) -> bool {
    a.zip(b)
        .is_some_and(|(a, b)| a.duration_since(b).unsigned_abs() > span)
}
