//! A series or a vector that comes as one column for each number: `torque_1`, `torque_2` and so on.

use precedent_core::Value;

use super::{Column, Decoder};

/// Which number of which list a column holds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    /// The id of the list's own column.
    pub list: usize,
    place: usize,
    length: usize,
}

impl Decoder {
    /// A name that already means something keeps its meaning.
    pub(super) fn declare_steps(&mut self) {
        for attribute in self.schema.clone().attributes() {
            let list = self.declare(attribute.name.as_str()).id;
            let length = attribute.length.unwrap_or(0);
            for place in 0..length {
                let name = format!("{}_{}", attribute.name, place + 1);
                if !self.knows(&name) {
                    self.declare(&name).step = Some(Step {
                        list,
                        place,
                        length,
                    });
                }
            }
        }
    }
}

/// The lists of one event, by their columns, with NaN for each number that has not come.
#[derive(Debug, Default)]
pub(super) struct Gathered(Vec<(usize, Vec<f64>)>);

impl Gathered {
    pub fn put(&mut self, step: Step, number: f64) {
        let known = self.0.iter().rposition(|(list, _)| *list == step.list);
        let at = known.unwrap_or_else(|| {
            self.0.push((step.list, vec![f64::NAN; step.length]));
            self.0.len() - 1
        });
        self.0[at].1[step.place] = number;
    }

    /// Each list that was begun, with `None` if it has a hole.
    pub fn finish(self, decoder: &Decoder) -> impl Iterator<Item = (&Column, Option<Value>)> {
        self.0.into_iter().map(|(list, numbers)| {
            let is_whole = !numbers.iter().any(|number| number.is_nan());
            (
                &decoder.columns[list],
                is_whole.then(|| Value::Numbers(numbers.into())),
            )
        })
    }
}
