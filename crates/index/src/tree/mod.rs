//! A tree over the cases of one partition of one shard. It only rules cases out: whatever it
//! cannot rule out is measured by the metric, in the original coordinates.

mod boxes;
mod descent;
mod layout;
mod leaves;
mod points;
mod rotation;

use fearless_simd::{f32x8, prelude::*};

use self::boxes::{Boxes, Extent};
use self::descent::{Descent, Pending};
use self::layout::{Layout, Node};
use self::leaves::Leaves;
use self::points::Points;
use self::rotation::Rotation;
use crate::cases::Case;
use crate::metric::LANES;
use crate::probe::{Lanes, Limits, Probe, load, load_group};
use crate::search::{Candidates, Search};
use crate::{Column, Metric, Norm};

/// Coordinates are clamped to this size, so that nothing derived from them is NaN. Clamping never
/// moves two values apart.
const FAR: f32 = 1e18;
/// Lengths below this are not told apart, because their squares underflow.
const NEAR: f32 = 1e-18;

/// What the inner loops must allow for, fixed at compile time so that they pay for nothing else.
trait Kernel {
    const SQUARED: bool;
    const CAPS: bool;
    const GAPS: bool;
}

struct With<const SQUARED: bool, const CAPS: bool, const GAPS: bool>;

impl<const S: bool, const C: bool, const G: bool> Kernel for With<S, C, G> {
    const SQUARED: bool = S;
    const CAPS: bool = C;
    const GAPS: bool = G;
}

pub(crate) struct Tree {
    nodes: Vec<Node>,
    leaves: Leaves,
    axes: Axes,
    /// With a rotation, boxes in the original coordinates too, for queries that it cannot take.
    rotated: Option<(Rotation, Axes)>,
    has_caps: bool,
    has_gaps: bool,
    /// Exceeds the relative rounding error of a rotation, a bound and a distance together.
    tolerance: f32,
}

/// Boxes along some axes, and those axes' caps and gaps as lengths.
struct Axes {
    boxes: Boxes,
    limits: Vec<Limits>,
}

/// Buffers that one search reuses from tree to tree.
#[derive(Default)]
pub(crate) struct Scratch {
    centred: Vec<f32>,
    point: Vec<Lanes>,
    probes: Vec<Probe>,
    stack: Vec<Pending>,
}

impl Tree {
    /// Builds a tree over at least one case and one column, and puts `cases` in its order.
    #[inline(always)]
    pub fn build<S: Simd>(simd: S, metric: &Metric, cases: &mut [Case]) -> Self {
        let (width, norm) = (metric.width(), metric.norm());
        let groups = width.div_ceil(LANES);
        let mut gappy = vec![false; width];
        for case in &*cases {
            for (gappy, value) in gappy.iter_mut().zip(case.point) {
                *gappy |= value.is_nan();
            }
        }
        let rotation = Rotation::fit(metric, cases, &gappy);
        let columns: Vec<Column> = match &rotation {
            Some(rotation) => rotation.sources().map(|at| metric.columns()[at]).collect(),
            None => metric.columns().to_vec(),
        };
        let limits = lengths(norm, &columns);

        let mut points = Points::zeroed(cases.len(), width);
        let mut centred = Vec::new();
        for (case, row) in cases.iter().zip(points.rows_mut()) {
            place(simd, rotation.as_ref(), case.point, &mut centred, row);
        }
        let layout = Layout::new(simd, norm, &Limits::pack(&columns), &points);
        let ordered: Vec<Case> = layout.order.iter().map(|&at| cases[at as usize]).collect();
        cases.copy_from_slice(&ordered);

        let mut leaves = Leaves::with_capacity(layout.leaves.len(), width, norm == Norm::Euclidean);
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

        let rotated = rotation.map(|rotation| {
            let boxes = Boxes::new(&layout.nodes, &extents, groups, layout.columns_cut());
            (rotation, Axes { boxes, limits })
        });
        if rotated.is_some() {
            extents.fill(Extent::EMPTY);
            for (span, extents) in layout.leaves.iter().zip(extents.chunks_mut(groups)) {
                for case in &cases[span.clone()] {
                    for (group, extent) in extents.iter_mut().enumerate() {
                        extent.include(simd, clamped(load_group(simd, case.point, group)));
                    }
                }
            }
        }
        Self {
            axes: Axes {
                boxes: Boxes::new(&layout.nodes, &extents, groups, width),
                limits: lengths(norm, metric.columns()),
            },
            nodes: layout.nodes,
            leaves,
            rotated,
            has_caps: columns.iter().any(|column| column.cap < f32::INFINITY),
            has_gaps: gappy.contains(&true),
            tolerance: (width as f32 + 8.0).powf(1.5) * f32::EPSILON,
        }
    }

