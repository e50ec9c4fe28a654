//! Answering a file's rows as the stream would: in order, with tags and windows of its own.

use std::io::{Read, Write};
use std::thread;

use precedent_core::{Detail, Event, Focus};
use precedent_formats::{FileError, Format, Want, read_rows};
use precedent_proto as pb;
use tokio::runtime::Handle;
use tokio::sync::mpsc;

use super::Job;
use crate::error::{Error, Result};
use crate::node::{Node, Question};

const BATCH: usize = 1_000;

impl Job<'_> {
    pub(super) fn solve(&mut self, input: impl Read + Send, options: pb::SolveJob) -> Result<()> {
        let detail = if options.explain {
            Detail::FULL
        } else {
            self.node.usual_detail()
        };
        let (focus, detail) = self.node.focus(options.focus, detail)?;
        let (node, format) = (self.node, self.format);
        // Reading has its own thread, so that a line from a pipe is answered without waiting for more.
        let (notes, bad) = thread::scope(|scope| {
            let (lines, queue) = mpsc::channel(2 * BATCH);
            let reader = scope.spawn(move || read(node, input, format, &lines));
            let bad = self.answer(queue, &focus, detail)?;
            Ok::<_, Error>((
                reader.join().map_err(|_| Error::Stopped("the reader"))??,
                bad,
            ))
        })?;
        notes
            .into_iter()
            .try_for_each(|note| self.console.warn(note))?;
        match bad {
            0 => Ok(()),
            _ => Err(Error::BadInput(format!("{bad} of the rows cannot be read"))),
        }
    }

    /// A bad row gets an error in place of its proposal, so that output lines still match rows.
    fn answer(
        &mut self,
        mut queue: mpsc::Receiver<Result<Event, FileError>>,
        focus: &Focus,
        detail: Detail,
    ) -> Result<usize> {
        let (mut lines, mut bad) = (Vec::new(), 0);
        while queue.blocking_recv_many(&mut lines, BATCH) > 0 {
            let mut questions = Vec::new();
            let ask = |line: Result<Event, _>| {
                line.map(|event| questions.push(Question::from(event)))
                    .err()
            };
            let errors: Vec<Option<FileError>> = lines.drain(..).map(ask).collect();
            let proposals =
                Handle::current().block_on(self.node.propose(focus.clone(), questions, detail))?;
            let mut proposals = proposals.iter();
            for error in errors {
                if let Some(error) = error {
                    bad += 1;
                    write!(
                        self.console,
                        "{}",
                        serde_json::json!({ "error": error.to_string() })
                    )?;
                    if bad <= super::MOST_BAD_ROWS_LISTED {
                        self.console.warn(error)?;
                    }
                } else if let Some(proposal) = proposals.next() {
                    proposal.write_json(&mut *self.console)?;
                }
                writeln!(self.console)?;
            }
            self.console.flush()?;
        }
        Ok(bad)
    }
}

/// Returns notes on how the file was read.
fn read(
    node: &Node,
    input: impl Read,
    format: Option<Format>,
    lines: &mpsc::Sender<Result<Event, FileError>>,
) -> Result<Vec<String>> {
    let view = node.view();
    let mut rows = read_rows(&view.decoder, input, format, Want::Problems)?;
    let (mut trails, mut late) = (node.config.trails(), 0);
    let mut latest = None;
    for (sequence, row) in (0..).zip(&mut rows) {
        let line = match row {
            Ok((_, mut row)) => {
                let event = &mut row.event;
                if event.problem.window.is_empty()
                    && !trails.follow(&node.view().snapshot, event, sequence).is_due
                {
                    continue;
                }
                let before = latest.replace((event.asset.clone(), event.time));
                let backwards =
                    before.is_some_and(|(asset, time)| asset == event.asset && time > event.time);
                late += usize::from(backwards && !event.problem.window.is_empty());
                Ok(row.event)
            }
            Err(error) if error.is_row() => Err(error),
            Err(error) => return Err(error.into()),
        };
        if lines.blocking_send(line).is_err() {
            break;
        }
    }
    let mut notes = rows.notes();
    if late > 0 {
        notes.push(format!("{late} rows are older than the row before, so their windows are short; sort the file oldest first"));
    }
    let mut incomplete = trails.incomplete(view.snapshot.schema());
    if let Some((asset, tags)) = incomplete.next() {
        let tags: Vec<_> = tags.iter().map(|tag| format!("`{tag}`")).collect();
        notes.push(format!(
            "{} assets were not diagnosed, as `{asset}` never sent {}; list a tag that some lack in `assembly.optional`",
            1 + incomplete.count(),
            tags.join(", ")
        ));
    }
    Ok(notes)
}
