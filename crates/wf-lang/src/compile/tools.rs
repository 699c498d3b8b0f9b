//! Databases, tools and the agents that may call them.

use indexmap::IndexMap;

use super::catalogue_tools::{self, Items};
use super::files::Files;
use super::settings::duration;
use super::types::Types;
use super::{named, template};
use crate::diagnostic::{Problem, Report};
use crate::expr::{Checker, Known, Origin};
use crate::syntax::{self, Consenter, Item, Table, Text};
use crate::{Consent, Database, Declared, Name, Party, Tool, Via, Write};

const DEFAULT_TIMEOUT_SECONDS: i64 = 10;
const DEFAULT_ATTEMPTS: u32 = 4;
const DEFAULT_PAGE: u32 = 5;
const MAX_ATTEMPTS: u32 = 10;

pub(super) fn databases(
    table: Table<syntax::Database>,
    files: &mut Files<'_>,
    report: &mut Report,
) -> IndexMap<Name, Database> {
    let mut databases = IndexMap::new();
    for (name, (_, declared)) in named(table, "database", report) {
        let (setup, path) = declared.map_or((None, None), |syntax::Database::Sqlite { setup, path }| (setup, path));
        let setup = setup.and_then(|setup| files.text(&setup, report)).map(|sql| sql.to_string());
        databases.insert(name, Database { setup, path: path.map(|it| it.value) });
    }
    databases
}

/// The tools, and the names of those that did not parse.
pub(super) fn compile(
    table: Table<syntax::Tool>,
    types: &Types,
    databases: &IndexMap<Name, Database>,
    items: &Items,
    files: &mut Files<'_>,
    report: &mut Report,
) -> (IndexMap<Name, Tool>, Vec<Name>) {
    let declared = named(table, "tool", report);
    let reads = declared.iter().filter(|(_, (_, it))| !matches!(it, Some(syntax::Tool::Write { .. })));
    let reads: Vec<Name> = reads.map(|(name, _)| name.clone()).collect();
    let (mut tools, mut broken) = (IndexMap::new(), Vec::new());
    for (name, (key, tool)) in declared {
        let (args, returns, via, timeout, attempts, per_session, write) = match tool {
            Some(syntax::Tool::Read { args, returns, via, timeout, attempts, per_session }) => {
                (args, Some(returns), via, timeout, attempts, per_session, None)
            }
            Some(syntax::Tool::Write {
                args,
                returns,
                via,
                timeout,
                attempts,
                per_session,
                idempotent_for,
                consent,
                affects,
                did,
            }) => (args, returns, via, timeout, attempts, per_session, Some((idempotent_for, consent, affects, did))),
            None => {
                broken.push(name);
                continue;
            }
        };
        let params = params(args, &[], types, report);
        let returns = returns.map(|text| types.result(&text, report));
        let write = write.map(|(idempotent_for, given, affects, did)| {
            for unknown in affects.iter().flatten().filter(|it| !reads.iter().any(|read| **read == it.value)) {
                report.add(Problem::unknown(unknown.span, "read", unknown, &reads));
            }
            let did = did.map(|text| {
                let mut did = template(&text, report);
                let declared = params.iter().map(|(name, it)| (name.clone(), it.ty.clone())).collect();
                let known = Known {
                    filled: params.keys().map(|name| (name.clone(), Origin::Said)).collect(),
                    ..Known::default()
                };
                did.check(&mut Checker::new(&declared, &known, types.currency, report));
                did
            });
            Write {
                idempotent_for: duration(idempotent_for.as_ref(), report),
                consent: consent(given, report),
                affects: affects.map(|reads| reads.iter().map(|it| Name::from(&**it)).collect()),
                did,
            }
        });
        let tool = Tool {
            name: name.clone(),
            via: via.and_then(|via| reach(via, &params, databases, files, report)),
            timeout_seconds: duration(timeout.as_ref(), report).unwrap_or(DEFAULT_TIMEOUT_SECONDS),
            attempts: attempts.and_then(|it| report.take(attempt_count(it))).unwrap_or(DEFAULT_ATTEMPTS),
            per_session: per_session.and_then(|it| report.take(session_limit(it))),
            span: key.span,
            params,
            returns,
            write,
        };
        catalogue_tools::check(&tool, items, types, report);
        tools.insert(name, tool);
    }
    (tools, broken)
}

/// `marks` are those that they may have besides `fact`.
pub(super) fn params(
    table: Table<Text>,
    marks: &[&str],
    types: &Types,
    report: &mut Report,
) -> IndexMap<Name, Declared> {
    named(table, "parameter", report)
        .into_iter()
        .map(|(name, (_, ty))| (name, types.declared(ty.as_ref(), marks, report)))
        .collect()
}

fn attempt_count(given: Item<u32>) -> Result<u32, Problem> {
    let count = Some(given.parsed?).filter(|count| (1..=MAX_ATTEMPTS).contains(count));
    count.ok_or_else(|| Problem::new(given.span, format!("`attempts` must be from 1 to {MAX_ATTEMPTS}")))
}

