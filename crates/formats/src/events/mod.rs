//! Messages as producers write them.
//!
//! A format parses a message into *items*, each a [`Datum`] that holds one event, and has a
//! [`Layout`] that says where in an item things are. One mapping then serves them all. Flat JSON
//! with nothing mapped, the common case, skips the tree.

mod cloudevents;
mod confluent;
mod connect;
mod dynamic;
mod feed;
mod mapping;
mod message;
mod opcua;
mod picked;
mod place;
mod record;
mod telegraf;

use precedent_core::Event;
use serde::Deserialize;
use strum::{Display, EnumString, VariantNames};

pub use self::confluent::{Reference, Registered, Registry, SchemaKey, SchemaType, Schemas};
pub use self::dynamic::{BadSchema, compile_message};
pub use self::feed::Feed;
pub(crate) use self::mapping::Mapping;
pub use self::message::{Headers, Message};
pub use self::place::Place;
pub use self::record::Record;
use crate::datum::Datum;
use crate::{DecodeError, Decoder, protobuf};

/// The most events in one message.
pub const MESSAGE_EVENTS: usize = 10_000;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Display, EnumString, VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum EventFormat {
    #[default]
    Json,
    Protobuf,
    Telegraf,
    Influx,
    Connect,
    Debezium,
    CloudEvents,
    OpcUa,
    Confluent,
}

/// Why a message gave no events.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MessageError {
    #[error(transparent)]
    Rejected(#[from] DecodeError),
    /// No fault of the message, which must be read again later.
    #[error("the schema registry cannot be used: {0}")]
    Outage(String),
}

/// Where a format keeps things, as pointers into an item.
struct Layout {
    /// The objects whose members match attributes by name.
    values: &'static [&'static str],
    /// These serve when the values have no asset or time of their own.
    asset: Option<&'static str>,
    time: Option<&'static str>,
    id: Option<&'static str>,
    /// Failing all that, the key names the asset. Telegraf's is a host, and Debezium's a row.
    is_keyed_by_asset: bool,
}

const FLAT: Layout = Layout {
    values: &[""],
    asset: None,
    time: None,
    id: None,
    is_keyed_by_asset: true,
};

impl EventFormat {
    pub const NAMES: &[&str] = Self::VARIANTS;

    pub(crate) fn is_binary(self) -> bool {
        matches!(self, Self::Protobuf | Self::Confluent)
    }

    pub(crate) fn is_json(self) -> bool {
        !self.is_binary() && self != Self::Influx
    }

    fn layout(self, feed: &Feed) -> &'static Layout {
        match self {
            Self::Protobuf if feed.descriptor.is_none() => &dynamic::OWN_EVENT,
            Self::Json | Self::Protobuf | Self::Connect | Self::Confluent => &FLAT,
            Self::Telegraf | Self::Influx => &telegraf::LAYOUT,
            Self::Debezium => &connect::DEBEZIUM,
            Self::CloudEvents => &cloudevents::LAYOUT,
            Self::OpcUa => &opcua::LAYOUT,
        }
    }

    fn items(self, feed: &Feed, message: &Message) -> Result<Vec<Datum>, MessageError> {
        DecodeError::check_size(message.value)?;
        let value = || confluent::value(feed, message);
        Ok(match self {
            Self::Json => value()?.into_items(),
            Self::Confluent => confluent::framed_value(feed, message)?.into_items(),
            Self::Protobuf => vec![dynamic::value(feed, message.value)?],
            Self::Telegraf => telegraf::metrics(value()?)?,
            Self::Influx => telegraf::lines(message.value)?,
            Self::Connect => connect::payload(value()?).into_items(),
            Self::Debezium => connect::change(value()?)?,
            Self::CloudEvents => cloudevents::events(message, value)?,
            Self::OpcUa => opcua::data_sets(value()?)?,
        })
    }
}

impl Decoder {
    /// Adds the events of a message to `events`: all of them, or on an error none.
    #[inline]
    pub fn events(&self, message: &Message, events: &mut Vec<Event>) -> Result<(), MessageError> {
        let direct = match self.mapping.feed.format {
            _ if !self.mapping.is_plain => None,
            EventFormat::Json => Some(self.json(message.value)),
            EventFormat::Protobuf => Some(protobuf::decode_event(self, message.value)),
            _ => None,
        };
        match direct {
            // What is no object may yet be an array of them.
            None | Some(Err(DecodeError::NotAnObject)) => self.mapped_events(message, events),
            Some(event) => {
                let mut event = event?;
                event.asset = event.asset.or_else(|| message::asset(message.key?));
                event.time = event.time.or_else(|| message.time());
                events.push(event);
                Ok(())
            }
        }
    }

    fn mapped_events(
        &self,
        message: &Message,
        events: &mut Vec<Event>,
    ) -> Result<(), MessageError> {
        self.pick(self.format(), message, &mut |_| {}, &mut |picked| {
            let mut builder = self.event();
            picked.values(|column, raw| match raw {
                Some(raw) => _ = builder.put(column, raw),
                None => builder.flag(column),
            });
            let mut event = builder.finish();
            picked.complete(&mut event);
            events.push(event);
        })
    }

    /// The configured format.
    pub fn format(&self) -> EventFormat {
        self.mapping.feed.format
    }
}
