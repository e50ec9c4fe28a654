//! An attribute's `measure`, `below` and `above`.

use std::ops::RangeInclusive;

use precedent_core::Label;
use precedent_core::measure::{
    Alignment, Axis, Curve, Kinship, Measure, Slopes, Spelling, Table, Tversky, Warping, Weighting,
};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use super::Config;

const SHARE: RangeInclusive<f64> = 0.0..=1.0;
const WEIGHT: RangeInclusive<f64> = 0.0..=1e6;

/// A table with the measure's `name` and its settings, or the name alone.
#[derive(Clone, Debug)]
pub struct MeasureConfig(Box<Named>);

impl<'de> Deserialize<'de> for MeasureConfig {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let table = match toml::Value::deserialize(deserializer)? {
            toml::Value::Table(table) => table,
            name @ toml::Value::String(_) => toml::Table::from_iter([("name".into(), name)]),
            _ => {
                return Err(D::Error::custom(
                    "must be a measure's name, or a table with its `name`",
                ));
            }
        };
        let named = table.try_into().map(Self);
        named.map_err(|error| D::Error::custom(error.message()))
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "name", rename_all = "snake_case", deny_unknown_fields)]
enum Named {
    Linear {
        min: Option<f64>,
        max: Option<f64>,
    },
    Threshold {
        within: f64,
    },
    Exponential {
        alpha: f64,
    },
    Sigmoid {
        midpoint: f64,
        width: f64,
    },
    Polynomial {
        degree: f64,
        max: Option<f64>,
    },
    Piecewise {
        points: Vec<[f64; 2]>,
    },
    Quantile {},
    Cyclic {
        period: f64,
    },
    Equality {},
    Table {
        pairs: Vec<(Label, Label, f64)>,
        symmetric: Option<bool>,
        default: Option<f64>,
    },
    WuPalmer {
        taxonomy: String,
    },
    Paths {
        taxonomy: String,
        up: Option<f64>,
        down: Option<f64>,
    },
    NodeValues {
        taxonomy: String,
    },
    Levenshtein {
        case_sensitive: Option<bool>,
    },
    JaroWinkler {
        prefix_weight: Option<f64>,
        case_sensitive: Option<bool>,
    },
    Ngram {
        n: Option<usize>,
        case_sensitive: Option<bool>,
    },
    Bm25 {
        k1: Option<f64>,
        b: Option<f64>,
    },
    TfIdf {},
    Jaccard {},
    Tversky {
        alpha: f64,
        beta: f64,
    },
    Mapping {
        items: Option<MeasureConfig>,
        exclusive: Option<bool>,
    },
    SmithWaterman {
        items: Option<MeasureConfig>,
        deletion: Option<f64>,
        insertion: Option<f64>,
        anchored: Option<bool>,
    },
    Dtw {
        band: Option<f64>,
    },
    Cosine {},
}

/// What is wrong with a measure, and what to do.
type Checked<T> = Result<T, String>;

impl MeasureConfig {
    pub(super) fn measure(&self, config: &Config) -> Checked<Measure> {
        let kin = |name: &str, kinship| {
            let unknown =
                || format!("needs the taxonomy `{name}`; declare it as [taxonomies.{name}]");
            Ok::<_, String>(Measure::Taxonomy(
                config.taxonomy(name).ok_or_else(unknown)?,
                kinship,
            ))
        };
        let along = |axis| Measure::Number(Slopes::even(axis, Curve::default()));
        let spelt = |method, case_sensitive: Option<bool>| Measure::Spelling {
            method,
            case_sensitive: case_sensitive.unwrap_or(false),
        };
        Ok(match *self.0 {
            Named::Quantile {} => along(Axis::Quantile),
            Named::Cyclic { period } => along(Axis::Cyclic {
                period: positive("period", period)?,
            }),
            Named::Equality {} => Measure::Equality,
            Named::Table {
                ref pairs,
                symmetric,
                default,
            } => {
                let default = within("default", default.unwrap_or(0.0), SHARE)?;
                Measure::Table(Table::new(
                    listed(pairs)?,
                    symmetric.unwrap_or(true),
                    default,
                ))
            }
            Named::WuPalmer { ref taxonomy } => kin(taxonomy, Kinship::WuPalmer)?,
            Named::NodeValues { ref taxonomy } => kin(taxonomy, Kinship::Values)?,
            Named::Paths {
                ref taxonomy,
                up,
                down,
            } => {
                let up = within("up", up.unwrap_or(1.0), WEIGHT)?;
                let down = within("down", down.unwrap_or(1.0), WEIGHT)?;
                positive("up` or `down", up + down)?;
                kin(taxonomy, Kinship::Paths { up, down })?
            }
            Named::Levenshtein { case_sensitive } => spelt(Spelling::Levenshtein, case_sensitive),
            Named::JaroWinkler {
                prefix_weight,
                case_sensitive,
            } => {
                let prefix_weight =
                    within("prefix_weight", prefix_weight.unwrap_or(0.1), 0.0..=0.25)?;
                spelt(Spelling::JaroWinkler { prefix_weight }, case_sensitive)
            }
            Named::Ngram { n, case_sensitive } => Measure::Ngrams {
                n: within("n", n.unwrap_or(3), 1..=16)?,
                case_sensitive: case_sensitive.unwrap_or(false),
            },
            Named::Bm25 { k1, b } => Measure::Text(Weighting::Bm25 {
                k1: within("k1", k1.unwrap_or(Weighting::K1), 0.0..=100.0)?,
                b: within("b", b.unwrap_or(Weighting::B), SHARE)?,
            }),
            Named::TfIdf {} => Measure::Text(Weighting::TfIdf),
            Named::Jaccard {} => Measure::Overlap(Tversky::JACCARD),
            Named::Tversky { alpha, beta } => {
                let (alpha, beta) = (
                    within("alpha", alpha, WEIGHT)?,
                    within("beta", beta, WEIGHT)?,
                );
                positive("alpha` or `beta", alpha + beta)?;
                Measure::Overlap(Tversky { alpha, beta })
            }
            Named::Mapping {
                ref items,
                exclusive,
            } => Measure::Mapping {
                items: Self::of_items(items.as_ref(), config)?,
                exclusive: exclusive.unwrap_or(true),
            },
            Named::SmithWaterman {
                ref items,
                deletion,
                insertion,
                anchored,
            } => {
                let usual = Alignment::default();
                Measure::Alignment {
                    items: Self::of_items(items.as_ref(), config)?,
                    scoring: Alignment {
                        deletion: within("deletion", deletion.unwrap_or(usual.deletion), WEIGHT)?,
                        insertion: within(
                            "insertion",
                            insertion.unwrap_or(usual.insertion),
                            WEIGHT,
                        )?,
                        anchored: anchored.unwrap_or(usual.anchored),
                    },
                }
            }
            Named::Dtw { band } => Measure::Warping(Warping {
                band: within("band", band.unwrap_or(Warping::default().band), SHARE)?,
            }),
            Named::Cosine {} => Measure::Cosine,
            _ => Measure::Number(Slopes::even(Axis::Plain, self.curve()?)),
        })
    }

