//! The declarations that stand once in a workflow, and its session values.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use jiff::tz::TimeZone;

use super::personal::{CUSTOMER, SENSITIVE};
use super::types::Types;
use super::{check_variable, expression, named, template};
use crate::diagnostic::{Problem, Report};
use crate::expr::{Checker, Known};
use crate::syntax::{self, Edge, Item, Span, Table, Text};
use crate::{
    Currency, Declared, Fallback, Fields, Limits, Locale, Name, Phrase, SessionValue, Signal, Type, Value, Wording,
    parse_duration,
};

const DEFAULT_KEEP_SECONDS: i64 = 30 * 86_400;

pub(super) fn name(name: Option<&Text>, top: Span, report: &mut Report) -> Name {
    // It becomes part of a file name.
    let plain = |name: &str| {
        (1..=64).contains(&name.len()) && name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
    };
    match name {
        Some(name) if plain(name) => {}
        Some(name) => report.error(name.span, "a workflow's name is 1 to 64 letters, digits, `_` and `-`"),
        None => report.add(Problem::new(top, "the workflow has no name").help("add `name: \"…\"`")),
    }
    name.map_or("", |name| name).into()
}

pub(super) fn currency(code: Option<&Text>, report: &mut Report) -> Currency {
    let parse = |code: &Text| {
        Currency::parse(code).ok_or_else(|| {
            Problem::new(code.span, "this is not a currency code").help("write three capitals, such as \"USD\"")
        })
    };
    code.and_then(|code| report.take(parse(code))).unwrap_or_default()
}

pub(super) fn time_zone(name: Option<&Text>, report: &mut Report) -> TimeZone {
    let find = |name: &Text| {
        let known = || jiff::tz::db().available().map(|it| it.as_str().to_owned());
        TimeZone::get(name).map_err(|_| Problem::unknown(name.span, "time zone", name, known()))
    };
    name.and_then(|name| report.take(find(name))).unwrap_or(TimeZone::UTC)
}

pub(super) fn locale(tag: Option<&Text>, report: &mut Report) -> Option<Locale> {
    let tag = tag?;
    let problem =
        || Problem::new(tag.span, "this is not a locale").help("write a language and a region, such as \"en-GB\"");
    report.take(Locale::parse(tag).ok_or_else(problem))
}

/// English is written in too many ways for one to be assumed.
pub(super) fn locale_of(language: crate::Language) -> Option<Locale> {
    if language == crate::Language::ENGLISH { None } else { language.locale() }
}

pub(super) fn limits(given: Option<Item<syntax::Limits>>, report: &mut Report) -> Limits {
    let span = given.as_ref().map(|it| it.span).unwrap_or_default();
    let given = given.and_then(|it| report.take(it.parsed)).unwrap_or_default();
    let mut within = |name: &str, value: u32, least: u32, most: u32| {
        if !(least..=most).contains(&value) {
            report.error(span, format!("`{name}` must be from {least} to {most}"));
        }
        value
    };
    let (wrong, per) = given.guesses.map(|it| (it.wrong, it.per)).unzip();
    Limits {
        reasks: within("reasks", given.reasks.unwrap_or(3), 0, 100),
        steps: within("steps", given.steps.unwrap_or(1_000), 1, 100_000),
        tasks: within("tasks", given.tasks.unwrap_or(8), 1, 64),
        guesses: crate::Rate {
            calls: within("wrong", wrong.unwrap_or(10), 1, 1_000_000),
            seconds: duration(per.as_ref(), report).unwrap_or(6 * 3_600),
        },
        idle_seconds: duration(given.idle.as_ref(), report),
    }
}

