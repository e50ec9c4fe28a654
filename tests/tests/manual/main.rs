//! The manual against the program.

mod commands;
mod reference;

use std::path::PathBuf;

fn docs(file: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "../docs", file]
        .iter()
        .collect()
}
