use jiff::Timestamp;
use precedent_core::{
    Aspect, Asset, Case, Cited, Event, Imported, Learned, Lesson, Outcome, Problem, Reading,
    Reason, Retraction, Schema, Snapshot, Solution, State, Status, Value, Verdict,
};
use precedent_proto as pb;
use prost_types::Struct;

use super::adapted::{plan, step};
use super::upkeep::{curation, removal, replaced_by};
use crate::output::{Id, Proposal};

const LESSONS_SHOWN: usize = 100;

pub fn proposal(proposal: &Proposal) -> pb::Proposal {
    let Proposal {
        schema,
        event,
        answer,
        ..
    } = proposal;
    let cite = |cases: &[Cited]| cases.iter().map(|case| cited(schema, case)).collect();
    let explain = |reasons: &[Reason]| reasons.iter().map(|why| reason(schema, why)).collect();
    let candidates = answer.candidates.iter().map(|candidate| pb::Candidate {
        solution: Some(solution(schema, &candidate.solution)),
        confidence: candidate.confidence,
        interval: candidate.interval.map(Vec::from).unwrap_or_default(),
    });
    pb::Proposal {
        id: Id::Proposal(proposal.id).to_string(),
        r#ref: proposal.reference.clone(),
        event_id: event.id.as_deref().unwrap_or_default().into(),
        asset: asset(event.asset.as_ref()),
        time: event.time.map(timestamp),
        journal_position: proposal.position,
        status: status(answer.status).into(),
        problem: Some(problem(schema, &event.problem)),
        solution: answer.solution().map(|top| solution(schema, &top.solution)),
        confidence: answer.top().map_or(0.0, |top| top.confidence),
        candidates: candidates.collect(),
        cases: cite(&answer.cases),
        reasons: explain(&answer.reasons),
        warnings: cite(&answer.warnings),
        gaps: gaps(event),
        expected: answer.expected.iter().map(ToString::to_string).collect(),
        ask: answer
            .ask
            .as_ref()
            .map(ToString::to_string)
            .unwrap_or_default(),
        novelty: answer.novelty,
        trace: answer.trace().iter().map(step).collect(),
        withheld: answer.withheld().unwrap_or_default().into(),
        plan: answer.plan().map(plan),
        contrast: answer.contrast.as_ref().map(|contrast| pb::Contrast {
            case: Some(cited(schema, &contrast.case)),
            differences: explain(&contrast.differences),
        }),
    }
}

pub fn case(snapshot: &Snapshot, case: &Case) -> pb::Case {
    let schema = snapshot.schema();
    let (lessons, evidence) = (case.lessons(), case.evidence());
    let first = lessons.first();
    pb::Case {
        id: case.id.to_string(),
        state: state(case.state).into(),
        event: Some(occasion(
            schema,
            first.and_then(Lesson::asset),
            first.and_then(Lesson::time),
            &case.problem,
        )),
        solution: Some(solution(schema, &case.solution)),
        count: evidence.count,
        worked: evidence.worked,
        failed: evidence.failed,
        rejected: evidence.rejected,
        replaced_by: replaced_by(case.state),
        removal: removal(case.state).into(),
        pinned: case.pinned,
        inherited: snapshot.estate(case.id).weight,
        helped: case.reputation.helped,
        misled: case.reputation.misled,
        curation: case.curation.as_ref().map(|last| curation(&last.1)),
        lessons: lessons[lessons.len().saturating_sub(LESSONS_SHOWN)..]
            .iter()
            .map(lesson)
            .collect(),
    }
}

pub fn event(schema: &Schema, event: &Event) -> pb::Event {
    occasion(schema, event.asset.as_ref(), event.time, &event.problem)
}

fn occasion(
    schema: &Schema,
    of: Option<&Asset>,
    time: Option<Timestamp>,
    values: &Problem,
) -> pb::Event {
    let window = values.window.earlier().into_iter();
    pb::Event {
        asset: asset(of),
        time: time.map(timestamp),
        problem: Some(problem(schema, values)),
        window: window.map(|earlier| reading(schema, earlier)).collect(),
    }
}

pub fn reading(schema: &Schema, reading: &Reading) -> pb::Reading {
    pb::Reading {
        time: reading.time.map(timestamp),
        values: Some(object(reading.values(schema))),
    }
}

pub fn learned(schema: &Schema, learned: &Learned) -> pb::LearnedFeedback {
    let feedback = &learned.feedback;
    let proposed = feedback.proposed.as_ref();
    pb::LearnedFeedback {
        feedback_id: feedback.id.clone(),
        evaluator: feedback.evaluator.clone(),
        received: Some(timestamp(feedback.received)),
        journal_position: learned.position,
        case_id: learned.case.to_string(),
        proposal_id: proposed
            .map(|proposed| Id::Proposal(proposed.id).to_string())
            .unwrap_or_default(),
        asset: asset(feedback.event.asset.as_ref()),
        verdict: verdict(feedback.verdict).into(),
        outcome: outcome(feedback.outcome).into(),
        note: feedback.note.clone(),
        problem: Some(problem(schema, &feedback.event.problem)),
        proposed: proposed.and_then(|proposed| Some(solution(schema, proposed.solution.as_ref()?))),
        solution: Some(solution(schema, &feedback.solution)),
    }
}

