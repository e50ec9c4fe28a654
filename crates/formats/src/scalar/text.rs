//! Differences in text that a reader cannot see, and that must not make two labels of one.

use std::borrow::Cow;

use precedent_core::Label;
use unicode_normalization::UnicodeNormalization;

/// Trims, composes accents, drops invisible padding, and narrows odd spaces and wide letters.
///
/// NFKC would do most of this, but would also rewrite units such as `m²`.
pub fn tidy(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return text.trim_ascii().into();
    }
    let plain = text.chars().filter_map(|c| match c {
        '\0' | '\r' | '\u{200b}' | '\u{feff}' => None,
        '\u{a0}' | '\u{2009}' | '\u{202f}' => Some(' '),
        '\u{2028}' => Some('\n'),
        '０'..='９' | 'Ａ'..='Ｚ' | 'ａ'..='ｚ' => char::from_u32(u32::from(c) - 0xfee0),
        _ => Some(c),
    });
    plain.nfc().collect::<String>().trim().to_owned().into()
}

/// The form in which the names of columns and keys are compared.
pub fn name(text: &str) -> Label {
    Label::new(&tidy(text))
}

pub fn is_any(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}
