//! The cases that an answer cites, and why.

use std::collections::HashMap;
use std::sync::Arc;

use super::remedy::same_labels;
use super::vote::{Vote, support};
use crate::retrieve::Query;
use crate::{
    Answer, Case, CaseId, Cited, Contrast, Detail, FieldKind, Problem, Reason, Snapshot, Status,
};

impl Snapshot {
    /// Takes a query with the distance at which its similarity reaches 0.
    pub(crate) fn cite(
        &self,
        (query, whole): (&Query, f32),
        case: &Arc<Case>,
        distance: f32,
    ) -> Cited {
        let timeless = distance - self.retriever.age(query, case.id);
        Cited {
            case: case.clone(),
            similarity: (1.0 - timeless / whole).clamp(0.0, 1.0),
        }
    }

    pub(super) fn explain(
        &self,
        answer: &mut Answer,
        problem: &Problem,
        query: &Query,
        mut votes: Vec<Vote>,
        source: Option<CaseId>,
        detail: Detail,
    ) {
        let (schema, space, retriever) = (self.schema(), &self.model().space, &self.retriever);
        let whole = space.whole(&query.placed);
        let cite = |vote: &Vote| self.cite((query, whole), vote.case, vote.distance);
        let (top, diagnosis) = (&answer.candidates[0].solution, schema.diagnosis());
        let emphasis = top
            .get(diagnosis)
            .and_then(|value| self.model().emphasis.get(value.as_label()?));
        let emphasis = emphasis.map_or(&[][..], Vec::as_slice);
        let reasons = |case: &Case, most| {
            let context = (&**schema, retriever.index().metric());
            let case = (&case.problem, &retriever.locate(case).placed);
            space.reasons(context, [(problem, &query.placed), case], emphasis, most)
        };
        let warnings = votes.iter().filter(|vote| vote.case.evidence().warns());
        answer.warnings = warnings.take(detail.cases).map(cite).collect();
        let backs = |vote: &Vote| match source {
            Some(source) => vote.case.id == source,
            None => {
                support(schema, vote.case) > 0.0 && same_labels(schema, &vote.case.solution, top)
            }
        };
        if let Some(best) = votes.iter().position(backs) {
            votes[..=best].rotate_right(1);
        }
        answer.cases = votes.iter().take(detail.cases).map(cite).collect();
        if detail.diverse {
            self.diversify(query, &mut answer.cases, detail.cases);
        }
        let undecided = matches!(answer.status, Status::Ambiguous | Status::InsufficientData);
        if undecided && detail != Detail::NONE {
            answer.ask = self.ask(problem, query, &answer.candidates);
        }
        if detail.reasons > 0 {
            answer.reasons = reasons(votes[0].case, detail.reasons);
        }
        if detail.contrast && diagnosis.kind != FieldKind::Number {
            let other = |id: CaseId| {
                let case = &self.cases[id.place()];
                !case.evidence().rejected && !case.solution.agrees_on(top, diagnosis)
            };
            let rival = self.votes(&retriever.nearest_where(query, 1, other));
            answer.contrast = rival.first().map(|rival| Contrast {
                case: cite(rival),
                differences: separate(
                    &reasons(votes[0].case, usize::MAX),
                    reasons(rival.case, usize::MAX),
                ),
            });
        }
    }
}

/// The rival's reasons that give the best case more than they give it, each with how much more.
fn separate(best: &[Reason], mut rival: Vec<Reason>) -> Vec<Reason> {
    let best = best.iter().map(|reason| {
        (
            (reason.attribute.clone(), reason.aspect),
            reason.contribution,
        )
    });
    let best: HashMap<_, _> = best.collect();
    for reason in &mut rival {
        let given = best.get(&(reason.attribute.clone(), reason.aspect));
        reason.contribution = given.unwrap_or(&0.0) - reason.contribution;
    }
    rival.retain(|reason| reason.contribution > 0.0);
    rival.sort_by(|a, b| b.contribution.total_cmp(&a.contribution));
    rival
}
