//! `run`: one turn in a session that lasts no longer than its caller.

use clap::Args;

use super::rm::no_key;
use crate::cli::creation;
use crate::cli::default_timeout;
use crate::cli::follow::Follower;
use crate::cli::input::{PromptFlags, SessionFlags};
use crate::cli::invocation::Invocation;
use crate::cli::worktree::WorktreeFlag;
use crate::client::{Throwaway, new_call, new_id};
use crate::model::{
    Call, Code, Creation, Failure, MaybeKnown, OnApproval, Op, Purpose, Report, SessionName, Task, Until, View, head,
};
use crate::store::Home;

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    worktree: WorktreeFlag,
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
        let change = self.worktree.apply(self.session.change(invocation)?);
        let name: SessionName =
            format!("run-{}", head(&new_id(), 12)).parse().map_err(|rule| Failure::new(Code::Internal, rule))?;
        let dir = Home::from_env()?.session(&name);
        let mut creation =
            Creation { throwaway: true, ..creation::fresh(&dir, &change, &prompt.settings, invocation)? };
        if !invocation.output.can_ask()
            && change.on_approval.is_none()
            && creation.settings.on_approval == OnApproval::Ask
        {
            creation.settings.on_approval = OnApproval::Deny;
        }
        let deadline = invocation.begin_waiting(default_timeout::TURN);
        let mut client = invocation.client(&name)?;
        let throwaway = Throwaway::claim(&dir, &creation, deadline)?;
        client.create(creation)?;

        let lease = client.lease(deadline);
        let op = Op::Prompt { prompt, change: Box::default(), until: Until::Done, retry_failed: false };
        let mut follower = Follower::new(&mut invocation.output, &mut client, deadline);
        follower.dismisses_questions = true;
        let mut report = match &lease {
            Ok(_) => follower.follow(Call { stream: self.prompt.stream, ..new_call(op, None) }),
            Err(failure) => failure.clone().into(),
        };
        if report.fails_with(Code::Timeout) {
            let failure = Failure::new(Code::Timeout, "the timeout passed, and the turn was given up");
            report = client.cancel_own_turn().unwrap_or(report).failing(failure);
        }
        if let View::Turn(turn) = report.body.view() {
            report.warnings.extend(turn.tasks.iter().filter_map(MaybeKnown::known).map(Task::stopped_warning));
        }
        // Dropping the lease would do, but nothing of the session is to outlast this command.
        invocation.warnings.extend(throwaway.remove());
        // This comes last, so that it takes none of the turn's time.
        if !report.fails_with(Code::Interrupted) {
            invocation.warnings.extend(Throwaway::remove_abandoned(dir.home()));
        }
        Ok(report)
    }
}
