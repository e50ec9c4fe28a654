//! Gradient-boosted trees, with one tree for all classes in each round.
//!
//! Sharing the splits makes a problem several times cheaper to place than a tree for each class.

use std::array::from_fn;
use std::mem::replace;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg32;

use super::lessons::{Lessons, Targets};
use super::stats::quantiles;
use crate::similarity::dot;
use crate::similarity::maps::{Forest, Split, WIDEST};

const BINS: usize = 256;
/// A node looks at no more features than this, or than an eighth of them if that is more.
const MANY_FEATURES: usize = 32;
/// A split that gains less is not worth making.
const LEAST_GAIN: f32 = 1e-3;
/// Added to each node's curvature, which shrinks the output of small nodes.
const RIDGE: f32 = 1.0;

#[derive(Clone, Copy)]
struct Plan {
    rounds: usize,
    depth: u32,
    rate: f32,
    fewest_rows: usize,
    feature_share: f32,
}

pub(super) fn fit(lessons: &Lessons) -> Forest {
    let plan = match lessons.targets {
        Targets::Classes { .. } => Plan {
            rounds: 60,
            depth: 5,
            rate: 0.25,
            fewest_rows: 2,
            feature_share: 0.3,
        },
        Targets::Numbers(_) => Plan {
            rounds: 150,
            depth: 7,
            rate: 0.1,
            fewest_rows: 5,
            feature_share: 0.5,
        },
    };
    let start = match &lessons.targets {
        Targets::Numbers(_) => vec![0.0],
        Targets::Classes { sizes, .. } => sizes.iter().map(|&size| (size as f32).ln()).collect(),
    };
    match start.len().next_power_of_two() {
        1 => boost::<1>(lessons, plan, &start),
        2 => boost::<2>(lessons, plan, &start),
        4 => boost::<4>(lessons, plan, &start),
        8 => boost::<8>(lessons, plan, &start),
        16 => boost::<16>(lessons, plan, &start),
        _ => boost::<WIDEST>(lessons, plan, &start),
    }
}

/// `start` holds the outputs before any tree, and `N` is the stride that holds as many.
fn boost<const N: usize>(lessons: &Lessons, plan: Plan, start: &[f32]) -> Forest {
    let (count, width) = (lessons.profiles.len(), start.len());
    let bin = |feature| Binned::new(lessons.column(feature).collect());
    let mut grower = Grower::<N> {
        plan,
        width,
        columns: (0..lessons.width()).map(bin).collect(),
        features: (0..lessons.width()).collect(),
        outputs: vec![from_fn(|lane| start.get(lane).copied().unwrap_or(0.0)); count],
        slopes: vec![Slope::ZERO; count],
        histogram: vec![Slope::ZERO; BINS],
        random: Pcg32::seed_from_u64(0),
    };
    let inner = 1 << plan.depth;
    // Padding credits nothing to its feature. The trees' differ, or each sum would wait for the last.
    let padding = |node: usize| Split {
        feature: (node / inner % lessons.width()) as u32,
        threshold: f32::MAX,
    };
    let mut splits: Vec<Split> = (0..plan.rounds * inner).map(padding).collect();
    let mut steps = vec![[0.0; N]; plan.rounds * 2 * inner];
    for (splits, steps) in splits.chunks_mut(inner).zip(steps.chunks_mut(2 * inner)) {
        grower.differentiate(&lessons.targets);
        grower.grow(1, (0..count).collect(), splits, steps);
    }
    Forest {
        width,
        depth: plan.depth,
        splits,
        steps: steps.into_flattened(),
    }
}

/// One feature, cut at its quantiles.
struct Binned {
    bins: Vec<u8>,
    /// The least and greatest value in each bin.
    bounds: Vec<[f32; 2]>,
}

impl Binned {
    fn new(values: Vec<f32>) -> Self {
        let mut tops = values.clone();
        tops.sort_unstable_by(f32::total_cmp);
        tops.dedup();
        if tops.len() > BINS {
            // Half by distinct value, so that a sparse tail, where rare faults lie, is cut finely.
            tops = [
                quantiles(tops, BINS / 2),
                quantiles(values.clone(), BINS / 2),
            ]
            .concat();
            tops.sort_unstable_by(f32::total_cmp);
            tops.dedup();
        }
        let mut bounds: Vec<[f32; 2]> = tops.iter().map(|&top| [top; 2]).collect();
        let bin = |value: f32| {
            let bin = tops.partition_point(|&top| top < value);
            bounds[bin][0] = bounds[bin][0].min(value);
            bin as u8
        };
        Self {
            bins: values.into_iter().map(bin).collect(),
            bounds,
        }
    }
}

/// The loss's first and second derivative by each output, for one row or summed over many.
#[derive(Clone, Copy)]
struct Slope<const N: usize> {
    first: [f32; N],
    second: [f32; N],
}

impl<const N: usize> Slope<N> {
    const ZERO: Self = Self {
        first: [0.0; N],
        second: [0.0; N],
    };

    #[inline(always)]
    fn add(&mut self, sign: f32, other: &Self) {
        self.first = from_fn(|lane| self.first[lane] + sign * other.first[lane]);
        self.second = from_fn(|lane| self.second[lane] + sign * other.second[lane]);
    }

