//! Columns that let the index rule cases out by the numbers that have measures.
//!
//! A guide is a capped column whose term is never more than its measure's, but for an `excess`.
//! It only guides the search: it is no part of any distance.

use precedent_index::Column;
use serde::{Deserialize, Serialize};

use super::{Local, Terms};
use crate::measure::Form;

/// A guide follows its curve until this share of all that can be lost is.
const FOLLOWED: f64 = 0.8;
/// At how many differences it is held against the curve.
const STEPS: u32 = 256;
/// Coordinates stop at this many reaches from the centre, where rounding is still under a
/// thousandth of the cap.
const FURTHEST: f64 = 1e3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Guide {
    centre: f64,
    /// The difference at which the term comes to the cap.
    reach: f64,
    cap: f64,
    excess: f64,
}

impl Guide {
    /// `loss` gives the least of one less the similarity, at a difference or any greater one.
    /// `None` if too little is ever lost.
    pub fn fit(centre: f64, squared: bool, loss: impl Fn(f64) -> f64) -> Option<Self> {
        let enough = FOLLOWED * loss(f64::MAX);
        // Positive numbers are in the order of their bits.
        let (mut short, mut long) = (0, f64::MAX.to_bits());
        while long - short > 1 {
            match short.midpoint(long) {
                middle if loss(f64::from_bits(middle)) < enough => short = middle,
                middle => long = middle,
            }
        }
        let stretched = |times: f64| {
            let (reach, cap) = (
                times * f64::from_bits(long),
                times * loss(f64::from_bits(long)),
            );
            let share = |step: u32| f64::from(step) / f64::from(STEPS);
            let term = |share: f64| cap * if squared { share * share } else { share };
            let over = |step| term(share(step + 1)) - loss(reach * share(step));
            let excess = (0..STEPS).map(over).fold(0.0, f64::max) + cap / FURTHEST;
            Self {
                centre,
                reach,
                cap,
                excess,
            }
        };
        // A curve that drops like a step leaves nothing of a guide that ends where it drops.
        let guide = Some(stretched(1.0)).filter(|guide| guide.excess < guide.cap / 2.0);
        let guide = guide.unwrap_or_else(|| stretched(2.0));
        (enough > 0.0 && guide.reach.is_normal()).then_some(guide)
    }
}

impl Terms {
    /// With the place of each one's local measure, and the least that its loss costs.
    fn guides(&self) -> impl Iterator<Item = (usize, &Guide, f64)> {
        self.terms.iter().flat_map(|term| {
            let shares = term.locals.clone().zip(&term.shares);
            shares
                .filter(|(_, share)| **share > 0.0)
                .filter_map(|(local, share)| {
                    Some((local, self.locals[local].guide.as_ref()?, share * term.cost))
                })
        })
    }

    pub fn guide_columns(&self) -> impl Iterator<Item = Column> {
        self.guides().map(|(local, guide, cost)| {
            let Local { gap, .. } = self.locals[local];
            Column {
                cap: (cost * guide.cap) as f32,
                case_gap: (cost * (1.0 - gap)) as f32,
                query_gap: 0.0,
            }
        })
    }

    pub fn guide_coordinates(&self, forms: &[Form]) -> impl Iterator<Item = f32> {
        self.guides().map(|(local, guide, cost)| {
            let Some(number) = self.locals[local].comparer.along_a_line(&forms[local]) else {
                return f32::NAN;
            };
            let cap = cost * guide.cap;
            let reaches = ((number - guide.centre) / guide.reach).clamp(-FURTHEST, FURTHEST);
            (reaches * if self.weighted { cap } else { cap.sqrt() }) as f32
        })
    }

    /// By how much the guides can exceed the terms that they stand for.
    pub fn guide_excess(&self) -> f32 {
        let excesses = self.guides().map(|(_, guide, cost)| cost * guide.excess);
        excesses.sum::<f64>() as f32
    }
}
