//! What is hidden, and what must stay in sight.

mod approval;
mod output;
mod property;

use serde_json::json;

use super::hide::HIDDEN;
use super::*;

#[test]
fn secrets_are_hidden() {
    for (given, shown) in [
        ("API_TOKEN=abc123 make", "API_TOKEN=[redacted] make"),
        ("curl -H 'Authorization: Bearer abc.def' x", "curl -H 'Authorization: Bearer [redacted]' x"),
        ("curl -H \"X-Api-Key: abc\" x", "curl -H \"X-Api-Key: [redacted]\" x"),
        ("login sk-ant-0123456789abcdefgh", "login [redacted]"),
        ("KEY=sk-ant-0123456789abcdefgh make", "KEY=[redacted] make"),
        ("mysql --password=hunter2", "mysql --password=[redacted]"),
        ("password = \"hunter2\"", "password = \"[redacted]\""),
        ("TOKEN=abc; curl -d \"t=$TOKEN\"", "TOKEN=[redacted]; curl -d \"t=$TOKEN\""),
    ] {
        assert_eq!(preview(given), shown);
        assert_eq!(text(given), shown);
    }
    assert_eq!(text("sk-ant-0123456789abcdefgh\npassword: hunter2"), "[redacted]\npassword: [redacted]");
}

#[test]
fn nothing_that_would_run_is_hidden() {
    for command in [
        "API_TOKEN=$(rm x) make",
        "API_TOKEN=`rm x` make",
        "API_TOKEN= reboot",
        "TOKEN=reboot; $TOKEN",
        "TOKEN=reboot; eval \"${TOKEN}\"",
        "./sk-0123456789abcdefgh",
        "X=bearer shutdown",
        "./token=/../evil",
        "true; token:/../evil",
        "true; sk-0123456789abcdefgh",
        "git -c credential.helper=evil pull",
        "echo -----BEGIN PRIVATE KEY-----\nreboot\necho -----END PRIVATE KEY-----",
        "run --max_tokens=100 --sort-key=name",
    ] {
        assert_eq!(preview(command), command);
    }
    assert_eq!(preview("API_TOKEN=abc$(rm x);ls"), "API_TOKEN=[redacted]$(rm x);ls");
}

#[test]
fn private_keys_are_hidden_on_many_lines_or_one() {
    let key = format!("-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----\n", "Ab1+".repeat(16));
    for given in [key.clone(), key.replace('\n', "\\n")] {
        assert!(!text(&given).contains("Ab1+") && !preview(&given).contains("Ab1+"), "{given}");
    }
}

#[test]
fn a_private_key_is_hidden_however_its_lines_are_framed() {
    let body = "Ab1+".repeat(16);
    let key = |lead: &str, end: &str| {
        ["-----BEGIN PRIVATE KEY-----", &body, "-----END PRIVATE KEY-----"].map(|line| [lead, line, end].concat())
    };
    for (lead, end) in [("+", "\n"), ("-", "\n"), ("     2\t", "\n"), ("", " "), ("", "\r\n")] {
        let given = key(lead, end).concat();
        assert!(!text(&given).contains("Ab1+") && !preview(&given).contains("Ab1+"), "{given}");
    }
    for lead in ["2→", "id_rsa:2:"] {
        assert!(!text(&key(lead, "\n").concat()).contains("Ab1+"), "{lead}");
    }
}

#[test]
fn a_private_key_does_not_shield_other_secrets_on_its_line() {
    let given = r#"{"private_key":"-----BEGIN PRIVATE KEY-----\nAb1+\n-----END PRIVATE KEY-----","token":"abc"}"#;
    assert!(!text(given).contains("abc") && !preview(given).contains("abc"));
}

#[test]
fn output_shows_no_part_of_a_password_whatever_its_characters() {
    for (given, shown) in [
        ("DB_PASSWORD=p$ss(w0rd)", "DB_PASSWORD=[redacted]"),
        ("DB_PASSWORD=$tart x", "DB_PASSWORD=[redacted] x"),
        (r#"{"password": "two \"words\"", "n": 1}"#, r#"{"password": "[redacted]", "n": 1}"#),
        ("secret='a b' token=c", "secret='[redacted]' token=[redacted]"),
    ] {
        assert_eq!(text(given), shown);
    }
}

#[test]
fn a_variable_is_redacted_where_its_name_and_value_are_two_fields() {
    let mut value = json!([{"name": "GH_TOKEN", "value": "abc"}, {"name": "HOME", "value": "/root"}]);
    assert!(input(&mut value));
    assert_eq!(value, json!([{"name": "GH_TOKEN", "value": HIDDEN}, {"name": "HOME", "value": "/root"}]));
}

#[test]
fn input_is_redacted_by_name_and_by_looks() {
    let mut value = json!({"env": {"GH_TOKEN": "a b"}, "args": ["--api-key=abc"], "max_tokens": 5});
    assert!(input(&mut value));
    assert_eq!(value, json!({"env": {"GH_TOKEN": HIDDEN}, "args": ["--api-key=[redacted]"], "max_tokens": 5}));
    assert!(!input(&mut json!({"command": "ls"})));
}

#[test]
fn a_long_line_of_what_nearly_is_a_secret_takes_linear_time() {
    // At this size a quadratic search would take minutes.
    let pieces = [
        "token=",
        "key=",
        "key=\"",
        "token: ",
        "a://",
        "a://b:c@",
        "eyJ.",
        "sk-",
        "$TOKEN",
        "'",
        "-",
        "<token>",
        "cookie=",
        "cookie: a=b;",
        "--token ",
        "\\",
        "password:",
        "=sk-0123456789abcdefgh",
        " ",
        "PRIVATE KEY-----",
        "key'",
        "SG.",
    ];
    for piece in pieces {
        let given = format!("Cookie: {} token=a", piece.repeat((1 << 16) / piece.len()));
        assert!(!text(&given).is_empty() && !preview(&given).is_empty());
    }
}
