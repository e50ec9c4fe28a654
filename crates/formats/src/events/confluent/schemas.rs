//! Fetching each schema once, with all that it refers to.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use prost_reflect::FileDescriptor;
use serde::Deserialize;

use super::{avro, proto};
use crate::{DecodeError, MessageError};

const MOST_CACHED: usize = 1_000;
const MOST_REFERENCES: usize = 100;

/// How a message names its schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SchemaKey {
    Id(u32),
    Guid(u128),
}

impl fmt::Display for SchemaKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Id(id) => id.fmt(f),
            Self::Guid(guid) => uuid::Uuid::from_u128(guid).fmt(f),
        }
    }
}

/// A schema as the registry's API gives it.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Registered {
    pub schema: String,
    #[serde(default)]
    pub schema_type: SchemaType,
    #[serde(default)]
    pub references: Vec<Reference>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum SchemaType {
    #[default]
    Avro,
    Protobuf,
    Json,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Reference {
    /// An Avro type's full name, or the path that a `.proto` file imports.
    pub name: String,
    pub subject: String,
    pub version: i32,
}

/// Gives `None` only if the registry itself says that there is no such schema. Any other failure
/// is an outage, with its cause.
pub trait Registry: fmt::Debug + Send + Sync {
    fn schema(&self, key: SchemaKey) -> Result<Option<Registered>, String>;
    fn reference(&self, reference: &Reference) -> Result<Option<Registered>, String>;
}

pub(super) enum Compiled {
    Json,
    Avro(Box<avro::Avro>),
    Protobuf(FileDescriptor),
}

/// A registry's schemas. They never change, so one that does not compile is remembered too.
pub struct Schemas {
    registry: Box<dyn Registry>,
    cache: Mutex<HashMap<SchemaKey, Result<Arc<Compiled>, DecodeError>>>,
}

impl fmt::Debug for Schemas {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.registry.fmt(f)
    }
}

impl Schemas {
    pub fn new(registry: impl Registry + 'static) -> Self {
        Self {
            registry: Box::new(registry),
            cache: Mutex::default(),
        }
    }

    pub(super) fn get(&self, key: SchemaKey) -> Result<Arc<Compiled>, MessageError> {
        let cache = || self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = cache().get(&key) {
            return Ok(known.clone()?);
        }
        let found = self.registry.schema(key).map_err(MessageError::Outage)?;
        let root = found.ok_or_else(|| unusable(key, "is not in the registry"))?;
        let compiled = match root.schema_type {
            SchemaType::Json => Ok(Compiled::Json),
            SchemaType::Avro => avro::Avro::parse(&root.schema, &self.imports(key, &root)?)
                .map(|schema| Compiled::Avro(schema.into()))
                .map_err(|error| error.to_string()),
            SchemaType::Protobuf => proto::compile(root.schema.clone(), self.imports(key, &root)?)
                .map(Compiled::Protobuf),
        };
        let compiled = compiled
            .map(Arc::new)
            .map_err(|why| unusable(key, &format!("cannot be compiled: {why}")));
        let mut cache = cache();
        if cache.len() == MOST_CACHED {
            cache.clear();
        }
        cache.insert(key, compiled.clone());
        Ok(compiled?)
    }

    /// The name and text of every schema that `root` needs.
    fn imports(
        &self,
        key: SchemaKey,
        root: &Registered,
    ) -> Result<Vec<(String, String)>, MessageError> {
        let (mut imports, mut wanted) = (Vec::new(), root.references.clone());
        while let Some(reference) = wanted.pop() {
            if imports.iter().any(|(name, _)| *name == reference.name) {
                continue;
            }
            if imports.len() == MOST_REFERENCES {
                let why = format!("refers to more than {MOST_REFERENCES} others");
                return Err(unusable(key, &why).into());
            }
            let found = self.registry.reference(&reference);
            let found = found.map_err(MessageError::Outage)?.ok_or_else(|| {
                let subject = &reference.subject;
                unusable(
                    key,
                    &format!("needs `{subject}`, which is not in the registry"),
                )
            })?;
            wanted.extend(found.references);
            imports.push((reference.name, found.schema));
        }
        Ok(imports)
    }
}

fn unusable(key: SchemaKey, why: &str) -> DecodeError {
    DecodeError::Schema(format!("schema {key} {why}"))
}
