//! The bookkeeping of maintenance: plans, operators' decisions, reputation and retention.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Cases, Refusal};
use crate::maintain::Tally;
use crate::{
    Act, Case, CaseId, Curation, Fate, Feedback, FieldKind, Move, Outcome, Position, Schema, State,
    Status, Stretch, Suspicion, Verdict,
};

/// The cases whose reputation one report changed, kept so that a retraction undoes just that.
#[derive(Clone, Debug, Default)]
pub(super) struct Review {
    cases: SmallVec<[CaseId; 3]>,
    helped: bool,
}

impl Cases {
    /// Makes the moves that nothing since `based_on` speaks against.
    pub fn carry_out(&mut self, based_on: Position, moves: &[Move]) -> Tally {
        let before = self.all().clone();
        // A case that returns may be another's cover.
        let (returns, removals): (Vec<&Move>, Vec<&Move>) =
            moves.iter().partition(|step| step.to == Fate::Active);
        for step in returns.into_iter().chain(removals) {
            if self.still_holds(based_on, step) {
                self.set_state(step.case, step.to.into());
            }
        }
        let cases = before.iter().zip(self.all());
        Tally::of(cases.map(|(before, after)| (before.state, after.state)))
    }

    fn still_holds(&self, based_on: Position, step: &Move) -> bool {
        let standing = |id: CaseId| self.all().get(id.place()).filter(|case| case.stands());
        let sound = |id: CaseId| standing(id).filter(|case| !case.evidence().warns());
        standing(step.case).is_some_and(|case| match step.to {
            Fate::Active => true,
            _ if case.pinned || case.evidence().warns() || case.revised_after(based_on) => false,
            Fate::Archived { cover, .. } => {
                !case.is_indispensable()
                    && cover != case.id
                    && sound(cover).is_some_and(|cover| cover.is_active())
            }
            Fate::Quarantined(why) => match why.witness() {
                Some(witness) => sound(witness).is_some(),
                None => case.reputation.is_bad(),
            },
        })
    }

    pub fn curate(&mut self, curation: Arc<Curation>, position: Position) -> Result<(), Refusal> {
        let (id, act) = (curation.case, curation.act);
        let case = self.all().get(id.place()).ok_or(Refusal::UnknownCase)?;
        if act != Act::Unpin {
            if !case.stands() {
                return Err(Refusal::Overruled);
            }
            self.set_state(id, State::Active);
        }
        let case = self.case_mut(id);
        case.pinned = act == Act::Pin || case.pinned && act == Act::Restore;
        case.curation = Some(Arc::new((position, curation)));
        Ok(())
    }

    /// Credits or blames the cited cases that had the proposal's diagnosis.
    pub fn review(&mut self, schema: &Schema, feedback: &Feedback) -> Review {
        let diagnosis = schema.diagnosis();
        // Without a tolerance, every correction of a number would count as an error.
        let judged = diagnosis.kind != FieldKind::Number || diagnosis.tolerance > 0.0;
        let (Some(proposed), Some(helped), true) =
            (&feedback.proposed, feedback.agrees(schema), judged)
        else {
            return Review::default();
        };
        // A case is not to blame for being the nearest to a problem unlike any other.
        if !matches!(proposed.status, Status::Solved | Status::Ambiguous) {
            return Review::default();
        }
        let backed = |id: &CaseId| {
            let pair = self.all().get(id.place()).zip(proposed.solution.as_ref());
            pair.is_some_and(|(case, solution)| {
                !case.evidence().rejected && case.solution.agrees_on(solution, diagnosis)
            })
        };
        let cases = proposed.cited.iter().copied().filter(backed).collect();
        let review = Review { cases, helped };
        for &id in &review.cases {
            *review.count(self.case_mut(id)) += 1;
        }
        review
    }

    pub fn withdraw(&mut self, review: &Review) {
        for &id in &review.cases {
            let case = self.case_mut(id);
            *review.count(case) -= 1;
            if case.state == State::Quarantined(Suspicion::Misleading) && !case.reputation.is_bad()
            {
                self.set_state(id, State::Active);
            }
        }
    }

    /// The case that this report on case `id` should strengthen instead of growing the base.
    ///
    /// That is the best case of a confirmed proposal, if maintenance has already found that it
    /// can answer for its surroundings.
    pub fn absorber(&self, schema: &Schema, feedback: &Feedback, id: CaseId) -> Option<CaseId> {
        let (case, proposed) = (&self.all()[id.place()], feedback.proposed.as_ref()?);
        let cover = self.all().get(proposed.cited.first()?.place())?;
        let routine = feedback.verdict == Verdict::Confirm
            && feedback.outcome != Some(Outcome::Failed)
            && proposed.status == Status::Solved;
        let unseen = case.lessons().is_empty() || matches!(case.state, State::Archived { .. });
        let mut fields = schema.fields().iter();
        let covered = self.shelves().estates.contains_key(&cover.id)
            && fields.all(|field| cover.solution.agrees_on(&case.solution, field));
        (routine && unseen && covered && !case.is_indispensable()).then_some(cover.id)
    }

    /// The problem was solved within the cover's present stretch, so it adds nothing to that.
    pub fn absorb(&mut self, id: CaseId, cover: CaseId) {
        let stretch = Stretch {
            strangeness: 0,
            ..self.shelves().estates[&cover].stretch
        };
        self.set_state(id, State::Archived { cover, stretch });
    }
}

impl Review {
    fn count<'a>(&self, case: &'a mut Case) -> &'a mut u32 {
        match self.helped {
            true => &mut case.reputation.helped,
            false => &mut case.reputation.misled,
        }
    }
}
