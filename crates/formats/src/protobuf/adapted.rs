//! The trace and the plan of a proposal, as messages.

use std::sync::Arc;

use precedent_core::adaptation::Step;
use precedent_core::plan::{Plan, Question};
use precedent_core::revise::Proposed;
use precedent_core::{Schema, Status};
use precedent_proto as pb;

use super::write::{solution, value};
use crate::output::Id;

/// A proposal whose plan has been continued.
pub struct Composed {
    pub reference: String,
    pub schema: Arc<Schema>,
    pub proposed: Proposed,
    pub plan: Plan,
}

pub fn composed(composed: &Composed) -> pb::ComposeResponse {
    let proposed = &composed.proposed;
    let offered = (proposed.solution.as_ref()).filter(|_| proposed.status == Status::Solved);
    pb::ComposeResponse {
        id: Id::Proposal(proposed.id).to_string(),
        r#ref: composed.reference.clone(),
        solution: offered.map(|offered| solution(&composed.schema, offered)),
        plan: Some(plan(&composed.plan)),
    }
}

pub(super) fn step(step: &Step) -> pb::TraceStep {
    let change = step.change.as_ref();
    pb::TraceStep {
        action: <&str>::from(step.action).into(),
        rule: text(step.rule.as_ref()),
        case: text(step.case),
        field: text(change.map(|change| &change.field)),
        before: change.and_then(|change| change.before.as_ref()).map(value),
        after: change.and_then(|change| change.after.as_ref()).map(value),
        note: text(step.note.as_ref()),
    }
}

pub(super) fn plan(plan: &Plan) -> pb::Plan {
    let pieces = plan.pieces.iter().map(|piece| pb::PlanPiece {
        name: piece.name.to_string(),
        content: piece.content.clone(),
        depth: piece.depth as u32,
        via: <&str>::from(piece.via).into(),
    });
    pb::Plan {
        finished: plan.is_finished(),
        pieces: pieces.collect(),
        questions: plan.questions.iter().map(question).collect(),
        answered: plan.answered.iter().map(question).collect(),
    }
}

fn question(question: &Question) -> pb::PlanQuestion {
    let options = question.options.iter().map(|option| pb::PlanOption {
        name: option.name.to_string(),
        content: text(option.content.as_ref()),
    });
    let answer = question.answer.as_ref();
    let choices = answer.into_iter().flat_map(|(choices, _)| choices);
    pb::PlanQuestion {
        name: question.name.to_string(),
        text: question.text.clone(),
        piece: text(question.piece.as_ref()),
        options: options.collect(),
        multiple: question.multiple,
        choices: choices.map(ToString::to_string).collect(),
        by: text(answer.map(|(_, by)| <&str>::from(by))),
    }
}

fn text(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}
