//! Expressions in CEL, the Common Expression Language, about an event and its solution.
//!
//! An expression is compiled for one schema. Its names are bound to slots then, so it must be
//! given that schema's problems, and compiled again when the schema changes.

mod check;
mod input;
mod library;
mod template;
mod types;

use std::thread;

use cel::common::value::CowVal;
use cel::context::VariableResolver;
use cel::{Context, ExecutionError, IdedExpr};

use self::check::Checker;
pub(crate) use self::input::{Facts, Scope};
use self::input::{Input, Side};
use self::library::LIBRARY;
pub(crate) use self::template::Template;
use self::types::Type;
use crate::{Attribute, Event, Field, Label, Schema, Value, limits};

/// The generated parser takes far more stack for each level of nesting than threads have to spare.
const PARSER_STACK: usize = 16 << 20;

/// Why an expression cannot be compiled, and what to write instead.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ExpressionError {
    #[error("is longer than {} bytes; split it", limits::EXPRESSION_BYTES)]
    TooLong,
    #[error("is not valid CEL at column {column}: {cause}")]
    Syntax { column: isize, cause: String },
    #[error("`{name}` is not {what}{}", .nearest.as_ref().map_or(String::new(), |name| format!("; did you mean `{name}`?")))]
    Unknown {
        name: String,
        what: &'static str,
        nearest: Option<String>,
    },
    #[error("`{0}` has no meaning in this place")]
    OutOfScope(String),
    #[error("`{operator}` cannot be applied to {operands}")]
    Operands { operator: String, operands: String },
    #[error("gives {found} where {wanted} is needed")]
    Result { found: String, wanted: String },
    #[error("{0}")]
    Unsupported(&'static str),
}

impl ExpressionError {
    pub(crate) fn attribute<'a>(schema: &'a Schema, name: &str) -> Result<&'a Attribute, Self> {
        let names = schema.attributes().iter().map(|attribute| &attribute.name);
        (schema.attribute(name)).ok_or_else(|| Self::unknown(name, "an attribute", names))
    }

    pub(crate) fn field<'a>(schema: &'a Schema, name: &str) -> Result<&'a Field, Self> {
        let names = schema.fields().iter().map(|field| &field.name);
        (schema.field(name)).ok_or_else(|| Self::unknown(name, "a field of the solution", names))
    }

    /// Suggests the one of the `known` names that is nearly the same, if any is.
    pub(crate) fn unknown<'a>(
        name: &str,
        what: &'static str,
        known: impl IntoIterator<Item = &'a Label>,
    ) -> Self {
        let likeness = |known: &'a Label| (strsim::jaro_winkler(name, known.as_str()), known);
        let nearest = (known.into_iter().map(likeness))
            .filter(|(likeness, _)| *likeness > 0.8)
            .max_by(|a, b| a.0.total_cmp(&b.0));
        Self::Unknown {
            name: name.into(),
            what,
            nearest: nearest.map(|(_, known)| known.to_string()),
        }
    }
}

/// Why an expression has no value for one event.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Undecided {
    /// The result depends on a reading that was not sent.
    #[error("`{0}` is missing")]
    Missing(String),
    #[error("{0}")]
    Failed(String),
}

/// An expression that is true or false.
#[derive(Clone, Debug)]
pub struct Condition(Expression);

impl Condition {
    /// Compiles a condition on the attributes and the asset of an event.
    pub fn compile(source: &str, schema: &Schema) -> Result<Self, ExpressionError> {
        Self::within(source, schema, Scope::EVENT)
    }

    pub fn holds(&self, event: &Event) -> Result<bool, Undecided> {
        self.holds_of(&Facts::of(event))
    }

    pub(crate) fn within(
        source: &str,
        schema: &Schema,
        scope: Scope,
    ) -> Result<Self, ExpressionError> {
        Expression::compile(source, schema, scope, &Type::Boolean).map(Self)
    }

    pub(crate) fn holds_of(&self, facts: &Facts) -> Result<bool, Undecided> {
        match self.0.value(facts)? {
            Value::Boolean(holds) => Ok(holds),
            other => Err(Undecided::Failed(format!("`{other}` is not true or false"))),
        }
    }

    /// Whether it uses the value of this field of the solution.
    pub(crate) fn reads(&self, field: &Field) -> bool {
        self.0.reads(Side::New, field)
    }

