//! Fixed JSON of this release, of 0.1.0 and of a made-up later release, which must all pass through unchanged.

use super::*;
use crate::model::{Entry, Record};

const USAGE: &str = r#""usage":{"input_tokens":3,"output_tokens":null,"cached_input_tokens":null,"cost_usd":0.25}"#;
const TIMES: &str = r#""created_at":"2026-01-02T03:04:05Z","expires_at":null"#;

fn approval() -> String {
    let subject = r#""kind":"shell","tool":"Bash","preview":"ls","truncated":false,"redacted":true"#;
    format!(r#""id":"0a","type":"approval","turn":2,{subject},{TIMES}"#)
}

fn turn() -> String {
    let denial = r#"{"id":null,"kind":"edit","tool":"Edit","preview":null,"by":"policy","reason":"no"}"#;
    [
        r#"{"session":"a","provider":"demo","cwd":"/w","turn":2,"status":"waiting","delivery":"accepted","#,
        &format!(r#""text":"é\n","output":null,"requests":[{{{}}}],"denied":[{denial}],"#, approval()),
        &format!(r#""discarded_guidance":[],"tasks":[],{USAGE},"context":"live","origin":"caller","route":null,"#),
        r#""key":"k","replayed":false,"blocked_by":null,"started_at":"2026-01-02T03:04:05Z","ended_at":null,"#,
        r#""duration_ms":null,"attempts":[],"paused_until":null,"changes":null,"blocking_requests":[]}"#,
    ]
    .concat()
}

fn status() -> String {
    let question = r#"{"topic":null,"question":"Which?","options":["x"],"multiple":false,"free_text":true}"#;
    [
        r#"{"session":"a","state":"waiting","provider":"demo","native_id":"n","cwd":"/w","#,
        r#""settings":{"provider":"demo","notify":["x"]},"capabilities":["resume"],"#,
        r#""last_turn":{"turn":2,"status":"waiting"},"queued":0,"#,
        &format!(r#""requests":[{{"id":"0b","type":"question","turn":null,"questions":[{question}],{TIMES}}}],"#),
        r#""tasks":[{"id":"t","kind":"shell","description":"d","scheduled":false}],"#,
        &format!(r#""sidecar_pid":7,"agent_pid":null,"agent_version":null,{USAGE},"resume_command":null,"#),
        r#""updated_at":"2026-01-02T03:04:05Z","spent":{"tokens":0,"usd":0.0},"paused_until":null,"branch":null,"#,
        r#""attached":false,"held_by":null,"fallback":null,"setbacks":[{"kind":"lost","turn":1,"code":"lost","at":null}],"#,
        r#""detached":[{"pid":7,"command":"tmux"}]}"#,
    ]
    .concat()
}

const CANCEL: &str = concat!(
    r#"{"session":"a","turn":null,"cancelled":true,"disposition":"provider_active","phase":null,"forced":false,"#,
    r#""dropped":[],"task":"t"}"#
);

fn of_this_release() -> [String; 7] {
    let restored = r#"{"files":true,"conversation":false,"paths":["/w/f"]}"#;
    [
        turn(),
        status(),
        CANCEL.to_owned(),
        format!(r#"{{"session":"a","turn":3,"dry_run":false,"restored":{restored},"replayed":false}}"#),
        format!(
            r#"{{"session":"a","request":{{{},"open":true,"digest":"0abc","input":{{"z":1,"a":2}},"always":null}}}}"#,
            approval()
        ),
        r#"{"session":"a","mcp":[{"name":"m","status":null,"tools":[],"error":null}],"replayed":true}"#.to_owned(),
        r#"{"session":"a","delivery":"not_dispatched"}"#.to_owned(),
    ]
}

/// 0.1.0's turns have no `tasks`, and its tasks no `scheduled`.
fn of_0_1_0() -> [String; 2] {
    [turn().replace(r#""tasks":[],"#, ""), status().replace(r#","scheduled":false"#, "")]
}

/// New fields at the start, in the middle and nested, a new word wherever there is one, and a new view.
fn of_a_later_release() -> [String; 4] {
    let later = |json: &str| {
        let words = ["waiting", "accepted", "shell", "edit", "policy", "live", "caller", "resume", "provider_active"];
        let json = words
            .iter()
            .fold(json.to_owned(), |json, word| json.replace(&format!("\"{word}\""), &format!("\"new_{word}\"")));
        let json = json.replace(r#""turn":"#, r#""attempt":{"n":1.5},"turn":"#);
        json.replacen('{', r#"{"budget":null,"#, 1)
    };
    [later(&turn()), later(&status()), later(CANCEL), r#"{"session":"a","turn":[1],"worktree":"/w"}"#.to_owned()]
}

fn all() -> impl Iterator<Item = String> {
    of_this_release().into_iter().chain(of_0_1_0()).chain(of_a_later_release())
}

fn received(fields: &str) -> Report {
    serde_json::from_str(&format!(r#"{{"fields":{fields}}}"#)).unwrap()
}

fn text(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap()
}

fn with_last_field(object: &str, field: &str) -> String {
    format!("{},{field}}}", object.strip_suffix('}').unwrap())
}

#[test]
fn the_views_write_this_releases_json() {
    for fields in of_this_release() {
        let report = Report::of(received(&fields).view().clone());
        assert_eq!(text(&report), format!(r#"{{"fields":{fields}}}"#));
        assert_eq!(report.to_line(), report.clone().into_json().to_string());
    }
}

#[test]
fn any_releases_reply_is_printed_as_it_came() {
    for fields in all() {
        assert_eq!(received(&fields).to_line(), fields.replacen('{', r#"{"ok":true,"#, 1));
    }
}

#[test]
fn another_releases_reply_still_has_its_view() {
    let [turn, status] = of_0_1_0().map(|fields| received(&fields));
    assert!(turn.turn().unwrap().tasks.is_empty());
    assert!(status.status().unwrap().tasks[0].known().is_some() && status.status().unwrap().notifies());

    let [turn, status, cancel, unknown] = of_a_later_release().map(|fields| received(&fields));
    let turn = turn.turn().unwrap();
    assert_eq!((turn.status.known(), turn.status.to_string().as_str()), (None, "new_waiting"));
    assert_eq!((turn.requests[0].id.as_str(), turn.denied[0].by.to_string().as_str()), ("0a", "new_policy"));
    assert_eq!(status.status().unwrap().state.to_string(), "new_waiting");
    assert!(matches!(cancel.view(), View::Cancel(_)));
    assert_eq!(unknown.view(), &View::Bare(BareView::about(&"a".parse().unwrap())));
}

#[test]
fn a_turn_or_a_status_that_lacks_a_field_is_still_one() {
    let without = |fields: &str, name: &str| {
        let mut fields: Map<String, Value> = serde_json::from_str(fields).unwrap();
        fields.shift_remove(name);
        fields["requests"][0].as_object_mut().unwrap().shift_remove("created_at");
        received(&text(&fields))
    };
    for (fields, required) in [(turn(), &["session", "turn", "status"][..]), (status(), &["session", "state"])] {
        for name in received(&fields).body.to_map().keys().filter(|name| *name != "requests") {
            let requests = without(&fields, name).view().requests().len();
            assert_eq!(requests, usize::from(!required.contains(&name.as_str())), "without {name}");
        }
    }
    assert_eq!(received(r#"{"session":"a","turn":1,"status":"completed","text":"hi"}"#).turn().unwrap().text, "hi");
}

#[test]
fn a_turn_is_still_one_if_a_denial_or_a_request_in_it_lacks_a_field() {
    for field in [r#""kind":"edit","#, r#""tool":"Edit","#, r#""by":"policy","#, r#""type":"approval","#] {
        let fields = turn().replace(field, "");
        assert_ne!(fields, turn());
        let counts = received(&fields).turn().map(|turn| (turn.denied.len(), turn.requests.len()));
        assert_eq!(counts, Some((1, 1)), "without {field}");
    }
}

#[test]
fn a_stored_reply_is_replayed_as_it_was() {
    for fields in all() {
        let ticket = r#"{"call":"c","key":"k","fingerprint":"f"}"#;
        let line = format!(
            r#"{{"seq":1,"at":2,"turn":null,"type":"answered","ticket":{ticket},"report":{{"fields":{fields}}}}}"#
        );
        let record: Record = serde_json::from_str(&line).unwrap();
        assert_eq!(text(&record), line);

        let Entry::Answered { report: Some(report), .. } = record.entry else { panic!("{record:?}") };
        let replayed = report.with_replayed(true);
        let expected = match fields.contains("replayed") {
            true => fields.replace(r#""replayed":false"#, r#""replayed":true"#),
            false => with_last_field(&fields, r#""replayed":true"#),
        };
        assert_eq!((text(&replayed.body), replayed.view().is_replayed()), (expected, true));
    }
}

#[test]
fn added_fields_come_last_but_the_session_first() {
    let session = "a".parse().unwrap();
    let report = Report::default().with_replayed(true).with_delivery(Delivery::Unknown).about(&session);
    assert_eq!(text(&report.body), r#"{"session":"a","replayed":true,"delivery":"unknown"}"#);

    let own = Report::of(received(&turn()).view().clone());
    for report in [own, received(&turn())] {
        assert_eq!(text(&report.with_delivery(Delivery::Joined).body), turn().replace("accepted", "joined"));
    }
}

#[test]
fn the_error_and_the_warnings_are_printed_last() {
    let reply = r#"{"fields":{"session":"a"},"error":{"code":"timeout","message":"m"},"warnings":["w"]}"#;
    let report: Report = serde_json::from_str(reply).unwrap();
    assert_eq!(text(&report), reply);
    let error =
        r#"{"code":"timeout","reason":null,"message":"m","hint":"Go on waiting: sidecall wait a","retry_at":null}"#;
    let printed = format!(r#"{{"ok":false,"session":"a","error":{error},"warnings":["w"]}}"#);
    assert_eq!((report.to_line(), report.into_json().to_string()), (printed.clone(), printed));

    assert_eq!(serde_json::from_str::<Report>("{}").unwrap().to_line(), r#"{"ok":true}"#);
    assert!(serde_json::from_str::<Report>(r#"{"fields":[]}"#).is_err());
}

#[test]
fn an_event_keeps_its_text_whether_or_not_it_is_known() {
    let delta = EventView::TextDelta { text: "hi".to_owned() };
    for (line, view) in [
        (r#"{"type":"text_delta","attempt":2,"turn":1,"text":"hi"}"#, delta),
        (r#"{"seq":1,"at":null,"turn":1,"type":"paused","text":3}"#, EventView::Other),
    ] {
        let event: Event = serde_json::from_str(line).unwrap();
        assert_eq!((event.as_str(), event.view()), (line, view));
    }
    assert_eq!(Event::gap().as_str(), r#"{"type":"gap"}"#);
}
