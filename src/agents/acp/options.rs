//! What the agent has said that it offers: models, efforts, modes, commands and the size of its context. It knows
//! nothing of what the session wants.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::quirks::Quirks;
use crate::agents::Outbox;
use crate::agents::shared::json::{list, non_empty};
use crate::model::{AgentEvent, Inspection, ModelInfo, Named};

/// What agents call the mode in which they work and ask first. `ask` is last because in some it only talks.
const ASKING_MODES: [&str; 7] = ["default", "manual", "approve", "normal", "agent", "build", "ask"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum OptionKind {
    Model,
    Effort,
    Mode,
}

#[derive(Default)]
pub struct AgentOptions {
    selectors: BTreeMap<OptionKind, Selector>,
    /// The first value that was seen of each option, which is what clearing it goes back to.
    initial: BTreeMap<OptionKind, String>,
    /// The efforts of each model, where the agent tells them without being switched to it.
    efforts: BTreeMap<String, Vec<String>>,
    /// `None` until the agent has listed them.
    commands: Option<Vec<Named>>,
    used_tokens: Option<u64>,
    max_tokens: Option<u64>,
    asking_mode: Option<&'static str>,
    has_model_flag: bool,
}

/// An option and the values that it takes.
pub struct Selector {
    setter: Setter,
    current: Option<String>,
    choices: Vec<OptionValue>,
}

/// How an option is set.
enum Setter {
    ConfigOption(String),
    /// A method of its own, and the parameter that holds the value.
    Method(&'static str, &'static str),
}

struct OptionValue {
    id: String,
    name: Option<String>,
}

impl OptionKind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Model => "model",
            Self::Effort => "effort",
            Self::Mode => "mode",
        }
    }

    fn of(option: &Value) -> Option<Self> {
        [&option["category"], &option["id"]].into_iter().find_map(|word| match word.as_str()? {
            "model" => Some(Self::Model),
            "thought_level" | "reasoning_effort" | "effort" => Some(Self::Effort),
            "mode" => Some(Self::Mode),
            _ => None,
        })
    }
}

impl AgentOptions {
    pub(super) fn new(quirks: &Quirks) -> Self {
        Self { asking_mode: quirks.asking_mode, has_model_flag: quirks.model_flag.is_some(), ..Self::default() }
    }

    /// Whether only the flag that the process was started with can choose its model.
    pub(super) fn is_model_fixed(&self) -> bool {
        self.has_model_flag && self.selector(OptionKind::Model).is_none()
    }

    /// Takes in a result or an update that has `models`, `modes` or `configOptions`.
    pub fn update(&mut self, frame: &Value) {
        let (models, modes) = (&frame["models"], &frame["modes"]);
        let setter = Setter::Method("session/set_model", "modelId");
        let available = list(&models["availableModels"]);
        self.add(OptionKind::Model, setter, &models["currentModelId"], available.iter(), "modelId");
        for model in available {
            let efforts =
                list(&model["_meta"]["reasoningEfforts"]).iter().filter_map(|effort| non_empty(&effort["value"]));
            self.efforts.extend(non_empty(&model["modelId"]).map(|id| (id, efforts.collect())));
        }
        if let Some(options) = frame["configOptions"].as_array() {
            // The list is always whole, and an effort comes and goes with the model.
            self.selectors.remove(&OptionKind::Effort);
            for option in options.iter().rev() {
                let (Some(kind), Some(id)) = (OptionKind::of(option), non_empty(&option["id"])) else { continue };
                let ungrouped = list(&option["options"]).iter().flat_map(|it| list(&it["options"]).iter().chain([it]));
                self.add(kind, Setter::ConfigOption(id), &option["currentValue"], ungrouped, "value");
            }
        }
        self.add_modes(&modes["currentModeId"], list(&modes["availableModes"]));
    }

    /// Takes these modes in place of any that the agent lists, unless there are none.
    pub(super) fn assume_modes(&mut self, ids: &[&str]) {
        self.add_modes(&Value::Null, &ids.iter().map(|id| json!({"id": id})).collect::<Vec<_>>());
    }

    fn add_modes(&mut self, current: &Value, modes: &[Value]) {
        self.add(OptionKind::Mode, Setter::Method("session/set_mode", "modeId"), current, modes.iter(), "id");
    }

