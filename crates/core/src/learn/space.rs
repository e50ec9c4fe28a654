//! Putting a space together from a head and the plain features.

use nalgebra::DMatrix;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

use super::lessons::{Lessons, commonest};
use super::sample::{Example, balanced};
use super::stats::{moments, thin};
use super::{Method, boost, discriminant, problems};
use crate::similarity::maps::{Axis, Head};
use crate::similarity::{
    Category, Declared, Feature, Features, Learned, Measure, Source, Space, Terms, dot,
};
use crate::{Aspect, FieldKind, Kind, Problem, Schema};

/// More plain features than this are projected onto this many coordinates.
const PLAIN_WIDTH: usize = 32;
/// Of those, the ones that are random rather than principal, so that no change goes unseen.
const SKETCH_WIDTH: usize = 8;
/// Classes are fitted on no more cases than this: most of a common class repeats the rest.
const MOST_LESSONS: usize = 12_000;
/// Cases enough to measure variances on.
const PROBES: usize = 2_000;
/// Cases enough to tell whether a term separates the diagnoses, and how many of them are answered.
const WITNESSES: (usize, usize) = (400, 100);

pub(super) fn declared(schema: &Schema, features: Features, problems: &[&Problem]) -> Space {
    Space {
        measure: Measure::Declared(Declared::fit(schema, &features, problems)),
        terms: Terms::fit(schema, problems),
        features,
    }
}

/// `None` where the method finds nothing to tell the cases apart by.
pub(super) fn fit(
    schema: &Schema,
    features: Features,
    examples: &[Example],
    method: Method,
) -> Option<Space> {
    if method == Method::Declared {
        return Some(declared(schema, features, &problems(examples)));
    }
    let examples = match schema.diagnosis().kind {
        FieldKind::Number => examples.to_vec(),
        _ => balanced(examples.to_vec(), MOST_LESSONS),
    };
    let lessons = Lessons::new(schema, &features, &examples);
    let head = match method {
        Method::Discriminant => Head::Curves(discriminant::fit(&lessons)?),
        _ => Head::Trees(boost::fit(&lessons)),
    };
    let problems = problems(&examples);
    let mut terms = Terms::fit(schema, &problems);
    let (learned, plain) = assemble(schema, &features, &lessons, (&problems, &terms), head)?;
    // A head sees only an outline of a rich value. So a measure that tells the diagnoses apart by
    // itself gets more than a plain feature's share, up to that of the head.
    let witnesses: Vec<_> = thin(&examples, WITNESSES.0)
        .map(|example| {
            (
                terms.forms(schema, &example.case.problem),
                example.diagnosis,
            )
        })
        .collect();
    terms.reweigh(&witnesses, WITNESSES.1, |separation| {
        f64::from(plain) + separation * separation
    });
    Some(Space {
        measure: Measure::Learned(learned),
        features,
        terms,
    })
}

/// Also gives what the variance of each plain feature was multiplied by.
fn assemble(
    schema: &Schema,
    features: &Features,
    lessons: &Lessons,
    (problems, terms): (&[&Problem], &Terms),
    head: Head,
) -> Option<(Learned, f32)> {
    let probes: Vec<_> = thin(&lessons.profiles, PROBES).collect();
    let mut learned = Learned {
        dense: head.width() + 1,
        head,
        axes: Vec::new(),
        emptiness: 0.0,
        categories: Vec::new(),
        importance: vec![0.0; lessons.width()],
        variance: 0.0,
    };
    let points = probes
        .iter()
        .map(|&profile| learned.place(profile.clone()).point);
    let lengths = points.map(|point| dot(&point, &point));
    let variance = moments(lengths).0;
    if !variance.is_normal() {
        return None;
    }
    learned.head.scale(variance.sqrt().recip());

    // With the head's variance at 1, this is the variance of the plain features.
    let plain = match (schema.diagnosis().kind, &learned.head) {
        (FieldKind::Number, _) => 1.0,
        (_, Head::Trees(_)) => 0.04,
        (_, Head::Curves(_)) => 0.25,
    };
    let (mut axes, variance) = axes(schema, features, lessons);
    let mut categories = categories(schema, features, problems);
    let total = variance
        + terms.spread() / 2.0
        + categories
            .iter()
            .map(|category| category.typical / 2.0)
            .sum::<f32>();
    let factor = plain / total.max(1.0);
    for axis in &mut axes {
        axis.offset += learned.head.width();
        axis.direction
            .iter_mut()
            .for_each(|weight| *weight *= factor.sqrt());
    }
    for category in &mut categories {
        category.cost *= factor;
        category.typical *= factor;
    }
    learned.dense += axes.len().min(PLAIN_WIDTH);
    (learned.axes, learned.categories) = (axes, categories);

    let mut credit = vec![0.0; lessons.width()];
    for &profile in &probes {
        let placed = learned.place(profile.clone());
        learned.credit(&placed, &placed.point, &mut credit);
    }
    learned.variance = credit.iter().sum::<f32>() / probes.len() as f32;
    let gains: f32 = credit.iter().map(|credit| credit.max(0.0)).sum();
    learned.importance = credit
        .iter()
        .map(|credit| credit.max(0.0) / gains)
        .collect();
    learned.emptiness = learned.variance.sqrt();
    Some((learned, factor))
}

