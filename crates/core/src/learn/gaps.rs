//! How much of a problem may be missing before the data is insufficient.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

use super::sample::Example;
use super::split::Split;
use super::stats::{quantile, thin};
use super::trial;
use crate::similarity::{Codes, Space};
use crate::{Detail, Model, Problem, Schema, Snapshot, Status, Value};

/// How many problems are answered with values taken away.
const PROBES: usize = 600;
/// The shares of a problem whose loss is tried. The first always passes.
const STEPS: [f32; 5] = [0.1, 0.2, 0.35, 0.5, 0.75];

/// The greatest share that can be missing while solved answers stay about as precise as wanted,
/// found by taking values away from held-out cases. `model` was fitted without them.
pub(super) fn harmless(snapshot: &Snapshot, model: Model, split: &Split) -> f32 {
    let schema = snapshot.schema();
    let stage = trial::stage(snapshot, model, &split.fitted);
    let mut random = Pcg32::seed_from_u64(0);
    let mut outcomes = [(0.0, 0.0); STEPS.len()];
    let probes: Vec<_> = thin(&split.held, PROBES).collect();
    for example in probes.iter().cycle().take(PROBES.min(4 * probes.len())) {
        let rate = random.random_range(0.0..0.8);
        let attributes = schema.attributes().iter();
        let lost: Vec<_> = attributes
            .filter(|a| !a.must_match && random.random_bool(rate))
            .collect();
        let problem = example.case.problem.without(&lost);
        let share = lacking(schema, &stage.model().space, &problem);
        let answer = stage.solve(&problem, Detail::NONE);
        if let (Status::Solved, Some(top)) = (answer.status, answer.top())
            && let Some(step) = STEPS.iter().position(|&step| share <= step)
        {
            let right = match (example.diagnosis, top.interval) {
                (Value::Number(truth), Some([low, high])) => (low..=high).contains(truth),
                (truth, _) => top.solution.get(schema.diagnosis()) == Some(truth),
            };
            let (wrong, solved) = &mut outcomes[step];
            *wrong += f64::from(!right);
            *solved += 1.0;
        }
    }
    // Only more errors than chance explains count against a step.
    let holds = |&&(wrong, solved): &&(f64, f64)| {
        let allowed = (1.0 - schema.reasoning.precision) * solved;
        wrong <= allowed + 2.0 * allowed.sqrt()
    };
    STEPS[outcomes[1..].iter().take_while(holds).count()]
}

/// A little more than nearly all the cases lack themselves.
pub(super) fn usual(schema: &Schema, space: &Space, examples: &[Example]) -> f32 {
    let shares =
        thin(examples, PROBES).map(|example| lacking(schema, space, &example.case.problem));
    quantile(shares.map(|share| (share.into(), 1.0)), 0.99) as f32 + 0.01
}

fn lacking(schema: &Schema, space: &Space, problem: &Problem) -> f32 {
    space.lacking(&space.place(schema, &Codes::default(), problem))
}
