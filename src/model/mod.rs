//! The nouns that every other part shares. Nothing here does I/O or knows a vendor.

mod agent;
mod call;
mod failure;
mod feature;
mod inspection;
mod mcp;
mod names;
mod record;
pub mod redact;
mod report;
mod request;
mod settings;
mod time;
mod turn;

pub use agent::*;
pub use call::*;
pub use failure::*;
pub use feature::*;
pub use inspection::*;
pub use mcp::*;
pub use names::*;
pub use record::*;
pub use report::*;
pub use request::*;
pub use settings::*;
pub use time::*;
pub use turn::*;

/// The sizes past which input is refused.
pub mod limits {
    pub const PROMPT_BYTES: usize = 8 << 20;
    /// Linux's bound on one argument, less its NUL.
    pub const ARGV_PROMPT_BYTES: usize = 131_071;
    pub const IMAGE_BYTES: usize = 20 << 20;
    pub const QUEUED_TURNS: usize = 1_000;
    pub const KEY_BYTES: usize = 512;
    pub const AGENT_LINE_BYTES: usize = 64 << 20;
    pub const PREVIEW_BYTES: usize = 4_096;
    /// A shell line or URL that an agent asks about. Linux takes no longer argument, so `sh -c` could not run more.
    pub const COMMAND_BYTES: usize = 128 << 10;
    pub const PATH_BYTES: usize = 4_096;
    /// In one tool call.
    pub const PATHS: usize = 1_000;
    pub const RULE_BYTES: usize = 1_024;
    pub const HANDOFF_BYTES: usize = 64 << 10;
}

/// The longest start of `text` that fits in `bytes`.
pub fn head(text: &str, bytes: usize) -> &str {
    (0..=bytes.min(text.len())).rev().find_map(|end| text.get(..end)).unwrap_or_default()
}

/// The longest end of `text` that fits in `bytes`.
pub fn tail(text: &str, bytes: usize) -> &str {
    (text.len().saturating_sub(bytes)..=text.len()).find_map(|start| text.get(start..)).unwrap_or_default()
}

/// The SHA-256 of `parts` in hex. Each part's length is hashed too, so that no two lists collide.
pub fn digest<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    use sha2::Digest;
    let mut hasher = sha2::Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    let nibbles = hasher.finalize().into_iter().flat_map(|byte| [byte >> 4, byte & 15]);
    nibbles.filter_map(|nibble| char::from_digit(nibble.into(), 16)).collect()
}

/// JSON for one of our own types. They all have string keys, so this cannot fail.
pub fn to_json(value: impl serde::Serialize) -> serde_json::Value {
    serde_json::to_value(value).unwrap_or_default()
}

/// Declares an enum whose variants are spelt the same on the command line, on the socket and on disk.
macro_rules! words {
    ($(#[$meta:meta])* $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($(#[$variant_meta])* #[serde(rename = $word)] $variant,)+
        }

        impl $name {
            pub const WORDS: &[&str] = &[$($word),+];

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(word: &str) -> Result<Self, String> {
                match word {
                    $($word => Ok(Self::$variant),)+
                    _ => Err(format!("{word:?} is not one of: {}", Self::WORDS.join(", "))),
                }
            }
        }
    };
}
pub(crate) use words;

/// Stores a type as the text that its `Display` writes and its `FromStr` checks.
macro_rules! stored_as_text {
    ($name:ty) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                <String as serde::Deserialize>::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}
use stored_as_text;
