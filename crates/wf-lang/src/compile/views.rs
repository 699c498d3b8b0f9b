//! Views. Their rows come from ordinary flows, so rules and proofs cover what they read.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::types::Types;
use super::{named, template};
use crate::diagnostic::{Problem, Report};
use crate::expr::{Checker, Known, Origin};
use crate::syntax::{self, Item, Table, Text};
use crate::{Action, Bounds, Caller, DONE_VIEW, Flow, Name, Template, Tool, Type, View, WHAT};

pub(super) type Declared = IndexMap<Name, (Text, syntax::View)>;

/// Makes each view's flow one that a task can begin with, under the view's `requires`, and gives each flow that only
/// `shows` a view its one state. This comes before the flows are compiled.
pub(super) fn attach(table: Table<syntax::View>, flows: &mut Table<syntax::Flow>, report: &mut Report) -> Declared {
    let views = named(table, "view", report);
    for flow in flows.0.iter_mut().filter_map(|(_, it)| it.parsed.as_mut().ok()) {
        let Some(view) = &flow.shows else { continue };
        if view.value != DONE_VIEW && !views.contains_key(&**view) {
            let known = views.keys().map(|it| &**it).chain([DONE_VIEW]);
            report.add(Problem::unknown(view.span, "view", view, known));
        }
        if !flow.states.0.is_empty() {
            report.error(view.span, "a flow that `shows` a view has no states");
        }
        let end = syntax::State::End { say: None, outcome: None, result: None, show: None };
        let name = Text { value: "shown".into(), span: view.span };
        flow.states = Table(vec![(name, Item { parsed: Ok(end), span: view.span })]);
    }
    let mut declared = Declared::new();
    for (name, (key, view)) in views {
        let Some(mut view) = view else { continue };
        if *name == *DONE_VIEW {
            report.add(Problem::new(key.span, "the view `done` is built in").help("choose another name"));
            continue;
        }
        let Some((_, flow)) = flows.0.iter_mut().find(|(name, _)| name.value == view.flow.value) else {
            report.add(Problem::unknown(view.flow.span, "flow", &view.flow, flows.0.iter().map(|it| &it.0.value)));
            continue;
        };
        let Ok(flow) = &mut flow.parsed else { continue };
        if let Some(callers) = flow.callers.as_mut().filter(|it| !it.contains(&Caller::Backend)) {
            callers.push(Caller::Backend);
        }
        for requirement in std::mem::take(&mut view.requires).0 {
            if flow.requires.0.iter().all(|(guard, _)| guard.value != requirement.0.value) {
                flow.requires.0.push(requirement);
            }
        }
        declared.insert(name, (key, view));
    }
    declared
}

pub(super) fn compile(
    declared: Declared,
    flows: &IndexMap<Name, Flow>,
    tools: &IndexMap<Name, Tool>,
    types: &Types,
    report: &mut Report,
) -> IndexMap<Name, View> {
    let mut views = IndexMap::new();
    for (name, (key, view)) in declared {
        let Some(flow) = flows.get(&*view.flow) else { continue };
        check_params(&key, view.params, flow, types, report);
        let Some(row) = row_type(&view.flow, flow, report) else { continue };
        let Type::Record(record) = row else { continue };
        let view = View {
            name: name.clone(),
            about: view.about.value,
            called: view.called.map_or_else(|| name.replace('_', " "), |it| it.value),
            flow: Some(flow.name.clone()),
            fields: record.fields.iter().map(|(name, it)| (name.clone(), it.ty.clone())).collect(),
            label: view.label.map(|text| label(&text, row, types, report)),
        };
        views.insert(name, view);
    }
    views.insert(DONE_VIEW.into(), done(flows, tools, types));
    views
}

fn row_type<'a>(named: &Text, flow: &'a Flow, report: &mut Report) -> Option<&'a Type> {
    match flow.returns.as_ref().map(|it| &it.ty) {
        Some(Type::List(row)) if matches!(**row, Type::Record(_) | Type::Unknown) => Some(row),
        Some(Type::Unknown) => None,
        _ => {
            let problem = Problem::new(named.span, format!("`{}` does not return a list of records", flow.name));
            report.take(Err(problem.help("a view's flow needs `returns: \"List<Row>\"`, where `Row` is a `Record`")))
        }
    }
}

/// The user's question supplies the flow's parameters. A view that lists them has to agree with it.
fn check_params(key: &Text, listed: Table<Text>, flow: &Flow, types: &Types, report: &mut Report) {
    if let Some((name, _)) = flow.params.iter().find(|(_, it)| it.fact) {
        report.error(key.span, format!("the user gives a view's parameters, so `{name}` cannot be a `fact`"));
    }
    for (name, (key, ty)) in named(listed, "parameter", report) {
        let ty = ty.map(|text| types.marked(&text, &[], report).0).filter(|it| *it != Type::Unknown);
        match flow.params.get(&name) {
            None => report.add(Problem::unknown(key.span, "parameter", &name, flow.params.keys())),
            Some(param) if ty.is_some_and(|ty| ty != param.ty) => {
                report.error(key.span, format!("`{}` takes `{name}` as {}", flow.name, param.ty))
            }
            Some(_) => {}
        }
    }
}

fn label(text: &Text, row: &Type, types: &Types, report: &mut Report) -> Template {
    let declared = BTreeMap::from([(Name::from("it"), row.clone())]);
    let known = Known { filled: [("it".into(), Origin::Said)].into_iter().collect(), ..Known::default() };
    let mut label = template(text, report);
    label.check(&mut Checker::new(&declared, &known, &types.globals, report));
    label
}

/// It has a field for each of a write's `amounts`, or else for each argument that is money.
fn done(flows: &IndexMap<Name, Flow>, tools: &IndexMap<Name, Tool>, types: &Types) -> View {
    let money = Type::Money(types.globals.currency, Bounds::default()).optional();
    let mut fields = IndexMap::from([(Name::from(WHAT), Type::TEXT)]);
    for state in flows.values().flat_map(|flow| &flow.states) {
        let Action::Call(call) = &state.action else { continue };
        let Some(tool) = tools.get(&call.tool).filter(|it| it.write.is_some()) else { continue };
        let paid = tool.params.iter().filter(|(_, it)| matches!(it.ty.required(), Type::Money(..)));
        let names: Vec<&Name> = match call.amounts.is_empty() {
            true => paid.map(|(name, _)| name).collect(),
            false => call.amounts.iter().map(|(name, _)| name).collect(),
        };
        for name in names {
            fields.entry(name.clone()).or_insert_with(|| money.clone());
        }
    }
    let about = "what has been done in this conversation, with its amounts".into();
    View { name: DONE_VIEW.into(), about, called: DONE_VIEW.into(), flow: None, fields, label: None }
}

/// A question must not change anything.
pub(super) fn check_reads_only(
    views: &IndexMap<Name, View>,
    flows: &IndexMap<Name, Flow>,
    tools: &IndexMap<Name, Tool>,
    report: &mut Report,
) {
    for (view, flow) in views.values().filter_map(|view| Some((view, flows.get(view.flow.as_ref()?)?))) {
        for state in flow.family.iter().filter_map(|name| flows.get(name)).flat_map(|flow| &flow.states) {
            let Action::Call(call) = &state.action else { continue };
            let is_asked_for = |tool: &Tool| tool.write.as_ref().is_some_and(|it| it.consent != crate::Consent::Nobody);
            if tools.get(&call.tool).is_some_and(is_asked_for) {
                report.error(
                    state.span,
                    format!("the view `{}` would make this write, and a view only reads", view.name),
                );
            }
        }
    }
}
