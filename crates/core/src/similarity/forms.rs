//! The cases' values in the forms that the terms compare, laid out for a search to run through.

use std::sync::Arc;

use crate::CaseId;
use crate::measure::Form;

/// The cases in a block, which is what a write after a snapshot copies.
const BLOCK: usize = 256;

#[derive(Clone, Default)]
pub(crate) struct Forms {
    width: usize,
    blocks: Vec<Arc<Vec<Form>>>,
}

impl Forms {
    /// Takes cases in order of id.
    pub fn insert(&mut self, id: CaseId, forms: Vec<Form>) {
        if forms.is_empty() {
            return;
        }
        self.width = forms.len();
        self.blocks
            .resize_with(id.place() / BLOCK + 1, Arc::default);
        let block = Arc::make_mut(&mut self.blocks[id.place() / BLOCK]);
        block.resize(id.place() % BLOCK * self.width, Form::Missing);
        block.extend(forms);
    }

    #[inline]
    pub fn get(&self, id: CaseId) -> &[Form] {
        if self.width == 0 {
            return &[];
        }
        &self.blocks[id.place() / BLOCK][id.place() % BLOCK * self.width..][..self.width]
    }
}
