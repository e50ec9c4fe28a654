//! Trying a plan on part of the cases, to see what it does to the answers for the rest.

use std::collections::HashMap;

use super::competence::Survey;
use super::condense::Level;
use super::{Pass, Suspects};
use crate::evaluate::Confusion;
use crate::learn::{Example, Fold};
use crate::retrieve::Query;
use crate::{Estate, Fate, Snapshot, Status, Value};

/// What a plan is expected to do, from held-out cases.
#[derive(Clone, Copy, Debug)]
pub struct Effect {
    pub held_out: usize,
    /// With every case.
    pub before: Quality,
    pub after: Quality,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Quality {
    /// The share of wrong diagnoses, or the mean absolute error of a number.
    pub error: f64,
    /// Absent for a number.
    pub macro_f1: Option<f64>,
    /// The shares of answers with these statuses.
    pub solved: f64,
    pub unknown: f64,
    /// The mean squared gap between confidence and being right.
    pub brier: f64,
}

/// The answer to one held-out case.
struct Trial<'a> {
    example: Example<'a>,
    answer: Option<Value>,
    error: f64,
    confidence: f64,
    status: Status,
}

struct Stage<'a> {
    survey: Survey<'a>,
    held: Vec<(Example<'a>, Query)>,
}

pub(super) struct Rehearsal<'a> {
    stages: Vec<Stage<'a>>,
    /// With every case.
    whole: Vec<Trial<'a>>,
    /// Without the noise, which is what pruning is measured against.
    cleaned: Vec<Trial<'a>>,
}

impl<'a> Rehearsal<'a> {
    /// Clears the suspects if the answers are worse without them. `None` without folds.
    pub fn new(pass: &'a Pass, folds: &[Fold<'a>], noise: &mut Suspects) -> Option<Self> {
        let stages = |without: &Suspects| -> Vec<Stage> {
            folds
                .iter()
                .map(|fold| Stage::new(pass, fold, without))
                .collect()
        };
        let mut rehearsal = Self {
            stages: stages(&Suspects::new()),
            whole: Vec::new(),
            cleaned: Vec::new(),
        };
        rehearsal.whole = rehearsal.trials(None);
        if !noise.is_empty() {
            let all = std::mem::replace(&mut rehearsal.stages, stages(noise));
            if Loss::between(&rehearsal.whole, &rehearsal.trials(None)).is_evident() {
                noise.clear();
                rehearsal.stages = all;
            }
        }
        rehearsal.cleaned = rehearsal.trials(None);
        (!folds.is_empty()).then_some(rehearsal)
    }

    /// Climbs the ladder while nothing is lost. A bold level that passes after a gentler one has
    /// failed was probably lucky.
    pub fn boldest_harmless(&self) -> Option<Level> {
        let loss = |level: Level| Loss::between(&self.cleaned, &self.trials(Some(level)));
        let rungs = Level::LADDER.into_iter();
        let (boldest, _) = (rungs.map(|level| (level, loss(level).is_negligible())))
            .skip_while(|(_, harmless)| !harmless)
            .take_while(|(_, harmless)| *harmless)
            .last()?;
        // A cover that knows more problems than its cases did would hide a new fault.
        let suffices = |level: &Level| {
            let loss = loss(*level);
            loss.is_negligible() && loss.after.unknown < loss.before.unknown
        };
        boldest
            .tightened()
            .into_iter()
            .find(suffices)
            .or(Some(boldest))
    }

    pub fn effect(&self, level: Option<Level>) -> Effect {
        Effect {
            held_out: self.whole.len(),
            before: quality(&self.whole),
            after: quality(&self.trials(level)),
        }
    }

    fn trials(&self, level: Option<Level>) -> Vec<Trial<'a>> {
        self.stages
            .iter()
            .flat_map(|stage| stage.trials(level))
            .collect()
    }
}

impl<'a> Stage<'a> {
    fn new(pass: &'a Pass, fold: &Fold<'a>, without: &Suspects) -> Self {
        let cases = fold.fitted.iter().map(|example| example.case);
        let cases = cases.filter(|case| !without.contains_key(&case.id));
        let survey = Survey::new(pass, fold.model.clone(), cases.collect());
        let locate = |example: &Example<'a>| (*example, survey.retriever.locate(example.case));
        Self {
            held: fold.held.iter().map(locate).collect(),
            survey,
        }
    }

