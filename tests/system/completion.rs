//! The Tab key in each real shell, with the committed scripts.

use crate::tmux::{BASH, Tmux};
use crate::{PROJECT, workstation};

#[test]
fn bash() {
    check(BASH, &format!("source '{PROJECT}/completions/sidecall.bash'"));
}

#[test]
fn zsh() {
    let setup = format!("bindkey -e; fpath=('{PROJECT}/completions' $fpath); autoload compinit; compinit -u -D");
    check("PS1='$ ' exec zsh -f", &setup);
}

#[test]
fn zsh_when_sourced() {
    check("PS1='$ ' exec zsh -f", "bindkey -e; autoload compinit; compinit -u -D; source <(sidecall completions zsh)");
}

#[test]
fn fish() {
    let shell = r#"exec fish --no-config -C 'function fish_prompt; printf "\$ "; end'"#;
    check(shell, &format!("set fish_complete_path '{PROJECT}/completions'"));
}

fn check(shell: &str, setup: &str) {
    let world = workstation();
    world.ok("launch sleeper hello");
    world.ok("close sleeper --keep");
    let approval = world.run("launch deploy '[[run make]]'").request().to_owned();
    let choices = r#"{"type": "string", "enum": ["Don't $(touch x)", "Go"]}"#;
    let form =
        format!(r#"{{"mode": "form", "message": "Well?", "requestedSchema": {{"properties": {{"a": {choices}}}}}}}"#);
    let question = world.call("launch quiz").arg(format!("[[request elicitation/create {form}]]")).run();
    let question = question.request();
    world.write("task.md", "");

    let tmux = Tmux::start(&world, shell, 200);
    tmux.enters(setup);
    for (typed, completed) in [
        ("appr", "approve"),
        ("prompt sl", "sleeper"),
        ("--timeout 5s status de", "deploy"),
        ("rm deploy --force sl", "sleeper"),
        ("launch new --fork qu", "quiz"),
        ("prompt sleeper 'two words' --turn-l", "--turn-limit"),
        ("prompt sleeper --file ta", "task.md"),
        ("prompt sleeper ta", "ta"),
        ("prompt sleeper --model ta", "ta"),
        ("set sleeper --sandbox work", "workspace-write"),
        ("launch new --provider cla", "claude"),
        ("launch new -p scr", "scripted"),
        ("launch new --provider=cod", "--provider=codex"),
        ("ls --provider cla", "claude"),
        ("rm deploy --k", "--k"),
        ("set deploy --clean-env tr", "tr"),
        ("approve deploy ", &approval),
        ("inspect deploy req", "request"),
        ("inspect deploy request ", &approval),
        ("answer quiz ", question),
        (&format!("answer quiz {question} D"), "Don't $(touch x)"),
        ("wait sleeper:", "sleeper:1"),
        ("wait --all sleeper:1 de", "deploy"),
        ("rewind sleeper ", "1"),
        ("cancel deploy --turn ", "1"),
        ("completions z", "zsh"),
    ] {
        // Ctrl-A goes to the start of the line, which then prints its words instead of running them.
        tmux.enters("clear").shows(r"\A\$\z");
        let screen = tmux.enters(&format!("sidecall {typed}\t\x01printf '<%s>\\n' ")).shows(r"^<.*>\n\$\z");
        assert!(screen.ends_with(&format!("\n<{completed}>\n$")), "{typed}<Tab> should give {completed}:\n{screen}");
    }
    assert_eq!(world.agents_started().len(), 3);
    assert_eq!(world.ok("status sleeper")["state"], "asleep");
}
