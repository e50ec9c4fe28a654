use crate::{Attribute, Kind, Label, Problem, Schema};

/// A number for each category that the cases hold. Only equality of codes means anything.
#[derive(Clone, Default)]
pub(crate) struct Codes {
    codes: imbl::HashMap<Label, u32>,
}

impl Codes {
    pub fn admit(&mut self, schema: &Schema, problem: &Problem) {
        let is_category = |attribute: &&Attribute| attribute.kind == Kind::Category;
        for attribute in schema.attributes().iter().filter(is_category) {
            if let Some(label) = problem.label(attribute)
                && !self.codes.contains_key(label)
            {
                self.codes
                    .insert(label.clone(), self.codes.len() as u32 + 1);
            }
        }
    }

    /// 0 for a category that no case has, which therefore matches none.
    pub fn get(&self, label: &Label) -> u32 {
        self.codes.get(label).copied().unwrap_or(0)
    }
}
