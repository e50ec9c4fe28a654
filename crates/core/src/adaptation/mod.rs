//! Fitting a retrieved solution to the new problem, and checking it before it is issued.
//!
//! [`Knowledge`] is what an engineer declares. It is part of the schema, and so of the journal,
//! which is how replicas come to follow the same rules. It is compiled once for each schema.

mod critic;
mod draft;
mod knowledge;
mod pairs;
mod rename;
mod rule;
mod rulebook;
mod steps;
mod substitute;
mod tailor;
mod trace;
mod words;
mod workshop;

use std::sync::{Arc, OnceLock};

pub(crate) use self::draft::{Unfit, fit};
pub use self::knowledge::{Critic, Effects, Fallback, Knowledge, Rule};
use self::pairs::Evidence;
pub use self::rulebook::Mistake;
pub(crate) use self::rulebook::{Compiler, Rulebook};
pub use self::trace::{Action, Adapted, Change, Step};
use self::workshop::Workshop;
use crate::{Answer, Detail, Event, Schema, Snapshot, Status};

/// A schema's knowledge, ready for use on one snapshot.
#[derive(Clone)]
pub(crate) struct Expert {
    /// Knowledge is checked before it is stored, but perhaps by another version of the program.
    rulebook: Result<Arc<Rulebook>, Mistake>,
    /// Gathered when a learned rule is first needed.
    evidence: Arc<OnceLock<Evidence>>,
}

impl Expert {
    pub fn of(schema: &Schema) -> Option<Self> {
        let compiled = Rulebook::compile(schema.knowledge.as_ref()?, schema);
        Some(Self {
            rulebook: compiled.map(Arc::new).map_err(|mut all| all.remove(0)),
            evidence: Arc::default(),
        })
    }

    /// The same rules, for other cases.
    pub fn afresh(&self) -> Self {
        Self {
            rulebook: self.rulebook.clone(),
            evidence: Arc::default(),
        }
    }

    pub fn rulebook(&self) -> Option<&Rulebook> {
        self.rulebook.as_deref().ok()
    }
}

impl Snapshot {
    /// The answer to issue: [solved](Self::solve), adapted, checked by the critics and planned.
    pub fn answer(&self, event: &Event, detail: Detail) -> Answer {
        let Some(expert) = &self.expert else {
            return self.solve(&event.problem, detail);
        };
        let rulebook = match &expert.rulebook {
            Ok(rulebook) => rulebook,
            Err(mistake) => {
                let mut answer = Answer::empty(Status::Withheld);
                answer.adapted.get_or_insert_default().withheld = Some(mistake.to_string());
                return answer;
            }
        };
        let mut answer = self.reuse(&event.problem, detail, |query, votes, answer| {
            Workshop::new(self, rulebook, &expert.evidence, event, query, votes)
                .tailor(votes, answer)
        });
        if let Some(library) = &rulebook.library {
            library.begin(event, &mut answer);
        }
        answer
    }
}
