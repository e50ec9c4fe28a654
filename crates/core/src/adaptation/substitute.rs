//! Substituting one part of a solution: from a table, a taxonomy or another case.

use std::collections::BTreeMap;
use std::iter::{once, once_with};
use std::sync::Arc;

use super::draft::{Draft, Unfit};
use super::{Compiler, Rule, Step, Workshop};
use crate::expression::{Condition, Expression, ExpressionError, Facts, Scope, Undecided};
use crate::measure::Taxonomy;
use crate::{Field, Label, Value};

pub(super) enum Substitution {
    Table(BTreeMap<Label, Label>, Option<Expression>),
    Taxonomy(Arc<Taxonomy>, Condition),
    Case(Condition),
}

impl Substitution {
    pub fn compile(compiler: &mut Compiler, rule: &Rule) -> Option<Self> {
        if let Some(table) = &rule.table {
            compiler.need(
                !table.is_empty(),
                "table",
                "needs entries, such as { acid = \"FKM\" }",
            );
            let by =
                (rule.by.as_ref()).map(|by| Expression::scalar(by, compiler.schema, Scope::RULE));
            Some(Self::Table(
                table.clone(),
                compiler.take("by", by.transpose())?,
            ))
        } else if let Some(name) = &rule.taxonomy {
            let needed = "is needed; say when a `part` will do";
            compiler.need(rule.suitable.is_some(), "suitable", needed);
            let suitable = compiler.condition("suitable", rule.suitable.as_deref(), Scope::PART);
            let unknown = ExpressionError::unknown(name.as_str(), "declared in `[taxonomies]`", []);
            let taxonomy = compiler.knowledge.taxonomies.get(name).ok_or(unknown);
            Some(Self::Taxonomy(
                compiler.take("taxonomy", taxonomy)?.clone(),
                suitable?,
            ))
        } else {
            compiler
                .condition("from_case", rule.from_case.as_deref(), Scope::RULE)
                .map(Self::Case)
        }
    }

    pub fn apply(
        &self,
        workshop: &Workshop,
        draft: &mut Draft,
        field: &Field,
        step: Step,
    ) -> Result<(), Unfit> {
        let (Some(present), facts) = (draft.solution.get(field), draft.facts()) else {
            return Ok(());
        };
        let name = |value: &Value| Label::new(&value.to_string());
        match self {
            Self::Table(table, by) => {
                let key = match by {
                    Some(by) => name(&by.value(&facts)?),
                    None => name(present),
                };
                match table.get(&key) {
                    Some(part) => draft.put(field, Value::Label(part.clone()), step),
                    None => Ok(()),
                }
            }
            Self::Taxonomy(taxonomy, suitable) => {
                let present = name(present);
                let relatives = once_with(|| taxonomy.relatives(&present)).flatten();
                for part in once(&present).chain(relatives) {
                    if suitable.holds_of(&Facts {
                        part: Some(part),
                        ..facts
                    })? {
                        return draft.put(field, Value::Label(part.clone()), step);
                    }
                }
                Err(Unfit::NoRelative(present))
            }
            Self::Case(qualifies) => {
                let mut why = Unfit::NoDonor(field.name.clone());
                let sound = workshop.wider().iter().map(|precedent| precedent.case);
                for donor in once(draft.case).chain(sound.filter(|case| !case.evidence().warns())) {
                    let Some(part) = donor.solution.get(field) else {
                        continue;
                    };
                    match qualifies.holds_of(&Facts {
                        case: Some(donor),
                        ..facts
                    }) {
                        Ok(true) if donor.id == draft.case.id => return Ok(()),
                        Ok(true) => {
                            let part = workshop
                                .reinstantiated(donor)?
                                .get(field)
                                .unwrap_or(part)
                                .clone();
                            return draft.put(field, part, step.citing(donor));
                        }
                        Ok(false) => {}
                        Err(missing @ Undecided::Missing(_)) => why = missing.into(),
                        Err(failed) => return Err(failed.into()),
                    }
                }
                Err(why)
            }
        }
    }
}
