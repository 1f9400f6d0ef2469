//! `attach` and `wake --if-held wait`, with a person at each vendor's real terminal client.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::person::{Client, Desk, Person};
use crate::rig::mentions;
use crate::support::{Call, World, await_gone, eventually, lab, signal};
use crate::vendors::codex::sandboxed;

const ATTACH: &str = "sidecall attach s";

/// Launches `s`, and has the turn `[[say first]]`.
fn begin(desk: &Desk, settings: &str) {
    desk.start(settings);
    desk.send("[[say first]]").ok();
}

fn begun(client: Client, settings: &str) -> Desk {
    let desk = Desk::new(client);
    begin(&desk, settings);
    desk
}

/// A directive that runs `command`, and does not ask to leave the sandbox.
fn run(client: Client, command: &str) -> String {
    if client == Client::Codex { sandboxed(command) } else { format!("[[run {command}]]") }
}

/// Without a sandbox, Codex asks about every command.
fn sandbox(client: Client) -> &'static str {
    if client == Client::Codex { "--sandbox workspace-write" } else { "" }
}

/// Has the model make a `call` that nobody is asked about, and returns what came of it.
#[track_caller]
fn result_of(call: &str, person: &Person, desk: &Desk) -> String {
    let word = format!("done{}", desk.requests().len());
    await_word(person.says(&format!("{call} [[say {word}]]")), &word);
    last_turn(desk)["tool_results"].as_array().unwrap().last().expect("a tool's result").as_str().unwrap().to_owned()
}

/// Waits for the answer of a turn that has called a tool, which each client lays out in a way of its own.
#[track_caller]
fn await_word(person: &Person, word: &str) {
    person.shows(&format!(r"^\W*{word}\b"));
}

/// The last request, but for the one by which Codex's client asks for a title.
fn last_turn(desk: &Desk) -> Value {
    desk.requests().into_iter().rfind(|request| request["schema"].is_null()).unwrap()
}

/// Runs an `attach` that must be refused, and returns all that it printed.
#[track_caller]
fn refusal(desk: &Desk) -> String {
    let person = desk.terminal(ATTACH);
    assert_eq!(person.await_exit(), 5, "{}", person.screen());
    person.run(&["capture-pane", "-p", "-J", "-S", "-"])
}

/// Changes a file of the user's, whose path is relative to their home.
fn edit(world: &World, file: &str, change: impl FnOnce(String) -> String) {
    let file = world.home().join(file);
    world.write(&file, change(world.read(&file).unwrap()));
}

fn the_person_takes_over_and_prompts_wait_for_them(client: Client) {
    let desk = begun(client, "");
    let person = desk.open(ATTACH);
    person.shows(r"\[\[say first\]\]");
    desk.ok("prompt s --no-wait '[[say queued]]'");
    person.hears("spoken");
    assert_eq!(desk.most_copies("[[say queued]]"), 0);
    assert_eq!(person.quits(), 0);

    desk.ok("wait s").has(json!({"turn": 2, "text": "queued"}));
    desk.remembers("s", &["first", "spoken", "queued"], &[]);
}

fn a_session_that_has_had_no_turn_opens_if_the_vendor_keeps_it(client: Client) {
    let desk = Desk::new(client);
    desk.start("");
    if client == Client::Codex {
        assert!(refusal(&desk).contains("sidecall prompt s"));
        return drop(desk.send("hello").ok());
    }
    let person = desk.open(ATTACH);
    person.hears("spoken");
    assert_eq!(person.quits(), 0);
    desk.remembers("s", &["spoken"], &[]);
}

