//! `run`: one turn in a session that lasts no longer than its caller.

use clap::Args;
use serde::Deserialize;

use super::rm::no_key;
use crate::cli::attend::Attendant;
use crate::cli::creation;
use crate::cli::input::{PromptFlags, SessionFlags};
use crate::cli::invocation::{Invocation, patience};
use crate::client::{CANCEL_BUDGET, Deadline, Removal, new_call, new_id};
use crate::model::{Call, Code, Creation, Failure, OnApproval, Op, Purpose, Report, SessionName, Task, Until, head};

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    prompt: PromptFlags,
    #[arg(long, hide = true, value_parser = no_key)]
    key: Option<String>,
    #[command(flatten)]
    session: SessionFlags,
}

impl Run {
    pub fn run(self, invocation: &mut Invocation) -> Result<Report, Failure> {
        let prompt = self.prompt.read(Purpose::Prompt, invocation)?;
        let change = self.session.change(invocation)?;
        let name: SessionName =
            format!("run-{}", head(&new_id(), 12)).parse().map_err(|rule| Failure::new(Code::Internal, rule))?;
        let mut creation = Creation { throwaway: true, ..creation::fresh(&name, &change, invocation)? };
        if !invocation.output.can_ask()
            && change.on_approval.is_none()
            && creation.settings.on_approval == OnApproval::Ask
        {
            creation.settings.on_approval = OnApproval::Deny;
        }
        let deadline = invocation.begin_waiting(patience::TURN);
        let mut client = invocation.client(&name)?;
        client.create(creation)?;

        let lease = client.lease(deadline);
        let op = Op::Prompt { prompt, change: Box::default(), until: Until::Done, retry_failed: false };
        let mut attendant = Attendant::new(&mut invocation.output, &mut client, deadline);
        attendant.dismisses_questions = true;
        let mut report = match &lease {
            Ok(_) => attendant.attend(Call { stream: self.prompt.stream, ..new_call(op, None) }),
            Err(failure) => failure.clone().into(),
        };
        if report.fails_with(Code::Timeout) {
            let failure = Failure::new(Code::Timeout, "the timeout passed, and the turn was given up");
            report = client.cancel_own_turn().unwrap_or(report).failing(failure);
        }
        let tasks = report.fields.get("tasks").and_then(|tasks| Vec::<Task>::deserialize(tasks).ok());
        report.warnings.extend(tasks.iter().flatten().map(Task::stopped_warning));
        // Dropping the lease would do, but nothing of the session is to outlast this command.
        if let Err(failure) = (Removal { force: true, deadline: Deadline::after(CANCEL_BUDGET) }).remove(client.dir()) {
            report.warnings.push(format!("the session {name} is not removed yet: {failure}"));
        }
        Ok(report)
    }
}
