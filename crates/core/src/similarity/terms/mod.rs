//! The part of a distance that is not between coordinates: a term for each attribute that has a
//! measure, and for each object that has an aggregate of its own.
//!
//! A term is its cost times one less its similarity. What the query lacks is left out.

mod fit;
mod guide;
mod scorer;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use self::guide::Guide;
use super::separation;
use crate::measure::{Aggregate, Comparer, Form, Measure};
use crate::{Attribute, Problem, Schema, Value};

/// A case that is less similar than this has next to nothing in common with the query.
const FOREIGN: f64 = 0.05;

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Local {
    /// The attribute's place in the schema.
    attribute: usize,
    by_rank: bool,
    weight: f64,
    comparer: Comparer,
    /// The similarity of a case that lacks the value.
    gap: f64,
    guide: Option<Guide>,
}

impl Local {
    fn similarity(&self, query: &Form, case: &Form) -> Option<f64> {
        match (query, case) {
            (Form::Missing, _) => None,
            (_, Form::Missing) => Some(self.gap),
            _ => Some(self.comparer.compare(query, case)),
        }
    }
}

/// A measure of numbers takes an ordered category's rank.
fn value(attribute: &Attribute, by_rank: bool, problem: &Problem) -> Option<Value> {
    match by_rank {
        true => problem.number(attribute).map(Value::Number),
        false => problem.get(attribute),
    }
}