fn session_limit(given: Item<u32>) -> Result<u32, Problem> {
    let none =
        || Problem::new(given.span, "`per_session` must be at least 1").help("forbid a tool with a `Never` rule");
    Some(given.parsed.clone()?).filter(|count| *count > 0).ok_or_else(none)
}

fn consent(given: Option<Item<Vec<Consenter>>>, report: &mut Report) -> Consent {
    let Some(Item { parsed, span }) = given else { return Consent::AnyOf(vec![Party::User]) };
    let Some(listed) = report.take(parsed) else { return Consent::Nobody };
    let party = |it: &Consenter| match it {
        Consenter::User => Some(Party::User),
        Consenter::Role(role) => Some(Party::Role(Name::from(&**role))),
        Consenter::Nobody => None,
    };
    match (listed.iter().map(party).collect::<Option<Vec<_>>>(), listed.len()) {
        (Some(parties), 1..) => return Consent::AnyOf(parties),
        (None, 1) => {}
        _ => report.add(
            Problem::new(span, "say whose consent this write needs")
                .help("list `User` or `Role(\"…\")`, or write `[Nobody]`"),
        ),
    }
    Consent::Nobody
}

fn reach(
    via: syntax::Via,
    params: &IndexMap<Name, Declared>,
    databases: &IndexMap<Name, Database>,
    files: &mut Files<'_>,
    report: &mut Report,
) -> Option<Via> {
    match via {
        syntax::Via::Search { catalogue, page } => {
            Some(Via::Search { catalogue: Name::from(&*catalogue), page_size: page.unwrap_or(DEFAULT_PAGE) })
        }
        syntax::Via::Inquire { catalogue } => Some(Via::Inquire { catalogue: Name::from(&*catalogue) }),
        syntax::Via::Http { url } => {
            if !url.starts_with("http://") && !url.starts_with("https://") {
                report.error(url.span, "a tool's URL starts with http:// or https://");
            }
            Some(Via::Http { url: url.value })
        }
        syntax::Via::Sql { db, query, file } => {
            if !databases.contains_key(&*db) {
                report.add(Problem::unknown(db.span, "database", &db, databases.keys()));
            }
            let (sql, span_of): (String, Box<dyn Fn(_) -> _>) = match (query, file) {
                (Some(query), None) => (query.value, Box::new(move |range| query.span.part(range))),
                (None, Some(file)) => {
                    let text = files.text(&file, report)?;
                    (text.to_string(), Box::new(move |range| syntax::Span::of(&text[range])))
                }
                _ => return report.take(Err(Problem::new(db.span, "`Sql` takes either `query` or `file`"))),
            };
            for range in sql_parameters(&sql).filter(|it| !params.contains_key(&sql[it.start + 1..it.end])) {
                report.add(Problem::unknown(
                    span_of(range.clone()),
                    "argument",
                    &sql[range.start + 1..range.end],
                    params.keys(),
                ));
            }
            Some(Via::Sql { database: Name::from(&*db), sql })
        }
    }
}

/// Each `:name` outside strings and comments.
fn sql_parameters(sql: &str) -> impl Iterator<Item = std::ops::Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let rest = &sql[at..];
            let first = rest.chars().next()?;
            let quoted = [("'", "'"), ("\"", "\""), ("`", "`"), ("--", "\n"), ("/*", "*/")]
                .into_iter()
                .find(|it| rest.starts_with(it.0));
            let length = match (quoted, first) {
                (Some((open, close)), _) => {
                    rest[open.len()..].find(close).map_or(rest.len(), |end| open.len() + end + close.len())
                }
                (None, ':') => {
                    rest[1..].find(|c: char| !c.is_alphanumeric() && c != '_').map_or(rest.len(), |end| end + 1)
                }
                (None, _) => first.len_utf8(),
            };
            at += length;
            if first == ':' && length > 1 {
                return Some(at - length..at);
            }
        }
    })
}

/// Each agent's tools; `None` if it did not parse.
pub(super) fn agents(
    table: Table<syntax::Agent>,
    tools: &IndexMap<Name, Tool>,
    broken: &[Name],
    report: &mut Report,
) -> IndexMap<Name, Option<Vec<Name>>> {
    let mut agents = IndexMap::new();
    for (name, (_, agent)) in named(table, "agent", report) {
        let granted = agent.map(|agent| agent.tools);
        for tool in granted
            .iter()
            .flatten()
            .filter(|it| !tools.contains_key(&*it.value) && !broken.contains(&Name::from(&*it.value)))
        {
            report.add(Problem::unknown(tool.span, "tool", tool, tools.keys()));
        }
        agents.insert(name, granted.map(|tools| tools.iter().map(|it| Name::from(&**it)).collect()));
    }
    agents
}
