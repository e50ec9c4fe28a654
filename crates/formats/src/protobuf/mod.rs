//! The messages of `precedent.v1`, to and from the core types.

mod adapted;
mod read;
mod upkeep;
mod write;

pub use adapted::{Composed, composed};
pub use read::{BadField, decode_event, outcome, solution, verdict, whole_event};
pub use upkeep::{effect, movement};
pub use write::{case, import, learned, object, proposal, retraction, state, status};
