//! `lab model`: a scripted model for real agents. The URL's path picks the API: `…/messages` (Anthropic),
//! `…/responses` or `…/chat/completions` (OpenAI), or `…:streamGenerateContent` (Gemini). It plays the script in the
//! newest prompt, or replies `ok`.
//!
//! | Directive | The model |
//! |---|---|
//! | `[[say TEXT]]` | streams TEXT |
//! | `[[big BYTES]]` | streams that many bytes, 1 KiB a delta |
//! | `[[slow SECONDS]]` | streams a delta every 100 ms for that long |
//! | `[[stall SECONDS]]`, `[[gate PATH]]`, `[[hang]]` | is silent for that long, until PATH exists, or for ever |
//! | `[[recall]]` | says every directive in the history, joined by ` \| ` |
//! | `[[fail STATUS]]` | answers with that HTTP status, on every retry too |
//! | `[[http JSON]]` | answers with that object's `status`, `headers` and `body`; with `times`, only that often |
//! | `[[refuse]]` | ends its reply as a refusal |
//! | `[[stop REASON]]` | ends its reply with that stop reason, in the API's own word; Gemini's takes `length` too |
//! | `[[then]]` | ends its reply, and plays the rest each time that the agent comes back with a note of its own |
//! | `[[later SCRIPT]]` | keeps SCRIPT for a later prompt that has no script of its own, as described below |
//! | `[[tokens COUNT]]` | counts that many input tokens in every reply to this prompt, and in its `later` scripts |
//! | `[[headers JSON]]` | adds that object's headers to its reply, if that has not begun |
//! | `[[event JSON]]` | sends that server-sent event as it is |
//! | `[[json VALUE]]` | gives VALUE as structured output: by the agent's tool for that, else as text |
//! | `[[run COMMAND]]`, `[[background COMMAND]]` | calls the shell tool, or starts a background command |
//! | `[[write PATH TEXT]]` | calls the tool that writes a file |
//! | `[[ask]]`, `[[ask 2]]` | asks for a color (Red, Blue), then for any toppings (Cheese, Olives, Basil) |
//! | `[[draft TEXT]]` | writes the plan file that the agent has named, if it has named one |
//! | `[[plan TEXT]]` | asks to leave plan mode |
//! | `[[delegate PROMPT]]` | starts a subagent |
//! | `[[mcp SERVER]]` | calls that server's tool `ping` |
//! | `[[tool NAME JSON]]` | calls any tool, NAME or NAMESPACE.NAME |
//!
//! After a tool's result the script goes on; if nothing is left, the reply is `result: ` and that result.
//! Requests for titles and summaries play no script. A model whose name holds `missing` is a 404. Every reply
//! counts 100 input and 10 output tokens. The log has a line a request: see [`Conversation::summary`]. That line also
//! has `api`, the last part of the path or Gemini's `generateContent`, and `limited`.
//!
//! If the newest script has a `[[later]]`, a prompt without a script means "go on". The model then takes up the script
//! where it was cut off or, if it had finished, plays the next `later`. When none is left it replies `ok`.
//!
//! With `--limits FOLDER`, a file in it that is named as an API is in the log puts that API at a plan's limit
//! until the Unix time that the file holds. Each request that comes meanwhile is refused as the vendor would refuse it.
//! If the file holds `+SECONDS`, the limit lasts as long as the file, and each refusal names a reset that far ahead.

mod anthropic;
mod chat;
mod conversation;
mod gemini;
mod limit;
mod responses;
mod tools;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::thread;

use anyhow::Result;
use serde_json::{Value, json};
use tiny_http::Request;

use self::conversation::Conversation;
use self::tools::Call;
use crate::http::{self, Response};
use crate::log::Log;
use crate::script::{self, Step};

const INPUT_TOKENS: u64 = 100;
const OUTPUT_TOKENS: u64 = 10;

