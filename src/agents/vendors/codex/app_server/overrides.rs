//! What is set for one thread, over the user's own configuration. The overrides travel on stdin, and none of them is
//! written to disk.

use serde_json::{Value, json};

use super::servers::Servers;
use super::settings::ThreadSettings;
use crate::agents::shared::json::list;
use crate::model::Kind;

pub const LOG_VARIABLE: &str = "RUST_LOG";

/// The `config` of the call that opens the thread.
pub fn thread_config(settings: &ThreadSettings, servers: &Servers) -> Value {
    let mut config = confinement(settings, servers);
    config["features.default_mode_request_user_input"] = (!settings.is_headless()).into();
    // With no network a turn would otherwise retry for ever, and never be silent.
    config["features.unbounded_connection_retries"] = false.into();
    config["suppress_unstable_features_warning"] = true.into();
    if servers.are_starting() {
        // A turn then waits for each server up to its own timeout, instead of beginning without it after 1 s.
        config["mcp_optional_startup_grace_ms"] = 0.into();
    }
    config
}

/// The part of that which says what the model may use. It holds for the terminal client too.
pub fn confinement(settings: &ThreadSettings, servers: &Servers) -> Value {
    let (tuning, catalog) = (settings.tuning(), settings.catalog());
    let mut config = json!({"mcp_servers": servers.config(tuning.mcp_disabled.intersection(catalog.servers()))});
    if tuning.untrusted {
        // Codex offers a project's skills even if it is untrusted, and a skill can bring MCP servers.
        let off = |path: &String| json!({"path": path, "enabled": false});
        config["skills.config"] = catalog.project_skills().iter().map(off).collect();
    }
    if tuning.denied_kinds.contains(&Kind::Shell) {
        // No hook sees what is typed into a terminal that is already open.
        config["features.unified_exec_tty"] = false.into();
    }
    if tuning.denied_kinds.contains(&Kind::Fetch) {
        // A search runs at the provider, where nothing can hold it back.
        config["web_search"] = "disabled".into();
    }
    config
}

/// The directories that `workspace-write` lets Codex write to. A resumed thread would keep its old ones.
pub fn workspace_roots(settings: &ThreadSettings) -> Value {
    let roots = [settings.cwd()].into_iter().chain(settings.tuning().add_dirs.iter().map(AsRef::as_ref));
    roots.map(|root| root.to_string_lossy()).collect()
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
