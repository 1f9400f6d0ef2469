//! A backlog with checks, pauses, a fallback, a budget and a worktree, while its sidecar, agents, checks and git
//! helpers are killed at random. It is checked against the agents' own records and against git.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;

use serde_json::Value;

use super::{Dice, rampage, setting};
use crate::session::tree;
use crate::support::{World, await_some, json_lines, quote};

const TASKS_A_ROUND: usize = 3;
const VICTIMS: [(&str, &str); 4] =
    [("sidecar", " __sidecar "), ("agent", "lab acp "), ("check", "chaos-check"), ("git helper", " __git")];
/// An attempt costs one dollar, and names its file in `~/written` once that exists.
const WORK: &str = r#"[[spend 1]] [[exec name=$(mktemp work-XXXXXXXX) && echo "$name" >>~/written]]"#;

/// The session `a`, and the careful script that feeds it.
struct Night<'a> {
    world: &'a World,
    dice: Dice,
    budget: u64,
    logins: u64,
    /// Each task, its ended turn, and the budget that it ran under.
    turns: Vec<(String, Value, u64)>,
}

impl Night<'_> {
    /// Repeats a call that a dying sidecar or agent has let down.
    #[track_caller]
    fn insist(&self, line: &str) -> Value {
        await_some(line, || Some(self.world.run(line)).filter(|reply| reply.code == 0)).json
    }

    /// A limit belongs to a login, so another env file ends a pause without the wait.
    fn change_login(&mut self) {
        self.logins += 1;
        let file = self.world.write(self.world.home().join(format!("env-{}", self.logins)), "");
        self.world.run(format!("set a --env-file {}", quote(file)));
    }

    fn round(&mut self) {
        let (spent, received) = (self.spent(), self.world.prompts_received().len());
        if self.budget < spent + 3 && self.dice.below(4) > 0 {
            self.budget = spent + 3 + self.dice.below(12);
            self.insist(&format!("set a --budget {}usd", self.budget));
        }
        for agent in ["own", "spare"] {
            if self.dice.below(3) > 0 {
                self.world.write(self.world.home().join(agent), "");
            }
        }
        let tasks = (self.turns.len()..).take(TASKS_A_ROUND).map(|number| format!("task-{number}."));
        let send = |task: String| {
            let line = format!("prompt a {task} --key {task} --no-wait");
            (await_some(&line, || self.world.run(&line)["turn"].as_u64()), task)
        };
        let sent: Vec<_> = tasks.map(send).collect();
        // Nothing but `resume --pending` brings a dead sidecar back, unless there is a pause to end.
        await_some("the end of the queue", || {
            let pending = self.world.run("resume --pending");
            if pending["sessions"][0]["paused_until"].is_string() {
                self.change_login();
            }
            (pending.code == 0 && pending.list("sessions").is_empty()).then_some(())
        });
        for (number, task) in sent {
            self.turns.push((task, self.world.run(format!("wait a:{number}")).json, self.budget));
        }
        assert!(spent < self.budget || self.world.prompts_received().len() == received, "sent past the budget");
        self.check_spending();
        self.check_files();
    }

    fn spent(&self) -> u64 {
        self.insist("status a")["spent"]["usd"].as_f64().unwrap() as u64
    }

    /// An attempt whose end the agent reported had its cost reported before that.
    fn check_spending(&self) {
        let mut known = 0;
        for (_, turn, budget) in &self.turns {
            for attempt in attempts(turn).filter(|attempt| attempt["delivery"] != "not_dispatched") {
                assert!(known < *budget, "{known} of {budget} dollars were spent before an attempt of {turn}");
                let code = attempt["error"]["code"].as_str();
                known += u64::from(matches!(code, None | Some("rate_limited" | "over_budget")));
            }
        }
        let (spent, reported) = (self.spent(), self.reported());
        assert!((known..=reported).contains(&spent), "{spent} is not within {known} and {reported}");
    }

    fn reported(&self) -> u64 {
        let lines = tree(&self.world.root().join("agent-state")).into_iter().flat_map(|file| json_lines(&file));
        lines.filter_map(|line| line["usd"].as_f64()).sum::<f64>() as u64
    }

    /// A commit that failed is made up for by the next one.
    fn check_files(&self) {
        let last = self.turns.iter().rev().map(|(_, turn, _)| turn).find(|turn| turn["started_at"].is_string());
        if let Some(commit) = last.and_then(|turn| turn["changes"]["to"].as_str()) {
            assert_holds_all_files(self.world, commit);
        }
    }
}

