//! From a message's items to the values of each event, by name or by place.

use compact_str::ToCompactString;
use foldhash::HashMap;
use jiff::Timestamp;
use precedent_core::{Asset, Event, Label};

use super::place::Origin;
use super::{EventFormat, Feed, Layout, MESSAGE_EVENTS, Message, MessageError, Place};
use super::{confluent, message};
use crate::datum::Datum;
use crate::decoder::{ASSET, Column, Role, TIME};
use crate::scalar::{self, text};
use crate::{DecodeError, Decoder, Raw, sensor};

/// An event has a slot for each of the decoder's columns, and these after them.
#[derive(Clone, Copy)]
enum Extra {
    Id,
    Tag,
    Value,
    Quality,
}

const EXTRAS: usize = 4;

/// A [`Feed`], worked out for one schema.
#[derive(Debug, Default)]
pub(crate) struct Mapping {
    pub feed: Feed,
    /// Nothing is mapped, and no schema is needed.
    pub is_plain: bool,
    /// Each with the slot that it fills.
    places: Vec<(usize, Place)>,
    /// The places that are names.
    by_name: HashMap<Label, Vec<usize>>,
    /// By slot. What has a place is not also matched by name.
    is_placed: Vec<bool>,
    asset: usize,
    time: usize,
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
}

#[derive(Clone, Copy)]
enum Found<'m> {
    Datum(&'m Datum),
    Text(&'m str),
}

const FLAGGED: Found = Found::Datum(&Datum::Flagged);

impl<'m> Found<'m> {
    /// `None` for a flagged reading.
    fn raw(self) -> Option<Raw<'m>> {
        match self {
            Self::Datum(Datum::Flagged) => None,
            Self::Datum(datum) => Some(datum.raw()),
            Self::Text(text) => Some(Raw::Text(text)),
        }
    }
}

/// What has been found for one event. It is filled from the outside in, and the innermost counts.
#[derive(Clone)]
pub(crate) struct Picked<'d, 'm> {
    decoder: &'d Decoder,
    slots: Vec<Option<Found<'m>>>,
    /// What the record itself offers.
    asset: Option<Asset>,
    time: Option<Timestamp>,
}

impl<'d, 'm> Picked<'d, 'm> {
    /// Gives `put` each column that was sent, with `None` if it was flagged.
    pub fn values(&self, mut put: impl FnMut(&'d Column, Option<Raw>)) {
        for (column, found) in self.decoder.columns().iter().zip(&self.slots) {
            match found {
                Some(Found::Datum(list @ Datum::List(_))) if column.is_list => {
                    put(column, Some(Raw::Text(&list.to_json())))
                }
                Some(found) => put(column, found.raw()),
                None => {}
            }
        }
    }

    /// Adds the id, and what the record offers for an asset or a time that is missing.
    pub fn complete(&self, event: &mut Event) {
        let id = self.extra(Extra::Id).and_then(Found::raw);
        event.id = id.and_then(|raw| Some(scalar::asset(raw).ok()??.into()));
        event.asset = event.asset.take().or_else(|| self.asset.clone());
        event.time = event.time.or(self.time);
    }

    fn extra(&self, extra: Extra) -> Option<Found<'m>> {
        self.slots[self.decoder.columns().len() + extra as usize]
    }

    fn fill(&mut self, slot: usize, found: Found<'m>) {
        if found.raw() != Some(Raw::Null) {
            self.slots[slot] = Some(found);
        }
    }

    fn fill_place(&mut self, (slot, place): &(usize, Place), found: Found<'m>) {
        let part = match found.raw() {
            Some(Raw::Text(text)) => place.part_of(text).map(Found::Text),
            Some(_) if place.has_pattern() => None,
            _ => Some(found),
        };
        if let Some(part) = part {
            self.fill(*slot, part);
        }
    }

    /// Returns whether the name means anything.
    fn offer(&mut self, name: &str, found: Found<'m>) -> bool {
        let mapping = &self.decoder.mapping;
        let column = self.decoder.column(name);
        let column = column.filter(|column| !mapping.is_placed[column.id]);
        if let Some(column) = column {
            self.fill(column.id, found);
        }
        let places = match mapping.by_name.is_empty() {
            true => None,
            false => mapping.by_name.get(&text::name(name)),
        };
        for &place in places.into_iter().flatten() {
            self.fill_place(&mapping.places[place], found);
        }
        let mut has_nested = false;
        if let Found::Datum(parent @ Datum::Object(_)) = found
            && self.decoder.is_parent(name)
        {
            for (member, datum) in parent.members() {
                has_nested |= self.offer(&format!("{name}.{member}"), Found::Datum(datum));
            }
        }
        column.is_some() || places.is_some() || has_nested
    }

