//! The case base of a running process, and the handlers that every interface shares.

mod feedback;
mod import;
mod propose;
mod recall;
mod upkeep;
mod writer;

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use precedent_core::{CaseBase, Entry, Snapshot};
use precedent_formats::Decoder;
use precedent_formats::output::Proposal;
use precedent_store::{Retention, Store, StoreError};
use tokio::sync::{Mutex, broadcast, watch};

pub(crate) use self::propose::Question;
pub(crate) use self::recall::Keep;
use self::recall::Recall;
use self::writer::Writer;
use crate::config::Config;
use crate::error::Result;
use crate::kafka::PageTopic;
use crate::local::Advert;
use crate::work::{Urgency, blocking};

/// How many proposals a watcher may fall behind before it misses some.
const WATCH_BACKLOG: usize = 4_096;

/// What readers work from: a snapshot, and a decoder for its schema.
pub(crate) struct View {
    pub snapshot: Snapshot,
    pub decoder: Arc<Decoder>,
}

pub(crate) struct Node {
    pub config: Config,
    pub store: Arc<Store>,
    views: watch::Receiver<Arc<View>>,
    writer: Writer,
    recall: Recall,
    watchers: broadcast::Sender<Arc<Proposal>>,
    /// Each held while its work runs, since a second run at once would only be refused.
    learning: Mutex<()>,
    pruning: Mutex<()>,
    /// How many cases there were when learning was last tried.
    tried: AtomicUsize,
}

impl Node {
    /// Replays the journal, and brings its schema and model in line with the configuration.
    pub async fn open(config: Config, pages: Option<Arc<PageTopic>>) -> Result<Arc<Self>> {
        let node = blocking(move || {
            let retention = Retention {
                age: config.proposals.keep_for,
                bytes: config.proposals.keep_bytes.as_u64(),
            };
            let store = Arc::new(Store::open(&config.store_folder(), retention)?);
            Advert::withdraw(&config);
            let base = replay(&store, &config)?;
            let (writer, views) = Writer::start(base, store.clone(), config.input.clone());
            Ok::<_, crate::Error>(Arc::new(Self {
                recall: Recall::new(store.clone(), pages),
                config,
                store,
                views,
                writer,
                watchers: broadcast::Sender::new(WATCH_BACKLOG),
                learning: Mutex::default(),
                pruning: Mutex::default(),
                tried: AtomicUsize::default(),
            }))
        })
        .await?;
        if node.view().snapshot.models().next().is_none() {
            node.learn(Urgency::Requested).await?;
        }
        Ok(node)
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

    pub fn watch(&self) -> broadcast::Receiver<Arc<Proposal>> {
        self.watchers.subscribe()
    }

    /// A private copy of the case base, to experiment on.
    pub async fn fork(&self) -> Result<CaseBase> {
        self.writer.with(|base| base.clone()).await
    }

    pub async fn append(&self, entry: Entry) -> Result<precedent_core::Applied> {
        self.writer.submit(vec![entry], None).await?.applied().await
    }
}

fn replay(store: &Store, config: &Config) -> Result<CaseBase> {
    let (journal, declared) = (&store.journal, config.schema()?);
    if journal.head().position == 0 {
        journal.append(&[Entry::Schema(Arc::new(declared.clone()))])?;
    }
    let mut entries = journal.read(1..=journal.head().position);
    let Some(Entry::Schema(first)) = entries.next().transpose()? else {
        return Err(StoreError::Damaged("the journal does not begin with a schema".into()).into());
    };
    let mut base = CaseBase::new(first);
    for entry in entries {
        // An entry that was refused when it was written is refused again, to the same effect.
        let _ = base.apply(entry?);
    }
    let schema = match base.is_empty() {
        true => declared,
        false => base.schema().evolve(&declared)?,
    };
    if schema != **base.schema() {
        tracing::info!("the configuration changes the schema");
        let entry = Entry::Schema(Arc::new(schema));
        journal.append([&entry])?;
        base.apply(entry)?;
    }
    Ok(base)
}
