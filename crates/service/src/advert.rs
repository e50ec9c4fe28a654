//! A file in the store, for its owner's eyes only, that says how to call the running service.

use std::fs::{self, File};
use std::io::{self, Write};
use std::net::SocketAddr;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use crate::config::Config;

pub(crate) struct Advert(PathBuf);

impl Advert {
    fn path(config: &Config) -> PathBuf {
        config.store_folder().join("service")
    }

    pub fn post(config: &Config, address: SocketAddr, secret: &str) -> io::Result<Self> {
        let mut file = File::options()
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(Self::path(config))?;
        let advert = Self(Self::path(config));
        file.write_all(format!("{address} {secret}\n").as_bytes())?;
        Ok(advert)
    }

    /// Called by whoever takes the store, since a service that was killed leaves its advert.
    pub fn withdraw(config: &Config) {
        drop(Self(Self::path(config)));
    }

    /// The service's address and its secret, if there is a whole advert.
    pub fn read(config: &Config) -> io::Result<Option<(SocketAddr, String)>> {
        let text = match fs::read_to_string(Self::path(config)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            text => text?,
        };
        let words = text
            .strip_suffix('\n')
            .and_then(|line| line.split_once(' '));
        Ok(words.and_then(|(address, secret)| Some((address.parse().ok()?, secret.into()))))
    }
}

impl Drop for Advert {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}
