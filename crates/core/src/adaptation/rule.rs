//! One adaptation rule, compiled.

use super::draft::{Draft, Unfit};
use super::pairs::Learner;
use super::rename::Renaming;
use super::steps::Edit;
use super::substitute::Substitution;
use super::{Action, Compiler, Rule, Step, Workshop};
use crate::FieldKind::{Category, Number, Steps, Text};
use crate::expression::{Condition, Expression, Scope};
use crate::{Field, FieldKind, Label, Value};

/// In guided retrieval, a case that needs no rule is preferred to one this much more similar.
const USUAL_COST: f64 = 0.05;

pub(super) struct Operator {
    pub name: Label,
    pub on_call: bool,
    pub operation: Operation,
    when: Option<Condition>,
    cost: f64,
}

pub(super) enum Operation {
    Reinstantiate(Renaming),
    Adjust(Field, Expression),
    Substitute(Field, Substitution),
    Edit(Field, Edit),
    Replay(Field),
    Learn(Learner),
}

impl Operator {
    pub fn compile(compiler: &mut Compiler, name: &Label, rule: &Rule) -> Option<Self> {
        let when = compiler.condition("when", rule.when.as_deref(), Scope::RULE);
        let cost = (rule.cost).unwrap_or(rule.reinstantiate.as_ref().map_or(USUAL_COST, |_| 0.0));
        compiler.need((0.0..=1.0).contains(&cost), "cost", "must be from 0 to 1");
        check_keys(compiler, rule)?;
        Some(Self {
            name: name.clone(),
            on_call: rule.on_call,
            operation: Operation::compile(compiler, rule)?,
            when,
            cost,
        })
    }

    /// False if the solution does without its field, or its condition does not hold.
    pub fn apply(&self, workshop: &Workshop, draft: &mut Draft) -> Result<bool, Unfit> {
        if (self.operation.subject()).is_some_and(|field| draft.solution.get(field).is_none()) {
            return Ok(false);
        }
        if let Some(when) = &self.when
            && !when.holds_of(&draft.facts())?
        {
            return Ok(false);
        }
        let (traced, step) = (draft.trace.len(), |action| {
            Step::new(action, Some(&self.name))
        });
        match &self.operation {
            Operation::Reinstantiate(renaming) => {
                for (field, value) in renaming.of(&draft.solution, draft.case, draft.event)? {
                    draft.put(field, value, step(Action::Reinstantiate))?;
                }
            }
            Operation::Adjust(field, formula) => {
                let value = formula.value(&draft.facts())?;
                draft.put(field, value, step(Action::Adjust))?;
            }
            Operation::Substitute(field, how) => {
                how.apply(workshop, draft, field, step(Action::Substitute))?
            }
            Operation::Edit(field, edit) => edit.apply(draft, field, step(edit.action()))?,
            Operation::Replay(field) => replay(workshop, draft, field, step(Action::Replay))?,
            Operation::Learn(learner) => learner.apply(workshop, draft, &self.name)?,
        }
        if draft.trace.len() > traced && !matches!(self.operation, Operation::Replay(_)) {
            draft.cost += self.cost;
        }
        Ok(true)
    }
}

/// Runs the rules that derived the case's solution, and keeps as the new derivation those whose
/// conditions still hold.
fn replay(workshop: &Workshop, draft: &mut Draft, field: &Field, step: Step) -> Result<(), Unfit> {
    let Some(Value::Labels(derivation)) = draft.solution.get(field).cloned() else {
        return Ok(());
    };
    let names: Vec<&str> = derivation.iter().map(Label::as_str).collect();
    draft
        .trace
        .push(step.clone().citing(draft.case).noting(names.join(", ")));
    let mut followed = Vec::new();
    for name in derivation.iter() {
        let mut called = workshop.rulebook.rules.iter().filter(|rule| rule.on_call);
        let rule = called.find(|rule| rule.name == *name);
        if rule
            .ok_or_else(|| Unfit::NoSuchRule(name.clone()))?
            .apply(workshop, draft)?
        {
            followed.push(name.clone());
        }
    }
    draft.put(field, Value::Labels(followed.into()), step)
}