fn attempts(turn: &Value) -> impl Iterator<Item = &Value> {
    turn["attempts"].as_array().unwrap_or_else(|| panic!("{turn} is no turn")).iter()
}

#[track_caller]
fn assert_holds_all_files(world: &World, commit: &str) {
    let (files, written) =
        (world.git(format!("ls-tree --name-only {commit}")), world.read(world.home().join("written")));
    let missing: Vec<_> = written.iter().flat_map(|it| it.lines()).filter(|name| !files.contains(name)).collect();
    assert!(missing.is_empty(), "{commit} lacks {missing:?}");
}

fn launched() -> World {
    let world = World::with_repository();
    let table = |name: &str| {
        let script = format!("{WORK} [[limit {}]]", world.home().join(name).display());
        world.agent_table(name, &format!("--script {}", quote(script)))
    };
    let check = world.write_script(world.home().join("chaos-check"), "sleep 0.05; test $(($$ % 3)) != 0");
    let check = Value::from(quote(check));
    world.configure(format!("[defaults]\ncheck = {check}\n{}{}", table("own"), table("spare")));
    world.ok("launch a --provider own --worktree --on-limit spare,wait --budget 9usd");
    world
}

#[test]
fn random_kills_repeat_no_task_forget_no_spending_and_lose_no_commit() {
    let (kills, seed) = (setting("SIDECALL_CHAOS_KILLS", 30), setting("SIDECALL_CHAOS_SEED", 1));
    let (world, over) = (&launched(), &AtomicBool::new(false));
    let mut night = Night { world, dice: Dice(seed << 8 | 1), budget: 9, logins: 0, turns: Vec::new() };
    let mut facts = thread::scope(|scope| {
        let script = scope.spawn(|| {
            while !over.load(SeqCst) {
                night.round();
            }
        });
        let done = rampage(world, &VICTIMS, kills, seed, || script.is_finished());
        over.store(true, SeqCst);
        done
    });

    let events = world.events("a");
    let of_type = |kind: &'static str| events.iter().filter(move |event| event["type"] == kind);
    let ended: BTreeSet<_> = of_type("ended").map(|event| event["turn"].as_u64()).collect();
    assert_eq!([of_type("queued").count(), of_type("ended").count()], [ended.len(); 2], "each turn ends once");
    assert_eq!(of_type("damaged").count(), 0);
    let log = world.agent_log();
    for (task, turn, _) in &night.turns {
        // A handoff quotes earlier tasks, ahead of the one that it is for.
        let given = log.iter().filter(|entry| entry["prompt"].as_str().is_some_and(|prompt| prompt.ends_with(task)));
        let given: Vec<_> = given.map(|entry| entry["frame"]["params"]["sessionId"].as_str()).collect();
        assert_eq!(given.len(), BTreeSet::from_iter(&given).len(), "a conversation got {task} twice: {turn}");
        let is_true = match turn["delivery"].as_str().unwrap() {
            "not_dispatched" => given.is_empty(),
            delivery => delivery == "unknown" || !given.is_empty(),
        };
        assert!(is_true, "{task} was received {} times: {turn}", given.len());
        match turn["changes"]["to"].as_str() {
            Some(commit) => drop(world.git(format!("merge-base --is-ancestor {commit} sidecall/a"))),
            None if turn["started_at"].is_null() => {}
            None => assert!(turn.to_string().contains("changes are not committed"), "{turn}"),
        }
        facts.push(format!("turns {}, {}", turn["error"]["code"].as_str().unwrap_or("completed"), turn["delivery"]));
        facts.extend(attempts(turn).map(|attempt| format!("attempts of {}", attempt["provider"])));
    }
    facts.extend(
        ["paused", "checking", "checked"].into_iter().flat_map(of_type).map(|it| format!("events {}", it["type"])),
    );
    assert!(world.prompts_received().len() <= of_type("dispatched").count());

    let (spent, reported) = (night.spent(), night.reported());
    world.ok("rm a --force");
    assert_eq!(world.processes(), []);
    assert_holds_all_files(world, "sidecall/a");
    world.assert_no_worktree();
    assert_eq!(world.git("status --porcelain") + &world.git("fsck --no-dangling"), "");

    let mut figures = BTreeMap::<String, u64>::new();
    facts.into_iter().for_each(|fact| *figures.entry(fact.replace('"', "")).or_default() += 1);
    println!("{figures:#?}\n{spent} dollars were counted, of {reported} that the agents spent");
}
