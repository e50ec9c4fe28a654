//! The reasoning cycle, driven through the journal as the service drives it.

mod adaptation;
mod assets;
mod critics;
mod evaluate;
mod expert;
mod expressions;
mod fixture;
mod learn;
mod maintain;
mod measures;
mod plans;
mod plant;
mod retain;
mod retract;
mod retrieve;
mod reuse;
mod schema;
mod summaries;
mod windows;
