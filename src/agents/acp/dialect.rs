//! The hooks for an agent whose behaviour differs from plain ACP. Each default is what the protocol says.

use std::ops::Range;

use serde_json::Value;

use super::client::AcpClient;
use super::permission::Permission;
use super::response::Response;
use super::tool_call::ToolCall;
use crate::agents::{Outbox, ReadTail};
use crate::model::{Capabilities, Control, ControlId, Message, NativeId};

#[expect(unused_variables, reason = "the parameters' names document the hooks")]
pub trait Dialect: 'static {
    /// What the dialect's own requests are sent for. It comes back in [`Self::response`].
    type Purpose;

    // Opening a conversation

    /// The `_meta` of a standard request that is about to be sent, or null. `clientCapabilities` counts as a method.
    fn meta(&self, method: &str) -> Value {
        Value::Null
    }

    /// The conversation is open, and not yet tuned.
    fn opened(&mut self, client: &mut AcpClient<Self::Purpose>, out: &mut Outbox) {}

    /// Whether the conversation must be resumed once more, now that it has been tuned.
    fn must_reopen(&mut self) -> bool {
        false
    }

    /// Whether what [`Self::opened`] has begun is still going on. The agent is not ready until that is over.
    fn is_opening(&self, client: &AcpClient<Self::Purpose>) -> bool {
        false
    }

    /// Adds the capabilities that are known only once the agent runs. Fixed ones are quirks.
    fn add_capabilities(&self, capabilities: &mut Capabilities) {}

    /// See [`crate::agents::Driver::is_outdated`].
    fn is_outdated(&self, conversation: &NativeId, read_tail: ReadTail) -> bool {
        false
    }

    // Turns

    /// Keeps the `@` mentions outside `attachable` from attaching a file, if the agent would attach one.
    fn escape_mentions(&self, text: &mut String, attachable: &Range<usize>) {}

    /// A turn is open, and its prompt is about to be sent.
    fn before_prompt(&mut self, message: &Message, out: &mut Outbox) {}

    fn prompt_answered(&mut self, response: Response, client: &mut AcpClient<Self::Purpose>, out: &mut Outbox) {
        let end = client.turn.read_response(response, out);
        client.end_turn(end, out);
    }

    fn interrupt(&mut self, client: &mut AcpClient<Self::Purpose>, out: &mut Outbox) {
        client.cancel(out);
    }

    /// Whether a chunk of text must go to [`Self::intercepted`] and not straight into the answer. This is asked of
    /// every delta, so it must be cheap.
    fn intercepts(&self, text: &str) -> bool {
        false
    }

    fn intercepted(&mut self, text: &str, client: &mut AcpClient<Self::Purpose>, out: &mut Outbox) {}

    // Tool calls

    /// Fills in what the vendor puts in places of its own. Returns false while the call's input is still arriving.
    fn complete_call(&mut self, call: &mut ToolCall) -> bool {
        true
    }

    fn permission(&mut self, permission: Permission, client: &mut AcpClient<Self::Purpose>, out: &mut Outbox) {
        permission.ask(client, out);
    }

    /// The kinds that deny rules name are in force, at the start or after a change. This is where to warn of calls
    /// that the agent is known to run unasked.
    fn denied_kinds_applied(&mut self, client: &AcpClient<Self::Purpose>, out: &mut Outbox) {}

    /// Whether deny rules see the calls that the agent does not ask about. If not, such a call is warned of.
    fn screens_calls(&self) -> bool {
        false
    }

    // Traffic that the protocol does not have

    fn request(
        &mut self,
        id: Value,
        method: &str,
        params: Value,
        client: &mut AcpClient<Self::Purpose>,
        out: &mut Outbox,
    ) {
        client.refuse(&id, method, out);
    }

    /// Sees every notification before the driver does.
    fn notification(&mut self, method: &str, params: &Value, client: &mut AcpClient<Self::Purpose>, out: &mut Outbox) {}

    /// Takes a control on, or hands it back to the driver.
    fn control(
        &mut self,
        id: ControlId,
        control: Control,
        client: &mut AcpClient<Self::Purpose>,
        out: &mut Outbox,
    ) -> Option<Control> {
        Some(control)
    }

    /// The agent has answered an [`AcpClient::request`].
    fn response(
        &mut self,
        purpose: Self::Purpose,
        response: Response,
        client: &mut AcpClient<Self::Purpose>,
        out: &mut Outbox,
    ) {
    }

    /// There is one timer, which the driver sets too while a request waits for its input. So this may come unasked.
    fn timer(&mut self, client: &mut AcpClient<Self::Purpose>, out: &mut Outbox) {}

    /// The answer to [`Outbox::read_tail`]. A file that cannot be read counts as empty.
    fn file_read(&mut self, tail: &[u8], client: &mut AcpClient<Self::Purpose>, out: &mut Outbox) {}
}
