//! The windows of a subscription: as `get_usage` gives them, or else as the API's replies have announced them.

use std::time::SystemTime;

use serde_json::Value;

use crate::agents::shared::json::string;
use crate::agents::shared::quota::HeardWindows;
use crate::model::{Inspection, QuotaWindow, Utc};

/// It is listed among the windows, but is money to spend once they are full.
const PAID_EXTRA: [&str; 2] = ["extra_usage", "overage"];

#[derive(Default)]
pub struct Quota(HeardWindows);

impl Quota {
    /// Takes in the `rate_limit_info` of a `rate_limit_event`, in which a full window is 1.
    pub fn note_event(&mut self, info: &Value) {
        let listed = info["unifiedWindows"].as_object().into_iter().flatten();
        let listed = listed.map(|(name, window)| (name.as_str(), window));
        for (name, window) in [(string(&info["rateLimitType"]), info)].into_iter().chain(listed) {
            // The rounding keeps the noise of binary fractions out.
            let used_percent = window["utilization"].as_f64().map(|share| (share * 1e4).round() / 1e2);
            if !name.is_empty() && !PAID_EXTRA.contains(&name) {
                self.0.note(QuotaWindow::new(name, used_percent, window["resetsAt"].as_u64().map(Utc::from_seconds)));
            }
        }
    }

    /// `usage` is the reply to `get_usage`, which has windows only under a stored login.
    pub fn inspection(&self, usage: &Value) -> Inspection {
        let listed = usage["rate_limits"].as_object().into_iter().flatten();
        let windows: Vec<_> = listed
            .filter(|(name, window)| window.get("utilization").is_some() && !PAID_EXTRA.contains(&name.as_str()))
            .map(|(name, window)| {
                QuotaWindow::new(name, window["utilization"].as_f64(), string(&window["resets_at"]).parse().ok())
            })
            .collect();
        Inspection::Quota(if windows.is_empty() { self.0.at(SystemTime::now().into()) } else { windows })
    }
}
