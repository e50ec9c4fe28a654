//! Reinstantiation: the names of the case's equipment become those of the event's.

use std::cmp::Reverse;

use super::Compiler;
use super::draft::Unfit;
use super::words::splits_word;
use crate::expression::{ExpressionError, Undecided};
use crate::{Attribute, Case, Event, Field, Kind, Label, Lesson, Solution, Value};

pub(super) struct Renaming {
    asset: bool,
    attributes: Vec<Attribute>,
    fields: Vec<Field>,
}

/// A role, such as the asset, with who filled it in the case and who does now.
struct Role<'a> {
    name: &'a str,
    old: &'a str,
    new: Option<&'a str>,
}

impl Renaming {
    pub fn compile(compiler: &mut Compiler, names: &[Label], fields: Vec<Field>) -> Option<Self> {
        const KEY: &str = "reinstantiate";
        compiler.need(!names.is_empty(), KEY, "needs names, such as [\"asset\"]");
        let (asset, mut attributes) = (Label::new("asset"), Vec::new());
        for name in names.iter().filter(|name| **name != asset) {
            let attribute = compiler.take(
                KEY,
                ExpressionError::attribute(compiler.schema, name.as_str()),
            )?;
            compiler.need(
                attribute.kind == Kind::Category,
                KEY,
                format!("`{name}` is not a category"),
            );
            attributes.push(attribute.clone());
        }
        Some(Self {
            asset: names.contains(&asset),
            attributes,
            fields,
        })
    }

    /// The value of each field of a solution from `case`, in the event's names.
    pub fn of(
        &self,
        solution: &Solution,
        case: &Case,
        event: &Event,
    ) -> Result<Vec<(&Field, Value)>, Unfit> {
        let asset = case.lessons().iter().find_map(Lesson::asset);
        let asset = asset.filter(|_| self.asset).map(|old| Role {
            name: "asset",
            old,
            new: event.asset.as_deref(),
        });
        let others = self.attributes.iter().filter_map(|attribute| {
            Some(Role {
                name: attribute.name.as_str(),
                old: case.problem.label(attribute)?.as_str(),
                new: event.problem.label(attribute).map(Label::as_str),
            })
        });
        let mut roles: Vec<Role> = asset.into_iter().chain(others).collect();
        roles.retain(|role| !role.old.is_empty());
        // A motor `P-1-M` is not the pump `P-1` and a suffix.
        roles.sort_by_key(|role| Reverse(role.old.len()));

        let mut renamed = Vec::new();
        for field in &self.fields {
            let value = match solution.get(field) {
                Some(Value::Label(text)) => Value::Label(rename(text, &roles)?),
                Some(Value::Labels(steps)) => {
                    let steps = steps.iter().map(|step| rename(step, &roles));
                    Value::Labels(steps.collect::<Result<_, _>>()?)
                }
                _ => continue,
            };
            renamed.push((field, value));
        }
        Ok(renamed)
    }
}

/// Replaces whole words in one pass, so that two names can change places. A name without a
/// successor is an error, since it would send someone to the wrong machine.
fn rename(text: &Label, roles: &[Role]) -> Result<Label, Undecided> {
    let text = text.as_str();
    let (mut renamed, mut rest) = (String::new(), text);
    while let Some(next) = rest.chars().next() {
        let before = &text[..text.len() - rest.len()];
        let after = |role: &Role| {
            let (start, after) = rest.split_at_checked(role.old.len())?;
            let is_whole = || !splits_word(before, start) && !splits_word(start, after);
            (unicase::eq(start, role.old) && is_whole()).then_some(after)
        };
        if let Some((role, after)) = roles.iter().find_map(|role| Some((role, after(role)?))) {
            renamed += role
                .new
                .ok_or_else(|| Undecided::Missing(role.name.into()))?;
            rest = after;
        } else {
            renamed.push(next);
            rest = &rest[next.len_utf8()..];
        }
    }
    Ok(Label::new(&renamed))
}
