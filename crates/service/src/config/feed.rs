//! `[events]`, `[registry]`, and what `[attributes]` says about sensors.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use precedent_core::Label;
use precedent_formats::{BadSchema, EventFormat, Schemas, Sensor, compile_message};
use serde::Deserialize;
use ureq::http::Uri;

use super::server::Secret;
use super::{AttributeConfig, AttributeType, Config, Faults, Purpose};
use crate::registry::Client;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RegistryConfig {
    pub url: String,
    /// With a name the secret is a password, and without one a bearer token.
    pub username: Option<String>,
    #[serde(default)]
    pub secret: Secret,
    pub secret_file: Option<PathBuf>,
    /// The authority that signed the registry's certificate, if it is not a public one.
    pub ca: Option<PathBuf>,
}

impl Config {
    /// Checks all that bears on reading events, and gathers it in `input` for the decoder.
    pub(super) fn complete_input(&mut self, purpose: Purpose, faults: &mut Faults) {
        self.check_events(faults);
        let sensors = self.attributes.iter();
        let sensors = sensors.map(|(name, config)| (name.clone(), config.sensor(name, faults)));
        self.input.sensors = sensors.collect();

        let mut feed = self.events.clone();
        if let Some(file) = &feed.schema {
            let file = std::path::absolute(self.folder.join(file)).unwrap_or_default();
            match compile_message(&file, feed.message.as_deref()) {
                Ok(descriptor) => feed.descriptor = Some(descriptor),
                Err(error @ BadSchema::Message(_)) => faults.add("events.message", error),
                Err(error) => faults.add("events.schema", error),
            }
        }
        if let Some(config) = self.registry.clone() {
            let folder = self.folder.clone();
            let client = Client { config, folder };
            check_registry(&client, purpose, faults);
            feed.schemas = Some(Arc::new(Schemas::new(client)));
        }
        self.input.feed = feed;
    }

    fn check_events(&self, faults: &mut Faults) {
        let events = &self.events;
        for (key, pointer) in [
            ("events.each", &events.each),
            ("events.values", &events.values),
        ] {
            let holds = pointer.as_ref().is_none_or(|to| to.starts_with('/'));
            faults.need(holds, key, "must be a JSON pointer, such as \"/data\"");
        }
        faults.need(
            events.value.is_none() || events.tag.is_some(),
            "events.value",
            "needs `events.tag`, to say which attribute it is the value of",
        );
        faults.need(
            events.message.is_none() || events.schema.is_some(),
            "events.message",
            "needs `events.schema`, the .proto file that declares it",
        );
        faults.need(
            events.format != EventFormat::Confluent || self.registry.is_some(),
            "registry",
            "is needed for the format `confluent`; add `[registry]` with its `url`",
        );
        let flags = self.attributes.values().filter_map(|a| a.quality.as_ref());
        let names = self.attributes.keys().chain(self.solution.keys());
        let names = names.chain(flags).chain(&self.input.outcome);
        let names: HashSet<_> = names.map(|name| Label::new(name)).collect();
        for name in events.attributes.keys() {
            faults.need(
                names.contains(&Label::new(name)),
                &format!("events.attributes.{name}"),
                "is not declared; write `ATTRIBUTE = \"where it is\"`",
            );
        }
    }
}

fn check_registry(client: &Client, purpose: Purpose, faults: &mut Faults) {
    let config = &client.config;
    let is_usable = |url: Uri| {
        matches!(url.scheme_str(), Some("http" | "https"))
            && url.authority().is_some_and(|at| !at.as_str().contains('@'))
            && url.query().is_none()
    };
    faults.need(
        config.url.parse().is_ok_and(is_usable),
        "registry.url",
        "must be like \"https://registry:8081\"; give credentials as `username` and `secret`",
    );
    faults.need(
        config.secret_file.is_none() || config.secret.reveal().is_empty(),
        "registry.secret",
        "is given beside `secret_file`; remove one",
    );
    if purpose == Purpose::Serving {
        if let Err(message) = client.authorization() {
            faults.add("registry.secret_file", message);
        }
        if let Err(message) = client.agent() {
            faults.add("registry.ca", message);
        }
    }
}

impl AttributeConfig {
    fn sensor(&self, name: &str, faults: &mut Faults) -> Sensor {
        let key = |field| format!("attributes.{name}.{field}");
        let valid = match self.valid.as_deref() {
            Some(&[least, most]) if least <= most => Some(least..=most),
            _ => None,
        };
        faults.need(
            self.valid.is_none() || self.r#type == AttributeType::Number,
            &key("valid"),
            "is for numbers; remove it, or list `sentinels`",
        );
        faults.need(
            self.valid.is_none() || valid.is_some(),
            &key("valid"),
            "must be the least and the greatest reading, such as [-40, 200] or [0, inf]",
        );
        let is_other =
            |flag: &String| !flag.trim().is_empty() && Label::new(flag) != Label::new(name);
        faults.need(
            self.quality.as_ref().is_none_or(is_other),
            &key("quality"),
            "must name the column or field that holds this reading's quality flag",
        );
        Sensor {
            valid,
            sentinels: self.sentinels.clone(),
            quality: self.quality.clone(),
        }
    }
}
