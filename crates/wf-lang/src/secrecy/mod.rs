//! Where the values of `sensitive` names can get to: into other names, results, calls and memories.

mod gather;
mod parts;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use gather::Gatherer;
pub(crate) use parts::Known;
pub use parts::SecretParts;

use crate::{Action, Arguments, Flow, Form, MemoryAct, Name, Product, Type, Via, Workflow};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Holder {
    /// A flow, and one of its names.
    Local(Name, Name),
    Session(Name),
    /// Of a flow.
    Result(Name),
    /// Of a tool, as a record.
    Arguments(Name),
    /// As the arguments that store a record in it.
    Memory(Name),
}

#[derive(Clone, Debug, Default)]
pub struct Secrecy {
    marked: BTreeSet<Name>,
    /// Those, and the names that can come to hold a whole secret.
    names: BTreeSet<Name>,
    held: BTreeMap<Holder, SecretParts>,
}

impl Workflow {
    pub fn secrecy(&self) -> &Secrecy {
        self.personal.secrecy.get_or_init(|| Secrecy::of(self, &[]))
    }
}

impl Secrecy {
    /// The marks of the workflow's other `versions` count too, and so does what they keep in its memories.
    pub fn of(workflow: &Workflow, versions: &[&Workflow]) -> Self {
        let marked: BTreeSet<Name> =
            versions.iter().chain([&workflow]).flat_map(|it| &it.personal.sensitive).cloned().collect();
        let stored = versions.iter().flat_map(|it| &it.secrecy().held).filter(|it| matches!(it.0, Holder::Memory(_)));
        let mut news: Vec<_> = stored.map(|(holder, parts)| (holder.clone(), parts.clone())).collect();
        let mut secrecy = Self { names: marked.clone(), marked, held: BTreeMap::new() };
        secrecy.learn(std::mem::take(&mut news));
        while !secrecy.is_empty() {
            for flow in workflow.flows.values() {
                news.extend(flow.states.iter().flat_map(|state| secrecy.passed_on(workflow, flow, &state.action)));
            }
            if !secrecy.learn(std::mem::take(&mut news)) {
                break;
            }
        }
        secrecy
    }

    pub fn is_empty(&self) -> bool {
        self.marked.is_empty()
    }

    /// The marked names, and those that are computed from one.
    pub fn names(&self) -> &BTreeSet<Name> {
        &self.names
    }

    pub fn of_arguments(&self, tool: &Name) -> SecretParts {
        self.parts(&Holder::Arguments(tool.clone()))
    }

    /// Of a record's `subject`, `key` and `value`.
    pub fn of_memory(&self, memory: &Name) -> SecretParts {
        self.parts(&Holder::Memory(memory.clone()))
    }

    /// Only a memory is known to give back what it was given.
    pub fn of_result(&self, workflow: &Workflow, tool: &str) -> SecretParts {
        match workflow.tools.get(tool).and_then(|it| it.via.as_ref()) {
            Some(Via::Memory { memory, act: MemoryAct::Recall { .. } }) => {
                self.of_memory(memory).field("value").under("value")
            }
            _ => SecretParts::default(),
        }
    }

    /// Whether some of a tool's result is meant for a marked name. If it does not fit, no name gets to hold it.
    pub fn is_source(&self, workflow: &Workflow, tool: &str) -> bool {
        let feeds_a_mark = |flow: &Flow, name: &Name| {
            flow.states.iter().any(|state| match &state.action {
                Action::Set { name: target, to, .. } => self.marked.contains(target) && to.names().contains(name),
                Action::Run(run) => {
                    run.args.values.iter().any(|it| self.marked.contains(&it.0) && it.1.names().contains(name))
                }
                _ => false,
            })
        };
        let stores_it = |flow: &Flow| {
            flow.states.iter().any(|state| match &state.action {
                Action::Call(call) if *call.tool == *tool => {
                    call.into.as_ref().is_some_and(|it| self.marked.contains(it) || feeds_a_mark(flow, it))
                }
                _ => false,
            })
        };
        let returns = workflow.tools.get(tool).and_then(|it| it.returns.as_ref());
        workflow.flows.values().any(stores_it) || returns.is_some_and(|it| self.has_marked_field(&it.ty))
    }

    fn has_marked_field(&self, ty: &Type) -> bool {
        match ty.required() {
            Type::List(element) | Type::Map(element) => self.has_marked_field(element),
            Type::Record(record) => {
                record.fields.iter().any(|(name, it)| self.marked.contains(name) || self.has_marked_field(&it.ty))
            }
            _ => false,
        }
    }

