//! Issued proposals, packed many to a record so that recording them does not cap the stream.

use std::borrow::Cow;
use std::collections::HashMap;

use precedent_core::revise::Proposed;
use precedent_core::{Asset, Event, Reading, Window};
use serde::{Deserialize, Serialize};

use crate::StoreError;

/// A page is closed once it is this large.
const PAGE_BYTES: usize = 60 << 10;

/// All that feedback on a proposal needs.
#[derive(Clone, Debug)]
pub struct Issued {
    pub event: Event,
    pub proposed: Proposed,
}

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

#[derive(Default)]
pub struct Page {
    bytes: Vec<u8>,
    len: usize,
    latest: HashMap<Asset, (usize, Window)>,
}

impl Page {
    /// Adds a proposal and returns its place.
    pub fn push(&mut self, event: &Event, proposed: &Proposed) -> Result<usize, StoreError> {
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
        postcard::to_io(&item, &mut self.bytes)?;
        self.len += 1;
        Ok(place)
    }

    pub fn is_full(&self) -> bool {
        self.bytes.len() >= PAGE_BYTES
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The proposal at `place` in an encoded page.
    pub fn find(mut bytes: &[u8], place: usize) -> Result<Option<Issued>, StoreError> {
        let mut issued: Vec<Issued> = Vec::new();
        while issued.len() <= place {
            if bytes.is_empty() {
                return Ok(None);
            }
            let (item, rest) = postcard::take_from_bytes::<Item>(bytes)?;
            let mut event = item.event.into_owned();
            if let Some(continues) = item.continues
                && let Some(earlier) = issued.get(continues.place)
            {
                let mut window = earlier.event.problem.window.clone();
                window.push(Reading::of(&event, continues.sequence), continues.len);
                event.problem.window = window;
            }
            let proposed = item.proposed.into_owned();
            issued.push(Issued { event, proposed });
            bytes = rest;
        }
        Ok(issued.pop())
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
