//! Who is calling, and what they may do.

mod gate;
mod listener;

use serde::Deserialize;
use strum::Display;

pub(crate) use self::gate::{Gate, least_role, same_site};
pub(crate) use self::listener::{Listener, Tls};
use crate::error::{Error, Result};

const ANONYMOUS: &str = "anonymous";

/// Each role includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    Read,
    Evaluate,
    Admin,
}

#[derive(Clone, Debug)]
pub(crate) struct Caller {
    role: Role,
    identity: Identity,
}

#[derive(Clone, Debug)]
enum Identity {
    /// The name of the token that was shown.
    Proven(String),
    /// Where no token is asked for, callers are who they say.
    Claimed(Option<String>),
}

impl Caller {
    /// The caller that the gate let in.
    pub fn of<T>(request: &tonic::Request<T>) -> Result<Self> {
        request
            .extensions()
            .get()
            .cloned()
            .ok_or(Error::Unauthenticated)
    }

    pub fn role(&self) -> Role {
        self.role
    }

    pub fn is_proven(&self) -> bool {
        matches!(self.identity, Identity::Proven(_))
    }

    pub fn need(&self, role: Role) -> Result<()> {
        if self.role >= role {
            Ok(())
        } else {
            Err(Error::Forbidden(format!("this needs the {role} role")))
        }
    }

    pub fn name(&self) -> String {
        match &self.identity {
            Identity::Proven(name) | Identity::Claimed(Some(name)) => name.clone(),
            Identity::Claimed(None) => ANONYMOUS.into(),
        }
    }

    pub fn is(&self, evaluator: &str) -> bool {
        self.name() == evaluator
    }

    /// The evaluator of a report that names `stated`, which may be empty.
    pub fn evaluator(&self, stated: String) -> Result<String> {
        match &self.identity {
            _ if stated.is_empty() => Ok(self.name()),
            Identity::Proven(name) if *name != stated => {
                Err(Error::Forbidden(format!("this token reports as `{name}`")))
            }
            _ => Ok(stated),
        }
    }
}
