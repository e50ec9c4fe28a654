//! A case base with knowledge. Both are written in TOML, as an engineer would write them.

use std::sync::Arc;

use precedent_core::adaptation::Knowledge;
use precedent_core::measure::{Branch, Taxonomy};
use precedent_core::*;
use serde::de::DeserializeOwned;
use toml::Table;

use crate::fixture::*;

pub struct Expert(pub Pumps);

pub fn schema_with(declared: &str) -> Schema {
    let aside = |name, kind| {
        let mut attribute = Attribute::new(name, kind);
        attribute.weight = 0.0;
        attribute
    };
    let extra = vec![
        aside("fluid", Kind::Category),
        aside("motor", Kind::Category),
        aside("flow", Kind::Number),
        aside("alarms", Kind::Set),
    ];
    let fields = [
        FAULT,
        ("seal", FieldKind::Category),
        ("speed", FieldKind::Number),
        ("procedure", FieldKind::Steps),
        ("method", FieldKind::Steps),
        ("plan", FieldKind::Steps),
    ];
    let mut schema = schema(Similarity::Euclidean, extra, &fields);
    schema.reasoning.neighbours = Some(5);
    schema.knowledge = Some(Arc::new(knowledge(declared)));
    schema
}

pub fn knowledge(declared: &str) -> Knowledge {
    fn section<T: DeserializeOwned>(table: &Table, name: &str) -> Vec<(Label, T)> {
        let entries = table
            .get(name)
            .into_iter()
            .flat_map(|section| section.as_table().unwrap());
        (entries.map(|(name, entry)| (Label::new(name), entry.clone().try_into().unwrap())))
            .collect()
    }
    let table: Table = declared.parse().unwrap();
    let branch = |name: &str, children: &[&str]| Branch {
        name: name.into(),
        children: labels(children),
        similarity: None,
    };
    let seals = [
        branch("seal", &["packing", "elastomer"]),
        branch("packing", &["graphite"]),
        branch("elastomer", &["NBR", "EPDM", "FKM"]),
    ];
    Knowledge {
        guided: table.contains_key("guided"),
        rules: section(&table, "rules"),
        critics: section(&table, "critics"),
        effects: section(&table, "effects"),
        taxonomies: [("seals".into(), Arc::new(Taxonomy::new(&seals).unwrap()))].into(),
        target: table
            .get("plan")
            .map(|plan| plan.clone().try_into().unwrap()),
        pieces: section(&table, "pieces"),
        questions: section(&table, "questions"),
    }
}

pub fn labels(names: &[&str]) -> Vec<Label> {
    names.iter().copied().map(Label::new).collect()
}

impl Expert {
    /// Cases are leaks at 50 degrees unless they say otherwise, and have the first ids in order.
    pub fn new(declared: &str, cases: &[&str]) -> Self {
        let schema = schema_with(declared);
        assert_eq!(schema.knowledge.as_ref().unwrap().mistakes(&schema), []);
        let mut expert = Self(Pumps::new(schema));
        let mut rows: Vec<Row> = cases.iter().map(|case| expert.row(case)).collect();
        rows.extend(expert.0.cluster([90.0, 20.0], 3, &["wear"]));
        expert.0.import(rows);
        expert
    }

    pub fn row(&self, values: &str) -> Row {
        let (schema, mut row) = (&self.0.schema, self.0.row([50.0, 2.0], &["leak"]));
        let table: Table = format!("row = {{ {values} }}").parse().unwrap();
        for (name, given) in table["row"].as_table().unwrap() {
            let value = match given {
                toml::Value::String(text) => text.as_str().into(),
                toml::Value::Array(_) => Value::Labels(given.clone().try_into().unwrap()),
                number => Value::Number(number.clone().try_into().unwrap()),
            };
            match (name.as_str(), schema.attribute(name)) {
                ("asset", _) => row.event.asset = given.as_str().map(Into::into),
                (_, Some(attribute)) => row.event.problem.set(attribute, value),
                _ => row.solution.set(schema.field(name).unwrap(), value),
            }
        }
        row
    }

    pub fn answer(&mut self, event: &str) -> Answer {
        let event = self.row(event).event;
        self.0.base.snapshot().answer(&event, Detail::FULL)
    }

    /// One field of a solution that must be on offer.
    #[track_caller]
    pub fn offers(&mut self, event: &str, field: &str) -> String {
        let answer = self.answer(event);
        assert_eq!(answer.status, Status::Solved, "{:?}", answer.adapted);
        self.show(&answer.candidates[0].solution, field)
    }

    pub fn show(&self, solution: &Solution, field: &str) -> String {
        match solution.get(self.0.schema.field(field).unwrap()) {
            Some(Value::Labels(steps)) => join(steps.iter(), " > "),
            value => value.map(Value::to_string).unwrap_or_default(),
        }
    }

    /// The reason, once it is certain that no candidate shows a remedy either.
    #[track_caller]
    pub fn withholds(&mut self, event: &str) -> String {
        let answer = self.answer(event);
        assert_eq!(answer.status, Status::Withheld, "{:?}", answer.adapted);
        assert_eq!(
            answer.candidates[0]
                .solution
                .entries(&self.0.schema)
                .count(),
            1
        );
        assert!(answer.solution().is_none() && answer.plan().is_none());
        let mut changes = answer
            .trace()
            .iter()
            .filter_map(|step| step.change.as_ref());
        assert!(changes.all(|change| change.after.is_none()));
        answer.withheld().unwrap().into()
    }

    /// Reports that a row's remedy was tried in vain.
    pub fn fail(&mut self, row: Row, note: &str) {
        self.0.teach(Feedback {
            outcome: Some(Outcome::Failed),
            note: note.into(),
            event: row.event,
            solution: row.solution,
            ..self.0.feedback(Verdict::Confirm, [0.0; 2], &[])
        });
    }
}

pub fn actions(answer: &Answer) -> String {
    join(
        answer.trace().iter().map(|step| <&str>::from(step.action)),
        " ",
    )
}

pub fn join(items: impl Iterator<Item: ToString>, between: &str) -> String {
    items
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(between)
}
