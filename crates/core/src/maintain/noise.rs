//! Finding the cases whose diagnosis was recorded wrongly.
//!
//! A hard case and a mislabelled one both disagree with their neighbours. But only mislabelling
//! reaches the places where the diagnosis is beyond doubt, so those tell how much of it there is,
//! and no more cases are suspected than that explains.

use super::{Pass, Suspects};
use crate::learn::{Example, Fold};
use crate::reuse::tally;
use crate::{Case, CaseId, FieldKind, Retriever, Suspicion, Value};

/// How many cases are heard. Many, since some of them are mislabelled too.
const JURORS: usize = 32;
/// The cases with the clearest verdicts, from which the rate of noise is taken, are one in this many.
const CLEAREST: usize = 3;
/// How many cases are suspected for each that is thought to be mislabelled.
const SUSPECTS_PER_ERROR: f64 = 1.4;
/// A diagnosis with more of the vote than this is never suspected.
const PLAUSIBLE: f64 = 0.15;
/// A case is cleared by a majority of this many nearest cases.
const CORROBORATORS: usize = 3;

/// What the neighbours say of one case, in a space that was fitted without it.
struct Hearing<'a> {
    case: &'a Case,
    /// The share of the vote for its diagnosis, and for the leading one.
    own: f64,
    leading: f64,
    /// Present if its diagnosis is implausible: the nearest case that gives it another.
    witness: Option<CaseId>,
}

pub(super) fn suspects<'a>(pass: &Pass, folds: &[Fold], cases: &[&'a Case]) -> Suspects {
    let (schema, model) = (pass.snapshot.schema(), pass.snapshot.model());
    // Under drift, a diagnosis that differs from its neighbours' may only be of another time.
    if schema.diagnosis().kind == FieldKind::Number || model.horizon.is_some() {
        return Suspects::new();
    }
    let courts: Vec<Court> = folds.iter().map(|fold| Court::new(pass, fold)).collect();
    let hear = |case: &&'a Case| {
        // Any fold that was not fitted to the case will do.
        let mut turns =
            (0..courts.len()).map(|turn| &courts[(case.id.place() + turn) % courts.len()]);
        turns
            .find(|court| find(&court.fold.fitted, case.id).is_none())?
            .hear(case)
    };
    let mut hearings: Vec<Hearing> = cases.iter().filter_map(hear).collect();

    hearings.sort_by(|a, b| b.leading.total_cmp(&a.leading));
    let bar = hearings
        .get(hearings.len() / CLEAREST)
        .map_or(0.0, |hearing| hearing.leading);
    let clearest = &hearings[..hearings.partition_point(|hearing| hearing.leading >= bar)];
    let (clear, overall) = (doubted(clearest), doubted(&hearings));
    // Even the clearest places hold some hard cases, so the trend is carried on past them.
    let rate = clear - (overall - clear).max(0.0) / 2.0;
    let most = (SUSPECTS_PER_ERROR * rate * hearings.len() as f64) as usize;

    // The less noise there is, the clearer a verdict must be for noise to be its likelier cause.
    let required = (1.0 - 7.0 * rate).min(1.0 - PLAUSIBLE);
    hearings.retain(|hearing| hearing.leading >= required);
    // What a person has vouched for is not noise, though it may turn out misleading or stale.
    hearings.retain(|Hearing { case, .. }| {
        case.evidence().ruling.is_none()
            && case.curation.is_none()
            && pass.safety.may_quarantine(case)
    });
    let odds = |hearing: &Hearing| (hearing.own + 0.5 / JURORS as f64) / hearing.leading;
    hearings.sort_by(|a, b| odds(a).total_cmp(&odds(b)));
    let suspect = |hearing: &Hearing| {
        let witness = hearing.witness?;
        Some((hearing.case.id, Suspicion::Noise { witness }))
    };
    hearings.iter().filter_map(suspect).take(most).collect()
}

/// The share of these cases whose diagnosis is implausible.
fn doubted(hearings: &[Hearing]) -> f64 {
    let doubted = hearings.iter().filter(|hearing| hearing.witness.is_some());
    doubted.count() as f64 / hearings.len().max(1) as f64
}

fn find<'a>(examples: &[Example<'a>], id: CaseId) -> Option<Example<'a>> {
    let found = examples.binary_search_by_key(&id, |example| example.case.id);
    found.ok().map(|place| examples[place])
}

struct Court<'a> {
    pass: &'a Pass<'a>,
    fold: &'a Fold<'a>,
    /// The held cases. The fitted ones lie with their own diagnosis, so they are always unanimous.
    jury: Retriever,
    fitted: Retriever,
}

impl<'a> Court<'a> {
    fn new(pass: &'a Pass, fold: &'a Fold) -> Self {
        let [jury, fitted] = [&fold.held, &fold.fitted].map(|examples| {
            let cases = examples.iter().map(|example| (example.case, true));
            Retriever::over(pass.snapshot.schema().clone(), fold.model.clone(), cases)
        });
        Self {
            pass,
            fold,
            jury,
            fitted,
        }
    }

    fn hear<'c>(&self, case: &'c Case) -> Option<Hearing<'c>> {
        (self.pass.pace)();
        let diagnosis = case.solution.get(self.pass.snapshot.schema().diagnosis())?;
        let mut jurors = self.jury.nearest(&self.jury.locate(case), JURORS + 1);
        jurors.retain(|juror| juror.id != case.id.0);
        let ballots = jurors.get(..JURORS)?.iter().zip((1..=JURORS).rev());
        let votes = tally(
            ballots.filter_map(|(juror, say)| {
                let juror = find(&self.fold.held, CaseId(juror.id))?;
                Some((juror.diagnosis, juror.weight * say as f64))
            }),
            |a, b| a == b,
        );
        let total: f64 = votes.iter().map(|(_, votes)| votes).sum();
        let own = votes.iter().find(|(said, _)| *said == diagnosis);
        let own = own.map_or(0.0, |(_, votes)| votes / total);
        Some(Hearing {
            case,
            own,
            leading: votes.first()?.1 / total,
            witness: (own <= PLAUSIBLE)
                .then(|| self.witness(case, diagnosis))
                .flatten(),
        })
    }

    /// `None` for a case that is novel, or that has others like it among the larger, fitted part.
    fn witness(&self, case: &Case, diagnosis: &Value) -> Option<CaseId> {
        let (at, model) = (self.fitted.locate(case), &self.fold.model);
        let near = self.fitted.nearest(&at, CORROBORATORS);
        let said = |id: u64| find(&self.fold.fitted, CaseId(id)).map(|example| example.diagnosis);
        let mut others = near
            .iter()
            .filter(|other| said(other.id) != Some(diagnosis));
        if 2 * others.clone().count() <= near.len() {
            return None;
        }
        let other = others.next()?;
        let apart = (model.space).head_distance(&at.placed, || self.fitted.index().point(other.id));
        let known = other.distance - apart <= model.judge.reach_of(said(other.id)?);
        known.then_some(CaseId(other.id))
    }
}
