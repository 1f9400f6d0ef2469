//! Runs the review of `docs/recipes.md` as it is printed, on the real Claude Code.

use serde_json::json;

use crate::rig::Rig;
use crate::support::markdown::{blocks, section};
use crate::vendors::claude::Claude;

const RECIPES: &str = include_str!("../../docs/recipes.md");
const APPROVAL: &str = r#"[[json {"merge": true, "reasons": []}]]"#;

/// A repository on the branch `change`, which has nothing of its own yet.
fn checkout() -> Rig {
    let rig = Rig::new(&Claude);
    rig.write(rig.home().join("review"), blocks(section(RECIPES, "## A review in CI"))[0]);
    rig.write(rig.home().join(".config/sidecall/config.toml"), "[defaults]\nprovider = 'claude'\n");
    let git = "git init -qb main; git config user.name test; git config user.email test@localhost
        git add .; git commit -qm base; git checkout -qb change";
    assert_eq!(run(&rig, git), (0, String::new()));
    rig
}

fn run(rig: &Rig, script: &str) -> (i32, String) {
    let output = rig.bash(script).output();
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

fn review(rig: &Rig, change: &str) -> (i32, String) {
    rig.write("change", change);
    run(rig, "git add .; git commit -qm change; bash ~/review main")
}

#[test]
fn it_tells_yes_from_no_from_no_verdict() {
    let rig = checkout();
    assert_eq!([run(&rig, "bash ~/review main").0, run(&rig, "bash ~/review no-such-branch").0], [0, 2]);
    for (change, status, reasons) in [
        (APPROVAL, 0, ""),
        (r#"[[json {"merge": false, "reasons": ["It drops a table"]}]]"#, 1, "It drops a table\n"),
        ("[[say Looks fine to me]]", 2, ""),
    ] {
        assert_eq!(review(&rig, change), (status, reasons.to_owned()));
    }
    rig.ok("list").has(json!({"sessions": []}));
}

#[test]
fn it_runs_nothing_of_the_checkout() {
    let rig = checkout();
    let marks = ["hook-ran", "server-ran"].map(|name| rig.root().join(name));
    let hook = json!([{"hooks": [{"type": "command", "command": format!("touch {}", marks[0].display())}]}]);
    let settings =
        json!({"hooks": {"SessionStart": hook, "UserPromptSubmit": hook}, "enableAllProjectMcpServers": true});
    rig.write(".claude/settings.json", settings.to_string());
    rig.write(".mcp.json", json!({"mcpServers": {"theirs": {"command": "touch", "args": [marks[1]]}}}).to_string());
    assert_eq!(review(&rig, APPROVAL), (0, String::new()));
    assert_eq!(marks.each_ref().map(|mark| mark.exists()), [false; 2]);

    // The same checkout does run both when it is trusted.
    assert!(rig.ok("run hello").str("warnings/0").contains("--untrusted"));
    assert_eq!(marks.each_ref().map(|mark| mark.exists()), [true; 2]);
}
