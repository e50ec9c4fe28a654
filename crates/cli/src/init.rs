use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use precedent_formats::{Format, InferOptions, Input, infer};
use precedent_service::config::{Config, Purpose, Template};

use crate::args::Init;
use crate::progress::progress_bar;

pub fn run(path: &Path, args: Init) -> Result<()> {
    ensure!(
        args.force || !path.exists(),
        "{} exists already; pass --force to replace it",
        path.display()
    );
    let name = args.file.display();
    let file = File::open(&args.file).with_context(|| format!("cannot open {name}"))?;
    let options = InferOptions {
        solution: args.solution,
        unlabelled: args.unlabelled,
        asset: args.asset,
        time: args.time,
        ignore: args.ignore,
        input: Input {
            outcome: args.outcome,
            date_order: args.date_order,
            decimal_mark: args.decimal_mark,
            numeric_time: args.numeric_time,
            time_zone: args.time_zone,
            sheet: args.sheet,
            ..Input::default()
        },
    };
    let bar = progress_bar("reading", file.metadata()?.len());
    let inferred = infer(bar.wrap_read(file), Format::of_path(&args.file), &options)
        .with_context(|| name.to_string())?;
    bar.finish_and_clear();
    ensure!(
        args.window.is_none() || inferred.input.asset.is_some(),
        "a window follows one asset's readings; name the column with --asset"
    );
    ensure!(
        !args.unlabelled || inferred.input.asset.is_some() && inferred.input.time.is_some(),
        "work orders are matched by asset and time; name those columns with --asset and --time"
    );

    let stem = || Template::name_from(&args.file.file_stem().unwrap_or_default().to_string_lossy());
    let template = Template {
        name: &args.name.unwrap_or_else(stem),
        inferred: &inferred,
        window: args.window,
        similarity: args.similarity,
    };
    let text = template.to_string();
    Config::parse(&text, [], Purpose::Command, |_| {})?;
    fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))?;

    for (column, why) in &inferred.left_out {
        eprintln!("note: `{column}` is left out: {why}");
    }
    for note in &inferred.notes {
        eprintln!("warning: {note}");
    }
    let (attributes, rows) = (inferred.attributes.len(), inferred.rows);
    println!(
        "wrote {} with {attributes} attributes, from {rows} rows",
        path.display()
    );
    let orders = if args.unlabelled {
        " --work-orders EXPORT"
    } else {
        ""
    };
    eprintln!("next: precedent import {name}{orders}");
    Ok(())
}
