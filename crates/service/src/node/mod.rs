//! The case base of a running process, and the handlers that every interface shares.

mod board;
mod compose;
mod drafts;
mod feedback;
mod import;
mod maintenance;
mod propose;
mod recall;
mod recent;
mod retract;
mod schema;
mod search;
mod upkeep;
mod writer;

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use futures::future::Either;
use precedent_core::{Applied, CaseBase, Entry, Retriever, Snapshot};
use precedent_formats::Decoder;
use precedent_formats::output::Proposal;
use precedent_store::{Store, StoreError};
use tokio::sync::{Mutex, broadcast, watch};

use self::board::Board;
pub(crate) use self::board::Notice;
pub(crate) use self::drafts::Drafts;
pub(crate) use self::feedback::Admission;
pub(crate) use self::maintenance::Maintained;
pub(crate) use self::propose::{Proposals, Question};
pub(crate) use self::recall::Keep;
use self::recall::Recall;
use self::recent::Recent;
pub(crate) use self::recent::{Doubt, Noted};
use self::writer::Writer;
pub(crate) use self::writer::{Change, Queued};
use crate::advert::Advert;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::kafka::PageTopic;
use crate::replica::JournalTopic;
use crate::work::{Pace, Urgency, blocking};

/// How many proposals a watcher may fall behind before it misses some.
const WATCH_BACKLOG: usize = 4_096;

/// What readers work from: a snapshot, and a decoder for its schema.
pub(crate) struct View {
    pub snapshot: Snapshot,
    pub decoder: Arc<Decoder>,
}

/// Where changes are put in order.
enum Log {
    Local,
    Topic {
        topic: Arc<JournalTopic>,
        base: u128,
    },
    /// A replica's store, opened by a command while the replica is down.
    OutOfReach,
}

pub(crate) struct Node {
    pub config: Config,
    pub store: Arc<Store>,
    /// Whether this node prunes, relearns and announces outcomes. Of replicas, the owner of
    /// partition 0 does. Should two believe so, the journal refuses the later plan.
    pub leading: watch::Sender<bool>,
    pub recent: Recent,
    pub board: Board,
    log: Log,
    views: watch::Receiver<Arc<View>>,
    writer: Writer,
    recall: Recall,
    watchers: broadcast::Sender<Arc<Proposal>>,
    /// Each held while its work runs, since a second run at once would only be refused.
    learning: Mutex<()>,
    pruning: Mutex<()>,
    /// How many cases there were when learning was last tried.
    tried: AtomicUsize,
    /// Of answers to single problems.
    pace: Pace,
}

/// Takes the store, and begins its journal if it is new.
pub(crate) async fn open_store(config: &Config) -> Result<Arc<Store>> {
    let config = config.clone();
    blocking(move || {
        let store = Store::open(&config.store_folder(), config.proposals.retention())?;
        Advert::withdraw(&config);
        let head = store.journal.head();
        if head.position == 0 && head.cursor.is_none() {
            let first = Entry::Schema {
                based_on: 0,
                schema: Arc::new(config.schema()?),
            };
            store
                .journal
                .append([&first], |head| head.base = uuid::Uuid::new_v4().as_u128())?;
        }
        Ok(Arc::new(store))
    })
    .await
}

impl Node {
    /// Replays the journal. Call [`Self::settle_in`] before serving.
    pub async fn open(
        config: Config,
        store: Arc<Store>,
        pages: Option<Arc<PageTopic>>,
        journal: Option<Arc<JournalTopic>>,
    ) -> Result<Arc<Self>> {
        let head = store.journal.head();
        let log = match (journal, head.cursor) {
            (Some(topic), _) => Log::Topic {
                topic,
                base: head.base,
            },
            (None, Some(_)) => Log::OutOfReach,
            (None, None) => Log::Local,
        };
        blocking(move || {
            let (writer, views) =
                Writer::start(replay(&store)?, store.clone(), config.input.clone());
            Ok(Arc::new(Self {
                recall: Recall::new(store.clone(), pages),
                leading: watch::Sender::new(matches!(log, Log::Local)),
                config,
                store,
                board: Board::default(),
                log,
                views,
                writer,
                watchers: broadcast::Sender::new(WATCH_BACKLOG),
                recent: Recent::default(),
                learning: Mutex::default(),
                pruning: Mutex::default(),
                tried: AtomicUsize::default(),
                pace: Pace::default(),
            }))
        })
        .await
    }

