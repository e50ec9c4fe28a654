//! Incidents, and reports on an asset and a range of time.

use jiff::Timestamp;
use precedent_core::assets::{Incident, Period, Stage, WorkOrder};
use precedent_core::{Learned, Schema};
use precedent_proto as pb;

use super::BadField;
use super::write::{outcome, solution, status, timestamp};
use crate::output::Id;
use crate::{Raw, scalar};

pub fn incident(schema: &Schema, incident: &Incident) -> pb::Incident {
    let finding = &incident.finding;
    let change = match incident.stage {
        Stage::Suspected => pb::IncidentChange::Unspecified,
        Stage::Opened => pb::IncidentChange::Opened,
        Stage::Changed => pb::IncidentChange::Changed,
        Stage::Closed => pb::IncidentChange::Closed,
    };
    pb::Incident {
        id: Id::Proposal(incident.id).to_string(),
        asset: incident.asset.to_string(),
        change: change.into(),
        open: incident.is_open(),
        status: status(finding.status).into(),
        solution: finding.solution.as_ref().map(|all| solution(schema, all)),
        confidence: finding.confidence,
        proposal_id: Id::Proposal(finding.proposal).to_string(),
        r#ref: finding.reference.clone(),
        proposals: incident.proposals,
        first: incident.first.map(timestamp),
        last: incident.last.map(timestamp),
        closed_because: incident.closure.map_or("", <&str>::from).into(),
        reviewed: false,
    }
}

pub fn receipt(learned: &Learned) -> pb::Receipt {
    let feedback = &learned.feedback;
    let proposal = feedback.proposed.as_ref().map(|proposed| proposed.id);
    pb::Receipt {
        feedback_id: feedback.id.clone(),
        case_id: learned.case.to_string(),
        journal_position: learned.position,
        proposal_id: proposal.map_or(String::new(), |id| Id::Proposal(id).to_string()),
        event_time: feedback.event.time.map(timestamp),
    }
}

pub fn read_period(period: &pb::Period) -> Result<Period, BadField> {
    let bad = |field, cause: &str| BadField::new(field, cause).within("period");
    let time = |field, time: Option<prost_types::Timestamp>| {
        let time = time.ok_or_else(|| bad(field, "is needed"))?;
        Timestamp::new(time.seconds, time.nanos).map_err(|_| bad(field, "is not a valid time"))
    };
    let asset = scalar::asset(Raw::Text(&period.asset));
    let asset = asset.map_err(|why| bad("asset", &why.to_string()))?;
    let period = Period {
        asset: asset.ok_or_else(|| bad("asset", "is needed"))?,
        from: time("from", period.from)?,
        to: time("to", period.to)?,
    };
    match period.from <= period.to {
        true => Ok(period),
        false => Err(bad("from", "is later than `to`")),
    }
}

pub fn period(period: &Period) -> pb::Period {
    pb::Period {
        asset: period.asset.to_string(),
        from: Some(timestamp(period.from)),
        to: Some(timestamp(period.to)),
    }
}

/// The report that an order makes. It depends on no setting, so it is the same in every export.
pub fn report(schema: &Schema, order: &WorkOrder) -> pb::Feedback {
    let numberless = || format!("{} {}", order.asset, order.reported);
    pb::Feedback {
        id: order.id.clone().unwrap_or_else(numberless),
        period: Some(period(&order.period(std::time::Duration::ZERO))),
        solution: Some(solution(schema, &order.solution)),
        outcome: outcome(order.outcome).into(),
        note: order.note.clone(),
        ..pb::Feedback::default()
    }
}
