//! `[taxonomies.NAME]`: each key is a node, and its value the node's children.

use std::sync::Arc;

use indexmap::IndexMap;
use precedent_core::Label;
use precedent_core::measure::{Branch, Taxonomy, TaxonomyError};
use serde::Deserialize;

use super::{Config, Faults};

#[derive(Clone, Debug, Deserialize)]
pub struct TaxonomyConfig(IndexMap<String, Node>);

#[derive(Clone, Debug, Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "must be a list of children, or `{ children = [...], similarity = 0.5 }`"
)]
enum Node {
    Children(Vec<Label>),
    Valued {
        children: Vec<Label>,
        similarity: f64,
    },
}

impl TaxonomyConfig {
    fn branches(&self) -> Vec<Branch> {
        let branch = |(name, node): (&String, &Node)| {
            let (children, similarity) = match node.clone() {
                Node::Children(children) => (children, None),
                Node::Valued {
                    children,
                    similarity,
                } => (children, Some(similarity)),
            };
            Branch {
                name: Label::new(name),
                children,
                similarity,
            }
        };
        self.0.iter().map(branch).collect()
    }

    fn taxonomy(&self) -> Result<Taxonomy, TaxonomyError> {
        Taxonomy::new(&self.branches())
    }
}

impl Config {
    /// `None` for one that is not declared, or is at fault.
    pub fn taxonomy(&self, name: &str) -> Option<Arc<Taxonomy>> {
        self.taxonomies.get(name)?.taxonomy().ok().map(Arc::new)
    }

    pub(super) fn check_taxonomies(&self, faults: &mut Faults) {
        for (name, config) in &self.taxonomies {
            if let Err(error) = config.taxonomy() {
                faults.add(&format!("taxonomies.{name}"), error);
            }
            for branch in config.branches() {
                faults.need(
                    branch
                        .similarity
                        .is_none_or(|share| (0.0..=1.0).contains(&share)),
                    &format!("taxonomies.{name}.{}.similarity", branch.name),
                    "must be from 0 to 1",
                );
            }
        }
    }
}
