use std::io::{self, Write};

use precedent_core::{Case, Learned, Lesson, Reading, Schema};

use super::json::{Each, Entries, Json, Result, object};
use super::values::{Id, Named, Scalar};

/// Writes a case in the form that `import` reads back whole.
pub fn write_case(schema: &Schema, case: &Case, writer: impl Write) -> io::Result<()> {
    Named(schema, case).write_to(writer)
}

pub fn write_learned(schema: &Schema, learned: &Learned, writer: impl Write) -> io::Result<()> {
    Named(schema, learned).write_to(writer)
}

impl Json for Named<'_, Case> {
    fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        let &Self(schema, case) = self;
        let (first, evidence, window) = (
            case.lessons().first(),
            case.evidence(),
            &case.problem.window,
        );
        let earlier = window.earlier();
        object! { out;
            "id": Id::Case(case.id),
            "asset" if_some: first.and_then(Lesson::asset),
            "time" if_some: first.and_then(Lesson::time),
            "problem": Named(schema, &case.problem),
            "solution": Named(schema, &case.solution),
            "count": evidence.count,
            "worked": evidence.worked,
            "failed": evidence.failed,
            "why" if_some: case.failure(),
            "rejected" if_some: evidence.rejected.then_some(true),
            "window" if_some: (!window.is_empty()).then(|| Each(earlier.iter().map(|&reading| Named(schema, reading)))),
        }
    }
}

impl Json for Named<'_, Reading> {
    fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        let values = self
            .1
            .values(self.0)
            .map(|(name, value)| (name, Scalar(value)));
        object! { out;
            "time" if_some: self.1.time,
            "values": Entries(values),
        }
    }
}

impl Json for Named<'_, Learned> {
    fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        let &Self(
            schema,
            Learned {
                feedback,
                position,
                case,
                ..
            },
        ) = self;
        let proposed = feedback.proposed.as_ref();
        object! { out;
            "feedback_id": feedback.id,
            "evaluator": feedback.evaluator,
            "received": feedback.received,
            "journal_position": position,
            "case_id": Id::Case(*case),
            "proposal_id" or_null: proposed.map(|proposed| Id::Proposal(proposed.id)),
            "asset": feedback.event.asset,
            "verdict": feedback.verdict,
            "outcome": feedback.outcome,
            "note": feedback.note,
            "problem": Named(schema, &feedback.event.problem),
            "proposed" or_null: proposed.and_then(|proposed| Some(Named(schema, proposed.solution.as_ref()?))),
            "solution": Named(schema, &feedback.solution),
        }
    }
}
