//! Search results and their order.

/// A case and its distance from the query. Results ascend by distance, then by id.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Neighbour {
    pub id: u64,
    pub distance: f32,
}

impl Neighbour {
    /// Distances are never negative or NaN, so their bits sort as they do.
    #[inline(always)]
    fn rank(&self) -> (u32, u64) {
        (self.distance.to_bits(), self.id)
    }
}

/// Cuts `neighbours` down to the nearest `k`, in order.
pub(crate) fn keep_nearest(neighbours: &mut Vec<Neighbour>, k: usize) {
    if k < neighbours.len() {
        neighbours.select_nth_unstable_by_key(k, Neighbour::rank);
        neighbours.truncate(k);
    }
    neighbours.sort_unstable_by_key(Neighbour::rank);
}
