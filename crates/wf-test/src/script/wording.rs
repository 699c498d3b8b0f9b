//! The engine's values and effects as the lines of a script.
//!
//! Each has several forms, from the friendliest to plain JSON. The first that reads back as the same value is taken.

use wf_engine::{Call, Denial, Effect, Ended, Ground, Outcome, Standing};
use wf_lang::{Json, Name, Tool, Type, Workflow};

use crate::script::meaning::Context;
use crate::script::parse;
use crate::script::text::{is_plain, json, quoted};
use crate::script::tree::{CallPattern, NOWHERE};

fn is_bare(text: &str) -> bool {
    is_plain(text) && !text.contains([',', ';', '=', '"', '[', ']', '{', '}']) && !text.ends_with(':')
}

/// A name that something may follow on its line.
pub(crate) fn word(name: &str) -> String {
    if is_bare(name) && !name.contains(' ') { name.to_owned() } else { json(name) }
}

fn bare(value: &Json) -> String {
    match value {
        Json::Null => "none".into(),
        Json::String(text) if is_bare(text) => text.clone(),
        other => json(other),
    }
}

/// The shortest way to write `entries` that `reads_back` accepts, or else a JSON object.
pub(crate) fn fields(entries: &[(&str, &Json)], reads_back: impl Fn(&str) -> bool) -> String {
    let listed = |value: fn(&Json) -> String| {
        entries.iter().map(|(name, it)| format!("{} = {}", word(name), value(it))).collect::<Vec<_>>().join(", ")
    };
    let object = || json(&entries.iter().map(|(name, it)| (*name, (*it).clone())).collect::<Json>());
    [bare, json].into_iter().map(listed).find(|it| reads_back(it)).unwrap_or_else(object)
}

/// An object's entries, in the order in which they are declared.
fn entries(object: &Json, position: impl Fn(&str) -> Option<usize>) -> Vec<(&str, &Json)> {
    let mut entries: Vec<_> = object.as_object().into_iter().flatten().map(|(name, it)| (name.as_str(), it)).collect();
    entries.sort_by_key(|it| position(it.0));
    entries
}

pub(crate) fn place(standing: &Standing) -> String {
    standing
        .flow
        .as_ref()
        .zip(standing.state.as_ref())
        .map_or(NOWHERE.into(), |(flow, state)| format!("{flow}.{state}"))
}

/// What follows `by` in a `denied:` line.
pub(crate) fn ground(denial: &Denial) -> &str {
    match &denial.ground {
        Ground::Rule(name) | Ground::Outdated(name) => name,
        Ground::Guesses => "guesses",
        Ground::Limit(_) => "limit",
        Ground::Fork => "fork",
        Ground::Permission => "permission",
        _ => "never",
    }
}

pub(crate) fn result_type(tool: &Tool) -> Option<&Type> {
    tool.returns.as_ref().map(|it| &it.ty)
}

pub(crate) fn payload_type<'a>(workflow: &'a Workflow, signal: &str) -> Option<&'a Type> {
    workflow.signals.get(signal)?.payload.as_ref().map(|it| &it.ty)
}

impl Context<'_, '_> {
    pub(crate) fn value_text(&self, value: &Json, ty: Option<&Type>) -> String {
        let reads_back = |text: &str| parse::written(text).and_then(|it| self.written(&it, ty)).as_ref() == Ok(value);
        let position = |name: &str| match ty?.required() {
            Type::Record(record) => record.fields.get_index_of(name),
            _ => None,
        };
        match value {
            Json::Object(_) => fields(&entries(value, position), reads_back),
            _ => Some(bare(value)).filter(|it| reads_back(it)).unwrap_or_else(|| json(value)),
        }
    }

    /// `TOOL with ARGUMENTS`.
    pub(crate) fn call_text(&self, tool: &Name, args: &Json) -> String {
        let entries = entries(args, |name| self.workflow.tools.get(tool)?.params.get_index_of(name));
        let reads_back = |text: &str| {
            let pattern = parse::fields(text).map(|args| CallPattern { tool: tool.to_string(), args });
            pattern
                .and_then(|it| self.matcher(&it))
                .is_ok_and(|it| it.args.len() == entries.len() && it.matches(tool, args))
        };
        if entries.is_empty() { word(tool) } else { format!("{} with {}", word(tool), fields(&entries, reads_back)) }
    }

    pub(crate) fn answer_line(&self, tool: &Name, outcome: &Outcome) -> String {
        let ty = self.workflow.tools.get(tool).and_then(result_type);
        match outcome {
            Outcome::Ok(value) if ty.is_some_and(|ty| ty.decode(value).is_err()) => {
                format!("returns ill-typed: {}", self.value_text(value, None))
            }
            Outcome::Ok(value) => format!("returns: {}", self.value_text(value, ty)),
            Outcome::Refused(cause) => format!("refuses: {}", quoted(cause)),
            Outcome::Failed(cause) => format!("fails: {}", quoted(cause)),
            Outcome::Unknown(cause) => format!("stays unknown: {}", quoted(cause)),
            Outcome::Lost(cause) => format!("loses the answer: {}", quoted(cause)),
        }
    }

    pub(crate) fn result_line(&self, ended: &Ended) -> String {
        let ty = self.workflow.flows.get(&ended.flow).and_then(|it| it.returns.as_ref()).map(|it| &it.ty);
        format!("result: {}", self.value_text(&ended.result, ty))
    }

    /// The expectation that an effect meets, if there is one.
    pub(crate) fn effect_line(&self, effect: &Effect) -> Option<String> {
        Some(match effect {
            Effect::Say(text) => format!("wf: {}", quoted(text)),
            Effect::Show(data) => format!("wf shows: {}", self.value_text(data, None)),
            Effect::Call(Call { tool, args, retries: 0, .. }) => format!("called: {}", self.call_text(tool, args)),
            Effect::Ended(ended) => format!("ended: {} as {}", word(&ended.flow), quoted(&ended.outcome)),
            Effect::Handoff(_) => "handed off".into(),
            Effect::Fault(cause) => format!("fault: {}", quoted(&cause.to_string())),
            Effect::Denied(denial) => format!("denied: {} by {}", word(&denial.target), json(ground(denial))),
            Effect::Reply(standing) if standing.state.is_some() => format!("at: {}", quoted(&place(standing))),
            _ => return None,
        })
    }
}
