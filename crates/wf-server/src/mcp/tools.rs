//! The tools, and the inputs that their arguments make. None of them has a way to say yes, or to send a fact.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, json};
use wf_lang::{Caller, Flow, Json, Name, Slot, Type, Workflow};
use wf_runtime::{Code, Error, Fills, Input, Repair};

use super::conversation::Wish;

/// No name in a workflow has a hyphen.
pub(super) const CONTINUE: &str = "wf-continue";
pub(super) const SESSION: &str = "wf_session";

pub(super) enum Tool {
    Start { workflow: Name, flow: Name },
    Continue,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Continuation {
    values: Option<Fills>,
    choice: Option<Name>,
    text: Option<String>,
    skip: Option<bool>,
    cancel: Option<bool>,
}

/// The flows that users may start, each with its tool's name.
fn flows(workflows: &[Arc<Workflow>]) -> impl Iterator<Item = (String, &Workflow, &Flow)> {
    workflows.iter().flat_map(move |workflow| {
        let prefix = if workflows.len() > 1 { format!("{}-", workflow.name) } else { String::new() };
        let open = workflow.flows.values().filter(|flow| flow.callers.contains(&Caller::User));
        open.map(move |flow| (format!("{prefix}{}", flow.name), &**workflow, flow))
    })
}

pub(super) fn find(workflows: &[Arc<Workflow>], name: &str) -> Option<Tool> {
    if name == CONTINUE {
        return Some(Tool::Continue);
    }
    let (_, workflow, flow) = flows(workflows).find(|it| it.0 == name)?;
    Some(Tool::Start { workflow: workflow.name.clone(), flow: flow.name.clone() })
}

pub(super) fn list(workflows: &[Arc<Workflow>]) -> Vec<Json> {
    let describe = |(name, workflow, flow): (String, &Workflow, &Flow)| {
        let description = format!(
            "The service's offer to the user: \"I can help you {}.\" Give the values that the user has given, and leave \
            out the others: the result asks for those that it needs.",
            flow.about
        );
        json!({"name": name, "description": description, "inputSchema": arguments(workflow, flow)})
    };
    flows(workflows).map(describe).chain([continuation()]).collect()
}

fn arguments(workflow: &Workflow, flow: &Flow) -> Json {
    let slots = workflow.slots_of(flow).into_iter().filter(|(name, _)| !name.contains('.'));
    let mut properties: Map<_, _> = slots.map(|(name, slot)| (name.to_string(), slot_schema(slot))).collect();
    let mut required = Vec::new();
    for (name, param) in flow.params.iter().filter(|(_, param)| !param.fact) {
        properties.insert(name.to_string(), param.ty.schema());
        required.extend((!param.ty.is_optional()).then_some(name));
    }
    let about = "From an earlier result for the same user, so that they need not say again who they are. Otherwise leave it out.";
    properties.insert(SESSION.into(), json!({"type": "string", "description": about}));
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

fn slot_schema(slot: &Slot) -> Json {
    fn option_key(ty: &Type) -> Json {
        match ty.required() {
            Type::List(element) => json!({"type": "array", "items": option_key(element)}),
            Type::Record(record) => record.fields.get("id").map_or(json!({}), |id| id.ty.schema()),
            other => other.schema(),
        }
    }
    let called = slot.called.first().map_or("value", String::as_str);
    let (mut schema, description) = match slot.chosen {
        true => (option_key(&slot.ty), format!("The {called}, by the value of an option that a result offers.")),
        false => (slot.ty.schema(), format!("The {called}.")),
    };
    if let Some(schema) = schema.as_object_mut() {
        schema.insert("description".into(), description.into());
    }
    schema
}

fn continuation() -> Json {
    let properties = json!({
        SESSION: {"type": "string", "description": "From the result that this goes on from."},
        "values": {"type": "object", "additionalProperties": true, "description": "Answers or corrections, by slot."},
        "choice": {"type": "string", "description": "One of the tasks or labels that the result offered."},
        "text": {"type": "string", "description": "The user's own words, in place of the other arguments."},
        "skip": {"type": "boolean", "description": "The user declines to answer the question."},
        "cancel": {"type": "boolean", "description": "The user gives the task up."},
    });
    json!({
        "name": CONTINUE,
        "description": "Goes on with a task that another tool has begun. With only the session, it tells how the task \
            stands, and asks the user again for any consent that is missing. It cannot give that consent.",
        "inputSchema": {"type": "object", "properties": properties, "required": [SESSION], "additionalProperties": false},
    })
}

fn invalid(message: impl ToString) -> Error {
    Error::new(Code::InvalidInput, message.to_string().chars().take(400).collect::<String>())
}

impl Tool {
    /// Gives the session's handle too, if the arguments name one.
    pub(super) fn read(self, mut arguments: Map<String, Json>) -> Result<(Option<String>, Wish), Error> {
        // Models write null, or an empty text, for what they mean to leave out.
        arguments.retain(|_, value| !value.is_null() && *value != "");
        let handle = match arguments.remove(SESSION) {
            Some(Json::String(handle)) => Some(handle),
            None if matches!(self, Self::Start { .. }) => None,
            _ => return Err(invalid(format!("`{SESSION}` must be the text that an earlier result gave"))),
        };
        let wish = match self {
            Self::Start { workflow, flow } => {
                let mut input = Input::default();
                (input.workflow, input.start) = (Some(workflow), Some(flow));
                input.fill = Some(arguments.into_iter().map(|(slot, value)| (slot.into(), value)).collect());
                Wish::Send(Box::new(input))
            }
            Self::Continue => Continuation::deserialize(Json::Object(arguments)).map_err(invalid)?.wish()?,
        };
        Ok((handle, wish))
    }
}

impl Continuation {
    fn wish(self) -> Result<Wish, Error> {
        let Self { values, choice, text, skip, cancel } = self;
        let mut input = Input::default();
        match (values.filter(|it| !it.is_empty()), choice, text, skip == Some(true), cancel == Some(true)) {
            (None, None, None, false, false) => return Ok(Wish::Look),
            (None, Some(choice), None, false, false) => return Ok(Wish::Choose(choice)),
            (Some(values), None, None, false, false) => input.fill = Some(values),
            (None, None, Some(text), false, false) => input.text = Some(text),
            (None, None, None, true, false) => input.repair = Some(Repair::Skip),
            (None, None, None, false, true) => input.cancel = Some(true),
            _ => return Err(invalid("give only one of `values`, `choice`, `text`, `skip` and `cancel`")),
        }
        Ok(Wish::Send(Box::new(input)))
    }
}
