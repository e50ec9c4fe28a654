//! Views of a whole case base.

use precedent_core::evaluate::insight::{Agreement, Diagnosis};
use precedent_core::maintain::{Past, Removal};
use precedent_core::{Case, Label, Lesson, Schema};
use precedent_proto as pb;

use super::write::{asset, solution, timestamp, value};

const MOST_MIXUPS: usize = 1_000;

pub fn agreement(agreement: &Agreement) -> pb::GetAgreementResponse {
    let periods = agreement
        .periods
        .iter()
        .map(|(&seconds, period)| pb::AgreementPeriod {
            start: Some(prost_types::Timestamp { seconds, nanos: 0 }),
            judged: period.judged as u64,
            agreed: period.agreed as u64,
            unsolved: period.unsolved as u64,
            mean_error: period.mean_error(),
        });
    let name = |label: Option<&Label>| label.map(Label::to_string).unwrap_or_default();
    let confusion = agreement
        .confusion
        .iter()
        .map(|&(mixup, reports)| pb::Mixup {
            proposed: name(mixup.proposed),
            reported: name(mixup.reported),
            reports: reports as u64,
        });
    pb::GetAgreementResponse {
        periods: periods.collect(),
        period_seconds: agreement.period_seconds as u32,
        confusion: confusion.take(MOST_MIXUPS).collect(),
    }
}

pub fn diagnosis(schema: &Schema, diagnosis: &Diagnosis) -> pb::Diagnosis {
    let solutions = diagnosis.solutions.iter();
    pb::Diagnosis {
        name: diagnosis.name.to_string(),
        cases: diagnosis.cases as u64,
        solutions: solutions.map(|known| solution(schema, known)).collect(),
    }
}

pub fn failure(case: &Case) -> pb::RemedyFailure {
    pb::RemedyFailure {
        case_id: case.id.to_string(),
        asset: asset(case.lessons().last().and_then(Lesson::asset)),
        failed: case.evidence().failed,
        why: case.failure().unwrap_or_default().into(),
    }
}

pub fn spot(schema: &Schema, case: &Case, [x, y]: [f32; 2]) -> pb::Spot {
    pb::Spot {
        case_id: case.id.to_string(),
        x,
        y,
        diagnosis: case.solution.get(schema.diagnosis()).map(value),
    }
}

pub fn pass(pass: &Past) -> pb::Pass {
    let removed = |why| pass.tally.removed(why) as u64;
    pb::Pass {
        journal_position: pass.position,
        at: Some(timestamp(pass.at)),
        archived: removed(Removal::Redundant),
        quarantined: removed(Removal::Noise)
            + removed(Removal::Stale)
            + removed(Removal::Misleading),
        restored: pass.tally.restored as u64,
        active_after: pass.active as u64,
    }
}
