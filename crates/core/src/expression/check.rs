//! Checking a parsed expression's names and types, which the interpreter would only do as it ran.
//!
//! The tree is rewritten on the way, so that it means what an engineer expects: whole numbers
//! take part in arithmetic as doubles, texts compare without regard to letter case, and ordered
//! categories compare by their levels.

use cel::IdedExpr;
use cel::common::ast::operators as op;
use cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, LiteralValue};

use super::input::{Input, Scope};
use super::library::{FOLD, LIBRARY};
use super::types::Type;
use super::{ExpressionError, ExpressionError::Unsupported};
use crate::{Kind, Label, Schema};

/// Each loop within another can square the size of a text.
const NESTED_LOOPS: usize = 2;

type Checked<T = Type> = Result<T, ExpressionError>;

pub(super) struct Checker<'a> {
    schema: &'a Schema,
    scope: Scope,
    pub inputs: Vec<Input>,
    /// The item and the accumulator of each loop that is open.
    locals: Vec<[(String, Type); 2]>,
}

impl<'a> Checker<'a> {
    pub fn new(schema: &'a Schema, scope: Scope) -> Self {
        Self {
            schema,
            scope,
            inputs: Vec::new(),
            locals: Vec::new(),
        }
    }

    pub fn check(&mut self, tree: &mut IdedExpr) -> Checked {
        if let Some(input) = self.input(&tree.expr)? {
            return Ok(self.bind(tree, input));
        }
        match &mut tree.expr {
            Expr::Literal(LiteralValue::Boolean(_)) => Ok(Type::Boolean),
            Expr::Literal(LiteralValue::Int(_)) => Ok(Type::Whole),
            Expr::Literal(LiteralValue::Double(_)) => Ok(Type::Number),
            Expr::Literal(LiteralValue::String(_)) => Ok(Type::Text),
            Expr::Literal(LiteralValue::Null) => Err(Unsupported(
                "nothing is null; ask whether there is a value with `has(problem.NAME)`",
            )),
            Expr::Ident(name) => Ok(self.local(name).cloned().unwrap_or(Type::Any)),
            Expr::List(list) => Ok(Type::List(Box::new(self.items(&mut list.elements)?))),
            Expr::Map(map) => {
                let mut values = Vec::new();
                for entry in &mut map.entries {
                    if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                        self.check(&mut entry.key)?;
                        values.push(&mut entry.value);
                    }
                }
                Ok(Type::Map(Box::new(self.items(values)?)))
            }
            Expr::Call(call) => self.call(call),
            Expr::Comprehension(each) => self.comprehension(each),
            _ => Err(Unsupported(
                "only numbers, texts, booleans, lists and maps can be used",
            )),
        }
    }

    fn local(&self, name: &str) -> Option<&Type> {
        let mut locals = self.locals.iter().rev().flatten();
        locals
            .find(|(known, _)| known == name)
            .map(|(_, kind)| kind)
    }

    /// The input that an expression names, if it is a name and no loop's variable.
    fn input(&self, expr: &Expr) -> Checked<Option<Input>> {
        let Some(path) = path(expr).filter(|path| self.local(path[0]).is_none()) else {
            return Ok(None);
        };
        let input = Input::named(&path, self.schema, self.scope)?;
        Ok(Some(match expr {
            Expr::Select(select) if select.test => Input::Has(Box::new(input)),
            _ => input,
        }))
    }

    fn bind(&mut self, tree: &mut IdedExpr, input: Input) -> Type {
        tree.expr = Expr::Ident(self.inputs.len().to_string());
        let kind = input.kind();
        self.inputs.push(input);
        kind
    }

    fn items<'e>(&mut self, items: impl IntoIterator<Item = &'e mut IdedExpr>) -> Checked {
        let mut items: Vec<_> = items.into_iter().collect();
        let types = self.each(&mut items)?;
        unite(&mut items, &types).ok_or(Unsupported(
            "the items of a list or a map must be of one type",
        ))
    }

    fn each(&mut self, trees: &mut [&mut IdedExpr]) -> Checked<Vec<Type>> {
        trees.iter_mut().map(|tree| self.check(tree)).collect()
    }

    fn comprehension(&mut self, each: &mut ComprehensionExpr) -> Checked {
        if matches!(each.accu_init.expr, Expr::List(_)) {
            return Err(Unsupported(
                "`map` and `filter` have no bound on their cost; use `exists` or `all`",
            ));
        }
        if self.locals.len() == NESTED_LOOPS {
            return Err(Unsupported("loops may be nested only two deep"));
        }
        let Type::List(item) = self.check(&mut each.iter_range)? else {
            return Err(Unsupported("`exists` and `all` need a list"));
        };
        let accumulator = (each.accu_var.clone(), self.check(&mut each.accu_init)?);
        self.locals
            .push([(each.iter_var.clone(), *item), accumulator]);
        self.check(&mut each.loop_cond)?;
        self.check(&mut each.loop_step)?;
        let result = self.check(&mut each.result);
        self.locals.pop();
        result
    }

    fn call(&mut self, call: &mut CallExpr) -> Checked {
        let in_math =
            |target: &mut Box<IdedExpr>| path(&target.expr).is_some_and(|p| p == ["math"]);
        if call.target.take_if(in_math).is_some() {
            call.func_name.insert_str(0, "math.");
        }
        if self.compares_levels(call)? {
            return Ok(Type::Boolean);
        }
        let (name, is_method) = (call.func_name.as_str(), call.target.is_some());
        let mut operands: Vec<&mut IdedExpr> = (call.target.as_deref_mut().into_iter())
            .chain(&mut call.args)
            .collect();
        let types = self.each(&mut operands)?;
        let all = |wanted: Type| types.iter().all(|given| given.fits(&wanted));
        let result = match (name, types.as_slice()) {
            (op::LOGICAL_AND | op::LOGICAL_OR | op::LOGICAL_NOT | op::NOT_STRICTLY_FALSE, _) => {
                all(Type::Boolean).then_some(Type::Boolean)
            }
            (op::CONDITIONAL, [Type::Boolean, branches @ ..]) => {
                unite(&mut operands[1..], branches)
            }
            (op::ADD, [Type::Text, Type::Text]) => Some(Type::Text),
            (op::ADD | op::SUBSTRACT | op::MULTIPLY | op::MODULO, [Type::Whole, Type::Whole])
            | (op::NEGATE, [Type::Whole]) => Some(Type::Whole),
            (op::MODULO, _) => return Err(Unsupported("`%` needs whole numbers; use `int(...)`")),
            (op::ADD | op::SUBSTRACT | op::MULTIPLY | op::DIVIDE | op::NEGATE, _)
            | ("math.pow" | "math.@max" | "math.@min", [_, _])
            | (
                "math.abs" | "math.ceil" | "math.floor" | "math.round" | "math.sqrt" | "math.log",
                [_],
            ) => {
                promote(&mut operands, &types);
                all(Type::Number).then_some(Type::Number)
            }
            ("math.@max" | "math.@min", [Type::List(item)]) if item.is_numeric() => {
                Some((**item).clone())
            }
            (op::EQUALS | op::NOT_EQUALS, [Type::Text, Type::Text]) => Some(fold(operands)),
            (op::EQUALS | op::NOT_EQUALS, [Type::List(a), Type::List(b)])
                if **a == Type::Text && a == b =>
            {
                Some(fold(operands))
            }
            (op::EQUALS | op::NOT_EQUALS, [a, b]) => a.fits(b).then_some(Type::Boolean),
            (order, _) if is_order(order) => all(Type::Number).then_some(Type::Boolean),
            (op::IN, [Type::Text, Type::List(item)]) if **item == Type::Text => {
                Some(fold(operands))
            }
            (op::IN, [wanted, Type::List(item)]) => wanted.fits(item).then_some(Type::Boolean),
            (op::IN, [_, Type::Map(_)]) => Some(Type::Boolean),
            (op::INDEX, [Type::List(item), Type::Whole | Type::Number] | [Type::Map(item), _]) => {
                Some((**item).clone())
            }
            ("contains" | "startsWith" | "endsWith", [Type::Text, Type::Text]) if is_method => {
                Some(fold(operands))
            }
            ("matches", [Type::Text, Type::Text]) => Some(pattern(operands[1])?),
            ("size", [Type::Text | Type::List(_) | Type::Map(_)]) => Some(Type::Whole),
            ("int", [Type::Text | Type::Whole | Type::Number]) if !is_method => Some(Type::Whole),
            ("double", [Type::Text | Type::Whole | Type::Number]) if !is_method => {
                Some(Type::Number)
            }
            ("string", [Type::Text | Type::Whole | Type::Number | Type::Boolean]) if !is_method => {
                Some(Type::Text)
            }
            _ if name.contains(['_', '@']) || LIBRARY.function(name).is_some() => None,
            _ => return Err(ExpressionError::unknown(name, "a function", [])),
        };
        result.ok_or_else(|| ExpressionError::Operands {
            operator: name.trim_matches(['_', '@']).into(),
            operands: types
                .iter()
                .map(Type::to_string)
                .collect::<Vec<_>>()
                .join(" and "),
        })
    }

    /// Turns a comparison of an ordered category with one of its levels, or with its value in the
    /// case, into one of ranks. False for any other call.
    fn compares_levels(&mut self, call: &mut CallExpr) -> Checked<bool> {
        let name = call.func_name.as_str();
        let compares = is_order(name) || [op::EQUALS, op::NOT_EQUALS].contains(&name);
        let (true, [a, b]) = (compares, call.args.as_mut_slice()) else {
            return Ok(false);
        };
        let ordered = |tree: &IdedExpr| match self.input(&tree.expr) {
            Ok(Some(Input::Attribute(side, attribute))) => match attribute.kind.clone() {
                Kind::Ordered(levels) => Some((levels, Input::Rank(side, attribute))),
                _ => None,
            },
            _ => None,
        };
        match (ordered(a), ordered(b), a, b) {
            (Some((levels, first)), Some((others, second)), a, b) if levels == others => {
                self.bind(a, first);
                self.bind(b, second);
            }
            (Some((levels, rank)), None, named, other)
            | (None, Some((levels, rank)), other, named) => {
                let Some(level) = literal(other) else {
                    return Ok(false);
                };
                let place = levels.iter().position(|known| *known == Label::new(level));
                let place =
                    place.ok_or_else(|| ExpressionError::unknown(level, "a level", &levels))?;
                other.expr = Expr::Literal(LiteralValue::Double((place as f64).into()));
                self.bind(named, rank);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

fn is_order(operator: &str) -> bool {
    [op::LESS, op::LESS_EQUALS, op::GREATER, op::GREATER_EQUALS].contains(&operator)
}

/// The type of several alternatives, of which the whole numbers become doubles if any other is one.
fn unite(trees: &mut [&mut IdedExpr], types: &[Type]) -> Option<Type> {
    if types.contains(&Type::Number) {
        promote(trees, types);
    }
    Type::common(types)
}

fn promote(trees: &mut [&mut IdedExpr], types: &[Type]) {
    let whole = trees
        .iter_mut()
        .zip(types)
        .filter(|(_, kind)| **kind == Type::Whole);
    whole.for_each(|(tree, _)| wrap(tree, "double"));
}

fn fold(compared: Vec<&mut IdedExpr>) -> Type {
    compared.into_iter().for_each(|tree| wrap(tree, FOLD));
    Type::Boolean
}

/// A pattern from an event could be as costly as its sender liked, so it must be written out.
fn pattern(tree: &IdedExpr) -> Checked {
    literal(tree).ok_or(Unsupported("`matches` needs its pattern in quotes"))?;
    let trial = Expr::Call(CallExpr {
        func_name: "matches".into(),
        target: None,
        args: vec![tree.clone(), tree.clone()],
    });
    cel::Context::with_env(LIBRARY.clone())
        .resolve(&IdedExpr { id: 0, expr: trial })
        .map(|_| Type::Boolean)
        .map_err(|_| Unsupported("the pattern of `matches` is not a regular expression"))
}

fn wrap(tree: &mut IdedExpr, function: &str) {
    tree.expr = Expr::Call(CallExpr {
        func_name: function.into(),
        target: None,
        args: vec![std::mem::take(tree)],
    });
}

fn literal(tree: &IdedExpr) -> Option<&str> {
    match &tree.expr {
        Expr::Literal(LiteralValue::String(text)) => Some(text.inner()),
        _ => None,
    }
}

/// The parts of a name such as `case.problem["Flow (m³/h)"]`.
fn path(expr: &Expr) -> Option<Vec<&str>> {
    let (outer, last) = match expr {
        Expr::Ident(name) => return Some(vec![name]),
        Expr::Select(select) => (&*select.operand, select.field.as_str()),
        Expr::Call(call) if call.func_name == op::INDEX => {
            (call.args.first()?, literal(call.args.last()?)?)
        }
        _ => return None,
    };
    let mut path = path(&outer.expr)?;
    path.push(last);
    Some(path)
}
