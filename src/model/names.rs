//! Names and ids, checked when they are made so that none can pass for an option or a path.

use super::{limits, stored_as_text};

/// Turns are numbered from 1 in each session.
pub type TurnNumber = u64;

macro_rules! checked_text {
    ($(#[$meta:meta])* $name:ident, $check:expr, $rule:literal) => {
        $(#[$meta])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                let check: fn(&str) -> bool = $check;
                if check(text) { Ok(Self(text.to_owned())) } else { Err($rule.to_owned()) }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(&self.0)
            }
        }

        stored_as_text!($name);
    };
}

checked_text!(
    /// What the user calls a session. Safe as a file name.
    SessionName,
    is_name,
    "a session name has 1 to 64 letters, digits, '.', '_' or '-', and starts with a letter or digit"
);
checked_text!(
    /// A row of the provider registry, or an ACP agent given by its command.
    Provider,
    is_name,
    "a provider is a short name such as claude, codex or demo"
);
checked_text!(
    /// An agent's own id for a conversation. Never an option, and never a way up a path.
    NativeId,
    |id| {
        (1..=512).contains(&id.len())
            && !id.starts_with('-')
            && !id.contains(char::is_control)
            && !id.split('/').any(|part| part == "..")
    },
    "a conversation id has 1 to 512 bytes, no leading '-', no '../' and no control character"
);
checked_text!(
    /// The caller's name for a change, which makes a repeat of it harmless.
    Key,
    |key| (1..=limits::KEY_BYTES).contains(&key.len()),
    "a key has 1 to 512 bytes"
);

fn is_name(text: &str) -> bool {
    text.len() <= 64
        && text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

impl NativeId {
    /// The id as one component of a path, if it is one. An ACP agent's ids may hold slashes.
    pub fn as_file_name(&self) -> Option<&str> {
        (!self.0.contains('/') && self.0 != ".").then_some(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use proptest::prelude::*;

    use super::*;
    use crate::model::seeded;

    #[test]
    fn no_name_is_an_option_or_a_path() {
        for bad in ["", "-x", ".hidden", "..", "../x", "a/b", "a b", "a\nb", "é", &"x".repeat(65)] {
            assert!(bad.parse::<SessionName>().is_err(), "{bad:?}");
        }
        assert!("x".repeat(64).parse::<SessionName>().is_ok());
    }

    #[test]
    fn no_conversation_id_is_an_option_or_a_way_up() {
        for bad in ["", "--help", "../x", "a/../b", "..", "a\nb"] {
            assert!(bad.parse::<NativeId>().is_err(), "{bad:?}");
        }
        assert_eq!("/etc/passwd".parse::<NativeId>().unwrap().as_file_name(), None);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_name_that_is_taken_is_one_plain_part_of_a_path(text in "[a.._/é\\x00 -]{0,4}") {
            let (session, id) = (text.parse::<SessionName>().ok(), text.parse::<NativeId>().ok());
            for name in session.iter().map(SessionName::as_str).chain(id.iter().filter_map(NativeId::as_file_name)) {
                prop_assert_eq!(Path::new(name).file_name(), Some(text.as_ref()));
                prop_assert!(!name.starts_with('-') && !name.contains('\0'));
            }
        }
    }
}
