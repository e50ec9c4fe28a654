//! Writing JSON objects whose keys are known when the program is compiled.
//!
//! serde_json would look through each key for characters to escape, which for a proposal takes
//! longer than all its values. So keys and punctuation are copied, and serde_json writes the rest.

use serde::Serialize;
pub use serde_json::Result;

pub trait Json {
    fn write(&self, out: &mut Vec<u8>) -> Result<()>;

    fn write_to(&self, mut writer: impl std::io::Write) -> std::io::Result<()> {
        let mut out = Vec::with_capacity(1 << 10);
        self.write(&mut out)?;
        writer.write_all(&out)
    }
}

impl<T: Serialize> Json for T {
    #[inline]
    fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        serde_json::to_writer(out, self)
    }
}

/// An array that is made while it is written.
pub struct Each<I>(pub I);

impl<I: Iterator<Item: Json> + Clone> Json for Each<I> {
    fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        for item in self.0.clone() {
            out.push(b',');
            item.write(out)?;
        }
        enclose(out, start, *b"[]")
    }
}

/// An object whose keys are the user's.
pub struct Entries<I>(pub I);

impl<K: Serialize, V: Json, I: Iterator<Item = (K, V)> + Clone> Json for Entries<I> {
    fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        for (key, value) in self.0.clone() {
            out.push(b',');
            key.write(out)?;
            out.push(b':');
            value.write(out)?;
        }
        enclose(out, start, *b"{}")
    }
}

/// Puts brackets round the items from `start` on, each of which follows a comma.
#[inline]
pub fn enclose(out: &mut Vec<u8>, start: usize, [open, close]: [u8; 2]) -> Result<()> {
    match out.get_mut(start) {
        Some(comma) => *comma = open,
        None => out.push(open),
    }
    out.push(close);
    Ok(())
}

/// Writes an object. A member marked `if_some` or `or_null` has an `Option` for its value.
macro_rules! object {
    ($out:ident; $($key:literal $($optional:ident)? : $value:expr),* $(,)?) => {{
        let start = $out.len();
        $(object!(@member $out $key $($optional)? : $value);)*
        $crate::output::json::enclose($out, start, *b"{}")
    }};
    (@member $out:ident $key:literal : $value:expr) => {{
        $out.extend_from_slice(concat!(",\"", $key, "\":").as_bytes());
        $crate::output::json::Json::write(&$value, $out)?
    }};
    (@member $out:ident $key:literal if_some : $value:expr) => {
        if let Some(value) = $value {
            object!(@member $out $key : value)
        }
    };
    (@member $out:ident $key:literal or_null : $value:expr) => {
        match $value {
            Some(value) => object!(@member $out $key : value),
            None => object!(@member $out $key : ()),
        }
    };
}
pub(super) use object;
