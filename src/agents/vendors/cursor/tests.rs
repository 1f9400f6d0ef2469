//! Cursor's dialect, frame by frame.

use serde_json::json;

use super::Cursor;
use crate::agents::acp::tests::bench::{Setup, introduction};
use crate::model::Code;

#[test]
fn a_login_that_waits_for_a_person_is_given_up() {
    let mut bench = Setup::default().start(&Cursor);
    bench.answer("initialize", introduction());
    bench.refuse("session/new", json!({"code": -32000, "message": "Authentication required"}));
    assert_eq!(bench.expect("authenticate")["params"]["methodId"], "cursor_login");
    assert!(bench.tick());
    assert_eq!(bench.failure().code, Code::AuthRequired);
}
