//! Remembering each issued proposal, and finding it again from its `ref`.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use futures::future::try_join_all;
use jiff::Timestamp;
use precedent_core::Event;
use precedent_core::revise::Proposed;
use precedent_store::{Issued, Page, Slot, Store, StoreError};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::kafka::{MESSAGE_BYTES, PageTopic};
use crate::work::blocking;

/// What a `ref` holds. A later layout is a further variant.
#[derive(Serialize, Deserialize)]
enum Reference {
    V1 {
        /// The page's number in the issuing node's store, which is when it was issued.
        page: u64,
        /// The page's offset on Kafka, if it is there.
        offset: Option<u64>,
        slot: Slot,
    },
}

impl Reference {
    /// Empty for a proposal that is kept nowhere.
    fn encode(page: Option<u64>, offset: Option<u64>, slot: Slot) -> Result<String, StoreError> {
        if page.is_none() && offset.is_none() {
            return Ok(String::new());
        }
        let page = page.unwrap_or(0);
        let reference = Self::V1 { page, offset, slot };
        Ok(BASE64.encode(postcard::to_slice(&reference, &mut [0; 48])?))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Keep {
    /// In this node's store alone, so that no broker is needed.
    Locally,
    /// Also on Kafka, where there is room for every proposal of a fast stream.
    OnKafka,
    /// With the broker away, the caller gets an answer all the same, and a ref for this node alone.
    OnKafkaIfReachable,
}

const CALLER_PATIENCE: Duration = Duration::from_secs(2);

/// Proposals on their pages, waiting for their refs.
pub(super) struct Packed {
    pages: Vec<Sheet>,
    keep: Keep,
    /// One proposal alone joins the store's open page.
    single: bool,
}

impl Packed {
    pub fn new(count: usize, keep: Keep) -> Self {
        Self {
            pages: Vec::new(),
            keep,
            single: count == 1 && keep == Keep::Locally,
        }
    }
}

#[derive(Default)]
struct Sheet {
    page: Page,
    number: Option<u64>,
    slots: Vec<Slot>,
}

pub(super) struct Recall {
    store: Arc<Store>,
    topic: Option<Arc<PageTopic>>,
}

impl Recall {
    pub fn new(store: Arc<Store>, topic: Option<Arc<PageTopic>>) -> Self {
        Self { store, topic }
    }

    /// Whether packing one proposal locally would leave sled alone, and so not block.
    pub fn is_ready(&self) -> bool {
        self.store.proposals.has_room(Timestamp::now())
    }

    /// Blocks. A store that cannot be written costs the refs, but not the answers.
    pub fn pack(&self, packed: &mut Packed, event: &Event, proposed: &Proposed) -> Result<()> {
        let pages = &mut packed.pages;
        if packed.single {
            let added = (self.store.proposals).add(event, proposed, Timestamp::now());
            pages.extend(added.inspect_err(unrecorded).map(|(number, slot)| Sheet {
                page: Page::default(),
                number: Some(number),
                slots: vec![slot],
            }));
            return Ok(());
        }
        if pages.last().is_none_or(|sheet| sheet.page.is_full()) {
            pages.push(Sheet::default());
        }
        let sheet = pages.last_mut().expect("one was just added");
        sheet.slots.push(sheet.page.push(event, proposed)?);
        Ok(())
    }

    /// Stores the pages once all is packed. Blocks.
    pub fn seal(&self, packed: &mut Packed) {
        let fits = |sheet: &Sheet| sheet.page.bytes().len() <= MESSAGE_BYTES;
        if self.topic.is_none() || !packed.pages.iter().all(fits) {
            packed.keep = Keep::Locally;
        }
        if !packed.single
            && let Err(error) = self.store_pages(&mut packed.pages, packed.keep)
        {
            unrecorded(&error);
        }
    }

    fn store_pages(&self, pages: &mut [Sheet], keep: Keep) -> Result<(), StoreError> {
        let only_copy = keep != Keep::OnKafka;
        let shelf = if only_copy {
            &self.store.proposals
        } else {
            &self.store.streamed
        };
        for sheet in pages {
            sheet.number = Some(shelf.put(&sheet.page, Timestamp::now())?);
        }
        if only_copy { shelf.flush() } else { Ok(()) }
    }

    /// The refs in order, as far as there are any. Feedback is accepted from this moment.
    pub async fn references(&self, packed: Packed) -> Result<Vec<String>> {
        let offsets = try_join_all(
            packed
                .pages
                .iter()
                .map(|sheet| self.publish(&sheet.page, packed.keep)),
        );
        let mut references =
            Vec::with_capacity(packed.pages.iter().map(|sheet| sheet.slots.len()).sum());
        for (offset, sheet) in offsets.await?.into_iter().zip(&packed.pages) {
            for &slot in &sheet.slots {
                references.push(Reference::encode(sheet.number, offset, slot)?);
            }
        }
        Ok(references)
    }

    async fn publish(&self, page: &Page, keep: Keep) -> Result<Option<u64>> {
        let Some(topic) = self.topic.as_ref().filter(|_| keep != Keep::Locally) else {
            return Ok(None);
        };
        if keep == Keep::OnKafka {
            return Ok(Some(topic.put(page.bytes(), None).await? as u64));
        }
        let offset = topic.put(page.bytes(), Some(CALLER_PATIENCE)).await;
        let offset = offset.inspect_err(
            |error| tracing::warn!(%error, "only this replica will take feedback on a proposal"),
        );
        Ok(offset.ok().map(|offset| offset as u64))
    }

    /// `None` for a ref that is unknown or has expired.
    pub async fn find(&self, reference: &str) -> Result<Option<Issued>> {
        let decoded = BASE64.decode(reference.trim()).ok();
        let Some(Reference::V1 { page, offset, slot }) =
            decoded.and_then(|bytes| postcard::from_bytes(&bytes).ok())
        else {
            return Ok(None);
        };
        let (store, topic) = (self.store.clone(), self.topic.clone());
        blocking(move || {
            let mut shelves = [&store.streamed, &store.proposals].into_iter();
            let local = shelves
                .find_map(|shelf| shelf.get(page, slot, Timestamp::now()).transpose())
                .transpose();
            match (
                local,
                topic.zip(offset.and_then(|offset| i64::try_from(offset).ok())),
            ) {
                (Ok(None) | Err(_), Some((topic, offset))) => match topic.get(offset)? {
                    Some(page) => Ok(Page::find(&page, slot)?),
                    None => Ok(None),
                },
                (local, _) => Ok(local?),
            }
        })
        .await
    }
}

fn unrecorded(error: &StoreError) {
    tracing::warn!(%error, "cannot record proposals in the store");
}
