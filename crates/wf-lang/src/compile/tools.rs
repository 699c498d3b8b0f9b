//! Tools.

use indexmap::IndexMap;

use super::catalogue_tools::{self, Items};
use super::files::Files;
use super::settings::duration;
use super::types::Types;
use super::via::{self, Resources};
use super::{named, template};
use crate::diagnostic::{Problem, Report};
use crate::expr::{Checker, Known, Origin};
use crate::syntax::{self, Consenter, Digits, Item, Table, Text};
use crate::{Consent, Declared, MoneyForm, Name, Party, Success, Tool, Via, Write};

const DEFAULT_TIMEOUT_SECONDS: i64 = 10;
const DEFAULT_FRESH_SECONDS: i64 = 300;
const DEFAULT_ATTEMPTS: u32 = 4;
const MAX_ATTEMPTS: u32 = 10;

/// The tools, and the names of those that did not parse.
pub(super) fn compile(
    table: Table<syntax::Tool>,
    types: &Types,
    resources: &Resources,
    items: &Items,
    files: &mut Files<'_>,
    report: &mut Report,
) -> (IndexMap<Name, Tool>, Vec<Name>) {
    let declared = named(table, "tool", report);
    let reads = declared.iter().filter(|(_, (_, it))| !matches!(it, Some(syntax::Tool::Write { .. })));
    let reads: Vec<Name> = reads.map(|(name, _)| name.clone()).collect();
    let (mut tools, mut broken) = (IndexMap::new(), Vec::new());
    for (name, (key, tool)) in declared {
        let mut fresh_seconds = DEFAULT_FRESH_SECONDS;
        let (args, returns, via, timeout, attempts, per_session, success, money, write) = match tool {
            Some(syntax::Tool::Read {
                args,
                returns,
                via,
                timeout,
                attempts,
                per_session,
                success,
                money,
                fresh_for,
            }) => {
                fresh_seconds = duration(fresh_for.as_ref(), report).unwrap_or(fresh_seconds);
                (args, Some(returns), via, timeout, attempts, per_session, success, money, None)
            }
            Some(syntax::Tool::Write {
                args,
                returns,
                via,
                timeout,
                attempts,
                per_session,
                success,
                money,
                idempotent_for,
                consent,
                affects,
                did,
            }) => (
                args,
                returns,
                via,
                timeout,
                attempts,
                per_session,
                success,
                money,
                Some((idempotent_for, consent, affects, did)),
            ),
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
                did.check(&mut Checker::new(&declared, &known, &types.globals, report));
                did
            });
            Write {
                idempotent_for: duration(idempotent_for.as_ref(), report),
                consent: consent(given, report),
                affects: affects.map(|reads| reads.iter().map(|it| Name::from(&**it)).collect()),
                did,
            }
        });
        let mut tool = Tool {
            name: name.clone(),
            via: None,
            timeout_seconds: duration(timeout.as_ref(), report).unwrap_or(DEFAULT_TIMEOUT_SECONDS),
            attempts: attempts.and_then(|it| report.take(attempt_count(it))).unwrap_or(DEFAULT_ATTEMPTS),
            per_session: per_session.and_then(|it| report.take(session_limit(it))),
            success: None,
            money: MoneyForm::Text,
            fresh_seconds,
            span: key.span,
            params,
            returns,
            write,
        };
        tool.via = via.and_then(|via| via::compile(via, &tool, resources, files, report));
        tool.success = success.and_then(|it| report.take(stated_success(it, tool.via.as_ref())));
        tool.money = money.and_then(|it| report.take(money_form(it, tool.via.as_ref()))).unwrap_or(tool.money);
        catalogue_tools::check(&tool, items, types, report);
        tools.insert(name, tool);
    }
    (tools, broken)
}

fn money_form(given: Item<MoneyForm>, via: Option<&Via>) -> Result<MoneyForm, Problem> {
    match (given.parsed?, via) {
        (form, None | Some(Via::Http(_) | Via::Mcp(_) | Via::Command(_)))
        | (form @ (MoneyForm::Text | MoneyForm::Number), _) => Ok(form),
        (MoneyForm::MinorUnits, _) => {
            Err(Problem::new(given.span, "`MinorUnits` is for a tool that is reached by HTTP, MCP or a command"))
        }
    }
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

fn stated_success(given: syntax::Success, via: Option<&Via>) -> Result<Success, Problem> {
    let syntax::Success { at, is, refused } = given;
    if via.is_some_and(|it| it.is_built_in() || matches!(it, Via::Sql { .. })) {
        return Err(Problem::new(at.span, "`success` is for a web service, a program or an MCP server"));
    }
    if at.split('.').any(str::is_empty) {
        return Err(Problem::new(at.span, "`at` names a field of the answer").help("as in \"ok\" or \"result.status\""));
    }
    if let Some(Digits(both)) = refused.iter().find(|it| is.iter().any(|other| other.0.value == it.0.value)) {
        return Err(Problem::new(both.span, "this value is in `is` too"));
    }
    let [is, refused] = [is, refused].map(|all| all.into_iter().map(|it| it.0.value).collect());
    Ok(Success { at: at.value, is, refused })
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
