//! How well one way of comparing cases tells their diagnoses apart.

use crate::Value;

/// How many of the nearest cases answer one. All that tie with the last of them do too.
const ANSWERERS: usize = 3;

/// The share of a random guess's error that is saved by answering a case from those nearest to it:
/// 0 for a useless comparison, and 1 for a perfect one. About `asked` of the cases are answered.
pub(crate) fn separation<T>(
    cases: &[(T, &Value)],
    asked: usize,
    apart: impl Fn(&T, &T) -> f64,
) -> f64 {
    if cases.len() <= ANSWERERS + 1 {
        return 0.0;
    }
    let (mut informed, mut random) = (0.0, 0.0);
    for (place, (own, truth)) in cases
        .iter()
        .enumerate()
        .step_by(cases.len().div_ceil(asked))
    {
        let others = cases[..place].iter().chain(&cases[place + 1..]);
        let mut answers: Vec<(f64, f64)> = others
            .map(|(other, answer)| (apart(own, other), error(truth, answer)))
            .collect();
        let (_, &mut (reach, _), _) =
            answers.select_nth_unstable_by(ANSWERERS - 1, |a, b| a.0.total_cmp(&b.0));
        let mean_error = |reach: f64| {
            let near = answers.iter().filter(|(distance, _)| *distance <= reach);
            near.clone().map(|(_, error)| error).sum::<f64>() / near.count() as f64
        };
        informed += mean_error(reach);
        random += mean_error(f64::INFINITY);
    }
    // Where all agree this is NaN, which `max` drops.
    (1.0 - informed / random).max(0.0)
}

fn error(truth: &Value, answer: &Value) -> f64 {
    match (truth, answer) {
        (Value::Number(truth), Value::Number(answer)) => (truth - answer).abs(),
        _ => f64::from(truth != answer),
    }
}
