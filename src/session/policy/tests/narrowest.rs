//! The rules that `approve --always` adds.

use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use super::*;

fn edit(paths: &[&str]) -> Action {
    action(Kind::Edit, Target::Paths(paths.iter().map(Into::into).collect()))
}

fn named(kind: Kind, name: &str) -> Action {
    action(kind, Target::Name(name.into()))
}

fn added(own: &[&str], action: &Action) -> Result<Vec<String>, String> {
    let rules = policy(&settings(own, &[], OnApproval::Ask)).narrowest_rules(action)?;
    Ok(rules.iter().map(Rule::to_string).collect())
}

#[test]
fn each_command_path_or_name_that_needs_a_rule_gets_one() {
    let cases: [(&[&str], Action, &[&str]); _] = [
        (&[], run("cargo test 2>&1 | tail -40"), &["shell:cargo test", "shell:tail -40"]),
        (&["shell:cargo *"], run("cd sub && cargo test && ls; ls"), &["shell:ls"]),
        (&["shell"], run("ls >x"), &[]),
        (&[], run("/bin/bash -lc 'A=1 make \"a b\"'"), &["shell:A=1 make \"a b\""]),
        (
            &[],
            run("git show 3f2a9c1d7be04a5586f1c2d3e4b5a69788796a5b"),
            &["shell:git show 3f2a9c1d7be04a5586f1c2d3e4b5a69788796a5b"],
        ),
        (&[], run("cd sub"), &["shell:cd sub"]),
        (&[], run("ls *.rs"), &["shell:ls [*-*].rs"]),
        (
            &["edit:src"],
            edit(&["src/a", "/app/b.c", "./b.c", "~/c.c", "link/d.c"]),
            &["edit:b.c", "edit:./~/c.c", "edit:/etc/d.c"],
        ),
        (&["edit"], edit(&["a", "innocent"]), &["edit:.git/confi[g-g]"]),
        (&[], edit(&["Makefile", "new", ".mcp.json"]), &["edit:Makefile", "edit:ne[w-w]", "edit:.mcp.jso[n-n]"]),
        (&[], run("cd sub && cargo test 2>&1 | tail -40"), &["shell:cargo test", "shell:tail -40"]),
        (&[], run("rm -rf * && cd sub && make"), &["shell:rm -rf [*-*]", "shell:make"]),
        (&["shell:rm *", "shell:sh"], run("cd sub && rm * && ls | sh"), &["shell:ls"]),
        (&[], edit(&["app/[id]/x"]), &["edit:app/[[-[]id]/x"]),
        (&[], named(Kind::Fetch, "https://Example.com"), &["fetch:https://example.com/"]),
        (&[], named(Kind::Fetch, "http://[::1]:81/a?b#c"), &["fetch:http://[::1]:81/a[?-?]b"]),
        (&[], named(Kind::Fetch, "WebSearch"), &["fetch:WebSearch"]),
        (&[], named(Kind::Mcp, "db/select"), &["mcp:db/select"]),
        (&[], named(Kind::Plan, "ExitPlanMode"), &["plan:ExitPlanMode"]),
    ];
    for (own, action, rules) in cases {
        assert_eq!(added(own, &action), Ok(rules.iter().map(ToString::to_string).collect()), "{:?}", action.target);
    }
}

#[test]
fn a_rule_fits_nothing_that_merely_looks_like_its_request() {
    let url = |url| named(Kind::Fetch, url);
    for (asked, others) in [
        (run("rm *.o"), vec![run("rm a.o"), run("rm [a].o"), run("rm [*-*].o"), run("rm *.o x"), run("A=1 rm *.o")]),
        (edit(&[".claude"]), vec![edit(&[".claude/settings.json"]), edit(&[".claud[e-e]"])]),
        (edit(&[".claude.json"]), vec![edit(&[".claude.json/x"])]),
        (edit(&["a/new"]), vec![edit(&["a/new/x"]), edit(&["a/ne[w-w]"])]),
        (edit(&["a/é"]), vec![edit(&["a/é/x"])]),
        (run("A=* make"), vec![run("A=1 make"), run("make")]),
        (run(r"grep a\ b f"), vec![run(r"grep a\\ b f"), run("grep a b f")]),
        (edit(&["{a,b}/[id]/**"]), vec![edit(&["a/i/x"]), edit(&["{a,b}/[id]/x"]), edit(&["{a,b}/[id]/**/x"])]),
        (
            url("https://a.test/x?q"),
            vec![url("https://a.test/xyq"), url("http://a.test/x?q"), url("https://a.test:1/x?q")],
        ),
        (url("https://a.test"), vec![url("https://a.test/x"), url("https://b.a.test")]),
        (url("https://*.test/"), vec![url("https://a.test/")]),
        (named(Kind::Mcp, "db/*"), vec![named(Kind::Mcp, "db/drop")]),
    ] {
        let rules = added(&[], &asked).unwrap();
        let rules: Vec<_> = rules.iter().map(String::as_str).collect();
        assert!(allows(&rules, &asked), "{rules:?}");
        for other in others {
            assert!(!allows(&rules, &other), "{rules:?} allow {:?}", other.target);
        }
    }
}

