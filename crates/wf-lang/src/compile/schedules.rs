//! Schedules: their times, and the flows that they start.

use indexmap::IndexMap;

use super::named;
use super::settings::duration;
use crate::diagnostic::{Problem, Report};
use crate::schedule::{Day, Times};
use crate::syntax::{self, Table, Text};
use crate::{Caller, Flow, Name, Schedule, Zone, time_of_day};

const DEFAULT_LATE_SECONDS: i64 = 3_600;

pub(super) fn compile(
    table: Table<syntax::Schedule>,
    flows: &IndexMap<Name, Flow>,
    zone: &Zone,
    report: &mut Report,
) -> IndexMap<Name, Schedule> {
    // A flow that did not load has been reported.
    let is_whole = report.is_empty();
    let mut schedules = IndexMap::new();
    for (name, (key, written)) in named(table, "schedule", report) {
        let Some(written) = written else { continue };
        let Text { value: flow, span } = &written.flow;
        match flows.get(&**flow) {
            None if is_whole => report.add(Problem::unknown(*span, "flow", flow, flows.keys())),
            Some(it) if !it.callers.contains(&Caller::Backend) => {
                report.add(
                    Problem::new(*span, format!("a schedule may not start `{flow}`"))
                        .help("add `Backend` to its `callers`"),
                );
            }
            Some(it) if it.params.values().any(|param| !param.ty.is_optional()) => {
                report.error(*span, format!("`{flow}` needs parameters, and a schedule has none to give"));
            }
            _ => {}
        }
        let late_seconds = duration(written.late_by.as_ref(), report).unwrap_or(DEFAULT_LATE_SECONDS);
        if let Some(times) = times(&key, &written, report) {
            schedules.insert(name, Schedule { flow: Name::from(&**flow), times, zone: zone.clone(), late_seconds });
        }
    }
    schedules
}

fn times(key: &Text, written: &syntax::Schedule, report: &mut Report) -> Option<Times> {
    let day = |text: &Text| {
        let help = "write a weekday such as \"monday\", a day of the month such as \"15\", or \"last\"";
        Day::named(text).ok_or_else(|| Problem::new(text.span, "this is not a day").help(help))
    };
    match (&written.at, &written.every) {
        (Some(at), None) => {
            let problem = || Problem::new(at.span, "this is not a time of day").help("write it like \"09:30\"");
            let time = report.take(time_of_day(at).ok_or_else(problem))?;
            Some(Times::At(time, report.take(written.on.iter().map(day).collect())?))
        }
        (None, every @ Some(_)) if written.on.is_empty() => duration(every.as_ref(), report).map(Times::Every),
        _ => report.take(Err(Problem::new(key.span, "a schedule has either `at`, perhaps with `on`, or `every`"))),
    }
}
