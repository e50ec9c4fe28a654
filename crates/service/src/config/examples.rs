//! Example problems with the answers that they should get. They need no store and no broker.

use std::collections::HashMap;
use std::collections::hash_map::Entry as Slot;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use jiff::Timestamp;
use precedent_core::plan::{Plan, Reply};
use precedent_core::{
    CaseBase, Detail, Entry, Event, Import, Label, Snapshot, Solution, Status, Value, learn,
};
use precedent_formats::{Decoder, FileError, Want, protobuf, read_rows};
use precedent_proto as pb;
use serde::Deserialize;

use super::{Config, Fault, Faults};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Example {
    /// A file of cases to answer from.
    history: Option<PathBuf>,
    asset: String,
    problem: IndexMap<String, Given>,
    /// To the questions of the plan.
    answers: IndexMap<String, Given>,

    status: Option<Status>,
    /// Fields that are left out may have any value.
    solution: IndexMap<String, Given>,
    /// The rules and critics in the trace, the pieces of the plan, and its open questions.
    rules: Option<Vec<Label>>,
    pieces: Option<Vec<Label>>,
    questions: Option<Vec<Label>>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(
    untagged,
    expecting = "expected a number, a text, a boolean, or a list of texts or numbers"
)]
enum Given {
    Boolean(bool),
    Number(f64),
    Text(Label),
    Texts(Vec<Label>),
    Numbers(Vec<f64>),
}

/// What an example was given.
struct Outcome {
    status: Status,
    withheld: Option<String>,
    solution: Solution,
    rules: Vec<Label>,
    plan: Plan,
}

impl Config {
    /// Answers each example as the service would, had it imported the example's history.
    pub fn run_examples(&self) -> Result<(), Faults> {
        let mut faults = Faults::default();
        // A configuration that has been parsed has a schema.
        let Ok(schema) = self.schema() else {
            return Ok(());
        };
        let decoder = Decoder::new(Arc::new(schema), &self.input);
        let mut bases = HashMap::new();
        for (name, example) in &self.examples {
            let base = match bases.entry(&example.history) {
                Slot::Occupied(known) => known.into_mut(),
                Slot::Vacant(new) => {
                    let path = example.history.as_ref().map(|file| self.folder.join(file));
                    new.insert(case_base(&decoder, path.as_deref()))
                }
            };
            let found = match base {
                Ok(snapshot) => example
                    .run(snapshot, &decoder)
                    .unwrap_or_else(|one| vec![one]),
                Err(error) => vec![fault("history", error)],
            };
            for Fault { key, message } in found {
                faults.add(&format!("examples.{name}.{key}"), message);
            }
        }
        if faults.0.is_empty() {
            Ok(())
        } else {
            Err(faults)
        }
    }
}

fn case_base(decoder: &Decoder, history: Option<&Path>) -> Result<Snapshot, FileError> {
    let mut base = CaseBase::new(decoder.schema().clone());
    if let Some(path) = history {
        let rows = read_rows(decoder, File::open(path)?, None, Want::Cases)?;
        let rows = rows
            .map(|row| row.map(|(_, row)| row))
            .collect::<Result<_, _>>()?;
        let import = Import {
            id: 0,
            source: String::new(),
            by: String::new(),
            at: Timestamp::UNIX_EPOCH,
        };
        // Nothing else writes to this case base, so nothing is refused.
        for entry in import.entries(decoder.schema(), rows) {
            _ = base.apply(entry);
        }
        if let Some(model) = learn::learn(&base.snapshot()).map(Arc::new) {
            let based_on = base.position();
            _ = base.apply(Entry::Model { based_on, model });
        }
    }
    Ok(base.snapshot())
}

