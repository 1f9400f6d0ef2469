//! `lab cursor ARGS`: a fake of Cursor's CLI, built from its documents and from other clients' reports.
//!
//! `acp` serves ACP, and `--resume ID -p TEXT` runs one headless turn. It is logged in if `CURSOR_API_KEY` is set, and
//! `~/cursor.log` gains its arguments and each frame that it receives.
//!
//! | Directive | The fake |
//! |---|---|
//! | `[[say TEXT]]`, `[[recall]]`, `[[settings]]` | says TEXT, every directive so far, or its model and mode |
//! | `[[run COMMAND]]` | asks (headless: needs `--force`), and says `ran` or `refused`; it runs nothing |
//! | `[[mcp]]` | asks about a call of which it gives only the title, and says `ran` or `refused` |
//! | `[[ask]]`, `[[ask 2]]`, `[[plan TEXT]]`, `[[todos]]` | sends that request of its own, and says the reply |
//! | `[[fail TEXT]]` | reports TEXT as a failure of its service, in the answer |
//! | `[[quit STATUS]]` | exits at once |
//! | `[[hang]]` | waits for `session/cancel`, or headless for ever |

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use crate::log::Log;
use crate::script::{self, Step};

const MODELS: [(&str, &str); 2] = [("default[]", "Auto"), ("composer-2[fast=true]", "Composer 2")];
const MODES: [(&str, &str); 3] = [("agent", "Agent"), ("plan", "Plan"), ("ask", "Ask")];

#[derive(clap::Args)]
pub struct Options {
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    args: Vec<String>,
}

pub fn run(Options { args }: Options) -> Result<()> {
    let home = std::env::home_dir().context("no home")?;
    let log = Log::open(Some(&home.join("cursor.log")))?;
    log.append(|| json!({"args": args}));
    let (model, mode) = (MODELS[0].0.into(), MODES[0].0.into());
    let mut fake = Fake { home: home.join(".cursor"), log, session: String::new(), model, mode, logged_in: false };
    if args == ["acp"] { fake.serve() } else { fake.print(&args) }
}

struct Fake {
    home: PathBuf,
    log: Log,
    session: String,
    model: String,
    mode: String,
    logged_in: bool,
}

impl Fake {
    fn serve(&mut self) -> Result<()> {
        while let Some(frame) = self.receive() {
            let (Some(id), Some(method)) = (frame.get("id"), frame["method"].as_str()) else { continue };
            match self.call(method, &frame["params"]) {
                Ok(result) => send(json!({"id": id, "result": result})),
                Err(error) => {
                    let code = if self.logged_in { -32602 } else { -32000 };
                    send(json!({"id": id, "error": {"code": code, "message": error.to_string()}}));
                }
            }
        }
        Ok(())
    }

    fn receive(&self) -> Option<Value> {
        let frame: Value = serde_json::from_str(&std::io::stdin().lines().next()?.ok()?).ok()?;
        self.log.append(|| json!({"frame": frame}));
        Some(frame)
    }

    fn call(&mut self, method: &str, params: &Value) -> Result<Value> {
        let text = |name: &str| params[name].as_str().unwrap_or_default().to_owned();
        match method {
            "initialize" => {
                let capabilities = json!({"loadSession": true, "sessionCapabilities": {"list": {}}});
                let methods = json!([{"id": "cursor_login", "name": "Cursor Login"}]);
                return Ok(json!({"protocolVersion": 1, "agentCapabilities": capabilities, "authMethods": methods}));
            }
            "authenticate" if text("methodId") == "cursor_login" && std::env::var_os("CURSOR_API_KEY").is_some() => {
                self.logged_in = true;
            }
            _ if !self.logged_in => bail!("Authentication required"),
            "session/new" => {
                self.session = uuid::Uuid::new_v4().to_string();
                fs::create_dir_all(self.folder())?;
                fs::write(self.folder().join("meta.json"), json!({"cwd": params["cwd"]}).to_string())?;
                fs::write(self.folder().join("store.db"), "")?;
                return Ok(json!({"sessionId": self.session, "configOptions": self.options()}));
            }
            "session/load" => {
                self.session = text("sessionId");
                let history = fs::read_to_string(self.folder().join("store.db")).context("Session not found")?;
                history.lines().for_each(|prompt| self.say(&format!("replayed {prompt}")));
            }
            "session/set_config_option" if text("configId") == "model" => self.model = text("value"),
            "session/set_config_option" => self.mode = text("value"),
            "session/prompt" => {
                let reason = self.turn(params["prompt"][0]["text"].as_str().unwrap_or_default())?;
                return Ok(json!({"stopReason": reason}));
            }
            _ => bail!("Method not found"),
        }
        Ok(json!({"configOptions": self.options()}))
    }

    fn folder(&self) -> PathBuf {
        self.home.join("acp-sessions").join(&self.session)
    }

    fn options(&self) -> Value {
        let option = |id: &str, current: &str, values: &[(&str, &str)]| {
            let values: Value = values.iter().map(|(value, name)| json!({"value": value, "name": name})).collect();
            json!({"id": id, "name": id, "category": id, "type": "select", "currentValue": current, "options": values})
        };
        json!([option("mode", &self.mode, &MODES), option("model", &self.model, &MODELS)])
    }

