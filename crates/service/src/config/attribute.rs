//! `[attributes]`: what each must satisfy, and the attribute that it declares.

use std::collections::HashSet;

use indexmap::IndexMap;
use precedent_core::measure::{Aggregate, Measure};
use precedent_core::{Attribute, Kind, Label, Object, Similarity, limits};
use serde::Deserialize;
use strum::Display;

use super::{AttributeConfig, Config, Faults};

const WEIGHT: &str = "must be 0, or from 0.000001 to 1000000";
/// The least weight that counts.
const FAINTEST: f64 = 1e-6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AttributeType {
    Number,
    Category,
    Ordered,
    Boolean,
    /// A category that is compared by its spelling.
    String,
    Text,
    Set,
    Sequence,
    Series,
    Vector,
    /// Gone once the configuration is read: its members take its place.
    Object,
}

impl AttributeType {
    fn measures(self) -> &'static str {
        match self {
            Self::Number => {
                "linear, threshold, exponential, sigmoid, polynomial, piecewise, quantile or cyclic"
            }
            Self::Ordered => "a measure of numbers, or table",
            Self::Category | Self::String => {
                "equality, table, wu_palmer, paths, node_values, levenshtein, jaro_winkler or ngram"
            }
            Self::Boolean | Self::Object => "equality",
            Self::Text => "bm25, tf_idf or ngram",
            Self::Set => "jaccard, tversky or mapping",
            Self::Sequence => "smith_waterman, or a measure of sets",
            Self::Series | Self::Vector => "dtw or cosine",
        }
    }
}

impl Config {
    /// Puts each object's members in its place, under names like `motor.current`.
    pub(super) fn unfold_objects(&mut self, faults: &mut Faults) {
        let declared = std::mem::take(&mut self.attributes);
        self.unfold(declared, faults);
    }

    fn unfold(
        &mut self,
        attributes: impl IntoIterator<Item = (String, AttributeConfig)>,
        faults: &mut Faults,
    ) {
        for (name, config) in attributes {
            let key = format!("attributes.{name}");
            faults.need(
                config.weight.is_none_or(Attribute::is_weight),
                &format!("{key}.weight"),
                WEIGHT,
            );
            if config.r#type != AttributeType::Object {
                let is_new = self.attributes.insert(name, config).is_none();
                faults.need(is_new, &key, "is declared twice; remove one");
                continue;
            }
            let (first, place) = (self.attributes.len(), self.objects.len());
            let aggregate = config.aggregate.unwrap_or_default();
            self.unfold(config.members(&name, faults), faults);
            let members = first..self.attributes.len();
            if !members.is_empty() {
                self.objects.insert(place, Object { members, aggregate });
            }
        }
    }

    pub(super) fn check_aggregate(&self, faults: &mut Faults) {
        if self.reasoning.aggregate != Aggregate::Mean {
            let key = "reasoning.aggregate";
            let weighted = self.reasoning.similarity == Similarity::Weighted;
            faults.need(weighted, key, "needs `similarity = \"weighted\"`");
            let windowed = self.window.readings.is_some() || self.window.duration.is_some();
            faults.need(
                !windowed,
                key,
                "must be `mean` with a `[window]`; give an object the aggregate instead",
            );
        }
    }
}

impl AttributeConfig {
    /// An object's members, with its weight shared out among them in proportion to their own.
    fn members(self, object: &str, faults: &mut Faults) -> IndexMap<String, Self> {
        let key = format!("attributes.{object}");
        let example = "needs members, as in `attributes.current = { type = \"number\" }`";
        faults.need(
            !self.attributes.is_empty(),
            &format!("{key}.attributes"),
            example,
        );
        let compares = self.must_match
            || self.measure.is_some()
            || self.below.is_some()
            || self.above.is_some();
        let describes = self.unit.is_some()
            || self.scale.is_some()
            || self.length.is_some()
            || !self.levels.is_empty();
        let senses = self.valid.is_some() || self.quality.is_some() || !self.sentinels.is_empty();
        faults.need(
            !(compares || describes || senses),
            &key,
            "is an object, which takes only `attributes`, `weight`, `aggregate` and `was`; move the rest to its members",
        );
        let weight = |config: &Self| {
            config
                .weight
                .filter(|&w| Attribute::is_weight(w))
                .unwrap_or(1.0)
        };
        let compared = self.attributes.values().filter(|member| !member.must_match);
        let (whole, total) = (weight(&self), compared.map(weight).sum::<f64>());
        let member = |(name, mut member): (String, Self)| {
            // A weight that is at fault stays, to be reported.
            if member.weight.is_none_or(Attribute::is_weight) && !member.must_match {
                let share = whole * weight(&member);
                member.weight = Some(if share > 0.0 {
                    (share / total).max(FAINTEST)
                } else {
                    0.0
                });
            }
            member.was = member
                .was
                .or(self.was.as_ref().map(|was| format!("{was}.{name}")));
            (format!("{object}.{name}"), member)
        };
        self.attributes.into_iter().map(member).collect()
    }

