//! Which attributes mark each diagnosis, so that reasons can lead with them.

use std::collections::BTreeMap;

use super::lessons::commonest;
use super::sample::Example;
use super::stats::thin;
use crate::similarity::{Codes, Space};
use crate::{Label, Schema};

const MOST_DIAGNOSES: usize = 32;
/// Cases of each diagnosis that are compared.
const PROBES: usize = 128;
/// What an attribute that marks nothing keeps, as a share of the strongest.
const FAINTEST: f32 = 0.02;

/// For each common diagnosis, how much more alike each part makes two of its cases than any two.
pub(super) fn fit(
    schema: &Schema,
    space: &Space,
    examples: &[Example],
) -> BTreeMap<Label, Vec<f32>> {
    let metric = space.metric();
    let of = |(diagnosis, _): (&Label, usize)| {
        let members: Vec<_> = examples
            .iter()
            .filter(|example| example.class() == Some(diagnosis))
            .collect();
        let mut codes = Codes::default();
        let place = |example: &&Example| {
            codes.admit(schema, &example.case.problem);
            space.place(schema, &codes, &example.case.problem)
        };
        let placed: Vec<_> = thin(&members, PROBES).map(place).collect();
        // Far apart in the history, so that they share nothing but the diagnosis.
        let pairs = placed.iter().zip(&placed[placed.len().div_ceil(2)..]);
        let gains = pairs.map(|(a, b)| space.gains(&metric, a, b));
        let totals = gains.reduce(|totals, gains| {
            totals
                .iter()
                .zip(gains)
                .map(|(total, gain)| total + gain)
                .collect()
        })?;
        let strongest = totals.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        let shares = totals.iter().map(|total| (total / strongest).max(FAINTEST));
        Some((diagnosis.clone(), shares.collect()))
    };
    let common = commonest(examples.iter().filter_map(Example::class));
    common
        .into_iter()
        .take(MOST_DIAGNOSES)
        .filter_map(of)
        .collect()
}
