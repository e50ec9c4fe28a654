//! Measuring many cases against one query, and giving each up as soon as it cannot be a result.

use super::{Node, Term, Terms};
use crate::measure::{Form, Probe};

pub(crate) struct Scorer<'a> {
    terms: &'a Terms,
    probes: Vec<Probe<'a>>,
}

impl Terms {
    pub fn scorer<'a>(&'a self, query: &'a [Form]) -> Scorer<'a> {
        let probes = self.locals.iter().zip(query);
        Scorer {
            terms: self,
            probes: probes
                .map(|(local, form)| local.comparer.probe(form))
                .collect(),
        }
    }
}

impl Scorer<'_> {
    /// What [`Terms::distance`] gives, unless that is above `worst`. The distance between the
    /// points is at least `least`, and `plain` gives it unless the case is not wanted.
    #[inline]
    pub fn within(
        &self,
        least: f32,
        case: &[Form],
        worst: f32,
        plain: impl FnOnce() -> Option<f32>,
    ) -> Option<f32> {
        // Whatever rounds to `worst` is under this, so a tie is never ruled out.
        let mut room = f64::from(worst.next_up()) - f64::from(least);
        for term in &self.terms.terms {
            room -= self.least(term, case);
            if room < 0.0 {
                return None;
            }
        }
        let plain = plain()?;
        self.measure(plain, case, room - (f64::from(plain) - f64::from(least)))
    }

    /// `room` is what the terms may add to their bounds.
    fn measure(&self, plain: f32, case: &[Form], mut room: f64) -> Option<f32> {
        let mut distance = f64::from(plain);
        for term in &self.terms.terms {
            room += self.least(term, case);
            let similarity = match term.node {
                Node::Local(local) if self.compares(local, case) => {
                    let (comparer, floor) =
                        (&self.terms.locals[local].comparer, 1.0 - room / term.cost);
                    Some(comparer.above(&self.probes[local], &case[local], floor)?)
                }
                ref node => node.similarity(&|local| self.similarity(local, case)),
            };
            let added = similarity.map_or(0.0, |similarity| term.cost * (1.0 - similarity));
            (distance, room) = (distance + added, room - added);
        }
        Some(distance as f32)
    }

    #[inline]
    fn least(&self, term: &Term, case: &[Form]) -> f64 {
        let bound = |local: usize| match self.compares(local, case) {
            true => Some(
                self.terms.locals[local]
                    .comparer
                    .bound(self.probes[local].form, &case[local]),
            ),
            false => self.similarity(local, case),
        };
        let bound = match term.node {
            // Spelt out, since a recursive call is never inlined.
            Node::Local(local) => bound(local),
            ref group => group.similarity(&bound),
        };
        bound.map_or(0.0, |bound| term.cost * (1.0 - bound))
    }

    #[inline]
    fn compares(&self, local: usize, case: &[Form]) -> bool {
        !matches!(self.probes[local].form, Form::Missing) && !matches!(case[local], Form::Missing)
    }

    fn similarity(&self, local: usize, case: &[Form]) -> Option<f64> {
        self.terms.locals[local].similarity(self.probes[local].form, &case[local])
    }
}
