//! Fitting a retrieved solution to the new problem, and checking it before it is issued.

mod trace;

pub use self::trace::{Action, Adapted, Change, Step};
