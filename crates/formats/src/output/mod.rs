//! Proposals, cases and learned reports as JSON, written straight from the core types.

mod adapted;
mod case;
mod incident;
mod json;
mod preview;
mod proposal;
mod values;

pub use crate::table::export::{write_csv_case, write_csv_header};
pub use case::{write_case, write_learned};
pub use incident::write_incident;
pub use preview::Preview;
pub use proposal::Proposal;
pub(crate) use values::Id;
