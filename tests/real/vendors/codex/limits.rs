//! Limits and logins, live and headless, with Codex's own retries left on.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use sidecall::testing::{Timestamp, Utc};

use super::Codex;
use super::script::{Config, ROUTES, begin, begun, confined, directive, woken};
use crate::rig::Rig;

const RESET: u64 = 4_000_000_000;
/// A reset time that fits into 32 signed bits.
const FAR: u64 = 2_100_000_000;

fn too_many(headers: Value, error: Value) -> String {
    directive("http", json!({"status": 429, "headers": headers, "body": {"error": error}}))
}

#[test]
fn a_long_throttle_ends_the_turn_and_a_short_one_is_ridden_out() {
    let rig = &begun("");
    let in_stream = json!({"code": "rate_limit_exceeded", "message": "Please try again in 3600s."});
    let in_stream = directive("event", json!({"type": "response.failed", "response": {"error": in_stream}}));
    for (route, seconds) in ROUTES.into_iter().zip(["8", "2"]) {
        for script in [&too_many(json!({"retry-after": "3600"}), json!({})), &in_stream] {
            let earliest = Timestamp::from(SystemTime::now()).after(Duration::from_secs(3590)).utc();
            let limited = woken(rig, route, script).fails(1, "rate_limited");
            let limited = limited.has(json!({"error": {"reason": "throttled"}, "usage": {"input_tokens": 0}}));
            assert!(limited.str("error/retry_at").parse::<Utc>().unwrap() >= earliest, "{limited}");
        }
        let short = directive("http", json!({"status": 429, "headers": {"retry-after": seconds}, "times": 1}));
        woken(rig, route, &format!("{short} [[say through]]")).ok().has(json!({"text": "through"}));
    }
}

