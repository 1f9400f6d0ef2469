//! `elicitation/create`: each field of a form is a question, and the answers fill it in.

use serde_json::Value;

use super::client::AcpClient;
use super::quirks::Quirks;
use crate::agents::Outbox;
use crate::agents::shared::elicitation;
use crate::agents::shared::json::{list, non_empty, string};
use crate::model::{Ask, Question, Verdict};

struct FormField {
    name: String,
    /// Its JSON Schema type.
    kind: String,
    /// Each choice's label, and the value that it stands for.
    choices: Vec<(String, Value)>,
    /// The field that takes an answer which is none of the choices.
    free_text_field: Option<String>,
}

pub fn ask<P>(id: Value, params: &Value, quirks: &Quirks, client: &mut AcpClient<P>, out: &mut Outbox) {
    if params["mode"].as_str().is_some_and(|mode| mode != "form") {
        return client.reply(&id, elicitation::decline(), out);
    }
    let message = string(&params["message"]);
    let (form, suffix) = (&params["requestedSchema"], quirks.free_text_suffix);
    let has_field = |name: &str| form["properties"].get(name).is_some();
    let is_free_text = |name: &str| suffix.and_then(|suffix| name.strip_suffix(suffix)).is_some_and(has_field);
    let free_text_field = |name: &str| suffix.map(|suffix| format!("{name}{suffix}")).filter(|name| has_field(name));
    let schemas: Vec<_> = elicitation::fields(form).filter(|(name, _)| !is_free_text(name)).collect();
    let fields: Vec<_> = schemas.iter().map(|(name, it)| FormField::new(name, it, free_text_field(name))).collect();
    // The message is the one question, or has a line for each, or else introduces them.
    let lines: Vec<_> = if fields.len() == 1 { vec![message] } else { message.lines().collect() };
    let question = |(at, (field, (_, schema))): (usize, (&FormField, &(&String, &Value)))| {
        let (topic, description) = (non_empty(&schema["title"]), non_empty(&schema["description"]));
        let line = lines.get(at).filter(|line| lines.len() == fields.len() && !line.is_empty());
        let question = match (line, description) {
            (Some(line), Some(more)) if *line != more => format!("{line}\n{more}"),
            (Some(line), _) => (*line).to_owned(),
            (None, Some(description)) => description,
            (None, None) => format!("{message} ({})", topic.as_ref().unwrap_or(&field.name)),
        };
        let options: Vec<_> = field.choices.iter().map(|(label, _)| label.clone()).collect();
        let free_text = options.is_empty() || field.free_text_field.is_some();
        Question { topic, question, multiple: field.kind == "array", free_text, options }
    };
    let mut questions: Vec<_> = fields.iter().zip(&schemas).enumerate().map(question).collect();
    if questions.is_empty() {
        let (question, options) = (message.to_owned(), vec!["OK".to_owned()]);
        questions.push(Question { topic: None, question, options, multiple: false, free_text: false });
    }
    let result = move |verdict| match verdict {
        Some(Verdict::Answer { answers }) => {
            elicitation::accept(fields.iter().zip(answers).flat_map(|(field, answer)| field.fill(answer)))
        }
        Some(_) => elicitation::decline(),
        None => elicitation::cancel(),
    };
    client.ask(id, Ask::Questions(questions), client.is_ours(params), result, out);
}

impl FormField {
    fn new(name: &str, schema: &Value, free_text_field: Option<String>) -> Self {
        let kind = non_empty(&schema["type"]).unwrap_or_default();
        let one = if kind == "array" { &schema["items"] } else { schema };
        let label = |value: &Value| non_empty(value).unwrap_or_else(|| value.to_string());
        let titled = elicitation::titled_choices(one).filter_map(|choice| {
            let value = choice.get("const")?;
            Some((non_empty(&choice["title"]).unwrap_or_else(|| label(value)), value.clone()))
        });
        let choices = match kind.as_str() {
            "boolean" => vec![("Yes".to_owned(), true.into()), ("No".to_owned(), false.into())],
            _ => titled.chain(list(&one["enum"]).iter().map(|value| (label(value), value.clone()))).collect(),
        };
        Self { name: name.to_owned(), kind, choices, free_text_field }
    }

    /// The members of the form that hold this answer.
    fn fill(&self, mut answer: Vec<String>) -> Vec<(&str, Value)> {
        let is_choice = |given: &String| self.choices.iter().any(|(label, _)| label == given);
        let own_words: Vec<_> = answer.extract_if(.., |it| self.free_text_field.is_some() && !is_choice(it)).collect();
        let free_text = self.free_text_field.as_deref().filter(|_| !own_words.is_empty());
        let chosen = (free_text.is_none() || !answer.is_empty()).then(|| (&*self.name, self.value(answer)));
        chosen.into_iter().chain(free_text.map(|name| (name, own_words.join(", ").into()))).collect()
    }

    fn value(&self, answer: Vec<String>) -> Value {
        let mut values = answer.into_iter().map(|given| {
            let chosen = self.choices.iter().find(|(label, _)| *label == given).map(|(_, value)| value.clone());
            let is_number = matches!(self.kind.as_str(), "number" | "integer");
            let number = || if is_number { given.trim().parse().ok().map(Value::Number) } else { None };
            chosen.or_else(number).unwrap_or_else(|| given.into())
        });
        if self.kind == "array" { values.collect() } else { values.next().unwrap_or_else(|| "".into()) }
    }
}
