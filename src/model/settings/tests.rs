//! The JSON of settings is stored in journals, and a keyed `set` is known by its digest, so it must never change.
//! A new setting leaves these texts as they are, since it is left out while it is unset.

use super::{Change, Settings};
use crate::model::Feature;

const NO_CHANGE: &str = concat!(
    r#"{"provider":null,"command":null,"model":null,"effort":null,"sandbox":null,"instructions":null,"title":null,"#,
    r#""mode":null,"on_approval":null,"allow":null,"request_ttl":null,"idle":null,"silence_limit":null,"#,
    r#""notify":null,"mcp_config":null,"env_file":null,"clean_env":null,"context":null,"cwd":null,"native_id":null}"#,
);
const SET_ALL: &str = concat!(
    r#"{"provider":"a","command":["x","y"],"model":"m","effort":"e","sandbox":"full","instructions":"i","title":"t","#,
    r#""mode":"plan","on_approval":"deny","allow":["read"],"deny":["shell:rm *"],"add_dir":["/d"],"untrusted":true,"#,
    r#""request_ttl":"1s","idle":"never","silence_limit":"3s","notify":["n"],"mcp_config":"/m","env_file":"/e","#,
    r#""clean_env":true,"context":"fresh","cwd":"/c","native_id":"id"}"#,
);
const CLEAR_ALL: &str = concat!(
    r#"{"provider":null,"command":[],"model":"","effort":"","sandbox":null,"instructions":"","title":"","#,
    r#""mode":null,"on_approval":null,"allow":[],"deny":[],"add_dir":[],"untrusted":false,"#,
    r#""request_ttl":null,"idle":null,"silence_limit":null,"notify":[],"mcp_config":"","env_file":"","#,
    r#""clean_env":false,"context":null,"cwd":null,"native_id":null}"#,
);

const DEFAULTS: &str = concat!(
    r#"{"provider":"a","profiles":{},"instructions":null,"title":null,"mode":"ask","on_approval":"ask","allow":[],"#,
    r#""request_ttl":"12h","idle":"30m","silence_limit":"30m","notify":null,"mcp_config":null,"mcp_disabled":[],"#,
    r#""env_file":null,"clean_env":false}"#,
);
const ALL_SET: &str = concat!(
    r#"{"provider":"a","profiles":{"a":{"command":["x","y"],"model":"m","effort":"e","sandbox":"full"}},"#,
    r#""instructions":"i","title":"t","mode":"plan","on_approval":"deny","allow":["read"],"deny":["shell:rm *"],"#,
    r#""add_dir":["/d"],"untrusted":true,"request_ttl":"1s","idle":"never","silence_limit":"3s","notify":["n"],"#,
    r#""mcp_config":"/m","mcp_disabled":[],"env_file":"/e","clean_env":true}"#,
);
const ALL_CLEARED: &str = concat!(
    r#"{"provider":"a","profiles":{"a":{"command":null,"model":null,"effort":null,"sandbox":"full"}},"#,
    r#""instructions":null,"title":null,"mode":"plan","on_approval":"deny","allow":[],"untrusted":false,"#,
    r#""request_ttl":"1s","idle":"never","silence_limit":"3s","notify":null,"mcp_config":null,"mcp_disabled":[],"#,
    r#""env_file":null,"clean_env":false}"#,
);

fn change(json: &str) -> Change {
    serde_json::from_str(json).unwrap()
}

fn settings(json: &str) -> Settings {
    serde_json::from_str(json).unwrap()
}

fn json(value: impl serde::Serialize) -> String {
    serde_json::to_string(&value).unwrap()
}

#[test]
fn a_change_is_written_as_it_always_was() {
    assert_eq!(json(Change::default()), NO_CHANGE);
    assert!(change("{}").is_empty() && change(NO_CHANGE).is_empty());
    for text in [SET_ALL, CLEAR_ALL] {
        assert_eq!(json(change(text)), text);
    }
}

#[test]
fn settings_are_written_as_they_always_were() {
    let mut current = Settings::new("a".parse().unwrap());
    for (step, expected) in [(NO_CHANGE, DEFAULTS), (SET_ALL, ALL_SET), (NO_CHANGE, ALL_SET), (CLEAR_ALL, ALL_CLEARED)]
    {
        current = current.changed(&change(step));
        assert_eq!(json(&current), expected);
        assert_eq!(settings(expected), current);
    }
}

#[test]
fn only_a_setting_in_use_needs_its_feature() {
    let all = [Feature::Deny, Feature::AddDir, Feature::Untrusted];
    assert_eq!(change(SET_ALL).needs(), all);
    assert_eq!(settings(ALL_SET).needs(), all);
    assert!(change(CLEAR_ALL).needs().is_empty() && settings(ALL_CLEARED).needs().is_empty());
}

#[test]
fn a_later_change_overrules_what_both_name_but_not_another_providers_own() {
    let queued = change(r#"{"provider":"a","model":"old","title":"old","idle":"9s","context":"handoff"}"#);
    let later = change(r#"{"model":"new","title":"","mode":"plan","context":"fresh"}"#);
    for (current, model) in [("a", "new"), ("b", "old")] {
        let expected = format!(r#"{{"provider":"a","model":"{model}","title":"","idle":"9s","context":"handoff"}}"#);
        assert_eq!(queued.overruled_by(&later, &current.parse().unwrap()), change(&expected));
    }
}
