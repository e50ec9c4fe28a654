use std::sync::Arc;

use jiff::Timestamp;
use precedent_core::*;
use proptest::test_runner::{Config, RngSeed};

/// A case base of pumps, with `temperature` and `vibration` first in every schema.
pub struct Pumps {
    pub base: CaseBase,
    pub schema: Arc<Schema>,
}

pub fn schema(
    similarity: Similarity,
    extra: Vec<Attribute>,
    fields: &[(&str, FieldKind)],
) -> Schema {
    let numbers = ["temperature", "vibration"].map(|name| Attribute::new(name, Kind::Number));
    let fields = fields.iter().map(|&(name, kind)| Field::new(name, kind));
    let mut schema = Schema::new([numbers.to_vec(), extra].concat(), fields.collect()).unwrap();
    schema.reasoning.similarity = similarity;
    schema
}

pub fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

pub const FAULT: (&str, FieldKind) = ("fault", FieldKind::Category);
pub const REMEDY: (&str, FieldKind) = ("remedy", FieldKind::Text);
pub const EVERY_SIMILARITY: [Similarity; 3] = [
    Similarity::Euclidean,
    Similarity::Weighted,
    Similarity::Learned,
];

impl Pumps {
    pub fn new(schema: Schema) -> Self {
        let schema = Arc::new(schema);
        Self {
            base: CaseBase::new(schema.clone()),
            schema,
        }
    }

    pub fn plain(fields: &[(&str, FieldKind)]) -> Self {
        Self::new(schema(Similarity::Euclidean, vec![], fields))
    }

    /// Values in the schema's order. NaN and "" are gaps.
    pub fn problem<V: Into<Value>>(&self, values: impl IntoIterator<Item = V>) -> Problem {
        let mut problem = Problem::new(&self.schema);
        for (attribute, value) in self.schema.attributes().iter().zip(values) {
            let value = value.into();
            if value != "".into() {
                problem.set(attribute, value);
            }
        }
        problem
    }

    pub fn solution<V: Into<Value>>(&self, values: impl IntoIterator<Item = V>) -> Solution {
        let fields = self.schema.fields().iter().zip(values);
        fields.fold(Solution::default(), |all, (field, value)| {
            all.with(field, value)
        })
    }

    pub fn row(&self, at: [f64; 2], solution: &[&str]) -> Row {
        Row::new(
            self.problem(at).into(),
            self.solution(solution.iter().copied()),
        )
    }

    /// A square of `side` by `side` cases, one unit apart.
    pub fn cluster(&self, [x, y]: [f64; 2], side: u32, solution: &[&str]) -> Vec<Row> {
        let at = |n: u32| [x + f64::from(n / side), y + f64::from(n % side)];
        (0..side * side)
            .map(|n| self.row(at(n), solution))
            .collect()
    }

    pub fn import(&mut self, rows: Vec<Row>) -> ImportReport {
        let report = self.add(rows);
        self.learn();
        report
    }

    /// Imports without learning.
    pub fn add(&mut self, rows: Vec<Row>) -> ImportReport {
        let import = Import {
            id: self.base.position(),
            source: "history".into(),
            by: "engineer".into(),
            at: Timestamp::UNIX_EPOCH,
        };
        let entries = import.entries(&self.schema, rows).into_iter();
        let applied: Vec<_> = entries.map(|entry| self.apply(entry).unwrap()).collect();
        let Some(Applied::Imported(report)) = applied.last() else {
            panic!("an import ends with its report");
        };
        *report
    }

    /// Applies the entry as it would be read back from the store.
    pub fn apply(&mut self, entry: Entry) -> Result<Applied, Refusal> {
        let stored = postcard::to_stdvec(&entry).unwrap();
        self.base.apply(postcard::from_bytes(&stored).unwrap())
    }

    pub fn learn(&mut self) {
        let snapshot = self.base.snapshot();
        if let Some(model) = learn::learn(&snapshot) {
            let (based_on, model) = (snapshot.position(), Arc::new(model));
            self.apply(Entry::Model { based_on, model }).unwrap();
        }
    }

    pub fn feedback(&self, verdict: Verdict, at: [f64; 2], solution: &[&str]) -> Feedback {
        Feedback {
            evaluator: "technician".into(),
            rank: 0,
            id: self.base.position().to_string(),
            fingerprint: 0,
            received: Timestamp::UNIX_EPOCH,
            verdict,
            outcome: None,
            note: String::new(),
            event: self.problem(at).into(),
            solution: self.solution(solution.iter().copied()),
            proposed: None,
        }
    }

    pub fn teach(&mut self, feedback: Feedback) -> Learned {
        match self.apply(Entry::Feedback(Arc::new(feedback))) {
            Ok(Applied::Learned(learned)) => learned,
            other => panic!("feedback was not learned: {other:?}"),
        }
    }

    pub fn report(&mut self, verdict: Verdict, at: [f64; 2], solution: &[&str]) -> Learned {
        self.teach(self.feedback(verdict, at, solution))
    }

    pub fn solve<V: Into<Value>>(&mut self, values: impl IntoIterator<Item = V>) -> Answer {
        self.base
            .snapshot()
            .solve(&self.problem(values), Detail::FULL)
    }

    /// The top candidate's values, joined with slashes.
    pub fn top<V: Into<Value>>(&mut self, values: impl IntoIterator<Item = V>) -> String {
        let answer = self.solve(values);
        self.text(&answer.top().expect("a candidate").solution)
    }

    pub fn text(&self, solution: &Solution) -> String {
        let values: Vec<_> = solution
            .entries(&self.schema)
            .map(|(_, value)| value.to_string())
            .collect();
        values.join("/")
    }
}
