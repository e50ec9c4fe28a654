//! Where a word ends, so that a rule about `V-1` leaves `V-12` alone.

use unicode_segmentation::UnicodeSegmentation;

/// Whether cutting a text into `before` and `after` would cut a word in two. Any punctuation ends
/// a word, and so does a character of a script that is written without spaces.
pub(super) fn splits_word(before: &str, after: &str) -> bool {
    let neighbours = before.chars().next_back().zip(after.chars().next());
    neighbours.is_some_and(|(last, next)| {
        last.is_alphanumeric()
            && next.is_alphanumeric()
            && String::from_iter([last, next]).split_word_bounds().count() == 1
    })
}