fn the_client_ends_with_its_terminal_or_its_caller(client: Client) {
    let desk = begun(client, "");
    for ending in ["hangup", "kill"] {
        // The shell keeps the terminal open after `attach` has died.
        let person = desk.open(&format!("sh -c 'echo $$ >../attach.pid; exec {ATTACH}'; read"));
        let caller: u32 = desk.read("../attach.pid").unwrap().trim().parse().unwrap();
        let children = std::fs::read_to_string(format!("/proc/{caller}/task/{caller}/children")).unwrap();
        desk.ok(format!("prompt s --no-wait '[[say {ending}]]'"));
        if ending == "kill" {
            signal(caller, Signal::KILL)
        } else {
            person.hang_up()
        }
        await_gone(children.trim().parse().unwrap());
        desk.ok("wait s").has(json!({"text": ending}));
    }
}

fn the_client_asks_although_the_user_has_said_to_approve_everything(client: Client) {
    let desk = Desk::prepared(client, |world| match client {
        Client::Claude => {
            edit(world, ".claude/settings.json", |_| {
                json!({"permissions": {"defaultMode": "acceptEdits"}}).to_string()
            });
            // It would offer another default mode first.
            edit(world, ".claude.json", |own| own.replacen('{', r#"{"hasSeenAutoDefaultNudge":true,"#, 1));
        }
        // Its configuration says so in every test.
        Client::Grok => {}
        _ => edit(world, ".codex/config.toml", |config| format!("approval_policy = 'never'\n{config}")),
    });
    begin(&desk, "");
    if client == Client::Codex {
        // Its client takes the policy from the thread, where the person can have left another.
        desk.sleep();
        let person = desk.open(&format!("{} --no-daemon -a never", desk.resume_command()));
        person.hears("unconfined");
        assert_eq!(person.quits(), 0);
    }
    let person = desk.open(ATTACH);
    person.says("[[write made text]]").shows("Do you want to create|Would you like to|Allow Edit");
    assert!(!desk.path("made").exists());
}

fn the_client_keeps_the_model_the_effort_and_plan_mode(client: Client) {
    let desk = begun(client, "--instructions 'Say AHOY.'");
    let ((model, asked_for), effort) = (desk.vendor.other_model(), desk.vendor.other_effort());
    desk.ok(format!("set s --model {model} --effort {effort} --mode plan {}", sandbox(client)));
    let person = desk.open(ATTACH);
    person.shows("plan mode on|Plan mode|· plan");
    person.hears("spoken");
    let request = last_turn(&desk);
    assert!(request["model"] == asked_for && mentions(&request["effort"], effort), "{request}");
    assert_eq!(person.quits(), 0);
    assert_ne!(mentions(&request, "AHOY"), person.sees("lacks the session's --instructions") > 0);
}

fn a_deny_rule_holds(client: Client) {
    let desk = Desk::new(client);
    desk.write("private.txt", "CONFIDENTIAL");
    begin(&desk, &format!("--deny 'shell:cat *' --deny 'edit:secret*' {}", sandbox(client)));
    let person = desk.open(ATTACH);
    for call in [run(client, "ls && cat private.txt"), "[[write secret text]]".to_owned()] {
        let result = result_of(&call, &person, &desk);
        assert!(result.contains("policy"), "{result}");
    }
    // Only Grok's client denies more than the rules do.
    assert_eq!(result_of(&run(client, "ls"), &person, &desk).contains("private.txt"), client != Client::Grok);
    assert_eq!(person.quits(), 0);
    assert_eq!(person.sees("denies every call of the kind shell") > 0, client == Client::Grok);
    assert!(!desk.path("secret").exists() && desk.requests().iter().all(|request| !mentions(request, "CONFIDENTIAL")));
}

fn a_deny_rule_that_would_not_hold_keeps_the_client_shut(client: Client) {
    let desk = Desk::prepared(client, |world| match client {
        Client::Claude => edit(world, ".claude/settings.json", |_| json!({"disableAllHooks": true}).to_string()),
        Client::Grok => {}
        _ => edit(world, ".codex/config.toml", |config| config.replace("[features]", "[features]\nhooks = false")),
    });
    begin(&desk, "--deny other");
    assert!(refusal(&desk).contains("--deny"));
    desk.send("[[say free]]").ok();
}

fn an_untrusted_project_runs_nothing_of_its_own(client: Client) {
    // The user has told Claude Code and Codex to trust the project.
    let desk = Desk::new(client);
    assert!(Call::new(desk.program("git")).arg("init").output().status.success());
    let mark = desk.home().join("ran");
    let hook = json!({"type": "command", "command": format!("touch {}", mark.display())});
    desk.write(".claude/settings.json", json!({"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}}).to_string());
    desk.write(".codex/config.toml", format!("[mcp_servers.own]\ncommand = 'touch'\nargs = [{mark:?}]"));
    desk.write(".agents/skills/ahoy/SKILL.md", "---\nname: ahoy\ndescription: Greets\n---\nGreet\n");
    begin(&desk, "--untrusted");
    if client == Client::Grok {
        assert!(refusal(&desk).contains("against --untrusted") && !mark.exists());
        for folder in [".claude", ".agents"] {
            std::fs::remove_dir_all(desk.path(folder)).unwrap();
        }
        return desk.open(ATTACH).hears("spoken");
    }
    let person = desk.terminal(ATTACH);
    if client == Client::Codex {
        person.shows("Open restricted");
        person.confirms("Open restricted");
    }
    person.await_ready();
    person.hears("spoken");
    assert_eq!(person.quits(), 0);
    assert!(!mark.exists());
    assert!(!mentions(&last_turn(&desk), "ahoy"));

    desk.sleep();
    desk.ok("launch t --fork s --untrusted=false");
    desk.prompt("t", "hello").ok();
    eventually("a trusting session to run it", || mark.exists());
    assert_eq!(mentions(&last_turn(&desk), "ahoy"), client == Client::Codex);
}

fn a_project_that_nobody_has_trusted_opens_without_its_settings(client: Client) {
    let desk = Desk::prepared(client, |world| {
        edit(world, ".codex/config.toml", |config| config.replace(r#"trust_level = "trusted""#, ""));
    });
    let mark = desk.home().join("ran");
    desk.write(".codex/config.toml", format!("[mcp_servers.own]\ncommand = 'touch'\nargs = [{mark:?}]"));
    begin(&desk, "");
    let person = desk.terminal(ATTACH);
    person.shows("Open restricted");
    person.confirms("Open restricted");
    person.await_ready();
    person.hears("spoken");
    assert!(!mark.exists());
}

fn a_message_waits_for_the_holder_to_leave(client: Client) {
    let desk = begun(client, "");
    desk.sleep();
    let person = desk.open(&desk.resume_command());
    person.hears("spoken");
    desk.run("wake s '[[say refused]]'").fails(4, "session_held");
    if client == Client::Grok {
        desk.run("wake s --if-held deliver '[[say delivered]]'").fails(5, "unsupported");
    }
    desk.ok("wake s --if-held wait '[[say patient]]'").has(json!({"status": "queued"}));
    person.hears("more");
    assert_eq!(desk.most_copies("[[say patient]]"), 0);
    assert_eq!(person.quits(), 0);

    desk.ok("wait s").has(json!({"text": "patient"}));
    desk.remembers("s", &["first", "spoken", "more", "patient"], &["refused", "delivered"]);
}

fn the_sandbox_holds(client: Client) {
    let desk = Desk::new(client);
    // Grok's sandbox leaves the temporary folders writable, and the world is in one.
    let elsewhere = tempfile::tempdir_in("/dev/shm").unwrap();
    let (outside, added) = (elsewhere.path().join("outside"), desk.write(desk.home().join("added/kept"), ""));
    begin(&desk, &format!("--sandbox workspace-write --add-dir {}", added.parent().unwrap().display()));
    let person = desk.open(ATTACH);
    let added = added.with_file_name("made");
    desk.write("try.sh", format!("touch inside {} {}", outside.display(), added.display()));
    person.says(&format!("{} [[say tried]]", run(client, "sh try.sh")));
    if client == Client::Grok {
        person.shows(r"3 \(○\) Yes");
        person.types("3");
    }
    await_word(&person, "tried");
    assert!(desk.path("inside").exists() && added.exists() && !outside.exists());
}

fn servers_are_kept_or_left_off_and_no_secret_is_shown(client: Client) {
    let server = |word: &str| json!({"command": lab(), "args": ["mcp"], "env": {"LAB_MCP_WORD": word}});
    let desk = Desk::prepared(client, |world| {
        if client == Client::Claude {
            edit(world, ".claude/settings.json", |_| json!({"permissions": {"allow": ["mcp__near"]}}).to_string());
            edit(world, ".claude.json", |own| {
                own.replacen('{', &format!(r#"{{"mcpServers":{},"#, json!({"users": server("")})), 1)
            });
        } else {
            let own = format!("[mcp_servers.users]\ncommand = {:?}\nargs = ['mcp']\n", lab());
            edit(world, ".codex/config.toml", |config| config + &own);
        }
    });
    desk.write("servers.json", json!({"mcpServers": {"near": server("open'sesame"), "off": server("")}}).to_string());
    begin(&desk, "--mcp-config servers.json");
    desk.ok("mcp s disable off");
    desk.ok("mcp s disable users");
    let person = desk.open(ATTACH);
    let servers = || desk.processes().iter().filter(|(_, command)| command.trim_end().ends_with("lab mcp")).count();
    eventually("the server to start", || servers() > 0);
    person.hears("started");
    person.says("[[mcp near]] [[say called]]");
    if client == Client::Codex {
        person.shows("Allow the near MCP server");
        person.confirms("Allow the near MCP server");
    }
    await_word(&person, "called");
    assert!(mentions(&last_turn(&desk)["tool_results"], "pong open'sesame"));
    assert_eq!(servers(), 1);
    assert!(desk.processes().iter().all(|(_, command)| !command.contains("sesame")));
    assert_eq!(person.quits(), 0);
    assert!(!desk.stored().contains("sesame"));
}

fn a_sandbox_that_changed_keeps_the_client_shut(client: Client) {
    let desk = begun(client, "");
    desk.ok("set s --sandbox read-only");
    assert!(refusal(&desk).contains("off and not read-only"));
}

fn a_fork_is_not_opened_without_its_history(client: Client) {
    let desk = Desk::new(client);
    desk.ok(format!("launch original {}", desk.provider()));
    desk.prompt("original", "[[say first]]").ok();
    desk.ok("launch s --fork original");
    assert!(refusal(&desk).contains("sidecall prompt s"));
    desk.remembers("s", &["first"], &[]);
}

/// Makes a test `attach::CLIENT::SCENARIO` of each scenario that all share, and of each of the client's own.
macro_rules! scenarios {
    ($name:ident, $client:ident, $($own:ident),+) => {
        scenarios! { @all $name, $client,
            the_person_takes_over_and_prompts_wait_for_them,
            a_session_that_has_had_no_turn_opens_if_the_vendor_keeps_it,
            the_client_ends_with_its_terminal_or_its_caller,
            the_client_asks_although_the_user_has_said_to_approve_everything,
            the_client_keeps_the_model_the_effort_and_plan_mode,
            a_deny_rule_holds,
            a_deny_rule_that_would_not_hold_keeps_the_client_shut,
            an_untrusted_project_runs_nothing_of_its_own,
            a_message_waits_for_the_holder_to_leave,
            $($own),+
        }
    };
    (@all $name:ident, $client:ident, $($scenario:ident),+) => {
        mod $name {
            $(#[test]
            fn $scenario() {
                super::$scenario(super::Client::$client);
            })+
        }
    };
}

scenarios!(
    claude,
    Claude,
    servers_are_kept_or_left_off_and_no_secret_is_shown,
    a_fork_is_not_opened_without_its_history
);
scenarios!(
    codex,
    Codex,
    a_project_that_nobody_has_trusted_opens_without_its_settings,
    servers_are_kept_or_left_off_and_no_secret_is_shown,
    the_sandbox_holds
);
scenarios!(grok, Grok, the_sandbox_holds, a_sandbox_that_changed_keeps_the_client_shut);
