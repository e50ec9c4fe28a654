use std::io::{self, Write};

use precedent_core::Schema;
use precedent_core::assets::Incident;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::values::{Id, Named, members};

pub fn write_incident(schema: &Schema, incident: &Incident, writer: impl Write) -> io::Result<()> {
    Ok(serde_json::to_writer(writer, &Named(schema, incident))?)
}

impl Serialize for Named<'_, Incident> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let &Self(schema, incident) = self;
        let finding = &incident.finding;
        let mut map = serializer.serialize_map(None)?;
        members! { map;
            "id": Id::Proposal(incident.id),
            "asset": incident.asset,
            "change": <&str>::from(incident.stage),
            "open": incident.is_open(),
            "status": finding.status,
            "solution" if_some: finding.solution.as_ref().map(|solution| Named(schema, solution)),
            "confidence": finding.confidence,
            "proposal_id": Id::Proposal(finding.proposal),
            "ref": finding.reference,
            "proposals": incident.proposals,
            "first": incident.first,
            "last": incident.last,
            "closed_because" if_some: incident.closure.map(<&str>::from),
        }
        map.end()
    }
}
