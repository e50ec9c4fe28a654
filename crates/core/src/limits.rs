//! Sizes past which input is refused. Each is well above real use.

pub const ATTRIBUTES: usize = 2_000;
pub const SOLUTION_FIELDS: usize = 64;
/// Cases retrieved or cited for one answer.
pub const NEIGHBOURS: usize = 1_000;
pub const WINDOW_READINGS: usize = 2_000;
/// Bytes in a category, an asset name, a feedback id or an evaluator's name.
pub const NAME_BYTES: usize = 1_024;
/// Bytes in a remedy or a note.
pub const TEXT_BYTES: usize = 16 * 1_024;
/// Items in a set or a sequence, and steps in a procedure or a plan.
pub const LIST_LABELS: usize = 256;
/// Numbers in a series or a vector.
pub const LIST_NUMBERS: usize = 4_096;
pub const EXPRESSION_BYTES: usize = 2_000;
pub const EXPRESSION_DEPTH: u16 = 24;
/// Turns of all loops in one evaluation.
pub const EXPRESSION_ITERATIONS: u64 = 10_000;
/// Rules, critics, pieces and questions: of each.
pub const RULES: usize = 1_000;
