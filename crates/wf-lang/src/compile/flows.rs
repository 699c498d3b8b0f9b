//! Flows: first what each shows to its callers, then its states.

use std::collections::HashSet;

use indexmap::IndexMap;
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::Bfs;

use super::agents::{self, Agents};
use super::lower::{self, Lowered};
use super::personal::{CUSTOMER, SENSITIVE};
use super::types::{NAME, PROSE, Types};
use super::{check_variable, entries, named, strings, tools, typing};
use crate::data::compile_regex;
use crate::diagnostic::{Problem, Report};
use crate::syntax::{self, Table, Text};
use crate::translation::put_first;
use crate::{
    Action, Caller, DONE, Declared, Flow, Name, RecordKind, SessionValue, Signal, Slot, Span, StateId, TextKind, Tool,
    Type, Wording,
};

/// Flows running flows.
const MAX_DEPTH: usize = 16;

pub(super) struct Context<'a> {
    pub(super) types: &'a Types,
    pub(super) wording: &'a Wording,
    pub(super) tools: &'a IndexMap<Name, Tool>,
    pub(super) broken_tools: &'a [Name],
    pub(super) session: &'a IndexMap<Name, SessionValue>,
    pub(super) signals: &'a IndexMap<Name, Signal>,
    pub(super) agents: &'a Agents,
}

/// Every flow, at first without its states; `None` if it did not parse.
pub(super) type Heads = IndexMap<Name, Option<Flow>>;

pub(super) fn compile(table: Table<syntax::Flow>, context: &Context<'_>, report: &mut Report) -> IndexMap<Name, Flow> {
    let (mut heads, mut bodies) = (Heads::new(), Vec::new());
    for (name, (key, mut declared)) in named(table, "flow", report) {
        heads.insert(name, declared.as_mut().map(|declared| head(&key, declared, context, report)));
        bodies.extend(declared.map(|declared| (key, declared)));
    }
    let flows = heads.values().flatten();
    let mut lowered: Vec<Lowered> =
        flows.zip(bodies).map(|(flow, (key, body))| lower::flow(flow, &key, body, &heads, context, report)).collect();
    let mut flows: IndexMap<Name, Flow> = IndexMap::new();
    typing::check(&mut lowered, &heads, context, report);
    // A broken flow or state may be what ends with an outcome.
    let is_whole = heads.values().all(Option::is_some) && lowered.iter().all(|it| !it.broken);
    let (mut references, mut undos) = (Vec::new(), Vec::new());
    for (mut flow, lowered) in heads.into_values().flatten().zip(lowered) {
        for name in &lowered.chosen {
            flow.slots.entry(name.clone()).and_modify(|slot| slot.chosen = true);
            // A choice is taken whole, so nobody fills its fields.
            flow.slots.retain(|slot, _| slot.split_once('.').is_none_or(|(record, _)| record != &**name));
        }
        undos.extend(lowered.undos.into_iter().map(|undo| (flow.name.clone(), undo)));
        references.extend(lowered.runs.into_iter().map(|run| (flow.name.clone(), run)));
        flows.insert(
            flow.name.clone(),
            Flow { states: lowered.states, start: lowered.start, fallback: lowered.fallback, ..flow },
        );
    }
    if link(&mut flows, &references, report) && is_whole {
        check_outcomes(&flows, &references, report);
        let callees = references.iter().map(|it| (&it.0, &it.1.flow)).chain(undos.iter().map(|it| (&it.0, &it.1)));
        agents::check_rights(&flows, context.agents, callees, report);
    }
    flows
}

fn head(key: &Text, declared: &mut syntax::Flow, context: &Context<'_>, report: &mut Report) -> Flow {
    let mut taken: HashSet<Name> = context.session.keys().cloned().collect();
    for variable in declared.params.0.iter().chain(&declared.slots.0).map(|(key, _)| key) {
        check_variable(variable, report);
        let twice_in = |table: &Table<Text>| table.0.iter().filter(|(it, _)| it.value == variable.value).count() > 1;
        if !taken.insert(Name::from(&**variable)) && !twice_in(&declared.slots) && !twice_in(&declared.params) {
            report.error(variable.span, format!("`{}` is already a session value or a parameter", &**variable));
        }
    }
    let params = tools::params(std::mem::take(&mut declared.params), &[SENSITIVE, CUSTOMER], context.types, report);
    let mut patterns = Vec::new();
    for (source, (key, priority)) in entries(std::mem::take(&mut declared.patterns), "pattern", report) {
        let pattern = compile_regex(&format!("(?i){source}"))
            .map_err(|cause| Problem::new(key.span, format!("bad pattern: {cause}")));
        let groups = pattern.iter().flat_map(|it| it.capture_names().flatten());
        for group in groups.filter(|group| declared.slots.0.iter().all(|it| it.0.value != **group)) {
            report.add(Problem::unknown(key.span, "slot", group, declared.slots.0.iter().map(|it| &it.0.value)));
        }
        patterns.extend(report.take(pattern).zip(priority));
    }
    let examples = strings(std::mem::take(&mut declared.examples));
    let needs_arguments = params.values().any(|it: &Declared| !it.ty.is_optional() && it.ty != Type::Unknown);
    let for_users = !needs_arguments && (declared.about.is_some() || !examples.is_empty() || !patterns.is_empty());
    let callers = declared.callers.take().unwrap_or_else(|| {
        for_users.then_some(Caller::User).into_iter().chain([Caller::Backend, Caller::Flow]).collect()
    });
    if needs_arguments && callers.contains(&Caller::User) {
        report.add(
            Problem::new(key.span, "a flow that users start cannot need parameters")
                .help("make them slots, and ask for them"),
        );
    }
    Flow {
        name: Name::from(&**key),
        about: declared.about.take().map_or_else(|| key.replace('_', " "), |it| it.value),
        returns: declared.returns.as_ref().map(|it| context.types.declared(Some(it), &[], report)),
        slots: slots(std::mem::take(&mut declared.slots), std::mem::take(&mut declared.called), context.types, report),
        examples,
        patterns,
        callers,
        agent: declared.agent.as_ref().map(|it| Name::from(&**it)),
        params,
        shows: declared.shows.as_ref().map(|it| Name::from(&**it)),
        states: Vec::new(),
        start: StateId(0),
        fallback: StateId(0),
        family: Vec::new(),
        guesses: Vec::new(),
        inverted_guards: Vec::new(),
        span: key.span,
    }
}

