//! The settings that one process gets through its environment. They outrank the user's and the project's files.

use serde_json::{Value, json};

use crate::agents::{Launch, LaunchContext};
use crate::model::{Code, Failure};

/// Adds our plugin to the caller's own inline settings, and a password for the agent's HTTP port.
pub fn add_to(
    launch: &mut Launch,
    provider: &str,
    working_mode: &str,
    start: &LaunchContext<'_>,
) -> Result<(), Failure> {
    let variable = |name: &str| format!("{}_{name}", provider.to_ascii_uppercase());
    let (inline, plugin) = (variable("CONFIG_CONTENT"), start.scratch.join("plugin.js"));
    let callers = start.env.get(&inline).map_or(Ok(json!({})), |text| serde_json::from_slice(text.as_encoded_bytes()));
    let mut config = callers.ok().filter(Value::is_object).ok_or_else(|| {
        let message = format!("sidecall must add to {inline}, which is not a JSON object without comments");
        Failure::new(Code::StartFailed, message)
    })?;
    // These rules hold where the plugin's do not: Kilo drops those when it reads changed settings again. The last rule
    // that fits decides, and a key that nobody else uses comes last, most surely under `mode`, which is merged last.
    let ours = json!({
        "plugin": [plugin.to_string_lossy()],
        "mode": {
            working_mode: {"permission": {"**": "ask", "task": "deny", "question": "deny"}},
            "plan": {"permission": {"**": "ask", "task": "deny", "question": "deny", "edit": "deny"}},
        },
        "experimental": {"continue_loop_on_deny": true},
    });
    merge(&mut config, ours);
    launch.files.push((plugin, include_bytes!("plugin.js").into()));
    launch.env.extend([
        (inline.into(), Some(config.to_string().into())),
        (variable("SERVER_PASSWORD").into(), Some(uuid::Uuid::new_v4().to_string().into())),
        // It would switch all plugins off.
        (variable("PURE").into(), None),
    ]);
    Ok(())
}

fn merge(base: &mut Value, ours: Value) {
    match (base, ours) {
        (Value::Object(base), Value::Object(ours)) => {
            ours.into_iter().for_each(|(name, value)| merge(base.entry(name).or_insert(Value::Null), value));
        }
        (Value::Array(base), Value::Array(ours)) => base.extend(ours),
        (base, ours) => *base = ours,
    }
}