impl Example {
    /// Each expectation that is not met, or what kept the example from being run.
    fn run(&self, snapshot: &Snapshot, decoder: &Decoder) -> Result<Vec<Fault>, Fault> {
        let lists = [&self.rules, &self.pieces, &self.questions];
        if self.status.is_none()
            && self.solution.is_empty()
            && lists.iter().all(|list| list.is_none())
        {
            return Err(fault(
                "solution",
                "is needed, or `status`, `rules`, `pieces` or `questions`",
            ));
        }
        let schema = snapshot.schema();
        let wanted = protobuf::solution(schema, Some(&protobuf::object(values(&self.solution))));
        let wanted = wanted.map_err(|error| fault("solution", error))?;
        let outcome = self.outcome(snapshot, &self.event(decoder)?)?;

        let mut faults = Vec::new();
        let status = self
            .status
            .or((!wanted.is_empty()).then_some(Status::Solved));
        if let Some(status) = status.filter(|&status| status != outcome.status) {
            let why = outcome
                .withheld
                .map(|why| format!(" ({why})"))
                .unwrap_or_default();
            let [wanted, found] = [status, outcome.status].map(<&str>::from);
            return Err(fault(
                "status",
                format!("expected {wanted}, but it is {found}{why}"),
            ));
        }
        for (field, value) in wanted.entries(schema) {
            if !wanted.agrees_on(&outcome.solution, field) {
                let found = outcome
                    .solution
                    .get(field)
                    .map_or("absent".into(), Value::to_string);
                let message = format!("expected {value}, but it is {found}");
                faults.push(fault(&format!("solution.{}", field.name), message));
            }
        }
        let pieces = outcome.plan.pieces.into_iter().map(|piece| piece.name);
        let questions = outcome.plan.questions.into_iter().map(|open| open.name);
        let found = [
            ("rules", outcome.rules),
            ("pieces", pieces.collect()),
            ("questions", questions.collect()),
        ];
        for ((key, found), wanted) in found.into_iter().zip(lists) {
            if let Some(wanted) = wanted.as_ref().filter(|wanted| **wanted != found) {
                faults.push(fault(
                    key,
                    format!("expected {wanted:?}, but they are {found:?}"),
                ));
            }
        }
        Ok(faults)
    }

    /// A value that the service would pass over is a slip here.
    fn event(&self, decoder: &Decoder) -> Result<Event, Fault> {
        if let Some(name) = self
            .problem
            .keys()
            .find(|name| decoder.schema().attribute(name).is_none())
        {
            return Err(fault(&format!("problem.{name}"), "is not an attribute"));
        }
        let message = pb::Event {
            asset: self.asset.clone(),
            problem: Some(protobuf::object(values(&self.problem))),
            ..pb::Event::default()
        };
        let event =
            protobuf::whole_event(decoder, &message).map_err(|error| fault("problem", error))?;
        match event.gaps.first() {
            Some(gap) => {
                let why = format!("cannot be used: {}", <&str>::from(gap.reason));
                Err(fault(&format!("problem.{}", gap.attribute), why))
            }
            None => Ok(event),
        }
    }

    fn outcome(&self, snapshot: &Snapshot, event: &Event) -> Result<Outcome, Fault> {
        let answer = snapshot.answer(event, Detail::NONE);
        let (mut proposed, mut plan) = (
            answer.proposed(0),
            answer.plan().cloned().unwrap_or_default(),
        );
        if !self.answers.is_empty() {
            let reply = |(question, given): (&String, Value)| Reply {
                question: Label::new(question),
                choices: match given {
                    Value::Labels(choices) => choices.to_vec(),
                    single => vec![Label::new(&single.to_string())],
                },
            };
            let replies: Vec<Reply> = values(&self.answers).map(reply).collect();
            let composed = snapshot.compose(event, proposed, &replies, &[]);
            (proposed, plan) = composed.map_err(|error| fault("answers", error))?;
        }
        let mut rules: Vec<Label> = answer
            .trace()
            .iter()
            .filter_map(|step| step.rule.clone())
            .collect();
        rules.dedup();
        Ok(Outcome {
            status: answer.status,
            withheld: answer.withheld().map(Into::into),
            solution: proposed.solution.unwrap_or_default(),
            rules,
            plan,
        })
    }
}

fn values(table: &IndexMap<String, Given>) -> impl Iterator<Item = (&String, Value)> {
    table.iter().map(|(name, given)| {
        let value = match given.clone() {
            Given::Boolean(flag) => Value::Boolean(flag),
            Given::Number(number) => Value::Number(number),
            Given::Text(text) => Value::Label(text),
            Given::Texts(texts) => Value::Labels(texts.into()),
            Given::Numbers(numbers) => Value::Numbers(numbers.into()),
        };
        (name, value)
    })
}

fn fault(key: &str, message: impl ToString) -> Fault {
    Fault {
        key: key.into(),
        message: message.to_string(),
    }
}