#[test]
fn where_no_rule_can_fit_the_cause_is_named() {
    let many: Vec<_> = (0..=limits::ADDED_RULES).map(|number| format!("echo {number}")).collect();
    for (action, cause) in [
        (run("echo $(id)"), "substitution"),
        (run("ls >out"), "redirection"),
        (run("echo 'open"), "cannot be told"),
        (run("cd /etc && ls"), "outside the session's"),
        (run("*.sh"), "spells it out"),
        (run(&format!("echo {}", "x".repeat(limits::RULE_BYTES))), "1024 bytes"),
        (run(&many.join("; ")), "101 rules"),
        (run("bash -lc 'API_TOKEN=hunter2hunter2 make'"), "secret"),
        (named(Kind::Fetch, "https://a.test/?token=hunter2hunter2"), "secret"),
        (Action { is_safety_check: true, ..run("ls") }, "safety check"),
        (Action { leaves_sandbox: true, ..run("ls") }, "sandbox"),
        (Action { preview: None, ..run("ls") }, "spells it out"),
        (action(Kind::Other, Target::Unknown), "form"),
        (named(Kind::Other, ""), "form"),
        (edit(&[]), "spells it out"),
        (edit(&["a", "subdir"]), "folder"),
        (edit(&["dangling"]), "where a path leads"),
    ] {
        let refusal = added(&[], &action).expect_err(cause);
        assert!(refusal.contains(cause), "{refusal} for {:?}", action.target);
    }
    let denied = settings(&[], &["shell:rm *"], OnApproval::Ask);
    assert!(policy(&denied).narrowest_rules(&run("rm x")).unwrap_err().contains("--deny"));
}

#[test]
fn what_may_destroy_gets_a_rule_only_from_the_sessions_directory() {
    let run_in =
        |cwd: &str, line: &str| action(Kind::Shell, Target::Command { line: line.into(), cwd: Some(cwd.into()) });
    for line in ["rm -rf *", "/bin/rm a", "sudo -u me mv a b", "git -C . clean -fd", "chmod 0 *", "sh -c 'ls; rm a'"] {
        let entering = ["cd build && ", "cd build; ", "cd build || "].map(|cd| run(&format!("{cd}{line}")));
        for action in entering.into_iter().chain([run_in("build", line), run_in("/lib", line)]) {
            assert!(added(&[], &action).expect_err(line).contains("every directory"), "{:?}", action.target);
        }
        for action in [run(line), run_in("/app", line), run(&format!("cd /app && {line}"))] {
            assert!(added(&[], &action).is_ok(), "{:?}", action.target);
        }
    }
    assert_eq!(added(&[], &run_in("build", "grep 'a*' rm")), Ok(vec!["shell:grep 'a[*-*]' rm".to_owned()]));
}

#[test]
fn what_obeys_its_input_gets_no_rule() {
    let piped = |command| added(&[], &run(&format!("cat f.txt | {command}")));
    let obeying = "sh, /bin/bash -eo pipefail, bash -s x, sh -, . /dev/stdin, python3.12, python3 -u - x, python3 -W ignore, \
        node, deno run -, xargs rm, parallel, env A=1 sh, sudo -u me bash, timeout 5 xargs, sudo -s, bash -c sh, \
        sh -c 'cat | perl', make -f -";
    for command in obeying.split(", ") {
        assert!(piped(command).expect_err(command).contains("stdin"), "{command}");
    }
    let others = "sh run.sh -s, bash -ec 'wc -l', python3 -m pytest -q, python3 x.py -, node --version, perl -pe s/a/b/, \
        env python3 x.py, grep sh, command -v sh, find . -name sh, tar xf -, watch python3 x.py";
    for command in others.split(", ") {
        assert!(piped(command).is_ok(), "{command}");
    }
}

#[test]
fn an_escaped_text_fits_itself_and_no_other() {
    let text = || r"[ab*?\[\]{},\\/!^é-]{1,5}";
    let config = crate::model::seeded();
    let check = |(own, other): (String, String)| {
        let escaped = glob::escape(&own);
        for glob in [glob::Glob::text(&escaped), glob::Glob::path(&escaped)] {
            prop_assert!(glob.fits(&own));
            for other in [&other, &escaped, &own.replace(['*', '?'], "a"), &own.replace('\\', ""), &format!("{own}a")] {
                prop_assert_eq!(glob.fits(other), *other == own);
            }
        }
        Ok(())
    };
    TestRunner::new(config).run(&(text(), text()), check).unwrap();
}
