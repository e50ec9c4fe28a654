//! Arranging a schema's measures into terms, and fitting them to the cases.

use std::iter::Peekable;
use std::ops::Range;
use std::slice;

use super::{Guide, Local, Node, Term, Terms, takes_ranks, value};
use crate::measure::{Aggregate, Comparer, Form, Measure};
use crate::schema::Object;
use crate::similarity::Scale;
use crate::similarity::declared::MISMATCH;
use crate::{Kind, Problem, Schema, Similarity};

/// How many pairs of cases show how alike two usually are.
const PAIRS: usize = 256;
/// A case that lacks a value is as alike in it as one drawn at random, but no more than this.
const GAP: f64 = 0.5;
/// However alike the cases are, a term is priced as if they differed by this much.
const LEAST_TYPICAL: f64 = 0.02;

impl Terms {
    pub fn fit(schema: &Schema, sample: &[&Problem]) -> Self {
        let attributes = schema.attributes();
        let measured = (0..attributes.len()).filter(|&place| schema.is_measured(place));
        let compared = attributes.iter().filter(|attribute| !attribute.must_match);
        let mut terms = Self {
            locals: measured
                .map(|place| Local::fit(schema, place, sample))
                .collect(),
            terms: Vec::new(),
            weighted: schema.reasoning.similarity == Similarity::Weighted,
            all_weight: compared.map(|attribute| attribute.weight).sum(),
        };
        // Far apart in the history, so that they have no more in common than any two.
        let pairs = sample.iter().zip(&sample[sample.len().div_ceil(2)..]);
        let pairs: Vec<[Vec<Form>; 2]> = (pairs.step_by((sample.len() / (2 * PAIRS)).max(1)))
            .map(|(a, b)| [a, b].map(|problem| terms.forms(schema, problem)))
            .collect();
        for local in 0..terms.locals.len() {
            terms.locals[local].gap = GAP.min(1.0 - terms.typical(&Node::Local(local), &pairs));
        }
        let objects = &mut schema.reasoning.objects.iter().peekable();
        let members = terms.members(0..attributes.len(), objects);
        for (weight, node) in Node::group(schema.reasoning.aggregate, members)
            .into_iter()
            .flat_map(addends)
        {
            let typical = terms.typical(&node, &pairs);
            terms.terms.push(Term {
                locals: node.locals(),
                shares: node.shares(),
                cost: weight * terms.price(typical),
                node,
                typical,
            });
        }
        terms
    }

    /// The cost of a term of weight 1. Among squared differences, it is such that two cases
    /// differ by as much in the term as in a standardised number.
    pub(super) fn price(&self, typical: f64) -> f64 {
        match self.weighted {
            true => 1.0,
            false => f64::from(MISMATCH) / typical,
        }
    }

    /// One pair with nothing in common is counted in, so that nothing is taken never to differ.
    fn typical(&self, node: &Node, pairs: &[[Vec<Form>; 2]]) -> f64 {
        let similarities = pairs.iter().filter_map(|[a, b]| {
            node.similarity(&|local| match b[local] {
                Form::Missing => None,
                _ => self.locals[local].similarity(&a[local], &b[local]),
            })
        });
        let (sum, count) = similarities.fold((0.0, 1.0), |(sum, count), s| (sum + s, count + 1.0));
        f64::max(1.0 - sum / count, LEAST_TYPICAL)
    }

    /// The measured attributes at these places, with those of an object as one member.
    fn members(
        &self,
        mut places: Range<usize>,
        objects: &mut Peekable<slice::Iter<Object>>,
    ) -> Vec<(f64, Node)> {
        let mut members = Vec::new();
        while let Some(place) = places.next() {
            if let Some(object) = objects.next_if(|object| object.members.start == place) {
                let within = self.members(object.members.clone(), objects);
                members.extend(Node::group(object.aggregate, within));
                places.start = object.members.end;
            } else if let Ok(at) = self.locals.binary_search_by_key(&place, |l| l.attribute) {
                members.push((self.locals[at].weight, Node::Local(at)));
            }
        }
        members
    }
}

impl Node {
    /// A group weighs as much as its members. `None` without any.
    fn group(aggregate: Aggregate, members: Vec<(f64, Self)>) -> Option<(f64, Self)> {
        let weight = members.iter().map(|(weight, _)| weight).sum();
        (!members.is_empty()).then_some((weight, Self::Group(aggregate, members)))
    }

    fn shares(&self) -> Vec<f64> {
        let Self::Group(aggregate, members) = self else {
            return vec![1.0];
        };
        let weights: Vec<f64> = members.iter().map(|(weight, _)| *weight).collect();
        let shares = members.iter().zip(aggregate.sure_shares(&weights));
        let within = |((_, node), outer): (&(f64, Self), f64)| {
            node.shares().into_iter().map(move |inner| outer * inner)
        };
        shares.flat_map(within).collect()
    }

    fn locals(&self) -> Range<usize> {
        match self {
            Self::Local(local) => *local..local + 1,
            Self::Group(_, members) => {
                let spans = members.iter().map(|(_, node)| node.locals());
                spans.reduce(|a, b| a.start..b.end).unwrap_or_default()
            }
        }
    }
}

/// A distance is a sum, so the members of a mean are terms in their own right.
fn addends((weight, node): (f64, Node)) -> Vec<(f64, Node)> {
    match node {
        Node::Group(Aggregate::Mean, members) => members.into_iter().flat_map(addends).collect(),
        other => vec![(weight, other)],
    }
}

impl Local {
    fn fit(schema: &Schema, place: usize, sample: &[&Problem]) -> Self {
        let attribute = &schema.attributes()[place];
        let measure =
            (attribute.measure.clone()).unwrap_or_else(|| Measure::usual(&attribute.kind));
        let by_rank = takes_ranks(&measure);
        let values = sample
            .iter()
            .filter_map(|problem| value(attribute, by_rank, problem));
        let scale = attribute.scale.or(match &attribute.kind {
            Kind::Ordered(levels) => Some(levels.len().max(2) as f64 - 1.0),
            _ => None,
        });
        let values = Vec::from_iter(values);
        let comparer = Comparer::fit(&measure, scale, &values);
        let guide = comparer.least_loss().and_then(|loss| {
            let places = values
                .iter()
                .filter_map(|value| comparer.along_a_line(&comparer.form(value)));
            let squared = schema.reasoning.similarity != Similarity::Weighted;
            Guide::fit(Scale::fit(places.collect()).centre, squared, loss)
        });
        Self {
            attribute: place,
            by_rank,
            weight: attribute.weight,
            comparer,
            guide,
            gap: 0.0,
        }
    }
}
