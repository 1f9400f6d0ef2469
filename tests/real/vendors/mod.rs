//! What the suite must be told of each vendor. Everything else is the same for all of them.

pub mod claude;
pub mod codex;
pub mod grok;
pub mod kimi;

use std::path::PathBuf;

use crate::support::{Running, World};

pub trait Vendor: Sync {
    /// What `--provider` takes, and the name of its program, which is on the world's PATH.
    fn name(&self) -> &'static str;

    /// The capabilities that must be `unsupported`. `status` must list every other, and each of those must work.
    fn lacks(&self) -> &'static [&'static str];

    /// Points the agent at the scripted model at `url` (`http://127.0.0.1:PORT`), with a dummy key, and stops its
    /// other traffic.
    fn seal(&self, world: &mut World, url: &str);

    /// The scripted model's name for the API that the agent speaks.
    fn api(&self) -> &'static str {
        "completions"
    }

    /// Puts the agent on a dummy subscription, if it takes one to meet a plan's limit.
    fn subscribe(&self, _world: &mut World) {}

    /// The user's own configuration, which no session may change.
    fn config_files(&self, world: &World) -> Vec<PathBuf>;

    /// Something for `--model` other than the default, and the name by which the scripted model is then asked for.
    /// A name that holds `missing` must be refused.
    fn other_model(&self) -> (&'static str, &'static str);

    /// Something for `--effort` other than the default, which the scripted model's log then shows.
    fn other_effort(&self) -> &'static str {
        "low"
    }

    /// Runs `prompt` as a new conversation of the vendor's own command, in the project, and returns its id.
    fn begin(&self, world: &World, prompt: &str) -> String;

    /// Opens the conversation in the vendor's own client, and returns once that holds it. The client is sent SIGTERM
    /// afterwards, and all its processes must then end. `None` if a holder leaves no sign, so that adoption needs
    /// `--assume-free`.
    fn hold(&self, world: &World, id: &str) -> Option<Running>;

    /// Flags without which `--native-id` is refused although nobody holds the conversation.
    fn adoption_flags(&self) -> &'static str {
        ""
    }

    /// The provider that a session is switched to, and back from.
    fn partner(&self) -> &'static dyn Vendor {
        &claude::Claude
    }

    /// Whether a model is checked when it is chosen. If not, the provider refuses it in the next turn.
    fn checks_models(&self) -> bool {
        true
    }

    /// Settings under which it asks before it writes a file in the project.
    fn asks_about_edits(&self) -> &'static str {
        ""
    }

    /// A script that ends with the request to leave plan mode.
    fn proposes_plan(&self, plan: &str) -> String {
        format!("[[draft {plan}]] [[plan {plan}]]")
    }

    /// Whether it answers a finished background command with a turn that a client can see.
    fn shows_own_turns(&self) -> bool {
        true
    }

    /// Whether `status` lists its background tasks, which it may do although it cannot stop them.
    fn lists_tasks(&self) -> bool {
        !self.lacks().contains(&"tasks")
    }

    /// Whether a turn ends without waiting for the subagent that it started.
    fn subagents_outlive_turns(&self) -> bool {
        true
    }

    /// Whether its headless command can still run commands in a conversation that a live agent has opened.
    fn headless_has_tools_after_live(&self) -> bool {
        true
    }

    /// Flags without which `wake --headless` is refused.
    fn headless_flags(&self) -> &'static str {
        ""
    }
}
