//! The definition that the other tests take as given.

use precedent_index::{Column, Metric, Norm};

const GAP: f32 = f32::NAN;
const COLUMN: Column = Column {
    cap: 10.0,
    case_gap: 20.0,
    query_gap: 0.5,
};

#[test]
fn terms_follow_the_norm_the_cap_and_the_gaps() {
    for (norm, three_apart) in [(Norm::Manhattan, 3.0), (Norm::Euclidean, 9.0)] {
        let metric = Metric::new(norm, vec![COLUMN; 5]);
        let (query, case) = ([1.0, 1e30, 1.0, GAP, GAP], [4.0, -1e30, GAP, 1.0, GAP]);
        let terms = [0, 1, 2, 3, 4].map(|at| metric.term(at, query[at], case[at]));
        assert_eq!(terms, [three_apart, 10.0, 20.0, 0.5, 0.0]);
        assert_eq!(metric.distance(&query, &case), three_apart + 30.5);
    }
}

#[test]
#[should_panic(expected = "caps and gaps must be zero or more")]
fn a_negative_cap_is_refused() {
    Metric::new(
        Norm::Manhattan,
        vec![Column {
            cap: -1.0,
            ..COLUMN
        }],
    );
}

#[test]
#[should_panic(expected = "wrong width")]
fn a_short_point_is_refused() {
    Metric::new(Norm::Manhattan, vec![COLUMN; 2]).distance(&[0.0; 2], &[0.0]);
}
