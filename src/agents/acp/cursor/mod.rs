//! Cursor's CLI. All of this follows its documents and other clients' reports: it has never met the real program.

mod headless;
mod live;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::shelf::{self, Shelf};
use crate::agents::json::owned;
use crate::agents::verdict::{Cause, VendorError};
use crate::agents::{Environment, Holder, Launch, NativeConversation, Start, Vendor};
use crate::model::{Failure, Headless, NativeId, Timestamp};
use crate::os::process;

pub const HOME_VARIABLE: &str = "CURSOR_CONFIG_DIR";

const NAME: &str = "Cursor";
const PROGRAM: &str = "cursor-agent";
/// So much of a script is searched for the program that it wraps.
const SCRIPT_BYTES: u64 = 16 << 10;
const PROJECT_FILES: [&str; 3] = [".cursor/hooks.json", ".cursor/mcp.json", ".cursor/cli.json"];
const STORE: &str = "store.db";
/// How the text begins in which Cursor reports a failure of its service, and what such a failure is.
const COMPLAINTS: [(&str, Option<Cause>); 7] = [
    ("Error: RetriableError", None),
    ("Error: NonRetriableError", None),
    ("Error: ActionRequiredError", None),
    ("Error: ConnectError", None),
    ("Upgrade your plan to continue", Some(Cause::Limit)),
    ("Add a payment method to continue", Some(Cause::Limit)),
    ("Please sign in to continue", Some(Cause::Login)),
];

pub struct Cursor;

impl Vendor for Cursor {
    fn live(&self, start: &Start<'_>) -> Result<Launch, Failure> {
        let mut launch = super::launch(&["acp"], live::Live::default(), start);
        launch.env.push(("NO_OPEN_BROWSER".into(), Some("1".into())));
        Ok(launch)
    }

    fn headless(&self, start: &Start<'_>, turn: &Headless) -> Result<Launch, Failure> {
        headless::launch(start, turn)
    }

    fn project_settings(&self, cwd: &Path, env: &Environment) -> Vec<PathBuf> {
        let is_home = env.get("HOME").is_some_and(|home| cwd == home);
        PROJECT_FILES.iter().map(|file| cwd.join(file)).filter(|file| !is_home && file.is_file()).collect()
    }

    /// Whether its client keeps the store open between turns is not known, so only a sighting counts.
    fn holder(&self, id: &NativeId, _cwd: &Path, env: &Environment, ours: &dyn Fn(u32) -> bool) -> Holder {
        let stored = Home::of(env).and_then(|home| home.find(id));
        let openers = stored.map(|stored| process::openers(&stored.folder.join(STORE))).unwrap_or_default();
        openers.into_iter().find(|pid| !ours(*pid)).map_or(Holder::Unknown, Holder::Process)
    }

    /// Its layout is undocumented, so a conversation that is not found may yet exist.
    fn locate(&self, id: &NativeId, env: &Environment) -> Result<Option<NativeConversation>, Failure> {
        Ok(Home::of(env).and_then(|home| home.find(id)).and_then(|stored| stored.describe(id.clone())))
    }

    fn conversations(&self, env: &Environment) -> Result<Vec<NativeConversation>, Failure> {
        let Some(home) = Home::of(env) else { return Ok(Vec::new()) };
        let sessions =
            shelf::named_children(&home.sessions).map(|(id, folder)| (id, Stored { folder, is_chat: false }));
        let chats = home.chats.all().map(|(id, folder)| (id, Stored { folder, is_chat: true }));
        Ok(sessions.chain(chats).filter_map(|(id, stored)| stored.describe(id)).collect())
    }
}

/// Whether a program is Cursor's by what it links to or wraps. Grok, among others, also installs one called `agent`.
pub fn is_its_program(path: &Path) -> bool {
    let Ok(target) = path.canonicalize() else { return false };
    let wraps_it = || {
        let mut start = Vec::new();
        let is_read = File::open(&target).and_then(|file| file.take(SCRIPT_BYTES).read_to_end(&mut start)).is_ok();
        is_read && start.starts_with(b"#!") && String::from_utf8_lossy(&start).contains(PROGRAM)
    };
    path.ends_with(PROGRAM) || target.iter().any(|part| part == PROGRAM) || wraps_it()
}

/// ACP sessions and the chats of its own client are stored apart, and neither can be opened as the other.
struct Home {
    sessions: PathBuf,
    chats: Shelf,
}

struct Stored {
    folder: PathBuf,
    is_chat: bool,
}

impl Home {
    fn of(env: &Environment) -> Option<Self> {
        let home = env.vendor_home(HOME_VARIABLE, ".cursor")?;
        Some(Self { sessions: home.join("acp-sessions"), chats: Shelf(home.join("chats")) })
    }

    fn find(&self, id: &NativeId) -> Option<Stored> {
        match self.sessions.join(id.as_file_name()?) {
            folder if folder.join(STORE).is_file() => Some(Stored { folder, is_chat: false }),
            _ => self.chats.find(id, STORE).map(|folder| Stored { folder, is_chat: true }),
        }
    }
}

impl Stored {
    fn describe(&self, native_id: NativeId) -> Option<NativeConversation> {
        let changed = self.folder.join(STORE).metadata().ok()?.modified().ok();
        let meta = shelf::read_json(&self.folder.join("meta.json")).unwrap_or_default();
        Some(NativeConversation {
            native_id,
            cwd: owned(&meta["cwd"]).map(PathBuf::from),
            title: owned(&meta["title"]),
            updated_at: changed.map(|time| Timestamp::from(time).utc()),
            headless_only: self.is_chat,
        })
    }
}

/// The failure that a piece of the answer really is, if it is one.
fn complaint(piece: &str) -> Option<Failure> {
    let (_, cause) = COMPLAINTS.iter().find(|(start, _)| piece.trim_start().starts_with(start))?;
    Some(VendorError { cause: *cause, message: piece, ..VendorError::default() }.failure())
}
