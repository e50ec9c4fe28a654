//! The trace and the plan of a proposal, as JSON.

use precedent_core::adaptation::Step;
use precedent_core::plan::{Choice, Placed, Plan, Question};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::values::{Each, Id, Scalar, members};

/// A view of something that reads the same under any schema.
pub struct Shown<'a, T: ?Sized>(pub &'a T);

impl<T> Serialize for Shown<'_, [T]>
where
    for<'a> Shown<'a, T>: Serialize,
{
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Each(self.0.iter().map(Shown)).serialize(serializer)
    }
}

impl Serialize for Shown<'_, Step> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (step, mut map) = (self.0, serializer.serialize_map(None)?);
        let change = step.change.as_ref();
        members! { map;
            "action": <&str>::from(step.action),
            "rule" if_some: &step.rule,
            "case" if_some: step.case.map(Id::Case),
            "field" if_some: change.map(|change| &change.field),
            "before" if_some: change.and_then(|change| change.before.as_ref()).map(Scalar),
            "after" if_some: change.and_then(|change| change.after.as_ref()).map(Scalar),
            "note" if_some: &step.note,
        }
        map.end()
    }
}

impl Serialize for Shown<'_, Plan> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (plan, mut map) = (self.0, serializer.serialize_map(None)?);
        members! { map;
            "finished": plan.is_finished(),
            "pieces": Shown(&plan.pieces[..]),
            "questions": Shown(&plan.questions[..]),
            "answered": Shown(&plan.answered[..]),
        }
        map.end()
    }
}

impl Serialize for Shown<'_, Placed> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (piece, mut map) = (self.0, serializer.serialize_map(None)?);
        members! { map;
            "name": piece.name,
            "content": piece.content,
            "depth": piece.depth,
            "via": <&str>::from(piece.via),
        }
        map.end()
    }
}

impl Serialize for Shown<'_, Question> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (question, mut map) = (self.0, serializer.serialize_map(None)?);
        let answer = question.answer.as_ref();
        members! { map;
            "name": question.name,
            "text": question.text,
            "piece" if_some: &question.piece,
            "options": Shown(&question.options[..]),
            "multiple": question.multiple,
            "choices" if_some: answer.map(|(choices, _)| choices),
            "by" if_some: answer.map(|(_, by)| <&str>::from(by)),
        }
        map.end()
    }
}

impl Serialize for Shown<'_, Choice> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        members! { map; "name": self.0.name, "content" if_some: &self.0.content }
        map.end()
    }
}
