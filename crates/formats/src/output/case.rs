use std::io::{self, Write};

use precedent_core::{Case, Learned, Lesson, Reading, Schema};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::values::{Each, Id, Named, Scalar, members};

/// Writes a case in the form that `import` reads back whole.
pub fn write_case(schema: &Schema, case: &Case, writer: impl Write) -> io::Result<()> {
    Ok(serde_json::to_writer(writer, &Named(schema, case))?)
}

pub fn write_learned(schema: &Schema, learned: &Learned, writer: impl Write) -> io::Result<()> {
    Ok(serde_json::to_writer(writer, &Named(schema, learned))?)
}

impl Serialize for Named<'_, Case> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let &Self(schema, case) = self;
        let (first, evidence, window) = (
            case.lessons().first(),
            case.evidence(),
            &case.problem.window,
        );
        let earlier = window.earlier();
        let mut map = serializer.serialize_map(None)?;
        members! { map;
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
        map.end()
    }
}

impl Serialize for Named<'_, Reading> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Values<'a>(&'a Schema, &'a Reading);
        impl Serialize for Values<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map(
                    self.1
                        .values(self.0)
                        .map(|(name, value)| (name, Scalar(value))),
                )
            }
        }
        let mut map = serializer.serialize_map(None)?;
        members! { map;
            "time" if_some: self.1.time,
            "values": Values(self.0, self.1),
        }
        map.end()
    }
}

impl Serialize for Named<'_, Learned> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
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
        let mut map = serializer.serialize_map(None)?;
        members! { map;
            "feedback_id": feedback.id,
            "evaluator": feedback.evaluator,
            "received": feedback.received,
            "journal_position": position,
            "case_id": Id::Case(*case),
            "proposal_id": proposed.map(|proposed| Id::Proposal(proposed.id)),
            "asset": feedback.event.asset,
            "verdict": feedback.verdict,
            "outcome": feedback.outcome,
            "note": feedback.note,
            "problem": Named(schema, &feedback.event.problem),
            "proposed": proposed.and_then(|proposed| Some(Named(schema, proposed.solution.as_ref()?))),
            "solution": Named(schema, &feedback.solution),
        }
        map.end()
    }
}
