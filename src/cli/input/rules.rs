//! The values of `--allow` and `--deny`, on the command line and in the config file.

use std::str::FromStr;

use serde::Deserialize;

use crate::model::Rule;
use crate::session::rule_flaw;

/// A rule, or `none`, which clears those before it.
#[derive(Clone, Deserialize)]
pub struct RuleOrNone(Option<Rule>);

/// One that could never fit is refused, since its author would count on it. An allow rule only gets a warning.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct DenyRule(pub RuleOrNone);

impl RuleOrNone {
    /// The rules after the last `none`.
    pub fn kept<'a>(given: impl IntoIterator<Item = &'a Self>) -> Vec<Rule> {
        let mut kept = Vec::new();
        for Self(rule) in given {
            match rule {
                Some(rule) => kept.push(rule.clone()),
                None => kept.clear(),
            }
        }
        kept
    }
}

impl FromStr for RuleOrNone {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(Self(if text == "none" { None } else { Some(text.parse()?) }))
    }
}

impl FromStr for DenyRule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let rule: RuleOrNone = text.parse()?;
        rule.0.as_ref().and_then(rule_flaw).map_or(Ok(Self(rule)), Err)
    }
}

impl TryFrom<String> for DenyRule {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
