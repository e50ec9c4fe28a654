//! The reasoning cycle, driven through the journal as the service drives it.

mod fixture;
mod maintain;
mod retain;
mod retract;
mod retrieve;
mod reuse;
mod schema;
mod windows;
