use std::sync::Arc;

use jiff::Timestamp;
use precedent_core::{Applied, Entry, Retraction, Target, learn};

use super::Node;
use crate::access::{Caller, Role};
use crate::error::Result;
use crate::work::blocking;

pub(crate) struct Retracted {
    pub lessons: usize,
    pub model_replaced: bool,
}

impl Node {
    /// Rehearses on a copy, so that a model that has to go is replaced by the same entry.
    pub async fn retract(&self, caller: &Caller, target: Target) -> Result<Retracted> {
        match &target {
            Target::Feedback { evaluator, .. } if caller.is(evaluator) => {
                caller.need(Role::Evaluate)?
            }
            _ => caller.need(Role::Admin)?,
        }
        let retraction = Arc::new(Retraction {
            target,
            by: caller.name(),
            at: Timestamp::now(),
        });
        let _alone = self.learning.lock().await;
        let mut copy = self.fork().await?;
        let rehearsal = Entry::Retract {
            retraction: retraction.clone(),
            replacement: None,
        };
        let replacement = blocking(move || {
            let based_on = copy.position();
            copy.apply(rehearsal).map(|applied| match applied {
                Applied::Retracted {
                    model_withdrawn: true,
                    ..
                } => learn::learn(&copy.snapshot()).map(|model| (based_on, Arc::new(model))),
                _ => None,
            })
        })
        .await?;
        match self
            .append(Entry::Retract {
                retraction,
                replacement,
            })
            .await?
        {
            Applied::Retracted {
                lessons,
                model_withdrawn,
            } => Ok(Retracted {
                lessons,
                model_replaced: model_withdrawn,
            }),
            _ => unreachable!("a retraction retracts or is refused"),
        }
    }
}
