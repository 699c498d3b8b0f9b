//! The names that stand outside expressions, and what each expression belongs to.

use std::collections::{HashMap, HashSet};

use super::{Kind, Symbol};
use crate::syntax::{self, Define, File, Item, Rule, Server, Span, Table, Text, Tool, TypeDecl, Via};
use crate::{Name, SqlPart, sql_parts};

/// No type that loads has more words.
const MAX_TYPE_WORDS: usize = 32;

#[derive(Default)]
pub(crate) struct Declared {
    pub(super) names: Vec<Named>,
    /// Stretches of source whose expressions read the names of a flow, a rule, a function or a tool.
    pub(super) scopes: Vec<(Span, Scope)>,
    /// The files of SQL, each with its tool.
    pub(super) queries: Vec<(Name, Text)>,
    pub(super) translations: Vec<Text>,
    session: HashSet<Name>,
    /// By flow and slot, the name in the slot's type.
    slots: HashMap<(Name, Name), Name>,
}

pub(super) struct Named {
    pub(super) span: Span,
    pub(super) symbol: Symbol,
    pub(super) role: Written,
}

#[derive(Clone, Copy)]
pub(super) enum Written {
    /// With the end of the declaration.
    Declares(Span),
    Fills,
    Uses,
}

#[derive(Clone)]
pub(super) enum Scope {
    Flow(Name),
    /// With a name for the rule, and its `given` names.
    Rule(Name, Vec<Name>),
    Function(Name),
    Tool(Name),
}

pub(super) fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// With their offsets.
pub(super) fn words(text: &str) -> impl DoubleEndedIterator<Item = (usize, &str)> {
    let words = text.split(|letter| !is_in_word(letter)).filter(|word| !word.is_empty());
    words.map(move |word| (word.as_ptr().addr() - text.as_ptr().addr(), word))
}

/// The entries that parsed.
pub(super) fn parsed<T>(table: &Table<T>) -> impl Iterator<Item = (&Text, &T)> {
    table.0.iter().filter_map(|(key, item)| Some((key, item.parsed.as_ref().ok()?)))
}

/// The name in a type such as `fact List<Order>?`.
fn name_in(ty: &str) -> Option<(usize, &str)> {
    words(ty.split('=').next()?).take(MAX_TYPE_WORDS).last()
}

impl Declared {
    pub(crate) fn of(file: &File) -> Self {
        let mut all = Self { translations: file.translations.clone(), ..Self::default() };
        all.session = file.session.0.iter().map(|(key, _)| Name::from(&**key)).collect();
        for (flow, declared) in parsed(&file.flows) {
            for (slot, ty) in &declared.slots.0 {
                let ty = ty.parsed.as_ref().ok().and_then(|it| name_in(it)).map_or("", |it| it.1);
                all.slots.insert((Name::from(&**flow), Name::from(&**slot)), ty.into());
            }
        }
        all.typed(Kind::Session, "", &file.session);
        all.types(file);
        all.definitions(&file.define);
        all.resources(file);
        all.tools(&file.tools);
        all.flows(file);
        for (number, rule) in file.rules.iter().enumerate() {
            all.rule(number, rule);
        }
        all
    }

    /// What a name means in an expression, unless it is a local one or a definition.
    pub(super) fn variable(&self, scope: Option<&Scope>, name: &str) -> Symbol {
        let (kind, owner) = match scope {
            Some(Scope::Tool(tool)) => (Kind::Parameter, &**tool),
            _ if ["today", "started", "it"].contains(&name) => (Kind::Undeclared, ""),
            Some(Scope::Function(function)) => (Kind::Argument, &**function),
            Some(_) if self.session.contains(name) => (Kind::Session, ""),
            Some(Scope::Rule(rule, given)) if given.iter().any(|it| **it == *name) => (Kind::Given, &**rule),
            Some(Scope::Flow(flow)) if self.slots.contains_key(&(flow.clone(), name.into())) => (Kind::Slot, ""),
            Some(Scope::Flow(flow)) => (Kind::Value, &**flow),
            Some(Scope::Rule(..)) | None => (Kind::Undeclared, ""),
        };
        Symbol::new(kind, owner, name)
    }

    fn add(&mut self, span: Span, kind: Kind, owner: &str, name: &str, role: Written) {
        self.names.push(Named { span, symbol: Symbol::new(kind, owner, name), role });
    }

    pub(super) fn declares<T>(&mut self, kind: Kind, owner: &str, table: &Table<T>) {
        for (key, item) in &table.0 {
            self.add(key.span, kind, owner, key, Written::Declares(item.span));
        }
    }