    fn parts(&self, holder: &Holder) -> SecretParts {
        self.held.get(holder).cloned().unwrap_or_default()
    }

    /// False if it knew all of it.
    fn learn(&mut self, news: Vec<(Holder, SecretParts)>) -> bool {
        let mut has_grown = false;
        for (holder, parts) in news {
            let before = self.parts(&holder);
            let after = before.clone().and(parts);
            if after == before {
                continue;
            }
            if let (Holder::Local(_, name) | Holder::Session(name), true) = (&holder, after.is_whole()) {
                self.names.insert(name.clone());
            }
            self.held.insert(holder, after);
            has_grown = true;
        }
        has_grown
    }

    fn in_flow<T>(&self, workflow: &Workflow, flow: &Flow, work: impl FnOnce(Known<'_>) -> T) -> T {
        let variable = |name: &str| {
            if self.marked.contains(name) { SecretParts::whole() } else { self.parts(&holder(workflow, flow, name)) }
        };
        work(Known { marked: &self.marked, variable: &variable })
    }

    /// What a state stores, as far as it is known to be secret.
    fn passed_on(&self, workflow: &Workflow, flow: &Flow, action: &Action) -> Vec<(Holder, SecretParts)> {
        let into = |name: &Name, parts| (holder(workflow, flow, name), parts);
        self.in_flow(workflow, flow, |known| match action {
            Action::Set { name, to, .. } => vec![into(name, known.of(to))],
            Action::Ask(ask) => match &ask.form {
                Form::Choice { slot, choice, .. } => vec![into(slot, known.of(&choice.from))],
                Form::Record { slot, base, or_from, .. } => {
                    base.iter().chain(or_from.iter().map(|it| &it.from)).map(|it| into(slot, known.of(it))).collect()
                }
                Form::Value { .. } | Form::Any(_) => vec![],
            },
            Action::Listen(listen) => listen.pick.iter().map(|it| into(&it.0, known.of(&it.1.from))).collect(),
            Action::Extract(extract) => {
                extract.slots.iter().map(|slot| into(slot, known.of(&extract.from).blended())).collect()
            }
            // A text holds its secrets as they are, where they are found. A typed value may hold a piece of one.
            Action::Compose(compose) if matches!(compose.product, Product::Value(_)) => {
                let inputs = compose.facts.iter().chain(&compose.context).map(|it| known.of(&it.1).blended());
                let parts = inputs.fold(SecretParts::default(), SecretParts::and);
                compose.into.iter().map(|name| into(name, parts.clone())).collect()
            }
            Action::Call(call) => {
                let args = of_record(known, &call.args);
                let mut stored = vec![(Holder::Arguments(call.tool.clone()), args.clone())];
                let via = workflow.tools.get(&call.tool).and_then(|it| it.via.as_ref());
                if let Some(Via::Memory { memory, act: MemoryAct::Remember }) = via {
                    stored.push((Holder::Memory(memory.clone()), args));
                }
                stored.extend(call.into.iter().map(|name| into(name, self.of_result(workflow, &call.tool))));
                stored.extend(call.undo.iter().flat_map(|(undo, args)| parameters(known, undo, args)));
                stored
            }
            Action::Run(run) => {
                let result = run.into.iter().map(|name| into(name, self.parts(&Holder::Result(run.flow.clone()))));
                parameters(known, &run.flow, &run.args).into_iter().chain(result).collect()
            }
            Action::End { result: Some(result), .. } => vec![(Holder::Result(flow.name.clone()), known.of(result))],
            _ => vec![],
        })
    }
}

fn holder(workflow: &Workflow, flow: &Flow, name: &str) -> Holder {
    if workflow.session.contains_key(name) {
        Holder::Session(name.into())
    } else {
        Holder::Local(flow.name.clone(), name.into())
    }
}

fn of_record(known: Known<'_>, args: &Arguments) -> SecretParts {
    let record = |known: Known<'_>| {
        args.values.iter().map(|(name, it)| known.of(it).under(name)).fold(SecretParts::default(), SecretParts::and)
    };
    match &args.each {
        Some(list) => known.within("it", list, record),
        None => record(known),
    }
}

fn parameters(known: Known<'_>, callee: &Name, args: &Arguments) -> Vec<(Holder, SecretParts)> {
    let record = of_record(known, args);
    args.values.iter().map(|(name, _)| (Holder::Local(callee.clone(), name.clone()), record.field(name))).collect()
}
