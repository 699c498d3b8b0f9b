//! The API's tokens, from the environment. No message here quotes one.

use std::path::Path;

use wf_server::{Approver, Tokens};

use crate::Stop;
use crate::control::{admin_token, token_from};

const APPROVERS: &str = "WF_APPROVERS";

pub(super) struct Given {
    admin: Option<String>,
    client: Option<String>,
    backend: Option<String>,
    approvers: Vec<Approver>,
}

/// `NAME:ROLE+ROLE:TOKEN`.
fn approver(entry: &str) -> Option<Approver> {
    let mut parts = entry.splitn(3, ':').map(str::trim).map(|part| Some(part).filter(|it| !it.is_empty()));
    let (name, roles, token) = (parts.next()??, parts.next()??, parts.next()??);
    let roles = roles.split('+').map(|role| role.trim().to_owned()).collect();
    Some(Approver { name: name.to_owned(), roles, token: token.to_owned() })
}

fn approvers() -> Result<Vec<Approver>, Stop> {
    let (listed, mut approvers) = (token_from(APPROVERS)?.unwrap_or_default(), Vec::<Approver>::new());
    for (number, entry) in (1..).zip(listed.split([',', '\n']).filter(|it| !it.trim().is_empty())) {
        let wrong = |cause| Stop::Failed(format!("entry {number} of {APPROVERS} {cause}"));
        let approver =
            approver(entry).ok_or_else(|| wrong("is not NAME:ROLE:TOKEN, as in dee:supervisor+handoff:TOKEN"))?;
        if ["admin", "local"].contains(&&*approver.name) {
            return Err(wrong("has a name that the journal uses for admins"));
        }
        approvers.push(approver);
    }
    Ok(approvers)
}

impl Given {
    pub(super) fn from_environment() -> Result<Self, Stop> {
        let (admin, client) = (token_from("WF_ADMIN_TOKEN")?, token_from("WF_CLIENT_TOKEN")?);
        let given = Self { admin, client, backend: token_from("WF_BACKEND_TOKEN")?, approvers: approvers()? };
        given.check_distinct().map(|()| given)
    }

    pub(super) fn has_client(&self) -> bool {
        self.client.is_some()
    }

    fn check_distinct(&self) -> Result<(), Stop> {
        let named =
            [("the admin token", &self.admin), ("WF_CLIENT_TOKEN", &self.client), ("WF_BACKEND_TOKEN", &self.backend)];
        let named = named.into_iter().filter_map(|(name, token)| Some((name.to_owned(), token.as_ref()?)));
        let all: Vec<_> =
            named.chain(self.approvers.iter().map(|it| (format!("the token of `{}`", it.name), &it.token))).collect();
        for (index, (name, token)) in all.iter().enumerate() {
            if let Some((other, _)) = all[..index].iter().find(|it| it.1 == *token) {
                return Err(Stop::Failed(format!(
                    "{name} is the same as {other}, so one holder would have the other's rights"
                )));
            }
        }
        Ok(())
    }

    /// With the data folder's admin token, if none was given.
    pub(super) fn complete(mut self, data: &Path) -> Result<Tokens, Stop> {
        let admin = self.admin.clone().map_or_else(|| admin_token(data), Ok)?;
        self.admin = Some(admin.clone());
        self.check_distinct()?;
        Ok(Tokens { admin, client: self.client, backend: self.backend, approvers: self.approvers })
    }
}
