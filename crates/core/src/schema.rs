//! What problems and solutions consist of, and how they are compared.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use crate::Label;
use crate::adaptation::Knowledge;
use crate::measure::{Aggregate, Measure};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    Number,
    Boolean,
    Category,
    /// A category whose levels are listed from lowest to highest.
    Ordered(Vec<Label>),
    Text,
    /// Labels in no order.
    Set,
    /// Labels, oldest first.
    Sequence,
    /// Numbers, oldest first.
    Series,
    Vector,
}

impl Kind {
    /// Whether a problem keeps this kind among its labels rather than its numbers.
    pub fn is_label(&self) -> bool {
        !matches!(self, Self::Number | Self::Boolean)
    }

    pub fn is_list(&self) -> bool {
        matches!(
            self,
            Self::Set | Self::Sequence | Self::Series | Self::Vector
        )
    }

    /// Whether only a measure can compare it.
    pub fn is_rich(&self) -> bool {
        self.is_list() || matches!(self, Self::Text)
    }

    /// Whether the values that are stored for one kind are good for the other.
    fn can_become(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Series | Self::Vector, Self::Series | Self::Vector) => true,
            _ if self.is_list() || other.is_list() => self == other,
            _ => self == other || self.is_label() && other.is_label(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attribute {
    pub name: Label,
    pub kind: Kind,
    pub weight: f64,
    /// Only cases with the query's value are retrieved.
    pub must_match: bool,
    pub unit: Option<String>,
    /// Replaces the scale that is otherwise fitted to the cases.
    pub scale: Option<f64>,
    /// Replaces the kind's usual comparison.
    pub measure: Option<Measure>,
    /// How many numbers a series or a vector must have.
    pub length: Option<usize>,
    slot: usize,
}

impl Attribute {
    pub fn new(name: &str, kind: Kind) -> Self {
        Self {
            name: name.into(),
            kind,
            weight: 1.0,
            must_match: false,
            unit: None,
            scale: None,
            measure: None,
            length: None,
            slot: 0,
        }
    }

    /// Weights further apart would be lost to rounding.
    pub fn is_weight(weight: f64) -> bool {
        weight == 0.0 || (1e-6..=1e6).contains(&weight)
    }

    /// The stable id: a place among a problem's numbers or labels that is never given to another.
    pub fn slot(&self) -> usize {
        self.slot
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FieldKind {
    Category,
    Text,
    Number,
    /// A procedure: texts in order.
    Steps,
}

/// One part of a solution, such as a diagnosis, a remedy or a set point.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub name: Label,
    pub kind: FieldKind,
    /// How far two numbers may differ and still be the same solution.
    pub tolerance: f64,
    slot: usize,
}

impl Field {
    pub fn new(name: &str, kind: FieldKind) -> Self {
        Self {
            name: name.into(),
            kind,
            tolerance: 0.0,
            slot: 0,
        }
    }

    pub(crate) fn slot(&self) -> usize {
        self.slot
    }
}

/// Which of an asset's latest readings are summarised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WindowSpec {
    /// The most readings kept, the current one included.
    pub readings: usize,
    /// Of those, only the ones this recent are summarised.
    pub duration: Option<Duration>,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Similarity {
    /// Distance in a space fitted so that near problems share a solution.
    #[default]
    Learned,
    /// The weighted mean of each attribute's local similarity.
    Weighted,
    /// Distance over robustly standardised values.
    Euclidean,
}

/// Adjacent attributes that are the members of one nested object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Object {
    /// Their places in the schema. Never empty.
    pub members: Range<usize>,
    pub aggregate: Aggregate,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reasoning {
    pub similarity: Similarity,
    pub aggregate: Aggregate,
    /// In the order in which they begin, the outer one first.
    pub objects: Vec<Object>,
    /// How many cases vote, or `None` to choose by validation.
    pub neighbours: Option<usize>,
    /// The share of solved answers that should be right.
    pub precision: f64,
}

impl Default for Reasoning {
    fn default() -> Self {
        Self {
            similarity: Similarity::default(),
            aggregate: Aggregate::default(),
            objects: Vec::new(),
            neighbours: None,
            precision: 0.9,
        }
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SchemaError {
    #[error("a schema needs at least one attribute and one solution field")]
    Empty,
    #[error(
        "the stored cases hold `{0}` as another type; restore its type, or give the new form another name"
    )]
    Retyped(Label),
    #[error(
        "the stored cases keep windows of {stored} readings, not {declared}; restore the setting, or import the history into a new store"
    )]
    Window { stored: usize, declared: usize },
    #[error(
        "no stored case has the diagnosis `{declared}`; if `{stored}` was renamed, add `was = \"{stored}\"` to it"
    )]
    Diagnosis { stored: Label, declared: Label },
    #[error("`{old}` cannot become `{new}`, because the stored cases have both; remove `was`")]
    Rename { old: Label, new: Label },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    attributes: Vec<Attribute>,
    fields: Vec<Field>,
    pub window: Option<WindowSpec>,
    pub reasoning: Reasoning,
    /// Rules, critics and pieces.
    pub knowledge: Option<Arc<Knowledge>>,
    /// Among replicas whose configurations differ, the highest revision decides.
    pub revision: u32,
    // What was dropped keeps its slot, so that declaring it again finds the old values.
    retired_attributes: Vec<Attribute>,
    retired_fields: Vec<Field>,
}

