//! Learning each report exactly once.

use std::sync::Arc;

use super::{Cases, Refusal};
use crate::digest::digest;
use crate::{CaseId, Feedback, Lesson, Position, Schema};

/// A report and where it went. A retry gets the same one.
#[derive(Clone, Debug)]
pub struct Learned {
    pub feedback: Arc<Feedback>,
    pub position: Position,
    pub case: CaseId,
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
            .binary_search_by_key(&(position + 1), |learned| learned.position);
        let (Ok(first) | Err(first)) = found;
        (first..self.learned.len()).map(|place| &self.learned[place])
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
        let case = cases.retain(
            schema,
            problem,
            solution,
            Lesson::Reported(feedback.clone()),
        );
        let id = digest(&(feedback.evaluator.as_str(), feedback.id.as_str()));
        let learned = Learned {
            feedback,
            position,
            case,
        };
        self.by_id.insert(id, self.learned.len());
        self.learned.push_back(learned.clone());
        Ok(learned)
    }
}
