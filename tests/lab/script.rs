//! The directive language: `[[verb]]` or `[[verb argument]]`, anywhere in a prompt.
//!
//! Directives with only spaces between them form a script and are played in order. Only a prompt's last script is
//! played, so earlier turns quoted ahead of it do nothing. An argument may hold directives of its own, for a subagent;
//! any other `]]` inside one is written `] ]`.

use std::path::Path;
use std::time::Duration;

/// How often a wait looks at its condition.
pub const POLL_INTERVAL: Duration = Duration::from_millis(2);
/// The pause between the deltas of `[[slow]]`.
pub const TICK: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub verb: &'a str,
    pub argument: &'a str,
    /// The directive as it was written, and its offset in the prompt.
    source: &'a str,
    at: usize,
}

impl<'a> Step<'a> {
    /// The argument's first word, and the rest.
    pub fn split(&self) -> (&'a str, &'a str) {
        self.argument.split_once(' ').unwrap_or((self.argument, ""))
    }

    pub fn count(&self) -> anyhow::Result<usize> {
        Ok(self.argument.parse()?)
    }

    pub fn duration(&self) -> anyhow::Result<Duration> {
        Ok(Duration::try_from_secs_f64(self.argument.parse()?)?)
    }

    /// The deltas of `[[slow SECONDS]]`.
    pub fn ticks(&self) -> anyhow::Result<impl Iterator<Item = String> + use<>> {
        Ok((0..(self.duration()?.as_millis() / TICK.as_millis()).max(1)).map(|tick| format!("tick{tick} ")))
    }

    /// The deltas of `[[big BYTES]]`.
    pub fn kibibytes(&self) -> anyhow::Result<impl Iterator<Item = String> + use<>> {
        let size = self.count()?;
        Ok((0..size).step_by(1024).map(move |at| "x".repeat((size - at).min(1024))))
    }

    /// The questions of `[[ask]]` (the first) or `[[ask 2]]` (both).
    pub fn questions(&self) -> &'static [Question] {
        &QUESTIONS[..self.count().unwrap_or(1).clamp(1, QUESTIONS.len())]
    }
}

pub struct Question {
    pub topic: &'static str,
    pub text: &'static str,
    pub options: &'static [&'static str],
    pub multiple: bool,
}

const QUESTIONS: [Question; 2] = [
    Question { topic: "Color", text: "Which color?", options: &["Red", "Blue"], multiple: false },
    Question { topic: "Toppings", text: "Which toppings?", options: &["Cheese", "Olives", "Basil"], multiple: true },
];

/// The last script in `prompt`; empty if it has no directive.
pub fn last(prompt: &str) -> Vec<Step<'_>> {
    let mut steps = directives(prompt);
    let apart = |pair: &[Step]| prompt[pair[0].at + pair[0].source.len()..pair[1].at].contains(|c| c != ' ');
    let start = steps.windows(2).rposition(apart).map_or(0, |gap| gap + 1);
    steps.split_off(start)
}

/// The answer to `[[recall]]`: every directive in `prompts`, joined by ` | `.
pub fn recall<'a>(prompts: impl IntoIterator<Item = &'a str>) -> String {
    prompts.into_iter().flat_map(directives).map(|step| step.source).collect::<Vec<_>>().join(" | ")
}

/// Blocks until something exists at `path`.
pub fn await_path(path: &Path) {
    while !path.exists() {
        std::thread::sleep(POLL_INTERVAL);
    }
}

fn directives(text: &str) -> Vec<Step<'_>> {
    let bytes = text.as_bytes();
    let (mut steps, mut open, mut at) = (Vec::new(), Vec::new(), 0);
    while at < bytes.len() {
        match bytes[at..] {
            [b'[', b'[', b'a'..=b'z', ..] => open.push(at),
            // The bracket belongs to the argument, as in `[[say [1]]]`.
            [b']', b']', b']', ..] if open.len() < 2 => {}
            [b']', b']', ..] => {
                at += 1;
                if let Some(start) = open.pop()
                    && open.is_empty()
                {
                    let inside = &text[start + 2..at - 1];
                    let (verb, argument) = inside.split_once(' ').unwrap_or((inside, ""));
                    steps.push(Step { verb, argument, source: &text[start..=at], at: start });
                }
            }
            _ => {}
        }
        at += 1;
    }
    steps
}
