//! Output loses every secret that we know, and nothing else.

use crate::model::redact::hide::HIDDEN;
use crate::model::redact::{excerpt, text};

/// Tokens are put together here, so that no scanner takes this file for a leak.
pub(super) fn tokens() -> Vec<String> {
    let body = "a1B2c3D4e5".repeat(4);
    let prefixes = [
        "ghp_",
        "gho_",
        "github_pat_11AB_",
        "glpat-",
        "xoxb-1234567890-",
        "xapp-1-",
        "sk_live_",
        "rk_test_",
        "whsec_",
        "AIza",
        "ya29.",
        "GOCSPX-",
        "npm_",
        "hf_",
        "pypi-",
        "sk-proj-",
        "xai-",
        "SG.a1B2c3D4e5.",
        "dop_v1_",
        "hvs.",
        "eyJhbGciOiJub25lIn0.eyJzdWIiOiIxIn0.",
    ];
    prefixes.iter().map(|prefix| format!("{prefix}{body}")).chain([format!("AKIA{}", "EXAMPLE7".repeat(2))]).collect()
}

#[test]
fn a_token_is_hidden_wherever_it_stands() {
    for token in tokens() {
        for frame in ["§", "got §.", "\"§\",", "-§", "a\\n§", "\x1b[32m§\x1b[0m", "https://§@host/x", "é§é", "x=§&y=1"]
        {
            assert_eq!(text(&frame.replace('§', &token)), frame.replace('§', HIDDEN));
        }
    }
}

#[test]
fn the_value_of_a_secret_is_hidden_and_no_other_word() {
    for frame in [
        "DB_PASS=§ next",
        "MYSQL_PWD=§",
        "PASS=§",
        "export GPG_PASSPHRASE='§'",
        "dbPass: §",
        "Server=db;Uid=me;Pwd=§;Port=1",
        "deploy --token § --verbose",
        "deploy --api-key \"§\" now",
        "deploy --password=§ now",
        "curl -u me:§ https://host",
        "mysql -u root -p§ db",
        "docker login -u me -p § host",
        "postgres://me:§@db:5432/app",
        "redis://:§@db",
        "https://host/x?access_token=§&page=2",
        "'password' => '§',",
        ":password => \"§\"",
        "token := \"§\"",
        "password: str = \"§\"",
        "os.environ[\"API_KEY\"] = \"§\"",
        "  password: § # the database's",
        "<password>§</password>",
        "<add key=\"DbPassword\" value=\"§\"/>",
        r#"{"name": "GH_TOKEN", "value": "§"}"#,
        r#"{\"secret\":\"§\",\"n\":1}"#,
        "Authorization: Basic §",
        "X-Auth-Token: §\r\nHost: x",
        "Cookie: sid=§; other=§",
        "Set-Cookie: sid=§; Path=/; HttpOnly",
        "//registry.example/:_authToken=§",
        "key=\"token=§ x\"",
    ] {
        for secret in ["swordfish", "hunter2hunter2"] {
            assert_eq!(text(&frame.replace('§', secret)), frame.replace('§', HIDDEN));
        }
    }
}

#[test]
fn a_weak_clue_hides_only_what_looks_generated() {
    for frame in ["sent bearer § today", "login me password §", "define('DB_PASSWORD', '§');", "STRIPE_KEY=§"] {
        assert_eq!(text(&frame.replace('§', "a1B2c3D4e5F6g7H8")), frame.replace('§', HIDDEN));
        assert!(!text(&frame.replace('§', "something")).contains(HIDDEN), "{frame}");
    }
    assert_eq!(text("passphrase: correct horse battery\nport: 1"), "passphrase: [redacted]\nport: 1");
    assert_eq!(text("https://me:p@ss@host/a@b"), "https://me:[redacted]@host/a@b");
}

#[test]
fn ordinary_text_stays() {
    for line in [
        "PWD=/x OLDPWD=/y",
        "tests passed: 5",
        "--- PASS: TestLogin2 (0.00s)",
        "max_tokens=100 bypass=1 compass: north",
        "removed sk-old-project-folder-2024",
        "npm_config_registry_mirror_address=x hf_hub_download_directory",
        "the bearer presents a bearer authentication header",
        "env -u bearer ./hidden.sh",
        "login --password --verbose",
        "gh auth login --with-token file",
        "use --token to log in, or --token <TOKEN>",
        "API_TOKEN= make",
        "if token == other { Token::Word }",
        "token = lexer.next_token()",
        "password: Option<String>,",
        "\"secret\": null, \"token\": {\"a\": 1}",
        "https://token:8080/path ssh://git@host:22/x",
        "GIT_ASKPASS=/bin/helper key=name",
        "mysql --port=3306 -p db",
        "token=[redacted] Cookie: a=[redacted]",
    ] {
        assert_eq!(text(line), line);
    }
}

#[test]
fn an_excerpt_never_ends_in_the_start_of_a_secret() {
    for token in tokens() {
        for bytes in 0..token.len() {
            let shown = excerpt(&format!("bad {token} given"), "bad ".len() + bytes);
            assert!(format!("bad {HIDDEN} given").starts_with(&shown), "{shown}");
        }
    }
}
