//! Chooses the method for ACP's `authenticate`, and tells a caller which there are. It sends nothing.
//!
//! A method may open a browser or replace a stored login, and nothing in the protocol says which does. So the only one
//! that is tried unasked is one that the agent's quirks vouch for.

use std::time::Duration;

use serde_json::Value;

use crate::agents::shared::json::{list, non_empty};
use crate::model::{Code, Failure, redact};

/// Stored credentials are taken up at once. Any longer, and the agent is waiting for a person with a browser.
const UNASKED_TIMEOUT: Duration = Duration::from_secs(10);
/// Whoever names a method may be that person. This is less than a start gets, so that the error names the login.
const CHOSEN_TIMEOUT: Duration = Duration::from_secs(45);
const MAX_LIST_BYTES: usize = 1 << 10;

pub struct Login {
    /// From `--login-method`.
    chosen: Option<String>,
    harmless: Option<&'static str>,
    offered: Vec<LoginMethod>,
}

struct LoginMethod {
    id: String,
    name: Option<String>,
    /// It is a program for a person to run, and `authenticate` does not take it.
    needs_terminal: bool,
}

/// A method to send, and how long the agent gets to answer.
pub struct LoginAttempt {
    pub method: String,
    pub timeout: Duration,
}

impl Login {
    pub fn new(chosen: Option<&str>, harmless: Option<&'static str>) -> Self {
        Self { chosen: chosen.map(str::to_owned), harmless: harmless.filter(|_| chosen.is_none()), offered: Vec::new() }
    }

    /// Takes in the result of `initialize`, and returns the login that the user has asked for.
    pub fn initialized(&mut self, agent_info: &Value) -> Result<Option<LoginAttempt>, Failure> {
        self.offered = list(&agent_info["authMethods"]).iter().filter_map(LoginMethod::of).collect();
        let Some(chosen) = self.chosen.clone() else { return Ok(None) };
        match self.offered.iter().find(|method| method.id == chosen) {
            Some(LoginMethod { needs_terminal: false, .. }) => {
                Ok(Some(LoginAttempt { method: chosen, timeout: CHOSEN_TIMEOUT }))
            }
            Some(_) => Err(Failure::new(Code::Unsupported, format!("the login method {chosen} needs a terminal"))
                .with_hint("Log in with the agent's own client, and clear the setting: --login-method ''")),
            None => {
                let offered = self.describe_offered().unwrap_or_else(|| "none".to_owned());
                let message = format!("the agent has no login method {chosen}; it has: {offered}");
                Err(Failure::new(Code::InvalidInput, message))
            }
        }
    }

    /// What may be tried, once, on an agent that will not open a conversation without a login.
    pub fn unasked_attempt(&mut self) -> Option<LoginAttempt> {
        Some(LoginAttempt { method: self.harmless.take()?.to_owned(), timeout: UNASKED_TIMEOUT })
    }

    /// Lists the methods in a failure that is for want of a login.
    pub fn add_methods(&self, failure: &mut Failure) {
        let Some(offered) = self.describe_offered().filter(|_| failure.code == Code::AuthRequired) else { return };
        failure.message = format!("{}; its login methods are: {offered}", failure.message.trim_end_matches('.'));
        if self.offered.iter().any(|method| !method.needs_terminal) {
            failure.hint = Some("Log in with the agent's own client, or name a method: --login-method ID".to_owned());
        }
    }

    fn describe_offered(&self) -> Option<String> {
        let methods: Vec<_> = self.offered.iter().map(LoginMethod::describe).collect();
        (!methods.is_empty()).then(|| redact::excerpt(&methods.join(", "), MAX_LIST_BYTES))
    }
}

impl LoginMethod {
    fn of(method: &Value) -> Option<Self> {
        let needs_terminal = method["type"] == "terminal";
        Some(Self { id: non_empty(&method["id"])?, name: non_empty(&method["name"]), needs_terminal })
    }

    fn describe(&self) -> String {
        match (&self.name, self.needs_terminal) {
            (_, true) => format!("{} (only in a terminal)", self.id),
            (Some(name), false) => format!("{} ({name})", self.id),
            (None, false) => self.id.clone(),
        }
    }
}
