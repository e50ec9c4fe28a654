//! From a message's items to its events.

use foldhash::HashMap;
use precedent_core::Label;

use super::picked::Picked;
use super::place::Origin;
use super::{EventFormat, FLAT, Feed, Layout, MESSAGE_EVENTS, Message, MessageError, Place};
use super::{confluent, message};
use crate::datum::Datum;
use crate::decoder::{ASSET, Role, TIME};
use crate::{DecodeError, Decoder};

/// An event has a slot for each of the decoder's columns, and these after them.
#[derive(Clone, Copy)]
pub(super) enum Extra {
    Id,
    Tag,
    Value,
    Quality,
}

const EXTRAS: usize = 4;
/// What the events of a message share is read again for each of them.
const SHARED_BYTES: usize = 64 << 20;

/// A [`Feed`], worked out for one schema.
#[derive(Debug, Default)]
pub(crate) struct Mapping {
    pub feed: Feed,
    /// Nothing is mapped, and no schema is needed.
    pub is_plain: bool,
    /// Each with the slot that it fills.
    pub(super) places: Vec<(usize, Place)>,
    /// The places that are names.
    pub(super) by_name: HashMap<Label, Vec<usize>>,
    /// By slot. What has a place is not also matched by name.
    pub(super) is_placed: Vec<bool>,
    pub(super) asset: usize,
    pub(super) time: usize,
}

impl Mapping {
    pub fn new(decoder: &Decoder, feed: &Feed) -> Self {
        let columns = decoder.columns();
        // The named column may be an attribute as well.
        let with_role = |role| columns.iter().rposition(|c| c.role == Some(role));
        let asset = with_role(Role::Asset).unwrap_or(ASSET);
        let time = with_role(Role::Time).unwrap_or(TIME);
        let extra = |extra: Extra| columns.len() + extra as usize;
        let usual_value = || feed.tag.as_ref().map(|_| Place::named("value"));
        let roles = [
            (asset, feed.asset.clone()),
            (time, feed.time.clone()),
            (extra(Extra::Id), feed.id.clone()),
            (extra(Extra::Tag), feed.tag.clone()),
            (extra(Extra::Value), feed.value.clone().or_else(usual_value)),
            (extra(Extra::Quality), feed.quality.clone()),
        ];
        let roles = roles.into_iter().filter_map(|(at, to)| Some((at, to?)));
        let attributes = (feed.attributes.iter())
            .filter_map(|(name, place)| Some((decoder.column(name)?.id, place.clone())));
        let places: Vec<_> = roles.chain(attributes).collect();

        let mut by_name = HashMap::<_, Vec<_>>::default();
        let mut is_placed = vec![false; columns.len() + EXTRAS];
        for (index, (slot, place)) in places.iter().enumerate() {
            is_placed[*slot] = true;
            if let Origin::Name(name) = &place.origin {
                by_name.entry(name.clone()).or_default().push(index);
            }
        }
        let is_nested = feed.each.is_some() || feed.values.is_some();
        let has_schema = feed.descriptor.is_some() || feed.schemas.is_some();
        Self {
            feed: feed.clone(),
            is_plain: places.is_empty() && !is_nested && !has_schema,
            places,
            by_name,
            is_placed,
            asset,
            time,
        }
    }

    /// Whether a configured pointer goes to or through this member of the object at `parent`.
    pub(super) fn leads_through(&self, parent: &str, name: &str) -> bool {
        let places = self
            .places
            .iter()
            .filter_map(|(_, place)| match &place.origin {
                Origin::Pointer(pointer) => Some(pointer),
                _ => None,
            });
        let mut pointers = places.chain(&self.feed.each).chain(&self.feed.values);
        pointers.any(|pointer| {
            let rest = pointer.strip_prefix(parent).unwrap_or_default();
            rest.split('/').nth(1) == Some(name)
        })
    }

    /// The list of events within an item, if the feed has one.
    fn within<'m>(&self, item: &'m Datum) -> Result<Option<&'m [Datum]>, DecodeError> {
        let Some(pointer) = &self.feed.each else {
            return Ok(None);
        };
        match item.at(pointer) {
            Some(Datum::List(items)) => Ok(Some(items)),
            _ => Err(DecodeError::malformed(format!(
                "it has no list at `{pointer}`, where `events.each` points"
            ))),
        }
    }
}

impl Decoder {
    /// Gives `emit` each event of a message, unless there is an error.
    pub(crate) fn pick<'d>(
        &'d self,
        format: EventFormat,
        message: &Message,
        ignore: &mut dyn FnMut(&str),
        emit: &mut dyn FnMut(&Picked<'d, '_>),
    ) -> Result<(), MessageError> {
        let Mapping { feed, places, .. } = &self.mapping;
        let (items, layout) = (format.items(feed, message)?, format.layout(feed));
        let is_keyed = layout.is_keyed_by_asset && feed.asset.is_none();
        let reads_key = |(_, place): &(_, Place)| matches!(place.origin, Origin::Key(_));
        let key = match is_keyed || places.iter().any(reads_key) {
            true => confluent::key(feed, message)?,
            false => Datum::Null,
        };
        let key_as_asset = || message::asset(key.as_str().map(str::as_bytes).or(message.key)?);
        let mut of_record =
            Picked::new(self, is_keyed.then(key_as_asset).flatten(), message.time());
        of_record.read_record(message, &key);
        self.check_items(&items, layout, &of_record)?;

        for item in &items {
            let mut of_item = of_record.clone();
            of_item.read_item(item, layout, ignore);
            let Some(events) = self.mapping.within(item)? else {
                of_item.settle(ignore).inspect(|picked| emit(picked));
                continue;
            };
            for event in events {
                let mut picked = of_item.clone();
                picked.read_item(event, &FLAT, ignore);
                picked.settle(ignore).inspect(|picked| emit(picked));
            }
        }
        Ok(())
    }

    fn check_items<'m>(
        &self,
        items: &'m [Datum],
        layout: &Layout,
        of_record: &Picked<'_, 'm>,
    ) -> Result<(), DecodeError> {
        let (mut count, mut bytes) = (0, 0);
        for item in items {
            let (events, shared) = match self.mapping.within(item)? {
                None => (std::slice::from_ref(item), of_record.size()),
                Some(events) => {
                    let mut of_item = of_record.clone();
                    of_item.read_item(item, layout, &mut |_| {});
                    (events, of_item.size())
                }
            };
            // An item with an empty list is work all the same.
            count += events.len().max(1);
            bytes += events.len().max(1) * shared;
            if !events.iter().all(Datum::is_object) {
                return Err(DecodeError::NotAnObject);
            } else if count > MESSAGE_EVENTS {
                return Err(DecodeError::TooMany(MESSAGE_EVENTS));
            } else if bytes > SHARED_BYTES {
                return Err(DecodeError::SharedTooMuch(SHARED_BYTES));
            }
        }
        Ok(())
    }
}
