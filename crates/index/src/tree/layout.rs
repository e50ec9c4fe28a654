//! Dividing points into compact leaves, under nodes of up to eight children.

use std::hint::select_unpredictable;
use std::ops::Range;

use fearless_simd::{f32x8, prelude::*};

use super::codes::LEAF;
use super::points::Points;
use crate::Norm;
use crate::metric::LANES;
use crate::probe::{Lanes, Limits, Probe, load};

/// The most rows that a node of leaves can hold.
const TWIG: usize = LEAF * LANES;
/// The most pairs of rows that are compared to choose a column to cut.
const PAIRS: usize = 128;

/// A node or a leaf, by number.
#[derive(Clone, Copy, Default)]
pub(super) struct Child(u32);

impl Child {
    const IS_LEAF: u32 = 1 << 31;

    #[inline(always)]
    pub fn node(number: usize) -> Self {
        Self(number as u32)
    }

    fn leaf(number: usize) -> Self {
        Self(number as u32 | Self::IS_LEAF)
    }

    #[inline(always)]
    pub fn is_leaf(self) -> bool {
        self.0 & Self::IS_LEAF != 0
    }

    #[inline(always)]
    pub fn number(self) -> usize {
        (self.0 & !Self::IS_LEAF) as usize
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Node {
    pub children: [Child; LANES],
    pub len: usize,
}

pub(super) struct Layout {
    /// The rows, leaf after leaf.
    pub order: Vec<u32>,
    /// Each leaf's part of `order`.
    pub leaves: Vec<Range<usize>>,
    /// Children come before their parents, so the root is last.
    pub nodes: Vec<Node>,
    /// How many cuts each column took.
    cuts: Vec<usize>,
}

impl Layout {
    /// `limits` are in terms, as the metric has them.
    pub fn new<S: Simd>(simd: S, norm: Norm, limits: &[Limits], points: &Points) -> Self {
        let mut cutter = Cutter {
            norm,
            limits,
            points,
            keyed: Vec::new(),
            layout: Self {
                order: (0..points.len() as u32).collect(),
                leaves: Vec::new(),
                nodes: Vec::new(),
                cuts: vec![0; limits.len() * LANES],
            },
        };
        cutter.node(simd, 0..points.len());
        cutter.layout
    }

    /// How many leading columns took all but a hundredth of the cuts. In the others, nearly
    /// every box spans the data and rules nothing out.
    pub fn columns_cut(&self) -> usize {
        let most = self.cuts.iter().sum::<usize>() * 99 / 100;
        let so_far = self.cuts.iter().scan(0, |sum, cuts| {
            *sum += cuts;
            Some(*sum)
        });
        1 + so_far.take_while(|&sum| sum < most).count()
    }
}

struct Cutter<'a> {
    norm: Norm,
    limits: &'a [Limits],
    points: &'a Points,
    keyed: Vec<(f32, u32)>,
    layout: Layout,
}

impl Cutter<'_> {
    fn node<S: Simd>(&mut self, simd: S, span: Range<usize>) -> Child {
        // Stopping at twigs keeps the lowest nodes, which are the most numerous, well filled.
        let small = if span.len() > TWIG { TWIG } else { LEAF };
        let mut parts = Vec::with_capacity(LANES);
        parts.push(span);
        while parts.len() < LANES
            && let Some(at) = (0..parts.len()).max_by_key(|&at| parts[at].len())
            && parts[at].len() > small
        {
            let part = parts[at].clone();
            let middle = simd.vectorize(
                #[inline(always)]
                || self.cut(simd, part.clone()),
            );
            parts.splice(at..=at, [part.start..middle, middle..part.end]);
        }

        let mut node = Node {
            len: parts.len(),
            ..Node::default()
        };
        for (child, part) in node.children.iter_mut().zip(parts) {
            *child = if part.len() > LEAF {
                self.node(simd, part)
            } else {
                self.layout.leaves.push(part);
                Child::leaf(self.layout.leaves.len() - 1)
            };
        }
        self.layout.nodes.push(node);
        Child::node(self.layout.nodes.len() - 1)
    }

