//! Continuing a proposal's plan. Each stage is recorded as a proposal is, under a ref of its own.

use std::sync::Arc;

use precedent_core::Label;
use precedent_core::plan::{ComposeError, Reply};
use precedent_formats::protobuf::Composed;
use precedent_store::Issued;

use super::Node;
use super::recall::Packed;
use crate::error::{Error, Result};
use crate::work::blocking;

const EXPIRED: Error =
    Error::NotFound("the proposal is unknown or has expired; solve the event again");

impl Node {
    pub async fn compose(
        self: &Arc<Self>,
        reference: &str,
        answers: Vec<Reply>,
        withdrawn: Vec<Label>,
    ) -> Result<Composed> {
        if reference.is_empty() {
            return Err(Error::field("ref", "is needed"));
        }
        let Issued { event, proposed } = self.recall.find(reference).await?.ok_or(EXPIRED)?;
        let (node, view) = (self.clone(), self.view());
        let schema = view.snapshot.schema().clone();
        let (proposed, plan, packed) = blocking(move || {
            let composed = view
                .snapshot
                .compose(&event, proposed, &answers, &withdrawn);
            let (proposed, plan) = composed.map_err(|error| match error {
                ComposeError::NoPlan | ComposeError::Stuck(_) => Error::field("ref", error),
                _ => Error::field("answers", error),
            })?;
            let mut packed = Packed::new(1, node.keep_for_calls());
            node.recall.pack(&mut packed, &event, &proposed)?;
            node.recall.seal(&mut packed);
            Ok::<_, Error>((proposed, plan, packed))
        })
        .await?;
        // Without a ref the answers would be lost, whereas the old one still takes them.
        let reference = self.recall.references(packed).await?.pop();
        let reference = (reference.filter(|reference| !reference.is_empty()))
            .ok_or_else(|| Error::Unavailable("the plan cannot be recorded; try again".into()))?;
        Ok(Composed {
            reference,
            schema,
            proposed,
            plan,
        })
    }
}
