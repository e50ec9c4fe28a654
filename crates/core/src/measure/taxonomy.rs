//! Categories that form a tree, in which near relatives are alike.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;

use serde::{Deserialize, Serialize};

use crate::Label;

/// The most levels below the root.
const DEEPEST: u32 = 64;

/// A node that has children.
#[derive(Clone, Debug)]
pub struct Branch {
    pub name: Label,
    pub children: Vec<Label>,
    /// How alike two values are whose nearest common ancestor this is. By default, its parent's.
    pub similarity: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TaxonomyError {
    #[error("is empty; list each node's children, as in `bearing = [\"ball\", \"roller\"]`")]
    Empty,
    #[error(
        "`{0}` is listed twice, and a node has one parent and one list of children; remove one"
    )]
    Repeated(Label),
    #[error("`{0}` lies in or under a cycle; no node may be its own ancestor")]
    Cycle(Label),
    #[error("is more than {DEEPEST} levels deep; flatten it")]
    TooDeep,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kinship {
    /// Twice the depth of the nearest common ancestor, over the sum of the two depths.
    WuPalmer,
    /// Falls with each step from the case's value up to that ancestor and down to the query's.
    Paths { up: f64, down: f64 },
    /// That ancestor's own similarity.
    Values,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Node {
    name: Option<Label>,
    /// The root is its own.
    parent: u32,
    depth: u32,
    similarity: f64,
    is_leaf: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Taxonomy {
    /// Level by level. The root has no name if it only joins several trees.
    nodes: Vec<Node>,
    places: BTreeMap<Label, u32>,
}

impl Taxonomy {
    pub fn new(branches: &[Branch]) -> Result<Self, TaxonomyError> {
        let (mut by_name, mut children) = (BTreeMap::new(), BTreeSet::new());
        for branch in branches {
            let again = by_name.insert(&branch.name, branch).map(|_| &branch.name);
            let adopted = branch
                .children
                .iter()
                .find(|&child| !children.insert(child));
            if let Some(name) = again.or(adopted) {
                return Err(TaxonomyError::Repeated(name.clone()));
            }
        }
        let names = branches.iter().map(|branch| &branch.name);
        let tops = names.clone().filter(|name| !children.contains(name));
        let tops: Vec<Label> = tops.cloned().collect();
        let node = |name: Option<&Label>, parent, depth, inherited| {
            let branch = name.and_then(|name| by_name.get(name));
            Node {
                name: name.cloned(),
                parent,
                depth,
                similarity: branch.and_then(|b| b.similarity).unwrap_or(inherited),
                is_leaf: branch.is_none_or(|branch| branch.children.is_empty()),
            }
        };
        let mut nodes = vec![node(tops.first().filter(|_| tops.len() == 1), 0, 0, 0.0)];
        let mut next = 0;
        while let Some(parent) = nodes.get(next).cloned() {
            let children = match &parent.name {
                Some(name) => by_name.get(name).map_or(&[][..], |b| &b.children),
                None => &tops,
            };
            let child = |name| node(Some(name), next as u32, parent.depth + 1, parent.similarity);
            nodes.extend(children.iter().map(child));
            next += 1;
        }
        let named = nodes.iter().zip(0..);
        let places = named.filter_map(|(node, place)| Some((node.name.clone()?, place)));
        let taxonomy = Self {
            places: places.collect(),
            nodes,
        };
        match names.clone().find(|name| !taxonomy.contains(name)) {
            Some(name) => Err(TaxonomyError::Cycle(name.clone())),
            None if branches.is_empty() => Err(TaxonomyError::Empty),
            None if taxonomy.depth() > DEEPEST => Err(TaxonomyError::TooDeep),
            None => Ok(taxonomy),
        }
    }

    pub fn contains(&self, name: &Label) -> bool {
        self.places.contains_key(name)
    }

    /// Whether `name` is `ancestor`, or lies under it.
    pub fn is_a(&self, name: &Label, ancestor: &Label) -> bool {
        let parent = |&place: &u32| (place > 0).then(|| self.node(place).parent);
        successors(self.place(name), parent)
            .any(|place| self.node(place).name.as_ref() == Some(ancestor))
    }

    /// The other leaves under the same named root, nearest first and then as they were listed.
    pub fn relatives(&self, name: &Label) -> Vec<&Label> {
        let Some(own) = self.place(name) else {
            return Vec::new();
        };
        let mut leaves: Vec<(&Node, &Node)> = (self.nodes.iter().zip(0..))
            .filter(|&(node, place)| node.is_leaf && place != own)
            .map(|(node, place)| (node, self.common_ancestor(own, place)))
            .filter(|(_, ancestor)| ancestor.name.is_some())
            .collect();
        leaves.sort_by_key(|(_, ancestor)| std::cmp::Reverse(ancestor.depth));
        let names = leaves.into_iter().map(|(leaf, _)| leaf.name.as_ref());
        names.flatten().collect()
    }

    pub(super) fn place(&self, name: &Label) -> Option<u32> {
        self.places.get(name).copied()
    }

    /// Of two different nodes, by their places.
    pub(super) fn similarity(&self, kinship: Kinship, query: u32, case: u32) -> f64 {
        let ancestor = self.common_ancestor(query, case);
        let common = f64::from(ancestor.depth);
        let [query, case] = [query, case].map(|place| f64::from(self.node(place).depth));
        match kinship {
            Kinship::WuPalmer => 2.0 * common / (query + case),
            Kinship::Paths { up, down } => {
                let longest = f64::from(self.depth());
                1.0 - (up * (case - common) + down * (query - common))
                    / (up * longest + down * longest)
            }
            Kinship::Values => ancestor.similarity,
        }
    }

    /// A parent comes before its children, so the later of two nodes is not the ancestor.
    fn common_ancestor(&self, mut a: u32, mut b: u32) -> &Node {
        while a != b {
            (a, b) = (a.min(b), self.node(a.max(b)).parent);
        }
        self.node(a)
    }

    fn depth(&self) -> u32 {
        self.nodes.last().map_or(0, |node| node.depth)
    }

    fn node(&self, place: u32) -> &Node {
        &self.nodes[place as usize]
    }
}
