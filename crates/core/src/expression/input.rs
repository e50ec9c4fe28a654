//! The names that an expression can use, and their values.

use std::fmt;

use cel::common::types::{CelBool, CelDouble, CelList, CelString};
use cel::common::value::{CowVal, Val};

use super::ExpressionError;
use super::types::Type;
use crate::{Attribute, Case, Event, Field, FieldKind, Kind, Label, Lesson, Problem, Schema};
use crate::{Solution, Value};

/// What an expression may speak of besides the event.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scope {
    pub solution: bool,
    pub case: bool,
    pub part: bool,
    pub failures: bool,
}

impl Scope {
    pub const EVENT: Self = Self {
        solution: false,
        case: false,
        part: false,
        failures: false,
    };
    pub const PLAN: Self = Self {
        solution: true,
        ..Self::EVENT
    };
    pub const RULE: Self = Self {
        case: true,
        ..Self::PLAN
    };
    pub const PART: Self = Self {
        part: true,
        ..Self::RULE
    };
    pub const CRITIC: Self = Self {
        failures: true,
        ..Self::RULE
    };
}

/// What an expression is evaluated on.
#[derive(Clone, Copy)]
pub(crate) struct Facts<'a> {
    pub event: &'a Event,
    pub solution: Option<&'a Solution>,
    /// The case that the solution comes from.
    pub case: Option<&'a Case>,
    /// A part that is being considered as a substitute.
    pub part: Option<&'a Label>,
    /// Why this remedy failed before.
    pub failures: &'a [&'a str],
}

impl<'a> Facts<'a> {
    pub fn of(event: &'a Event) -> Self {
        Self {
            event,
            solution: None,
            case: None,
            part: None,
            failures: &[],
        }
    }

