//! The scripted agent's main loop: every ACP method but the playing of a prompt.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::conversations::Conversations;
use super::peer::{self, Fault};
use super::turn::{Signals, Turn};
use super::{Options, Resume, block};
use crate::log::Log;

/// Each config option's id, category and values, the default first.
const SETTINGS: [(&str, &str, &[&str]); 3] = [
    ("model", "model", &["one", "two"]),
    ("effort", "thought_level", &["medium", "low", "high"]),
    ("mode", "mode", &["default", "plan", "yolo"]),
];

pub struct Server<'a> {
    options: &'a Options,
    conversations: Conversations,
    is_logged_in: bool,
    open: BTreeSet<String>,
    settings: BTreeMap<&'static str, &'static str>,
    /// Those of the latest turn.
    signals: Option<Arc<Signals>>,
}

impl<'a> Server<'a> {
    pub fn new(options: &'a Options) -> Result<Self> {
        let folder = options.state.clone().or_else(|| Some(std::env::home_dir()?.join(".lab-acp")));
        Ok(Self {
            options,
            conversations: Conversations::open(folder.context("no --state and no home")?)?,
            is_logged_in: !options.logged_out,
            open: BTreeSet::new(),
            settings: SETTINGS.iter().map(|(id, _, values)| (*id, values[0])).collect(),
            signals: None,
        })
    }

    pub fn serve(&mut self, log: &Log) -> Result<()> {
        for line in std::io::stdin().lines() {
            let line = line?;
            let frame = serde_json::from_str(&line).unwrap_or(Value::String(line));
            let prompt = (frame["method"] == "session/prompt").then(|| prompt_text(&frame["params"]));
            log.append(|| json!({"pid": std::process::id(), "frame": frame, "prompt": prompt}));
            let plug = prompt.as_ref().is_some_and(|prompt| prompt.contains("[[plug]]"));
            match (frame["method"].as_str(), prompt) {
                (None, _) => peer::deliver(frame),
                (_, Some(prompt)) => {
                    if let Err(fault) = self.begin_turn(&frame, prompt) {
                        peer::respond(&frame["id"], Err(fault));
                    }
                }
                (Some("session/cancel"), _) => self.cancel(),
                (Some("session/close"), _) if self.options.linger => {}
                (Some(method), _) => self.answer(method, &frame),
            }
            if plug || (self.options.plugged && !self.open.is_empty()) {
                block();
            }
        }
        Ok(())
    }

    fn answer(&mut self, method: &str, frame: &Value) {
        let Some(id) = frame.get("id") else { return };
        let known = self.open.clone();
        peer::respond(id, self.call(method, &frame["params"]));
        for session in self.open.difference(&known).filter(|_| !self.options.bare) {
            let commands = json!([{"name": "review", "description": "Review the changes"}]);
            let update = json!({"sessionUpdate": "available_commands_update", "availableCommands": commands});
            peer::write(&peer::update_line(session, update));
        }
    }

    fn call(&mut self, method: &str, params: &Value) -> Result<Value, Fault> {
        let session = params["sessionId"].as_str().unwrap_or_default();
        let (resume, full) = (self.options.resume, !self.options.bare);
        match method {
            "initialize" => Ok(self.introduction()),
            "authenticate" if params["methodId"] == "key" => {
                self.is_logged_in = true;
                Ok(json!({}))
            }
            _ if !self.is_logged_in => Err(Fault(-32000, "Authentication required".into())),
            "session/new" => self.create(params, None),
            "session/load" | "session/resume" if resume == Resume::OtherId => self.create(params, None),
            "session/load" if resume != Resume::Never => {
                self.find(session)?;
                for (role, text) in self.conversations.messages(session)? {
                    peer::write(&peer::chunk_line(session, &format!("{role}_message"), &text));
                }
                Ok(self.opened(session))
            }
            "session/resume" if !matches!(resume, Resume::Never | Resume::Load) => {
                self.find(session).map(|()| self.opened(session))
            }
            "session/fork" if full => self.find(session).and_then(|()| self.create(params, Some(session))),
            "session/list" if full => Ok(json!({"sessions": self.conversations.list()?})),
            "session/close" if full => {
                self.cancel();
                self.open.remove(session);
                Ok(json!({}))
            }
            "session/set_mode" if full => self.set("mode", &params["modeId"]).map(|()| json!({})),
            "session/set_config_option" if full => {
                self.set(params["configId"].as_str().unwrap_or_default(), &params["value"])?;
                Ok(json!({"configOptions": self.config_options()}))
            }
            _ => Err(Fault(-32601, format!("Method not found: {method}"))),
        }
    }