    fn read_record(&mut self, message: &Message<'m>, key: &'m Datum) {
        for entry in &self.decoder.mapping.places {
            let found = match &entry.1.origin {
                Origin::Key(pointer) => key.at(pointer).map(Found::Datum),
                Origin::Header(name) => {
                    let value = message.headers.last(name);
                    value.and_then(|value| str::from_utf8(value).ok().map(Found::Text))
                }
                Origin::Topic => Some(Found::Text(message.topic)),
                Origin::Name(_) | Origin::Pointer(_) => None,
            };
            if let Some(found) = found {
                self.fill_place(entry, found);
            }
        }
    }

    fn read_item(&mut self, item: &'m Datum, layout: &Layout, ignore: &mut dyn FnMut(&str)) {
        let mapping = &self.decoder.mapping;
        let usual = [
            (mapping.asset, layout.asset),
            (mapping.time, layout.time),
            (self.decoder.columns().len() + Extra::Id as usize, layout.id),
        ];
        for (slot, pointer) in usual {
            let found = pointer.and_then(|pointer| item.at(pointer));
            if let Some(datum) = found.filter(|_| !mapping.is_placed[slot]) {
                self.fill(slot, Found::Datum(datum));
            }
        }
        let objects = layout.values.iter().copied();
        for pointer in objects.chain(mapping.feed.values.as_deref()) {
            for (name, datum) in item.at(pointer).map_or(&[][..], Datum::members) {
                if !self.offer(name, Found::Datum(datum)) && !mapping.leads_through(pointer, name) {
                    ignore(name);
                }
            }
        }
        for entry in &mapping.places {
            if let Origin::Pointer(pointer) = &entry.1.origin
                && let Some(datum) = item.at(pointer)
            {
                self.fill_place(entry, Found::Datum(datum));
            }
        }
    }

    /// Applies the tag and the quality flag. A tag that is no attribute makes no event.
    fn settle(mut self, ignore: &mut dyn FnMut(&str)) -> Option<Self> {
        let decoder = self.decoder;
        let is_good = |flag| sensor::is_good(&decoder.good_quality, &decoder.notation, flag);
        let is_flagged =
            (self.extra(Extra::Quality)).is_some_and(|flag| !flag.raw().is_some_and(is_good));
        if let Some(tag) = self.extra(Extra::Tag).and_then(Found::raw) {
            let tag = tag.to_compact_string();
            let value = match is_flagged {
                true => FLAGGED,
                false => (self.extra(Extra::Value)).unwrap_or(Found::Datum(&Datum::Null)),
            };
            if !self.offer(&tag, value) {
                ignore(&tag);
                return None;
            }
        } else if is_flagged {
            let slots = decoder.columns().iter().zip(&mut self.slots);
            for (_, slot) in slots.filter(|(c, _)| c.attribute.is_some() && c.role.is_none()) {
                *slot = slot.map(|_| FLAGGED);
            }
        }
        Some(self)
    }
}

impl Mapping {
    /// Whether a configured pointer goes to or through this member of the object at `parent`.
    fn leads_through(&self, parent: &str, name: &str) -> bool {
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
        let mut count = 0;
        for item in &items {
            let events = self.mapping.within(item)?;
            let events = events.unwrap_or(std::slice::from_ref(item));
            if !events.iter().all(Datum::is_object) {
                return Err(DecodeError::NotAnObject.into());
            }
            count += events.len();
        }
        if count > MESSAGE_EVENTS {
            return Err(DecodeError::TooMany(MESSAGE_EVENTS).into());
        }

        let is_keyed = layout.is_keyed_by_asset && feed.asset.is_none();
        let reads_key = |(_, place): &(_, Place)| matches!(place.origin, Origin::Key(_));
        let key = match is_keyed || places.iter().any(reads_key) {
            true => confluent::key(feed, message)?,
            false => Datum::Null,
        };
        let key_as_asset = || message::asset(key.as_str().map(str::as_bytes).or(message.key)?);
        let mut of_record = Picked {
            decoder: self,
            slots: vec![None; self.columns().len() + EXTRAS],
            asset: is_keyed.then(key_as_asset).flatten(),
            time: message.time(),
        };
        of_record.read_record(message, &key);
        for item in &items {
            let mut of_item = of_record.clone();
            of_item.read_item(item, layout, ignore);
            let Some(events) = self.mapping.within(item)? else {
                of_item.settle(ignore).inspect(|picked| emit(picked));
                continue;
            };
            for event in events {
                let mut picked = of_item.clone();
                picked.read_item(event, &super::FLAT, ignore);
                picked.settle(ignore).inspect(|picked| emit(picked));
            }
        }
        Ok(())
    }
}
