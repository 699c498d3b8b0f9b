//! What tools are declared on: databases, services, MCP servers, folders and memories.

use std::sync::Arc;

use indexmap::IndexMap;
use rust_decimal::Decimal;

use super::super::files::Files;
use super::super::named;
use super::super::types::Types;
use super::{find, gaps, http, service};
use crate::diagnostic::{Problem, Report};
use crate::syntax::{self, Digits, File};
use crate::{Database, Decay, Folder, Memory, Name, Server, Service, Transport};

const DEFAULT_AT_ONCE: u32 = 4;
const MAX_AT_ONCE: u32 = 64;

type Services = IndexMap<Name, Option<Arc<Service>>>;

/// One that did not parse has only its name here.
pub(in crate::compile) struct Resources {
    pub databases: IndexMap<Name, Database>,
    pub services: Services,
    pub servers: IndexMap<Name, Option<Server>>,
    pub folders: IndexMap<Name, Folder>,
    pub memories: IndexMap<Name, Option<Memory>>,
}

impl Resources {
    pub(in crate::compile) fn new(file: &mut File, types: &Types, files: &mut Files<'_>, report: &mut Report) -> Self {
        let (databases, services, servers, folders, memories) = Default::default();
        let mut all = Self { databases, services, servers, folders, memories };
        for (name, (_, declared)) in named(std::mem::take(&mut file.databases), "database", report) {
            all.databases.insert(name, database(declared, files, report));
        }
        for (name, (_, declared)) in named(std::mem::take(&mut file.services), "service", report) {
            all.services.insert(name.clone(), declared.map(|it| service::compile(name, it, report).into()));
        }
        for (name, (key, declared)) in named(std::mem::take(&mut file.servers), "server", report) {
            all.servers.insert(name, declared.map(|it| server(it, key.span, &all.services, report)));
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

fn database(declared: Option<syntax::Database>, files: &mut Files<'_>, report: &mut Report) -> Database {
    match declared {
        Some(syntax::Database::Sqlite { setup, path }) => Database::Sqlite {
            setup: setup.and_then(|setup| files.text(&setup, report)).map(|sql| sql.to_string()),
            path: path.map(|it| it.value),
        },
        Some(syntax::Database::Postgres { url }) => Database::Postgres { url: service::secret(&url, report) },
        None => Database::Sqlite { setup: None, path: None },
    }
}

fn server(declared: syntax::Server, place: syntax::Span, services: &Services, report: &mut Report) -> Server {
    let (transport, at_once) = match declared {
        syntax::Server::Stdio { run, env, at_once } => {
            (Transport::Stdio(gaps::program(&run, env, place, report)), at_once)
        }
        syntax::Server::Http { url, headers, service, at_once } => {
            let url = if service.is_some() { http::relative_url(&url, false) } else { http::url(&url, false) };
            let service = service.and_then(|name| find(services, "service", &name, report)?.1.clone());
            let (url, headers) = (report.take(url).unwrap_or_default(), http::headers(headers, report));
            (Transport::Http { url, headers, service }, at_once)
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
