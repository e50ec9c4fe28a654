//! Reading a data set as `init` and `import` would, and learning from it.

use std::fs::{self, File};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use jiff::Timestamp;
use precedent_core::*;
use precedent_formats::{Decoder, InferOptions, Want, infer, read_rows};

/// The window of a set that has `run` and `time` columns.
const WINDOW: usize = 20;

/// What `init` makes of a file whose last column is the solution.
pub fn init(file: &Path, similarity: Similarity, windows: bool) -> Result<Decoder> {
    let text = fs::read_to_string(file).with_context(|| file.display().to_string())?;
    let columns: Vec<&str> = text
        .lines()
        .take(1)
        .flat_map(|line| line.split(','))
        .collect();
    let column = |name: &str| columns.contains(&name).then(|| name.to_owned());
    let options = InferOptions {
        solution: columns
            .last()
            .map(|name| name.to_string())
            .into_iter()
            .collect(),
        asset: column("run"),
        time: column("time"),
        ..InferOptions::default()
    };
    let inferred = infer(text.as_bytes(), None, &options)?;
    let mut schema = Schema::new(
        inferred
            .attributes
            .into_iter()
            .map(|a| a.attribute)
            .collect(),
        inferred.fields.into_iter().map(|f| f.field).collect(),
    )?;
    schema.reasoning.similarity = similarity;
    schema.window = (windows && options.asset.is_some()).then_some(WindowSpec {
        readings: WINDOW,
        duration: None,
    });
    Ok(Decoder::new(Arc::new(schema), &inferred.input))
}

pub fn read(decoder: &Decoder, file: &Path) -> Result<Vec<Row>> {
    let rows = read_rows(decoder, File::open(file)?, None, Want::Cases)?;
    rows.map(|row| Ok(row?.1)).collect()
}

pub fn import(base: &mut CaseBase, rows: Vec<Row>) -> Result<Snapshot> {
    let import = Import {
        id: base.position(),
        source: "history".into(),
        by: "bench".into(),
        at: Timestamp::UNIX_EPOCH,
    };
    for entry in import.entries(base.schema(), rows) {
        base.apply(entry)?;
    }
    Ok(base.snapshot())
}

/// A case base with these rows and the model that they teach.
pub fn learned(schema: &Arc<Schema>, rows: Vec<Row>) -> Result<CaseBase> {
    let mut base = CaseBase::new(schema.clone());
    let snapshot = import(&mut base, rows)?;
    let model = learn::learn(&snapshot).context("no model was learned")?;
    go_live(&mut base, Arc::new(model))?;
    Ok(base)
}

pub fn go_live(base: &mut CaseBase, model: Arc<Model>) -> Result<()> {
    let based_on = base.position();
    base.apply(Entry::Model { based_on, model })?;
    Ok(())
}

/// Gives each row the window that it would have in a stream.
pub fn follow(snapshot: &Snapshot, rows: &mut [Row]) {
    let mut trails = Trails::unbounded();
    for (sequence, row) in (0..).zip(rows) {
        trails.observe(snapshot, &mut row.event, sequence);
    }
}

/// An evaluator's report that the row's problem has the row's solution.
pub fn correction(base: &mut CaseBase, row: &Row) -> Result<()> {
    base.apply(Entry::Feedback(Arc::new(Feedback {
        evaluator: "bench".into(),
        id: base.position().to_string(),
        rank: 0,
        fingerprint: 0,
        received: Timestamp::UNIX_EPOCH,
        verdict: Verdict::Correct,
        outcome: None,
        note: String::new(),
        event: row.event.clone(),
        solution: row.solution.clone(),
        proposed: None,
    })))?;
    Ok(())
}
