//! `inspect`: one topic, from the agent, from the journal, or for `diagnostics` from whatever can still be read.

use clap::Args;
use clap::builder::PossibleValuesParser;
use serde_json::{Value, json};

use crate::cli::input::KeyFlag;
use crate::cli::invocation::{Invocation, patience};
use crate::model::{Code, Failure, Inspect as Subject, Op, Report, SessionName, Topic};
use crate::store::Log;
use crate::wire;

const OUR_TOPICS: [&str; 3] = ["history", "diagnostics", "request"];
const LOG_LINES: usize = 50;

#[derive(Args)]
pub struct Inspect {
    /// The session
    name: SessionName,
    /// What to look up
    #[arg(value_parser = PossibleValuesParser::new(Topic::WORDS.iter().chain(&OUR_TOPICS)))]
    topic: String,
    /// For `request`: its id
    #[arg(required_if_eq("topic", "request"))]
    id: Option<String>,
}

impl Inspect {
    pub fn run(self, invocation: &mut Invocation) -> Result<Report, Failure> {
        let (subject, patience) = match (self.topic.as_str(), self.id) {
            ("request", Some(id)) => (Subject::Request(id), patience::BRIEF),
            (topic, Some(_)) => return Err(Failure::new(Code::Usage, format!("the topic {topic} takes no id"))),
            ("diagnostics", None) => return diagnostics(&self.name, invocation),
            (topic, None) => match topic.parse() {
                Ok(topic) => (Subject::Agent(topic), patience::AGENT_START),
                Err(_) => (Subject::History, patience::BRIEF),
            },
        };
        invocation.call(&self.name, Op::Inspect { subject }, KeyFlag { key: None }, patience)
    }
}

/// Works on a session whose sidecar hangs or whose journal is ruined: that is when it is wanted.
fn diagnostics(name: &SessionName, invocation: &mut Invocation) -> Result<Report, Failure> {
    let mut client = invocation.client(name)?;
    let status = client.ask(Op::Status, invocation.deadline(patience::BRIEF));
    if status.fails_with(Code::UnknownSession) {
        return Ok(status);
    }
    let dir = client.dir();
    let field = |name: &str| status.fields.get(name).unwrap_or(&Value::Null);
    let problems: Vec<_> = status.error.iter().map(|failure| &failure.message).chain(&status.warnings).collect();
    let diagnostics = json!({
        "state": field("state"),
        "provider": field("provider"),
        "native_id": field("native_id"),
        "last_turn": field("last_turn"),
        "sidecar_pid": field("sidecar_pid"),
        "agent_pid": field("agent_pid"),
        "release": wire::RELEASE,
        "protocol": wire::PROTOCOL,
        "folder": dir.path().to_string_lossy(),
        "journal_bytes": dir.journal().metadata().map(|metadata| metadata.len()).ok(),
        "problems": problems,
        "log": Log::new(dir).tail(LOG_LINES),
    });
    Ok(Report::of(json!({"session": name, "diagnostics": diagnostics})))
}
