//! A person at a vendor's real terminal client, under tmux.

use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use rustix::process::Signal;
use serde_json::json;

use crate::rig::{Rig, mentions};
use crate::support::tmux::Tmux;
use crate::support::{Call, Running, SIDECALL, World, await_gone, await_some, eventually, quote, signal};
use crate::vendors::{Vendor, claude::Claude, codex::Codex, grok::Grok};

const WIDTH: usize = 200;
/// The id of a new conversation, for the clients that let us choose it.
const CHOSEN_ID: &str = "5e55104e-0000-4000-8000-000000000001";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Client {
    Claude,
    /// Codex's client holds its thread itself.
    Codex,
    /// A server that outlives Codex's client holds the thread, as its daemon does.
    SharedCodex,
    Grok,
}

impl Client {
    pub fn vendor(self) -> &'static dyn Vendor {
        match self {
            Self::Claude => &Claude,
            Self::Codex | Self::SharedCodex => &Codex,
            Self::Grok => &Grok,
        }
    }

    /// Answers beforehand what the client would ask, or note in its configuration, at its first start.
    fn prepare(self, world: &mut World) {
        let runtime = tempfile::Builder::new().prefix("run").tempdir_in(world.root()).unwrap();
        world.set_env("XDG_RUNTIME_DIR", runtime.keep());
        let project = world.cwd().display().to_string();
        match self {
            Self::Claude => {
                let answers = json!({
                    "hasCompletedOnboarding": true,
                    "customApiKeyResponses": {"approved": ["dummy"]},
                    "projects": {project: {"hasTrustDialogAccepted": true}},
                });
                world.write(world.home().join(".claude.json"), answers.to_string());
            }
            Self::Codex | Self::SharedCodex => {
                let file = world.home().join(".codex/config.toml");
                let trust = format!("[projects.{project:?}]\ntrust_level = \"trusted\"\n");
                let quiet = "[tui]\nscreen_reader_detection_done = true\nshow_tooltips = false\nanimations = false\n";
                world.write(&file, world.read(&file).unwrap() + &trust + quiet);
            }
            Self::Grok => {}
        }
    }

    fn new_conversation(self) -> String {
        match self {
            Self::Claude => format!("claude --permission-mode manual --session-id {CHOSEN_ID}"),
            Self::Codex => "codex --no-daemon".to_owned(),
            Self::SharedCodex => "codex".to_owned(),
            Self::Grok => format!("grok --session-id {CHOSEN_ID}"),
        }
    }

    /// Matches the screen of a client that takes input.
    fn input_box(self) -> &'static str {
        match self {
            Self::Claude => r"─\n❯.*\n─",
            // The model's name appears below the box once the thread is open.
            Self::Codex | Self::SharedCodex => r"^› .*\n─+\n+ +\S+ \S+ · ",
            Self::Grok => r"│ ❯ .*│\n +╰",
        }
    }
}

/// A [`Rig`] in which a client opens without a dialog.
pub struct Desk {
    client: Client,
    /// Codex's shared server, and its socket. Codex names that after its home, so no two tests meet there.
    server: Option<(Running, PathBuf)>,
    rig: Rig,
}

impl Desk {
    pub fn new(client: Client) -> Self {
        Self::prepared(client, |_| ())
    }

    /// What `prepare` writes counts as the user's own configuration.
    pub fn prepared(client: Client, prepare: impl FnOnce(&mut World)) -> Self {
        let rig = Rig::prepared(client.vendor(), |world| {
            client.prepare(world);
            prepare(world);
        });
        let server = (client == Client::SharedCodex).then(|| {
            let server = Call::new(rig.program("codex")).arg("app-server").arg("--listen=unix://").spawn();
            let link = rig.home().join(".codex/app-server-control/app-server-control.sock");
            (server, await_some("Codex's server to listen", || link.canonicalize().ok()))
        });
        Self { client, server, rig }
    }

    /// Opens the client on a new conversation, and has one turn there: `[[say first]]`. Returns the conversation's id.
    pub fn begin(&self) -> (Person<'_>, String) {
        self.begin_with("")
    }

    /// As [`Self::begin`], with more `flags` for the client.
    pub fn begin_with(&self, flags: &str) -> (Person<'_>, String) {
        let person = self.open(&format!("{} {flags}", self.client.new_conversation()));
        person.hears("first");
        let id = match self.client {
            Client::Claude | Client::Grok => CHOSEN_ID.to_owned(),
            Client::Codex | Client::SharedCodex => newest_thread(&self.home().join(".codex/sessions")),
        };
        self.await_record(&id);
        (person, id)
    }

    /// Claude Code writes its transcript a moment after it has shown the answer.
    pub fn await_record(&self, id: &str) {
        eventually("the vendor's record", || mentions(&self.ok(format!("list --native {}", self.provider())), id));
    }

