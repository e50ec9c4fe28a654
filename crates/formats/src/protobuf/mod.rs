//! The messages of `precedent.v1`, to and from the core types.

mod adapted;
mod assets;
mod feeds;
mod focus;
mod insight;
mod read;
mod upkeep;
mod write;

pub use adapted::{Composed, composed};
pub use assets::{incident, period, read_period, receipt, report};
pub use focus::focus;
pub use insight::{agreement, diagnosis, failure, pass, spot};
pub use read::{BadField, decode_event, outcome, solution, verdict, whole_event};
pub use upkeep::{effect, movement};
pub use write::{
    case, event, import, learned, object, proposal, reading, retraction,
    solution as solution_values, state, status, timestamp,
};
