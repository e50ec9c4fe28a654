use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use precedent_core::{Asset, limits};

/// A Kafka record that is not a tombstone.
#[derive(Clone, Copy)]
pub struct Message<'a> {
    pub topic: &'a str,
    pub key: Option<&'a [u8]>,
    pub headers: &'a dyn Headers,
    pub value: &'a [u8],
    /// In milliseconds.
    pub timestamp: Option<i64>,
}

impl Message<'_> {
    pub(super) fn time(&self) -> Option<Timestamp> {
        Timestamp::from_millisecond(self.timestamp?).ok()
    }
}

/// A record's headers, which are only looked at if the format or the mapping asks for one.
pub trait Headers {
    /// The last value under this name.
    fn last(&self, name: &str) -> Option<&[u8]>;
}

impl Headers for Vec<(String, Vec<u8>)> {
    fn last(&self, name: &str) -> Option<&[u8]> {
        let found = self.iter().rfind(|(known, _)| known == name);
        found.map(|(_, value)| value.as_slice())
    }
}

/// A binary key is written in base64, which keeps different keys apart.
pub(super) fn asset(key: &[u8]) -> Option<Asset> {
    if !(1..=limits::NAME_BYTES).contains(&key.len()) {
        return None;
    }
    Some(Asset::from_utf8(key).unwrap_or_else(|_| BASE64_STANDARD.encode(key).into()))
}
