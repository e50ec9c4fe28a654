//! Small statistics that several parts of learning share.

/// At most `most` of the items, evenly spaced.
pub(super) fn thin<T>(items: &[T], most: usize) -> impl Iterator<Item = &T> {
    items.iter().step_by(items.len().div_ceil(most).max(1))
}

/// `count` evenly spaced order statistics, from the least value to the greatest.
pub(super) fn quantiles(mut values: Vec<f32>, count: usize) -> Vec<f32> {
    values.sort_unstable_by(f32::total_cmp);
    (0..count)
        .map(|rank| values[rank * (values.len() - 1) / (count - 1)])
        .collect()
}

/// The mean and the variance.
pub(super) fn moments(values: impl Iterator<Item = f32>) -> (f32, f32) {
    let (mut count, mut sum, mut squares) = (0.0, 0.0, 0.0);
    for value in values.map(f64::from) {
        (count, sum, squares) = (count + 1.0, sum + value, squares + value * value);
    }
    let mean = sum / count;
    (mean as f32, (squares / count - mean * mean).max(0.0) as f32)
}

/// The least of the weighted values that `share` of the weight does not exceed; 0 if there are none.
pub(super) fn quantile(values: impl Iterator<Item = (f64, f64)>, share: f64) -> f64 {
    let mut values: Vec<(f64, f64)> = values.collect();
    values.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = share * values.iter().map(|(_, weight)| weight).sum::<f64>();
    let reached = values.iter().find(|(_, weight)| {
        left -= weight;
        left <= 0.0
    });
    reached.or(values.last()).map_or(0.0, |(value, _)| *value)
}
