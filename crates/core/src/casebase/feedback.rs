//! Learning each report exactly once.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::upkeep::Review;
use super::{Cases, Refusal};
use crate::digest::digest;
use crate::{CaseId, Feedback, Lesson, Position, Retraction, Schema, Target};

/// A report and where it went. A retry gets the same one.
#[derive(Clone, Debug)]
pub struct Learned {
    pub feedback: Arc<Feedback>,
    pub position: Position,
    pub case: CaseId,
    pub retraction: Option<Arc<Retraction>>,
    review: Review,
}

#[derive(Clone, Default)]
pub(crate) struct Feedbacks {
    learned: imbl::Vector<Learned>,
    by_id: imbl::HashMap<u128, usize>,
}

impl Feedbacks {
    pub fn find(
        &self,
        evaluator: &str,
        id: &str,
        fingerprint: u128,
    ) -> Result<Option<&Learned>, Refusal> {
        let known = self.by_id.get(&digest(&(evaluator, id)));
        match known.map(|&place| &self.learned[place]) {
            Some(first) if first.feedback.fingerprint != fingerprint => {
                Err(Refusal::ReusedFeedbackId)
            }
            first => Ok(first),
        }
    }

    pub fn after(&self, position: Position) -> impl Iterator<Item = &Learned> {
        let found = self
            .learned
            .binary_search_by_key(&position.saturating_add(1), |learned| learned.position);
        let (Ok(first) | Err(first)) = found;
        (first..self.learned.len()).map(|place| &self.learned[place])
    }

    /// Takes back the reports that `retraction` names, and returns their positions.
    pub(super) fn retract(
        &mut self,
        retraction: &Arc<Retraction>,
        schema: &Schema,
        cases: &mut Cases,
    ) -> Vec<Position> {
        let mut places: Vec<usize> = match &retraction.target {
            Target::Feedback { evaluator, id } => {
                let place = self.by_id.get(&digest(&(evaluator.as_str(), id.as_str())));
                place.copied().into_iter().collect()
            }
            Target::Evaluator(name) => {
                let all = self.learned.iter().enumerate();
                all.filter(|(_, learned)| learned.feedback.evaluator == *name)
                    .map(|(place, _)| place)
                    .collect()
            }
            Target::Import(_) => Vec::new(),
        };
        places.retain(|&place| self.learned[place].retraction.is_none());
        let (mut positions, mut taught) = (Vec::new(), BTreeSet::new());
        for place in places {
            let learned = &mut self.learned[place];
            learned.retraction = Some(retraction.clone());
            positions.push(learned.position);
            taught.insert(learned.case);
            cases.withdraw(&learned.review);
        }
        for case in taught {
            cases.retract(schema, case, |lesson| {
                matches!(lesson, Lesson::Reported { position, .. } if positions.binary_search(position).is_ok())
            });
        }
        positions
    }

    pub(super) fn learn(
        &mut self,
        feedback: Arc<Feedback>,
        position: Position,
        schema: &Schema,
        cases: &mut Cases,
    ) -> Result<Learned, Refusal> {
        if let Some(first) = self.find(&feedback.evaluator, &feedback.id, feedback.fingerprint)? {
            return Ok(first.clone());
        }
        let (problem, solution) = (feedback.event.problem.clone(), feedback.solution.clone());
        let review = cases.review(schema, &feedback);
        let case = cases.retain(
            schema,
            problem,
            solution,
            Lesson::Reported {
                feedback: feedback.clone(),
                position,
            },
        );
        let id = digest(&(feedback.evaluator.as_str(), feedback.id.as_str()));
        let learned = Learned {
            feedback,
            position,
            case,
            retraction: None,
            review,
        };
        self.by_id.insert(id, self.learned.len());
        self.learned.push_back(learned.clone());
        Ok(learned)
    }
}