    /// The case base as this level would leave it.
    fn pruned(&self, level: Option<Level>) -> Snapshot {
        let Survey { pass, members, .. } = &self.survey;
        let fates = (self.survey).condense(level, |case| !pass.safety.may_archive(case));
        let (mut kept, mut covered) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        for (place, (member, fate)) in members.iter().zip(fates).enumerate() {
            match fate {
                Fate::Active => kept.push((place, member.case.id.0)),
                Fate::Archived { cover, stretch } => {
                    covered
                        .entry(cover)
                        .or_default()
                        .push((member.case, stretch));
                }
                Fate::Quarantined(_) => {}
            }
        }
        let mut retriever = self.survey.retriever.clone();
        *retriever.index_mut() = self.survey.index(kept.into_iter());
        let estates = (covered.into_iter())
            .filter_map(|(cover, cases)| Some((cover, Estate::of(cases.into_iter())?)));
        Snapshot {
            retriever,
            estates: estates.collect(),
            ..pass.snapshot.clone()
        }
    }

    fn trials(&self, level: Option<Level>) -> Vec<Trial<'a>> {
        let stage = self.pruned(level);
        let model = stage.model();
        let trial = |(example, query): &(Example<'a>, Query)| {
            (self.survey.pass.pace)();
            let votes = stage.votes(&stage.retriever.nearest(query, model.voting.neighbours));
            let poll = stage.poll(query, &votes, model.voting);
            let answer = poll.as_ref().map(|poll| poll.winner().clone());
            let judged = poll.map(|poll| model.judge.assess(stage.schema(), poll));
            Trial {
                example: *example,
                error: example.error(answer.as_ref()),
                answer,
                confidence: (judged.as_ref().and_then(|judged| judged.top()))
                    .map_or(0.0, |top| top.confidence.into()),
                status: judged.map_or(Status::Unknown, |judged| judged.status),
            }
        };
        self.held.iter().map(trial).collect()
    }
}

fn mean(trials: &[Trial], of: impl Fn(&Trial) -> f64) -> f64 {
    let weighted = trials.iter().map(|trial| trial.example.weight * of(trial));
    weighted.sum::<f64>() / trials.iter().map(|trial| trial.example.weight).sum::<f64>()
}

fn quality(trials: &[Trial]) -> Quality {
    let mut confusion = Confusion::default();
    for Trial {
        example, answer, ..
    } in trials
    {
        if let Some(truth) = example.class() {
            confusion.add(
                truth,
                answer.as_ref().and_then(Value::as_label),
                example.weight,
            );
        }
    }
    let share = |status| mean(trials, |trial| f64::from(trial.status == status));
    let macro_f1 = (!confusion.classes.is_empty()).then(|| confusion.macro_f1());
    let gap = |trial: &Trial| (1.0 - trial.error - trial.confidence).powi(2);
    Quality {
        error: mean(trials, |trial| trial.error),
        macro_f1,
        solved: share(Status::Solved),
        unknown: share(Status::Unknown),
        brier: macro_f1.map_or(0.0, |_| mean(trials, gap)),
    }
}

/// Two sets of answers to the same cases.
struct Loss {
    before: Quality,
    after: Quality,
    /// The standard error of the change in error.
    uncertainty: f64,
    /// How many answers got worse.
    slips: usize,
}

impl Loss {
    fn between(before: &[Trial], after: &[Trial]) -> Self {
        let changes =
            (before.iter().zip(after)).map(|(a, b)| a.example.weight * (b.error - a.error));
        let total: f64 = before.iter().map(|trial| trial.example.weight).sum();
        Self {
            before: quality(before),
            after: quality(after),
            slips: changes.clone().filter(|&change| change > 0.0).count(),
            uncertainty: changes.map(|change| change * change).sum::<f64>().sqrt() / total,
        }
    }

    /// One standard error would be exceeded by chance one time in six.
    fn is_evident(&self) -> bool {
        self.after.error - self.before.error > 2.0 * self.uncertainty
    }

    fn is_negligible(&self) -> bool {
        let Self { before, after, .. } = self;
        let (allowed, f1_loss) = match before.macro_f1.zip(after.macro_f1) {
            Some((was, is)) => (0.0005 + 0.02 * before.error, was - is),
            None => (0.01 * before.error, 0.0),
        };
        let decided = |quality: &Quality| quality.solved + quality.unknown;
        after.error - before.error + self.uncertainty <= allowed
            // One or two cases of a rare class move macro F1 by chance.
            && (f1_loss <= 0.003 || self.slips <= 2)
            && decided(after) - decided(before) <= 0.02
            && before.solved - after.solved <= 0.01
            && after.unknown - before.unknown <= 0.002
            && after.brier - before.brier <= 0.005
    }
}