    fn add<'a>(
        &mut self,
        kind: OptionKind,
        setter: Setter,
        now: &Value,
        all: impl Iterator<Item = &'a Value>,
        key: &str,
    ) {
        let choices: Vec<_> =
            all.filter_map(|it| Some(OptionValue { id: non_empty(&it[key])?, name: non_empty(&it["name"]) })).collect();
        if choices.is_empty() {
            return;
        }
        if let Some(now) = non_empty(now) {
            self.initial.entry(kind).or_insert(now);
        }
        self.selectors.insert(kind, Selector { setter, current: non_empty(now), choices });
    }

    pub(super) fn selector(&self, kind: OptionKind) -> Option<&Selector> {
        self.selectors.get(&kind)
    }

    pub(super) fn current(&self, kind: OptionKind) -> Option<&str> {
        self.selector(kind)?.current()
    }

    pub(super) fn initial(&self, kind: OptionKind) -> Option<&str> {
        let initial = self.initial.get(&kind)?;
        self.selector(kind)?.ids().find(|id| id == initial)
    }

    pub(super) fn set_current(&mut self, kind: OptionKind, value: &str) {
        if let Some(selector) = self.selectors.get_mut(&kind) {
            selector.current = Some(value.to_owned());
        }
    }

    pub(super) fn asking_mode(&self) -> Option<&str> {
        match self.asking_mode {
            Some(name) => self.mode_called(name),
            None => ASKING_MODES.into_iter().find_map(|name| self.mode_called(name)),
        }
    }

    /// The method and parameters that set the asking mode, unless the agent is in it or has none.
    pub fn asking_mode_request(&self) -> Option<(&'static str, Value)> {
        let (modes, asking) = (self.selector(OptionKind::Mode)?, self.asking_mode()?);
        (modes.current() != Some(asking)).then(|| modes.request(asking))
    }

    pub(super) fn plan_mode(&self) -> Option<&str> {
        self.mode_called("plan")
    }

    /// Some agents use a URL for an id, with the name as its fragment.
    fn mode_called(&self, name: &str) -> Option<&str> {
        self.selector(OptionKind::Mode)?.ids().find(|id| id.rsplit('#').next() == Some(name))
    }

    pub(super) fn models(&self) -> Vec<ModelInfo> {
        let Some(models) = self.selector(OptionKind::Model) else { return Vec::new() };
        let describe = |OptionValue { id, name }: &OptionValue| {
            let current = models.current.as_ref() == Some(id);
            let efforts = match self.selector(OptionKind::Effort) {
                Some(efforts) if current => efforts.ids().map(str::to_owned).collect(),
                _ => self.efforts.get(id).cloned().unwrap_or_default(),
            };
            ModelInfo { id: id.clone(), name: name.clone(), current, efforts }
        };
        models.choices.iter().map(describe).collect()
    }

    pub(super) fn set_context(&mut self, used_tokens: Option<u64>, max_tokens: Option<u64>) {
        (self.used_tokens, self.max_tokens) = (used_tokens, max_tokens);
    }

    pub(super) fn context(&self) -> Inspection {
        Inspection::Context { used_tokens: self.used_tokens, max_tokens: self.max_tokens }
    }

    pub(super) fn set_commands(&mut self, listed: &[Value]) {
        let command = |listed: &Value| {
            let name = listed["name"].as_str()?.trim_start_matches('/').to_owned();
            Some(Named { name, description: non_empty(&listed["description"]) })
        };
        self.commands = Some(listed.iter().filter_map(command).collect());
    }

    pub(super) fn commands(&self) -> &[Named] {
        self.commands.as_deref().unwrap_or_default()
    }

    /// Tells the session of the commands, if the agent has listed them.
    pub(super) fn announce_commands(&self, out: &mut Outbox) {
        if let Some(commands) = &self.commands {
            out.emit(AgentEvent::Commands(commands.iter().map(|command| command.name.clone()).collect()));
        }
    }

    /// Whether the agent may run `text` as a command. Until it has listed them, any `/word` may be one.
    pub(super) fn might_be_command(&self, text: &str) -> bool {
        let Some(word) = text.split_whitespace().next().and_then(|word| word.strip_prefix('/')) else { return false };
        match &self.commands {
            Some(commands) => commands.iter().any(|command| command.name.eq_ignore_ascii_case(word)),
            None => !word.contains('/'),
        }
    }
}

impl Selector {
    pub fn current(&self) -> Option<&str> {
        self.current.as_deref()
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.choices.iter().map(|choice| choice.id.as_str())
    }

    /// The value that a user means: by its id, by its id without `[parameters]`, or by its name.
    pub fn resolve(&self, wanted: &str) -> Option<&str> {
        let by = |fits: &dyn Fn(&OptionValue) -> bool| self.choices.iter().find(|choice| fits(choice));
        let choice = by(&|choice| choice.id == wanted)
            .or_else(|| by(&|choice| choice.id.split('[').next() == Some(wanted)))
            .or_else(|| by(&|choice| choice.name.as_deref() == Some(wanted)));
        choice.map(|choice| choice.id.as_str())
    }

    /// The method and parameters that set it.
    pub fn request(&self, value: &str) -> (&'static str, Value) {
        match &self.setter {
            Setter::ConfigOption(id) => ("session/set_config_option", json!({"configId": id, "value": value})),
            Setter::Method(method, parameter) => (method, json!({*parameter: value})),
        }
    }
}
