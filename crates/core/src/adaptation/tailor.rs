//! Giving each candidate a remedy that has been adapted and has passed the critics, or none.

use std::iter::once_with;

use precedent_index::Neighbour;

use super::critic::Refusal;
use super::draft::Draft;
use super::workshop::Precedent;
use super::{Action, Fallback, Step, Workshop};
use crate::reuse::{Vote, tally};
use crate::{Answer, CaseId, FieldKind, Solution, Status};

/// The most cases that are adapted for one candidate.
const ATTEMPTS: usize = 16;

/// A case to copy from.
#[derive(Clone, Copy)]
struct Source<'w, 'a> {
    precedent: &'w Precedent<'a>,
    /// What the cases with its remedy add up to. 0 if only the diagnosis is to be taken from it.
    backing: f64,
}

type Tailored<'w, 'a> = Result<(Solution, Source<'w, 'a>), Refusal>;

impl<'a> Workshop<'a, '_> {
    /// Returns the case that the top candidate comes from, which is then among `votes`.
    pub fn tailor(&self, votes: &mut Vec<Vote<'a>>, answer: &mut Answer) -> Option<CaseId> {
        let diagnosis = self.snapshot.schema().diagnosis();
        let adapted = answer.adapted.get_or_insert_default();
        let (mut kept, mut ruled_out, mut origin) = (Vec::new(), Vec::new(), None);
        for mut candidate in std::mem::take(&mut answer.candidates) {
            let (is_top, mut trace) = (kept.is_empty(), Vec::new());
            let tailored = self.remedy(&candidate.solution, &mut trace);
            if is_top {
                adapted.trace.append(&mut trace);
                adapted.withheld = tailored
                    .as_ref()
                    .err()
                    .map(|refusal| refusal.reason.clone());
                origin = tailored.as_ref().ok().map(|(_, source)| source.precedent);
            }
            match tailored {
                Ok((solution, _)) => {
                    let is_as_estimated =
                        solution.get(diagnosis) == candidate.solution.get(diagnosis);
                    candidate.interval = candidate.interval.filter(|_| is_as_estimated);
                    candidate.solution = solution;
                    kept.push(candidate);
                }
                Err(refusal) if refusal.fallback == Some(Fallback::NextDiagnosis) => {
                    // The cases voted for this one, so no other is backed well enough to be solved.
                    if is_top && answer.status == Status::Solved {
                        answer.status = Status::Ambiguous;
                    }
                    ruled_out.push(candidate);
                }
                Err(_) => kept.push(candidate),
            }
        }
        if adapted.withheld.is_some()
            && (answer.status == Status::Solved
                || kept.is_empty() && answer.status == Status::Ambiguous)
        {
            answer.status = Status::Withheld;
        }
        answer.candidates = if kept.is_empty() { ruled_out } else { kept };

        let Precedent { case, distance, .. } = *origin?;
        if votes.iter().all(|vote| vote.case.id != case.id) {
            votes.extend(self.snapshot.votes(&[Neighbour {
                id: case.id.0,
                distance,
            }]));
        }
        Some(case.id)
    }

    /// Completes a diagnosis from the first source that works or, if guided, from the best.
    fn remedy(&self, diagnosis: &Solution, trace: &mut Vec<Step>) -> Tailored<'_, 'a> {
        let guided = self.rulebook.guided;
        let whole = self.snapshot.model().space.whole(&self.query.placed);
        let mut best: Option<(f64, Draft, Source)> = None;
        let mut refused = Refusal {
            reason: "no case has this diagnosis".into(),
            fallback: None,
        };
        for source in self.sources(diagnosis).take(ATTEMPTS) {
            let Precedent { case, distance, .. } = *source.precedent;
            let similarity = f64::from(
                self.snapshot
                    .cite((self.query, whole), case, distance)
                    .similarity,
            );
            if best
                .as_ref()
                .is_some_and(|(merit, ..)| *merit >= similarity)
            {
                break;
            }
            let mut draft = self.copy_from(source, diagnosis);
            match self.refine(&mut draft, source) {
                Ok(()) => {
                    let merit = similarity - draft.cost;
                    if best.as_ref().is_none_or(|(best, ..)| merit > *best) {
                        best = Some((merit, draft, source));
                    }
                    if !guided {
                        break;
                    }
                }
                Err(_) if best.is_some() => {}
                Err(refusal) => {
                    trace.extend(draft.trace.into_iter().map(Step::without_values));
                    let goes_on = refusal
                        .fallback
                        .map_or(guided, |next| next == Fallback::NextRemedy);
                    refused = refusal;
                    if !goes_on {
                        break;
                    }
                }
            }
        }
        let (_, mut draft, source) = best.ok_or(refused)?;
        trace.append(&mut draft.trace);
        Ok((draft.solution, source))
    }

    /// Unguided, the nearest case of each remedy in the order of the vote, and the wider search only
    /// if it comes to that. Guided, every case of those remedies, nearest first.
    fn sources<'w>(&'w self, diagnosis: &Solution) -> impl Iterator<Item = Source<'w, 'a>> {
        let first = self.backed(
            if self.rulebook.guided {
                self.wider()
            } else {
                &self.voters
            },
            diagnosis,
        );
        let known = first.clone();
        let rest = once_with(move || {
            let mut rest = self.backed(self.wider(), diagnosis);
            if known.is_empty() && rest.is_empty() {
                let nearest = self
                    .voters
                    .iter()
                    .find(|voter| self.shares(voter, diagnosis));
                return Vec::from_iter(nearest.map(|precedent| Source {
                    precedent,
                    backing: 0.0,
                }));
            }
            rest.retain(|new| {
                !known
                    .iter()
                    .any(|old| self.is_same(&old.precedent.remedy, &new.precedent.remedy))
            });
            rest
        });
        first.into_iter().chain(rest.flatten())
    }

    /// The sources whose remedies have done more good than harm.
    fn backed<'w>(&self, among: &'w [Precedent<'a>], diagnosis: &Solution) -> Vec<Source<'w, 'a>> {
        let fields = self.snapshot.schema().remedy();
        let has_remedy = |precedent: &&Precedent| {
            fields.clone().next().is_none()
                || fields
                    .clone()
                    .any(|field| precedent.remedy.get(field).is_some())
        };
        let relevant = among
            .iter()
            .filter(|precedent| self.shares(precedent, diagnosis))
            .filter(has_remedy);
        let ballots = relevant
            .clone()
            .map(|precedent| (&precedent.remedy, precedent.weight));
        let mut sources = Vec::new();
        for (remedy, backing) in tally(ballots, |a, b| self.is_same(a, b)) {
            let holders = relevant.clone().filter(|held| {
                backing > 0.0 && held.weight > 0.0 && self.is_same(&held.remedy, remedy)
            });
            let most = if self.rulebook.guided { usize::MAX } else { 1 };
            sources.extend(
                holders
                    .take(most)
                    .map(|precedent| Source { precedent, backing }),
            );
        }
        if self.rulebook.guided {
            sources.sort_by(|a, b| a.precedent.distance.total_cmp(&b.precedent.distance));
        }
        sources
    }

    fn shares(&self, precedent: &Precedent, diagnosis: &Solution) -> bool {
        let field = self.snapshot.schema().diagnosis();
        field.kind == FieldKind::Number || precedent.remedy.agrees_on(diagnosis, field)
    }

    fn copy_from(&self, source: Source<'_, 'a>, diagnosis: &Solution) -> Draft<'a> {
        let (case, field) = (source.precedent.case, self.snapshot.schema().diagnosis());
        let mut solution = match source.backing > 0.0 {
            true => self.copy(case),
            false => Solution::default(),
        };
        solution.put(field, diagnosis.get(field).cloned());
        Draft {
            event: self.event,
            case,
            solution,
            trace: vec![Step::new(Action::Copy, None).citing(case)],
            cost: 0.0,
        }
    }

    fn refine(&self, draft: &mut Draft, source: Source) -> Result<(), Refusal> {
        for rule in self.rulebook.rules.iter().filter(|rule| !rule.on_call) {
            (rule.apply(self, draft)).map_err(|why| Refusal::unfit(draft, &rule.name, &why))?;
        }
        self.criticise(draft)?;

        // An adapted remedy that failed is not its source's, so the vote has not weighed it yet.
        if self.is_same(&draft.solution, &source.precedent.remedy) {
            return Ok(());
        }
        let same = self
            .voters
            .iter()
            .filter(|voter| self.is_same(&voter.remedy, &draft.solution));
        let backing = source.backing + same.clone().map(|voter| voter.weight).sum::<f64>();
        match same.clone().find(|voter| voter.weight < 0.0) {
            Some(failed) if backing <= 0.0 && source.backing > 0.0 => {
                let reason = "the adapted remedy has failed on a problem like this one";
                draft.trace.push(
                    Step::new(Action::Object, None)
                        .citing(failed.case)
                        .noting(reason),
                );
                Err(Refusal {
                    reason: reason.into(),
                    fallback: Some(Fallback::NextRemedy),
                })
            }
            _ => Ok(()),
        }
    }
}
