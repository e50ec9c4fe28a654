//! Every command.

pub fn run() {}
