//! A plan as far as it could be assembled.

use strum::IntoStaticStr;

use crate::{Label, Value};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    /// Depth first. The target piece is not among them.
    pub pieces: Vec<Placed>,
    /// What must be answered to go on.
    pub questions: Vec<Question>,
    pub answered: Vec<Question>,
}

impl Plan {
    pub fn is_finished(&self) -> bool {
        self.questions.is_empty()
    }

    /// The pieces' contents in order, once there is nothing more to come.
    pub(crate) fn steps(&self) -> Option<Value> {
        let contents = self.pieces.iter().map(|piece| Label::new(&piece.content));
        self.is_finished()
            .then(|| Value::Labels(contents.collect()))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Placed {
    pub name: Label,
    pub content: String,
    pub depth: usize,
    pub via: Via,
}

/// How a piece came into a plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Via {
    Keywords,
    Outranking,
    Rules,
    Manual,
    Bond,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    pub name: Label,
    pub text: String,
    /// The piece whose successors depend on it, unless that is the target.
    pub piece: Option<Label>,
    pub options: Vec<Choice>,
    /// Whether any number of options may be chosen, and not just one.
    pub multiple: bool,
    /// The options that were chosen, and by whom.
    pub answer: Option<(Vec<Label>, Answerer)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    pub name: Label,
    /// For a piece, what it says.
    pub content: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Answerer {
    Event,
    Person,
}
