//! The pieces and questions, compiled: names have become places.

use std::collections::{BTreeMap, BTreeSet};

use super::{IfThen, Origin, Pairing, Piece, Prompt, Seek, Target};
use crate::adaptation::Compiler;
use crate::expression::{Condition, Expression, ExpressionError, Scope, Template};
use crate::{Field, FieldKind, Label};

/// The name of the question in which the target's successors are chosen by hand.
pub(super) const TARGET: &str = "plan";

pub(crate) struct Library {
    pub field: Field,
    pub origin: Origin,
    pub(super) when: Option<Condition>,
    pub(super) keywords: Vec<Template>,
    pub(super) criteria: Vec<(Label, Expression)>,
    pub(super) links: Links,
    pub(super) pieces: Vec<Part>,
    pub(super) questions: Vec<Enquiry>,
}

pub(super) struct Part {
    pub name: Label,
    pub content: Template,
    pub domain: Option<Label>,
    /// Whether its date lets it be sought.
    pub is_current: bool,
    pub traits: Traits,
    pub links: Links,
}

/// What pieces are paired by.
#[derive(Default)]
pub(super) struct Traits {
    pub keywords: BTreeSet<Label>,
    pub criteria: BTreeMap<Label, f64>,
}

pub(super) struct Links {
    pub bonds: Vec<usize>,
    pub search: Option<Search>,
}

pub(super) struct Search {
    pub method: Method,
    pub domain: Option<Label>,
    pub widen: bool,
}

pub(super) enum Method {
    Keywords,
    Outranking { nearest: usize },
    Rules(Vec<Inference>),
    Manual,
}

/// Questions with the answers that they must have, and what follows if they all do.
pub(super) struct Inference {
    pub premises: Vec<(usize, bool)>,
    pub conclusions: Vec<Next>,
}

#[derive(Clone, Copy)]
pub(super) enum Next {
    Piece(usize),
    Question(usize),
}

pub(super) struct Enquiry {
    pub name: Label,
    pub text: Template,
    pub answer: Option<Condition>,
    pub yes: Vec<Next>,
    pub no: Vec<Next>,
}

impl Library {
    pub fn compile(compiler: &mut Compiler) -> Option<Self> {
        let knowledge = compiler.knowledge;
        let Some(target) = &knowledge.target else {
            compiler.table = TARGET.into();
            let is_unused = knowledge.pieces.is_empty() && knowledge.questions.is_empty();
            compiler.need(
                is_unused,
                "",
                "is needed, to say how a plan of these pieces starts",
            );
            return None;
        };
        let scope = match target.from {
            Origin::Diagnosis => Scope::PLAN,
            Origin::Problem => Scope::EVENT,
        };
        let pieces = compiler.each("pieces", &knowledge.pieces, |compiler, name, piece| {
            Part::compile(compiler, name, piece, target, scope)
        });
        let questions = compiler.each(
            "questions",
            &knowledge.questions,
            |compiler, name, prompt| Enquiry::compile(compiler, name, prompt, scope),
        );

        compiler.table = TARGET.into();
        compiler.need(
            target.seek.is_some() || !target.bonds.is_empty(),
            "seek",
            "is needed, such as { by = \"keywords\" }",
        );
        let dates = target.since.zip(target.until);
        compiler.need(
            dates.is_none_or(|(since, until)| since <= until),
            "until",
            "must not be before `since`",
        );
        let keywords = (target.keywords.iter())
            .filter_map(|keyword| compiler.template("keywords", keyword, scope));
        let keywords = keywords.collect();
        let criteria = target.criteria.iter().filter_map(|(name, source)| {
            let formula = Expression::number(source, compiler.schema, scope);
            Some((
                name.clone(),
                compiler.take(&format!("criteria.{name}"), formula)?,
            ))
        });
        let has = [!target.keywords.is_empty(), !target.criteria.is_empty()];
        Some(Self {
            criteria: criteria.collect(),
            when: compiler.condition("when", target.when.as_deref(), scope),
            links: Links::compile(compiler, &target.bonds, target.seek.as_ref(), has),
            field: compiler.field("field", target.field.as_ref(), &[FieldKind::Steps])?,
            origin: target.from,
            keywords,
            pieces,
            questions,
        })
    }
}

impl Part {
    fn compile(
        compiler: &mut Compiler,
        name: &Label,
        piece: &Piece,
        target: &Target,
        scope: Scope,
    ) -> Option<Self> {
        compiler.need(
            *name != TARGET.into(),
            "",
            "has the name of the target; choose another",
        );
        compiler.need(
            piece.criteria.values().all(|value| value.is_finite()),
            "criteria",
            "must be finite numbers",
        );
        let has = [!piece.keywords.is_empty(), !piece.criteria.is_empty()];
        let is_current = |date| {
            target.since.is_none_or(|since| since <= date)
                && target.until.is_none_or(|until| date <= until)
        };
        Some(Self {
            links: Links::compile(compiler, &piece.bonds, piece.seek.as_ref(), has),
            content: compiler.template("content", &piece.content, scope)?,
            name: name.clone(),
            domain: piece.domain.clone(),
            is_current: piece.date.is_none_or(is_current),
            traits: Traits {
                keywords: piece.keywords.iter().cloned().collect(),
                criteria: piece.criteria.clone(),
            },
        })
    }
}

