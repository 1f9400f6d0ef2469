//! Where Cursor keeps its conversations, and what their files say.

use std::path::PathBuf;

use crate::agents::shared::json::non_empty;
use crate::agents::shared::session_dirs::{SessionDirs, named_children};
use crate::agents::shared::vendor_file::read_json;
use crate::agents::{Environment, NativeConversation};
use crate::model::{NativeId, Timestamp};

pub const HOME_VARIABLE: &str = "CURSOR_CONFIG_DIR";

const STORE: &str = "store.db";

/// ACP sessions and the chats of Cursor's own client are stored apart, and neither can be opened as the other.
pub struct CursorHome {
    sessions: PathBuf,
    chats: SessionDirs,
}

pub struct CursorConversation {
    folder: PathBuf,
    /// It is a chat of Cursor's own client, and not an ACP session.
    pub is_chat: bool,
}

impl CursorHome {
    pub fn of(env: &Environment) -> Option<Self> {
        let home = env.vendor_home(HOME_VARIABLE, ".cursor")?;
        Some(Self { sessions: home.join("acp-sessions"), chats: SessionDirs::new(home.join("chats")) })
    }

    pub fn all(&self) -> impl Iterator<Item = (NativeId, CursorConversation)> {
        let stored = |is_chat| move |(id, folder)| (id, CursorConversation { folder, is_chat });
        named_children(&self.sessions).map(stored(false)).chain(self.chats.all().map(stored(true)))
    }

    pub fn find(&self, id: &NativeId) -> Option<CursorConversation> {
        match self.sessions.join(id.as_file_name()?) {
            folder if folder.join(STORE).is_file() => Some(CursorConversation { folder, is_chat: false }),
            _ => self.chats.find(id, STORE).map(|folder| CursorConversation { folder, is_chat: true }),
        }
    }
}

impl CursorConversation {
    pub fn store(&self) -> PathBuf {
        self.folder.join(STORE)
    }

    pub fn describe(&self, native_id: NativeId) -> Option<NativeConversation> {
        let changed = self.store().metadata().ok()?.modified().ok();
        let meta = read_json(&self.folder.join("meta.json")).unwrap_or_default();
        Some(NativeConversation {
            native_id,
            cwd: non_empty(&meta["cwd"]).map(PathBuf::from),
            title: non_empty(&meta["title"]),
            updated_at: changed.map(|time| Timestamp::from(time).utc()),
            headless_only: self.is_chat,
        })
    }
}
