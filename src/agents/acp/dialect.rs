//! The places where a vendor may differ from plain ACP. Each default is what the protocol says.

use std::io;
use std::ops::Range;
use std::path::Path;

use serde_json::{Value, json};

use super::link::Link;
use super::permission::Permission;
use super::tools::ToolCall;
use crate::agents::rpc::RpcError;
use crate::agents::{Outbox, ReadTail};
use crate::model::{Capabilities, Control, ControlId, Message, NativeId};

pub type Response = Result<Value, RpcError>;

pub trait Dialect: 'static {
    /// What the dialect's own requests are sent for.
    type Call;

    /// The authentication method that takes up stored credentials, if the agent waits to be told.
    const LOGIN: Option<&'static str> = None;

    /// The method that copies a conversation, if the copy must then be resumed like any other.
    const COPY: Option<&'static str> = None;

    /// Words in the output of a call that the agent refused by its own rules.
    const REFUSAL: Option<&'static str> = None;

    /// Corrects what the agent has advertised.
    fn amend(&self, capabilities: &mut Capabilities);

    fn resume_command(&self, _id: &str) -> Option<Vec<String>> {
        None
    }

    /// The `_meta` of a standard request that is about to be sent, or null.
    fn meta(&mut self, _method: &str) -> Value {
        Value::Null
    }

    /// The parameters of [`Self::COPY`].
    fn copy_params(&self, source: &NativeId, cwd: &str) -> Value {
        json!({"sessionId": source, "cwd": cwd, "mcpServers": []})
    }

    /// The conversation is open, and not yet tuned.
    fn opened(&mut self, _link: &mut Link<Self::Call>, _out: &mut Outbox) {}

    /// Whether the agent may send text after it has ended its turn. If so, the dialect must not use the timer.
    fn may_send_late(&self) -> bool {
        false
    }

    /// Whether the agent gets `--add-dir` in some way other than ACP's `additionalDirectories`.
    fn adds_directories(&self) -> bool {
        false
    }

    /// The kinds that deny rules name are in force, at the start or after a change. This is where to warn of calls
    /// that the agent is known to run unasked.
    fn denying(&mut self, _link: &mut Link<Self::Call>, _out: &mut Outbox) {}

    /// Whether deny rules see this call even if the agent does not ask about it. If not, and it runs, that is warned of.
    fn screens(&self, _call: &ToolCall) -> bool {
        false
    }

    /// Whether the conversation must be resumed once more, now that it has been tuned.
    fn reopens(&mut self) -> bool {
        false
    }

    /// What to put before a text so that it is not taken for a command.
    fn shield(&self, text: &str, link: &Link<Self::Call>) -> &'static str {
        // A space would not do, because some agents trim the text first.
        if link.offers.might_be_command(text) { "\u{2060}" } else { "" }
    }

    /// Keeps the `@` mentions outside `attachable` from attaching a file, if the agent would attach one.
    fn shield_mentions(&self, _text: &mut String, _attachable: &Range<usize>) {}

    /// See [`crate::agents::Driver::is_outdated`].
    fn is_outdated(&self, _link: &Link<Self::Call>, _read_tail: ReadTail) -> bool {
        false
    }

    /// A turn is open, and its prompt is about to be sent.
    fn prompting(&mut self, _message: &Message, _link: &mut Link<Self::Call>, _out: &mut Outbox) {}

    /// The prompt has been answered.
    fn answered(&mut self, response: Response, link: &mut Link<Self::Call>, out: &mut Outbox) {
        let end = link.ending(response, out);
        link.end_turn(end, out);
    }

    fn interrupt(&mut self, link: &mut Link<Self::Call>, out: &mut Outbox) {
        link.cancel(out);
    }

    /// Whether a chunk of text may be something other than the answer. It then goes to [`Self::overhear`].
    fn claims(&self, _text: &str) -> bool {
        false
    }

    fn overhear(&mut self, _text: &str, _link: &mut Link<Self::Call>, _out: &mut Outbox) {}

    /// Fills in what the vendor puts in places of its own. False while the call's input is still arriving.
    fn complete(&mut self, _call: &mut ToolCall) -> bool {
        true
    }

    fn permission(&mut self, permission: Permission, link: &mut Link<Self::Call>, out: &mut Outbox) {
        permission.ask(link, out);
    }

    /// A request that is not in the protocol.
    fn request(&mut self, id: Value, method: &str, _params: Value, link: &mut Link<Self::Call>, out: &mut Outbox) {
        link.refuse(&id, method, out);
    }

    /// Sees every notification before the driver does.
    fn notification(&mut self, _method: &str, _params: &Value, _link: &mut Link<Self::Call>, _out: &mut Outbox) {}

    /// Takes a control on, or hands it back to the driver.
    fn control(
        &mut self,
        _id: ControlId,
        control: Control,
        _link: &mut Link<Self::Call>,
        _out: &mut Outbox,
    ) -> Option<Control> {
        Some(control)
    }

    fn response(&mut self, _call: Self::Call, _response: Response, _link: &mut Link<Self::Call>, _out: &mut Outbox) {}

    fn timer(&mut self, _link: &mut Link<Self::Call>, _out: &mut Outbox) {}

    fn file_read(&mut self, _: &Path, _tail: io::Result<Vec<u8>>, _link: &mut Link<Self::Call>, _out: &mut Outbox) {}
}
