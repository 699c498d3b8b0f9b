//! What the names in a flow's expressions stand for.

use wf_lang::{Action, Arguments, Declared, Flow, NOW, Name, Type, Workflow};

use crate::claim::{Frame, Term, Var};
use crate::meaning::{Named, called_tool, list_of};
use crate::nouns;

/// A name that rules and all flows share.
pub(crate) fn global(workflow: &Workflow, name: &Name) -> Option<Named> {
    let moving = |words: &str| Term::Var(Var::Moving, words.into());
    // The words are the same for every kind of moment.
    let moment = Some(Type::Time);
    Some(match &**name {
        "started" => (Term::words("the day of the request"), moment),
        "today" => (moving("today"), moment),
        NOW => (moving("now"), moment),
        name if let Some(tool) = called_tool(name) => (
            moving(&format!("this conversation’s earlier attempts at {}", nouns::quoted(tool))),
            workflow.tools.get(tool).map(|it| list_of(it.arguments())),
        ),
        _ => {
            let ty = &workflow.session.get(name)?.declared.ty;
            (Term::Var(Var::Session(name.clone()), nouns::of_value(name, Some(ty))), Some(ty.clone()))
        }
    })
}

fn local_type(workflow: &Workflow, flow: &Flow, name: &Name) -> Option<Type> {
    if let Some(ty) = flow.slots.get(name).map(|it| &it.ty).or(flow.params.get(name).map(|it| &it.ty)) {
        return Some(ty.clone());
    }
    let returned = |returns: &Option<Declared>, args: &Arguments| {
        let ty = returns.as_ref()?.ty.clone();
        Some(if args.each.is_some() { list_of(ty) } else { ty })
    };
    match &flow.states.iter().find(|it| it.action.stores() == Some(name))?.action {
        Action::Set { ty, .. } => Some(ty.clone()),
        Action::Call(call) => returned(&workflow.tools.get(&call.tool)?.returns, &call.args),
        Action::Run(run) => returned(&workflow.flows.get(&run.flow)?.returns, &run.args),
        Action::Compose(compose) => Some(compose.product.ty()),
        Action::Wait(wait) => Some(workflow.signals.get(&wait.signal.as_ref()?.name)?.payload.as_ref()?.ty.clone()),
        _ => None,
    }
}

pub(crate) fn in_flow(workflow: &Workflow, flow: &Flow, frame: Frame, name: &Name) -> Named {
    global(workflow, name).unwrap_or_else(|| {
        let ty = local_type(workflow, flow, name);
        let is_computed = flow.states.iter().any(|it| it.action.stores() == Some(name));
        let answer = flow.slots.get(name).filter(|_| !is_computed).map(|slot| nouns::of_answer(name, slot));
        (Term::Var(Var::Local(frame, name.clone()), answer.unwrap_or_else(|| nouns::of_value(name, ty.as_ref()))), ty)
    })
}
