//! The values of one event, as they are found by name or by place.

use compact_str::ToCompactString;
use jiff::Timestamp;
use precedent_core::{Asset, Event};

use super::mapping::Extra;
use super::place::Origin;
use super::{Layout, Message, Place};
use crate::datum::Datum;
use crate::decoder::Column;
use crate::scalar::{self, text};
use crate::{Decoder, Raw, sensor};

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
    pub(super) fn new(decoder: &'d Decoder, asset: Option<Asset>, time: Option<Timestamp>) -> Self {
        let slots = vec![None; decoder.mapping.is_placed.len()];
        Self {
            decoder,
            slots,
            asset,
            time,
        }
    }

    /// Roughly the bytes that have to be read to make an event of this.
    pub(super) fn size(&self) -> usize {
        let sizes = self.slots.iter().flatten().map(|found| match found {
            Found::Datum(datum) => datum.size(),
            Found::Text(text) => text.len(),
        });
        sizes.sum()
    }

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

    pub(super) fn read_record(&mut self, message: &Message<'m>, key: &'m Datum) {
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

    pub(super) fn read_item(
        &mut self,
        item: &'m Datum,
        layout: &Layout,
        ignore: &mut dyn FnMut(&str),
    ) {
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
    pub(super) fn settle(mut self, ignore: &mut dyn FnMut(&str)) -> Option<Self> {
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
