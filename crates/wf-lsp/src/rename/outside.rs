//! What a name means beyond the places that the compiler resolves: to a tool, to stored data, or to the engine.

use wf_lang::index::{Kind, Role, Symbol};
use wf_lang::{Type, Via, Workflow};
use wf_tools::words_of_own_job;

use crate::project::{Project, noun};

/// The field by which the engine tells records apart.
const ID: &str = "id";

/// Refuses a name that something outside the workflow's files has too, and where a change would go unnoticed.
pub(super) fn check_unshared(workflow: &Workflow, Symbol { kind, owner, name }: &Symbol) -> Result<(), String> {
    let reason = match kind {
        Kind::Parameter if is_sent_by_name(workflow, owner, name) => {
            format!("the tool `{owner}` is sent it by that name")
        }
        Kind::Field if **name == *ID => "wf tells records apart by it".into(),
        Kind::Field => match exchanged_with(workflow, owner) {
            Some(party) => format!("`{owner}` is exchanged with {party}, which knows the field by that name"),
            None => return Ok(()),
        },
        Kind::Variant => "tools, clients and stored sessions hold it as text".into(),
        Kind::Signal => "a backend sends it by that name".into(),
        Kind::Condition => "it is a rule's title, which is written only here".into(),
        Kind::Database | Kind::Folder | Kind::Memory | Kind::Catalogue | Kind::Schedule | Kind::Agent => {
            format!("what is stored for this {} is found by that name", noun(*kind))
        }
        _ => return Ok(()),
    };
    Err(format!("`{name}` is not renamed, because {reason}"))
}

/// False if the workflow says where the argument goes, in SQL, a URL or a body.
fn is_sent_by_name(workflow: &Workflow, tool: &str, argument: &str) -> bool {
    match workflow.tools.get(tool).and_then(|it| it.via.as_ref()) {
        Some(Via::Sql { .. }) => false,
        Some(Via::Http(request)) => request.body.shape.is_none() && !request.places(argument),
        _ => true,
    }
}

fn holds(ty: &Type, record: &str) -> bool {
    match ty {
        Type::List(inner) | Type::Map(inner) | Type::Optional(inner) => holds(inner, record),
        Type::Record(it) => {
            it.name.as_deref() == Some(record) || it.fields.values().any(|field| holds(&field.ty, record))
        }
        _ => false,
    }
}

fn exchanged_with(workflow: &Workflow, record: &str) -> Option<String> {
    let mut tools = workflow.tools.values();
    if let Some(tool) = tools.find(|tool| tool.params.values().chain(&tool.returns).any(|it| holds(&it.ty, record))) {
        return Some(format!("the tool `{}`", tool.name));
    }
    let mut signals = workflow.signals.iter();
    if let Some((name, _)) = signals.find(|(_, signal)| signal.payload.iter().any(|it| holds(&it.ty, record))) {
        return Some(format!("the sender of the signal `{name}`"));
    }
    let (name, _) = workflow.memories.iter().find(|(_, memory)| holds(&memory.holds.ty, record))?;
    Some(format!("the memory `{name}`"))
}

pub(super) fn check_new_name(project: &Project, workflow: &Workflow, symbol: &Symbol, new: &str) -> Result<(), String> {
    let is_value = |it: &Symbol| matches!(it.kind, Kind::Slot | Kind::Value | Kind::Session);
    let others = || project.index.mentions.iter().map(|it| &it.symbol).filter(|it| *it != symbol);
    let is_held = |name: &str| others().any(|it| is_value(it) && *it.name == *name);
    let is_marked =
        |name: &str| workflow.personal.sensitive.contains(name) || workflow.personal.customer.contains(name);
    let is_route = |it: &Symbol| matches!(it.kind, Kind::Flow | Kind::Answer);
    let old = &*symbol.name;
    if is_value(symbol) && (is_marked(new) || is_marked(old) && (is_held(old) || is_held(new))) {
        Err(format!("`sensitive` and `customer` go by name, and another value is called `{old}` or `{new}`"))
    } else if symbol.kind == Kind::Field && new == ID {
        Err(format!("wf would tell these records apart by a field called `{ID}`"))
    } else if is_route(symbol) && others().any(|it| is_route(it) && *it.name == *new) {
        Err(format!("a flow or an FAQ entry is called `{new}` already"))
    } else {
        Ok(())
    }
}

/// A tool's name can decide what an MCP server is asked for, and how an answer is read.
pub(super) fn check_same_calls(before: &Workflow, after: &Workflow) -> Result<(), String> {
    for (old, new) in before.tools.values().zip(after.tools.values()) {
        if !words_of_own_job(&old.name).eq(words_of_own_job(&new.name)) {
            return Err("the start of a tool's name decides whether an answer such as \"declined\" is an error".into());
        }
        if let (Some(Via::Mcp(old)), Some(Via::Mcp(new))) = (&old.via, &new.via)
            && old.name != new.name
        {
            return Err(format!(
                "the MCP server knows the tool by its name, so first add `tool: \"{}\"` to `Mcp`",
                old.name
            ));
        }
    }
    Ok(())
}

/// For a name that may be used outside the workflow's files.
pub(crate) fn left_to_do(project: &Project, symbol: &Symbol) -> Option<String> {
    let is_parameter = project.mentions_of(symbol).any(|it| matches!(it.role, Role::Declares(_)));
    let users = match symbol.kind {
        Kind::Tool | Kind::Parameter => "Test scripts and programs that supply tools",
        Kind::Flow | Kind::State | Kind::Slot | Kind::Session | Kind::Field | Kind::View | Kind::Answer => {
            "Test scripts, clients and stored sessions"
        }
        Kind::Value if is_parameter => "Test scripts and clients",
        _ => return None,
    };
    Some(format!("{users} may still have the old name, `{}`.", symbol.name))
}
