//! An asset's numeric readings on a common scale, and how far each strays from the others.
//!
//! A *residual* is a reading less what the other readings predict for it. Many faults leave every
//! reading within its usual range and only break the relation between them.

use serde::{Deserialize, Serialize};

use super::scale::{FURTHEST, Scale};
use crate::Attribute;
use crate::digest::{bits, digest};

/// Gauss-Seidel sweeps that estimate missing readings from the rest.
const SWEEPS: usize = 16;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Gauge {
    slot: usize,
    pub centre: f64,
    pub unit: f64,
}

impl Gauge {
    pub fn new(attribute: &Attribute, scale: Scale) -> Self {
        Self {
            slot: attribute.slot(),
            centre: scale.centre,
            unit: scale.deviation,
        }
    }

    /// NaN for a gap.
    pub fn read(&self, numbers: &[f64]) -> f32 {
        let number = numbers.get(self.slot).copied().unwrap_or(f64::NAN);
        ((number - self.centre) / self.unit).clamp(-FURTHEST, FURTHEST) as f32
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Signals {
    gauges: Vec<Gauge>,
    /// Row `j`, applied to the readings, gives the residual of reading `j`. Empty if not fitted.
    coupling: Vec<f32>,
    residuals: bool,
    fingerprint: u64,
}

impl Signals {
    pub fn new(gauges: Vec<Gauge>, coupling: Vec<f32>, residuals: bool) -> Self {
        let residuals = residuals && !coupling.is_empty();
        let scales = gauges
            .iter()
            .map(|g| (g.slot, bits(g.centre), bits(g.unit)));
        let weights: Vec<u32> = coupling.iter().map(|weight| weight.to_bits()).collect();
        Self {
            fingerprint: digest(&(scales.collect::<Vec<_>>(), weights, residuals)) as u64,
            gauges,
            coupling,
            residuals,
        }
    }

    pub fn gauges(&self) -> &[Gauge] {
        &self.gauges
    }

    pub fn has_residuals(&self) -> bool {
        self.residuals
    }

    /// One signal for each gauge, then as many residuals if those are wanted.
    pub fn len(&self) -> usize {
        self.gauges.len() * (1 + usize::from(self.residuals))
    }

    /// Equal for signals that read alike, so that running sums outlive a model that keeps them.
    pub fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    /// Every signal, and the places of those that are estimates because their reading is missing.
    pub fn read(&self, numbers: &[f64]) -> (Vec<f32>, Vec<usize>) {
        let count = self.gauges.len();
        let mut signals = Vec::with_capacity(self.len());
        signals.extend(self.gauges.iter().map(|gauge| gauge.read(numbers)));
        let mut gaps: Vec<usize> = (0..count).filter(|&j| signals[j].is_nan()).collect();
        for &gap in &gaps {
            signals[gap] = 0.0;
        }
        if !self.coupling.is_empty() {
            for &gap in gaps.iter().cycle().take(SWEEPS * gaps.len()) {
                signals[gap] -= self.residual(gap, &signals);
            }
        }
        if self.residuals {
            for j in 0..count {
                signals.push(self.residual(j, &signals[..count]));
            }
            let readings = gaps.len();
            gaps.extend_from_within(..);
            gaps[readings..].iter_mut().for_each(|gap| *gap += count);
        }
        (signals, gaps)
    }

    fn residual(&self, j: usize, readings: &[f32]) -> f32 {
        let weights = &self.coupling[j * readings.len()..][..readings.len()];
        super::dot(weights, readings).clamp(-FURTHEST as f32, FURTHEST as f32)
    }
}
