//! What the user has seen and said of late, for a reader. Nothing that the engine decides depends on its side of it.

use std::collections::VecDeque;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wf_lang::{Json, Language, Name, Value, Workflow};

use crate::step::Engine;
use crate::task::{Key, Wait, slot_of};
use crate::{Command, Effect, is_default};

/// Messages and replies. A conversation of twenty turns is kept whole.
const MAX_LINES: usize = 40;
const MAX_LINE_BYTES: usize = 4_000;
const MAX_SECRETS: usize = 256;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub turn: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_users: bool,
    pub text: Arc<str>,
    /// It answered a question for a `sensitive` slot, or gave one a value.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_sensitive: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Transcript {
    pub(crate) lines: VecDeque<Line>,
    /// The values that `sensitive` names have had, and what was computed from them, as they are stored and as they are printed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    secrets: Vec<String>,
}

impl Transcript {
    pub(crate) const EMPTY: &Self = &Self { lines: VecDeque::new(), secrets: Vec::new() };

    /// Oldest first. The message that is being read is the last of the user's.
    pub fn lines(&self) -> impl DoubleEndedIterator<Item = &Line> {
        self.lines.iter()
    }

    pub(crate) fn secrets(&self) -> &[String] {
        &self.secrets
    }

    fn push(&mut self, line: Line) {
        // A session of typed inputs has nothing to be read, until its first message answers its latest reply.
        if !line.is_users && self.lines.iter().all(|it| !it.is_users) {
            self.lines.clear();
        }
        // Half goes at once, so that between cuts a prompt begins as the one before did, and can be cached.
        if self.lines.len() >= MAX_LINES {
            self.lines.drain(..MAX_LINES / 2);
        }
        self.lines.push_back(line);
    }

    fn keep_secret(&mut self, text: String) {
        if !self.secrets.contains(&text) {
            self.secrets.drain(..self.secrets.len().saturating_sub(MAX_SECRETS - 1));
            self.secrets.push(text);
        }
    }

    fn keep_json(&mut self, json: &Json) {
        match json {
            Json::String(text) => self.keep_secret(text.clone()),
            Json::Number(number) => self.keep_secret(number.to_string()),
            Json::Array(all) => all.iter().for_each(|it| self.keep_json(it)),
            Json::Object(fields) => fields.values().for_each(|it| self.keep_json(it)),
            Json::Null | Json::Bool(_) => {}
        }
    }

    fn keep_value(&mut self, value: &Value, workflow: &Workflow, language: Option<Language>) {
        match value {
            Value::List(all) => all.iter().for_each(|it| self.keep_value(it, workflow, language)),
            Value::Record(fields) => fields.values().for_each(|it| self.keep_value(it, workflow, language)),
            Value::None | Value::Bool(_) => {}
            single => {
                self.keep_json(&single.to_json());
                workflow.printed_forms(single, language).into_iter().for_each(|it| self.keep_secret(it));
            }
        }
    }
}

impl Engine<'_> {
    fn is_sensitive(&self, name: &Name) -> bool {
        self.workflow.secrecy().names().contains(Key::written(name).slot())
    }

    pub(crate) fn note_message(&mut self, text: &str) {
        let wait = self.session.tasks.last().and_then(|task| task.wait.as_ref());
        let is_sensitive = matches!(wait, Some(Wait::Answer(slots)) if slots.iter().any(|it| self.is_sensitive(it)));
        let text = text[..text.floor_char_boundary(MAX_LINE_BYTES)].into();
        self.session.past.transcript.push(Line { turn: self.session.turn, is_users: true, text, is_sensitive });
    }

    /// Marks the latest message if these commands, which it was read as, give a `sensitive` slot a value.
    pub(crate) fn note_given(&mut self, commands: &[Command]) {
        let given = commands.iter().flat_map(Command::values).filter(|(slot, _)| self.is_sensitive(slot));
        for (_, value) in given.collect::<Vec<_>>() {
            let transcript = &mut self.session.past.transcript;
            transcript.keep_json(value);
            transcript.lines.iter_mut().rfind(|it| it.is_users).into_iter().for_each(|it| it.is_sensitive = true);
        }
    }

    /// Adds what this step has said to the turn's reply. Of a long one the end is kept, where its question is.
    pub(crate) fn note_reply(&mut self) {
        let said = self.effects.iter().filter_map(|it| if let Effect::Say(text) = it { Some(&**text) } else { None });
        let mut said: Vec<&str> = said.collect();
        if said.is_empty() {
            return;
        }
        let (turn, transcript) = (self.session.turn, &mut self.session.past.transcript);
        let begun = transcript.lines.pop_back_if(|it| !it.is_users && it.turn == turn);
        said.splice(..0, begun.as_ref().map(|it| &*it.text));
        let text = said.join("\n");
        let text = text[text.ceil_char_boundary(text.len().saturating_sub(MAX_LINE_BYTES))..].into();
        transcript.push(Line { turn, is_users: false, text, is_sensitive: false });
    }

    /// Keeps what the `sensitive` names hold now, which a reply may be about to print.
    pub(crate) fn note_secrets(&mut self) {
        let (names, session) = (self.workflow.secrecy().names(), &mut *self.session);
        if names.is_empty() {
            return;
        }
        let frames = session.tasks.iter().flat_map(|task| &task.position.frames);
        let stored = session.values.iter().map(|(name, it)| (name, &it.value));
        let initial = self.workflow.session.iter().map(|(name, it)| (name, &it.initial));
        for (_, value) in
            frames.flat_map(|it| &it.vars).chain(stored).chain(initial).filter(|(name, _)| names.contains(*name))
        {
            session.past.transcript.keep_value(value, self.workflow, session.language);
        }
        let answers = session.tasks.iter().flat_map(|task| task.answers.by_name());
        for (_, value) in answers.filter(|(name, _)| names.contains(slot_of(name))) {
            session.past.transcript.keep_json(value);
        }
        for value in self.computed_secrets().unwrap_or_default() {
            self.session.past.transcript.keep_value(&value, self.workflow, self.session.language);
        }
    }

    fn computed_secrets(&self) -> Option<Vec<Value>> {
        let (workflow, (flow, at)) = (self.workflow, self.session.places().last()?);
        let (flow, scope) = (workflow.flows.get(flow)?, crate::run::scope(workflow, self.session));
        Some(workflow.secrecy().values_at(workflow, flow, &flow.state(at)?.action, &scope))
    }
}
