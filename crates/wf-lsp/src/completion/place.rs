//! What a string is for, by the field that it stands under. The compiler cannot tell while the text does not parse.

use wf_lang::index::Kind;

use crate::context::{Context, Frame, unquoted};

#[derive(Clone, Copy)]
pub(super) enum Place<'a> {
    /// One that is declared with this owner.
    Name(Kind, &'a str),
    /// What a state can fill.
    Filled,
    /// A tool, or `flow.state`.
    Target,
    Expression,
    Template,
}

pub(super) fn of<'a>(context: &Context<'a>) -> Option<Place<'a>> {
    let name = |kind| Some(Place::Name(kind, ""));
    let (frame, field) = context.field()?;
    let innermost = context.frames.iter().rev().find(|it| it.bracket == "(")?;
    let (section, is_key) = (context.section(), context.is_key());
    let is_in_flow = !context.flow().is_empty();
    match (innermost.kind, field) {
        ("Go", _) | ("Confirm" | "Approve", "call") => Some(Place::Name(Kind::State, context.flow())),
        ("Reachable" | "Never", _) => Some(Place::Target),
        ("Alias" | "Range", _) | ("Record", "types" | "fields") if !is_key => name(Kind::Type),
        (_, "session") if !is_key => name(Kind::Type),
        (_, "texts") if !is_key => Some(Place::Template),
        _ if std::ptr::eq(frame, context.frames.first()?) => None,
        (_, "args" | "pass" | "hidden") if is_in_flow && (is_key || field != "args") => arguments(frame),
        (_, "args") if is_in_flow => Some(Place::Expression),
        (_, "changed" | "called") if is_key && is_in_flow => name(Kind::Slot),
        (_, "answers") if is_key => name(Kind::Flow),
        (_, "rates") if is_key => name(Kind::Tool),
        (_, "requires") if is_key => Some(Place::Expression),
        _ if is_key => None,
        ("Extract", "slots") | (_, "slot" | "clear" | "any") => name(Kind::Slot),
        ("Set", "name") | (_, "into") => Some(Place::Filled),
        ("Mcp", "tool") => None,
        (_, "tool" | "tools" | "call" | "calls" | "affects") => name(Kind::Tool),
        (_, "flow" | "requires") => name(Kind::Flow),
        (_, "holds" | "given") if section == "rules" => Some(Place::Expression),
        (_, "args" | "params" | "slots" | "returns" | "type" | "payload" | "holds" | "by") => name(Kind::Type),
        (_, "sets") => name(Kind::Session),
        (_, "signal") => name(Kind::Signal),
        (_, "agent") => name(Kind::Agent),
        (_, "shows") => name(Kind::View),
        (_, "db") => name(Kind::Database),
        (_, "service") => name(Kind::Service),
        (_, "server") => name(Kind::Server),
        (_, "folder") => name(Kind::Folder),
        (_, "memory") => name(Kind::Memory),
        (_, "catalogue") => name(Kind::Catalogue),
        (_, "say" | "again" | "why" | "label" | "summary" | "template" | "did" | "confirm" | "done" | "answers") => {
            Some(Place::Template)
        }
        _ if !is_in_flow && !matches!(section, "types" | "define") => None,
        (
            _,
            "that" | "to" | "from" | "where" | "until" | "result" | "show" | "each" | "of" | "key" | "like"
            | "unlisted" | "known_by" | "base" | "or_from" | "earlier" | "when" | "is" | "amounts" | "facts"
            | "context" | "cases",
        ) => Some(Place::Expression),
        _ => None,
    }
}

fn arguments<'a>(state: &Frame<'a>) -> Option<Place<'a>> {
    let callee = |field, kind| Some(Place::Name(kind, unquoted(state.literal(field)?)?));
    callee("tool", Kind::Parameter).or_else(|| callee("flow", Kind::Value))
}
