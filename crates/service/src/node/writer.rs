//! The retain stage: the one thread that changes the case base.
//!
//! It takes whatever is waiting, syncs it to the journal at once, applies it, publishes a new
//! view, and only then answers. So an answer means on disk, and visible to the next solve.

use std::sync::Arc;
use std::time::{Duration, Instant};

use precedent_core::maintain::Removal;
use precedent_core::{Applied, CaseBase, Entry, Retriever};
use precedent_formats::{Decoder, Input};
use precedent_store::{Cursor, Store};
use strum::IntoEnumIterator;
use tokio::sync::{mpsc, oneshot, watch};

use super::View;
use crate::error::{Error, Result};
use crate::metrics::{Agreement, METRICS, Stage, Standing};

pub(super) const STOPPED: Error = Error::Stopped("the journal's writer");
const QUEUE: usize = 1_024;

/// Entries that are applied together.
pub(crate) struct Change {
    pub entries: Vec<Entry>,
    /// How far the journal topic has been read, for a change that came through it.
    pub cursor: Option<Cursor>,
    /// An index that is already built for the model among the entries.
    prepared: Option<Retriever>,
    reply: Option<oneshot::Sender<Result<Applied>>>,
}

impl Change {
    pub fn of(entries: Vec<Entry>) -> Self {
        Self {
            entries,
            cursor: None,
            prepared: None,
            reply: None,
        }
    }

    pub(super) fn awaited(entries: Vec<Entry>, prepared: Option<Retriever>) -> (Self, Queued) {
        let (reply, applied) = oneshot::channel();
        (
            Self {
                prepared,
                reply: Some(reply),
                ..Self::of(entries)
            },
            Queued(applied),
        )
    }
}

enum Command {
    Change(Box<Change>),
    /// Work that needs the case base but no journal entry. It returns how to reply.
    With(Box<dyn FnOnce(&mut CaseBase) -> Reply + Send>),
}

type Reply = Box<dyn FnOnce()>;

/// The answer to a change.
pub(crate) struct Queued(oneshot::Receiver<Result<Applied>>);

impl Queued {
    /// What the last entry did.
    pub async fn applied(self) -> Result<Applied> {
        self.0.await.map_err(|_| STOPPED)?
    }
}

pub(super) struct Writer(mpsc::Sender<Command>);

impl Writer {
    pub fn start(
        mut base: CaseBase,
        store: Arc<Store>,
        input: Input,
    ) -> (Self, watch::Receiver<Arc<View>>) {
        let (views, receiver) = watch::channel(view(&mut base, &input, None));
        let (commands, queue) = mpsc::channel(QUEUE);
        let retain = Retain {
            base,
            store,
            input,
            views,
        };
        std::thread::spawn(move || retain.run(queue));
        (Self(commands), receiver)
    }

    pub async fn send(&self, change: Change) -> Result<()> {
        self.0
            .send(Command::Change(Box::new(change)))
            .await
            .map_err(|_| STOPPED)
    }

    pub async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut CaseBase) -> T + Send + 'static,
    ) -> Result<T> {
        let (reply, result) = oneshot::channel();
        let command = Command::With(Box::new(move |base| {
            let value = work(base);
            Box::new(move || _ = reply.send(value))
        }));
        self.0.send(command).await.map_err(|_| STOPPED)?;
        result.await.map_err(|_| STOPPED)
    }
}

struct Retain {
    base: CaseBase,
    store: Arc<Store>,
    input: Input,
    views: watch::Sender<Arc<View>>,
}

impl Retain {
    fn run(mut self, mut queue: mpsc::Receiver<Command>) {
        let mut commands = Vec::new();
        while queue.blocking_recv_many(&mut commands, QUEUE) > 0 {
            Stage::Retain.queued(commands.len());
            let (mut changes, mut replies) = (Vec::new(), Vec::new());
            for command in commands.drain(..) {
                match command {
                    Command::Change(change) => changes.push(*change),
                    Command::With(work) => replies.push(work(&mut self.base)),
                }
            }
            if !changes.is_empty() {
                self.commit(changes, &mut replies);
            }
            let previous = self.views.borrow().clone();
            self.views
                .send_replace(view(&mut self.base, &self.input, Some(&previous)));
            replies.into_iter().for_each(|reply| reply());
        }
    }

    fn commit(&mut self, changes: Vec<Change>, replies: &mut Vec<Reply>) {
        let (began, before) = (Instant::now(), self.base.position());
        let cursor = changes.last().and_then(|change| change.cursor);
        let written = loop {
            let entries = changes.iter().flat_map(|change| &change.entries);
            let Err(error) = self
                .store
                .journal
                .append(entries, |head| head.cursor = cursor)
            else {
                break Ok(());
            };
            tracing::error!(%error, "cannot write to the journal");
            METRICS.write_failures.increment(1);
            // What is on the journal topic has happened, so a replica can only wait for its disk.
            if cursor.is_none() {
                break Err(error);
            }
            std::thread::sleep(Duration::from_secs(1));
        };
        for Change {
            entries,
            prepared,
            reply,
            ..
        } in changes
        {
            let result = match &written {
                Ok(()) => self.apply(entries, prepared),
                Err(error) => Err(Error::Unavailable(error.to_string())),
            };
            replies.extend(reply.map(|reply| Box::new(move || _ = reply.send(result)) as Reply));
        }
        Stage::Retain.finished((self.base.position() - before) as usize, began);
    }

    fn apply(&mut self, entries: Vec<Entry>, prepared: Option<Retriever>) -> Result<Applied> {
        let mut last = Ok(Applied::Done);
        for entry in entries {
            last = self.base.apply(entry);
            match &last {
                Ok(Applied::Learned(learned)) if learned.position == self.base.position() => {
                    METRICS.feedback.of(learned.feedback.verdict).increment(1);
                    if let Some(agrees) = learned.feedback.agrees(self.base.schema()) {
                        let result = if agrees {
                            Agreement::Agreed
                        } else {
                            Agreement::Disagreed
                        };
                        METRICS.agreement.of(result).increment(1);
                    }
                }
                Ok(Applied::Pruned(tally)) => {
                    for why in Removal::iter() {
                        METRICS.pruned.of(why).increment(tally.removed(why) as u64);
                    }
                    METRICS.restored.increment(tally.restored as u64);
                }
                _ => {}
            }
        }
        if let Some(retriever) = prepared {
            self.base.adopt(retriever);
        }
        Ok(last?)
    }
}

fn view(base: &mut CaseBase, input: &Input, previous: Option<&View>) -> Arc<View> {
    let snapshot = base.snapshot();
    METRICS
        .cases
        .of(Standing::Active)
        .set(snapshot.active_count() as f64);
    METRICS
        .cases
        .of(Standing::Archived)
        .set(snapshot.archived_count() as f64);
    METRICS
        .cases
        .of(Standing::Quarantined)
        .set(snapshot.quarantined_count() as f64);
    METRICS.journal_position.set(snapshot.position() as f64);
    let version = snapshot
        .models()
        .next_back()
        .map_or(0, |(version, _)| *version);
    METRICS.model_version.set(version as f64);

    let decoder = match previous {
        Some(view) if Arc::ptr_eq(view.snapshot.schema(), snapshot.schema()) => {
            view.decoder.clone()
        }
        _ => Arc::new(Decoder::new(snapshot.schema().clone(), input)),
    };
    Arc::new(View { snapshot, decoder })
}