fn takes_ranks(measure: &Measure) -> bool {
    matches!(measure, Measure::Number(_))
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Node {
    Local(usize),
    /// With each member's weight.
    Group(Aggregate, Vec<(f64, Node)>),
}

impl Node {
    /// `None` if the query lacks every member.
    #[inline]
    fn similarity(&self, of: &impl Fn(usize) -> Option<f64>) -> Option<f64> {
        match self {
            Self::Local(local) => of(*local),
            Self::Group(aggregate, members) => aggregate.of(&Self::known(members, of)),
        }
    }

    fn known(
        members: &[(f64, Self)],
        of: &impl Fn(usize) -> Option<f64>,
    ) -> SmallVec<[(f64, f64); 16]> {
        let known = |(weight, node): &(f64, Self)| Some((*weight, node.similarity(of)?));
        members.iter().filter_map(known).collect()
    }

    /// Hands `amount` down to the local measures, as each gave rise to the similarity.
    fn share_out(
        &self,
        amount: f64,
        of: &impl Fn(usize) -> Option<f64>,
        take: &mut impl FnMut(usize, f64),
    ) {
        match self {
            Self::Local(local) => take(*local, amount),
            Self::Group(aggregate, members) => {
                let known = Self::known(members, of);
                let whole = aggregate.of(&known).unwrap_or(0.0);
                let nodes = members
                    .iter()
                    .filter(|(_, node)| node.similarity(of).is_some());
                for ((_, node), portion) in nodes.zip(aggregate.portions(&known)) {
                    // Under a minimum, a light group gives something even with no similarity.
                    let share = if whole > 0.0 {
                        portion / whole
                    } else {
                        1.0 / known.len() as f64
                    };
                    node.share_out(amount * share, of, take);
                }
            }
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Term {
    node: Node,
    /// Those under the node.
    locals: std::ops::Range<usize>,
    /// For each of those, how much of its loss of similarity the term is sure to lose.
    shares: Vec<f64>,
    cost: f64,
    /// One less the mean similarity of two cases drawn at random.
    typical: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Terms {
    locals: Vec<Local>,
    terms: Vec<Term>,
    /// Whether similarity reaches 0 where every measure does, rather than at a typical case.
    weighted: bool,
    /// The weight of all that is compared, by measures or not.
    all_weight: f64,
}

impl Terms {
    /// One for each local measure.
    pub fn forms(&self, schema: &Schema, problem: &Problem) -> Vec<Form> {
        let form = |local: &Local| {
            let value = value(
                &schema.attributes()[local.attribute],
                local.by_rank,
                problem,
            );
            value.map_or(Form::Missing, |value| local.comparer.form(&value))
        };
        self.locals.iter().map(form).collect()
    }

    pub fn attribute(&self, local: usize) -> usize {
        self.locals[local].attribute
    }

    pub fn attributes(&self) -> impl Iterator<Item = usize> {
        self.locals.iter().map(|local| local.attribute)
    }

    fn similarity(&self, term: &Term, query: &[Form], case: &[Form]) -> Option<f64> {
        (term.node).similarity(&|local| self.locals[local].similarity(&query[local], &case[local]))
    }

    /// The distance between the points, and every term.
    pub fn distance(&self, plain: f32, query: &[Form], case: &[Form]) -> f32 {
        let term = |term: &Term| Some(term.cost * (1.0 - self.similarity(term, query, case)?));
        let terms = self.terms.iter().filter_map(term);
        terms.fold(f64::from(plain), |sum, term| sum + term) as f32
    }

    /// The weight of a term's attributes that the query has.
    fn known_weight(&self, term: &Term, query: &[Form]) -> f64 {
        let known = term
            .locals
            .clone()
            .filter(|&at| !matches!(query[at], Form::Missing));
        known.map(|local| self.locals[local].weight).sum()
    }

    /// The terms' part of the distance at which similarity reaches 0.
    pub fn whole(&self, query: &[Form]) -> f32 {
        let known = (self.terms.iter()).filter(|term| self.known_weight(term, query) > 0.0);
        let part = |term: &Term| term.cost * if self.weighted { 1.0 } else { term.typical };
        known.map(part).sum::<f64>() as f32
    }

    pub fn spread(&self) -> f32 {
        let parts = self.terms.iter().map(|term| term.cost * term.typical);
        parts.sum::<f64>() as f32
    }

    /// How much of the terms' weight the query lacks, and that weight. `None` without terms.
    pub fn lacking(&self, query: &[Form]) -> Option<(f32, f32)> {
        let weigh = |term: &Term| {
            let locals = &self.locals[term.locals.clone()];
            let declared: f64 = locals.iter().map(|local| local.weight).sum();
            let weight = term.cost / self.price(term.typical);
            let lacking = weight * (1.0 - self.known_weight(term, query) / declared);
            (lacking as f32, weight as f32)
        };
        self.terms
            .iter()
            .map(weigh)
            .reduce(|a, b| (a.0 + b.0, a.1 + b.1))
    }

    pub fn is_foreign(&self, query: &[Form], case: &[Form]) -> bool {
        let known = |term| {
            Some((
                self.known_weight(term, query),
                self.similarity(term, query, case)?,
            ))
        };
        let known: Vec<_> = self.terms.iter().filter_map(known).collect();
        let weight: f64 = known.iter().map(|(weight, _)| weight).sum();
        2.0 * weight > self.all_weight && Aggregate::Mean.of(&known) < Some(FOREIGN)
    }

    /// Tells, in parts, how much nearer each local measure brings a case than one drawn at random.
    pub fn credit(&self, query: &[Form], case: &[Form], mut take: impl FnMut(usize, f32)) {
        let of = |local: usize| self.locals[local].similarity(&query[local], &case[local]);
        let mut take = |local, gain: f64| take(local, gain as f32);
        for term in &self.terms {
            if let Some(similarity) = term.node.similarity(&of) {
                term.node.share_out(term.cost * similarity, &of, &mut take);
                for local in term.locals.clone() {
                    take(local, -self.chance(term, local, query));
                }
            }
        }
    }

    /// What a local measure gives a case that gains nothing by it.
    pub fn base(&self, local: usize, query: &[Form]) -> f32 {
        let term = self.terms.iter().find(|term| term.locals.contains(&local));
        let term = term.filter(|_| self.weighted);
        term.map_or(0.0, |term| self.chance(term, local, query) as f32)
    }

    /// A local measure's share of what its term saves a case drawn at random.
    fn chance(&self, term: &Term, local: usize, query: &[Form]) -> f64 {
        if matches!(query[local], Form::Missing) {
            return 0.0;
        }
        let share = self.locals[local].weight / self.known_weight(term, query);
        share * term.cost * (1.0 - term.typical)
    }

    /// Multiplies each cost by a `factor` of how well its term alone separates these cases.
    pub fn reweigh(
        &mut self,
        cases: &[(Vec<Form>, &Value)],
        asked: usize,
        factor: impl Fn(f64) -> f64,
    ) {
        for place in 0..self.terms.len() {
            let term = &self.terms[place];
            let apart =
                |a: &Vec<Form>, b: &Vec<Form>| 1.0 - self.similarity(term, a, b).unwrap_or(0.0);
            self.terms[place].cost *= factor(separation(cases, asked, apart));
        }
    }
}
