//! What the suite must be told of each vendor. Everything else is the same for all of them.

pub mod claude;
pub mod claude_adapter;
pub mod codex;
pub mod copilot;
pub mod gemini;
pub mod grok;
pub mod kimi;
pub mod opencode;
pub mod pi;
pub mod qwen;

use std::path::PathBuf;

use crate::support::{Running, World, quote};

pub trait Vendor: Sync {
    /// What `--provider` takes, and the name of its program, which is on the world's PATH.
    fn name(&self) -> &'static str;

    /// The flags that choose it.
    fn flags(&self) -> String {
        format!("--provider {}", self.name())
    }

    /// What a user would give to `--command`.
    fn acp_command(&self) -> String {
        format!("{} acp", self.name())
    }

    /// The capabilities that must be `unsupported`. `status` must list every other, and each of those must work.
    fn lacks(&self) -> Vec<&'static str>;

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

    /// Runs `prompt` as a new conversation of another program, in the project, and returns its id. That program is the
    /// vendor's own command, or else a sidecall with a state folder of its own.
    fn begin(&self, world: &World, prompt: &str) -> String {
        let call = |line: String| world.call(line).env("SIDECALL_HOME", world.root().join("elsewhere")).run().ok();
        call(format!("launch other {} {}", self.flags(), quote(prompt)));
        call("close other".to_owned()).str("native_id").to_owned()
    }

    /// Opens the conversation in the vendor's own client, and returns once that holds it. The client is sent SIGTERM
    /// afterwards, and all its processes must then end. `None` if a holder leaves no sign, so that adoption needs
    /// `--assume-free`.
    fn hold(&self, _world: &World, _id: &str) -> Option<Running> {
        None
    }

    /// Flags without which `--native-id` is refused although nobody holds the conversation.
    fn adoption_flags(&self) -> &'static str {
        ""
    }

    /// Whether a process that has a conversation open leaves a sign that sidecall reads.
    fn shows_holder(&self) -> bool {
        self.adoption_flags().is_empty()
    }

    /// Whether sidecall can tell an answer that was cut at the model's limit from a whole one.
    fn shows_cut_answers(&self) -> bool {
        true
    }

    /// Whether sidecall can tell an answer that a content filter has ended from a whole one.
    fn shows_refusals(&self) -> bool {
        true
    }

    /// Whether its tokens are known after each call of the model, and not only at the end of a turn.
    fn counts_each_call(&self) -> bool {
        true
    }

    /// Whether `inspect mcp` has the state of a server that is switched on.
    fn shows_servers(&self) -> bool {
        ["claude", "codex", "kimi", "grok"].contains(&self.name())
    }

    /// Whether some turn's cost includes the call that names the conversation.
    fn pays_for_titles(&self) -> bool {
        false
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

/// The capabilities that plain ACP has no way to offer, and `more`.
fn lacks_over_acp_and(more: &[&'static str]) -> Vec<&'static str> {
    [
        "headless",
        "steer",
        "compact",
        "rewind_files",
        "rewind_conversation",
        "sandbox",
        "instructions",
        "tasks",
        "inspect_agents",
        "inspect_account",
        "inspect_quota",
    ]
    .iter()
    .chain(more)
    .copied()
    .collect()
}