    pub(crate) fn reads_failures(&self) -> bool {
        self.0.inputs.contains(&Input::Failures)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Expression {
    /// Each name in it is replaced by the place of an input, such as `0`, which CEL cannot spell.
    tree: IdedExpr,
    inputs: Vec<Input>,
}

impl Expression {
    pub fn number(source: &str, schema: &Schema, scope: Scope) -> Result<Self, ExpressionError> {
        Self::compile(source, schema, scope, &Type::Number)
    }

    pub fn text(source: &str, schema: &Schema, scope: Scope) -> Result<Self, ExpressionError> {
        Self::compile(source, schema, scope, &Type::Text)
    }

    /// A number, a text or a boolean.
    pub fn scalar(source: &str, schema: &Schema, scope: Scope) -> Result<Self, ExpressionError> {
        Self::compile(source, schema, scope, &Type::Any)
    }

    /// A single value, or a list of texts.
    pub fn words(source: &str, schema: &Schema, scope: Scope) -> Result<Self, ExpressionError> {
        let list = Type::List(Box::new(Type::Text));
        Self::compile(source, schema, scope, &list).or_else(|_| Self::scalar(source, schema, scope))
    }

    fn compile(
        source: &str,
        schema: &Schema,
        scope: Scope,
        wanted: &Type,
    ) -> Result<Self, ExpressionError> {
        if source.len() > limits::EXPRESSION_BYTES {
            return Err(ExpressionError::TooLong);
        }
        let mut tree = parse(source)?;
        let mut checker = Checker::new(schema, scope);
        let found = checker.check(&mut tree)?;
        if !found.fits(wanted)
            || *wanted == Type::Any && matches!(found, Type::List(_) | Type::Map(_))
        {
            return Err(ExpressionError::Result {
                found: found.to_string(),
                wanted: wanted.to_string(),
            });
        }
        let inputs = checker.inputs;
        Ok(Self { tree, inputs })
    }

    /// Whether it uses the value of this field, as adapted so far or as the case has it.
    pub fn builds_on(&self, field: &Field) -> bool {
        self.reads(Side::New, field) || self.reads(Side::Case, field)
    }

    fn reads(&self, side: Side, field: &Field) -> bool {
        let is_field =
            |input: &Input| matches!(input, Input::Field(of, own) if *of == side && own == field);
        self.inputs.iter().any(is_field)
    }

    pub fn value(&self, facts: &Facts) -> Result<Value, Undecided> {
        let bound = Bound(&self.inputs, facts);
        let mut context = Context::with_env(LIBRARY.clone());
        context.set_variable_resolver(&bound);
        match context.resolve(&self.tree) {
            Ok(cel::Value::Bool(flag)) => Ok(flag.into()),
            Ok(cel::Value::String(text)) => Ok(text.as_str().into()),
            Ok(cel::Value::Int(whole)) => Ok((whole as f64).into()),
            Ok(cel::Value::Float(number)) if number.is_finite() => Ok(number.into()),
            Ok(cel::Value::Float(_)) => Err(Undecided::Failed("the result is not finite".into())),
            Ok(cel::Value::List(items)) => Ok(Value::Labels(
                (items.iter())
                    .filter_map(|item| match item {
                        cel::Value::String(text) => Some(Label::new(text)),
                        _ => None,
                    })
                    .collect(),
            )),
            Ok(other) => Err(Undecided::Failed(format!(
                "the result is a {}",
                other.type_of()
            ))),
            Err(ExecutionError::UndeclaredReference(name)) => Err(Undecided::Missing(
                (bound.input(&name)).map_or_else(|| name.to_string(), Input::to_string),
            )),
            Err(error) => Err(Undecided::Failed(error.to_string())),
        }
    }
}

fn parse(source: &str) -> Result<IdedExpr, ExpressionError> {
    let parse = || {
        let parser = LIBRARY
            .parser()
            .max_recursion_depth(limits::EXPRESSION_DEPTH);
        parser.parse(source).map_err(|errors| {
            let first = errors.errors.into_iter().next();
            let (column, cause) = first.map(|e| (e.pos.1, e.msg)).unwrap_or_default();
            ExpressionError::Syntax { column, cause }
        })
    };
    let parsed = thread::scope(|scope| {
        let parser = thread::Builder::new().stack_size(PARSER_STACK);
        parser.spawn_scoped(scope, parse).ok()?.join().ok()
    });
    parsed.unwrap_or(Err(ExpressionError::Unsupported(
        "the parser could not be run on it",
    )))
}

/// Reads an input only when the evaluation comes to it.
struct Bound<'a>(&'a [Input], &'a Facts<'a>);

impl Bound<'_> {
    fn input(&self, name: &str) -> Option<&Input> {
        self.0.get(name.parse::<usize>().ok()?)
    }
}

impl VariableResolver for Bound<'_> {
    fn resolve<'b>(&'b self, name: &str) -> Option<CowVal<'b, 'b>> {
        self.input(name)?.read(self.1)
    }
}
