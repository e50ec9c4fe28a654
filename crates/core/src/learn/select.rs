//! Choosing a method and a way to vote by how they answer held-out cases.

use std::sync::Arc;

use super::sample::Example;
use super::split::{self, Split};
use super::trial::{self, Trial, clearly_beats, score};
use super::{Method, calibrate, drift, emphasis, features, gaps, problems, space};
use crate::reuse::Voting;
use crate::similarity::{Features, Space};
use crate::{FieldKind, Model, Schema, Similarity, Snapshot};

/// One method, and how it has done so far in each way of voting.
struct Contender<'a> {
    method: Method,
    features: Features,
    /// The usual way comes first.
    ways: Vec<(Voting, Vec<Trial<'a>>)>,
    /// The place of the way that is best so far.
    way: usize,
    /// As it was fitted for the latest split.
    last: Option<Arc<Space>>,
}

impl<'a> Contender<'a> {
    fn trials(&self) -> &[Trial<'a>] {
        &self.ways[self.way].1
    }

    fn loss(&self) -> f64 {
        loss(self.trials(), self.method.uses_residuals())
    }
}

/// What is `unusual` must win by more than noise, or the choice would follow the split's luck.
fn loss(trials: &[Trial], unusual: bool) -> f64 {
    let score = score(trials);
    score.loss() + f64::from(unusual) * score.noise(trials.len())
}

/// The case base, and how it is validated.
struct Contest<'a> {
    snapshot: &'a Snapshot,
    examples: &'a [Example<'a>],
    splits: Vec<Split<'a>>,
    horizon: Option<f32>,
}

impl<'a> Contest<'a> {
    fn fit(&self, contender: &Contender, examples: &[Example]) -> Option<Model> {
        let (schema, method) = (self.snapshot.schema(), contender.method);
        let space = space::fit(schema, contender.features.clone(), examples, method)?;
        Some(Model {
            horizon: self.horizon,
            voting: contender.ways[contender.way].0,
            ..Model::plain(schema, Arc::new(space), method, self.snapshot.cases().len())
        })
    }

    /// False if the method could not be fitted.
    fn try_on(&self, split: &Split<'a>, contender: &mut Contender<'a>) -> bool {
        let Some(model) = self.fit(contender, &split.fitted) else {
            return false;
        };
        contender.last = Some(model.space.clone());
        trial::run(self.snapshot, model, split, &mut contender.ways);
        let ways = contender.ways.iter().enumerate();
        let losses = ways.map(|(way, (_, trials))| (way, loss(trials, way > 0)));
        contender.way = losses
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .map_or(0, |(way, _)| way);
        true
    }
}

pub(super) struct Winner<'a> {
    contest: Contest<'a>,
    contender: Contender<'a>,
}

/// `None` if the cases cannot be split, as when all their windows overlap.
pub(super) fn best<'a>(snapshot: &'a Snapshot, examples: &'a [Example<'a>]) -> Option<Winner<'a>> {
    let schema = snapshot.schema();
    let (horizon, splits) = match drift::detect(snapshot, examples) {
        Some((horizon, split)) => (Some(horizon), vec![split]),
        None => (None, split::folds(schema, examples)),
    };
    let contest = Contest {
        snapshot,
        examples,
        splits,
        horizon,
    };
    let enter = |&method: &Method| Contender {
        method,
        features: features::fit(schema, &problems(examples), method),
        ways: ways(schema, method)
            .into_iter()
            .map(|voting| (voting, Vec::new()))
            .collect(),
        way: 0,
        last: None,
    };
    let mut contenders: Vec<Contender> = methods(schema).iter().map(enter).collect();
    // Without residuals to add, the second kind of trees would repeat the first.
    contenders.retain(|c| c.method != Method::ResidualTrees || c.features.signals.has_residuals());
    for split in &contest.splits {
        contenders.retain_mut(|contender| contest.try_on(split, contender));
        let beaten = |loser: &Contender| {
            contenders
                .iter()
                .any(|other| clearly_beats(other.trials(), loser.trials()))
        };
        let mut beaten = contenders
            .iter()
            .map(beaten)
            .collect::<Vec<_>>()
            .into_iter();
        contenders.retain(|_| beaten.next() == Some(false));
    }
    let tried = contenders
        .into_iter()
        .filter(|contender| contender.last.is_some());
    let contender = tried.min_by(|a, b| a.loss().total_cmp(&b.loss()))?;
    Some(Winner { contest, contender })
}

impl Winner<'_> {
    /// Whether it does better on the cases that the live model was not fitted to either. Where
    /// the two do equally well, the live model stays until the cases have doubled.
    pub fn beats_live(&self) -> bool {
        let Contest {
            snapshot, splits, ..
        } = &self.contest;
        let live = snapshot.model();
        if live.score.is_none() || super::is_tainted(snapshot) {
            return true;
        }
        let mut ways = [(live.voting, Vec::new())];
        for split in splits {
            trial::run(snapshot, Model::clone(live), split, &mut ways);
        }
        let is_new = |trial: &&Trial| trial.example.case.id.place() >= live.fitted_on;
        let [ours, theirs] = [self.contender.trials(), &ways[0].1]
            .map(|trials| score(trials.iter().filter(is_new)).loss());
        ours < theirs || ours == theirs && snapshot.cases().len() >= 2 * live.fitted_on
    }

    /// Fits the winning method to all the examples, and calibrates it on the held-out answers.
    pub fn finish(self) -> Option<Model> {
        let Self { contest, contender } = self;
        let (schema, trials) = (contest.snapshot.schema(), contender.trials());
        let mut model = contest.fit(&contender, contest.examples)?;
        model.score = Some(score(trials));
        model.judge = calibrate::judge(schema, trials, model.space.remote());
        model.emphasis = emphasis::fit(schema, &model.space, contest.examples);
        let last = Model {
            space: contender.last?,
            ..model.clone()
        };
        let harmless = gaps::harmless(contest.snapshot, last, contest.splits.last()?);
        model.judge.tolerable_gaps =
            harmless.max(gaps::usual(schema, &model.space, contest.examples));
        Some(model)
    }
}

/// The plainest comes first, and wins a tie.
fn methods(schema: &Schema) -> &'static [Method] {
    use Method::*;
    match (schema.reasoning.similarity, schema.diagnosis().kind) {
        (Similarity::Weighted | Similarity::Euclidean, _) => &[Declared],
        (Similarity::Learned, FieldKind::Number) => &[Declared, Trees, ResidualTrees],
        (Similarity::Learned, _) => &[Declared, Trees, ResidualTrees, Discriminant],
    }
}

/// The usual way comes first. Trees gather cases into tight knots, where more voters add nothing.
fn ways(schema: &Schema, method: Method) -> Vec<Voting> {
    let (sizes, dampings): (&[usize], &[f64]) = match (schema.diagnosis().kind, method) {
        (FieldKind::Number, Method::Declared) => (&[16, 8, 32], &[0.1, 1.0]),
        (FieldKind::Number, _) => (&[16, 8, 32], &[1.0, 0.1]),
        (_, Method::Discriminant) => (&[15, 7, 3], &[0.0]),
        _ => (&[7, 3, 15], &[0.0]),
    };
    let sizes = schema
        .reasoning
        .neighbours
        .map_or(sizes.to_vec(), |size| vec![size]);
    let ways = |neighbours| {
        dampings.iter().map(move |&damping| Voting {
            neighbours,
            damping,
        })
    };
    sizes.into_iter().flat_map(ways).collect()
}
