//! Beginning a plan in a proposal, and continuing it from what was issued.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::assembly::{Assembly, NO, YES};
use super::library::{Links, Method, TARGET};
use super::{Library, Origin, Plan};
use crate::adaptation::{Action, Expert, Step, Unfit, fit};
use crate::expression::Facts;
use crate::revise::Proposed;
use crate::{Answer, Event, Field, Label, Schema, Snapshot, Solution, Status, Value};

/// A person's answer to one question.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub question: Label,
    /// `yes` or `no`, or the names of any number of pieces.
    pub choices: Vec<Label>,
}

/// How far a proposal's plan has come.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Progress {
    pub replies: Vec<Reply>,
    /// The plan's steps, once it is finished.
    pub steps: Option<Value>,
}

impl Progress {
    /// Before any person has answered.
    pub(crate) fn of(plan: &Plan) -> Self {
        Self {
            replies: Vec::new(),
            steps: plan.steps().filter(|_| !plan.pieces.is_empty()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ComposeError {
    #[error("the proposal has no plan")]
    NoPlan,
    #[error("the plan cannot be assembled: {0}")]
    Stuck(String),
    #[error("there is no question `{0}`")]
    UnknownQuestion(Label),
    #[error("`{0}` is answered with either `yes` or `no`")]
    NotYesOrNo(Label),
    #[error("`{choice}` is not among the options of `{question}`")]
    NotOffered { question: Label, choice: Label },
}

impl Library {
    /// Gives an answer its plan, as far as the event takes it.
    pub fn begin(&self, event: &Event, answer: &mut Answer) {
        let is_due = match self.origin {
            Origin::Diagnosis => answer.status == Status::Solved,
            Origin::Problem => answer.status != Status::Withheld,
        };
        if !is_due {
            return;
        }
        let solution = answer.solution().map(|top| &top.solution);
        match self.assemble(event, solution, &[]) {
            Ok(None) => {}
            Ok(Some((plan, steps))) => {
                if answer.status == Status::Solved {
                    answer.candidates[0].solution.put(&self.field, steps);
                }
                answer.adapted.get_or_insert_default().plan = Some(plan);
            }
            Err(why) => {
                let step = Step::new(Action::Fail, Some(&TARGET.into())).noting(why);
                answer.adapted.get_or_insert_default().trace.push(step);
            }
        }
    }

    /// The plan, and its steps if it is finished. `None` if its condition does not hold.
    fn assemble(
        &self,
        event: &Event,
        solution: Option<&Solution>,
        replies: &[Reply],
    ) -> Result<Option<(Plan, Option<Value>)>, Unfit> {
        let facts = Facts {
            solution,
            ..Facts::of(event)
        };
        if let Some(when) = &self.when
            && !when.holds_of(&facts)?
        {
            return Ok(None);
        }
        let plan = Assembly::run(self, facts, replies)?;
        let steps = plan
            .steps()
            .map(|steps| fit(&self.field, steps))
            .transpose()?;
        Ok(Some((plan, steps.flatten())))
    }

    /// Whether a question is answered with pieces, and not with yes or no.
    fn is_manual(&self, question: &Label) -> Result<bool, ComposeError> {
        let asks = |links: &Links| matches!(&links.search, Some(search) if matches!(search.method, Method::Manual));
        let mut callers = self.pieces.iter().filter(|part| part.name == *question);
        if self.questions.iter().any(|known| known.name == *question) {
            Ok(false)
        } else if callers.any(|part| asks(&part.links))
            || *question == TARGET.into() && asks(&self.links)
        {
            Ok(true)
        } else {
            Err(ComposeError::UnknownQuestion(question.clone()))
        }
    }

    /// Checks all that can be checked before it is known whether the plan comes to the question.
    fn admit(&self, Reply { question, choices }: &Reply) -> Result<Vec<Label>, ComposeError> {
        if !self.is_manual(question)? {
            let is_valid =
                matches!(&choices[..], [only] if [YES, NO].map(Label::new).contains(only));
            return is_valid
                .then(|| choices.clone())
                .ok_or_else(|| ComposeError::NotYesOrNo(question.clone()));
        }
        let (mut seen, mut admitted) = (BTreeSet::new(), Vec::new());
        for choice in choices.iter().filter(|choice| seen.insert(*choice)) {
            let piece = self.pieces.iter().find(|part| part.name == *choice);
            admitted.push(
                piece
                    .ok_or_else(|| not_offered(question, choice))?
                    .name
                    .clone(),
            );
        }
        Ok(admitted)
    }
}

fn not_offered(question: &Label, choice: &Label) -> ComposeError {
    let (question, choice) = (question.clone(), choice.clone());
    ComposeError::NotOffered { question, choice }
}

impl Proposed {
    /// A finished plan that was made from the problem alone, which holds whatever the diagnosis.
    pub(crate) fn plan_of_problem<'a>(&self, schema: &'a Schema) -> Option<(&'a Field, Value)> {
        let target = schema.knowledge.as_ref()?.target.as_ref()?;
        let field = schema.field(schema.plan_field()?.as_str())?;
        let steps = self.plan.as_ref()?.steps.clone()?;
        (target.from == Origin::Problem).then_some((field, steps))
    }
}

impl Snapshot {
    /// The proposal with more answers, or other ones, and its plan. The cases are not asked again,
    /// so the diagnosis cannot change under someone who is halfway through the questions.
    pub fn compose(
        &self,
        event: &Event,
        mut proposed: Proposed,
        answers: &[Reply],
        withdrawn: &[Label],
    ) -> Result<(Proposed, Plan), ComposeError> {
        let library = (self.expert.as_ref().and_then(Expert::rulebook))
            .and_then(|rulebook| rulebook.library.as_ref());
        let (library, progress) = library
            .zip(proposed.plan.take())
            .ok_or(ComposeError::NoPlan)?;
        let earlier = (progress.replies.into_iter()).map(|reply| (reply.question, reply.choices));
        let mut replies: BTreeMap<Label, Vec<Label>> = earlier.collect();
        for question in withdrawn {
            library.is_manual(question)?;
            replies.remove(question);
        }
        for reply in answers {
            replies.insert(reply.question.clone(), library.admit(reply)?);
        }
        let replies = (replies.into_iter()).map(|(question, choices)| Reply { question, choices });
        let replies: Vec<Reply> = replies.collect();

        let mut solution =
            (proposed.solution.as_mut()).filter(|_| proposed.status == Status::Solved);
        if let Some(solution) = &mut solution {
            solution.put(&library.field, None);
        }
        let assembled = library.assemble(event, solution.as_deref(), &replies);
        let assembled = assembled.map_err(|why| ComposeError::Stuck(why.to_string()))?;
        let (plan, steps) = assembled.ok_or(ComposeError::NoPlan)?;
        for open in &plan.questions {
            let given = answers.iter().rfind(|reply| reply.question == open.name);
            let mut choices = given.into_iter().flat_map(|reply| &reply.choices);
            if let Some(choice) =
                choices.find(|&choice| open.options.iter().all(|option| option.name != *choice))
            {
                return Err(not_offered(&open.name, choice));
            }
        }
        if let Some(solution) = solution {
            solution.put(&library.field, steps.clone());
        }
        proposed.plan = Some(Box::new(Progress { replies, steps }));
        Ok((proposed, plan))
    }
}
