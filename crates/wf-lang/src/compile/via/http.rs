//! URLs and headers. An argument can stand in a path or a query, and never in a host.

use std::sync::Arc;

use super::super::entries;
use super::{body, gaps};
use crate::diagnostic::{Problem, Report};
use crate::syntax::{Table, Text};
use crate::{Body, FormStyle, Gapped, Method, Pages, Piece, Request, Service, Tool, Type};

/// wf sets these itself.
const OWN_HEADERS: [&str; 5] = ["host", "content-length", "transfer-encoding", "connection", "idempotency-key"];
const SECRET_HEADERS: [&str; 5] = ["authorization", "proxy-authorization", "cookie", "x-api-key", "api-key"];

pub(super) fn url(text: &Text, has_arguments: bool) -> Result<Gapped, Problem> {
    let url = gaps::parse(text, has_arguments)?;
    let literal = |piece: &Piece| if let Piece::Text(text) = piece { text.clone() } else { "_".into() };
    let start: String = url.0.iter().take_while(|it| !matches!(it, Piece::Argument(_))).map(literal).collect();
    let rest = start.strip_prefix("http://").or(start.strip_prefix("https://"));
    let Some(rest) = rest.or(text.starts_with("${").then_some(&start)) else {
        let problem = Problem::new(text.span, "a tool's URL starts with http:// or https://");
        return Err(if text.starts_with('/') {
            problem.help("or name the `service` that it is under")
        } else {
            problem
        });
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

/// A URL that is put after a service's.
pub(super) fn relative_url(text: &Text, has_arguments: bool) -> Result<Gapped, Problem> {
    if !text.is_empty() && !text.starts_with(['/', '?']) {
        return Err(Problem::new(text.span, "with a `service`, a URL starts with `/`"));
    } else if text.contains('#') {
        return Err(Problem::new(text.span, "nothing after a `#` is sent").help("write it as %23"));
    }
    gaps::parse(text, has_arguments)
}

pub(super) fn check_header_name(name: &Text, report: &mut Report) {
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) {
        report.error(name.span, "this is not a header's name");
    } else if OWN_HEADERS.contains(&&*name.to_lowercase()) {
        report.error(name.span, "wf sets this header itself");
    }
}

pub(super) fn headers(table: Table<Text>, report: &mut Report) -> Vec<(String, Gapped)> {
    let mut headers = Vec::new();
    for (name, text) in entries(table, "header", report).into_values() {
        let (lower, Some(text)) = (name.to_lowercase(), text) else { continue };
        let Some(value) = report.take(gaps::parse(&text, false)) else { continue };
        check_header_name(&name, report);
        if SECRET_HEADERS.contains(&&*lower) && !value.has_variable() {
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

/// The fields of `Http`.
pub(super) struct Written {
    pub(super) url: Text,
    pub(super) method: Method,
    pub(super) headers: Table<Text>,
    pub(super) none_on: Vec<u16>,
    pub(super) service: Option<Arc<Service>>,
    pub(super) body: Option<Text>,
    pub(super) form: Option<FormStyle>,
    pub(super) omit_none: bool,
    pub(super) result: Option<Text>,
    pub(super) pages: Option<Pages>,
}

fn is_place(text: &str) -> bool {
    !text.contains(['[', ']']) && !text.starts_with('/') && text.split('.').all(|step| !step.is_empty() && step != "$")
}

fn declares_a_form((name, value): &(String, Gapped)) -> bool {
    let is_form = |text: &str| text.trim().to_lowercase().starts_with("application/x-www-form-urlencoded");
    name.eq_ignore_ascii_case("content-type") && matches!(value.0.first(), Some(Piece::Text(text)) if is_form(text))
}

pub(super) fn request(tool: &Tool, written: Written, report: &mut Report) -> Option<Request> {
    let Written { url: text, method, none_on, service, result, pages, .. } = written;
    let headers = headers(written.headers, report);
    let all_headers = || headers.iter().chain(service.iter().flat_map(|it| &it.headers));
    gaps::forbid_arguments(all_headers().map(|it| &it.1), tool, report);
    let (path, query) =
        split(report.take(if service.is_some() { relative_url(&text, true) } else { url(&text, true) })?);
    let form = written.form.or(all_headers().any(declares_a_form).then_some(FormStyle::Brackets));
    let body = Body { shape: None, form, omits_none: written.omit_none };
    let result = result.map(|it| it.value);
    let paging = match &pages {
        Some(Pages::NextUrl { at }) => [Some(at), None],
        Some(Pages::Cursor { at, more, .. }) => [Some(at), more.as_ref()],
        _ => [None, None],
    };
    for place in paging.into_iter().flatten().chain(&result).filter(|it| !is_place(it)) {
        let problem = Problem::new(tool.span, format!("`{place}` is not a place in an answer"));
        report.add(problem.help("write fields and positions with dots between them, as in `data.orders.0`"));
    }
    let mut request = Request { method, path, query, headers, none_on, service, body, result, pages };
    request.body.shape = written.body.and_then(|text| body::shape(&text, tool, &request, report));
    let gives_a_list =
        tool.returns.as_ref().is_some_and(|it| matches!(it.ty.required(), Type::List(_) | Type::Unknown));
    if request.pages.is_some() && (tool.write.is_some() || !gives_a_list) {
        report.error(tool.span, "`pages` is for a `Read` that returns a list");
    }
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