fn slots(table: Table<Text>, called: Table<Vec<Text>>, types: &Types, report: &mut Report) -> IndexMap<Name, Slot> {
    let mut slots = IndexMap::new();
    for (name, (Text { span, .. }, text)) in named(table, "slot", report) {
        let slot = |name: &str, ty: &Type| Slot {
            ty: ty.clone(),
            called: vec![name.replace('_', " ")],
            chosen: false,
            text: None,
            span,
        };
        let marked = text.map(|text| types.marked(&text, &[SENSITIVE, CUSTOMER, NAME, PROSE], report));
        let (ty, marks) = marked.unwrap_or((Type::Unknown, vec![]));
        slots.insert(name.clone(), Slot { text: text_kind(&ty, &marks, span, report), ..slot(&name, &ty) });
        if let Type::Record(record) = ty.required()
            && record.kind == RecordKind::Plain
        {
            slots.extend(
                record.fields.iter().map(|(field, it)| (format!("{name}.{field}").into(), slot(field, &it.ty))),
            );
        }
    }
    for (name, (key, words)) in entries(called, "slot", report) {
        match slots.get_mut(&name) {
            Some(slot) => drop(slot.called.splice(0..0, strings(words.unwrap_or_default()))),
            None => report.add(Problem::unknown(key.span, "slot", &name, slots.keys())),
        }
    }
    if let Some(translation) = &types.globals.translation {
        slots.iter_mut().for_each(|(name, slot)| put_first(translation.called.get(name), &mut slot.called));
    }
    slots
}

fn text_kind(ty: &Type, marks: &[&str], span: Span, report: &mut Report) -> Option<TextKind> {
    let kind = match (marks.contains(&NAME), marks.contains(&PROSE)) {
        (false, false) => return None,
        (true, false) => TextKind::Name,
        (false, true) => TextKind::Prose,
        (true, true) => return report.take(Err(Problem::new(span, "a slot is a `name` or `prose`, and not both"))),
    };
    if !matches!(ty.required(), Type::Text(_) | Type::Unknown) {
        report.error(span, "`name` and `prose` are for a slot of the type `Text`");
    }
    Some(kind)
}

/// Finds each flow's family. False if flows run each other in a circle or too deep.
fn link(flows: &mut IndexMap<Name, Flow>, runs: &[(Name, lower::RunSite)], report: &mut Report) -> bool {
    let mut graph = DiGraphMap::<usize, ()>::new();
    for index in 0..flows.len() {
        graph.add_node(index);
    }
    let edges = runs
        .iter()
        .filter_map(|(from, site)| Some((flows.get_index_of(from)?, flows.get_index_of(&*site.flow)?, &site.flow)));
    let edges: Vec<_> = edges.collect();
    graph.extend(edges.iter().map(|(from, to, _)| (*from, *to)));
    let Ok(order) = petgraph::algo::toposort(&graph, None) else {
        for (_, _, callee) in
            edges.iter().filter(|(from, to, _)| petgraph::algo::has_path_connecting(&graph, *to, *from, None))
        {
            report.add(
                Problem::new(callee.span, format!("`{}` leads back to this flow", &***callee))
                    .help("flows cannot run each other in a circle; loop with `Retry` or `Each`"),
            );
        }
        return false;
    };
    let mut depths = vec![1; flows.len()];
    for from in order {
        graph.neighbors(from).for_each(|to| depths[to] = depths[to].max(depths[from] + 1));
    }
    if let Some((.., callee)) = edges.iter().find(|(_, to, _)| depths[*to] > MAX_DEPTH) {
        report.error(callee.span, format!("flows run each other more than {MAX_DEPTH} deep"));
        return false;
    }
    for index in 0..flows.len() {
        let mut search = Bfs::new(&graph, index);
        flows[index].family = std::iter::from_fn(|| search.next(&graph)).map(|it| flows[it].name.clone()).collect();
    }
    true
}

fn check_outcomes(flows: &IndexMap<Name, Flow>, runs: &[(Name, lower::RunSite)], report: &mut Report) {
    for (_, site) in runs {
        let family =
            flows.get(&*site.flow).into_iter().flat_map(|flow| &flow.family).filter_map(|name| flows.get(name));
        let outcome =
            |action: &Action| if let Action::End { outcome, .. } = action { Some(outcome.clone()) } else { None };
        let mut known: Vec<Name> = family
            .flat_map(|flow| &flow.states)
            .filter_map(|it| outcome(&it.action))
            .filter(|it| &**it != DONE)
            .collect();
        known.sort();
        known.dedup();
        for handled in site
            .outcomes
            .iter()
            .filter(|it| flows.contains_key(&*site.flow) && !known.iter().any(|known| **known == it.value))
        {
            report.add(match &**handled {
                DONE => Problem::new(handled.span, "`done` is not listed under `on`").help("it takes the `next` edge"),
                other => Problem::unknown(handled.span, "outcome", other, &known),
            });
        }
    }
}