    /// Parts the rows along their widest column, and returns where the upper part starts.
    #[inline(always)]
    fn cut<S: Simd>(&mut self, simd: S, span: Range<usize>) -> usize {
        let column = self.widest(simd, &self.layout.order[span.clone()]);
        self.layout.cuts[column] += 1;
        let rows = &mut self.layout.order[span.clone()];
        let value = |row| self.points.row(row).as_flattened()[column];
        self.keyed.clear();
        self.keyed.extend(rows.iter().map(|&row| (value(row), row)));

        let sample = self.keyed.iter().step_by(rows.len().div_ceil(PAIRS));
        let middle = divide(simd, sample.map(|&(key, _)| key));
        let below = self.keyed.iter().filter(|(key, _)| *key <= middle).count();

        let lower = balance(below, rows.len());
        if lower == below {
            let (mut low, mut high) = (0, below);
            for &(key, row) in &self.keyed {
                let is_low = key <= middle;
                rows[select_unpredictable(is_low, low, high)] = row;
                low += usize::from(is_low);
                high += usize::from(!is_low);
            }
        } else {
            self.keyed
                .select_nth_unstable_by(lower, |a, b| a.0.total_cmp(&b.0));
            for (row, keyed) in rows.iter_mut().zip(&self.keyed) {
                *row = keyed.1;
            }
        }
        span.start + lower
    }

    /// The column that adds most to the distances within a sample of pairs, so that caps and gaps
    /// count as they will in a search.
    #[inline(always)]
    fn widest<S: Simd>(&self, simd: S, rows: &[u32]) -> usize {
        let (ones, others) = rows.split_at(rows.len() / 2);
        let stride = ones.len().div_ceil(PAIRS);
        let (mut widest, mut most) = (0, 0.0);
        for (group, limits) in self.limits.iter().enumerate() {
            let mut spread = f32x8::splat(simd, 0.0);
            for at in (0..ones.len()).step_by(stride) {
                let one = load(simd, &self.points.row(ones[at])[group]);
                let other = load(simd, &self.points.row(others[at])[group]);
                spread += Probe::new(simd, one, limits).terms(simd, self.norm, other);
            }
            for (lane, &spread) in spread.iter().enumerate() {
                if spread > most {
                    (widest, most) = (group * LANES + lane, spread);
                }
            }
        }
        widest
    }
}

/// A value between two clusters of `keys`: their mean, moved by one round of 2-means. Unlike a
/// median, it sets outliers apart and falls between discrete values. Gaps go above it.
#[inline(always)]
fn divide<S: Simd>(simd: S, keys: impl ExactSizeIterator<Item = f32>) -> f32 {
    let (mut sample, groups) = (
        [[f32::NAN; LANES]; PAIRS / LANES],
        keys.len().div_ceil(LANES),
    );
    for (place, key) in sample.as_flattened_mut().iter_mut().zip(keys) {
        *place = key;
    }
    let sample = &sample[..groups];
    let mean = mean_within(simd, sample, f32::MIN, f32::MAX);
    let lower = mean_within(simd, sample, f32::MIN, mean);
    let middle = lower.midpoint(mean_within(simd, sample, mean, f32::MAX));
    if middle.is_nan() { mean } else { middle }
}

#[inline(always)]
fn mean_within<S: Simd>(simd: S, sample: &[Lanes], low: f32, high: f32) -> f32 {
    let (zero, one) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, 1.0));
    let (mut sum, mut count) = (zero, zero);
    for keys in sample {
        let keys = load(simd, keys);
        let within = keys.simd_gt(low) & keys.simd_le(high);
        sum += within.select(keys, zero);
        count += within.select(one, zero);
    }
    sum.reduce_sum() / count.reduce_sum()
}

/// Moves a cut that leaves `below` of `len` rows on one side only as far as it must: in a large
/// part, to bound the tree's depth, and in a twig, to need no more leaves than its rows do.
fn balance(below: usize, len: usize) -> usize {
    if len > TWIG {
        let least = (len / 16).max(LEAF / 2);
        return below.clamp(least, len - least);
    }
    let leaves = len.div_ceil(LEAF);
    let lower = ((below * leaves + len / 2) / len).clamp(1, leaves - 1);
    below.clamp(len - (leaves - lower) * LEAF, lower * LEAF)
}
