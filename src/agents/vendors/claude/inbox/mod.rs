//! Takes a message to a running Claude Code through its inbox socket. Nothing comes back on the socket, so all that we
//! learn is from the transcript and the register of processes.

mod client;
mod progress;
#[cfg(test)]
mod tests;
mod turn;

use std::time::Instant;

use self::client::Client;
use self::progress::Progress;
use crate::agents::inbox::{Follower, Parcel, QUEUED_AFTER, SessionLink};
use crate::model::{AgentEvent, TurnEnd};
use crate::os::watch::Watch;

pub fn deliver(parcel: &Parcel, session: &mut SessionLink) -> TurnEnd {
    let sent = Client::holding(&parcel.conversation).and_then(|client| {
        let transcript = Follower::from_end(client.transcript.clone());
        session.confirm()?;
        client.send(parcel)?;
        Ok((client, transcript))
    });
    sent.map_or_else(|end| end, |(client, transcript)| follow(parcel, client, transcript, session))
}

fn follow(parcel: &Parcel, mut client: Client, mut transcript: Follower, session: &mut SessionLink) -> TurnEnd {
    let mut progress = Progress::new(&parcel.id, &parcel.text, std::process::id());
    let mut queued_at = Some(Instant::now() + QUEUED_AFTER);
    let mut doubt = None;
    let mut watch = Watch::new();
    watch.process(client.pid);
    loop {
        // Either file may have been replaced.
        watch.path(transcript.path());
        watch.path(&client.entry);
        // The status is read first, so that all which led up to it is among the lines.
        let status = client.status();
        let mut events = Vec::new();
        while let Some(entry) = transcript.next_entry() {
            let end = progress.read(&entry, &mut events);
            session.report(events.drain(..));
            if let Some(end) = end {
                return end;
            }
        }
        if session.is_recalled() {
            return TurnEnd::Lost("Claude Code cannot be told to drop or stop it, so it goes on in the client".into());
        }
        let now = Instant::now();
        if progress.is_waiting() && queued_at.take_if(|at| *at <= now).is_some() {
            session.report([AgentEvent::Queued]);
        }
        doubt = progress.doubt(status).map(|new| doubt.filter(|(old, _)| *old == new).unwrap_or((new, now)));
        let give_up_at = doubt.map(|(doubt, since)| since + doubt.patience());
        if let Some((doubt, _)) = doubt.filter(|_| give_up_at.is_some_and(|at| at <= now)) {
            let end = progress.give_up(doubt, &mut events);
            session.report(events);
            return end;
        }
        let deadline = give_up_at.into_iter().chain(queued_at.filter(|_| progress.is_waiting())).min();
        if let Err(end) = session.wait(&mut watch, deadline) {
            return end;
        }
    }
}