pub fn import(imported: &Imported) -> pb::Import {
    pb::Import {
        journal_position: imported.position,
        source: imported.import.source.clone(),
        by: imported.import.by.clone(),
        at: Some(timestamp(imported.import.at)),
        added: imported.added() as u64,
        retraction: imported.retraction.as_deref().map(retraction),
    }
}

pub fn retraction(retraction: &Retraction) -> pb::Retraction {
    pb::Retraction {
        by: retraction.by.clone(),
        at: Some(timestamp(retraction.at)),
    }
}

pub fn status(status: Status) -> pb::Status {
    match status {
        Status::Solved => pb::Status::Solved,
        Status::Ambiguous => pb::Status::Ambiguous,
        Status::Unknown => pb::Status::Unknown,
        Status::InsufficientData => pb::Status::InsufficientData,
        Status::Withheld => pb::Status::Withheld,
    }
}

pub fn state(state: State) -> pb::CaseState {
    match state {
        State::Active => pb::CaseState::Active,
        State::Archived { .. } => pb::CaseState::Archived,
        State::Superseded { .. } => pb::CaseState::Superseded,
        State::Quarantined(_) => pb::CaseState::Quarantined,
        State::Retracted => pb::CaseState::Retracted,
    }
}

/// Named values, as a problem or a solution is sent.
pub fn object<N: ToString>(values: impl IntoIterator<Item = (N, Value)>) -> Struct {
    let fields = values
        .into_iter()
        .map(|(name, given)| (name.to_string(), value(&given)));
    Struct {
        fields: fields.collect(),
    }
}

fn lesson(lesson: &Lesson) -> pb::Lesson {
    let outcome = outcome(lesson.outcome()).into();
    match lesson {
        Lesson::Imported { import, .. } => pb::Lesson {
            at: Some(timestamp(import.at)),
            source: import.source.clone(),
            evaluator: import.by.clone(),
            outcome,
            ..pb::Lesson::default()
        },
        Lesson::Reported { feedback, .. } => pb::Lesson {
            at: Some(timestamp(feedback.received)),
            evaluator: feedback.evaluator.clone(),
            feedback_id: feedback.id.clone(),
            verdict: verdict(feedback.verdict).into(),
            outcome,
            note: feedback.note.clone(),
            ..pb::Lesson::default()
        },
    }
}

fn cited(schema: &Schema, Cited { case, similarity }: &Cited) -> pb::CitedCase {
    pb::CitedCase {
        id: case.id.to_string(),
        similarity: *similarity,
        solution: Some(solution(schema, &case.solution)),
        failed: case.evidence().failed,
        why: case.failure().unwrap_or_default().into(),
        rejected: case.evidence().rejected,
    }
}

fn reason(schema: &Schema, reason: &Reason) -> pb::Reason {
    let (aspect, description) = match reason.aspect {
        Aspect::Reading => Default::default(),
        summary => (<&str>::from(summary).into(), reason.describe(schema)),
    };
    pb::Reason {
        attribute: reason.attribute.to_string(),
        aspect,
        description,
        value: reason.value.as_ref().map(value),
        case_value: reason.case_value.as_ref().map(value),
        unit: schema.unit(&reason.attribute).unwrap_or_default().into(),
        contribution: reason.contribution,
    }
}

fn verdict(verdict: Verdict) -> pb::Verdict {
    match verdict {
        Verdict::Confirm => pb::Verdict::Confirm,
        Verdict::Correct => pb::Verdict::Correct,
        Verdict::Reject => pb::Verdict::Reject,
    }
}

pub(super) fn outcome(outcome: Option<Outcome>) -> pb::Outcome {
    match outcome {
        None => pb::Outcome::Unspecified,
        Some(Outcome::Worked) => pb::Outcome::Worked,
        Some(Outcome::Failed) => pb::Outcome::Failed,
    }
}

pub(super) fn gaps(event: &precedent_core::Event) -> Vec<pb::Gap> {
    let gaps = event.gaps.iter().map(|gap| pb::Gap {
        attribute: gap.attribute.to_string(),
        reason: <&str>::from(gap.reason).into(),
    });
    gaps.collect()
}

pub(super) fn problem(schema: &Schema, problem: &Problem) -> Struct {
    object(
        schema
            .attributes()
            .iter()
            .filter_map(|a| Some((&a.name, problem.get(a)?))),
    )
}

pub fn solution(schema: &Schema, solution: &Solution) -> Struct {
    object(
        solution
            .entries(schema)
            .map(|(field, value)| (&field.name, value.clone())),
    )
}

pub(super) fn value(value: &Value) -> prost_types::Value {
    match value {
        Value::Number(number) => (*number).into(),
        Value::Boolean(flag) => (*flag).into(),
        Value::Label(label) => label.as_str().into(),
        Value::Labels(labels) => {
            Vec::from_iter(labels.iter().map(|label| label.as_str().into())).into()
        }
        Value::Numbers(numbers) => {
            Vec::from_iter(numbers.iter().map(|&number| number.into())).into()
        }
    }
}

pub(super) fn asset(asset: Option<&Asset>) -> String {
    asset.map(ToString::to_string).unwrap_or_default()
}

pub fn timestamp(time: Timestamp) -> prost_types::Timestamp {
    // Before 1970, jiff's fraction is negative and Protobuf's is not.
    let mut timestamp = prost_types::Timestamp {
        seconds: time.as_second(),
        nanos: time.subsec_nanosecond(),
    };
    timestamp.normalize();
    timestamp
}
