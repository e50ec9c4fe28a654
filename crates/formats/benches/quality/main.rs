//! The figures of `docs/learning.md`, `docs/similarity.md` and `docs/maintenance.md`, as a Markdown table.
//! Fails if one misses its target.
//!
//! Usage: `DATA=DIR cargo bench -p precedent-formats --bench quality [-- PART...]`

mod data;
mod general;
mod lessons;
mod measures;
mod pruning;
mod scale;
mod sets;
mod table;

use std::path::Path;

use anyhow::{Context, Result, ensure};

use self::table::Table;

type Part = fn(&Path, &mut Table) -> Result<()>;

const PARTS: [(&str, Part); 15] = [
    ("sets", sets::published),
    ("resplits", sets::resplit),
    ("euclidean", sets::euclidean),
    ("corrections", lessons::corrections),
    ("unseen", lessons::unseen_faults),
    ("online", lessons::online),
    ("million", sets::million),
    ("warping", measures::warping),
    ("text", measures::text),
    ("general", general::flights),
    ("pruning", pruning::sets),
    ("pruning-euclidean", pruning::euclidean),
    ("noise", pruning::noise),
    ("passes", pruning::passes),
    ("pruning-million", scale::million),
];

fn main() -> Result<()> {
    let data = std::env::var("DATA").context("set DATA to the folder of data sets")?;
    let mut wanted: Vec<String> = std::env::args().skip(1).collect();
    wanted.retain(|argument| argument != "--bench");
    let names = PARTS.map(|(name, _)| name);
    ensure!(
        wanted.iter().all(|part| names.contains(&part.as_str())),
        "the parts are {}",
        names.join(", ")
    );

    let mut table = Table::start();
    for (name, part) in PARTS {
        if wanted.is_empty() || wanted.iter().any(|part| part == name) {
            part(Path::new(&data), &mut table)?;
        }
    }
    table.finish()
}
