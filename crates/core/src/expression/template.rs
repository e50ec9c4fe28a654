//! Text with expressions in braces, such as `isolate {asset}`.

use super::{Expression, ExpressionError, Facts, Scope, Undecided};
use crate::{Label, Schema, Value};

#[derive(Clone, Debug)]
pub(crate) struct Template {
    /// Each expression with the text before it.
    parts: Vec<(String, Expression)>,
    end: String,
}

impl Template {
    pub fn compile(source: &str, schema: &Schema, scope: Scope) -> Result<Self, ExpressionError> {
        let (mut parts, mut rest) = (Vec::new(), source);
        while let Some((text, opened)) = rest.split_once('{') {
            let unclosed = ExpressionError::Unsupported("a `{` has no `}` to close it");
            let (expression, after) = opened.split_once('}').ok_or(unclosed)?;
            parts.push((text.into(), Expression::words(expression, schema, scope)?));
            rest = after;
        }
        let end = rest.into();
        Ok(Self { parts, end })
    }

    /// A list is written with commas.
    pub fn fill(&self, facts: &Facts) -> Result<String, Undecided> {
        let mut filled = String::new();
        for (text, expression) in &self.parts {
            filled += text;
            filled += &match expression.value(facts)? {
                Value::Labels(items) => Vec::from_iter(items.iter().map(Label::as_str)).join(", "),
                single => single.to_string(),
            };
        }
        Ok(filled + &self.end)
    }

    /// The text, or if it is one expression that gives a list, each item.
    pub fn words(&self, facts: &Facts) -> Result<Vec<Label>, Undecided> {
        if let ([(before, only)], "") = (&self.parts[..], self.end.as_str())
            && before.is_empty()
            && let Value::Labels(items) = only.value(facts)?
        {
            return Ok(items.to_vec());
        }
        Ok(vec![Label::new(&self.fill(facts)?)])
    }
}
