//! Plans that are assembled from pieces, after Model P (Billy, Magaud, Petit and Combasson, 2004).
//!
//! Assembly is a function of the event, the solution and the answers given so far. To continue a
//! plan, or to revise an answer, is to assemble it again.

mod assembly;
mod compose;
mod declared;
mod library;
mod pairing;
mod tree;

pub use self::compose::{ComposeError, Progress, Reply};
pub use self::declared::{IfThen, Origin, Pairing, Piece, Prompt, Seek, Target};
pub(crate) use self::library::Library;
pub use self::pairing::outranking_scores;
pub use self::tree::{Answerer, Choice, Placed, Plan, Question, Via};
