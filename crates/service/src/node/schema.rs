//! Bringing the journal's schema in line with the configuration.

use std::cmp::Ordering;
use std::sync::Arc;

use precedent_core::{Entry, Label, Refusal, Schema, SchemaError, Snapshot, State};

use super::Node;
use crate::config::Config;
use crate::error::{Error, Result};

impl Node {
    pub(super) async fn reconcile_schema(&self) -> Result<()> {
        loop {
            let snapshot = &self.view().snapshot;
            let (stored, revision) = (snapshot.schema(), self.config.revision);
            if self.is_replica() && revision < stored.revision {
                tracing::warn!(
                    revision = stored.revision,
                    "following the journal's schema, which is newer than the configuration's"
                );
                return Ok(());
            }
            let schema = evolve(snapshot, &self.config)?;
            match revision.cmp(&stored.revision) {
                _ if schema == **stored => return Ok(()),
                Ordering::Equal if self.is_replica() => return Err(Error::SchemaDrift(revision)),
                _ => {}
            }
            let (added, dropped) = (only_in(&schema, stored), only_in(stored, &schema));
            let (based_on, schema) = (snapshot.position(), Arc::new(schema));
            match self.append(Entry::Schema { based_on, schema }).await {
                // Another replica has just changed it, perhaps in the same way.
                Err(Error::Refused(Refusal::Outdated)) => continue,
                appended => appended?,
            };
            tracing::info!("the configuration has changed the schema");
            if !added.is_empty() && !dropped.is_empty() {
                tracing::warn!(
                    ?added,
                    ?dropped,
                    "old cases have no values for what is added; to rename, remove it and use `was`"
                );
            }
            return Ok(());
        }
    }
}

fn evolve(snapshot: &Snapshot, config: &Config) -> Result<Schema, SchemaError> {
    let (mut stored, declared) = (Schema::clone(snapshot.schema()), config.schema()?);
    for (old, new) in config.renames() {
        stored.rename(&old, &new)?;
    }
    let mut cases = snapshot
        .cases()
        .filter(|case| case.state != State::Retracted)
        .peekable();
    if cases.peek().is_some() {
        let next = stored.evolve(&declared)?;
        if !cases.any(|case| case.solution.get(next.diagnosis()).is_some()) {
            let (stored, declared) = (
                stored.diagnosis().name.clone(),
                next.diagnosis().name.clone(),
            );
            return Err(SchemaError::Diagnosis { stored, declared });
        }
        return Ok(next);
    }
    // Without cases, anything may change. Slots still stay apart, for the proposals already issued.
    stored.window = declared.window;
    loop {
        match stored.evolve(&declared) {
            Err(SchemaError::Retyped(name)) => {
                stored.rename(
                    &name,
                    &Label::new(&format!("{name} until entry {}", snapshot.position())),
                )?;
            }
            evolved => return evolved,
        }
    }
}

/// The names of the attributes whose slots `other` does not use.
fn only_in(schema: &Schema, other: &Schema) -> Vec<Label> {
    let slot = |a: &precedent_core::Attribute| (a.kind.is_label(), a.slot());
    let own = schema
        .attributes()
        .iter()
        .filter(|a| other.attributes().iter().all(|b| slot(a) != slot(b)));
    own.map(|attribute| attribute.name.clone()).collect()
}
