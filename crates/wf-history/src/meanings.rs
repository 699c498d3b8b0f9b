//! What a message could have meant: everything that a workflow gives examples of.

use schemars::JsonSchema;
use serde::Serialize;
use wf_lang::{Action, Caller, Name, StateId, Type, Workflow};

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Meaning {
    pub kind: MeaningKind,
    pub name: Name,
    /// The type that a value is of, or the `flow.state` that listens for a label.
    pub owner: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MeaningKind {
    Flow,
    Faq,
    /// Of a `Labels` type.
    Value,
    /// Of a `Listen` state.
    Label,
}

type WithExamples<'a> = (Meaning, &'a [String]);

fn meaning<'a>(kind: MeaningKind, name: &Name, owner: Option<String>, examples: &'a [String]) -> WithExamples<'a> {
    (Meaning { kind, name: name.clone(), owner }, examples)
}

fn anywhere(workflow: &Workflow) -> impl Iterator<Item = WithExamples<'_>> {
    let flows = workflow.flows.values().filter(|it| it.callers.contains(&Caller::User));
    // A document's section has no list of questions to add to.
    let faq = workflow.topics.iter().filter(|it| !it.0.contains('#'));
    let faq = faq.map(|(name, it)| meaning(MeaningKind::Faq, name, None, &it.questions));
    flows.map(|it| meaning(MeaningKind::Flow, &it.name, None, &it.examples)).chain(faq)
}

fn at<'a>(workflow: &'a Workflow, flow: &Name, id: StateId) -> Vec<WithExamples<'a>> {
    let Some((flow, state)) = workflow.flows.get(flow).and_then(|it| Some((it, it.state(id)?))) else { return vec![] };
    let mut found = Vec::new();
    match &state.action {
        Action::Listen(listen) => {
            let owner = Some(format!("{}.{}", flow.name, state.name));
            found.extend(
                listen.labels.iter().map(|it| meaning(MeaningKind::Label, &it.name, owner.clone(), &it.examples)),
            );
        }
        Action::Ask(ask) => {
            for (_, slot) in flow.slots.iter().filter(|(name, slot)| ask.form.asks_for(name) && !slot.chosen) {
                let Type::Enum(labels) = slot.ty.required() else { continue };
                let owner = Some(labels.name.to_string());
                found.extend(
                    labels.variants.iter().map(|it| meaning(MeaningKind::Value, &it.name, owner.clone(), &it.examples)),
                );
            }
        }
        _ => {}
    }
    found
}

pub(crate) fn routes(workflow: &Workflow) -> Vec<Meaning> {
    anywhere(workflow).map(|it| it.0).collect()
}

pub(crate) fn labels(workflow: &Workflow, flow: &Name, id: StateId) -> Vec<Meaning> {
    at(workflow, flow, id).into_iter().map(|it| it.0).collect()
}

pub(crate) fn example_of(workflow: &Workflow, place: Option<(&Name, StateId)>, text: &str) -> Option<Name> {
    let plain = |text: &str| crate::folded(text).split_whitespace().collect::<Vec<_>>().join(" ");
    let (text, here) = (plain(text), place.into_iter().flat_map(|(flow, id)| at(workflow, flow, id)));
    here.chain(anywhere(workflow)).find(|it| it.1.iter().any(|it| plain(it) == text)).map(|it| it.0.name)
}
