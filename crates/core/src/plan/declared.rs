//! Pieces and questions as they are declared and stored.

use std::collections::BTreeMap;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::Label;

/// The piece that every plan starts from. It is made from the event, and is not shown.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Target {
    /// The field of the solution that a finished plan fills.
    pub field: Option<Label>,
    pub from: Origin,
    pub when: Option<String>,
    /// Templates.
    pub keywords: Vec<String>,
    /// Expressions.
    pub criteria: BTreeMap<Label, String>,
    pub bonds: Vec<Label>,
    pub seek: Option<Seek>,
    /// Only pieces of these dates, and those without one, are sought.
    pub since: Option<Date>,
    pub until: Option<Date>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// Only a solved proposal has a plan, which may depend on its solution.
    #[default]
    Diagnosis,
    /// The plan depends on the event alone, and so needs no case.
    Problem,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Piece {
    /// A template.
    pub content: String,
    pub domain: Option<Label>,
    pub date: Option<Date>,
    pub keywords: Vec<Label>,
    pub criteria: BTreeMap<Label, f64>,
    /// Pieces that must come with this one.
    pub bonds: Vec<Label>,
    /// A leaf seeks nothing.
    pub seek: Option<Seek>,
}

/// How a piece finds its successors.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Seek {
    pub by: Option<Pairing>,
    /// Without one, all are searched.
    pub domain: Option<Label>,
    /// Whether to search all domains if none fits in this one.
    pub widen: bool,
    /// For outranking, how many of the nearest scores are taken.
    pub nearest: Option<usize>,
    /// For rules, the first question of a tree.
    pub ask: Option<Label>,
    pub rules: Vec<IfThen>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pairing {
    Keywords,
    Outranking,
    Rules,
    Manual,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct IfThen {
    /// Questions whose answer must be yes, and those whose answer must be no.
    pub r#if: Vec<Label>,
    pub unless: Vec<Label>,
    pub then: Vec<Label>,
}

/// A yes-or-no question.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Prompt {
    /// A template.
    pub text: String,
    /// A condition by which the event answers it, if it has the readings.
    pub answer: Option<String>,
    /// In a tree, the pieces and further questions that each answer leads to.
    pub yes: Vec<Label>,
    pub no: Vec<Label>,
}
