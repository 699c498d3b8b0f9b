//! A document's server and its way to sign in, as a service.

use std::collections::BTreeSet;

use wf_lang::Json;

use super::document::{Document, elements, entries};
use super::names::one_line;
use super::operation::Operation;

/// A document's text, which must not name a variable of the worker.
fn literal(text: &str) -> String {
    text.replace("${", "$${")
}

fn default_url(document: &Document) -> Option<String> {
    let server = &document.0["servers"][0];
    let filled = entries(&server["variables"]).fold(server["url"].as_str()?.to_owned(), |url, (name, it)| {
        url.replace(&format!("{{{name}}}"), it["default"].as_str().unwrap_or("{}"))
    });
    let is_whole = filled.starts_with("https://") || filled.starts_with("http://");
    (is_whole && !filled.contains(['{', '}', '?', '#'])).then_some(filled)
}

fn auth(scheme: &Json, scopes: &[&str], prefix: &str) -> Option<String> {
    let variable = |name: &str| format!("\"${{{prefix}_{name}}}\"");
    let [kind, location] = ["type", "in"].map(|it| scheme[it].as_str().unwrap_or_default());
    match (kind, &*scheme["scheme"].as_str().unwrap_or_default().to_lowercase()) {
        ("http", "bearer") => Some(format!("Bearer(token: {})", variable("TOKEN"))),
        ("http", "basic") => Some(format!("Basic(user: {}, password: {})", variable("USER"), variable("PASSWORD"))),
        ("apiKey", _) if location == "header" || location == "query" => {
            Some(format!("ApiKey({location}: {:?}, value: {})", scheme["name"].as_str()?, variable("KEY")))
        }
        ("oauth2", _) => {
            let url = scheme["flows"]["clientCredentials"]["tokenUrl"].as_str()?;
            let url = if url.contains("://") { format!("{:?}", literal(url)) } else { variable("TOKEN_URL") };
            let (id, secret) = (variable("CLIENT_ID"), variable("CLIENT_SECRET"));
            Some(format!("OAuth2(token_url: {url}, client_id: {id}, client_secret: {secret}, scopes: {scopes:?})"))
        }
        _ => None,
    }
}

pub(super) struct Service {
    pub(super) name: String,
    /// The document's name for the way in which it signs in.
    pub(super) scheme: Option<String>,
    /// Its part of `services`.
    pub(super) lines: String,
}

pub(super) fn of<'a>(name: String, document: &'a Document, operations: &[&Operation<'a>]) -> Service {
    let prefix = name.to_uppercase();
    let default = default_url(document).map(|url| format!(":-{url}")).unwrap_or_default();
    let mut fields = vec![format!("url: {:?},", format!("${{{prefix}_URL{default}}}"))];
    let required: Vec<_> = operations.iter().flat_map(|it| it.security(document)).collect();
    let usable = required.iter().find_map(|(scheme, _)| {
        let declared = document.resolve(&document.0["components"]["securitySchemes"][scheme]).ok()?;
        let scopes = required.iter().filter(|it| it.0 == *scheme).flat_map(|it| elements(it.1));
        let scopes: BTreeSet<_> = scopes.filter_map(Json::as_str).collect();
        Some(((*scheme).clone(), auth(declared, &Vec::from_iter(scopes), &prefix)?))
    });
    match (&usable, required.first()) {
        (Some((_, auth)), _) => fields.push(format!("auth: {auth},")),
        (None, Some((scheme, _))) => {
            fields
                .push(format!("// wf cannot sign in by `{}`. Get a token, and give it to `Bearer`.", one_line(scheme)));
        }
        (None, None) => {}
    }
    let fields: String = fields.iter().map(|it| format!("            {it}\n")).collect();
    let lines = format!("        {name:?}: Service(\n{fields}        ),\n");
    Service { name, scheme: usable.map(|it| it.0), lines }
}