    fn problem(&self, side: Side) -> Option<&'a Problem> {
        match side {
            Side::New => Some(&self.event.problem),
            Side::Case => Some(&self.case?.problem),
        }
    }

    fn solution(&self, side: Side) -> Option<&'a Solution> {
        match side {
            Side::New => self.solution,
            Side::Case => Some(&self.case?.solution),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Side {
    New,
    Case,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Input {
    Asset(Side),
    Attribute(Side, Attribute),
    /// The place of an ordered category among its levels.
    Rank(Side, Attribute),
    Field(Side, Field),
    Has(Box<Input>),
    Part,
    Failures,
}

impl Input {
    /// The input that a path such as `case.problem.flow` names.
    pub fn named(path: &[&str], schema: &Schema, scope: Scope) -> Result<Self, ExpressionError> {
        let allowed = |in_scope: bool, input| match in_scope {
            true => Ok(input),
            false => Err(ExpressionError::OutOfScope(path.join("."))),
        };
        match path {
            ["part"] if scope.part => Ok(Self::Part),
            ["failures"] if scope.failures => Ok(Self::Failures),
            ["solution", _] => allowed(scope.solution, Self::of(Side::New, path, schema)?),
            ["case", rest @ ..] if !rest.is_empty() => {
                allowed(scope.case, Self::of(Side::Case, rest, schema)?)
            }
            _ => Self::of(Side::New, path, schema),
        }
    }

    fn of(side: Side, path: &[&str], schema: &Schema) -> Result<Self, ExpressionError> {
        match path {
            ["asset"] => Ok(Self::Asset(side)),
            ["solution", name] => Ok(Self::Field(
                side,
                ExpressionError::field(schema, name)?.clone(),
            )),
            _ => {
                // The attributes of a nested object have dots in their names.
                let path = path
                    .strip_prefix(&["problem"])
                    .filter(|rest| !rest.is_empty())
                    .unwrap_or(path);
                let attribute = ExpressionError::attribute(schema, &path.join("."))?;
                Ok(Self::Attribute(side, attribute.clone()))
            }
        }
    }

    pub fn kind(&self) -> Type {
        match self {
            Self::Attribute(_, attribute) => match attribute.kind {
                Kind::Number => Type::Number,
                Kind::Boolean => Type::Boolean,
                Kind::Category | Kind::Ordered(_) | Kind::Text => Type::Text,
                Kind::Set | Kind::Sequence => Type::List(Box::new(Type::Text)),
                Kind::Series | Kind::Vector => Type::List(Box::new(Type::Number)),
            },
            Self::Field(_, field) => match field.kind {
                FieldKind::Number => Type::Number,
                FieldKind::Category | FieldKind::Text => Type::Text,
                FieldKind::Steps => Type::List(Box::new(Type::Text)),
            },
            Self::Rank(..) => Type::Number,
            Self::Asset(_) | Self::Part => Type::Text,
            Self::Has(_) => Type::Boolean,
            Self::Failures => Type::List(Box::new(Type::Text)),
        }
    }

    /// A reading that is missing is unknown. A field that a solution leaves out is known to be
    /// absent: it is an empty text or list, or a number that is neither above nor below any other.
    pub fn read<'a>(&self, facts: &Facts<'a>) -> Option<CowVal<'a, 'a>> {
        match self {
            Self::Asset(Side::New) => Some(text(facts.event.asset.as_ref()?)),
            Self::Asset(Side::Case) => {
                let mut lessons = facts.case?.lessons().iter();
                Some(text(lessons.find_map(Lesson::asset)?))
            }
            Self::Attribute(side, attribute) => value(&facts.problem(*side)?.get(attribute)?),
            Self::Rank(side, attribute) => Some(number(facts.problem(*side)?.number(attribute)?)),
            Self::Field(side, field) => match facts.solution(*side)?.get(field) {
                Some(given) => value(given),
                None if field.kind == FieldKind::Number => Some(number(f64::NAN)),
                None if field.kind == FieldKind::Steps => Some(texts(std::iter::empty())),
                None => Some(text("")),
            },
            Self::Has(input) => {
                let has = match &**input {
                    Self::Field(side, field) => (facts.solution(*side))
                        .is_some_and(|solution| solution.get(field).is_some()),
                    other => other.read(facts).is_some(),
                };
                Some(CowVal::owned(CelBool::from(has)))
            }
            Self::Part => Some(text(facts.part?.as_str())),
            Self::Failures => Some(texts(facts.failures.iter().copied())),
        }
    }
}

fn value(value: &Value) -> Option<CowVal<'static, 'static>> {
    Some(match value {
        Value::Number(given) => number(*given),
        Value::Boolean(flag) => CowVal::owned(CelBool::from(*flag)),
        Value::Label(label) => CowVal::owned(CelString::from(label.to_string())),
        Value::Labels(labels) => list(labels.iter().map(|l| CelString::from(l.to_string()))),
        Value::Numbers(numbers) => list(numbers.iter().copied().map(CelDouble::from)),
    })
}

fn list<'a>(items: impl Iterator<Item = impl Val + 'a>) -> CowVal<'a, 'a> {
    let items = items.map(|item| Box::new(item) as Box<dyn Val + 'a>);
    CowVal::owned(CelList::from(items.collect::<Vec<_>>()))
}

fn number(number: f64) -> CowVal<'static, 'static> {
    CowVal::owned(CelDouble::from(number))
}

fn text(text: &str) -> CowVal<'_, '_> {
    CowVal::owned(CelString::from(text))
}

fn texts<'a>(texts: impl Iterator<Item = &'a str>) -> CowVal<'a, 'a> {
    list(texts.map(CelString::from))
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Case { "case." } else { "" })
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Asset(side) => write!(f, "{side}asset"),
            Self::Attribute(side, attribute) | Self::Rank(side, attribute) => {
                write!(f, "{side}{}", attribute.name)
            }
            Self::Field(side, field) => write!(f, "{side}solution.{}", field.name),
            Self::Has(input) => write!(f, "has({input})"),
            Self::Part => f.write_str("part"),
            Self::Failures => f.write_str("failures"),
        }
    }
}
