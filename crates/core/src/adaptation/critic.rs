//! Revise, before anything is issued: critics find fault with a draft, and try to put it right.

use super::draft::{Draft, Unfit};
use super::{Action, Compiler, Critic, Effects, Fallback, Step, Workshop};
use crate::expression::{Condition, Facts, Scope, Template};
use crate::{Field, FieldKind, Label, Value};

/// The most steps from one end of a lever's range to the other.
const NOTCHES: u32 = 1_000;

/// Why a draft is given up.
pub(super) struct Refusal {
    pub reason: String,
    /// `None` if it could not be adapted or checked.
    pub fallback: Option<Fallback>,
}

impl Refusal {
    pub fn unfit(draft: &mut Draft, rule: &Label, why: &Unfit) -> Self {
        draft
            .trace
            .push(Step::new(Action::Fail, Some(rule)).noting(why));
        Self {
            reason: format!("{rule} cannot be applied: {why}"),
            fallback: None,
        }
    }
}

/// A critic, compiled.
pub(super) struct Check {
    name: Label,
    objects: Condition,
    reason: Template,
    /// Places among the rules.
    repairs: Vec<usize>,
    /// Each with the direction in which it helps, and what that does.
    levers: Vec<(Lever, f64, String)>,
    otherwise: Fallback,
}

/// A number in the solution that has known effects.
#[derive(Clone)]
pub(super) struct Lever {
    field: Field,
    effects: Effects,
}

impl Lever {
    pub fn compile(compiler: &mut Compiler, name: &Label, effects: &Effects) -> Option<Self> {
        let range = effects.max - effects.min;
        compiler.need(
            range > 0.0 && range.is_finite(),
            "max",
            "must be above `min`",
        );
        let is_coarse = effects.step > 0.0 && range / effects.step <= f64::from(NOTCHES);
        let finer =
            format!("must be above 0, and lead from `min` to `max` in at most {NOTCHES} steps");
        compiler.need(is_coarse, "step", finer);
        Some(Self {
            field: compiler.changeable("", Some(name), &[FieldKind::Number])?,
            effects: effects.clone(),
        })
    }

    /// 1 if more of the field gives more of the effect, and -1 if less.
    fn slope(&self, effect: &Label) -> Option<f64> {
        let rises = self.effects.raises.contains(effect).then_some(1.0);
        rises.or(self.effects.lowers.contains(effect).then_some(-1.0))
    }

    /// The settings from `start` to the end of the range that lies in `direction`.
    fn notches(&self, start: f64, direction: f64) -> impl Iterator<Item = f64> {
        let Effects { step, min, max, .. } = self.effects;
        let first = start.clamp(min - step, max + step);
        let notch = move |n| (first + direction * step * f64::from(n)).clamp(min, max);
        (1..=NOTCHES + 1).map(notch).scan(start, move |last, next| {
            ((next - std::mem::replace(last, next)) * direction > 0.0).then_some(next)
        })
    }
}

impl Check {
    pub fn compile(
        compiler: &mut Compiler,
        name: &Label,
        critic: &Critic,
        all: &[Lever],
    ) -> Option<Self> {
        compiler.need(
            critic.when.is_some(),
            "when",
            "is needed; say which solutions must not be issued",
        );
        let objects = compiler.condition("when", critic.when.as_deref(), Scope::CRITIC);
        let reason = compiler.take(
            "reason",
            critic
                .reason
                .as_ref()
                .ok_or("is needed; it is shown in the proposal"),
        );
        let reason = reason.and_then(|reason| compiler.template("reason", reason, Scope::CRITIC));
        let rules = &compiler.knowledge.rules;
        let repairs = (critic.repair.iter())
            .filter_map(|rule| compiler.find("repair", rule, "a rule", rules));
        let (repairs, objects) = (repairs.collect(), objects?);

        let mut levers = Vec::new();
        for (key, effect, wanted) in [
            ("lower", &critic.lower, -1.0),
            ("raise", &critic.raise, 1.0),
        ] {
            let Some(effect) = effect else { continue };
            let watched = all.iter().filter(|lever| objects.reads(&lever.field));
            let helps = |lever: &Lever| {
                Some((
                    lever.clone(),
                    wanted * lever.slope(effect)?,
                    format!("to {key} {effect}"),
                ))
            };
            let found: Vec<_> = watched.filter_map(helps).collect();
            let none = format!(
                "no field that `when` uses raises or lowers `{effect}`; say which does in `[effects]`"
            );
            compiler.need(!found.is_empty(), key, none);
            levers.extend(found);
        }
        Some(Self {
            name: name.clone(),
            objects,
            reason: reason?,
            repairs,
            levers,
            otherwise: critic.otherwise,
        })
    }

