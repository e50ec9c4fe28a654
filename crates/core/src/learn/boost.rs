//! Gradient-boosted trees, with one tree for all classes in each round.
//!
//! Sharing the splits makes a problem several times cheaper to place than a tree for each class.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg32;

use super::lessons::{Lessons, Targets};
use super::stats::quantiles;
use crate::similarity::maps::{Forest, Split};

const BINS: usize = 256;
/// The most features that one node looks at, however many there are.
const MOST_FEATURES: usize = 32;
/// A split that gains less is not worth making.
const LEAST_GAIN: f32 = 1e-3;
const NO_SPLIT: Split = Split {
    feature: 0,
    threshold: f32::MAX,
};

#[derive(Clone, Copy)]
struct Plan {
    rounds: usize,
    depth: u32,
    rate: f32,
    /// Added to each node's curvature, which shrinks the output of small nodes.
    ridge: f32,
    fewest_rows: usize,
    feature_share: f32,
}

pub(super) fn fit(lessons: &Lessons) -> Forest {
    let plan = match lessons.targets {
        Targets::Classes { .. } => Plan {
            rounds: 60,
            depth: 5,
            rate: 0.25,
            ridge: 1.0,
            fewest_rows: 2,
            feature_share: 0.3,
        },
        Targets::Numbers(_) => Plan {
            rounds: 150,
            depth: 7,
            rate: 0.1,
            ridge: 1.0,
            fewest_rows: 5,
            feature_share: 0.5,
        },
    };
    let (count, start) = (lessons.profiles.len(), start(&lessons.targets));
    let mut grower = Grower {
        plan,
        columns: (0..lessons.width())
            .map(|feature| Binned::new(lessons.column(feature).collect()))
            .collect(),
        features: (0..lessons.width()).collect(),
        outputs: start.repeat(count),
        slopes: vec![[0.0; 2]; count * start.len()],
        histogram: vec![[0.0; 2]; BINS * start.len()],
        random: Pcg32::seed_from_u64(0),
        forest: Forest {
            width: start.len(),
            depth: plan.depth,
            splits: Vec::new(),
            steps: Vec::new(),
        },
    };
    for _ in 0..plan.rounds {
        grower.differentiate(&lessons.targets);
        grower.add_tree(&mut (0..count).collect::<Vec<_>>());
    }
    grower.forest
}