    fn of_items(items: Option<&Self>, config: &Config) -> Checked<Box<Measure>> {
        let measure = items.map_or(Ok(Measure::Equality), |items| items.measure(config))?;
        match measure.suits(&precedent_core::Kind::Category) {
            true => Ok(Box::new(measure)),
            false => Err("`items` must be a measure of categories or strings".into()),
        }
    }

    pub(super) fn curve(&self) -> Checked<Curve> {
        let reach = |max: Option<f64>| max.map(|max| positive("max", max)).transpose();
        Ok(match *self.0 {
            Named::Linear { min, max } => {
                let min = size("min", min.unwrap_or(0.0))?;
                if max.is_some_and(|max| !(min..f64::INFINITY).contains(&max)) {
                    return Err("`max` must be a number no less than `min`".into());
                }
                Curve::Linear { min, max }
            }
            Named::Threshold { within } => Curve::Threshold {
                within: size("within", within)?,
            },
            Named::Exponential { alpha } => Curve::Exponential {
                alpha: positive("alpha", alpha)?,
            },
            Named::Sigmoid { midpoint, width } => Curve::Sigmoid {
                midpoint: size("midpoint", midpoint)?,
                width: positive("width", width)?,
            },
            Named::Polynomial { degree, max } => Curve::Polynomial {
                degree: positive("degree", degree)?,
                max: reach(max)?,
            },
            Named::Piecewise { ref points } => {
                let is_point = |&[at, similarity]: &[f64; 2]| {
                    size("", at).is_ok() && SHARE.contains(&similarity)
                };
                let rise = points.is_sorted_by(|a, b| a[0] < b[0]);
                let starts_whole =
                    matches!(points[..], [[at, first], ..] if at > 0.0 || first == 1.0);
                if !(rise && starts_whole && points.iter().all(is_point)) {
                    return Err("`points` must be rising differences, each with a similarity from 0 to 1, as in [[2, 0.9], [10, 0]]; at 0 it is 1".into());
                }
                Curve::Piecewise(points.clone())
            }
            _ => {
                return Err(
                    "must be linear, threshold, exponential, sigmoid, polynomial or piecewise"
                        .into(),
                );
            }
        })
    }
}

fn listed(pairs: &[(Label, Label, f64)]) -> Checked<&[(Label, Label, f64)]> {
    let mut seen = std::collections::HashSet::new();
    for (query, case, similarity) in pairs {
        if !SHARE.contains(similarity) || query == case && *similarity != 1.0 {
            return Err(format!(
                "the similarity of `{query}` and `{case}` must be from 0 to 1, and 1 for equal values"
            ));
        }
        if !seen.insert((query, case)) {
            return Err(format!(
                "`{query}` and `{case}` are listed twice; remove one pair"
            ));
        }
    }
    Ok(pairs)
}

fn within<T: PartialOrd + std::fmt::Display>(
    name: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Checked<T> {
    match range.contains(&value) {
        true => Ok(value),
        false => Err(format!(
            "`{name}` must be from {} to {}",
            range.start(),
            range.end()
        )),
    }
}

fn size(name: &str, value: f64) -> Checked<f64> {
    within(name, value, 0.0..=f64::MAX).map_err(|_| format!("`{name}` must be a number, 0 or more"))
}

fn positive(name: &str, value: f64) -> Checked<f64> {
    within(name, value, f64::MIN_POSITIVE..=f64::MAX)
        .map_err(|_| format!("`{name}` must be a number above 0"))
}
