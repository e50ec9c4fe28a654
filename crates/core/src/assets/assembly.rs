//! Whole problems out of messages that carry one tag, or a few.
//!
//! Ages and intervals go by the events' own times, so a backlog, a redelivery and a file all give
//! what the live stream would have.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::are_apart;
use crate::Value::{Boolean, Number};
use crate::expression::Condition;
use crate::{Attribute, Event, Flaw, Gap, Label, Problem, Schema, Value};

/// How tags are put together, and when the result is diagnosed.
#[derive(Clone, Debug, Default)]
pub struct Assembly {
    /// An older value is missing.
    pub max_age: Duration,
    pub max_age_of: BTreeMap<Label, Duration>,
    /// Every other attribute must have been received before an asset is diagnosed.
    pub optional: Vec<Label>,
    /// The tags that trigger. If there are none, all do.
    pub on: Vec<Label>,
    pub when: Option<When>,
    pub every: Option<Duration>,
}

/// A condition on the assembled values, which is bound to each schema in turn.
#[derive(Clone, Debug)]
pub struct When {
    source: String,
    bound: Option<(Arc<Schema>, Option<Condition>)>,
}

impl When {
    pub fn new(source: String) -> Self {
        Self {
            source,
            bound: None,
        }
    }

    fn holds(&mut self, schema: &Arc<Schema>, event: &Event) -> bool {
        self.bound.take_if(|(old, _)| !Arc::ptr_eq(old, schema));
        let bind = || {
            (
                schema.clone(),
                Condition::compile(&self.source, schema).ok(),
            )
        };
        match &self.bound.get_or_insert_with(bind).1 {
            Some(condition) => condition.holds(event).unwrap_or(false),
            // Another replica has changed the schema. Too many answers are better than none.
            None => true,
        }
    }
}

/// What a message calls for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Due {
    Nothing,
    /// A reading for the window, while the condition does not hold.
    Reading,
    Diagnosis,
    /// An answer that names the tags which never came.
    Complaint,
}

impl Due {
    pub fn is_reading(self) -> bool {
        matches!(self, Self::Reading | Self::Diagnosis)
    }
}

/// One asset's latest values.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tags {
    latest: BTreeMap<Label, Tag>,
    /// The place in its source of the last message.
    pub(crate) sequence: u64,
    /// Since when some tag has been awaited without complaint.
    waiting_since: Option<Timestamp>,
    /// A trigger came while some tag was still awaited.
    triggered: bool,
    condition_held: bool,
    last_reading: Option<Timestamp>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Tag {
    value: Result<Value, Flaw>,
    time: Option<Timestamp>,
}

impl Assembly {
    /// Takes in a message. Unless nothing is due, `event` becomes the asset as a whole.
    pub(crate) fn take(
        &mut self,
        schema: &Arc<Schema>,
        tags: &mut Tags,
        event: &mut Event,
        sequence: u64,
    ) -> Due {
        if sequence < tags.sequence {
            // The source was rewound, so the values are from this message's future.
            *tags = Tags::default();
        }
        tags.sequence = sequence;
        if !self.store(schema, tags, event) {
            return Due::Nothing;
        }
        if self.awaited(schema, tags).next().is_some() {
            return self.wait(schema, tags, event);
        }
        if !std::mem::take(&mut tags.triggered) {
            return Due::Nothing;
        }
        let interval_passed = self.interval_passed(tags, event.time);
        if !interval_passed && self.when.is_none() {
            return Due::Nothing;
        }
        self.assemble(schema, tags, event);
        let holds = (self.when.as_mut()).is_none_or(|when| when.holds(schema, event));
        let held = std::mem::replace(&mut tags.condition_held, holds);
        // A condition that has just come true does not wait for the interval.
        if !interval_passed && (held || !holds) {
            return Due::Nothing;
        }
        tags.last_reading = event.time;
        if holds { Due::Diagnosis } else { Due::Reading }
    }

