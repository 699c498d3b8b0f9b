//! Keeps a session from a process that would call other tools for it than the program that embeds wf does.

use wf_lang::Workflow;

use crate::deploy::Versions;
use crate::journal::Journal;
use crate::{Code, Error};

const HOST: &str = "host";

/// What a worker runs in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Host {
    Command,
    Program,
}

impl Host {
    fn name(self) -> &'static str {
        match self {
            Self::Command => "command",
            Self::Program => "program",
        }
    }
}

fn supplied_setting(workflow: &Workflow) -> String {
    format!("supplied/{}", workflow.name)
}

impl Journal {
    /// Any worker takes any session's deadline, and each kind has tools and listeners that the other lacks. So a shared
    /// journal belongs to the kind that first runs on it.
    pub(crate) async fn claim_journal(&self, host: Host) -> Result<(), Error> {
        let store = &self.store;
        let mut owner = store.setting(HOST).await?;
        if owner.is_none() {
            let _alone = self.alone().await?;
            owner = store.setting(HOST).await?;
            if owner.is_none() {
                store.put_setting(HOST, Some(host.name())).await?;
            }
        }
        if owner.is_none_or(|it| it == host.name()) {
            return Ok(());
        }
        let (theirs, ours) = match host {
            Host::Command => ("a program that embeds wf", "`wf run`"),
            Host::Program => ("`wf run`", "a program that embeds wf"),
        };
        let message = format!(
            "this database belongs to {theirs}, and {ours} would take over its sessions without its tools; \
             use another database, to which `wf export` and `wf import` can move the sessions"
        );
        Err(Error::new(Code::Unavailable, message))
    }
}

impl Versions {
    /// Notes which of a workflow's tools are this program's own.
    pub(crate) async fn note_supplied_tools(&self, workflow: &Workflow) -> Result<(), Error> {
        let names: Vec<&str> = workflow.tools.keys().map(|it| &**it).filter(|it| self.tools.supplies(it)).collect();
        self.journal.set(&supplied_setting(workflow), Some(&*names.join(" ")).filter(|it| !it.is_empty())).await
    }

    /// An error if this process would reach a tool by its `via`, or by a namesake, in place of the program's own.
    pub(crate) async fn check_supplied_tools(&self, workflow: &Workflow) -> Result<(), Error> {
        let supplied = self.journal.store.setting(&supplied_setting(workflow)).await?.unwrap_or_default();
        let is_another_programs = self.journal.sharing().is_some() && self.deployed(&workflow.name).is_none();
        let is_lacking = |name: &&str| match workflow.tools.get(*name) {
            Some(_) if self.tools.supplies(name) => is_another_programs,
            Some(tool) => !self.tools.is_moved(tool),
            None => false,
        };
        let Some(name) = supplied.split(' ').find(is_lacking) else { return Ok(()) };
        let message = format!(
            "the tool `{name}` of `{}` is supplied by a program that embeds wf; act on the session through that \
             program, or give --tools-at",
            workflow.name
        );
        Err(Error::new(Code::Unavailable, message))
    }
}
