//! Agents, and the check that no flow has more rights than one that runs it.

use indexmap::IndexMap;

use super::settings::duration;
use super::{entries, models, named};
use crate::diagnostic::{Problem, Report};
use crate::syntax::{self, Table, Text};
use crate::{Action, Agent, Flow, Name, Rate, Tool};

const MAX_RATE: u32 = 1_000_000;

/// `None` for one that did not parse.
pub(super) type Agents = IndexMap<Name, Option<Agent>>;

pub(super) fn compile(
    table: Table<syntax::Agent>,
    tools: &IndexMap<Name, Tool>,
    broken: &[Name],
    report: &mut Report,
) -> Agents {
    let mut agents = Agents::new();
    for (name, (_, declared)) in named(table, "agent", report) {
        let agent = declared.map(|declared| {
            for granted in declared.tools.iter().filter(|it| !broken.contains(&Name::from(&*it.value))) {
                match tools.get(&**granted) {
                    None => report.add(Problem::unknown(granted.span, "tool", granted, tools.keys())),
                    Some(tool) if declared.read_only && tool.write.is_some() => {
                        let message = format!("the agent `{name}` is read-only, and `{}` is a write", tool.name);
                        report.error(granted.span, message);
                    }
                    Some(_) => {}
                }
            }
            let tools: Vec<Name> = declared.tools.iter().map(|it| Name::from(&**it)).collect();
            let rates = entries(declared.rates, "rate", report).into_iter();
            Agent {
                rates: rates.filter_map(|(tool, (key, it))| Some((tool, rate(&key, it?, &tools, report)?))).collect(),
                models: declared.models.map(|specs| models::cascade(&specs, report)),
                session_budget: declared.budgets.session.map(|it| models::budget(it, crate::Budget::NO_LIMIT, report)),
                day_budget: declared.budgets.day.map(|it| models::budget(it, crate::Budget::NO_LIMIT, report)),
                tools,
            }
        });
        agents.insert(name, agent);
    }
    agents
}

fn rate(tool: &Text, syntax::Rate { calls, per }: syntax::Rate, granted: &[Name], report: &mut Report) -> Option<Rate> {
    if !granted.iter().any(|it| **it == **tool) {
        report.error(tool.span, format!("`{}` is not among this agent's `tools`", &**tool));
    } else if !(1..=MAX_RATE).contains(&calls) {
        report.error(tool.span, format!("`calls` must be from 1 to {MAX_RATE}"));
    }
    Some(Rate { calls, seconds: duration(Some(&per), report)? })
}

/// `callees` has each flow with a flow that it runs, or names as its undo.
pub(super) fn check_rights<'a>(
    flows: &IndexMap<Name, Flow>,
    agents: &Agents,
    callees: impl Iterator<Item = (&'a Name, &'a Text)> + Clone,
    report: &mut Report,
) {
    for (caller, callee) in callees.clone() {
        let agent = flows.get(caller).and_then(|it| agents.get_key_value(it.agent.as_ref()?));
        let Some((name, Some(agent))) = agent else { continue };
        let (mut reached, mut next) = (vec![&**callee], 0);
        while let Some(&flow) = reached.get(next) {
            for (_, further) in callees.clone().filter(|it| **it.0 == *flow) {
                reached.extend(Some(&**further).filter(|it| !reached.contains(it)));
            }
            next += 1;
        }
        let states = reached.iter().filter_map(|it| flows.get(*it)).flat_map(|it| &it.states);
        let mut tools =
            states.filter_map(|it| if let Action::Call(call) = &it.action { Some(&call.tool) } else { None });
        if let Some(tool) = tools.find(|it| !agent.tools.contains(it)) {
            let message = format!("`{}` can call `{tool}`, and the agent `{name}` may not", &**callee);
            report.add(Problem::new(callee.span, message).help("a flow has no more rights than the flow that runs it"));
        }
    }
}