impl Links {
    /// `has` tells whether the caller has keywords, and whether it has criteria.
    fn compile(
        compiler: &mut Compiler,
        bonds: &[Label],
        seek: Option<&Seek>,
        has: [bool; 2],
    ) -> Self {
        let pieces = &compiler.knowledge.pieces;
        let bonds = bonds
            .iter()
            .filter_map(|name| compiler.find("bonds", name, "a piece", pieces));
        Self {
            bonds: bonds.collect(),
            search: seek.and_then(|seek| Search::compile(compiler, seek, has)),
        }
    }
}

impl Search {
    fn compile(
        compiler: &mut Compiler,
        seek: &Seek,
        [has_keywords, has_criteria]: [bool; 2],
    ) -> Option<Self> {
        let by = seek
            .by
            .ok_or("is needed: `keywords`, `outranking`, `rules` or `manual`");
        let by = compiler.take("seek.by", by)?;
        let (by_rules, has_rules) = (
            by == Pairing::Rules,
            seek.ask.is_some() || !seek.rules.is_empty(),
        );
        let nearest = seek.nearest.unwrap_or(1);
        for (holds, key, otherwise) in [
            (
                has_keywords || by != Pairing::Keywords,
                "keywords",
                "are needed to seek by them",
            ),
            (
                has_criteria || by != Pairing::Outranking,
                "criteria",
                "are needed to seek by outranking",
            ),
            (
                seek.nearest.is_none() || by == Pairing::Outranking,
                "seek.nearest",
                "is for outranking; remove it",
            ),
            (
                (1..=3).contains(&nearest),
                "seek.nearest",
                "must be 1, 2 or 3",
            ),
            (
                has_rules == by_rules,
                "seek.by",
                "must be `rules` if, and only if, there is `ask` or `rules`",
            ),
            (
                seek.domain.is_none() || !by_rules,
                "seek.domain",
                "is not for rules, which name their pieces; remove it",
            ),
            (
                seek.domain.is_some() || !seek.widen,
                "seek.widen",
                "needs a `domain` to widen from",
            ),
        ] {
            compiler.need(holds, key, otherwise);
        }
        if let Some(domain) = &seek.domain {
            let known =
                (compiler.knowledge.pieces.iter()).filter_map(|(_, piece)| piece.domain.as_ref());
            if !known.clone().any(|known| known == domain) {
                compiler.note(
                    "seek.domain",
                    ExpressionError::unknown(domain.as_str(), "the domain of any piece", known),
                );
            }
        }
        let method = match by {
            Pairing::Keywords => Method::Keywords,
            Pairing::Outranking => Method::Outranking { nearest },
            Pairing::Manual => Method::Manual,
            Pairing::Rules => {
                let tree = seek.ask.as_ref().map(|first| Inference {
                    premises: Vec::new(),
                    conclusions: Vec::from_iter(
                        question(compiler, "seek.ask", first).map(Next::Question),
                    ),
                });
                let rules = seek
                    .rules
                    .iter()
                    .map(|rule| Inference::compile(compiler, rule));
                Method::Rules(tree.into_iter().chain(rules).collect())
            }
        };
        Some(Self {
            method,
            domain: seek.domain.clone(),
            widen: seek.widen,
        })
    }
}

impl Inference {
    fn compile(compiler: &mut Compiler, rule: &IfThen) -> Self {
        const KEY: &str = "seek.rules";
        compiler.need(
            !rule.then.is_empty(),
            KEY,
            "has a rule without `then`; name its pieces",
        );
        let premises = (rule.r#if.iter().map(|name| (name, true)))
            .chain(rule.unless.iter().map(|name| (name, false)));
        let premises =
            premises.filter_map(|(name, wanted)| Some((question(compiler, KEY, name)?, wanted)));
        Self {
            premises: premises.collect(),
            conclusions: successors(compiler, KEY, &rule.then),
        }
    }
}

impl Enquiry {
    fn compile(
        compiler: &mut Compiler,
        name: &Label,
        prompt: &Prompt,
        scope: Scope,
    ) -> Option<Self> {
        let is_taken = compiler
            .knowledge
            .pieces
            .iter()
            .any(|(piece, _)| piece == name);
        compiler.need(
            !is_taken && *name != TARGET.into(),
            "",
            "has the name of a piece or of the target; choose another",
        );
        Some(Self {
            name: name.clone(),
            answer: compiler.condition("answer", prompt.answer.as_deref(), scope),
            yes: successors(compiler, "yes", &prompt.yes),
            no: successors(compiler, "no", &prompt.no),
            text: compiler.template("text", &prompt.text, scope)?,
        })
    }
}

fn question(compiler: &mut Compiler, key: &str, name: &Label) -> Option<usize> {
    compiler.find(key, name, "a question", &compiler.knowledge.questions)
}

fn successors(compiler: &mut Compiler, key: &str, names: &[Label]) -> Vec<Next> {
    let knowledge = compiler.knowledge;
    let next = |name: &Label| match knowledge
        .questions
        .iter()
        .position(|(known, _)| known == name)
    {
        Some(place) => Some(Next::Question(place)),
        None => {
            (compiler.find(key, name, "a piece or a question", &knowledge.pieces)).map(Next::Piece)
        }
    };
    names.iter().filter_map(next).collect()
}
