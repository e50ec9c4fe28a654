//! What the live similarity tells diagnoses apart by.

use std::collections::BTreeMap;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64;

use super::sample;
use crate::{Case, Label, Snapshot};

const CASES: usize = 1_000;

/// Each attribute's share of the distance between cases with different diagnoses, greatest first.
/// Empty where there is nothing to tell apart.
pub fn reliance(snapshot: &Snapshot) -> Vec<(Label, f32)> {
    let (schema, retriever) = (&**snapshot.schema(), &snapshot.retriever);
    let split = |asked: &Case, found: &Case| {
        let [from, to] = [asked, found].map(|case| retriever.locate(case).placed);
        let pair = [(&asked.problem, &from), (&found.problem, &to)];
        let context = (schema, retriever.index().metric());
        snapshot
            .model()
            .space
            .reasons(context, pair, &[], usize::MAX)
    };
    let mut cases = sample(snapshot, CASES);
    cases.shuffle(&mut Pcg64::seed_from_u64(0));

    // What an attribute gives a case against itself, less what it gives against the other.
    let mut losses: BTreeMap<Label, f32> = BTreeMap::new();
    for (case, other) in cases.iter().zip(cases.iter().skip(1)) {
        if case.solution.agrees_on(&other.solution, schema.diagnosis()) {
            continue;
        }
        for (sign, found) in [(1.0, case), (-1.0, other)] {
            for reason in split(case, found) {
                *losses.entry(reason.attribute).or_default() += sign * reason.contribution;
            }
        }
    }
    losses.retain(|_, loss| *loss > 0.0);
    let whole: f32 = losses.values().sum();
    let shares = losses.into_iter().map(|(name, loss)| (name, loss / whole));
    let mut shares: Vec<_> = shares.collect();
    shares.sort_by(|a, b| b.1.total_cmp(&a.1));
    shares
}
