//! Compiling knowledge for a schema, and finding every mistake in it on the way.

use std::fmt::Display;

use super::Knowledge;
use super::critic::{Check, Lever};
use super::rule::Operator;
use crate::expression::{Condition, ExpressionError, Scope, Template};
use crate::plan::Library;
use crate::{Field, FieldKind, Label, Schema, limits};

/// A key of the configuration, what is wrong with it, and what to do.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{key}: {message}")]
pub struct Mistake {
    pub key: String,
    pub message: String,
}

pub(crate) struct Rulebook {
    pub(super) guided: bool,
    pub(super) rules: Vec<Operator>,
    pub(super) critics: Vec<Check>,
    pub library: Option<Library>,
}

impl Rulebook {
    /// The error is never empty.
    pub fn compile(knowledge: &Knowledge, schema: &Schema) -> Result<Self, Vec<Mistake>> {
        let mut compiler = Compiler {
            schema,
            knowledge,
            table: String::new(),
            mistakes: Vec::new(),
        };
        let levers = compiler.each("effects", &knowledge.effects, Lever::compile);
        let rulebook = Self {
            guided: knowledge.guided,
            rules: compiler.each("rules", &knowledge.rules, Operator::compile),
            critics: compiler.each("critics", &knowledge.critics, |compiler, name, critic| {
                Check::compile(compiler, name, critic, &levers)
            }),
            library: Library::compile(&mut compiler),
        };
        match compiler.mistakes.is_empty() {
            true => Ok(rulebook),
            false => Err(compiler.mistakes),
        }
    }
}

/// Whatever returns `None` here has noted a mistake, so what is compiled without it is never used.
pub(crate) struct Compiler<'a> {
    pub schema: &'a Schema,
    pub knowledge: &'a Knowledge,
    /// The table that keys are in, such as `rules.derate`.
    pub table: String,
    mistakes: Vec<Mistake>,
}

impl Compiler<'_> {
    pub fn each<D, T>(
        &mut self,
        section: &str,
        declared: &[(Label, D)],
        compile: impl Fn(&mut Self, &Label, &D) -> Option<T>,
    ) -> Vec<T> {
        self.table = section.into();
        if declared.len() > limits::RULES {
            self.note("", format!("has more than {} entries", limits::RULES));
            return Vec::new();
        }
        let mut compiled = Vec::new();
        for (place, (name, entry)) in declared.iter().enumerate() {
            self.table = format!("{section}.{name}");
            let is_first = position(declared, name) == Some(place);
            self.need(
                is_first,
                "",
                "is declared twice, if letter case is ignored; remove one",
            );
            compiled.extend(compile(self, name, entry));
        }
        compiled
    }

    /// Notes a mistake in a key of the current table, or with `""` in the table itself.
    pub fn note(&mut self, key: &str, message: impl Display) {
        let dot = if key.is_empty() { "" } else { "." };
        self.mistakes.push(Mistake {
            key: format!("{}{dot}{key}", self.table),
            message: message.to_string(),
        });
    }

    pub fn need(&mut self, holds: bool, key: &str, otherwise: impl Display) {
        if !holds {
            self.note(key, otherwise);
        }
    }

    pub fn take<T>(&mut self, key: &str, result: Result<T, impl Display>) -> Option<T> {
        result.map_err(|error| self.note(key, error)).ok()
    }

    pub fn condition(
        &mut self,
        key: &str,
        source: Option<&str>,
        scope: Scope,
    ) -> Option<Condition> {
        self.take(key, Condition::within(source?, self.schema, scope))
    }

    pub fn template(&mut self, key: &str, source: &str, scope: Scope) -> Option<Template> {
        self.need(!source.trim().is_empty(), key, "needs some text");
        self.take(key, Template::compile(source, self.schema, scope))
    }

    /// The place of a name among those `declared`, which are each `what`.
    pub fn find<D>(
        &mut self,
        key: &str,
        name: &Label,
        what: &'static str,
        declared: &[(Label, D)],
    ) -> Option<usize> {
        let known = declared.iter().map(|(known, _)| known);
        let unknown = || ExpressionError::unknown(name.as_str(), what, known);
        self.take(key, position(declared, name).ok_or_else(unknown))
    }

    /// A field of the solution that is of one of these kinds.
    pub fn field(&mut self, key: &str, name: Option<&Label>, kinds: &[FieldKind]) -> Option<Field> {
        let name = self.take(key, name.ok_or("is needed; name a field of the solution"))?;
        let field = self.take(key, ExpressionError::field(self.schema, name.as_str()))?;
        let wanted: Vec<String> = kinds.iter().map(|kind| format!("`{kind}`")).collect();
        let other = format!("needs a field of type {}", wanted.join(" or "));
        self.take(
            key,
            kinds
                .contains(&field.kind)
                .then(|| field.clone())
                .ok_or(other),
        )
    }
}

fn position<D>(declared: &[(Label, D)], name: &Label) -> Option<usize> {
    declared.iter().position(|(known, _)| known == name)
}