#[derive(clap::Args)]
pub struct Options {
    /// Gains a JSON line for each request
    #[arg(long)]
    log: Option<PathBuf>,
    /// Holds a file for each API that is at a plan's limit
    #[arg(long)]
    limits: Option<PathBuf>,
}

/// How a reply ends.
enum Ending {
    Done,
    Refusal,
    Stop(String),
    Call(Call),
}

/// One API's wire format, for the length of one reply. The methods give server-sent events.
trait Api {
    fn read(&self, body: &Value) -> Conversation;
    fn begin(&mut self, model: &str, input_tokens: u64) -> Vec<Value>;
    fn text(&mut self, delta: &str) -> Vec<Value>;
    fn end(&mut self, ending: &Ending) -> Vec<Value>;
    /// The reply as one object, if the API's clients ever ask for that.
    fn whole(&self, _model: &str, _text: &str) -> Option<Value> {
        None
    }
    fn error_body(&self, status: u16) -> Value {
        error_body(status)
    }
}

pub fn run(options: Options) -> Result<()> {
    let log = Log::open(options.log.as_deref())?;
    http::serve(|mut request| {
        let body = http::json_body(&mut request)?;
        let last = request.url().split('?').next().and_then(|path| path.rsplit('/').next()).unwrap_or_default();
        let (name, api): (_, Box<dyn Api>) = match last {
            "messages" => (last, Box::<anthropic::Messages>::default()),
            "responses" => (last, Box::<responses::Responses>::default()),
            "completions" => (last, Box::<chat::Completions>::default()),
            "count_tokens" => return http::respond(request, 200, &json!({"input_tokens": INPUT_TOKENS})),
            _ if last.ends_with(":countTokens") => {
                return http::respond(request, 200, &json!({"totalTokens": INPUT_TOKENS}));
            }
            _ => match gemini::GenerateContent::at(last) {
                Some(api) => (gemini::NAME, Box::new(api)),
                None => return http::respond(request, 404, &error_body(404)),
            },
        };
        let conversation = api.read(&body);
        let refusal = options.limits.as_deref().and_then(|folder| limit::refusal(folder, name));
        log.append(|| {
            let mut line = conversation.summary();
            (line["api"], line["limited"]) = (name.into(), refusal.is_some().into());
            line
        });
        if let Some(refusal) = refusal {
            return answer_with(request, &*api, &refusal);
        }
        if conversation.model.contains("missing") {
            return fail(request, &*api, 404);
        }
        if body["stream"] != true
            && let Some(whole) = api.whole(&conversation.model, "ok")
        {
            return http::respond(request, 200, &whole);
        }
        Reply { api, conversation: &conversation, request: Some(request), headers: Value::Null, response: None }.play()
    })
}

fn fail(request: Request, api: &dyn Api, status: u16) -> Result<()> {
    http::respond(request, status, &api.error_body(status))
}

/// `reply` has a `status`, and may have `headers` and a `body`.
fn answer_with(request: Request, api: &dyn Api, reply: &Value) -> Result<()> {
    let status = reply["status"].as_u64().unwrap_or(500).try_into()?;
    let body = reply.get("body").cloned().unwrap_or_else(|| api.error_body(status));
    http::respond_with_headers(request, status, &reply["headers"], &body)
}

/// How often this directive has been played, this time included.
fn count_play(argument: &str) -> u64 {
    static PLAYS: Mutex<BTreeMap<String, u64>> = Mutex::new(BTreeMap::new());
    *PLAYS.lock().unwrap().entry(argument.to_owned()).and_modify(|plays| *plays += 1).or_insert(1)
}

fn error_body(status: u16) -> Value {
    let kind = match status {
        400 => "invalid_request_error",
        401 => "authentication_error",
        403 => "permission_error",
        404 => "not_found_error",
        429 => "rate_limit_error",
        529 => "overloaded_error",
        _ => "api_error",
    };
    let error = json!({"type": kind, "message": format!("scripted failure {status}")});
    json!({"type": "error", "error": error})
}

