//! A tree over the cases of one partition of one shard. It only rules cases out: whatever it
//! cannot rule out is measured by the metric, in the original coordinates.

mod axes;
mod boxes;
mod build;
mod codes;
mod descent;
mod layout;
mod leaves;
mod points;
mod ranking;
mod rotation;

use fearless_simd::prelude::*;

use self::axes::{Axes, Rotated};
use self::codes::Steps;
use self::descent::{Descent, Pending};
use self::layout::Node;
use self::leaves::Leaves;
use crate::Norm;
use crate::metric::LANES;
use crate::probe::{Lanes, Probe, load};
use crate::search::{Candidates, Search};

/// Coordinates are clamped to this size, so that nothing derived from them is NaN. Clamping never
/// moves two values apart.
const FAR: f32 = 1e18;
/// Lengths below this are not told apart, because their squares underflow.
const NEAR: f32 = 1e-18;

/// What the inner loops must allow for, fixed at compile time so that they pay for nothing else.
trait Kernel {
    const SQUARED: bool;
    /// A cap on some column, or a gap in the query.
    const CAPS: bool;
    /// A gap in some case.
    const GAPS: bool;
    const NORM: Norm = if Self::SQUARED {
        Norm::Euclidean
    } else {
        Norm::Manhattan
    };
}

struct With<const SQUARED: bool, const CAPS: bool, const GAPS: bool>;

impl<const S: bool, const C: bool, const G: bool> Kernel for With<S, C, G> {
    const SQUARED: bool = S;
    const CAPS: bool = C;
    const GAPS: bool = G;
}

pub(crate) struct Tree {
    nodes: Vec<Node>,
    /// In rotated coordinates, if there are any.
    leaves: Leaves,
    rotated: Option<Rotated>,
    /// Kept beside rotated axes too, for the queries that cannot be rotated.
    original: Axes,
    has_caps: bool,
    has_gaps: bool,
    /// Exceeds the relative rounding error of a rotation, a bound and a distance together.
    tolerance: f32,
}

/// Buffers that are reused from tree to tree and from search to search.
#[derive(Default)]
pub(crate) struct Scratch {
    centred: Vec<f32>,
    point: Vec<Lanes>,
    probes: Vec<Probe>,
    folded: Vec<Probe>,
    steps: Vec<Steps>,
    stack: Vec<Pending>,
}

impl Tree {
    /// Has `search` measure every one of the candidates that could be among its results.
    #[inline(always)]
    pub fn search<S: Simd>(
        &self,
        simd: S,
        candidates: Candidates,
        search: &mut Search,
        scratch: &mut Scratch,
    ) {
        let rotated = (self.rotated.as_ref())
            .filter(|rotated| !search.has_gaps || rotated.rotation.accepts(search.query));
        let rotation = rotated.map(|rotated| &rotated.rotation);
        let axes = rotated.map_or(&self.original, |rotated| &rotated.axes);
        let Scratch {
            centred,
            point,
            probes,
            folded,
            steps,
            stack,
        } = scratch;
        point.resize(axes.limits.len(), [0.0; LANES]);
        steps.resize(axes.limits.len(), Steps::default());
        probes.clear();
        let offset = axes::place(simd, rotation, search.query, centred, point);
        for (values, limits) in point.iter().zip(&axes.limits) {
            probes.push(Probe::new(simd, load(simd, values), limits));
        }

        let mut box_probes = &*probes;
        if let Some(leading) = rotated.and_then(|rotated| rotated.leading) {
            folded.clear();
            folded.extend_from_slice(&probes[..=leading / LANES]);
            folded[leading / LANES].value[leading % LANES] = axes::rest(point, leading);
            box_probes = folded;
        }

        let needs = (
            search.metric.norm(),
            self.has_caps || search.has_gaps,
            self.has_gaps,
        );
        let descent = Descent {
            tree: self,
            candidates,
            search,
            boxes: &axes.boxes,
            box_probes,
            leaf_probes: (rotated.is_some() == self.rotated.is_some()).then_some(probes),
            offset,
            stack,
            steps,
        };
        match needs {
            (Norm::Euclidean, false, false) => descent.run::<S, With<true, false, false>>(simd),
            (Norm::Euclidean, true, false) => descent.run::<S, With<true, true, false>>(simd),
            (Norm::Euclidean, _, true) => descent.run::<S, With<true, true, true>>(simd),
            (Norm::Manhattan, _, false) => descent.run::<S, With<false, true, false>>(simd),
            (Norm::Manhattan, _, true) => descent.run::<S, With<false, true, true>>(simd),
        }
    }
}
