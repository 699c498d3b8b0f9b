//! A tool's `via`.

mod body;
mod gaps;
mod http;
mod resources;
mod service;
mod signature;
mod sql;

use indexmap::IndexMap;

use super::files::Files;
use crate::diagnostic::{Problem, Report};
use crate::syntax::{Text, Via as Written};
use crate::{FileAct, McpTool, MemoryAct, Name, Tool, Via};
pub(super) use resources::Resources;

const DEFAULT_PAGE: u32 = 5;
const DEFAULT_RECALLED: u32 = 10;
const MAX_RECALLED: u32 = 50;

fn find<'a, T>(all: &'a IndexMap<Name, T>, kind: &str, name: &Text, report: &mut Report) -> Option<(Name, &'a T)> {
    let found = all.get_key_value(&**name).map(|(name, it)| (name.clone(), it));
    report.take(found.ok_or_else(|| Problem::unknown(name.span, kind, name, all.keys())))
}

pub(super) fn compile(
    via: Written,
    tool: &Tool,
    resources: &Resources,
    files: &mut Files<'_>,
    report: &mut Report,
) -> Option<Via> {
    let file = |folder, act, report: &mut Report| {
        signature::of_file(tool, act, report);
        Some(Via::File { folder: find(&resources.folders, "folder", &folder, report)?.0, act })
    };
    let memory = |memory, act, report: &mut Report| {
        let (memory, declared) = find(&resources.memories, "memory", &memory, report)?;
        signature::of_memory(tool, act, declared.as_ref()?, report);
        Some(Via::Memory { memory, act })
    };
    match via {
        Written::Sql { db, query, file } => {
            let sql = sql::text(tool, &db, query, file, files, report);
            Some(Via::Sql { database: find(&resources.databases, "database", &db, report)?.0, sql: sql? })
        }
        Written::Http { url, method, headers, none_on, service, body, form, omit_none, result, pages } => {
            let service = match service {
                Some(name) => Some(find(&resources.services, "service", &name, report)?.1.clone()?),
                None => None,
            };
            let written =
                http::Written { url, method, headers, none_on, service, body, form, omit_none, result, pages };
            http::request(tool, written, report).map(Via::Http)
        }
        Written::Command { run, env } => {
            let program = gaps::program(&run, env, tool.span, report);
            gaps::forbid_arguments(program.run.iter(), tool, report);
            Some(Via::Command(program))
        }
        Written::Mcp { server, tool: name, key, errors_refuse } => {
            let is_idempotent = tool.write.as_ref().is_some_and(|it| it.idempotent_for.is_some());
            if tool.write.is_none() && (key.is_some() || errors_refuse) {
                report.error(tool.span, "`key` and `errors_refuse` are for a `Write`");
            } else if let Some(key) = key.as_ref().filter(|it| tool.params.contains_key(&*it.value)) {
                report.add(Problem::new(key.span, "wf gives this argument").help("leave it out of `args`"));
            } else if is_idempotent && key.is_none() {
                let problem = Problem::new(tool.span, "the server is not told the key that it is to honour");
                report.add(problem.help("name the argument that takes it, as in `key: \"request_id\"`"));
            }
            let (name, key) = (name.map_or_else(|| tool.name.to_string(), |it| it.value), key.map(|it| it.value));
            let server = find(&resources.servers, "server", &server, report)?.0;
            Some(Via::Mcp(McpTool { server, name, key, errors_refuse }))
        }
        Written::ReadFile { folder } => file(folder, FileAct::Read, report),
        Written::WriteFile { folder } => file(folder, FileAct::Write, report),
        Written::ListFiles { folder } => file(folder, FileAct::List, report),
        Written::Remember { memory: name } => memory(name, MemoryAct::Remember, report),
        Written::Validate { memory: name } => memory(name, MemoryAct::Validate, report),
        Written::Forget { memory: name } => memory(name, MemoryAct::Forget, report),
        Written::Recall { memory: name, limit } => {
            let limit = limit.unwrap_or(DEFAULT_RECALLED);
            if !(1..=MAX_RECALLED).contains(&limit) {
                report.error(tool.span, format!("`limit` must be from 1 to {MAX_RECALLED}"));
            }
            memory(name, MemoryAct::Recall { limit }, report)
        }
        Written::Search { catalogue, page } => {
            Some(Via::Search { catalogue: Name::from(&*catalogue), page_size: page.unwrap_or(DEFAULT_PAGE) })
        }
        Written::Inquire { catalogue } => Some(Via::Inquire { catalogue: Name::from(&*catalogue) }),
    }
}