    fn turn(&mut self, prompt: &str) -> Result<&'static str> {
        let history = remember(self.folder().join("store.db"), prompt)?;
        for step in script::last(prompt) {
            let said = match step.verb {
                "run" => self.permit("execute", json!({"command": step.argument})),
                "mcp" => self.permit("other", json!({})),
                "ask" => self.ask("cursor/ask_question", json!({"toolCallId": "q", "questions": questions(step)})),
                "plan" => {
                    self.ask("cursor/create_plan", json!({"toolCallId": "p", "plan": step.argument, "todos": []}))
                }
                "todos" => self.ask("cursor/update_todos", json!({"toolCallId": "t", "todos": [], "merge": false})),
                "hang" => std::iter::from_fn(|| self.receive()).find(is_cancel).and(None),
                _ => Some(self.words(step, &history)?),
            };
            let Some(said) = said else { return Ok("cancelled") };
            self.say(&said);
        }
        Ok("end_turn")
    }

    /// What a step says that is the same live and headless.
    fn words(&self, step: Step, history: &str) -> Result<String> {
        Ok(match step.verb {
            "recall" => script::recall(history.lines()),
            "settings" => format!("{} {}", self.model, self.mode),
            "fail" => format!("\n\nError: RetriableError: {}", step.argument),
            "quit" => std::process::exit(step.argument.parse()?),
            _ => step.argument.to_owned(),
        })
    }

    /// The input is in an update that comes first, and the request has only a title.
    fn permit(&self, kind: &str, input: Value) -> Option<String> {
        let call =
            json!({"sessionUpdate": "tool_call", "toolCallId": "c", "title": "Tool", "kind": kind, "rawInput": input});
        self.update(call);
        let options = ["allow-always", "allow-once", "reject-once"]
            .map(|id| json!({"optionId": id, "name": id, "kind": id.replace('-', "_")}));
        let params =
            json!({"sessionId": self.session, "toolCall": {"toolCallId": "c", "title": "Tool"}, "options": options});
        let reply = self.ask("session/request_permission", params)?;
        self.update(json!({"sessionUpdate": "tool_call_update", "toolCallId": "c", "status": "completed"}));
        Some(if reply.contains("allow-once") { "ran" } else { "refused" }.to_owned())
    }

    /// The outcome or the error code of the reply, or `None` if the turn is cancelled first.
    fn ask(&self, method: &str, params: Value) -> Option<String> {
        send(json!({"id": 0, "method": method, "params": params}));
        let reply = self.receive().filter(|frame| !is_cancel(frame))?;
        Some(reply.pointer("/result/outcome").unwrap_or(&reply["error"]["code"]).to_string())
    }

    fn say(&self, text: &str) {
        self.update(json!({"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}));
    }

    fn update(&self, update: Value) {
        send(json!({"method": "session/update", "params": {"sessionId": self.session, "update": update}}));
    }

    /// A chat that it does not find is begun anew under another id, without a word.
    fn print(&mut self, args: &[String]) -> Result<()> {
        let (prompt, flags) = args.split_last().context("no prompt")?;
        let ([resume, id, print, ..], false) = (flags, prompt.starts_with('-')) else { bail!("unknown option") };
        anyhow::ensure!(resume == "--resume" && print == "-p", "not a headless run");
        anyhow::ensure!(
            std::env::var_os("CURSOR_API_KEY").is_some(),
            "Authentication required. Please run 'agent login'"
        );
        let value = |name: &str| flags.iter().find_map(|flag| flag.strip_prefix(name).map(str::to_owned));
        (self.model, self.mode) =
            (value("--model=").unwrap_or("auto".into()), value("--mode=").unwrap_or("agent".into()));
        let history = remember(self.home.join("chats/project").join(id).join("store.db"), prompt);
        let session = if history.is_ok() { id } else { "another" };
        println!("{}", json!({"type": "system", "subtype": "init", "session_id": session}));
        println!("{}", json!({"type": "user", "message": {"content": [{"type": "text", "text": prompt}]}}));
        let (history, mut all) = (history.unwrap_or_default(), String::new());
        for step in script::last(prompt) {
            let said = match step.verb {
                "run" => print_tool(step.argument, value("--force").is_some()),
                "hang" => loop {
                    std::thread::park();
                },
                _ => self.words(step, &history)?,
            };
            println!("{}", json!({"type": "assistant", "message": {"content": [{"type": "text", "text": said}]}}));
            all += &said;
        }
        println!("{}", json!({"type": "result", "subtype": "success", "is_error": false, "result": all}));
        Ok(())
    }
}

fn print_tool(command: &str, forced: bool) -> String {
    let result = json!({if forced { "success" } else { "rejected" }: {"command": command}});
    for (subtype, result) in [("started", Value::Null), ("completed", result)] {
        let call = json!({"shellToolCall": {"args": {"command": command}, "result": result}});
        println!("{}", json!({"type": "tool_call", "subtype": subtype, "call_id": "c", "tool_call": call}));
    }
    if forced { "ran" } else { "refused" }.to_owned()
}

/// Adds `prompt` to a store that exists, and returns all its prompts, one a line.
fn remember(store: PathBuf, prompt: &str) -> Result<String> {
    let history = fs::read_to_string(&store)? + &prompt.replace('\n', " ") + "\n";
    fs::write(store, &history)?;
    Ok(history)
}

fn questions(step: Step) -> Value {
    let question = |asked: &script::Question| {
        let options: Value =
            asked.options.iter().map(|label| json!({"id": label.to_lowercase(), "label": label})).collect();
        json!({"id": asked.topic, "prompt": asked.text, "options": options, "allowMultiple": asked.multiple})
    };
    step.questions().iter().map(question).collect()
}

fn is_cancel(frame: &Value) -> bool {
    frame["method"] == "session/cancel"
}

fn send(mut frame: Value) {
    frame["jsonrpc"] = "2.0".into();
    println!("{frame}");
}