    /// The attributes without which the asset is not diagnosed.
    pub(crate) fn awaited<'a>(
        &'a self,
        schema: &'a Schema,
        tags: &'a Tags,
    ) -> impl Iterator<Item = &'a Label> {
        let names = schema.attributes().iter().map(|attribute| &attribute.name);
        names.filter(|name| !tags.latest.contains_key(name) && !self.optional.contains(name))
    }

    /// Returns whether the message had any news.
    fn store(&self, schema: &Schema, tags: &mut Tags, event: &Event) -> bool {
        let mut stored = false;
        for attribute in schema.attributes() {
            let name = &attribute.name;
            let flaw = || event.gaps.iter().find(|gap| gap.attribute == *name);
            let sent = event.problem.get(attribute).map(Ok);
            let Some(value) = sent.or_else(|| Some(Err(flaw()?.reason))) else {
                continue;
            };
            let time = event.time;
            let max_age = *self.max_age_of.get(name).unwrap_or(&self.max_age);
            if (tags.latest.get(name)).is_some_and(|held| Self::is_late(time, held.time, max_age)) {
                continue;
            }
            tags.latest.insert(name.clone(), Tag { value, time });
            tags.triggered |= self.on.is_empty() || self.on.contains(name);
            stored = true;
        }
        stored
    }

    /// Out of order, as against from a clock that was reset. The latter has to count, or one
    /// value dated 2099 would stand for ever.
    fn is_late(time: Option<Timestamp>, latest: Option<Timestamp>, max_age: Duration) -> bool {
        time.is_some() && time < latest && !are_apart(time, latest, max_age)
    }

    /// Tags that never come may be going to another partition. Any diagnosis would then be of
    /// part of a machine, so after `max_age` the event is emptied and says what it lacks.
    fn wait(&self, schema: &Schema, tags: &mut Tags, event: &mut Event) -> Due {
        tags.waiting_since = tags.waiting_since.or(event.time);
        if event.asset.is_some() && !are_apart(event.time, tags.waiting_since, self.max_age) {
            return Due::Nothing;
        }
        tags.waiting_since = event.time;
        event.problem = Problem::new(schema);
        let awaited = self.awaited(schema, tags).map(|name| Gap {
            attribute: name.clone(),
            reason: Flaw::NeverReceived,
        });
        event.gaps.extend(awaited);
        Due::Complaint
    }

    /// Intervals are counted from the epoch, so that jitter in a scan does not add up.
    fn interval_passed(&self, tags: &Tags, time: Option<Timestamp>) -> bool {
        let (Some(every), Some(now), Some(last)) = (self.every, time, tags.last_reading) else {
            return true;
        };
        let interval = |time: Timestamp| time.as_nanosecond().div_euclid(every.as_nanos() as i128);
        interval(now) != interval(last) && !Self::is_late(time, Some(last), self.max_age)
    }

    fn assemble(&self, schema: &Schema, tags: &Tags, event: &mut Event) {
        event.problem = Problem::new(schema);
        event
            .gaps
            .retain(|gap| !tags.latest.contains_key(&gap.attribute));
        for attribute in schema.attributes() {
            let Some(tag) = tags.latest.get(&attribute.name) else {
                continue;
            };
            match self.value(attribute, tag, event.time) {
                Ok(value) => event.problem.set(attribute, value),
                Err(reason) => event.gaps.push(Gap {
                    attribute: attribute.name.clone(),
                    reason,
                }),
            }
        }
    }

    fn value(&self, of: &Attribute, tag: &Tag, now: Option<Timestamp>) -> Result<Value, Flaw> {
        let max_age = self.max_age_of.get(&of.name).unwrap_or(&self.max_age);
        match &tag.value {
            _ if are_apart(now, tag.time, *max_age) => Err(Flaw::Stale),
            // The attribute has changed its type since.
            Ok(value) if of.kind.is_label() == matches!(value, Number(_) | Boolean(_)) => {
                Err(Flaw::Invalid)
            }
            value => value.clone(),
        }
    }
}
