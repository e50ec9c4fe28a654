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
pub fn keep_nearest(neighbours: &mut Vec<Neighbour>, k: usize) {
    if k < neighbours.len() {
        neighbours.select_nth_unstable_by_key(k, Neighbour::rank);
        neighbours.truncate(k);
    }
    neighbours.sort_unstable_by_key(Neighbour::rank);
}

/// Up to this `k`, keeping the results sorted is quicker than selecting among them now and then.
const SORTED: usize = 128;

/// The nearest `k` of the cases offered so far, where `k` is at least one.
pub(crate) struct Nearest {
    k: usize,
    found: Vec<Neighbour>,
    worst: f32,
}

impl Nearest {
    #[inline(always)]
    pub fn new(k: usize) -> Self {
        Self {
            k,
            found: Vec::with_capacity(k.min(SORTED) + 1),
            worst: f32::INFINITY,
        }
    }

    #[inline(always)]
    pub fn k(&self) -> usize {
        self.k
    }

    /// No case farther than this can be a result. One at this distance can, by a lower id.
    #[inline(always)]
    pub fn worst(&self) -> f32 {
        self.worst
    }

    #[inline(always)]
    pub fn offer(&mut self, id: u64, distance: f32) {
        let new = Neighbour { id, distance };
        let mut at = self.found.len();
        self.found.push(new);
        if self.k <= SORTED {
            while at > 0 && new.rank() < self.found[at - 1].rank() {
                self.found[at] = self.found[at - 1];
                at -= 1;
            }
            self.found[at] = new;
            self.found.truncate(self.k);
        } else if self.found.len() / 2 == self.k {
            keep_nearest(&mut self.found, self.k);
        } else {
            return;
        }
        if let Some(last) = self.found.get(self.k - 1) {
            self.worst = last.distance;
        }
    }

    pub fn finish(mut self) -> Vec<Neighbour> {
        if self.k > SORTED {
            keep_nearest(&mut self.found, self.k);
        }
        self.found
    }
}
