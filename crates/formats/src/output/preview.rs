use std::io::{self, Write};

use precedent_core::{Event, Label, Schema};

use super::json::{Json, Result, object};
use super::values::Named;

/// An event as it was read, before any reasoning.
pub struct Preview<'a> {
    pub schema: &'a Schema,
    /// Such as `line 3`.
    pub origin: &'a str,
    pub event: &'a Event,
}

impl Preview<'_> {
    pub fn write_json(&self, writer: impl Write) -> io::Result<()> {
        self.write_to(writer)
    }

    /// The attributes that were not sent at all.
    pub fn absent(&self) -> Vec<&Label> {
        let Event { problem, gaps, .. } = self.event;
        let missing = self.schema.attributes().iter().filter(|a| !problem.has(a));
        let names = missing.map(|attribute| &attribute.name);
        names
            .filter(|&name| gaps.iter().all(|gap| gap.attribute != *name))
            .collect()
    }
}

impl Json for Preview<'_> {
    fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        let (event, absent) = (self.event, self.absent());
        object! { out;
            "origin": self.origin,
            "event_id" if_some: &event.id,
            "asset": event.asset,
            "time": event.time,
            "problem": Named(self.schema, &event.problem),
            "gaps" if_some: (!event.gaps.is_empty()).then_some(&event.gaps),
            "absent" if_some: (!absent.is_empty()).then_some(&absent),
        }
    }
}
