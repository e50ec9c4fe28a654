//! Adding, deleting, replacing and reordering the steps of a procedure.

use unicase::UniCase;

use super::draft::{Draft, Unfit};
use super::words::splits_word;
use super::{Action, Compiler, Rule, Step};
use crate::expression::{Scope, Template};
use crate::{Field, Label, Value};

pub(super) enum Edit {
    Add(Template, Option<Place>),
    Delete(Opening),
    Replace(Opening, Template),
    Move(Opening, Place),
}

/// Names steps by their first words, since their ends often name an asset or a part.
pub(super) struct Opening(String);

pub(super) enum Place {
    Before(Opening),
    After(Opening),
}

impl Opening {
    fn new(text: &str) -> Self {
        Self(UniCase::new(text.trim()).to_folded_case())
    }

    fn names(&self, step: &Label) -> bool {
        let Self(step) = Self::new(step.as_str());
        step.strip_prefix(&self.0)
            .is_some_and(|rest| !splits_word(&self.0, rest))
    }
}

impl Place {
    /// Before the first step that is named or after the last. `None` if there is no such step.
    fn among(&self, steps: &[Label]) -> Option<usize> {
        match self {
            Self::Before(opening) => steps.iter().position(|step| opening.names(step)),
            Self::After(opening) => Some(steps.iter().rposition(|step| opening.names(step))? + 1),
        }
    }
}

impl Edit {
    pub fn compile(compiler: &mut Compiler, rule: &Rule) -> Option<Self> {
        let mut opening = |key, text: &Option<String>| {
            let opening = Opening::new(text.as_ref()?);
            compiler.need(
                !opening.0.is_empty(),
                key,
                "needs the first words of a step",
            );
            Some(opening)
        };
        let before = opening("before", &rule.before).map(Place::Before);
        let after = opening("after", &rule.after).map(Place::After);
        let deleted = opening("delete", &rule.delete);
        let replaced = opening("replace", &rule.replace);
        let moved = opening("move", &rule.r#move);
        compiler.need(
            before.is_none() || after.is_none(),
            "after",
            "cannot go with `before`; remove one",
        );
        let place = before.or(after);
        if let Some(added) = &rule.add {
            Some(Self::Add(
                compiler.template("add", added, Scope::RULE)?,
                place,
            ))
        } else if let Some(replaced) = replaced {
            let with = compiler.take(
                "with",
                rule.with.as_ref().ok_or("is needed; give the new step"),
            )?;
            Some(Self::Replace(
                replaced,
                compiler.template("with", with, Scope::RULE)?,
            ))
        } else if let Some(moved) = moved {
            Some(Self::Move(
                moved,
                compiler.take("move", place.ok_or("needs `before` or `after`"))?,
            ))
        } else {
            deleted.map(Self::Delete)
        }
    }

    pub fn action(&self) -> Action {
        match self {
            Self::Add(..) => Action::Add,
            Self::Delete(_) => Action::Delete,
            Self::Replace(..) => Action::Replace,
            Self::Move(..) => Action::Reorder,
        }
    }

    /// Each edit changes nothing the second time, since an adapted solution may become a case.
    pub fn apply(&self, draft: &mut Draft, field: &Field, step: Step) -> Result<(), Unfit> {
        let Some(Value::Labels(steps)) = draft.solution.get(field) else {
            return Ok(());
        };
        let mut steps = steps.to_vec();
        let fill =
            |template: &Template| template.fill(&draft.facts()).map(|text| Label::new(&text));
        match self {
            Self::Add(template, place) => {
                let added = fill(template)?;
                let end = match place {
                    Some(Place::Before(_)) => 0,
                    _ => steps.len(),
                };
                if !steps.contains(&added) {
                    let at = place.as_ref().and_then(|place| place.among(&steps));
                    steps.insert(at.unwrap_or(end), added);
                }
            }
            Self::Delete(opening) => steps.retain(|step| !opening.names(step)),
            Self::Replace(opening, template) => {
                for step in steps.iter_mut().filter(|step| opening.names(step)) {
                    *step = fill(template)?;
                }
            }
            Self::Move(opening, place) => {
                let moved: Vec<Label> = steps.extract_if(.., |step| opening.names(step)).collect();
                let Some(at) = place.among(&steps) else {
                    return Ok(());
                };
                steps.splice(at..at, moved);
            }
        }
        draft.put(field, Value::Labels(steps.into()), step)
    }
}