/// The outputs before any tree.
fn start(targets: &Targets) -> Vec<f32> {
    match targets {
        Targets::Numbers(_) => vec![0.0],
        Targets::Classes { sizes, .. } => sizes.iter().map(|&size| (size as f32).ln()).collect(),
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

/// The loss's first and second derivative.
type Slope = [f32; 2];

struct Grower {
    plan: Plan,
    columns: Vec<Binned>,
    features: Vec<usize>,
    /// For each row, one for each coordinate.
    outputs: Vec<f32>,
    slopes: Vec<Slope>,
    /// All zero between uses.
    histogram: Vec<Slope>,
    random: Pcg32,
    forest: Forest,
}

impl Grower {
    fn differentiate(&mut self, targets: &Targets) {
        let width = self.forest.width;
        let rows = self
            .outputs
            .chunks_exact(width)
            .zip(self.slopes.chunks_exact_mut(width));
        for (row, (outputs, slopes)) in rows.enumerate() {
            match targets {
                Targets::Numbers(numbers) => slopes[0] = [outputs[0] - numbers[row], 1.0],
                Targets::Classes { classes, .. } => {
                    let most = outputs.iter().copied().fold(f32::MIN, f32::max);
                    for (slope, output) in slopes.iter_mut().zip(outputs) {
                        slope[0] = (output - most).exp();
                    }
                    let total: f32 = slopes.iter().map(|slope| slope[0]).sum();
                    for (class, slope) in slopes.iter_mut().enumerate() {
                        let chance = slope[0] / total;
                        *slope = [
                            chance - f32::from(class == classes[row]),
                            chance * (1.0 - chance),
                        ];
                    }
                }
            }
        }
    }

    fn add_tree(&mut self, rows: &mut [usize]) {
        let (inner, width) = (1 << self.plan.depth, self.forest.width);
        let mut splits = vec![NO_SPLIT; inner];
        let mut steps = vec![0.0; 2 * inner * width];
        self.grow(1, rows, &mut splits, &mut steps);
        self.forest.splits.extend(splits);
        self.forest.steps.extend(steps);
    }

    /// Grows the tree below `node`, and returns the mean output of its rows.
    fn grow(
        &mut self,
        node: usize,
        rows: &mut [usize],
        splits: &mut [Split],
        steps: &mut [f32],
    ) -> Vec<f32> {
        let width = self.forest.width;
        let mut total = vec![[0.0; 2]; width];
        for &row in rows.iter() {
            add(&mut total, &self.slopes[row * width..][..width]);
        }
        let best = (node < splits.len())
            .then(|| self.best_split(rows, &total))
            .flatten();
        let Some((split, last_bin)) = best else {
            return self.leaf(rows, &total);
        };
        splits[node] = split;
        let bins = &self.columns[split.feature as usize].bins;
        rows.sort_by_key(|&row| bins[row] > last_bin);
        let middle = rows.partition_point(|&row| bins[row] <= last_bin);
        let share = middle as f32 / rows.len() as f32;
        let (lesser, greater) = rows.split_at_mut(middle);
        let lesser = self.grow(2 * node, lesser, splits, steps);
        let greater = self.grow(2 * node + 1, greater, splits, steps);

        let mix = |(lesser, greater): (&f32, &f32)| share * lesser + (1.0 - share) * greater;
        let mean: Vec<f32> = lesser.iter().zip(&greater).map(mix).collect();
        let children = lesser.iter().chain(&greater).zip(mean.iter().cycle());
        for (step, (child, parent)) in steps[2 * node * width..].iter_mut().zip(children) {
            *step = child - parent;
        }
        mean
    }

    fn leaf(&mut self, rows: &[usize], total: &[Slope]) -> Vec<f32> {
        let Plan { rate, ridge, .. } = self.plan;
        let newton = |[first, second]: &Slope| (-rate * first / (second + ridge)).clamp(-1.0, 1.0);
        let mut output: Vec<f32> = total.iter().map(newton).collect();
        if output.len() > 1 {
            // Raising every class alike changes no chance, so it must not count as distance.
            let level = output.iter().sum::<f32>() / output.len() as f32;
            output.iter_mut().for_each(|value| *value -= level);
        }
        for &row in rows {
            for (sum, step) in self.outputs[row * output.len()..].iter_mut().zip(&output) {
                *sum += step;
            }
        }
        output
    }

    /// The best split among some of the features, and the last bin on its lesser side.
    fn best_split(&mut self, rows: &[usize], total: &[Slope]) -> Option<(Split, u8)> {
        let Plan {
            ridge,
            fewest_rows,
            feature_share,
            ..
        } = self.plan;
        let width = total.len();
        let worth = |[first, second]: Slope| first * first / (second.max(0.0) + ridge);
        let mut most = total.iter().copied().map(worth).sum::<f32>() + LEAST_GAIN;
        let mut best = None;
        let tried =
            ((self.features.len() as f32 * feature_share).ceil() as usize).clamp(2, MOST_FEATURES);
        for &feature in &*self.features.partial_shuffle(&mut self.random, tried).0 {
            let Binned { bins, bounds } = &self.columns[feature];
            let mut counts = [0; BINS];
            for &row in rows {
                let bin = usize::from(bins[row]);
                counts[bin] += 1;
                add(
                    &mut self.histogram[bin * width..][..width],
                    &self.slopes[row * width..][..width],
                );
            }
            let (mut lesser, mut count, mut last) = (vec![[0.0; 2]; width], 0, 0);
            for bin in (0..bounds.len()).filter(|&bin| counts[bin] > 0) {
                if count >= fewest_rows && rows.len() - count >= fewest_rows {
                    let sides = |(a, all): (&Slope, &Slope)| {
                        worth(*a) + worth([all[0] - a[0], all[1] - a[1]])
                    };
                    let gain: f32 = lesser.iter().zip(total).map(sides).sum();
                    if gain > most {
                        let (below, above) = (bounds[last][1], bounds[bin][0]);
                        let split = Split {
                            feature: feature as u32,
                            threshold: below.midpoint(above).min(above.next_down()),
                        };
                        (most, best) = (gain, Some((split, last as u8)));
                    }
                }
                let slopes = &mut self.histogram[bin * width..][..width];
                add(&mut lesser, slopes);
                slopes.fill([0.0; 2]);
                (count, last) = (count + counts[bin], bin);
            }
        }
        best
    }
}

#[inline]
fn add(sums: &mut [Slope], slopes: &[Slope]) {
    for (sum, slope) in sums
        .as_flattened_mut()
        .iter_mut()
        .zip(slopes.as_flattened())
    {
        *sum += slope;
    }
}
