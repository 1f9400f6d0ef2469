//! What `inspect` can ask an agent, and the one shape that each answer has whoever gives it.

use serde::Serialize;

use super::{Capability, Utc, words};

words! {
    /// The topics that only the agent knows about.
    Topic {
        Models = "models",
        Commands = "commands",
        Agents = "agents",
        Mcp = "mcp",
        Account = "account",
        Context = "context",
        Quota = "quota",
    }
}

impl Topic {
    pub fn capability(self) -> Capability {
        match self {
            Self::Models => Capability::InspectModels,
            Self::Commands => Capability::InspectCommands,
            Self::Agents => Capability::InspectAgents,
            Self::Mcp => Capability::InspectMcp,
            Self::Account => Capability::InspectAccount,
            Self::Context => Capability::InspectContext,
            Self::Quota => Capability::InspectQuota,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Inspection {
    Models(Vec<ModelInfo>),
    /// Slash commands without their slash, or subagents.
    Named(Vec<Named>),
    Mcp(Vec<McpStatus>),
    Account {
        logged_in: Option<bool>,
        method: Option<String>,
        email: Option<String>,
        plan: Option<String>,
    },
    Context {
        used_tokens: Option<u64>,
        max_tokens: Option<u64>,
    },
    Quota(Vec<QuotaWindow>),
}

/// One of the periods by which a plan limits its use.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct QuotaWindow {
    /// Such as `five_hour`, whoever the vendor is.
    pub window: String,
    pub used_percent: Option<f64>,
    pub resets_at: Option<Utc>,
}

impl QuotaWindow {
    /// The request that fills a window can take it past 100 percent.
    pub fn new(window: &str, used_percent: Option<f64>, resets_at: Option<Utc>) -> Self {
        Self { window: window.to_owned(), used_percent: used_percent.map(|used| used.clamp(0.0, 100.0)), resets_at }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ModelInfo {
    /// What `--model` takes.
    pub id: String,
    pub name: Option<String>,
    pub current: bool,
    /// What `--effort` takes.
    pub efforts: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Named {
    pub name: String,
    pub description: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct McpStatus {
    pub name: String,
    pub status: Option<McpState>,
    pub tools: Vec<String>,
    pub error: Option<String>,
}

impl McpStatus {
    /// Adds a server to those that the agent `reported`, unless it is among them.
    pub fn add_if_missing(reported: &mut Vec<Self>, name: &str, status: Option<McpState>) {
        if !reported.iter().any(|server| server.name == name) {
            reported.push(Self { name: name.to_owned(), status, tools: Vec::new(), error: None });
        }
    }
}

words! {
    McpState {
        Pending = "pending",
        Connected = "connected",
        Failed = "failed",
        Disabled = "disabled",
    }
}
