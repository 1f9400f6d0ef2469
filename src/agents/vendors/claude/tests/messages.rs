//! What of a text Claude Code is allowed to act on.

use proptest::prelude::*;

use super::*;
use crate::agents::vendors::claude::message::UserMessage;

/// The frame for `typed` followed by `piped`.
fn frame(typed: &str, piped: &str, version: &str) -> Result<Value, Failure> {
    let message = UserMessage::text(&format!("{typed}{piped}"), 0..typed.len(), &[], Some(version));
    message.map(|message| message.into_frame(ID))
}

#[test]
fn text_is_marked_as_literal_only_where_it_has_to_be() {
    for (typed, piped, is_literal) in [
        ("see @a", "", false),
        ("", "mail a@b.example or @ noon", false),
        ("see ", "@~/a", true),
        ("", "\u{3002}@~/a", true),
        ("/clear", "", true),
    ] {
        let frame = frame(typed, piped, "2.1.248").unwrap();
        assert_eq!(frame["message"]["content"], format!("{typed}{piped}"));
        assert_eq!(frame["client_composed"] == true, is_literal, "{frame}");
    }
}

#[test]
fn the_last_block_holds_only_the_typed_mentions() {
    let frame = frame(r#"see @a and @"b c" or @"d"#, r#" @~/e""#, "2.1.358").unwrap();
    let mentioned = "<system-reminder>\nThe user mentioned @a @\"b c\" @\"d\n</system-reminder>";
    assert_eq!(frame["message"]["content"][1]["text"], mentioned);
}

#[test]
fn an_old_release_is_sent_nothing_that_it_would_act_on() {
    for version in ["2.1.247", "1.9.999", ""] {
        for piped in [" /clear", "/a:b c", "see @~/a"] {
            assert_eq!(frame("", piped, version).unwrap_err().code, Code::Unsupported);
        }
        assert!(frame("see @a", " b", version).is_ok() && frame("", "/usr/bin/cc fails", version).is_ok());
    }
    assert!(frame("", "/clear", "3.0.0-beta").is_ok());
}

proptest! {
    #![proptest_config(crate::model::seeded())]

    #[test]
    fn no_piped_mention_is_searched(typed in "[@\" aé\u{3000}]{0,9}", piped in "[@\" aé]{0,5}") {
        let frame = frame(&typed, &format!("{piped} @SECRET\""), "2.1.358").unwrap();
        let last = frame["message"]["content"][1]["text"].as_str();
        prop_assert!(frame["client_composed"] == true || last.is_some_and(|text| !text.contains("SECRET")));
    }
}
