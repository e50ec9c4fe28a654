//! Choosing and scaling the features, which takes no account of the solutions.

use nalgebra::{DMatrix, DVector};

use super::Method;
use super::lessons::commonest;
use crate::similarity::{Feature, Features, Gauge, Outline, Scale, Signals, Source};
use crate::{Aspect, Attribute, Kind, Problem, Schema};

/// Residuals cost the square of the number of readings, so past this there are none.
const MOST_COUPLED: usize = 128;
/// A row whose mean square is above this counts for no more than one at it.
const WILD: f64 = 9.0;
/// The share of a reading's variance that is taken for noise, however well others predict it.
const NOISE: f64 = 3e-3;
/// The most values of one category, and of all together, that get a feature of their own.
const LEVELS: (usize, usize) = (32, 4_096);
/// The finest scale of a feature, in units of its reading. Anything finer is rounding.
const FINEST: f32 = 1e-3;

pub(super) fn fit(schema: &Schema, sample: &[&Problem], method: Method) -> Features {
    let attributes = schema.attributes().iter().enumerate();
    let attributes: Vec<_> = attributes.filter(|(_, a)| a.weight > 0.0).collect();
    let of_kind = |kind: Kind| {
        attributes
            .iter()
            .map(|(_, a)| *a)
            .filter(move |a| a.kind == kind)
    };
    let gauge = |attribute: &Attribute| {
        let values = sample
            .iter()
            .filter_map(|problem| problem.number(attribute));
        Gauge::new(attribute, Scale::fit(values.collect()))
    };
    let gauges: Vec<Gauge> = of_kind(Kind::Number).map(gauge).collect();
    let learned = method != Method::Declared;
    let coupling = learned.then(|| couple(&gauges, sample)).flatten();
    let signals = Signals::new(
        gauges,
        coupling.unwrap_or_default(),
        method.uses_residuals(),
    );
    let levels = (LEVELS.1 / of_kind(Kind::Category).count().max(1)).clamp(1, LEVELS.0);

    let mut list = Vec::new();
    let mut signal = 0;
    for &(place, attribute) in &attributes {
        let mut sources = Vec::new();
        if learned
            && (attribute.kind == Kind::Category
                || attribute.kind.is_rich()
                || sample.iter().any(|problem| !problem.has(attribute)))
        {
            sources.push((Aspect::Reading, Source::Gap));
        }
        match attribute.kind {
            Kind::Number => {
                sources.extend(views(&signals, signal, schema.window.is_some()));
                signal += 1;
            }
            Kind::Boolean | Kind::Ordered(_) => sources.push((Aspect::Reading, Source::Rank)),
            Kind::Category if learned => {
                let common =
                    commonest(sample.iter().filter_map(|problem| problem.label(attribute)));
                let common = common
                    .into_iter()
                    .take(levels)
                    .filter(|(_, count)| *count > 1);
                sources.extend(
                    common.map(|(label, _)| (Aspect::Reading, Source::Level(label.clone()))),
                );
            }
            _ if learned => {
                let outline = Outline::sources(attribute, sample, LEVELS.1 / attributes.len());
                sources.extend(outline.into_iter().map(|source| (Aspect::Reading, source)));
            }
            _ => {}
        }
        list.extend(sources.into_iter().map(|(aspect, source)| Feature {
            attribute: place,
            aspect,
            source,
            centre: 0.0,
            unit: 1.0,
        }));
    }
    scaled(Features { signals, list }, schema, sample)
}

/// The features of one numeric reading.
fn views(
    signals: &Signals,
    reading: usize,
    windowed: bool,
) -> impl Iterator<Item = (Aspect, Source)> {
    let residual = signals.gauges().len() + reading;
    let views = [
        (Aspect::Reading, Source::Signal(reading)),
        (Aspect::Mean, Source::Moment(reading, 0)),
        (Aspect::Deviation, Source::Moment(reading, 1)),
        (Aspect::Trend, Source::Moment(reading, 2)),
        (Aspect::Residual, Source::Signal(residual)),
        (Aspect::ResidualMean, Source::Moment(residual, 0)),
        (Aspect::ResidualDeviation, Source::Moment(residual, 1)),
    ];
    views.into_iter().filter(move |(_, source)| match *source {
        Source::Signal(signal) => signal < signals.len(),
        Source::Moment(signal, _) => windowed && signal < signals.len(),
        _ => false,
    })
}

fn scaled(mut features: Features, schema: &Schema, sample: &[&Problem]) -> Features {
    let profiles: Vec<_> = sample
        .iter()
        .map(|problem| features.unscaled(schema, problem))
        .collect();
    for (place, feature) in features.list.iter_mut().enumerate() {
        if feature.is_measured() {
            let values = profiles.iter().filter_map(|profile| profile.get(place));
            let scale = Scale::fit(values.map(f64::from).collect());
            feature.centre = scale.centre as f32;
            let finest = match feature.source {
                Source::Figure(_) => Outline::FINEST,
                _ => FINEST,
            };
            feature.unit = (scale.deviation as f32).max(finest);
        }
    }
    features
}

/// Regresses each reading on all the others at once, by inverting their correlations.
fn couple(gauges: &[Gauge], sample: &[&Problem]) -> Option<Vec<f32>> {
    let count = gauges.len();
    if !(2..=MOST_COUPLED).contains(&count) {
        return None;
    }
    let mut scatter = DMatrix::<f64>::zeros(count, count);
    for problem in sample {
        let readings = gauges
            .iter()
            .map(|gauge| f64::from(gauge.read(problem.numbers())));
        let readings =
            DVector::from_iterator(count, readings.map(|z| if z.is_nan() { 0.0 } else { z }));
        let weight = (WILD * count as f64 / readings.norm_squared()).min(1.0);
        scatter.syger(weight / sample.len() as f64, &readings, &readings, 1.0);
    }
    scatter.set_diagonal(
        &scatter
            .diagonal()
            .map(|variance| variance + NOISE * variance.max(1.0)),
    );
    let precision = scatter.cholesky()?.inverse();
    let weight =
        |place: usize| (precision[place] / precision[(place / count, place / count)]) as f32;
    Some((0..count * count).map(weight).collect())
}
