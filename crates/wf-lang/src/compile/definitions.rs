//! Constants, tables and functions, and the labels of records. Each is compiled after what it uses.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;

use super::types::Types;
use super::{check_variable, expression, named, tables, template};
use crate::diagnostic::{Problem, Report};
use crate::expr::{Checker, Definition, Kind, Known, Origin, Typed, is_built_in};
use crate::syntax::{Define, Looks, Table, Text};
use crate::{Expr, Fields, Name, Type, Value};

/// Definitions that use definitions.
const MAX_CHAIN: usize = 32;
/// Each costs another check of the body.
const MAX_PARAMS: usize = 16;

struct Compiler<'a> {
    types: &'a mut Types,
    waiting: IndexMap<Name, (Text, Option<Define>)>,
    /// Those that are being compiled, the outermost first.
    chain: Vec<Name>,
    report: &'a mut Report,
}

pub(super) fn compile(table: Table<Define>, types: &mut Types, report: &mut Report) {
    let waiting = named(table, "definition", report);
    types.globals.definitions = waiting.keys().map(|name| (name.clone(), None)).collect();
    let record = |(name, looks): (&Name, &Looks)| Some((name.clone(), types.get(name)?.clone(), looks.clone()));
    let mut records: Vec<_> = types.looks.iter().filter_map(record).collect();
    // A label may print the records within its own.
    records.sort_by_cached_key(|(_, ty, _)| (0..=MAX_CHAIN).find(|depth| ty.fits(*depth)));
    let mut compiler = Compiler { types, waiting, chain: vec![], report };
    for (name, ty, looks) in records {
        compiler.looks(name, ty, &looks);
    }
    while let Some(name) = compiler.waiting.keys().next().cloned() {
        compiler.define(&name);
    }
}

/// The names in an expression that is not yet checked.
fn mentioned(expr: &Expr) -> Vec<Name> {
    fn called(expr: &Expr) -> Vec<Name> {
        let own = if let Kind::Unresolved(name, _) = &expr.kind { Some(name.clone()) } else { None };
        own.into_iter().chain(expr.children().into_iter().flat_map(called)).collect()
    }
    [expr.names(), called(expr)].concat()
}

impl Compiler<'_> {
    fn looks(&mut self, name: Name, ty: Type, looks: &Looks) {
        let Looks { label, key, known_by } = looks;
        for text in [label, key, known_by].into_iter().flatten() {
            text.split(|c: char| !c.is_alphanumeric() && c != '_').for_each(|word| self.define(&word.into()));
        }
        let mut label = label.as_ref().map(|text| template(text, self.report));
        let parts: Vec<Expr> = key.iter().chain(known_by).map(|text| expression(text, self.report)).collect();
        let declared = BTreeMap::from([(Name::from("it"), ty)]);
        let known = Known { filled: [("it".into(), Origin::Said)].into(), ..Known::default() };
        let mut checker = Checker::new(&declared, &known, &self.types.globals, self.report);
        label.iter_mut().for_each(|label| label.check_as_data(&mut checker));
        parts.into_iter().for_each(|mut part| drop(checker.check(&mut part)));
        self.types.globals.labels.extend(label.map(|label| (name, Arc::new(label))));
    }

    fn define(&mut self, name: &Name) {
        let Some((key, Some(written))) = self.waiting.shift_remove(name) else { return };
        check_variable(&key, self.report);
        if is_built_in(name) {
            return self
                .report
                .add(Problem::new(key.span, format!("`{name}` is built in")).help("choose another name"));
        } else if self.chain.len() == MAX_CHAIN {
            return self.report.error(key.span, format!("definitions use each other more than {MAX_CHAIN} deep"));
        }
        self.chain.push(name.clone());
        let definition = match written {
            Define::Constant { ty, is } => self.constant(name, &ty, &is),
            Define::Function { args, returns, is } => self.function(name, args, returns.as_ref(), &is),
            Define::Table { by, ty, rows } => tables::compile(&key, &by, ty.as_ref(), rows, self.types, self.report),
        };
        self.chain.pop();
        self.types.globals.definitions.insert(name.clone(), definition);
    }

    /// Parses a body, and compiles what it uses.
    fn body(&mut self, text: &Text, params: &[(Name, Type)]) -> Option<Expr> {
        let body = self.report.take(crate::expr::parse(text))?;
        for used in mentioned(&body).iter().filter(|used| params.iter().all(|(param, _)| param != *used)) {
            if self.chain.contains(used) {
                let problem = Problem::new(text.span, format!("`{used}` is defined by itself"));
                return self.report.take(Err(problem.help("go through a list with `map`, `filter` or `sum`")));
            }
            self.define(used);
        }
        Some(body)
    }

    fn constant(&mut self, name: &Name, ty: &Text, is: &Text) -> Option<Definition> {
        let (ty, mut body) = (self.types.plain(ty, self.report), self.body(is, &[])?);
        let (names, known, before) = (BTreeMap::new(), Known::default(), self.report.len());
        let mut checker = Checker::new(&names, &known, &self.types.globals, self.report);
        checker.expect(&mut body, &ty);
        if checker.doubtful || ty == Type::Unknown || self.report.len() > before {
            return None;
        }
        let computed = body.eval(&Fields(&Value::None, self.types.globals.currency)).map_err(|error| error.to_string());
        let value = computed.and_then(|it| ty.admit(&it).map_err(|mismatch| mismatch.to_string()));
        let value = self.report.take(value.map_err(|cause| Problem::new(is.span, cause)))?;
        Some(Definition::new(name, None, Typed::fact(ty), Expr::new(Kind::Literal(value), is.span)))
    }

    fn function(&mut self, name: &Name, args: Table<Text>, returns: Option<&Text>, is: &Text) -> Option<Definition> {
        let mut params = Vec::new();
        for (param, (key, ty)) in named(args, "argument", self.report) {
            check_variable(&key, self.report);
            params.push((param, ty.map_or(Type::Unknown, |ty| self.types.plain(&ty, self.report))));
        }
        if params.len() > MAX_PARAMS {
            return self
                .report
                .take(Err(Problem::new(is.span, format!("a function has at most {MAX_PARAMS} arguments"))));
        }
        let (returns, written) = (returns.map(|ty| self.types.plain(ty, self.report)), self.body(is, &params)?);
        let globals = &self.types.globals;
        let days = ["today", "started"].map(|day| (Name::from(day), Type::Date(globals.zone.clone())));
        let declared: BTreeMap<Name, Type> = params.iter().cloned().chain(days).collect();
        let check = |said: Option<&Name>, report: &mut Report| {
            let origin = |name: &Name| if said == Some(name) { Origin::Said } else { Origin::Fact };
            let known =
                Known { filled: declared.keys().map(|it| (it.clone(), origin(it))).collect(), ..Known::default() };
            let (mut checker, mut body) = (Checker::new(&declared, &known, globals, report), written.clone());
            let found = match &returns {
                Some(ty) => Typed { ty: ty.clone(), ..checker.expect(&mut body, ty) },
                None => checker.check(&mut body),
            };
            (!checker.doubtful).then_some((found, body))
        };
        let (result, body) = check(None, self.report)?;
        let with_origin = |(param, ty): &(Name, Type)| {
            let (found, _) = check(Some(param), &mut Report::default())?;
            Some((param.clone(), ty.clone(), found.origin))
        };
        Some(Definition::new(name, Some(params.iter().map(with_origin).collect::<Option<_>>()?), result, body))
    }
}
