//! What is set for one process or one thread, over the user's own configuration. None of it is written to disk.

use std::ffi::OsString;

use serde_json::{Value, json};

use super::{AppServer, retries};
use crate::agents::codex::project;
use crate::agents::json::list;
use crate::agents::{Launch, Start};
use crate::model::Kind;

pub const KEY_VARIABLE: &str = "CODEX_API_KEY";
pub const LOG_VARIABLE: &str = "RUST_LOG";

impl AppServer {
    pub fn launch(self, start: &Start<'_>) -> Launch {
        let mut settings = Vec::new();
        if start.env.get(KEY_VARIABLE).is_some() {
            // Unlike `exec`, `app-server` takes the key only as a login, and that must stay in memory.
            settings.push("cli_auth_credentials_store=ephemeral".to_owned());
        }
        if start.tuning.untrusted {
            settings.push(format!("projects={}", project::distrust(start.cwd)));
        }
        settings.extend(self.screen.iter().map(|screen| format!("hooks.PreToolUse={}", screen.hook())));
        let settings = settings.into_iter().flat_map(|setting| ["-c".into(), setting.into()]);
        let log_filter = retries::log_filter(start.env.get(LOG_VARIABLE).and_then(|own| own.to_str()));
        Launch {
            args: [OsString::from("app-server")].into_iter().chain(settings).collect(),
            env: vec![(LOG_VARIABLE.into(), Some(log_filter.into()))],
            files: self.screen.iter().map(|screen| screen.script()).collect(),
            driver: Box::new(self),
        }
    }

    /// Overrides for this thread alone. They travel on stdin, and Codex merges them into the user's own.
    pub(super) fn thread_config(&self) -> Value {
        let mut config = json!({
            "mcp_servers": self.servers.config(self.tuning.mcp_disabled.intersection(&self.facts.servers)),
            "features.default_mode_request_user_input": self.unattended.is_none(),
            // With no network a turn would otherwise retry for ever, and never be silent.
            "features.unbounded_connection_retries": false,
            "suppress_unstable_features_warning": true,
        });
        if self.servers.are_starting() {
            // A turn then waits for each server up to its own timeout, instead of beginning without it after 1 s.
            config["mcp_optional_startup_grace_ms"] = 0.into();
        }
        if self.tuning.untrusted {
            // Codex offers a project's skills even if it is untrusted, and a skill can bring MCP servers.
            let off = |path: &String| json!({"path": path, "enabled": false});
            config["skills.config"] = self.facts.project_skills.iter().map(off).collect();
        }
        if self.tuning.denied_kinds.contains(&Kind::Shell) {
            // No hook sees what is typed into a terminal that is already open.
            config["features.unified_exec_tty"] = false.into();
        }
        if self.tuning.denied_kinds.contains(&Kind::Fetch) {
            // A search runs at the provider, where nothing can hold it back.
            config["web_search"] = "disabled".into();
        }
        config
    }

    /// The directories that `workspace-write` lets Codex write to. A resumed thread would keep its old ones.
    pub(super) fn workspace_roots(&self) -> Value {
        let roots = [&self.cwd].into_iter().chain(&self.tuning.add_dirs);
        roots.map(|root| root.to_string_lossy()).collect()
    }
}

/// The override that gives Codex's commands `RUST_LOG` as the user had it. `policy` is the user's own.
pub fn log_variable_override(policy: &Value, own: Option<&str>) -> Option<(String, Value)> {
    let (key, value) = match own {
        _ if !policy["set"][LOG_VARIABLE].is_null() => return None,
        Some(_) if policy["inherit"].as_str().is_some_and(|inherited| inherited != "all") => return None,
        Some(own) => (format!("set.{LOG_VARIABLE}"), own.into()),
        None if policy["filters"].is_object() => (format!("filters.{LOG_VARIABLE}"), "exclude".into()),
        None => ("exclude".to_owned(), list(&policy["exclude"]).iter().cloned().chain([LOG_VARIABLE.into()]).collect()),
    };
    Some((format!("shell_environment_policy.{key}"), value))
}