#[test]
fn commands_get_the_log_filter_as_the_user_had_it() {
    for (own, seen) in [(None, "<>"), (Some("mine=debug"), "<mine=debug>")] {
        let rig = &Rig::new(&Codex);
        rig.write("env", own.map(|own| format!("RUST_LOG={own}")).unwrap_or_default());
        rig.start("--on-approval allow --env-file env");
        assert!(rig.answer(confined(r#"echo "<$RUST_LOG>""#)).contains(seen));
    }
}

#[test]
fn each_limit_has_its_reason_and_only_a_full_window_has_a_time() {
    let rig = &begun("");
    let window = |used: &str, reached: Option<&str>| {
        let mut headers = json!({
            "x-codex-primary-used-percent": used,
            "x-codex-primary-window-minutes": "300",
            "x-codex-primary-reset-at": RESET.to_string(),
        });
        if let Some(reached) = reached {
            headers["x-codex-rate-limit-reached-type"] = reached.into();
        }
        too_many(headers, json!({"type": "usage_limit_reached", "plan_type": "plus", "resets_at": RESET}))
    };
    for route in ROUTES {
        for (script, reason, retry_at) in [
            (window("100", None), Some("usage_window"), Some(Utc::from_seconds(RESET))),
            (too_many(json!({}), json!({"type": "usage_not_included"})), None, None),
            ("[[fail 429]]".to_owned(), Some("throttled"), None),
            (window("99", None), Some("usage_window"), None),
            (window("100", Some("workspace_member_credits_depleted")), Some("out_of_credit"), None),
            (window("100", Some("workspace_member_usage_limit_reached")), Some("out_of_credit"), None),
        ] {
            let limited = woken(rig, route, &script).fails(1, "rate_limited");
            let error = &limited["error"];
            assert_eq!((&error["reason"], &error["retry_at"]), (&json!(reason), &json!(retry_at)), "{route} {script}");
        }
    }
}

fn needing_login(config: &str) -> String {
    config.replace(r#"env_key = "LAB_KEY""#, "requires_openai_auth = true")
}

#[test]
fn a_key_in_the_environment_is_used_and_not_stored() {
    let rig = &Rig::new(&Codex);
    let mut config = Config::of(rig);
    config.edit(needing_login);
    rig.write("env", "CODEX_API_KEY=sk-dummy-of-the-test");
    rig.start("--env-file env");
    rig.ok("inspect s account").has(json!({"account": {"logged_in": true, "method": "apiKey"}}));
    for route in ROUTES {
        woken(rig, route, "[[say hello]]").ok().has(json!({"text": "hello"}));
    }
    let search = rig.bash("grep -rl sk-dummy-of-the-test ~/.codex").output();
    assert!(search.stdout.is_empty() && !rig.stored().contains("sk-dummy-of-the-test"), "{search:?}");
}

/// It stands for every service of OpenAI's but the model, and for the proxy to any other host.
struct Service(Arc<tiny_http::Server>);

impl Service {
    /// `answer` gives the status and the body for a path.
    fn start(answer: fn(&str) -> (u16, Value)) -> Self {
        let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let serving = server.clone();
        std::thread::spawn(move || {
            for request in serving.incoming_requests() {
                let (status, body) = answer(request.url());
                let _ = request.respond(tiny_http::Response::from_string(body.to_string()).with_status_code(status));
            }
        });
        Self(server)
    }

    /// Stores a dummy login to this service, which holds for a session that has `--env-file env`.
    fn log_in<'a>(&self, rig: &'a Rig) -> Config<'a> {
        let url = format!("http://{}", self.0.server_addr());
        let mut config = Config::of(rig);
        config.edit(|config| format!("chatgpt_base_url = \"{url}\"\n{}", needing_login(config)));
        // Its claims are `{}`.
        let token = "e30.e30.c2ln";
        let tokens = json!({"id_token": token, "access_token": token, "refresh_token": "old", "account_id": "a"});
        let login =
            json!({"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": Timestamp::from(SystemTime::now()).utc()});
        rig.write(rig.home().join(".codex/auth.json"), login.to_string());
        rig.write(
            "env",
            format!("CODEX_REFRESH_TOKEN_URL_OVERRIDE={url}/token\nHTTPS_PROXY={url}\nNO_PROXY=127.0.0.1"),
        );
        config
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.0.unblock();
    }
}

#[test]
fn a_login_that_cannot_be_renewed_is_auth_required() {
    let service = Service::start(|path| {
        (if path == "/token" { 401 } else { 404 }, json!({"error": {"code": "refresh_token_expired"}}))
    });
    let rig = &Rig::new(&Codex);
    begin(rig, "");
    rig.sleep();
    let _config = service.log_in(rig);
    for route in ROUTES.into_iter().rev() {
        let refused = woken(rig, &format!("{route} --env-file env"), "[[fail 401]]").fails(5, "auth_required");
        assert!(refused.str("error/message").contains("refresh token"), "{refused}");
    }
}

#[test]
fn under_a_login_the_quota_is_fetched() {
    let service = Service::start(|path| {
        let limit = |used: u8, seconds: u32| {
            let window = json!({"used_percent": used, "limit_window_seconds": seconds, "reset_after_seconds": 9, "reset_at": FAR});
            json!({"allowed": true, "limit_reached": false, "primary_window": window})
        };
        let other = json!({"limit_name": "Fast", "metered_feature": "codex_fast", "rate_limit": limit(3, 604_800)});
        let usage = json!({"plan_type": "plus", "rate_limit": limit(12, 18_000), "additional_rate_limits": [other]});
        (if path.ends_with("/usage") { 200 } else { 404 }, usage)
    });
    let rig = &Rig::new(&Codex);
    let _config = service.log_in(rig);
    rig.start("--env-file env");
    rig.ok("inspect s quota").has(json!({"quota": [
        {"window": "five_hour", "used_percent": 12.0, "resets_at": Utc::from_seconds(FAR)},
        {"window": "seven_day_codex_fast", "used_percent": 3.0},
    ]}));
}