pub(super) fn fallback(
    what: &str,
    given: Option<Item<Edge>>,
    wording: &Wording,
    types: &Types,
    report: &mut Report,
) -> Fallback {
    let (say, to_person) = match given.and_then(|it| Some((report.take(it.parsed)?, it.span))) {
        None => (None, true),
        Some((Edge::Handoff { say, summary: None }, _)) => (say, true),
        Some((Edge::End { say: say @ Some(_), outcome: None, result: None, show: None }, _)) => (say, false),
        Some((_, span)) => {
            report.error(span, format!("{what} is `Handoff(say: \"…\")` or `End(say: \"…\")`"));
            (None, true)
        }
    };
    let say = say.map(|say| {
        let mut say = template(&say, report);
        say.check(&mut Checker::new(&BTreeMap::new(), &Known::default(), &types.globals, report));
        say
    });
    Fallback { say: say.unwrap_or_else(|| wording.template(Phrase::Failed).clone()), to_person }
}

/// Seconds, more than none and at most a year.
pub(super) fn duration(text: Option<&Text>, report: &mut Report) -> Option<i64> {
    let text = text?;
    let seconds = parse_duration(text).filter(|seconds| (1..=366 * 86_400).contains(seconds));
    let problem = || {
        Problem::new(text.span, "this is not a duration from 1s to 366d")
            .help("write it like \"30s\", \"1h30m\" or \"3d\"")
    };
    report.take(seconds.ok_or_else(problem))
}

pub(super) fn session(table: Table<Text>, types: &Types, report: &mut Report) -> IndexMap<Name, SessionValue> {
    let mut values = IndexMap::new();
    for (name, (key, text)) in named(table, "session value", report) {
        check_variable(&key, report);
        let Some(text) = text else {
            let declared = Declared { ty: Type::Unknown, fact: true };
            values.insert(name, SessionValue { declared, fixed: false, initial: Value::None });
            continue;
        };
        let part =
            |range: std::ops::Range<usize>| Text { value: text[range.clone()].to_owned(), span: text.span.part(range) };
        let equals = text.find('=');
        let (ty, marks) =
            types.marked(&part(0..equals.unwrap_or(text.len())), &["fixed", "fact", SENSITIVE, CUSTOMER], report);
        let (fixed, mut initial) = (marks.contains(&"fixed"), Value::None);
        match equals {
            Some(_) if fixed => report.error(text.span, "a `fixed` value starts empty"),
            Some(at) => {
                let mut value = expression(&part(at + 1..text.len()), report);
                let (names, known, before) = (BTreeMap::new(), Known::default(), report.len());
                let mut checker = Checker::new(&names, &known, &types.globals, report);
                checker.expect(&mut value, &ty);
                if !checker.doubtful && ty != Type::Unknown && report.len() == before {
                    let computed =
                        value.eval(&Fields(&Value::None, types.globals.currency)).map_err(|error| error.to_string());
                    match computed.and_then(|it| ty.admit(&it).map_err(|mismatch| mismatch.to_string())) {
                        Ok(value) => initial = value,
                        Err(cause) => report.error(value.span, cause),
                    }
                }
            }
            None if ty.is_optional() || ty == Type::Unknown => {}
            None => {
                let help = format!("write `{ty}?`, or give it a first value: `{ty} = …`");
                report.add(Problem::new(text.span, "a session value is empty when a session starts").help(help));
            }
        }
        values.insert(name, SessionValue { declared: Declared { ty, fact: marks.contains(&"fact") }, fixed, initial });
    }
    values
}

pub(super) fn signals(table: Table<syntax::Signal>, types: &Types, report: &mut Report) -> IndexMap<Name, Signal> {
    let mut signals = IndexMap::new();
    for (name, (_, declared)) in named(table, "signal", report) {
        let keep_seconds = duration(declared.as_ref().and_then(|it| it.keep.as_ref()), report);
        let payload = match declared {
            Some(declared) => declared.payload.map(|text| types.result(&text, report)),
            None => Some(Declared { ty: Type::Unknown, fact: true }),
        };
        signals.insert(name, Signal { payload, keep_seconds: keep_seconds.unwrap_or(DEFAULT_KEEP_SECONDS) });
    }
    signals
}
