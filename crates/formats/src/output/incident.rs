use std::io::{self, Write};

use precedent_core::Schema;
use precedent_core::assets::Incident;

use super::json::{Json, Result, object};
use super::values::{Id, Named};

pub fn write_incident(schema: &Schema, incident: &Incident, writer: impl Write) -> io::Result<()> {
    Named(schema, incident).write_to(writer)
}

impl Json for Named<'_, Incident> {
    fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        let &Self(schema, incident) = self;
        let finding = &incident.finding;
        object! { out;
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
    }
}
