//! Plans that are assembled from pieces, after Model P (Billy, Magaud, Petit and Combasson, 2004).

mod tree;

pub use self::tree::{Answerer, Choice, Placed, Plan, Question, Via};
