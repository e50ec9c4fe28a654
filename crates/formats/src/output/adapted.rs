//! The trace and the plan of a proposal, as JSON.

use precedent_core::adaptation::Step;
use precedent_core::plan::{Choice, Placed, Plan, Question};

use super::json::{Each, Json, Result, object};
use super::values::{Id, Scalar};

/// A view of something that reads the same under any schema.
pub struct Shown<'a, T: ?Sized>(pub &'a T);

impl<T> Json for Shown<'_, [T]>
where
    for<'a> Shown<'a, T>: Json,
{
    fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        Each(self.0.iter().map(Shown)).write(out)
    }
}

impl Json for Shown<'_, Step> {
    fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        let step = self.0;
        let change = step.change.as_ref();
        object! { out;
            "action": <&str>::from(step.action),
            "rule" if_some: &step.rule,
            "case" if_some: step.case.map(Id::Case),
            "field" if_some: change.map(|change| &change.field),
            "before" if_some: change.and_then(|change| change.before.as_ref()).map(Scalar),
            "after" if_some: change.and_then(|change| change.after.as_ref()).map(Scalar),
            "note" if_some: &step.note,
        }
    }
}

impl Json for Shown<'_, Plan> {
    fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        let plan = self.0;
        object! { out;
            "finished": plan.is_finished(),
            "pieces": Shown(&plan.pieces[..]),
            "questions": Shown(&plan.questions[..]),
            "answered": Shown(&plan.answered[..]),
        }
    }
}

impl Json for Shown<'_, Placed> {
    fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        let piece = self.0;
        object! { out;
            "name": piece.name,
            "content": piece.content,
            "depth": piece.depth,
            "via": <&str>::from(piece.via),
        }
    }
}

impl Json for Shown<'_, Question> {
    fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        let question = self.0;
        let answer = question.answer.as_ref();
        object! { out;
            "name": question.name,
            "text": question.text,
            "piece" if_some: &question.piece,
            "options": Shown(&question.options[..]),
            "multiple": question.multiple,
            "choices" if_some: answer.map(|(choices, _)| choices),
            "by" if_some: answer.map(|(_, by)| <&str>::from(by)),
        }
    }
}

impl Json for Shown<'_, Choice> {
    fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        object! { out; "name": self.0.name, "content" if_some: &self.0.content }
    }
}
