//! Typed cells as delimited text that reads back the same, whatever the decimal mark.

use crate::scalar::number::mark_shown;

/// A fourth decimal keeps 1.234 from ever being taken for 1234.
pub fn write_number(out: &mut String, number: f64) {
    let numeral = number.to_string();
    out.push_str(&numeral);
    if numeral.contains('.') && mark_shown(&numeral).is_none() {
        out.push('0');
    }
}

/// A line separator stands in for a line feed, which would put later rows on the wrong line.
pub fn write_text(out: &mut String, text: &str) {
    write_quoted(out, &text.replace('\r', "").replace('\n', "\u{2028}"));
}

pub fn write_quoted(out: &mut String, text: &str) {
    out.extend(["\"", &text.replace('"', "\"\""), "\""]);
}
