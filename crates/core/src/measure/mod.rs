//! Local measures, which say how alike two values of one attribute are, and their aggregates.
//!
//! Every measure lies from 0 to 1, and gives 1 for equal values. A [`Measure`] is what the schema
//! declares; a [`Comparer`] is one that has been fitted to the cases.

mod aggregate;
mod assignment;
mod comparer;
mod number;
mod sequence;
mod series;
mod sets;
mod sketch;
mod spelling;
mod table;
mod taxonomy;
mod text;
mod vector;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::aggregate::Aggregate;
pub use self::comparer::Comparer;
pub(crate) use self::comparer::{Form, Probe};
pub use self::number::{Axis, Curve, Slopes};
pub use self::sequence::Alignment;
pub use self::series::Warping;
pub use self::sets::Tversky;
pub(crate) use self::sketch::key;
pub use self::spelling::Spelling;
pub use self::table::Table;
pub use self::taxonomy::{Branch, Kinship, Taxonomy, TaxonomyError};
pub use self::text::Weighting;
pub(crate) use self::text::words;
use crate::Kind;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Measure {
    Equality,
    Number(Slopes),
    Table(Table),
    Taxonomy(Arc<Taxonomy>, Kinship),
    Spelling {
        method: Spelling,
        case_sensitive: bool,
    },
    /// The Jaccard index of the runs of `n` characters.
    Ngrams {
        n: usize,
        case_sensitive: bool,
    },
    Text(Weighting),
    Overlap(Tversky),
    /// The mean similarity of the query's items to the case's items that suit them best.
    Mapping {
        items: Box<Measure>,
        /// Whether each of the case's items can stand for only one of the query's.
        exclusive: bool,
    },
    Alignment {
        items: Box<Measure>,
        scoring: Alignment,
    },
    Warping(Warping),
    Cosine,
}

impl Measure {
    pub const LEVENSHTEIN: Self = Self::Spelling {
        method: Spelling::Levenshtein,
        case_sensitive: false,
    };

    /// What compares this kind of value unless another measure is declared.
    pub fn usual(kind: &Kind) -> Self {
        match kind {
            Kind::Number | Kind::Ordered(_) => Self::Number(Slopes::default()),
            Kind::Boolean | Kind::Category => Self::Equality,
            Kind::Text => Self::Text(Weighting::BM25),
            Kind::Set => Self::Overlap(Tversky::JACCARD),
            Kind::Sequence => Self::Alignment {
                items: Box::new(Self::Equality),
                scoring: Alignment::default(),
            },
            Kind::Series => Self::Warping(Warping::default()),
            Kind::Vector => Self::Cosine,
        }
    }

    pub fn suits(&self, kind: &Kind) -> bool {
        match self {
            Self::Equality => !kind.is_list(),
            Self::Number(_) => matches!(kind, Kind::Number | Kind::Ordered(_)),
            Self::Table(_) | Self::Taxonomy(..) | Self::Spelling { .. } => {
                matches!(kind, Kind::Category | Kind::Ordered(_))
            }
            Self::Ngrams { .. } | Self::Text(_) => matches!(kind, Kind::Category | Kind::Text),
            Self::Overlap(_) | Self::Mapping { .. } => matches!(kind, Kind::Set | Kind::Sequence),
            Self::Alignment { .. } => *kind == Kind::Sequence,
            Self::Warping(_) | Self::Cosine => matches!(kind, Kind::Series | Kind::Vector),
        }
    }
}
