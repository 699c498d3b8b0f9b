//! Tokens as the environment or a file lists them. No message here quotes one.

use std::collections::BTreeMap;

use wf_server::{Approver, Tokens};

use crate::Stop;
use crate::control::token_from;

pub(super) const ADMIN: &str = "WF_ADMIN_TOKEN";
pub(super) const CLIENT: &str = "WF_CLIENT_TOKEN";
const BACKEND: &str = "WF_BACKEND_TOKEN";
const APPROVERS: &str = "WF_APPROVERS";
const VARIABLES: [&str; 4] = [ADMIN, CLIENT, BACKEND, APPROVERS];

/// The values of each variable that is named.
pub(super) type Listed = BTreeMap<&'static str, Vec<String>>;

pub(super) fn in_environment() -> Result<Listed, Stop> {
    let mut listed = Listed::new();
    for variable in VARIABLES {
        listed.extend(token_from(variable)?.map(|value| (variable, vec![value])));
    }
    Ok(listed)
}

fn unquoted(value: &str) -> &str {
    ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(value)
}

/// Lines of `VARIABLE=VALUE`, in which a variable may come several times.
pub(super) fn in_file(text: &str) -> Result<Listed, String> {
    let mut listed = Listed::new();
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let (name, value) = line.split_once('=').unwrap_or_default();
        let Some(variable) = VARIABLES.into_iter().find(|it| *it == name.trim()) else {
            return Err(format!("line {number} is not NAME=VALUE, with one of the names {}", VARIABLES.join(", ")));
        };
        let value = unquoted(value.trim()).to_owned();
        // A comment after a token would silently become a part of it.
        let is_word = |it: &str| it.trim().chars().all(|c| c.is_ascii_graphic());
        if value.trim().is_empty() || !value.split(',').all(is_word) {
            return Err(format!("the value in line {number} is empty, has a space in it, or is not ASCII"));
        }
        let values = listed.entry(variable).or_default();
        if !values.contains(&value) {
            values.push(value);
        }
    }
    // As when a shell has emptied it, and what it is to hold has not arrived yet.
    if listed.is_empty() { Err("it lists no token".into()) } else { Ok(listed) }
}

/// `NAME:ROLE+ROLE:TOKEN`.
fn approver(entry: &str) -> Option<Approver> {
    let mut parts = entry.splitn(3, ':').map(str::trim).map(|part| Some(part).filter(|it| !it.is_empty()));
    let (name, roles, token) = (parts.next()??, parts.next()??, parts.next()??);
    let roles = roles.split('+').map(|role| role.trim().to_owned()).collect();
    Some(Approver { name: name.to_owned(), roles, token: token.to_owned() })
}

fn approvers(values: &[String]) -> Result<Vec<Approver>, String> {
    let entries = values.iter().flat_map(|it| it.split([',', '\n'])).filter(|it| !it.trim().is_empty());
    let mut approvers = Vec::new();
    for (number, entry) in (1..).zip(entries) {
        let wrong = |cause| format!("entry {number} of {APPROVERS} {cause}");
        let approver =
            approver(entry).ok_or_else(|| wrong("is not NAME:ROLE:TOKEN, as in dee:supervisor+handoff:TOKEN"))?;
        if ["admin", "local"].contains(&&*approver.name) {
            return Err(wrong("has a name that the journal uses for admins"));
        }
        approvers.push(approver);
    }
    Ok(approvers)
}

fn check_distinct(tokens: &Tokens) -> Result<(), String> {
    let named = [("the admin token", &tokens.admin), (CLIENT, &tokens.client), (BACKEND, &tokens.backend)];
    let named = named.into_iter().flat_map(|(name, tokens)| tokens.iter().map(move |token| (name.to_owned(), token)));
    let all: Vec<_> =
        named.chain(tokens.approvers.iter().map(|it| (format!("the token of `{}`", it.name), &it.token))).collect();
    for (index, (name, token)) in all.iter().enumerate() {
        if let Some((other, _)) = all[..index].iter().find(|it| it.1 == *token) {
            return Err(format!("{name} is the same as {other}, so one holder would have the other's rights"));
        }
    }
    Ok(())
}

pub(super) fn tokens(listed: &Listed) -> Result<Tokens, String> {
    let values = |variable| listed.get(variable).cloned().unwrap_or_default();
    let approvers = approvers(&values(APPROVERS))?;
    let tokens = Tokens { admin: values(ADMIN), client: values(CLIENT), backend: values(BACKEND), approvers };
    check_distinct(&tokens).map(|()| tokens)
}
