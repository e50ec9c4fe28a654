use std::hash::Hash;

use xxhash_rust::xxh3::Xxh3Default;

/// A hash wide enough to stand for the value. It follows `Hash`, so it is never stored.
pub(crate) fn digest(value: &impl Hash) -> u128 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.digest128()
}

/// A [`digest`] as bytes, which need no padding beside a count or an id in a table.
pub(crate) type Key = [u8; 16];

pub(crate) fn key(value: &impl Hash) -> Key {
    digest(value).to_le_bytes()
}

/// The bits of a number, with both zeros the same.
pub(crate) fn bits(number: f64) -> u64 {
    (number + 0.0).to_bits()
}