/// A rule does one thing, and has no key that belongs to another.
fn check_keys(compiler: &mut Compiler, rule: &Rule) -> Option<()> {
    let places = rule.add.is_some() || rule.r#move.is_some();
    for (key, is_given, belongs, owner) in [
        ("by", rule.by.is_some(), rule.table.is_some(), "`table`"),
        (
            "suitable",
            rule.suitable.is_some(),
            rule.taxonomy.is_some(),
            "`taxonomy`",
        ),
        (
            "with",
            rule.with.is_some(),
            rule.replace.is_some(),
            "`replace`",
        ),
        ("before", rule.before.is_some(), places, "`add` or `move`"),
        ("after", rule.after.is_some(), places, "`add` or `move`"),
    ] {
        compiler.need(
            !is_given || belongs,
            key,
            format!("goes with {owner}; remove it"),
        );
    }
    let verbs = [
        ("reinstantiate", rule.reinstantiate.is_some()),
        ("set", rule.set.is_some()),
        ("table", rule.table.is_some()),
        ("taxonomy", rule.taxonomy.is_some()),
        ("from_case", rule.from_case.is_some()),
        ("add", rule.add.is_some()),
        ("delete", rule.delete.is_some()),
        ("replace", rule.replace.is_some()),
        ("move", rule.r#move.is_some()),
        ("replay", rule.replay),
        ("learn", rule.learn.is_some()),
    ];
    let is_one = verbs.iter().filter(|(_, is_given)| *is_given).count() == 1;
    let all = verbs.map(|(verb, _)| verb).join("`, `");
    compiler.take(
        "",
        is_one
            .then_some(())
            .ok_or(format!("needs exactly one of `{all}`")),
    )
}

impl Operation {
    /// The field without which there is nothing to do.
    fn subject(&self) -> Option<&Field> {
        match self {
            Self::Reinstantiate(_) => None,
            Self::Adjust(field, formula) => formula.builds_on(field).then_some(field),
            Self::Substitute(field, _) | Self::Edit(field, _) | Self::Replay(field) => Some(field),
            Self::Learn(learner) => Some(&learner.field),
        }
    }

    fn compile(compiler: &mut Compiler, rule: &Rule) -> Option<Self> {
        let schema = compiler.schema;
        let mut field =
            |kinds: &[FieldKind]| compiler.changeable("field", rule.field.as_ref(), kinds);
        if let Some(names) = &rule.reinstantiate {
            let fields = match rule.field {
                Some(_) => vec![field(&[Category, Text, Steps])?],
                None => schema.remedy().cloned().collect(),
            };
            Renaming::compile(compiler, names, fields).map(Self::Reinstantiate)
        } else if let Some(source) = &rule.set {
            let field = field(&[Number, Category, Text])?;
            let formula = match field.kind {
                Number => Expression::number(source, schema, Scope::RULE),
                _ => Expression::text(source, schema, Scope::RULE),
            };
            Some(Self::Adjust(field, compiler.take("set", formula)?))
        } else if rule.table.is_some() || rule.taxonomy.is_some() {
            let field = field(&[Category, Text])?;
            Some(Self::Substitute(
                field,
                Substitution::compile(compiler, rule)?,
            ))
        } else if rule.from_case.is_some() {
            let field = field(&[Number, Category, Text, Steps])?;
            Some(Self::Substitute(
                field,
                Substitution::compile(compiler, rule)?,
            ))
        } else if let Some(causes) = &rule.learn {
            let field = field(&[Category])?;
            Learner::compile(compiler, field, causes).map(Self::Learn)
        } else if rule.replay {
            let field = field(&[Steps])?;
            let endless = "would let a derivation replay itself; remove it";
            compiler.need(!rule.on_call, "on_call", endless);
            Some(Self::Replay(field))
        } else {
            let field = field(&[Steps])?;
            Some(Self::Edit(field, Edit::compile(compiler, rule)?))
        }
    }
}

impl Compiler<'_> {
    /// A field that rules and repairs may write.
    pub(super) fn changeable(
        &mut self,
        key: &str,
        name: Option<&Label>,
        kinds: &[FieldKind],
    ) -> Option<Field> {
        let field = self.field(key, name, kinds)?;
        let is_plan = self.schema.plan_field() == Some(&field.name);
        self.need(
            !is_plan,
            key,
            "holds the plan, which only pieces make; name another field",
        );
        let has_remedy = self.schema.remedy().next().is_some();
        self.need(
            !(has_remedy && field == *self.schema.diagnosis() && field.kind != Number),
            key,
            "is the diagnosis, which the remedy belongs to; rule it out with a critic instead",
        );
        Some(field)
    }
}
