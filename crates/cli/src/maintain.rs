//! One maintenance pass, and its report.

use std::io::{Write, stdout};

use anyhow::Result;
use precedent_proto::case_service_client::CaseServiceClient;
use precedent_proto::{self as pb};

use crate::args::Target;
use crate::cases::removal;
use crate::connection::connect;
use crate::progress::progress_bar;
use crate::table::Table;

const LISTED_IN_A_DRY_RUN: u32 = 20;

pub async fn run(target: &Target, dry_run: bool, list: Option<u32>) -> Result<()> {
    let mut client = CaseServiceClient::new(connect(target).await?);
    let bar = progress_bar("weighing the cases", 0);
    let listed = list.unwrap_or(u32::from(dry_run) * LISTED_IN_A_DRY_RUN);
    let done = client
        .maintain(pb::MaintainRequest { dry_run, listed })
        .await?
        .into_inner();
    bar.finish_and_clear();

    let mut out = stdout().lock();
    let [archive, quarantine, restore] = match dry_run {
        true => ["would archive", "would quarantine", "would restore"],
        false => ["archived", "quarantined", "restored"],
    };
    writeln!(
        out,
        "{archive} {} of {} cases, leaving {}",
        done.archived, done.active_before, done.active_after
    )?;
    let suspects = done.noise + done.stale + done.misleading;
    if suspects > 0 {
        writeln!(
            out,
            "{quarantine} {suspects}: {} as noise, {} as stale, {} as misleading",
            done.noise, done.stale, done.misleading
        )?;
    }
    if done.restored > 0 {
        writeln!(out, "{restore} {}", done.restored)?;
    }
    if let Some(competence) = done.competence {
        writeln!(
            out,
            "competence: {:.1}% of the cases are solved by another",
            100.0 * competence
        )?;
    }
    match done.effect {
        Some(effect) => write_effect(&mut out, effect)?,
        None => writeln!(out, "there are too few cases to check a plan on")?,
    }
    let mut table = Table::new(["Case", "Why"]);
    for step in &done.moves {
        let why = removal(step.removal(), &step.replaced_by);
        table.row([
            &format!("case {}", step.case_id),
            why.as_deref().unwrap_or("returns"),
        ])?;
    }
    Ok(table.flush()?)
}

fn write_effect(out: &mut impl Write, effect: pb::Effect) -> Result<()> {
    let (before, after) = (
        effect.before.unwrap_or_default(),
        effect.after.unwrap_or_default(),
    );
    let mut rows = match before.macro_f1.zip(after.macro_f1) {
        Some((was, is)) => vec![
            ("accuracy", 1.0 - before.error, 1.0 - after.error),
            ("macro F1", was, is),
        ],
        None => vec![("mean error", before.error, after.error)],
    };
    rows.push(("solved", before.solved, after.solved));
    rows.push(("unknown", before.unknown, after.unknown));
    writeln!(
        out,
        "on {} held-out cases, with every case and with those kept:",
        effect.held_out
    )?;
    for (name, was, is) in rows {
        writeln!(out, "  {name:<10} {was:>9.4} {is:>9.4}")?;
    }
    Ok(())
}
