//! Putting a tree together: choose axes, divide the points, encode the leaves, box the nodes.

use fearless_simd::prelude::*;

use super::axes::{self, Axes, Rotated, clamped};
use super::boxes::{Boxes, Extent};
use super::layout::Layout;
use super::leaves::Leaves;
use super::points::Points;
use super::rotation::Rotation;
use super::{FAR, Tree};
use crate::cases::Case;
use crate::metric::LANES;
use crate::probe::{Limits, load, load_group};
use crate::{Column, Metric};

/// Fewer cases than this are quicker to measure than to bound.
const FEWEST: usize = 32;
/// With more columns than this, a sum on a leaf's grid could overflow.
const WIDEST: usize = 8192;

impl Tree {
    pub fn suits(cases: usize, width: usize) -> bool {
        cases >= FEWEST && (1..=WIDEST).contains(&width)
    }

    /// Builds a tree over cases that it [suits](Self::suits), and puts `cases` in its order.
    #[inline(always)]
    pub fn build<S: Simd>(simd: S, metric: &Metric, cases: &mut [Case]) -> Self {
        let (width, norm) = (metric.width(), metric.norm());
        let groups = width.div_ceil(LANES);
        let gappy = gappy_columns(cases, width);
        let rotation = Rotation::fit(metric, cases, &gappy);
        let columns: Vec<Column> = match &rotation {
            Some(rotation) => rotation.sources().map(|at| metric.columns()[at]).collect(),
            None => metric.columns().to_vec(),
        };
        let limits = axes::lengths(norm, &columns);

        let mut points = Points::zeroed(cases.len(), width);
        let mut centred = Vec::new();
        for (case, row) in cases.iter().zip(points.rows_mut()) {
            axes::place(simd, rotation.as_ref(), case.point, &mut centred, row);
        }
        let layout = Layout::new(simd, norm, &Limits::pack(&columns), &points);
        let ordered: Vec<Case> = layout.order.iter().map(|&at| cases[at as usize]).collect();
        cases.copy_from_slice(&ordered);

        let mut leaves = Leaves::with_capacity(layout.leaves.len(), width, norm);
        let mut extents = vec![Extent::EMPTY; layout.leaves.len() * groups];
        for (span, extents) in layout.leaves.iter().zip(extents.chunks_mut(groups)) {
            let rows = &layout.order[span.clone()];
            for &row in rows {
                for (extent, values) in extents.iter_mut().zip(points.row(row)) {
                    extent.include(simd, load(simd, values));
                }
            }
            leaves.push(simd, &points, rows, extents, &limits);
        }

        let mut rotated = None;
        if let Some(rotation) = rotation {
            let leading = layout.columns_cut().max(rotation.kept()).max(LANES);
            // A single axis is better boxed as it is than by its length.
            let leading = (leading + 1 < width).then_some(leading);
            let boxes = match leading {
                Some(leading) => folded_boxes(&layout, &points, extents, leading),
                None => Boxes::new(&layout.nodes, &extents, groups, width),
            };
            rotated = Some(Rotated {
                rotation,
                axes: Axes { boxes, limits },
                leading,
            });
            extents = original_extents(simd, &layout, cases, groups);
        }
        Self {
            original: Axes {
                boxes: Boxes::new(&layout.nodes, &extents, groups, width),
                limits: axes::lengths(norm, metric.columns()),
            },
            rotated,
            nodes: layout.nodes,
            leaves,
            has_caps: columns.iter().any(|column| column.cap < f32::INFINITY),
            has_gaps: gappy.contains(&true),
            tolerance: (width as f32 + 8.0).powf(1.5) * f32::EPSILON,
        }
    }
}

#[inline(always)]
fn gappy_columns(cases: &[Case], width: usize) -> Vec<bool> {
    let mut gappy = vec![false; width];
    for case in cases {
        for (gappy, value) in gappy.iter_mut().zip(case.point) {
            *gappy |= value.is_nan();
        }
    }
    gappy
}

/// Boxes over the `leading` axes and the length of the rest.
#[inline(always)]
fn folded_boxes(
    layout: &Layout,
    points: &Points,
    mut extents: Vec<Extent>,
    leading: usize,
) -> Boxes {
    let groups = extents.len() / layout.leaves.len();
    for (span, extents) in layout.leaves.iter().zip(extents.chunks_mut(groups)) {
        let (mut low, mut high) = (FAR, 0.0);
        for &row in &layout.order[span.clone()] {
            let rest = axes::rest(points.row(row), leading);
            (low, high) = (rest.min(low), rest.max(high));
        }
        let (extent, lane) = (&mut extents[leading / LANES], leading % LANES);
        (extent.low[lane], extent.high[lane]) = (low, high);
    }
    Boxes::new(&layout.nodes, &extents, groups, leading + 1)
}

/// Each leaf's extents before rotation. `cases` are in the order of the leaves.
#[inline(always)]
fn original_extents<S: Simd>(
    simd: S,
    layout: &Layout,
    cases: &[Case],
    groups: usize,
) -> Vec<Extent> {
    let mut extents = vec![Extent::EMPTY; layout.leaves.len() * groups];
    for (span, extents) in layout.leaves.iter().zip(extents.chunks_mut(groups)) {
        for case in &cases[span.clone()] {
            for (group, extent) in extents.iter_mut().enumerate() {
                extent.include(simd, clamped(load_group(simd, case.point, group)));
            }
        }
    }
    extents
}
