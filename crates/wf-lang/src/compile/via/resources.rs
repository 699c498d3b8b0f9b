//! What tools are declared on: databases, MCP servers, folders and memories.

use indexmap::IndexMap;
use rust_decimal::Decimal;

use super::super::files::Files;
use super::super::named;
use super::super::types::Types;
use super::{gaps, http};
use crate::diagnostic::{Problem, Report};
use crate::syntax::{self, Digits, File};
use crate::{Database, Decay, Folder, Memory, Name, Server, Transport};

const DEFAULT_AT_ONCE: u32 = 4;
const MAX_AT_ONCE: u32 = 64;

/// One that did not parse has only its name here.
pub(in crate::compile) struct Resources {
    pub databases: IndexMap<Name, Database>,
    pub servers: IndexMap<Name, Option<Server>>,
    pub folders: IndexMap<Name, Folder>,
    pub memories: IndexMap<Name, Option<Memory>>,
}

impl Resources {
    pub(in crate::compile) fn new(file: &mut File, types: &Types, files: &mut Files<'_>, report: &mut Report) -> Self {
        let (databases, servers, folders, memories) = Default::default();
        let mut all = Self { databases, servers, folders, memories };
        for (name, (_, declared)) in named(std::mem::take(&mut file.databases), "database", report) {
            let (setup, path) = declared.map_or((None, None), |syntax::Database::Sqlite { setup, path }| (setup, path));
            let setup = setup.and_then(|setup| files.text(&setup, report)).map(|sql| sql.to_string());
            all.databases.insert(name, Database { setup, path: path.map(|it| it.value) });
        }
        for (name, (key, declared)) in named(std::mem::take(&mut file.servers), "server", report) {
            all.servers.insert(name, declared.map(|it| server(it, key.span, report)));
        }
        for (name, (_, declared)) in named(std::mem::take(&mut file.folders), "folder", report) {
            let path = declared.and_then(|it| it.path);
            if let Some(path) = path.as_ref().filter(|it| it.starts_with('~')) {
                report.add(Problem::new(path.span, "no shell expands `~`").help("write ${HOME}"));
            }
            let path = path.map(|it| gaps::with_variables(&it, report));
            all.folders.insert(name, Folder { path });
        }
        for (name, (_, declared)) in named(std::mem::take(&mut file.memories), "memory", report) {
            all.memories.insert(name, declared.map(|it| memory(it, types, report)));
        }
        all
    }
}

fn server(declared: syntax::Server, place: syntax::Span, report: &mut Report) -> Server {
    let (transport, at_once) = match declared {
        syntax::Server::Stdio { run, env, at_once } => {
            (Transport::Stdio(gaps::program(&run, env, place, report)), at_once)
        }
        syntax::Server::Http { url, headers, at_once } => {
            let url = report.take(http::url(&url, false)).unwrap_or_default();
            (Transport::Http { url, headers: http::headers(headers, report) }, at_once)
        }
    };
    let at_once = at_once.unwrap_or(DEFAULT_AT_ONCE);
    if !(1..=MAX_AT_ONCE).contains(&at_once) {
        report.error(place, format!("`at_once` must be from 1 to {MAX_AT_ONCE}"));
    }
    Server { transport, at_once }
}

fn memory(syntax::Memory { holds: text, decay }: syntax::Memory, types: &Types, report: &mut Report) -> Memory {
    let (holds, usual) = (types.declared(Some(&text), &[], report), Decay::default());
    if holds.ty.is_optional() {
        report.add(Problem::new(text.span, "a memory cannot hold `none`").help("leave out the `?`"));
    }
    let mut rate = |Digits(text)| {
        let rate = Decimal::from_str_exact(&text).ok().filter(|it| (Decimal::ZERO..=Decimal::ONE).contains(it));
        report.take(rate.ok_or_else(|| Problem::new(text.span, "a day's loss of trust is from 0 to 1")))
    };
    let decay = Decay {
        since_creation: decay.since_creation.and_then(&mut rate).unwrap_or(usual.since_creation),
        since_validation: decay.since_validation.and_then(&mut rate).unwrap_or(usual.since_validation),
    };
    Memory { holds, decay }
}
