//! `--on-limit`: the agents to fall back on at a rate limit, and whether to wait for it to end.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::values::Sandbox;
use crate::model::{Provider, Rule};

/// The default is `fail`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct OnLimit {
    pub fallbacks: Vec<Fallback>,
    pub waits: bool,
}

/// An agent that stands in for the session's own. Its settings are copied from `config.toml` when it is named, since a
/// sidecar never reads that file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fallback {
    /// A provider, or an agent that is named in `config.toml`.
    pub name: Provider,
    pub provider: Provider,
    pub command: Option<Vec<String>>,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub sandbox: Option<Sandbox>,
    pub instructions: Option<String>,
    pub mcp_config: Option<PathBuf>,
    pub env_file: Option<PathBuf>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub login_method: Option<String>,
    /// These three only add to the session's own.
    #[serde(default)]
    pub deny: Vec<Rule>,
    #[serde(default)]
    pub untrusted: bool,
    #[serde(default)]
    pub clean_env: bool,
}

impl OnLimit {
    pub fn fails_at_once(&self) -> bool {
        self.fallbacks.is_empty() && !self.waits
    }
}

impl Fallback {
    /// A provider with no settings of its own.
    pub fn named(name: Provider) -> Self {
        let (command, model, effort, sandbox, instructions, mcp_config, env_file, login_method) = Default::default();
        let (provider, deny, untrusted, clean_env) = (name.clone(), Vec::new(), false, false);
        Self {
            name,
            provider,
            command,
            model,
            effort,
            sandbox,
            instructions,
            mcp_config,
            env_file,
            login_method,
            deny,
            untrusted,
            clean_env,
        }
    }
}

impl fmt::Display for OnLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.fallbacks.iter().map(|fallback| fallback.name.as_str());
        let words: Vec<_> = names.chain(self.waits.then_some("wait")).collect();
        f.write_str(&if words.is_empty() { "fail".to_owned() } else { words.join(",") })
    }
}

impl FromStr for OnLimit {
    type Err = String;

    /// The empty text clears the setting.
    fn from_str(text: &str) -> Result<Self, String> {
        let mut words: Vec<_> = text.split(',').map(str::trim).collect();
        let waits = words.last() == Some(&"wait");
        if waits || words == [""] || words.last() == Some(&"fail") {
            words.pop();
        }
        let fallback = |word: &str| match word {
            "wait" | "fail" => Err(format!("{word} can only come last, as in codex,{word}")),
            name => name.parse().map(Fallback::named).map_err(|rule| format!("{name:?} is no agent: {rule}")),
        };
        Ok(Self { fallbacks: words.into_iter().map(fallback).collect::<Result<_, _>>()?, waits })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::seeded;

    #[test]
    fn policies_parse_and_print_back() {
        for (text, printed) in
            [("", "fail"), ("fail", "fail"), ("wait", "wait"), ("a, b ,wait", "a,b,wait"), ("a,fail", "a")]
        {
            assert_eq!(text.parse::<OnLimit>().unwrap().to_string(), printed);
        }
        for bad in ["wait,a", "a,,b", ",wait", "fail,wait", "a,", "a b"] {
            assert!(bad.parse::<OnLimit>().is_err(), "{bad:?}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_policy_keeps_its_agents_in_order_and_reads_back(text in "( ?(a|b\\.c|wait|fail|é|) ?,){0,3}(a|wait|fail|)") {
            if let Ok(policy) = text.parse::<OnLimit>() {
                let named = text.split(',').map(str::trim).filter(|word| !["", "wait", "fail"].contains(word));
                prop_assert!(policy.fallbacks.iter().map(|fallback| fallback.name.as_str()).eq(named));
                prop_assert_eq!(policy.waits, text.contains("wait"));
                prop_assert_eq!(policy.to_string().parse(), Ok(policy));
            }
        }
    }
}
