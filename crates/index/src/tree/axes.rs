//! The coordinates that a tree works in: the original ones or rotated ones, clamped either way.

use fearless_simd::{f32x8, prelude::*};

use super::FAR;
use super::boxes::Boxes;
use super::rotation::Rotation;
use crate::probe::{Lanes, Limits, load_group};
use crate::{Column, Norm};

/// Boxes along some axes, and those axes' caps and gaps as lengths.
pub(super) struct Axes {
    pub boxes: Boxes,
    pub limits: Vec<Limits>,
}

pub(super) struct Rotated {
    pub rotation: Rotation,
    pub axes: Axes,
    /// If set, the boxes cover only this many axes, and fold the others into one last column, their
    /// [length](rest). Two lengths differ by no more than the distance along those axes.
    pub leading: Option<usize>,
}

/// The length of a rotated point along the axes after the `leading` ones.
#[inline(always)]
pub(super) fn rest(point: &[Lanes], leading: usize) -> f32 {
    let squares = point.as_flattened()[leading..]
        .iter()
        .map(|value| value * value);
    squares.sum::<f32>().sqrt().min(FAR)
}

/// Writes a point in a tree's coordinates, and returns its length from the centre of rotation.
#[inline(always)]
pub(super) fn place<S: Simd>(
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
pub(super) fn clamped<S: Simd>(values: f32x8<S>) -> f32x8<S> {
    values.is_nan().select(values, values.max(-FAR).min(FAR))
}

/// Caps and gaps as differences between coordinates, which is how the bounds compare them.
pub(super) fn lengths(norm: Norm, columns: &[Column]) -> Vec<Limits> {
    let columns = columns.iter().map(|column| Column {
        cap: norm.length(column.cap),
        case_gap: norm.length(column.case_gap),
        query_gap: norm.length(column.query_gap),
    });
    Limits::pack(&columns.collect::<Vec<_>>())
}
