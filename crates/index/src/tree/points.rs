//! The working copy of a partition's points that a tree is built from.

use crate::metric::LANES;
use crate::probe::Lanes;

/// Points padded with zeros to whole vectors.
pub(super) struct Points {
    groups: usize,
    values: Vec<Lanes>,
}

impl Points {
    pub fn zeroed(len: usize, width: usize) -> Self {
        let groups = width.div_ceil(LANES);
        Self {
            groups,
            values: vec![[0.0; LANES]; len * groups],
        }
    }

    pub fn len(&self) -> usize {
        self.values.len() / self.groups
    }

    #[inline(always)]
    pub fn row(&self, row: u32) -> &[Lanes] {
        &self.values[row as usize * self.groups..][..self.groups]
    }

    #[inline(always)]
    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut [Lanes]> {
        self.values.chunks_exact_mut(self.groups)
    }
}