impl Schema {
    pub fn new(attributes: Vec<Attribute>, fields: Vec<Field>) -> Result<Self, SchemaError> {
        if attributes.is_empty() || fields.is_empty() {
            return Err(SchemaError::Empty);
        }
        let mut schema = Self {
            attributes: Vec::new(),
            fields: Vec::new(),
            window: None,
            reasoning: Reasoning::default(),
            knowledge: None,
            revision: 0,
            retired_attributes: Vec::new(),
            retired_fields: Vec::new(),
        };
        schema.declare(attributes, fields)?;
        Ok(schema)
    }

    pub fn attributes(&self) -> &[Attribute] {
        &self.attributes
    }

    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        let name = Label::new(name);
        self.attributes.iter().find(|known| known.name == name)
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        let name = Label::new(name);
        self.fields.iter().find(|known| known.name == name)
    }

    pub fn unit(&self, attribute: &Label) -> Option<&str> {
        let mut with_units = self.attributes.iter().filter(|known| known.unit.is_some());
        with_units
            .find(|known| known.name == *attribute)?
            .unit
            .as_deref()
    }

    /// The field that is voted on and scored: the first category, or else the first field.
    pub fn diagnosis(&self) -> &Field {
        let category = self.fields.iter().find(|f| f.kind == FieldKind::Category);
        category.unwrap_or(&self.fields[0])
    }

    /// The fields that follow from the diagnosis.
    pub fn remedy(&self) -> impl Iterator<Item = &Field> + Clone {
        let diagnosis = self.diagnosis().slot;
        self.fields.iter().filter(move |f| f.slot != diagnosis)
    }

    /// Whether the attribute at `place` is compared by a measure, and not as a coordinate.
    pub(crate) fn is_measured(&self, place: usize) -> bool {
        let (attribute, reasoning) = (&self.attributes[place], &self.reasoning);
        let holds = |o: &Object| o.aggregate != Aggregate::Mean && o.members.contains(&place);
        attribute.weight > 0.0
            && !attribute.must_match
            && (attribute.measure.is_some()
                || attribute.kind.is_rich()
                || reasoning.aggregate != Aggregate::Mean
                || reasoning.objects.iter().any(holds))
    }

    pub(crate) fn has_measures(&self) -> bool {
        (0..self.attributes.len()).any(|place| self.is_measured(place))
    }

    pub(crate) fn set_weight(&mut self, place: usize, weight: f64) {
        self.attributes[place].weight = weight;
    }

    /// How many label slots, or else number slots, have ever been given out.
    pub fn slots(&self, labels: bool) -> usize {
        let all = self.attributes.iter().chain(&self.retired_attributes);
        all.filter(|known| known.kind.is_label() == labels).count()
    }

    /// The `declared` schema with this one's slots, so that the stored cases still fit it.
    pub fn evolve(&self, declared: &Self) -> Result<Self, SchemaError> {
        let readings = |schema: &Self| schema.window.map_or(0, |window| window.readings);
        if readings(self) != readings(declared) {
            return Err(SchemaError::Window {
                stored: readings(self),
                declared: readings(declared),
            });
        }
        let mut next = Self {
            window: declared.window,
            reasoning: declared.reasoning.clone(),
            knowledge: declared.knowledge.clone(),
            revision: declared.revision,
            ..self.clone()
        };
        next.declare(declared.attributes.clone(), declared.fields.clone())?;
        Ok(next)
    }

    /// Gives an attribute or a field another name, if it still has the old one.
    pub fn rename(&mut self, old: &Label, new: &Label) -> Result<(), SchemaError> {
        let attributes = self
            .attributes
            .iter_mut()
            .chain(&mut self.retired_attributes);
        let fields = self.fields.iter_mut().chain(&mut self.retired_fields);
        let mut names: Vec<&mut Label> = attributes
            .map(|a| &mut a.name)
            .chain(fields.map(|f| &mut f.name))
            .collect();
        let taken = names.iter().any(|name| *name == new);
        match names.iter_mut().find(|name| **name == old) {
            Some(_) if taken && old != new => {
                return Err(SchemaError::Rename {
                    old: old.clone(),
                    new: new.clone(),
                });
            }
            Some(name) => name.clone_from(new),
            None => {}
        }
        Ok(())
    }

    fn declare(
        &mut self,
        attributes: Vec<Attribute>,
        fields: Vec<Field>,
    ) -> Result<(), SchemaError> {
        self.retired_attributes.append(&mut self.attributes);
        for mut attribute in attributes {
            let is_label = attribute.kind.is_label();
            let old = take(&mut self.retired_attributes, |a| a.name == attribute.name);
            attribute.slot = match old {
                Some(old) if old.kind.can_become(&attribute.kind) => old.slot,
                Some(old) => return Err(SchemaError::Retyped(old.name)),
                None => self.slots(is_label),
            };
            self.attributes.push(attribute);
        }
        self.retired_fields.append(&mut self.fields);
        for mut field in fields {
            let is_label =
                |field: &Field| matches!(field.kind, FieldKind::Category | FieldKind::Text);
            field.slot = match take(&mut self.retired_fields, |f| f.name == field.name) {
                Some(old) if old.kind == field.kind || is_label(&old) && is_label(&field) => {
                    old.slot
                }
                Some(old) => return Err(SchemaError::Retyped(old.name)),
                None => self.fields.len() + self.retired_fields.len(),
            };
            self.fields.push(field);
        }
        Ok(())
    }
}

fn take<T>(items: &mut Vec<T>, wanted: impl Fn(&T) -> bool) -> Option<T> {
    items.iter().position(wanted).map(|at| items.remove(at))
}