    /// What is wrong with the draft, if anything.
    fn objection(&self, workshop: &Workshop, draft: &Draft) -> Result<Option<String>, Unfit> {
        let failures = match self.objects.reads_failures() {
            true => workshop.failures(&draft.solution),
            false => Vec::new(),
        };
        let facts = Facts {
            failures: &failures,
            ..draft.facts()
        };
        // An objection stands even if it cannot be put into words.
        let reason = || {
            self.reason
                .fill(&facts)
                .unwrap_or_else(|_| self.name.to_string())
        };
        Ok(self.objects.holds_of(&facts)?.then(reason))
    }

    /// Tries each rule and then each lever, and stops as soon as the critic is satisfied.
    fn repair(&self, workshop: &Workshop, draft: &mut Draft) -> Result<(), Unfit> {
        for &rule in &self.repairs {
            workshop.rulebook.rules[rule].apply(workshop, draft)?;
            if self.objection(workshop, draft)?.is_none() {
                return Ok(());
            }
        }
        for (lever, direction, purpose) in &self.levers {
            let field = &lever.field;
            let Some(start) = draft.solution.get(field).and_then(Value::as_number) else {
                continue;
            };
            let (mut setting, mut satisfied) = (start, false);
            let mut notches = lever.notches(start, *direction);
            while !satisfied && let Some(notch) = notches.next() {
                setting = notch;
                draft.solution.set(field, setting.into());
                satisfied = self.objection(workshop, draft)?.is_none();
            }
            // The trace shows the whole move as one step.
            draft.solution.set(field, start.into());
            draft.put(
                field,
                setting.into(),
                Step::new(Action::Repair, Some(&self.name)).noting(purpose),
            )?;
            if satisfied {
                break;
            }
        }
        Ok(())
    }
}

impl Workshop<'_, '_> {
    /// A repair may upset another critic, so all are asked again after each. Every critic has one
    /// chance to repair, which is what ends it.
    pub fn criticise(&self, draft: &mut Draft) -> Result<(), Refusal> {
        let critics = &self.rulebook.critics;
        let (mut next, mut has_repaired) = (0, vec![false; critics.len()]);
        while let Some(critic) = critics.get(next) {
            let objection = critic.objection(self, draft);
            let Some(reason) =
                objection.map_err(|why| Refusal::unfit(draft, &critic.name, &why))?
            else {
                next += 1;
                continue;
            };
            draft
                .trace
                .push(Step::new(Action::Object, Some(&critic.name)).noting(&reason));
            let can_repair = !(critic.repairs.is_empty() && critic.levers.is_empty());
            if can_repair && !std::mem::replace(&mut has_repaired[next], true) {
                next = 0;
                match critic.repair(self, draft) {
                    Ok(()) => continue,
                    Err(why) => draft
                        .trace
                        .push(Step::new(Action::Fail, Some(&critic.name)).noting(why)),
                }
            }
            let fallback = Some(critic.otherwise);
            return Err(Refusal { reason, fallback });
        }
        Ok(())
    }
}