    fn introduction(&self) -> Value {
        let (resume, full) = (self.options.resume, !self.options.bare);
        let mut session =
            if full { json!({"fork": {}, "list": {}, "close": {}, "additionalDirectories": {}}) } else { json!({}) };
        if !matches!(resume, Resume::Never | Resume::Load) {
            session["resume"] = json!({});
        }
        json!({
            "protocolVersion": 1,
            "agentInfo": {"name": self.options.name, "version": "1.0.0"},
            "authMethods": [
                {"id": "key", "name": "An API key"},
                {"id": "browser", "name": "Sign in"},
                {"id": "setup", "name": "Set up", "type": "terminal"},
            ],
            "agentCapabilities": {
                "loadSession": resume != Resume::Never,
                "promptCapabilities": {"image": full},
                "mcpCapabilities": {"http": full},
                "sessionCapabilities": session,
            },
        })
    }

    fn find(&self, session: &str) -> Result<(), Fault> {
        let found = self.options.resume != Resume::Refuses && self.conversations.exists(session);
        if found { Ok(()) } else { Err(Fault(-32002, format!("Resource not found: {session}"))) }
    }

    fn create(&mut self, params: &Value, source: Option<&str>) -> Result<Value, Fault> {
        let session = self.conversations.create(&params["cwd"], source)?;
        let mut result = self.opened(&session);
        result["sessionId"] = session.into();
        Ok(result)
    }

    fn opened(&mut self, session: &str) -> Value {
        self.open.insert(session.to_owned());
        if self.options.bare {
            return json!({});
        }
        let modes: Vec<_> = SETTINGS[2].2.iter().map(|mode| json!({"id": mode, "name": mode})).collect();
        let modes = json!({"currentModeId": self.settings["mode"], "availableModes": modes});
        json!({"configOptions": self.config_options(), "modes": modes})
    }

    fn config_options(&self) -> Vec<Value> {
        let describe = |(id, category, values): &(&str, &str, &[&str])| {
            let options: Vec<_> = values.iter().map(|value| json!({"value": value, "name": value})).collect();
            let current = self.settings[id];
            json!({"id": id, "name": id, "category": category, "type": "select", "currentValue": current, "options": options})
        };
        SETTINGS.iter().map(describe).collect()
    }

    fn set(&mut self, id: &str, wanted: &Value) -> Result<(), Fault> {
        let setting = SETTINGS.iter().find(|setting| setting.0 == id);
        let choice = setting.and_then(|(id, _, values)| Some((*id, *values.iter().find(|value| wanted == *value)?)));
        self.settings.extend([choice.ok_or_else(|| Fault(-32602, format!("Invalid params: no {id} {wanted}")))?]);
        Ok(())
    }

    fn begin_turn(&mut self, frame: &Value, prompt: String) -> Result<(), Fault> {
        let session = frame["params"]["sessionId"].as_str().filter(|session| self.open.contains(*session));
        let session = session.ok_or_else(|| Fault(-32002, "Resource not found: no such session is open".into()))?;
        if self.signals.as_ref().is_some_and(|signals| !signals.answered.load(Ordering::SeqCst)) {
            return Err(Fault(-32600, "a turn is already running".into()));
        }
        let signals = Arc::clone(self.signals.insert(Arc::default()));
        let turn = Turn::new(frame["id"].clone(), session, self.conversations.clone(), self.settings.clone(), signals);
        let script = self.options.script.clone();
        thread::spawn(move || turn.play(&prompt, script.as_deref()));
        Ok(())
    }

    fn cancel(&self) {
        if let Some(signals) = &self.signals {
            signals.cancelled.store(true, Ordering::SeqCst);
        }
    }
}

fn prompt_text(params: &Value) -> String {
    let blocks = params["prompt"].as_array().into_iter().flatten();
    blocks.filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n")
}
