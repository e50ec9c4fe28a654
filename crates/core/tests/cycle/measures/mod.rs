//! Local measures and aggregates: by themselves, and in every step of the cycle.

mod catalogue;
mod cycle;
mod exact;
mod options;
mod properties;
mod values;

use precedent_core::measure::{Branch, Measure, Taxonomy};
use precedent_core::*;

use crate::fixture::Pumps;

fn labels(items: &str) -> Vec<Label> {
    items.split_whitespace().map(Label::new).collect()
}

fn sequence(items: &str) -> Value {
    Value::Labels(labels(items).into())
}

fn set(items: &str) -> Value {
    Value::set(labels(items))
}

fn numbers(numbers: &[f64]) -> Value {
    Value::Numbers(numbers.into())
}

fn branch(name: &str, children: &str, similarity: Option<f64>) -> Branch {
    Branch {
        name: name.into(),
        children: labels(children),
        similarity,
    }
}

fn parts() -> std::sync::Arc<Taxonomy> {
    let branches = [
        branch("part", "rotating hydraulic frame", None),
        branch("rotating", "bearing shaft", Some(0.3)),
        branch("bearing", "ball roller", Some(0.7)),
        branch("hydraulic", "valve seal", None),
    ];
    Taxonomy::new(&branches).unwrap().into()
}

fn measured(name: &str, kind: Kind, measure: Measure) -> Attribute {
    let mut attribute = Attribute::new(name, kind);
    attribute.measure = Some(measure);
    attribute
}

/// With these attributes and no others.
fn schema_of(similarity: Similarity, attributes: Vec<Attribute>) -> Schema {
    let mut schema =
        Schema::new(attributes, vec![Field::new("fault", FieldKind::Category)]).unwrap();
    schema.reasoning.similarity = similarity;
    schema
}

fn row(pumps: &Pumps, values: impl IntoIterator<Item = Value>, fault: &str) -> Row {
    Row::new(pumps.problem(values).into(), pumps.solution([fault]))
}
