//! What the agent has said that it offers: models, efforts, modes and commands.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::agents::json::{list, owned};
use crate::model::{ModelInfo, Named};

/// What agents call the mode in which they work and ask first. `ask` is last because in some it only talks.
const ASKING_MODES: [&str; 7] = ["default", "manual", "approve", "normal", "agent", "build", "ask"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Setting {
    Model,
    Effort,
    Mode,
}

#[derive(Default)]
pub struct Offers {
    knobs: BTreeMap<Setting, Knob>,
    /// The first value that was seen of each setting, which is what clearing it goes back to.
    initial: BTreeMap<Setting, String>,
    /// The efforts of each model, where the agent tells them without being switched to it.
    efforts: BTreeMap<String, Vec<String>>,
    /// `None` until the agent has listed them.
    pub commands: Option<Vec<Named>>,
    pub used_tokens: Option<u64>,
    pub max_tokens: Option<u64>,
}

/// A setting and the values that it takes.
pub struct Knob {
    way: Way,
    pub current: Option<String>,
    pub choices: Vec<Choice>,
}

enum Way {
    ConfigOption(String),
    /// A method of its own, and the parameter that holds the value.
    Method(&'static str, &'static str),
}

pub struct Choice {
    pub id: String,
    name: Option<String>,
}

impl Setting {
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

impl Offers {
    /// Takes in a result or an update that has `models`, `modes` or `configOptions`.
    pub fn learn(&mut self, news: &Value) {
        let (models, modes) = (&news["models"], &news["modes"]);
        let way = Way::Method("session/set_model", "modelId");
        self.add(Setting::Model, way, &models["currentModelId"], list(&models["availableModels"]).iter(), "modelId");
        for model in list(&models["availableModels"]) {
            let efforts = list(&model["_meta"]["reasoningEfforts"]).iter().filter_map(|effort| owned(&effort["value"]));
            self.efforts.extend(owned(&model["modelId"]).map(|id| (id, efforts.collect())));
        }
        if let Some(options) = news["configOptions"].as_array() {
            // The list is always whole, and an effort comes and goes with the model.
            self.knobs.remove(&Setting::Effort);
            for option in options.iter().rev() {
                let (Some(setting), Some(id)) = (Setting::of(option), owned(&option["id"])) else { continue };
                let ungrouped = list(&option["options"]).iter().flat_map(|it| list(&it["options"]).iter().chain([it]));
                self.add(setting, Way::ConfigOption(id), &option["currentValue"], ungrouped, "value");
            }
        }
        let way = Way::Method("session/set_mode", "modeId");
        self.add(Setting::Mode, way, &modes["currentModeId"], list(&modes["availableModes"]).iter(), "id");
    }

    fn add<'a>(&mut self, setting: Setting, way: Way, now: &Value, all: impl Iterator<Item = &'a Value>, key: &str) {
        let choices: Vec<_> =
            all.filter_map(|it| Some(Choice { id: owned(&it[key])?, name: owned(&it["name"]) })).collect();
        if choices.is_empty() {
            return;
        }
        if let Some(now) = owned(now) {
            self.initial.entry(setting).or_insert(now);
        }
        self.knobs.insert(setting, Knob { way, current: owned(now), choices });
    }

    pub fn knob(&self, setting: Setting) -> Option<&Knob> {
        self.knobs.get(&setting)
    }

    pub fn initial(&self, setting: Setting) -> Option<&str> {
        self.initial.get(&setting).map(String::as_str).filter(|id| self.knob(setting).is_some_and(|it| it.has(id)))
    }

    pub fn set_current(&mut self, setting: Setting, value: &str) {
        if let Some(knob) = self.knobs.get_mut(&setting) {
            knob.current = Some(value.to_owned());
        }
    }

    pub fn asking_mode(&self) -> Option<&str> {
        ASKING_MODES.into_iter().find_map(|name| self.mode_called(name))
    }

    pub fn plan_mode(&self) -> Option<&str> {
        self.mode_called("plan")
    }

    /// Some agents use a URL for an id, with the name as its fragment.
    fn mode_called(&self, name: &str) -> Option<&str> {
        let mut modes = self.knob(Setting::Mode)?.choices.iter().map(|mode| mode.id.as_str());
        modes.find(|id| id.rsplit('#').next() == Some(name))
    }

    pub fn models(&self) -> Vec<ModelInfo> {
        let Some(models) = self.knob(Setting::Model) else { return Vec::new() };
        let describe = |Choice { id, name }: &Choice| {
            let current = models.current.as_ref() == Some(id);
            let efforts = match self.knob(Setting::Effort).filter(|_| current) {
                Some(efforts) => efforts.choices.iter().map(|effort| effort.id.clone()).collect(),
                None => self.efforts.get(id).cloned().unwrap_or_default(),
            };
            ModelInfo { id: id.clone(), name: name.clone(), current, efforts }
        };
        models.choices.iter().map(describe).collect()
    }

    /// Whether the agent may run `text` as a command. Until it has listed them, any `/word` may be one.
    pub fn might_be_command(&self, text: &str) -> bool {
        let Some(word) = text.split_whitespace().next().and_then(|word| word.strip_prefix('/')) else { return false };
        match &self.commands {
            Some(commands) => commands.iter().any(|command| command.name.eq_ignore_ascii_case(word)),
            None => !word.contains('/'),
        }
    }
}

impl Knob {
    fn has(&self, id: &str) -> bool {
        self.choices.iter().any(|choice| choice.id == id)
    }

    /// The value that a user means: by its id, by its id without `[parameters]`, or by its name.
    pub fn resolve(&self, wanted: &str) -> Option<&str> {
        let by = |fits: &dyn Fn(&Choice) -> bool| self.choices.iter().find(|choice| fits(choice));
        let choice = by(&|choice| choice.id == wanted)
            .or_else(|| by(&|choice| choice.id.split('[').next() == Some(wanted)))
            .or_else(|| by(&|choice| choice.name.as_deref() == Some(wanted)));
        choice.map(|choice| choice.id.as_str())
    }

    /// The method and parameters that set it.
    pub fn request(&self, value: &str) -> (&'static str, Value) {
        match &self.way {
            Way::ConfigOption(id) => ("session/set_config_option", json!({"configId": id, "value": value})),
            Way::Method(method, parameter) => (method, json!({*parameter: value})),
        }
    }
}
