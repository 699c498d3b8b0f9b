//! The shape of a request's body.

use crate::diagnostic::{Problem, Report};
use crate::syntax::Text;
use crate::{Body, Json, Request, Tool};

fn texts(shape: &Json) -> Vec<&Json> {
    match shape {
        Json::Array(all) => all.iter().flat_map(texts).collect(),
        Json::Object(all) => all.values().flat_map(texts).collect(),
        Json::String(_) => vec![shape],
        _ => vec![],
    }
}

pub(super) fn shape(text: &Text, tool: &Tool, request: &Request, report: &mut Report) -> Option<Json> {
    let not_json = |error| {
        Problem::new(text.span, format!("the body is not JSON: {error}"))
            .help(r##"write it like r#"{"refund": {"amount": "{amount}"}}"#"##)
    };
    let shape = report.take(crate::read_json(&text.value).map_err(not_json))?;
    if !request.method.has_body() {
        report.error(text.span, format!("a `{:?}` has no body", request.method));
    }
    let mut placed = Vec::new();
    for part in texts(&shape) {
        let written = part.as_str().unwrap_or_default();
        if written.contains("${") {
            report.error(text.span, "a body takes no variables");
        } else if let Some(name) = Body::argument(part) {
            if !tool.params.contains_key(name) {
                report.add(Problem::unknown(text.span, "argument", name, tool.params.keys()));
            }
            placed.push(name);
        } else if let Some(name) = tool.params.keys().find(|name| written.contains(&format!("{{{name}}}"))) {
            report.error(text.span, format!("`{{{name}}}` has to be a whole string of the body"));
        }
    }
    for name in tool.params.keys().filter(|name| !request.places(name) && !placed.contains(&&***name)) {
        report.error(text.span, format!("`{name}` is in neither the URL nor the body"));
    }
    Some(shape)
}