    /// Takes on the configuration's schema, and fits a model if there is none for it.
    pub async fn settle_in(&self) -> Result<()> {
        if matches!(self.log, Log::OutOfReach) {
            return Ok(());
        }
        self.reconcile_schema().await?;
        if self.view().snapshot.models().next().is_none() {
            self.learn(Urgency::Requested).await?;
        }
        Ok(())
    }

    pub fn is_replica(&self) -> bool {
        !matches!(self.log, Log::Local)
    }

    /// A replica that cannot write falls behind, and its writer does nothing else meanwhile.
    pub fn need_writer(&self) -> Result<()> {
        match self.is_replica() && self.store.journal.is_failing() {
            true => Err(Error::Unavailable(
                "this replica cannot write to its disk".into(),
            )),
            false => Ok(()),
        }
    }

    pub fn view(&self) -> Arc<View> {
        self.views.borrow().clone()
    }

    /// Waits until `ready` finds something in the current snapshot or a later one.
    pub async fn when<T>(&self, ready: impl Fn(&Snapshot) -> Option<T>) -> Result<T> {
        let mut views = self.views.clone();
        loop {
            let view = views.borrow_and_update().clone();
            if let Some(found) = ready(&view.snapshot) {
                return Ok(found);
            }
            drop(view);
            views.changed().await.map_err(|_| writer::STOPPED)?;
        }
    }

    /// Like [`Self::when`], for work that only the leader does.
    pub async fn when_leading<T>(&self, ready: impl Fn(&Snapshot) -> Option<T>) -> Result<T> {
        loop {
            let _ = self.leading.subscribe().wait_for(|&leading| leading).await;
            let found = self.when(&ready).await?;
            if *self.leading.borrow() {
                return Ok(found);
            }
        }
    }

    pub fn watch(&self) -> broadcast::Receiver<Arc<Proposal>> {
        self.watchers.subscribe()
    }

    /// A private copy of the case base, to experiment on.
    pub async fn fork(&self) -> Result<CaseBase> {
        self.need_writer()?;
        self.writer.with(|base| base.clone()).await
    }

    pub async fn append(&self, entry: Entry) -> Result<Applied> {
        self.submit(vec![entry], None).await?.await
    }

    /// Queues entries as one change. The future that is returned tells what the last of them did.
    async fn submit(
        &self,
        entries: Vec<Entry>,
        prepared: Option<Retriever>,
    ) -> Result<impl Future<Output = Result<Applied>> + use<>> {
        self.need_writer()?;
        let (change, queued) = Change::awaited(entries, prepared);
        match &self.log {
            Log::Local => self
                .writer
                .send(change)
                .await
                .map(|()| Either::Left(queued.applied())),
            Log::Topic { topic, base } => {
                topic.submit(*base, change, queued).await.map(Either::Right)
            }
            Log::OutOfReach => Err(Error::ReplicaAlone),
        }
    }

    /// Takes a change that has come through the journal topic. Blocks while the writer is behind.
    pub fn apply_replicated(&self, change: Change) -> Result<()> {
        tokio::runtime::Handle::current().block_on(self.writer.send(change))
    }
}

fn replay(store: &Store) -> Result<CaseBase> {
    let mut entries = store.journal.read(1..=store.journal.head().position);
    let mut base = match entries.next().transpose()? {
        Some(Entry::Schema { schema, .. }) => CaseBase::new(schema),
        Some(_) => {
            return Err(
                StoreError::Damaged("the journal does not begin with a schema".into()).into(),
            );
        }
        None => return Err(Error::ReplicaAlone),
    };
    for entry in entries {
        // An entry that was refused when it was written is refused again, to the same effect.
        let _ = base.apply(entry?);
    }
    Ok(base)
}
