//! The `[events]` table of the configuration.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use prost_reflect::MessageDescriptor;
use serde::Deserialize;

use super::{EventFormat, Place, Schemas};

/// How messages are written, and where they keep what cannot be matched by name.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Feed {
    pub format: EventFormat,
    /// A pointer to a list, each item of which is an event. What is outside it, they share.
    pub each: Option<String>,
    /// A pointer to a further object whose members match by name.
    pub values: Option<String>,
    pub asset: Option<Place>,
    pub time: Option<Place>,
    pub id: Option<Place>,
    /// For one tag a message: the attribute's name, and its value.
    pub tag: Option<Place>,
    pub value: Option<Place>,
    /// A flag for every reading in the event.
    pub quality: Option<Place>,
    /// By the name of an attribute, a quality flag or a solution field.
    pub attributes: BTreeMap<String, Place>,
    /// For Protobuf of the site's own: a `.proto` file, and a message in it.
    pub schema: Option<PathBuf>,
    pub message: Option<String>,
    /// What `schema` and `message` compile to.
    #[serde(skip)]
    pub descriptor: Option<MessageDescriptor>,
    #[serde(skip)]
    pub schemas: Option<Arc<Schemas>>,
}
