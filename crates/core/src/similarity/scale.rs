//! Scales that a few wild readings or a constant column cannot wreck.

use serde::{Deserialize, Serialize};

/// Readings beyond this many scale units are all just far, which keeps sums within `f32`.
pub(crate) const FURTHEST: f64 = 1e4;
/// Readings further than this many times the 10th-to-90th percentile range beyond it are wild.
const FENCE: f64 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scale {
    pub centre: f64,
    /// The standard deviation without wild readings. Always positive.
    pub deviation: f64,
    /// The range without wild readings. Always positive.
    pub range: f64,
}

impl Scale {
    pub fn fit(mut values: Vec<f64>) -> Self {
        values.sort_by(f64::total_cmp);
        let Some(&median) = values.get(values.len() / 2) else {
            return Self::around(0.0, 1.0);
        };
        let tenth = (values.len() + 5) / 10;
        let (low, high) = (values[tenth], values[values.len() - 1 - tenth]);
        let width = if high > low {
            high - low
        } else {
            departure(&values, median)
        };
        values.retain(|&value| low - FENCE * width <= value && value <= high + FENCE * width);

        let count = values.len() as f64;
        let centre = values.iter().map(|value| value / count).sum::<f64>();
        let variance = values
            .iter()
            .map(|value| (value - centre).powi(2) / count)
            .sum::<f64>();
        let (deviation, range) = (variance.sqrt(), values[values.len() - 1] - values[0]);
        if range.is_normal() && deviation.is_normal() {
            Self {
                centre,
                deviation,
                range,
            }
        } else {
            // A constant has no spread to go by, so a change is measured against its size.
            Self::around(
                median,
                if median.is_normal() {
                    median.abs()
                } else {
                    1.0
                },
            )
        }
    }

    fn around(centre: f64, size: f64) -> Self {
        Self {
            centre,
            deviation: size,
            range: size,
        }
    }
}

/// How far a column that mostly rests at one value usually goes when it moves.
fn departure(values: &[f64], rest: f64) -> f64 {
    let mut moves: Vec<f64> = values.iter().map(|value| (value - rest).abs()).collect();
    moves.retain(|&size| size > 0.0);
    moves.sort_by(f64::total_cmp);
    moves.get(moves.len() / 2).copied().unwrap_or(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wild_readings_do_not_move_the_scale() {
        let clean: Vec<f64> = (0..100).map(f64::from).collect();
        let wild = [&clean[..], &[1e30, -9999.0, 65535.0]].concat();
        assert_eq!(Scale::fit(wild), Scale::fit(clean));
    }

    #[test]
    fn every_column_gets_a_usable_scale() {
        let columns = [
            vec![],
            vec![0.0],
            vec![0.1; 7],
            vec![f64::MAX, f64::MIN],
            vec![5e-324, 0.0],
        ];
        for column in columns {
            let scale = Scale::fit(column.clone());
            assert!(
                scale.deviation.is_normal() && scale.range.is_normal(),
                "{column:?}"
            );
        }
    }

    #[test]
    fn a_column_that_seldom_moves_is_scaled_by_its_moves() {
        let mut column = vec![0.0; 97];
        column.extend([4.0, 5.0, 6.0]);
        assert_eq!(Scale::fit(column).range, 6.0);
    }
}
