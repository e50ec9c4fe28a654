//! Jobs over whole files. They block, and run on threads of their own.

mod console;
mod orders;
mod solve;

use std::io::{Read, Write};
use std::sync::Arc;

use precedent_core::{Row, evaluate};
use precedent_formats::{Format, Want, output, read_rows};
use precedent_proto::job::Kind;
use precedent_proto::{self as pb};
use tokio::runtime::Handle;

pub(crate) use self::console::Console;
use crate::access::{Caller, Role};
use crate::error::{Error, Result};
use crate::node::Node;
use crate::work::Urgency;

const PROGRESS_EVERY: usize = 1_000;
const MOST_BAD_ROWS_LISTED: usize = 20;

struct Job<'a> {
    node: &'a Arc<Node>,
    caller: Caller,
    name: String,
    format: Option<Format>,
    console: &'a mut Console,
}

pub(crate) fn run(
    node: &Arc<Node>,
    caller: Caller,
    job: pb::Job,
    input: impl Read + Send,
    console: &mut Console,
) -> Result<()> {
    let format = (!job.format.is_empty()).then(|| job.format.parse());
    let format = format
        .transpose()
        .map_err(|error| Error::field("format", error))?;
    let mut running = Job {
        node,
        caller,
        name: job.name,
        format,
        console,
    };
    let ended = match job
        .kind
        .ok_or_else(|| Error::field("job", "needs a kind"))?
    {
        Kind::Import(options) => running.import(input, options),
        Kind::Solve(options) => running.solve(input, options),
        Kind::Evaluate(options) => running.evaluate(input, options),
        Kind::Export(options) => running.export(options),
        Kind::WorkOrders(options) => running.report_orders(input, options),
        Kind::Backup(_) => running.backup(),
    };
    console.flush()?;
    ended
}

impl Job<'_> {
    fn import(&mut self, input: impl Read, options: pb::ImportJob) -> Result<()> {
        self.caller.need(Role::Admin)?;
        let (rows, bad) = match &options.work_orders {
            Some(attached) => self.join(input, attached)?,
            None => self.read_cases(input)?,
        };
        if bad > 0 && !options.skip_bad_rows {
            let remedy = "nothing was imported; mend them, or pass --skip-bad-rows";
            return Err(Error::BadInput(format!(
                "{bad} of the rows cannot be read, so {remedy}"
            )));
        }
        let (runtime, before) = (Handle::current(), self.node.view());
        let namesakes = before
            .snapshot
            .imports()
            .filter(|old| old.retraction.is_none() && old.import.source == self.name);
        let namesake = namesakes
            .last()
            .map(|old| old.position)
            .filter(|_| self.name != "-");
        self.console.progress("storing", 0, 0);
        let report = runtime.block_on(self.node.import(&self.caller, self.name.clone(), rows))?;
        if let Some(position) = namesake.filter(|_| report.known == 0) {
            self.console.warn(format!(
                "an earlier import has this name and no row in common; if it is the same history with other columns, \
                 every case is now there twice: run `precedent retract --import {position}`"
            ))?;
        }
        if report.unsolved > 0 {
            self.console.warn(format!(
                "{} rows have no solution, so they are not cases",
                report.unsolved
            ))?;
        }
        if report.added > 0 {
            self.console.progress("learning", 0, 0);
            runtime.block_on(self.node.learn(Urgency::Requested))?;
        }
        let snapshot = &self.node.view().snapshot;
        let (added, known, active) = (report.added, report.known, snapshot.active_count());
        writeln!(
            self.console,
            "{added} rows added, {known} already known; {active} active cases"
        )?;
        Ok(writeln!(
            self.console,
            "model: {}",
            snapshot.model().describe()
        )?)
    }

    fn evaluate(&mut self, input: impl Read, options: pb::EvaluateJob) -> Result<()> {
        let (rows, bad) = self.read_cases(input)?;
        if bad > 0 {
            return Err(Error::BadInput(format!("{bad} of the rows cannot be read")));
        }
        let (total, mut done) = (rows.len(), 0);
        let tick = || {
            done += 1;
            if done % PROGRESS_EVERY == 0 {
                self.console.progress("answering", done, total);
            }
        };
        let snapshot = &self.node.view().snapshot;
        let report = match options.online {
            Some(online) => {
                let online = evaluate::Online {
                    feedback_every: online.feedback_every.max(1) as usize,
                    feedback_delay: online.feedback_delay as usize,
                    skip: online.skip as usize,
                };
                if online.skip >= total {
                    return Err(Error::field(
                        "skip",
                        format!("leaves none of the {total} rows to score"),
                    ));
                }
                evaluate::online(
                    Handle::current().block_on(self.node.fork())?,
                    rows,
                    online,
                    tick,
                )
            }
            None if snapshot.active_count() == 0 => {
                return Err(Error::BadInput(
                    "there are no cases to answer from; import some, or use --online".into(),
                ));
            }
            None => evaluate::holdout(snapshot, rows, tick),
        };
        let text = match options.json {
            true => serde_json::to_string(&report).map_err(std::io::Error::from)?,
            false => report.to_string(),
        };
        Ok(writeln!(self.console, "{}", text.trim_end())?)
    }

    fn export(&mut self, pb::ExportJob { archived, csv }: pb::ExportJob) -> Result<()> {
        let snapshot = &self.node.view().snapshot;
        let total = snapshot.active_count() + usize::from(archived) * snapshot.archived_count();
        let cases = snapshot.cases().filter(|case| {
            case.is_active()
                || archived && matches!(case.state, precedent_core::State::Archived { .. })
        });
        if csv {
            output::write_csv_header(snapshot.schema(), &mut *self.console)?;
        }
        for (done, case) in cases.enumerate() {
            if csv {
                output::write_csv_case(snapshot.schema(), case, &mut *self.console)?;
            } else {
                output::write_case(snapshot.schema(), case, &mut *self.console)?;
                writeln!(self.console)?;
            }
            if done % PROGRESS_EVERY == 0 {
                self.console.progress("exporting", done, total);
            }
        }
        Ok(())
    }

    fn backup(&mut self) -> Result<()> {
        self.caller.need(Role::Admin)?;
        Ok(precedent_store::backup::write(
            &self.node.store.journal,
            self.console,
        )?)
    }

    /// The good rows, and how many bad ones there were.
    fn read_all(&self, input: impl Read, want: Want) -> Result<(Vec<Row>, usize)> {
        let view = self.node.view();
        let mut reader = read_rows(&view.decoder, input, self.format, want)?;
        let (mut rows, mut bad) = (Vec::new(), 0);
        for row in &mut reader {
            match row {
                Ok((_, row)) => {
                    rows.push(row);
                    self.node.check_import_size(rows.len())?;
                }
                Err(error) if error.is_row() => {
                    bad += 1;
                    if bad <= MOST_BAD_ROWS_LISTED {
                        self.console.warn(error)?;
                    }
                }
                Err(error) => return Err(error.into()),
            }
        }
        reader
            .notes()
            .into_iter()
            .try_for_each(|note| self.console.warn(note))?;
        Ok((rows, bad))
    }

    fn read_cases(&self, input: impl Read) -> Result<(Vec<Row>, usize)> {
        let ((rows, bad), view) = (self.read_all(input, Want::Cases)?, self.node.view());
        let diagnosis = view.snapshot.schema().diagnosis();
        if bad == 0 && !rows.iter().any(|row| row.solution.get(diagnosis).is_some()) {
            return Err(Error::BadInput(format!(
                "no row has a value for `{}`",
                diagnosis.name
            )));
        }
        Ok((rows, bad))
    }
}