    /// Runs a bash command `line` in a new terminal, and returns once it shows the client, ready for input.
    #[track_caller]
    pub fn open(&self, line: &str) -> Person<'_> {
        let person = self.terminal(line);
        person.await_ready();
        person
    }

    /// Runs a bash command `line` in a new terminal, with `sidecall` on its PATH. The screen outlasts the command.
    pub fn terminal(&self, line: &str) -> Person<'_> {
        let (ours, line) = (quote(Path::new(SIDECALL).parent().unwrap()), quote(line));
        let script = format!("tmux set-option remain-on-exit on; PATH={ours}:$PATH exec bash -c {line}");
        let tmux = Tmux::running(&self.rig, &script, WIDTH);
        let pid = tmux.run(&["display-message", "-p", "#{pane_pid}"]).trim().parse().unwrap();
        Person { client: self.client, pid, tmux }
    }

    /// The `resume_command` of session `s`, as a command line.
    #[track_caller]
    pub fn resume_command(&self) -> String {
        shell_words::join(self.ok("status s").list("resume_command").iter().map(|word| word.as_str().unwrap()))
    }

    /// Ends Codex's shared server, which then holds nothing. The other clients have none.
    pub fn stop_server(&self) {
        if let Some((server, _)) = &self.server {
            signal(server.pid(), Signal::KILL);
            await_gone(server.pid());
        }
    }
}

impl Deref for Desk {
    type Target = Rig;

    fn deref(&self) -> &Rig {
        &self.rig
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        self.stop_server();
        // They lie outside the world, in a folder that all of the user's servers share.
        for file in self.server.iter().flat_map(|(_, socket)| [socket.clone(), socket.with_extension("lock")]) {
            let _ = fs::remove_file(file);
        }
    }
}

/// The id that ends the name of the last rollout under `folder`.
fn newest_thread(folder: &Path) -> String {
    let last = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).max().expect("a rollout");
    if last.is_dir() {
        return newest_thread(&last);
    }
    let name = last.file_stem().unwrap().to_str().unwrap();
    name[name.len() - CHOSEN_ID.len()..].to_owned()
}

/// One terminal. It derefs to [`Tmux`] for `screen`, `shows`, `types` and `hang_up`, and is closed when dropped.
pub struct Person<'a> {
    client: Client,
    /// The terminal's own process: the last command of its line.
    pub pid: u32,
    tmux: Tmux<'a>,
}

impl Person<'_> {
    #[track_caller]
    pub fn await_ready(&self) {
        self.shows(self.client.input_box());
    }

    /// Enters `text`, which is one line, and does not wait for the answer.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        let start: String = text.chars().take(WIDTH / 2).collect();
        let before = self.sees(&start);
        // A client takes fast typing for a paste, and the Enter behind it for a part of that. A real paste has an end.
        self.run(&["set-buffer", "--", text]);
        self.run(&["paste-buffer", "-p"]);
        eventually("the text to be in the input box", || self.sees(&start) > before);
        self.types("\r");
        self
    }

    /// Says `[[say WORD]]`, and waits for the end of that turn.
    #[track_caller]
    pub fn hears(&self, word: &str) {
        self.says(&format!("[[say {word}]]")).await_answer(word);
    }

    /// Waits for a turn whose answer is `text` to be over. Each client then says how long it worked.
    #[track_caller]
    pub fn await_answer(&self, text: &str) {
        self.shows(&format!(r"^\W*{}( .*)?\n+.* for <?\d", regex_lite::escape(text)));
    }

    /// Presses Enter until the dialog that shows `text` has closed, since one that has just opened ignores keys.
    #[track_caller]
    pub fn confirms(&self, text: &str) {
        eventually("the dialog to close", || {
            self.types("\r");
            self.sees(text) == 0
        });
    }

    /// How often `text` is on the screen.
    pub fn sees(&self, text: &str) -> usize {
        self.screen().matches(text).count()
    }

    /// Leaves the client, and returns the exit status of the terminal's command.
    #[track_caller]
    pub fn quits(&self) -> i32 {
        self.says("/exit").await_exit()
    }

    /// Waits for the terminal's command to exit, and returns its status.
    #[track_caller]
    pub fn await_exit(&self) -> i32 {
        await_some("the terminal's command to exit", || {
            // tmux can miss the SIGCHLD of a pane that is closing. At the next one it reaps all of its children.
            // It can miss this job's SIGCHLD as well, so we do not wait for the job.
            self.run(&["run-shell", "-b", "true"]);
            self.run(&["display-message", "-p", "#{pane_dead_status}"]).trim().parse().ok()
        })
    }
}

impl<'a> Deref for Person<'a> {
    type Target = Tmux<'a>;

    fn deref(&self) -> &Tmux<'a> {
        &self.tmux
    }
}

mod tests {
    use super::{Client, Desk};
    use crate::support::await_gone;

    fn a_conversation_is_held_while_its_client_is_open(client: Client) {
        let desk = Desk::new(client);
        let (person, id) = desk.begin();
        let adopt = format!("resume s {} --native-id {id}", desk.provider());
        desk.run(&adopt).fails(4, "session_held");
        person.hears("second");
        assert_eq!(person.quits(), 0);
        desk.stop_server();

        desk.ok(adopt);
        desk.remembers("s", &["first", "second"], &[]);
        desk.sleep();
        let person = desk.open(&desk.resume_command());
        person.hears("third");
        person.hang_up();
        await_gone(person.pid);
    }

    #[test]
    fn claude() {
        a_conversation_is_held_while_its_client_is_open(Client::Claude);
    }

    #[test]
    fn codex() {
        a_conversation_is_held_while_its_client_is_open(Client::Codex);
    }

    #[test]
    fn shared_codex() {
        a_conversation_is_held_while_its_client_is_open(Client::SharedCodex);
    }

    #[test]
    fn grok() {
        a_conversation_is_held_while_its_client_is_open(Client::Grok);
    }
}
