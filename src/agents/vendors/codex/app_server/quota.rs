//! The windows of a plan: as `account/rateLimits/read` gives them, or else as the API's replies have announced them.

use std::time::SystemTime;

use serde_json::Value;

use crate::agents::shared::json::string;
use crate::agents::shared::quota::HeardWindows;
use crate::model::{ControlReply, Inspection, QuotaWindow, Utc};

/// The id of the limit that holds for the whole plan. Any other holds for some models.
const PLAN_LIMIT: &str = "codex";
const NUMBERS: [&str; 7] = ["one", "two", "three", "four", "five", "six", "seven"];

#[derive(Default)]
pub struct Quota(HeardWindows);

impl Quota {
    /// Takes in the `rateLimits` of an `account/rateLimits/updated`, which may leave a window out.
    pub fn note_update(&mut self, limit: &Value) {
        windows(limit).for_each(|window| self.0.note(window));
    }

    /// `read` is the result of `account/rateLimits/read`, or null if Codex refused that, as it does without a login.
    pub fn reply(&self, read: &Value) -> ControlReply {
        let main = &read["rateLimits"];
        let all = read["rateLimitsByLimitId"].as_object().into_iter().flat_map(|limits| limits.values());
        let others = all.filter(|limit| suffix(limit) != suffix(main));
        let listed: Vec<_> = [main].into_iter().chain(others).flat_map(windows).collect();
        let known = if listed.is_empty() { self.0.at(SystemTime::now().into()) } else { listed };
        ControlReply::Inspection(Inspection::Quota(known))
    }
}

fn windows(limit: &Value) -> impl Iterator<Item = QuotaWindow> {
    ["primary", "secondary"].into_iter().filter(|rank| limit[rank].is_object()).map(|rank| {
        let window = &limit[rank];
        let minutes = window["windowDurationMins"].as_u64().filter(|minutes| *minutes > 0);
        let name = minutes.map_or_else(|| rank.to_owned(), length_name) + &suffix(limit);
        QuotaWindow::new(&name, window["usedPercent"].as_f64(), window["resetsAt"].as_u64().map(Utc::from_seconds))
    })
}

fn suffix(limit: &Value) -> String {
    match string(&limit["limitId"]) {
        "" | PLAN_LIMIT => String::new(),
        id => format!("_{id}"),
    }
}

/// Such as `five_hour` or `30_day`, after the names that Claude Code gives its windows.
fn length_name(minutes: u64) -> String {
    let in_unit = |(size, unit)| minutes.is_multiple_of(size).then(|| (minutes / size, unit));
    let (count, unit) = [(1440, "day"), (60, "hour")].into_iter().find_map(in_unit).unwrap_or((minutes, "minute"));
    match (1..).zip(NUMBERS).find(|(number, _)| *number == count) {
        Some((_, word)) => format!("{word}_{unit}"),
        None => format!("{count}_{unit}"),
    }
}
