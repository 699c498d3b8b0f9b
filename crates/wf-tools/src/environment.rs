//! What a workflow takes from the worker's environment.

use std::env::{self, VarError};

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use wf_lang::{Gapped, Piece, Program, Service, Transport, Via, Workflow};

/// `argument` gives the text for an argument's gap. An empty variable counts as unset.
pub(crate) fn fill(text: &Gapped, mut argument: impl FnMut(&str) -> String) -> Result<String, String> {
    let piece = |piece: &Piece| match piece {
        Piece::Text(text) => Ok(text.clone()),
        Piece::Argument(name) => Ok(argument(name)),
        Piece::Variable { name, default } => match env::var(name) {
            Ok(value) if !value.is_empty() => Ok(value),
            Err(VarError::NotUnicode(_)) => Err(format!("the variable {name} is not UTF-8")),
            _ => default.clone().ok_or_else(|| format!("the variable {name} is not set")),
        },
    };
    text.0.iter().map(piece).collect()
}

pub(crate) fn expand(text: &Gapped) -> Result<String, String> {
    fill(text, |_| String::new())
}

pub(crate) fn headers(declared: &[(String, Gapped)]) -> Result<HeaderMap, String> {
    let header = |(name, text): &(String, Gapped)| {
        let unfit = || format!("the header {name} has a line break or another control character");
        let mut value = HeaderValue::from_bytes(expand(text)?.trim().as_bytes()).map_err(|_| unfit())?;
        value.set_sensitive(true);
        Ok((HeaderName::try_from(name).map_err(|_| unfit())?, value))
    };
    declared.iter().map(header).collect()
}

/// Tools quote what they were sent in their errors, and those go into the journal.
pub(crate) fn without_secrets(text: &str, via: Option<&Via>, workflow: &Workflow) -> String {
    fn values(pairs: &[(String, Gapped)]) -> impl Iterator<Item = &Gapped> {
        pairs.iter().map(|it| &it.1)
    }
    fn of_program(program: &Program) -> Vec<&Gapped> {
        program.run.iter().chain(values(&program.env)).collect()
    }
    fn of_service(service: Option<&Service>) -> Vec<&Gapped> {
        service.map(Service::texts).unwrap_or_default()
    }
    let texts = match via {
        Some(Via::Http(request)) => {
            let own = values(&request.headers).chain(&request.query).chain([&request.path]);
            own.chain(of_service(request.service.as_deref())).collect()
        }
        Some(Via::Command(program)) => of_program(program),
        Some(Via::Mcp(tool)) => match workflow.servers.get(&tool.server).map(|it| &it.transport) {
            Some(Transport::Stdio(program)) => of_program(program),
            Some(Transport::Http { url, headers, service }) => {
                values(headers).chain([url]).chain(of_service(service.as_deref())).collect()
            }
            None => vec![],
        },
        _ => vec![],
    };
    texts.into_iter().flat_map(|it| &it.0).fold(text.to_owned(), |text, piece| match piece {
        Piece::Variable { name, .. } if let Ok(value) = env::var(name) => {
            crate::redact::replace(&text, value.trim(), &format!("${{{name}}}"))
        }
        _ => text,
    })
}
