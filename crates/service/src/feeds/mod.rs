//! Looking at the feed from outside the stream: previews and dead letters. Everything here blocks.

pub(crate) mod dead_letters;
mod preview;
mod scan;

pub use self::preview::Sample;
