//! What maintenance and operators do with cases.

use precedent_core::maintain::{Effect, Quality, Removal};
use precedent_core::{Act, Curation, Move, State};
use precedent_proto as pb;

use super::write::timestamp;

pub fn movement(step: &Move) -> pb::Move {
    pb::Move {
        case_id: step.case.to_string(),
        removal: removal(step.to.into()).into(),
        replaced_by: replaced_by(step.to.into()),
    }
}

pub fn effect(effect: Effect) -> pb::Effect {
    let quality = |quality: Quality| pb::Quality {
        error: quality.error,
        macro_f1: quality.macro_f1,
        solved: quality.solved,
        unknown: quality.unknown,
    };
    pb::Effect {
        held_out: effect.held_out as u64,
        before: Some(quality(effect.before)),
        after: Some(quality(effect.after)),
    }
}

pub(super) fn removal(state: State) -> pb::Removal {
    match Removal::of(state) {
        None => pb::Removal::Unspecified,
        Some(Removal::Redundant) => pb::Removal::Redundant,
        Some(Removal::Noise) => pb::Removal::Noise,
        Some(Removal::Stale) => pb::Removal::Stale,
        Some(Removal::Misleading) => pb::Removal::Misleading,
    }
}

pub(super) fn replaced_by(state: State) -> String {
    let other = match state {
        State::Archived { cover: other, .. } | State::Superseded { by: other } => Some(other),
        State::Quarantined(why) => why.witness(),
        State::Active | State::Retracted => None,
    };
    other.map(|other| other.to_string()).unwrap_or_default()
}

pub(super) fn curation(curation: &Curation) -> pb::Curation {
    let act = match curation.act {
        Act::Pin => pb::Act::Pin,
        Act::Unpin => pb::Act::Unpin,
        Act::Restore => pb::Act::Restore,
    };
    pb::Curation {
        act: act.into(),
        by: curation.by.clone(),
        at: Some(timestamp(curation.at)),
    }
}