    pub(super) fn attribute(&self, name: &str, config: &Config) -> Attribute {
        let mut attribute = Attribute::new(name, self.kind());
        attribute.weight = self.weight.unwrap_or(attribute.weight);
        attribute.must_match = self.must_match;
        attribute.unit.clone_from(&self.unit);
        attribute.scale = self.scale;
        attribute.length = self.length;
        // A measure that is at fault was reported when the configuration was read.
        attribute.measure = self.measure(config).ok().flatten();
        attribute
    }

    fn kind(&self) -> Kind {
        match self.r#type {
            AttributeType::Number => Kind::Number,
            AttributeType::Boolean => Kind::Boolean,
            AttributeType::Category | AttributeType::String | AttributeType::Object => {
                Kind::Category
            }
            AttributeType::Ordered => {
                Kind::Ordered(self.levels.iter().map(|level| Label::new(level)).collect())
            }
            AttributeType::Text => Kind::Text,
            AttributeType::Set => Kind::Set,
            AttributeType::Sequence => Kind::Sequence,
            AttributeType::Series => Kind::Series,
            AttributeType::Vector => Kind::Vector,
        }
    }

    /// An error is the key that is at fault, and why.
    fn measure(&self, config: &Config) -> Result<Option<Measure>, (&'static str, String)> {
        let declared = self.measure.as_ref().map(|measure| measure.measure(config));
        let mut measure = declared.transpose().map_err(|why| ("measure", why))?;
        if measure
            .as_ref()
            .is_some_and(|measure| !measure.suits(&self.kind()))
        {
            let (name, instead) = (self.r#type, self.r#type.measures());
            return Err((
                "measure",
                format!("does not suit the type `{name}`; use {instead}"),
            ));
        }
        for (key, side) in [("below", &self.below), ("above", &self.above)] {
            let Some(side) = side else { continue };
            let Measure::Number(slopes) =
                measure.get_or_insert_with(|| Measure::usual(&self.kind()))
            else {
                return Err((key, "is for measures of numbers; remove it".into()));
            };
            let curve = if key == "below" {
                &mut slopes.below
            } else {
                &mut slopes.above
            };
            *curve = side.curve().map_err(|why| (key, why))?;
        }
        if self.must_match && measure.is_some() {
            return Err((
                "must_match",
                "leaves nothing to measure; remove it or the measure".into(),
            ));
        }
        Ok(measure.or((self.r#type == AttributeType::String).then_some(Measure::LEVENSHTEIN)))
    }

    pub(super) fn check(&self, key: &str, config: &Config, faults: &mut Faults) {
        let measure = self.measure(config).unwrap_or_else(|(field, why)| {
            faults.add(&format!("{key}.{field}"), why);
            None
        });
        let measure = measure.unwrap_or_else(|| Measure::usual(&self.kind()));
        let mut need =
            |holds, field, message: &str| faults.need(holds, &format!("{key}.{field}"), message);
        let is_size = |scale: f64| scale > 0.0 && scale.is_finite();
        need(self.scale.is_none_or(is_size), "scale", "must be above 0");
        need(
            self.scale.is_none() || matches!(measure, Measure::Number(_) | Measure::Warping(_)),
            "scale",
            "is for numbers, ordered categories and series; remove it",
        );
        let has_length = matches!(self.r#type, AttributeType::Series | AttributeType::Vector);
        need(
            has_length || self.length.is_none(),
            "length",
            "is for series and vectors; remove it",
        );
        need(
            self.length
                .is_none_or(|length| (1..=limits::LIST_NUMBERS).contains(&length)),
            "length",
            &format!("must be from 1 to {}", limits::LIST_NUMBERS),
        );
        need(
            self.attributes.is_empty(),
            "attributes",
            "needs `type = \"object\"`",
        );
        need(
            self.aggregate.is_none(),
            "aggregate",
            "needs `type = \"object\"`",
        );
        if self.r#type == AttributeType::Ordered {
            let distinct: HashSet<Label> =
                self.levels.iter().map(|level| Label::new(level)).collect();
            let listed = distinct.len() >= 2 && distinct.len() == self.levels.len();
            need(
                listed,
                "levels",
                "must list two or more different levels, lowest first",
            );
        } else {
            need(
                self.levels.is_empty(),
                "levels",
                "needs `type = \"ordered\"`",
            );
        }
    }
}
