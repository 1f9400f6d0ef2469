//! A preview loses credentials, and shows all that would be run or touched.

use serde_json::json;

use super::output::tokens;
use crate::model::redact::hide::HIDDEN;
use crate::model::redact::{input, preview};

#[test]
fn a_credential_is_hidden() {
    for frame in [
        "API_TOKEN=§ make",
        "rm -rf build && DB_PASS=§ make",
        "/bin/bash -lc 'cat x; API_TOKEN=§ make'",
        "sudo docker run -e DB_PASSWORD=§ image",
        "deploy --token § --verbose",
        "python3 deploy.py --api-key '§'",
        "git clone https://me:§@host/repo",
        "sudo curl -u me:§ -H 'Cookie: a=§; b=§' 'https://host/?token=§&x=1'",
        "bash -lc \"curl -H 'Authorization: Bearer §' host\"",
        "TOKEN=§; curl -H \"Authorization: Bearer $TOKEN\" host",
        "TOKEN=§; echo $TOKEN | docker login --password-stdin",
        "cat > .env <<EOF\nDB_PASS=§\nEOF",
        "+  password: §\n+  port: 1",
        "-  'password' => '§',",
        "+token := \"§\"",
        "+<password>§</password>",
        "{\"api_key\": \"§\"}",
        "# don't\npassword = \"§\"\nconnect(password)",
    ] {
        for secret in tokens().iter().map(String::as_str).chain(["hunter2hunter2"]) {
            assert_eq!(preview(&frame.replace('§', secret)), frame.replace('§', HIDDEN));
        }
    }
    assert_eq!(preview("DB_PASS='p@$$w0rd' make"), "DB_PASS='[redacted]' make");
    let key = ["aB1cD2eF3gH4i"; 3].join("/");
    assert_eq!(preview(&format!("AWS_SECRET_ACCESS_KEY={key} aws")), "AWS_SECRET_ACCESS_KEY=[redacted] aws");
}

#[test]
fn a_token_is_hidden_where_it_is_used_as_one() {
    for frame in ["echo § | gh auth login", "GH=§ make", "+github = \"§\"", "client = Github(\"§\")", "curl -u §: host"]
    {
        for token in tokens() {
            assert_eq!(preview(&frame.replace('§', &token)), frame.replace('§', HIDDEN));
        }
    }
}

#[test]
fn programs_paths_and_operands_are_shown() {
    for command in [
        "env -u bearer ./hidden.sh",
        "rm -rf sk-old-project-folder-2024",
        "rm --token build",
        "tool --token build",
        "psql --password production2",
        "TOKEN=x; rm -rf $TOKEN",
        "A_TOKEN=x; B_TOKEN=$A_TOKEN; rm -rf $B_TOKEN",
        "TOKEN=x; dd of=$TOKEN",
        "TOKEN=x; N=TOK; N+=EN; ${!N}",
        "TOKEN=build python3 -c 'rmtree(environ[\"TOKEN\"])'",
        "GIT_ASKPASS=evil git pull",
        "CREDENTIALS=./x make",
        "CREDENTIALS=key.json make",
        "SECRET=reboot make",
        "SECRET='wipe --all' make",
        "curl https://token:8080/x https://secret=a.evil.example/",
        "docker run -v secret:/etc secret:latest2",
        "+token = os.system('wipe')",
        "+secret=wipe(disk)",
        "+password: !!python/object/apply:os.system [wipe]",
        "+connect(token=other_token)",
        "echo 'password' => 'notes2'",
    ] {
        assert_eq!(preview(command), command);
    }
    assert_eq!(
        preview("curl https://good.example:x@evil.example/"),
        "curl https://good.example:[redacted]@evil.example/"
    );
}

#[test]
fn a_member_named_like_a_secret_hides_no_path_or_command() {
    let token = &tokens()[0];
    for mut given in [
        json!({"password": "rm -rf build", "secret": "a; b", "credentials": "./key.json", "token": "$(wipe)"}),
        json!({"command": "rm -rf $TOKEN", "env": [{"name": "TOKEN", "value": "build"}]}),
        json!({"command": ["rm", "--token", "hunter2hunter2", token], "file_path": token}),
        json!({"secret": {"command": token}}),
    ] {
        assert!(!input(&mut given), "{given}");
    }
}

#[test]
fn input_loses_credentials_in_arguments_and_headers() {
    let given = |secret: &str, token: &str| json!({"args": ["deploy", "--token", secret, "now"], "github": token, "passphrase": secret});
    let mut value = given("hunter2hunter2", &tokens()[0]);
    assert!(input(&mut value));
    assert_eq!(value, given(HIDDEN, HIDDEN));
    let mut headers = json!({"Authorization": "Bearer a.b", "Cookie": "a=b; c=d"});
    assert!(input(&mut headers));
    assert_eq!(headers, json!({"Authorization": HIDDEN, "Cookie": HIDDEN}));
}
