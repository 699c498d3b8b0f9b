//! URLs and headers. An argument can stand in a path or a query, and never in a host.

use super::super::entries;
use super::gaps;
use crate::diagnostic::{Problem, Report};
use crate::syntax::{Table, Text};
use crate::{Gapped, Method, Piece, Request, Tool, Type};

/// wf sets these itself.
const OWN_HEADERS: [&str; 5] = ["host", "content-length", "transfer-encoding", "connection", "idempotency-key"];
const SECRET_HEADERS: [&str; 5] = ["authorization", "proxy-authorization", "cookie", "x-api-key", "api-key"];

pub(super) fn url(text: &Text, has_arguments: bool) -> Result<Gapped, Problem> {
    let url = gaps::parse(text, has_arguments)?;
    let literal = |piece: &Piece| if let Piece::Text(text) = piece { text.clone() } else { "_".into() };
    let start: String = url.0.iter().take_while(|it| !matches!(it, Piece::Argument(_))).map(literal).collect();
    let rest = start.strip_prefix("http://").or(start.strip_prefix("https://"));
    let Some(rest) = rest.or(text.starts_with("${").then_some(&start)) else {
        return Err(Problem::new(text.span, "a tool's URL starts with http:// or https://"));
    };
    let host_ends = rest.find(['/', '?']).filter(|end| *end > 0 && !rest[..*end].ends_with(':'));
    if url.arguments().next().is_some() && host_ends.is_none() {
        let problem = Problem::new(text.span, "an argument cannot be part of the host");
        return Err(problem.help("put it in the path or the query, after a `/` or a `?`"));
    } else if text.contains('#') {
        return Err(Problem::new(text.span, "nothing after a `#` is sent").help("write it as %23"));
    }
    Ok(url)
}

pub(super) fn headers(table: Table<Text>, report: &mut Report) -> Vec<(String, Gapped)> {
    let mut headers = Vec::new();
    for (name, text) in entries(table, "header", report).into_values() {
        let (lower, Some(text)) = (name.to_lowercase(), text) else { continue };
        let Some(value) = report.take(gaps::parse(&text, false)) else { continue };
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) {
            report.error(name.span, "this is not a header's name");
        } else if OWN_HEADERS.contains(&&*lower) {
            report.error(name.span, "wf sets this header itself");
        } else if SECRET_HEADERS.contains(&&*lower) && value.0.iter().all(|it| matches!(it, Piece::Text(_))) {
            let problem = Problem::new(text.span, "a secret here would be stored in the journal with the workflow");
            report.add(problem.help("take it from the environment, as in \"Bearer ${SHOP_TOKEN}\""));
        }
        headers.push((name.value, value));
    }
    headers
}

/// The part before the query, and each pair of the query.
fn split(url: Gapped) -> (Gapped, Vec<Gapped>) {
    let (mut parts, mut part) = (Vec::new(), Vec::new());
    for piece in url.0 {
        let Piece::Text(text) = &piece else {
            part.push(piece);
            continue;
        };
        let mut rest = text.as_str();
        while let Some((before, after)) = rest.split_once(if parts.is_empty() { '?' } else { '&' }) {
            part.push(Piece::Text(before.into()));
            parts.push(Gapped(std::mem::take(&mut part)));
            rest = after;
        }
        part.push(Piece::Text(rest.into()));
    }
    parts.push(Gapped(part));
    (parts.remove(0), parts)
}

fn is_single(ty: &Type) -> bool {
    !matches!(ty, Type::Record(_) | Type::List(_) | Type::Map(_) | Type::Optional(_))
}

pub(super) fn request(
    tool: &Tool,
    (method, text): (Method, &Text),
    table: Table<Text>,
    none_on: Vec<u16>,
    report: &mut Report,
) -> Option<Request> {
    let headers = headers(table, report);
    gaps::forbid_arguments(headers.iter().map(|it| &it.1), tool, report);
    let (path, query) = split(report.take(url(text, true))?);
    let request = Request { method, path, query, headers, none_on };
    for name in request.query.iter().chain([&request.path]).flat_map(Gapped::arguments) {
        if !tool.params.contains_key(name) {
            report.add(Problem::unknown(text.span, "argument", name, tool.params.keys()));
        }
    }
    for (name, param) in &tool.params {
        let element = if let Type::List(element) = param.ty.required() { element } else { param.ty.required() };
        if request.path.arguments().any(|it| it == name) && !is_single(&param.ty) {
            report
                .error(text.span, format!("`{name}` is {}, and a path takes one value that is always there", param.ty));
        } else if (request.places(name) || !method.has_body()) && !is_single(element) {
            report.error(text.span, format!("`{name}` is {}, and a query takes a value or a list of them", param.ty));
        }
    }
    match (method, &tool.write) {
        (Method::Get, Some(_)) => report.error(tool.span, "a `Write` cannot use `Get`"),
        (Method::Put | Method::Patch | Method::Delete, None) => {
            report.add(Problem::new(tool.span, format!("`{method:?}` changes something")).help("make it a `Write`"));
        }
        _ => {}
    }
    let may_be_none = tool.returns.as_ref().is_none_or(|it| it.ty.is_optional() || it.ty == Type::Unknown);
    if !request.none_on.iter().all(|status| may_be_none && (400..500).contains(status)) {
        report.error(tool.span, "`none_on` lists statuses from 400 to 499, for a tool whose result is optional");
    }
    Some(request)
}
