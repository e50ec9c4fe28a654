//! From local similarities to one. No aggregate falls when a local similarity rises, so the
//! aggregate of upper bounds is an upper bound.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Aggregate {
    #[default]
    Mean,
    /// The root of the weighted mean square.
    Euclidean,
    /// Dubois and Prade's weighted minimum: a member of half the greatest weight counts as no
    /// less than a half.
    Minimum,
    /// Their weighted maximum: such a member counts as no more than a half.
    Maximum,
}

impl Aggregate {
    /// Takes each member's weight, which is above 0, and similarity. `None` without members.
    pub fn of(self, members: &[(f64, f64)]) -> Option<f64> {
        let portions = self.portions(members);
        let all_equal = members.iter().all(|&(_, similarity)| similarity == 1.0);
        let sum = portions.reduce(|sum, portion| sum + portion)?;
        Some(if all_equal { 1.0 } else { sum.min(1.0) })
    }

    /// One less the aggregate is at least the sum of one less each member's similarity times its
    /// share here, even if some members are left out of both.
    pub(crate) fn sure_shares(self, weights: &[f64]) -> impl Iterator<Item = f64> {
        let all = weights.iter().copied();
        let whole = match self {
            Self::Mean => all.sum(),
            Self::Euclidean => 2.0 * all.sum::<f64>(),
            Self::Minimum => weights.len() as f64 * all.fold(0.0, f64::max),
            Self::Maximum => f64::INFINITY,
        };
        weights.iter().map(move |weight| weight / whole)
    }

    /// How much of the aggregate each member gives. An extreme is all owed to one.
    pub(crate) fn portions(self, members: &[(f64, f64)]) -> impl Iterator<Item = f64> {
        let weights = members.iter().map(|&(weight, _)| weight);
        let scale = match self {
            Self::Mean | Self::Euclidean => weights.sum(),
            Self::Minimum | Self::Maximum => weights.fold(0.0, f64::max),
        };
        let terms = members.iter().map(move |&(weight, similarity)| match self {
            Self::Mean => weight / scale * similarity,
            Self::Euclidean => weight / scale * similarity * similarity,
            Self::Minimum => similarity.max(1.0 - weight / scale),
            Self::Maximum => similarity.min(weight / scale),
        });
        let by_term = |a: &(usize, f64), b: &(usize, f64)| a.1.total_cmp(&b.1);
        let (decider, root) = match self {
            Self::Mean => (None, 1.0),
            Self::Euclidean => (None, terms.clone().sum::<f64>().sqrt()),
            Self::Minimum => (terms.clone().enumerate().min_by(by_term), 1.0),
            Self::Maximum => (terms.clone().enumerate().max_by(by_term), 1.0),
        };
        terms.enumerate().map(move |(member, term)| match decider {
            Some((decider, _)) if decider != member => 0.0,
            _ => term / root.max(f64::MIN_POSITIVE),
        })
    }
}