/// The measured features, each stretched by its attribute's weight, and their total variance.
fn axes(schema: &Schema, features: &Features, lessons: &Lessons) -> (Vec<Axis>, f32) {
    let (mut axes, mut total) = (Vec::new(), 0.0);
    for (place, feature) in features.list.iter().enumerate() {
        let attribute = &schema.attributes()[feature.attribute];
        let has_term = feature.aspect == Aspect::Reading && schema.is_measured(feature.attribute);
        if feature.is_measured() && !attribute.must_match && !has_term {
            let (mean, variance) = moments(lessons.column(place));
            let weight = attribute.weight as f32;
            total += weight * variance;
            axes.push(Axis {
                feature: place,
                mean,
                offset: axes.len(),
                direction: vec![weight.sqrt()],
            });
        }
    }
    if axes.len() > PLAIN_WIDTH {
        project(&mut axes, lessons);
    }
    (axes, total)
}

/// Finds the principal axes by subspace iteration, and sketches what they leave out.
fn project(axes: &mut [Axis], lessons: &Lessons) {
    let probes: Vec<_> = thin(&lessons.profiles, PROBES).collect();
    let data = DMatrix::from_fn(axes.len(), probes.len(), |row, probe| {
        let axis = &axes[row];
        (probes[probe].values[axis.feature] - axis.mean) * axis.direction[0]
    });
    let across = data.transpose();
    let mut random = Pcg32::seed_from_u64(0);
    let mut basis = DMatrix::<f32>::from_fn(axes.len(), PLAIN_WIDTH, |_, _| {
        random.random_range(-1.0..1.0)
    });
    let principal = PLAIN_WIDTH - SKETCH_WIDTH;
    for _ in 0..4 {
        let turned = &data * (&across * basis.columns(0, principal));
        basis.columns_mut(0, principal).copy_from(&turned);
        basis = basis.qr().q();
    }
    let left_out = (axes.len() - principal) as f32 / SKETCH_WIDTH as f32;
    basis
        .columns_mut(principal, SKETCH_WIDTH)
        .scale_mut(left_out.sqrt());
    for (axis, row) in axes.iter_mut().zip(basis.row_iter()) {
        axis.offset = 0;
        axis.direction = row
            .iter()
            .map(|weight| weight * axis.direction[0])
            .collect();
    }
}

fn categories(schema: &Schema, features: &Features, problems: &[&Problem]) -> Vec<Category> {
    let category = |(place, feature): (usize, &Feature)| {
        let attribute = &schema.attributes()[feature.attribute];
        if feature.source != Source::Gap
            || attribute.kind != Kind::Category
            || attribute.must_match
            || schema.is_measured(feature.attribute)
        {
            return None;
        }
        let counts = commonest(
            problems
                .iter()
                .filter_map(|problem| problem.label(attribute)),
        );
        let same: f32 = counts
            .iter()
            .map(|&(_, count)| (count as f32 / problems.len() as f32).powi(2))
            .sum();
        // As much as two standardised numbers differ by on average.
        let cost = 2.0 * attribute.weight as f32;
        Some(Category {
            feature: place,
            cost,
            typical: cost * (1.0 - same),
        })
    };
    features
        .list
        .iter()
        .enumerate()
        .filter_map(category)
        .collect()
}
