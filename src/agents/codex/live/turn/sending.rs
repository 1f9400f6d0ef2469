//! Sends a turn's messages. All go by `turn/start`, which joins Codex's running turn or else begins one, so none can
//! fall between two.

use serde_json::{Value, json};

use super::{Native, Sent, Turn};
use crate::agents::Outbox;
use crate::agents::codex::live::{AppServer, Purpose, done};
use crate::agents::codex::schema;
use crate::model::{Code, ControlId, ControlReply, Failure, Image, Message, TurnEnd};

impl AppServer {
    pub fn prompt(&mut self, message: Message, out: &mut Outbox) {
        let turn = self.turn.get_or_insert_default();
        let (prompt, images) = match message {
            Message::Text { text, images, .. } => (text, images),
            // The commands that we list are skills, which Codex calls by `$name`.
            Message::Command(command) => (command.replacen('/', "$", 1), Vec::new()),
            Message::Compact(keep) => {
                turn.native = Native::Compacting;
                if keep.is_empty() {
                    return self.call("thread/compact/start", json!({}), Purpose::Compact, out);
                }
                let note = format!("The user asks this of the coming summary of the conversation:\n{keep}");
                return self.note(&self.thread.clone(), &note, Purpose::CompactionNote, out);
            }
        };
        self.say(schema::in_words(prompt, &self.tuning), &images, Sent::Prompt, out);
    }

    pub fn steer(&mut self, id: ControlId, guidance: String, out: &mut Outbox) {
        if self.turn.as_ref().is_none_or(|turn| turn.stopping.is_some()) {
            return done(id, Err(Failure::new(Code::NoActiveTurn, "the turn has ended")), out);
        }
        self.say(guidance, &[], Sent::Guidance { id, confirmed: false }, out);
    }

    /// Goes on with the open turn in the user's name.
    pub fn follow_up(&mut self, message: String, out: &mut Outbox) {
        self.say(message, &[], Sent::FollowUp, out);
    }

    fn say(&mut self, message: String, images: &[Image], sent: Sent, out: &mut Outbox) {
        let client_id = format!("sidecall-{}", self.next_serial());
        let Some(turn) = &mut self.turn else { return };
        let image =
            |image: &Image| json!({"type": "image", "url": format!("data:{};base64,{}", image.media_type, image.data)});
        let input: Value =
            [json!({"type": "text", "text": message})].into_iter().chain(images.iter().map(image)).collect();
        // A resumed thread ignores new `developerInstructions` until it is compacted. Context is added whenever it
        // changes, and outlasts a compaction.
        let instructions = self.tuning.instructions.iter();
        let context = instructions.map(|value| ("user_instructions", json!({"kind": "application", "value": value})));
        let mut params = json!({
            "clientUserMessageId": client_id,
            "additionalContext": context.collect::<Value>(),
            "outputSchema": schema::native(&self.tuning),
        });
        params["input"] = input;
        if matches!(sent, Sent::FollowUp) {
            // An approved plan has changed the mode.
            params["collaborationMode"] = self.facts.collaboration_mode(self.tuning.mode);
        }
        turn.unread.insert(client_id.clone(), sent);
        self.call("turn/start", params, Purpose::Say(client_id), out);
    }

    /// The response says only that Codex has taken the message in. It is on disk once its item completes.
    pub fn said(&mut self, client_id: &str, result: Result<Value, Failure>, out: &mut Outbox) {
        let Some(turn) = &mut self.turn else { return };
        match result {
            Ok(result) => {
                if let Some(Sent::Guidance { id, confirmed }) = turn.unread.get_mut(client_id) {
                    *confirmed = true;
                    done(*id, Ok(ControlReply::Done), out);
                }
                turn.promise(&result);
            }
            Err(failure) => match turn.unread.remove(client_id) {
                Some(Sent::Prompt) => return self.not_taken(Some(failure), out),
                Some(Sent::Guidance { id, .. }) => done(id, Err(failure), out),
                Some(Sent::FollowUp) => return self.stop(TurnEnd::Failed(failure), out),
                None => {}
            },
        }
        self.settle(out);
    }

    pub fn woken(&mut self, result: Result<Value, Failure>, out: &mut Outbox) {
        match (result, &mut self.turn) {
            (Ok(result), Some(turn)) => turn.promise(&result),
            (Err(failure), _) => self.stop(TurnEnd::Failed(failure), out),
            (Ok(_), None) => {}
        }
        self.settle(out);
    }
}

impl Turn {
    /// `result` is the response to `turn/start`.
    fn promise(&mut self, result: &Value) {
        if self.native == Native::Idle && self.finished.as_deref() != result["turn"]["id"].as_str() {
            self.native = Native::Promised;
        }
    }
}
