//! Issued proposals, packed many to a record so that recording them does not cap the stream.

use std::borrow::Cow;
use std::collections::HashMap;

use precedent_core::revise::Proposed;
use precedent_core::{Asset, Event, Reading, Window};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::StoreError;

/// A page is closed once it is this large.
const PAGE_BYTES: usize = 60 << 10;

/// All that feedback on a proposal needs.
#[derive(Clone, Debug)]
pub struct Issued {
    pub event: Event,
    pub proposed: Proposed,
}

/// Where on a page a proposal is.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Slot {
    place: usize,
    /// Of the problem, the id and the answer, so that a slot never finds another proposal.
    digest: [u8; 6],
}

impl Slot {
    fn new(place: usize, item: &[u8]) -> Self {
        let [digest @ .., _, _] = xxh3_64(item).to_le_bytes();
        Self { place, digest }
    }
}

/// Stored after its length, so that one is found without reading the others.
#[derive(Serialize, Deserialize)]
struct Item<'a> {
    event: Cow<'a, Event>,
    proposed: Cow<'a, Proposed>,
    continues: Option<Continues>,
}

/// In place of a window: it is that of an earlier item, and one more reading.
#[derive(Serialize, Deserialize)]
struct Continues {
    place: usize,
    sequence: u64,
    len: usize,
}

impl Item<'_> {
    /// `earlier` is the item that this one continues.
    fn restore(self, earlier: Option<&Issued>) -> Issued {
        let mut event = self.event.into_owned();
        if let Some((continues, earlier)) = self.continues.zip(earlier) {
            let mut window = earlier.event.problem.window.clone();
            window.push(Reading::of(&event, continues.sequence), continues.len);
            event.problem.window = window;
        }
        let proposed = self.proposed.into_owned();
        Issued { event, proposed }
    }

    fn earlier(&self) -> Option<usize> {
        self.continues.as_ref().map(|continues| continues.place)
    }
}

#[derive(Default)]
pub struct Page {
    bytes: Vec<u8>,
    len: usize,
    latest: HashMap<Asset, (usize, Window)>,
}

impl Page {
    pub fn push(&mut self, event: &Event, proposed: &Proposed) -> Result<Slot, StoreError> {
        let place = self.len;
        let continues = self.continues(event, place);
        let mut event = Cow::Borrowed(event);
        if continues.is_some() {
            event.to_mut().problem.window = Default::default();
        }
        let item = Item {
            event,
            proposed: Cow::Borrowed(proposed),
            continues,
        };
        let start = self.bytes.len() + size_of::<u32>();
        self.bytes.resize(start, 0);
        postcard::to_io(&item, &mut self.bytes)?;
        let (before, item) = self.bytes.split_at_mut(start);
        before[start - size_of::<u32>()..].copy_from_slice(&(item.len() as u32).to_le_bytes());
        self.len += 1;
        Ok(Slot::new(place, item))
    }

    pub fn is_full(&self) -> bool {
        self.bytes.len() >= PAGE_BYTES
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The proposal in `slot` of an encoded page.
    pub fn find(page: &[u8], slot: Slot) -> Result<Option<Issued>, StoreError> {
        let items: Vec<&[u8]> = items(page).take(slot.place.saturating_add(1)).collect();
        let is_it = |item: &&[u8]| Slot::new(slot.place, item).digest == slot.digest;
        let mut next = items
            .get(slot.place)
            .copied()
            .filter(is_it)
            .map(|_| slot.place);
        let mut chain = Vec::new();
        while let Some(place) = next {
            let item: Item = postcard::from_bytes(items[place])?;
            next = item.earlier().filter(|&earlier| earlier < place);
            chain.push(item);
        }
        let oldest_first = chain.into_iter().rev();
        Ok(oldest_first.fold(None, |earlier, item| Some(item.restore(earlier.as_ref()))))
    }

    /// Every proposal of an encoded page.
    pub fn read(page: &[u8]) -> Result<Vec<Issued>, StoreError> {
        let mut issued = Vec::new();
        for item in items(page) {
            let item: Item = postcard::from_bytes(item)?;
            let earlier = item.earlier().and_then(|place| issued.get(place));
            issued.push(item.restore(earlier));
        }
        Ok(issued)
    }

    fn continues(&mut self, event: &Event, place: usize) -> Option<Continues> {
        let window = &event.problem.window;
        let (current, asset) = (window.newest_first().next()?, event.asset.clone()?);
        let (earlier, before) = self.latest.insert(asset, (place, window.clone()))?;
        window.continues(&before).then_some(Continues {
            place: earlier,
            sequence: current.sequence,
            len: window.len(),
        })
    }
}

/// Stops before an item that a crash has cut short.
fn items(mut page: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (&len, rest) = page.split_first_chunk()?;
        let (item, rest) = rest.split_at_checked(u32::from_le_bytes(len) as usize)?;
        page = rest;
        Some(item)
    })
}
