//! Calls to many sessions at once, where a hung sidecar holds up no other.

use std::time::Duration;

use super::exchange::Exchange;
use super::switchboard::Switchboard;
use super::{Deadline, Stored, named, new_call};
use crate::model::{Code, Failure, Op, Report, Span, TurnNumber};
use crate::store::{Home, SessionDir};

/// Well below the usual limit of 1,024 open files.
const AT_ONCE: usize = 256;
/// When no sidecar has spoken for this long, the journals of the rest speak for them.
const LULL: Duration = Duration::from_millis(250);

/// Every session's status, in the order of their names.
pub fn statuses(home: &Home, deadline: Deadline) -> Result<Vec<Report>, Failure> {
    let mut reports = Vec::new();
    for names in home.names()?.chunks(AT_ONCE) {
        let mut board = Switchboard::new(names.iter().map(|name| begin(home.session(name), Op::Status, deadline)));
        let (mut answered, mut lull) = (None, deadline);
        while !board.is_done() && (answered.is_none() || !lull.has_passed()) {
            board.turn(lull.left())?;
            let count = Some(board.replies().count());
            if count != answered {
                (answered, lull) = (count, Deadline::after(Span::new(LULL)));
            }
        }
        reports.extend(
            board
                .0
                .into_iter()
                .map(|(exchange, reply)| named(reply.unwrap_or_else(|| status_on_disk(&exchange.dir)), &exchange.dir)),
        );
    }
    // One that was deleted meanwhile is no longer a session.
    reports.retain(|report| !report.fails_with(Code::UnknownSession));
    Ok(reports)
}

fn status_on_disk(dir: &SessionDir) -> Report {
    let mut report = Stored::read(dir).map_or_else(Report::from, |stored| stored.status());
    report.warnings.push(format!("the sidecar of {} did not answer in time; this is from its journal", dir.name()));
    report
}

/// The turns of a wait, in the order asked for.
#[derive(Default)]
pub struct Waited {
    /// Those that have ended or are waiting, and the names that stand for no turn.
    pub returned: Vec<Report>,
    pub pending: Vec<Report>,
    /// Why the wait ended early.
    pub cut_short: Option<Failure>,
}

/// Waits until all the turns, or with `any` one, have ended or are waiting. A name for no turn ends the wait at once.
pub fn wait(turns: Vec<(SessionDir, Option<TurnNumber>)>, any: bool, deadline: Deadline) -> Waited {
    let mut board = Switchboard::new(turns.into_iter().map(|(dir, turn)| begin(dir, Op::Wait { turn }, deadline)));
    let mut waited = Waited::default();
    let is_enough = |reply: &Report| !reply.fails_with(Code::Timeout) && (any || !reply.fields.contains_key("turn"));
    while !board.is_done() && !board.replies().any(is_enough) && waited.cut_short.is_none() {
        waited.cut_short = board.turn(None).err();
    }
    for (exchange, reply) in board.0 {
        let on_disk = || Stored::read(&exchange.dir).ok()?.subject_of(&exchange.call);
        let mut report = named(reply.or_else(on_disk).unwrap_or_default(), &exchange.dir);
        let status = report.fields.get("status").and_then(|status| status.as_str());
        let goes_on = matches!(status, None | Some("queued" | "running"));
        if report.fails_with(Code::Timeout) || goes_on && report.error.is_none() {
            report.error = None;
            waited.pending.push(report);
        } else {
            waited.returned.push(report);
        }
    }
    waited
}

fn begin(dir: SessionDir, op: Op, deadline: Deadline) -> Exchange {
    Exchange::new(dir, None, new_call(op, None), deadline)
}
