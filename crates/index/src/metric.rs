//! The distance that every search result is measured by.

use std::sync::Arc;

use crate::probe::Limits;

/// How many running sums a distance is spread over. Column `c` goes to sum `c % LANES`.
pub(crate) const LANES: usize = 8;

/// How a difference in one column becomes a term of the distance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Norm {
    /// The absolute difference.
    Manhattan,
    /// The squared difference. No root is taken of the sum.
    Euclidean,
}

impl Norm {
    /// The term for a difference, before any cap.
    #[inline(always)]
    pub(crate) fn term(self, difference: f32) -> f32 {
        match self {
            Self::Manhattan => difference.abs(),
            Self::Euclidean => difference * difference,
        }
    }

    /// The difference in one column that gives this term or distance.
    #[inline(always)]
    pub(crate) fn length(self, term: f32) -> f32 {
        match self {
            Self::Manhattan => term,
            Self::Euclidean => term.sqrt(),
        }
    }
}

/// What one column can add to a distance. NaN in a point means that the value is missing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Column {
    /// The largest term when both values are present.
    pub cap: f32,
    /// The term when only the case lacks a value.
    pub case_gap: f32,
    /// The term when only the query lacks a value.
    pub query_gap: f32,
}

impl Column {
    /// A column with no cap, in which gaps cost nothing.
    pub const PLAIN: Self = Self {
        cap: f32::INFINITY,
        case_gap: 0.0,
        query_gap: 0.0,
    };
}

/// A distance between points: the sum of one term for each column.
#[derive(Clone, Debug)]
pub struct Metric {
    norm: Norm,
    columns: Arc<[Column]>,
    limits: Arc<[Limits]>,
}

impl Metric {
    /// # Panics
    ///
    /// If a cap or a gap is negative or NaN.
    pub fn new(norm: Norm, columns: Vec<Column>) -> Self {
        for column in &columns {
            assert!(
                column.cap >= 0.0 && column.case_gap >= 0.0 && column.query_gap >= 0.0,
                "caps and gaps must be zero or more: {column:?}"
            );
        }
        Self {
            norm,
            limits: Limits::pack(&columns).into(),
            columns: columns.into(),
        }
    }

    pub fn norm(&self) -> Norm {
        self.norm
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The number of coordinates in a point.
    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// What `column` adds to the distance between a query and a case.
    #[inline]
    pub fn term(&self, column: usize, query: f32, case: f32) -> f32 {
        let column = &self.columns[column];
        match (query.is_nan(), case.is_nan()) {
            (true, true) => 0.0,
            (true, false) => column.query_gap,
            (false, true) => column.case_gap,
            (false, false) => self.norm.term(query - case).min(column.cap),
        }
    }

    /// The sum of the terms, added in a fixed order so that it is the same on every CPU.
    ///
    /// # Panics
    ///
    /// If either point is not of this metric's width.
    pub fn distance(&self, query: &[f32], case: &[f32]) -> f32 {
        self.check(query);
        self.check(case);
        let mut sums = [0.0; LANES];
        for (column, (&query, &case)) in query.iter().zip(case).enumerate() {
            sums[column % LANES] += self.term(column, query, case);
        }
        total(sums)
    }

    #[inline(always)]
    pub(crate) fn limits(&self) -> &[Limits] {
        &self.limits
    }

    #[track_caller]
    pub(crate) fn check(&self, point: &[f32]) {
        assert_eq!(point.len(), self.width(), "a point has the wrong width");
    }
}

/// The last step of a distance, in the order that halving a vector register gives.
#[inline(always)]
pub(crate) fn total([a, b, c, d, e, f, g, h]: [f32; LANES]) -> f32 {
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}
