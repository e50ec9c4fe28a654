//! Pairing by keywords and by outranking.

use std::iter::once;

use super::library::Traits;

/// A piece's place, by which it is chosen, and its traits.
pub(super) type Candidate<'a> = (usize, &'a Traits);

/// Those that share the most keywords with the caller, if they share any.
pub(super) fn by_keywords(caller: &Traits, candidates: &[Candidate]) -> Vec<usize> {
    let shared = |other: &Traits| caller.keywords.intersection(&other.keywords).count();
    let most = candidates.iter().map(|(_, traits)| shared(traits)).max();
    let best =
        (candidates.iter()).filter(|(_, traits)| Some(shared(traits)) == most && most > Some(0));
    best.map(|&(place, _)| place).collect()
}

/// Of those that have all the caller's criteria, the ones at the `nearest` smallest distances from
/// its score, nearest first.
pub(super) fn by_outranking(
    caller: &Traits,
    candidates: &[Candidate],
    nearest: usize,
) -> Vec<usize> {
    let values = |traits: &Traits| -> Option<Vec<f64>> {
        (caller.criteria.keys())
            .map(|name| traits.criteria.get(name).copied())
            .collect()
    };
    let rated = (candidates.iter()).filter_map(|&(place, traits)| Some((place, values(traits)?)));
    let (places, rows): (Vec<usize>, Vec<_>) = rated.unzip();
    let own = caller.criteria.values().copied().collect();
    let scores = outranking_scores(&once(own).chain(rows).collect::<Vec<_>>());
    let distances = scores[1..].iter().map(|score| score.abs_diff(scores[0]));
    let mut ranked: Vec<(usize, usize)> = distances.zip(places).collect();
    ranked.sort_unstable();
    let ties = ranked.chunk_by(|a, b| a.0 == b.0).take(nearest);
    ties.flatten().map(|&(_, place)| place).collect()
}

/// Each row holds one piece's value for every criterion. A piece gets a point for each criterion
/// and other piece for which its value is strictly higher.
pub fn outranking_scores(rows: &[Vec<f64>]) -> Vec<usize> {
    let mut scores = vec![0; rows.len()];
    for criterion in 0..rows.first().map_or(0, Vec::len) {
        let mut column: Vec<f64> = rows.iter().map(|row| row[criterion]).collect();
        column.sort_by(f64::total_cmp);
        for (score, row) in scores.iter_mut().zip(rows) {
            *score += column.partition_point(|&other| other < row[criterion]);
        }
    }
    scores
}
