//! Categories whose similarities are listed pair by pair.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Label;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table {
    places: BTreeMap<Label, u32>,
    /// For each query value, the case values that are listed with it.
    rows: Vec<BTreeMap<u32, f64>>,
    unlisted: f64,
}

impl Table {
    /// Takes a query's value, a case's value and their similarity. In a `symmetric` table, a pair
    /// also holds the other way round unless that is listed too.
    pub fn new(pairs: &[(Label, Label, f64)], symmetric: bool, unlisted: f64) -> Self {
        let mut table = Self {
            places: BTreeMap::new(),
            rows: Vec::new(),
            unlisted,
        };
        for (query, case, similarity) in pairs {
            let (query, case) = (table.admit(query), table.admit(case));
            table.rows[query as usize].insert(case, *similarity);
            if symmetric {
                table.rows[case as usize]
                    .entry(query)
                    .or_insert(*similarity);
            }
        }
        table
    }

    fn admit(&mut self, label: &Label) -> u32 {
        *self.places.entry(label.clone()).or_insert_with(|| {
            self.rows.push(BTreeMap::new());
            self.rows.len() as u32 - 1
        })
    }

    pub(super) fn place(&self, label: &Label) -> Option<u32> {
        self.places.get(label).copied()
    }

    /// Of two different values, by their places.
    pub(super) fn similarity(&self, places: Option<(u32, u32)>) -> f64 {
        let listed = places.and_then(|(query, case)| self.rows[query as usize].get(&case));
        listed.copied().unwrap_or(self.unlisted)
    }
}