fn new_id(prefix: &str) -> String {
    format!("{prefix}_{}", uuid::Uuid::new_v4().simple())
}

/// A reply in the making. Nothing is sent before its first output, so it can still be silent or fail.
struct Reply<'a> {
    api: Box<dyn Api>,
    conversation: &'a Conversation,
    request: Option<Request>,
    headers: Value,
    response: Option<Response>,
}

impl Reply<'_> {
    fn play(mut self) -> Result<()> {
        let (steps, closing) = self.conversation.steps_left();
        for step in steps {
            if step.verb == "fail" {
                // Once the stream has begun, all that can be done is to break it off.
                return self.request.map_or(Ok(()), |request| fail(request, &*self.api, step.argument.parse()?));
            }
            if step.verb == "http" {
                let reply: Value = serde_json::from_str(step.argument)?;
                if reply["times"].as_u64().is_some_and(|times| count_play(step.argument) > times) {
                    continue;
                }
                return self.request.map_or(Ok(()), |request| answer_with(request, &*self.api, &reply));
            }
            if let Some(ending) = self.step(step)? {
                return self.end(&ending);
            }
        }
        if self.response.is_none() {
            self.say(&closing)?;
        }
        self.end(&Ending::Done)
    }

    fn step(&mut self, step: Step) -> Result<Option<Ending>> {
        if let Some(call) = tools::call(step, self.conversation)? {
            return Ok(Some(Ending::Call(call)));
        }
        self.flush()?;
        match step.verb {
            "say" | "json" => self.say(step.argument)?,
            "big" => step.kibibytes()?.try_for_each(|delta| self.say(&delta))?,
            "slow" => {
                for delta in step.ticks()? {
                    self.say(&delta)?;
                    self.flush()?;
                    thread::sleep(script::TICK);
                }
            }
            "stall" => thread::sleep(step.duration()?),
            "gate" => script::await_path(Path::new(step.argument)),
            "hang" => loop {
                thread::park();
            },
            "recall" => self.say(&script::recall(self.conversation.prompts()))?,
            "draft" | "later" | "tokens" => {}
            "headers" => self.headers = serde_json::from_str(step.argument)?,
            "stop" => return Ok(Some(Ending::Stop(step.argument.to_owned()))),
            "event" => {
                let event: Value = serde_json::from_str(step.argument)?;
                self.send(|_| vec![event])?;
            }
            "refuse" => return Ok(Some(Ending::Refusal)),
            verb => self.say(&format!("cannot {verb}"))?,
        }
        Ok(None)
    }

    fn say(&mut self, delta: &str) -> Result<()> {
        self.send(|api| api.text(delta))
    }

    fn end(mut self, ending: &Ending) -> Result<()> {
        self.send(|api| api.end(ending))?;
        self.response.map_or(Ok(()), Response::end)
    }

    fn flush(&mut self) -> Result<()> {
        self.response.as_mut().map_or(Ok(()), Response::flush)
    }

    fn send(&mut self, next: impl FnOnce(&mut dyn Api) -> Vec<Value>) -> Result<()> {
        let mut events = Vec::new();
        if let Some(request) = self.request.take() {
            self.response =
                Some(Response::begin(request, 200, &http::with_headers("text/event-stream", &self.headers))?);
            events =
                self.api.begin(&self.conversation.model, self.conversation.input_tokens()?.unwrap_or(INPUT_TOKENS));
        }
        events.extend(next(&mut *self.api));
        let response = self.response.as_mut().expect("the response has begun");
        events.iter().try_for_each(|event| match (event, event["type"].as_str()) {
            (Value::String(raw), _) => response.write(&format!("data: {raw}\n\n")),
            (_, Some(name)) => response.write(&format!("event: {name}\ndata: {event}\n\n")),
            (_, None) => response.write(&format!("data: {event}\n\n")),
        })
    }
}
