//! The record of how a solution came about.

use strum::IntoStaticStr;

use crate::plan::Plan;
use crate::{CaseId, Label, Value};

/// What rules, critics and pieces made of an answer.
#[derive(Clone, Debug, Default)]
pub struct Adapted {
    /// Everything that was tried on the way to the top candidate, in order.
    pub trace: Vec<Step>,
    /// Why no solution is offered, although the cases had one.
    pub withheld: Option<String>,
    pub plan: Option<Plan>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Action {
    /// A case's remedy is taken as the starting point. What came before was given up.
    Copy,
    Reinstantiate,
    Adjust,
    Substitute,
    Add,
    Delete,
    Replace,
    Reorder,
    Replay,
    /// A rule that was learned from pairs of cases.
    Learned,
    /// A critic finds fault with the solution.
    Object,
    /// A parameter is moved by the table of causes and effects.
    Repair,
    /// A rule, a critic or the plan could not be carried out.
    Fail,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub action: Action,
    /// The rule or critic.
    pub rule: Option<Label>,
    /// The case that a value comes from.
    pub case: Option<CaseId>,
    pub change: Option<Change>,
    pub note: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub field: Label,
    pub before: Option<Value>,
    pub after: Option<Value>,
}