    pub(super) fn uses<'a>(&mut self, kind: Kind, owner: &str, names: impl IntoIterator<Item = &'a Text>) {
        for name in names {
            self.add(name.span, kind, owner, name, Written::Uses);
        }
    }

    pub(super) fn uses_keys<T>(&mut self, kind: Kind, owner: &str, table: &Table<T>) {
        self.uses(kind, owner, table.0.iter().map(|(key, _)| key));
    }

    /// A name that is only a part of a string.
    pub(super) fn uses_part(&mut self, kind: Kind, owner: &str, text: &Text, (at, name): (usize, &str)) {
        self.add(text.span.part(at..at + name.len()), kind, owner, name, Written::Uses);
    }

    pub(super) fn uses_types<'a>(&mut self, types: impl IntoIterator<Item = &'a Text>) {
        for ty in types {
            if let Some(name) = name_in(ty) {
                self.uses_part(Kind::Type, "", ty, name);
            }
        }
    }

    /// A table of names and their types.
    pub(super) fn typed(&mut self, kind: Kind, owner: &str, table: &Table<Text>) {
        self.declares(kind, owner, table);
        self.uses_types(parsed(table).map(|(_, ty)| ty));
    }

    /// The keys of a `called`, which are `slot` or `slot.field`. Those of a translation are for every flow.
    pub(super) fn called(&mut self, flow: Option<&str>, table: &Table<Vec<Text>>) {
        for (key, _) in &table.0 {
            let Some((slot, field)) = key.split_once('.') else {
                self.uses(Kind::Slot, "", [key]);
                continue;
            };
            self.uses_part(Kind::Slot, "", key, (0, slot));
            let slots =
                self.slots.iter().filter(|((of, name), _)| **name == *slot && flow.is_none_or(|it| *it == **of));
            for record in slots.map(|(_, ty)| ty.clone()).collect::<Vec<_>>() {
                self.uses_part(Kind::Field, &record, key, (slot.len() + 1, field));
            }
        }
    }

    fn types(&mut self, file: &File) {
        self.declares(Kind::Type, "", &file.types);
        for (name, written) in parsed(&file.types) {
            match written.0.as_ref().map(|(declaration, _)| declaration) {
                Ok(TypeDecl::Record(fields)) => self.typed(Kind::Field, name, fields),
                Ok(TypeDecl::Alias(ty) | TypeDecl::Range(ty)) => self.uses_types([ty]),
                Ok(TypeDecl::Labels(labels)) => self.declares(Kind::Variant, name, labels),
                Ok(TypeDecl::OneOf(values)) => {
                    for value in values {
                        self.add(value.span, Kind::Variant, name, value, Written::Declares(value.span));
                    }
                }
                _ => {}
            }
        }
        self.declares(Kind::Catalogue, "", &file.catalogues);
        for (_, catalogue) in parsed(&file.catalogues) {
            let item = &catalogue.item;
            self.add(item.span, Kind::Type, "", item, Written::Declares(item.span));
            self.declares(Kind::Field, item, &catalogue.fields);
            self.uses_types(parsed(&catalogue.fields).map(|(_, field)| &field.ty));
            for (_, ranking) in parsed(&catalogue.rankings) {
                self.uses_keys(Kind::Field, item, &ranking.weights);
                self.uses(Kind::Field, item, &ranking.per);
            }
        }
    }

    fn definitions(&mut self, table: &Table<Define>) {
        self.declares(Kind::Definition, "", table);
        for (name, definition) in parsed(table) {
            match definition {
                Define::Constant { ty, .. } => self.uses_types([ty]),
                Define::Table { by, ty, .. } => self.uses_types(by.iter().chain(ty)),
                Define::Function { args, returns, is } => {
                    self.typed(Kind::Argument, name, args);
                    self.uses_types(returns);
                    self.scopes.push((is.span, Scope::Function(Name::from(&**name))));
                }
            }
        }
    }

    fn resources(&mut self, file: &File) {
        self.declares(Kind::Database, "", &file.databases);
        self.declares(Kind::Service, "", &file.services);
        self.declares(Kind::Server, "", &file.servers);
        self.declares(Kind::Folder, "", &file.folders);
        self.declares(Kind::Memory, "", &file.memories);
        self.declares(Kind::Signal, "", &file.signals);
        self.declares(Kind::Schedule, "", &file.schedules);
        self.declares(Kind::Agent, "", &file.agents);
        self.declares(Kind::Answer, "", &file.faq);
        self.uses_types(parsed(&file.memories).map(|(_, memory)| &memory.holds));
        self.uses_types(parsed(&file.signals).flat_map(|(_, signal)| &signal.payload));
        self.uses(Kind::Flow, "", parsed(&file.schedules).map(|(_, schedule)| &schedule.flow));
        for (_, server) in parsed(&file.servers) {
            if let Server::Http { service, .. } = server {
                self.uses(Kind::Service, "", service);
            }
        }
        for (_, agent) in parsed(&file.agents) {
            self.uses(Kind::Tool, "", &agent.tools);
            self.uses_keys(Kind::Tool, "", &agent.rates);
        }
    }

    fn tools(&mut self, table: &Table<Tool>) {
        self.declares(Kind::Tool, "", table);
        for (name, tool) in parsed(table) {
            match tool {
                Tool::Read { returns, .. } => self.uses_types([returns]),
                Tool::Write { returns, affects, did, .. } => {
                    self.uses_types(returns);
                    self.uses(Kind::Tool, "", affects.iter().flatten());
                    self.scopes.extend(did.iter().map(|did| (did.span, Scope::Tool(Name::from(&**name)))));
                }
            }
            let (Tool::Read { args, via, .. } | Tool::Write { args, via, .. }) = tool;
            self.typed(Kind::Parameter, name, args);
            if let Some(via) = via {
                self.via(name, via);
            }
        }
    }

    fn via(&mut self, tool: &str, via: &Via) {
        match via {
            Via::Sql { db, query, file } => {
                self.uses(Kind::Database, "", [db]);
                self.queries.extend(file.iter().map(|file| (tool.into(), file.clone())));
                if let Some(query) = query {
                    for parameter in sql_parameters(query) {
                        self.uses_part(Kind::Parameter, tool, query, parameter);
                    }
                }
            }
            Via::Http { url, body, service, .. } => {
                self.uses(Kind::Service, "", service);
                for text in [url].into_iter().chain(body) {
                    let is_gap = |(at, word): &(usize, &str)| {
                        let (before, after) = (&text[..*at], &text[at + word.len()..]);
                        before.ends_with('{') && !before.ends_with("${") && after.starts_with('}')
                    };
                    words(text).filter(is_gap).for_each(|gap| self.uses_part(Kind::Parameter, tool, text, gap));
                }
            }
            Via::Command { .. } => {}
            Via::Mcp { server, .. } => self.uses(Kind::Server, "", [server]),
            Via::ReadFile { folder } | Via::WriteFile { folder } | Via::ListFiles { folder } => {
                self.uses(Kind::Folder, "", [folder]);
            }
            Via::Remember { memory }
            | Via::Recall { memory, .. }
            | Via::Validate { memory }
            | Via::Forget { memory } => {
                self.uses(Kind::Memory, "", [memory]);
            }
            Via::Search { catalogue, .. } | Via::Inquire { catalogue } => self.uses(Kind::Catalogue, "", [catalogue]),
        }
    }

    fn rule(&mut self, number: usize, rule: &Item<Rule>) {
        let (given, holds) = match &rule.parsed {
            Ok(Rule::Before { call, calls, given, holds }) => {
                self.uses(Kind::Tool, "", call.iter().chain(calls));
                (given, holds)
            }
            Ok(Rule::Whenever { sets, given, holds }) => {
                self.uses(Kind::Session, "", [sets]);
                (given, holds)
            }
            Ok(Rule::Reachable(target) | Rule::Never(target)) => return self.target(target),
            Err(_) => return,
        };
        let owner = format!("rule {number}");
        self.declares(Kind::Given, &owner, given);
        self.declares(Kind::Condition, &owner, holds);
        let names = given.0.iter().map(|(key, _)| Name::from(&**key)).collect();
        self.scopes.push((rule.span, Scope::Rule(owner.into(), names)));
    }

    /// A tool, `flow.state`, or `flow.state.edge`.
    fn target(&mut self, target: &Text) {
        let mut parts = target.split('.');
        let (Some(flow), Some(state)) = (parts.next(), parts.next()) else {
            return self.uses(Kind::Tool, "", [target]);
        };
        self.uses_part(Kind::Flow, "", target, (0, flow));
        self.uses_part(Kind::State, flow, target, (flow.len() + 1, state));
    }

    pub(super) fn translation(&mut self, translation: &syntax::Translation) {
        self.called(None, &translation.called);
        self.uses_keys(Kind::Type, "", &translation.values);
        for (ty, values) in parsed(&translation.values) {
            self.uses_keys(Kind::Variant, ty, values);
        }
        let routes = self.names.iter().map(|it| &it.symbol).filter(|it| matches!(it.kind, Kind::Flow | Kind::Answer));
        let routes: HashMap<Name, Kind> = routes.map(|it| (it.name.clone(), it.kind)).collect();
        for (key, _) in &translation.examples.0 {
            if let Some(kind) = routes.get(&**key) {
                self.uses(*kind, "", [key]);
            }
        }
    }
}

/// Each `:name`, without its colon.
pub(super) fn sql_parameters(sql: &str) -> impl Iterator<Item = (usize, &str)> {
    let parameters = sql_parts(sql).filter(|(part, _)| *part == SqlPart::Parameter);
    parameters.map(|(_, range)| (range.start + 1, &sql[range.start + 1..range.end]))
}