    /// Has `search` measure every one of the candidates that could be among its results.
    #[inline(always)]
    pub fn search<S: Simd>(
        &self,
        simd: S,
        candidates: Candidates,
        search: &mut Search,
        scratch: &mut Scratch,
    ) {
        let (rotation, axes) = match &self.rotated {
            Some((rotation, axes)) if !search.has_gaps || rotation.accepts(search.query) => {
                (Some(rotation), axes)
            }
            _ => (None, &self.axes),
        };
        let Scratch {
            centred,
            point,
            probes,
            stack,
        } = scratch;
        point.resize(axes.limits.len(), [0.0; LANES]);
        let offset = place(simd, rotation, search.query, centred, point);
        probes.clear();
        for (values, limits) in point.iter().zip(&axes.limits) {
            probes.push(Probe::new(simd, load(simd, values), limits));
        }
        stack.reserve(8 * LANES);

        let descent = Descent {
            tree: self,
            candidates,
            boxes: &axes.boxes,
            probes,
            use_leaves: rotation.is_some() == self.rotated.is_some(),
            offset,
        };
        let has_caps = self.has_caps || search.has_gaps;
        match (search.metric.norm(), has_caps, self.has_gaps) {
            (Norm::Euclidean, false, false) => {
                descent.run::<S, With<true, false, false>>(simd, search, stack)
            }
            (Norm::Euclidean, true, false) => {
                descent.run::<S, With<true, true, false>>(simd, search, stack)
            }
            (Norm::Euclidean, _, true) => {
                descent.run::<S, With<true, true, true>>(simd, search, stack)
            }
            (Norm::Manhattan, _, false) => {
                descent.run::<S, With<false, true, false>>(simd, search, stack)
            }
            (Norm::Manhattan, _, true) => {
                descent.run::<S, With<false, true, true>>(simd, search, stack)
            }
        }
    }
}

/// Writes a point in a tree's coordinates, and returns its length from the centre of rotation.
#[inline(always)]
fn place<S: Simd>(
    simd: S,
    rotation: Option<&Rotation>,
    point: &[f32],
    centred: &mut Vec<f32>,
    placed: &mut [Lanes],
) -> f32 {
    if let Some(rotation) = rotation {
        return rotation.apply(simd, point, centred, placed);
    }
    for (group, placed) in placed.iter_mut().enumerate() {
        *placed = *clamped(load_group(simd, point, group));
    }
    0.0
}

#[inline(always)]
fn clamped<S: Simd>(values: f32x8<S>) -> f32x8<S> {
    values.is_nan().select(values, values.max(-FAR).min(FAR))
}

/// Caps and gaps as differences between coordinates, which is how the bounds compare them.
fn lengths(norm: Norm, columns: &[Column]) -> Vec<Limits> {
    let length = |term: f32| match norm {
        Norm::Manhattan => term,
        Norm::Euclidean => term.sqrt(),
    };
    let columns = columns.iter().map(|column| Column {
        cap: length(column.cap),
        case_gap: length(column.case_gap),
        query_gap: length(column.query_gap),
    });
    Limits::pack(&columns.collect::<Vec<_>>())
}