    /// How much of the loss a leaf for these rows would take away.
    #[inline(always)]
    fn worth(&self) -> f32 {
        let steps: [f32; N] = from_fn(|lane| self.first[lane] / (self.second[lane].abs() + RIDGE));
        dot(&steps, &self.first)
    }
}

struct Grower<const N: usize> {
    plan: Plan,
    /// The outputs in use. The other lanes stay zero.
    width: usize,
    columns: Vec<Binned>,
    features: Vec<usize>,
    outputs: Vec<[f32; N]>,
    slopes: Vec<Slope<N>>,
    /// All zero between uses.
    histogram: Vec<Slope<N>>,
    random: Pcg32,
}

impl<const N: usize> Grower<N> {
    /// Squared error for numbers, and cross-entropy for classes.
    fn differentiate(&mut self, targets: &Targets) {
        for (row, (outputs, slope)) in self.outputs.iter().zip(&mut self.slopes).enumerate() {
            match targets {
                Targets::Numbers(numbers) => {
                    (slope.first[0], slope.second[0]) = (outputs[0] - numbers[row], 1.0)
                }
                Targets::Classes { classes, .. } => {
                    let outputs = &outputs[..self.width];
                    let most = outputs.iter().copied().fold(f32::MIN, f32::max);
                    let odds: [f32; N] = from_fn(|lane| {
                        outputs
                            .get(lane)
                            .map_or(0.0, |output| (output - most).exp())
                    });
                    let total: f32 = odds.iter().sum();
                    slope.first = odds.map(|odds| odds / total);
                    slope.second = slope.first.map(|chance| chance * (1.0 - chance));
                    slope.first[classes[row]] -= 1.0;
                }
            }
        }
    }

    /// Grows the tree below `node`, and returns the mean output of its rows.
    fn grow(
        &mut self,
        node: usize,
        rows: Vec<usize>,
        splits: &mut [Split],
        steps: &mut [[f32; N]],
    ) -> [f32; N] {
        let mut total = Slope::ZERO;
        rows.iter()
            .for_each(|&row| total.add(1.0, &self.slopes[row]));
        let best = (node < splits.len()).then(|| self.best_split(&rows, total));
        let Some((split, last_bin)) = best.flatten() else {
            return self.leaf(&rows, total);
        };
        splits[node] = split;
        let bins = &self.columns[split.feature as usize].bins;
        let (lesser, greater): (Vec<usize>, _) =
            rows.iter().partition(|&&row| bins[row] <= last_bin);
        let share = lesser.len() as f32 / rows.len() as f32;
        let lesser = self.grow(2 * node, lesser, splits, steps);
        let greater = self.grow(2 * node + 1, greater, splits, steps);

        let mean: [f32; N] = from_fn(|lane| share * lesser[lane] + (1.0 - share) * greater[lane]);
        steps[2 * node] = from_fn(|lane| lesser[lane] - mean[lane]);
        steps[2 * node + 1] = from_fn(|lane| greater[lane] - mean[lane]);
        mean
    }

    fn leaf(&mut self, rows: &[usize], Slope { first, second }: Slope<N>) -> [f32; N] {
        let newton = |lane: usize| -self.plan.rate * first[lane] / (second[lane] + RIDGE);
        let mut output: [f32; N] = from_fn(|lane| newton(lane).clamp(-1.0, 1.0));
        if self.width > 1 {
            // Raising every class alike changes no chance, so it must not count as distance.
            let level = output.iter().sum::<f32>() / self.width as f32;
            output[..self.width]
                .iter_mut()
                .for_each(|value| *value -= level);
        }
        for &row in rows {
            self.outputs[row] = from_fn(|lane| self.outputs[row][lane] + output[lane]);
        }
        output
    }

    /// The best split among some of the features, and the last bin on its lesser side.
    fn best_split(&mut self, rows: &[usize], total: Slope<N>) -> Option<(Split, u8)> {
        let (mut most, mut best) = (total.worth() + LEAST_GAIN, None);
        let count = self.features.len();
        let tried = (count as f32 * self.plan.feature_share).ceil() as usize;
        let tried = tried.clamp(2, MANY_FEATURES.max(count / 8));
        let (tried, _) = self.features.partial_shuffle(&mut self.random, tried);
        for &feature in &*tried {
            let Binned { bins, bounds } = &self.columns[feature];
            let mut counts = [0; BINS];
            for &row in rows {
                let bin = usize::from(bins[row]);
                counts[bin] += 1;
                self.histogram[bin].add(1.0, &self.slopes[row]);
            }
            let (mut lesser, mut count, mut last) = (Slope::ZERO, 0, 0);
            for bin in (0..bounds.len()).filter(|&bin| counts[bin] > 0) {
                let mut greater = total;
                greater.add(-1.0, &lesser);
                let worth = lesser.worth() + greater.worth();
                if worth > most && count.min(rows.len() - count) >= self.plan.fewest_rows {
                    let (below, above) = (bounds[last][1], bounds[bin][0]);
                    let split = Split {
                        feature: feature as u32,
                        threshold: below.midpoint(above).min(above.next_down()),
                    };
                    (most, best) = (worth, Some((split, last as u8)));
                }
                lesser.add(1.0, &replace(&mut self.histogram[bin], Slope::ZERO));
                (count, last) = (count + counts[bin], bin);
            }
        }
        best
    }
}
