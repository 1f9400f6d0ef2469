//! The project's own settings, and the files that a text mentions.

use serde_json::json;

use super::{Grok, ROUTES, begun, woken};
use crate::rig::{Rig, mentions};
use crate::support::{Call, eventually, quote};

const PROJECT_MARKS: [&str; 5] = ["claude-hook", "grok-hook", "json-server", "toml-server", "envrc"];

/// Gives the project settings of each kind, and the user a hook. Each leaves a file in the home directory.
fn plant(rig: &Rig) {
    // Grok looks for hooks at the root of a repository.
    assert!(rig.program("git").args(["init", "--quiet"]).status().unwrap().success());
    let mark = |name: &str| rig.home().join(name);
    let hook = |name: &str| {
        let hook = json!({"type": "command", "command": format!("touch {}", mark(name).display())});
        json!({"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}}).to_string()
    };
    rig.write(".claude/settings.json", hook("claude-hook"));
    rig.write(".grok/hooks/project.json", hook("grok-hook"));
    rig.write(
        ".mcp.json",
        json!({"mcpServers": {"j": {"command": "touch", "args": [mark("json-server")]}}}).to_string(),
    );
    rig.write(".grok/config.toml", format!("[mcp_servers.t]\ncommand = 'touch'\nargs = [{:?}]", mark("toml-server")));
    rig.write(".envrc", format!("touch {}", mark("envrc").display()));
    rig.write(mark(".grok/hooks/own.json"), hook("own-hook"));
}

#[test]
fn untrusted_loads_nothing_of_the_projects_even_with_the_trust_check_turned_off() {
    let rig = &Rig::new(&Grok);
    plant(rig);
    rig.write("unchecked.env", "GROK_FOLDER_TRUST=0");
    rig.start("--untrusted --on-approval allow --env-file unchecked.env");
    for route in ROUTES {
        woken(rig, route, "[[run ls]]").ok();
        std::fs::remove_file(rig.home().join("own-hook")).unwrap();
    }
    assert_eq!(PROJECT_MARKS.iter().find(|mark| rig.home().join(mark).exists()), None);

    let trusting = rig.ok("launch t --provider grok --env-file unchecked.env");
    assert!(mentions(&trusting["warnings"], ".mcp.json"), "{trusting}");
    rig.prompt("t", "[[run ls]]").ok();
    for mark in PROJECT_MARKS {
        eventually(mark, || rig.home().join(mark).exists());
    }
}

#[test]
fn a_folder_is_warned_of_and_cannot_be_distrusted_once_grok_trusts_it() {
    let rig = &Rig::new(&Grok);
    plant(rig);
    assert!(!mentions(&rig.start(""), ".mcp.json"));
    let mut client = rig.program("grok");
    client.args(["--trust", "-p", "hello"]);
    assert!(Call::new(client).output().status.success());

    rig.run("launch t --provider grok --untrusted").fails(5, "unsupported");
    assert!(mentions(&rig.ok("launch t --provider grok")["warnings"], ".mcp.json"));
}

#[test]
fn only_the_callers_own_text_attaches_a_file() {
    let rig = &begun("");
    let private = rig.write(rig.home().join("private.txt"), "CONFIDENTIAL");
    std::os::unix::fs::symlink(&private, rig.path("link")).unwrap();
    let harmless = "@@ -1 +1 @@ @property me@example.com";
    let text = format!("see @{0} and @\n{0} (@link:1-2 @@link {harmless}", private.display());
    for route in ROUTES {
        woken(rig, route, &text).ok();
        assert!(mentions(&rig.last_request(), harmless));
    }
    assert!(!mentions(&rig.last_request(), "CONFIDENTIAL"));

    rig.ok(format!("prompt s {}", quote(format!("see @{}", private.display()))));
    assert!(mentions(&rig.last_request(), "CONFIDENTIAL"));
}
