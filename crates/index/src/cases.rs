//! Cases stored row by row, in their original coordinates.

use prefetch_index::prefetch_index;

use crate::metric::LANES;
use crate::probe::Lanes;

const CACHE_LINE: usize = 64;

/// One case, borrowed from wherever it is stored.
#[derive(Clone, Copy)]
pub(crate) struct Case<'a> {
    pub id: u64,
    pub partition: u64,
    pub point: &'a [f32],
}

/// Ids and points, addressed by slot.
#[derive(Clone)]
pub(crate) struct Rows {
    width: usize,
    ids: Vec<u64>,
    /// Ends with `LANES` spare values, so that the last row can be read in whole vectors.
    values: Vec<f32>,
}

impl Rows {
    pub fn with_capacity(width: usize, rows: usize) -> Self {
        let mut values = Vec::with_capacity(width * rows + LANES);
        values.extend([0.0; LANES]);
        Self {
            width,
            ids: Vec::with_capacity(rows),
            values,
        }
    }

    pub fn len(&self) -> usize {
        self.ids.len()
    }

    #[inline(always)]
    pub fn ids(&self) -> &[u64] {
        &self.ids
    }

    /// The values from a row's start onwards, in whole vectors.
    #[inline(always)]
    pub fn lanes(&self, slot: usize) -> &[Lanes] {
        self.values[slot * self.width..].as_chunks().0
    }

    #[inline(always)]
    pub fn prefetch(&self, slot: usize) {
        prefetch_index(&self.ids, slot);
        let (first, last) = (slot * self.width, (slot + 1) * self.width);
        for at in (first..last).step_by(CACHE_LINE / size_of::<f32>()) {
            prefetch_index(&self.values, at);
        }
        prefetch_index(&self.values, last);
    }

    pub fn case(&self, slot: usize, partition: u64) -> Case<'_> {
        Case {
            id: self.ids[slot],
            partition,
            point: &self.values[slot * self.width..][..self.width],
        }
    }

    pub fn extend(&mut self, cases: &[Case]) {
        self.values.truncate(self.len() * self.width);
        for case in cases {
            self.values.extend_from_slice(case.point);
        }
        self.values.extend([0.0; LANES]);
        self.ids.extend(cases.iter().map(|case| case.id));
    }

    fn swap_remove(&mut self, slot: usize) {
        self.ids.swap_remove(slot);
        let last = self.len() * self.width;
        self.values
            .copy_within(last..last + self.width, slot * self.width);
        self.values.truncate(last + LANES);
    }
}

/// The newest cases, of any partition, before there are enough to make a shard.
#[derive(Clone)]
pub(crate) struct Tail {
    pub rows: Rows,
    pub partitions: Vec<u64>,
}

impl Tail {
    pub fn new(width: usize) -> Self {
        Self {
            rows: Rows::with_capacity(width, 0),
            partitions: Vec::new(),
        }
    }

    pub fn cases(&self) -> impl Iterator<Item = Case<'_>> {
        let partitions = self.partitions.iter().enumerate();
        partitions.map(|(slot, &partition)| self.rows.case(slot, partition))
    }

    pub fn push(&mut self, case: Case) {
        self.rows.extend(&[case]);
        self.partitions.push(case.partition);
    }

    pub fn swap_remove(&mut self, slot: usize) {
        self.rows.swap_remove(slot);
        self.partitions.swap_remove(slot);
    }
}
