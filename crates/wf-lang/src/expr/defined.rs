//! What every expression of a workflow can use. A use of a definition is replaced by its meaning when it is checked,
//! so the engine, the proofs and the checks for consent and guesses all see through it.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;

use super::parse::built_in_names;
use super::{Checker, Expr, Iteration, Kind, MAX_DEPTH, NOW, Origin, Typed};
use crate::diagnostic::Problem;
use crate::index::{self, Seen, Symbol};
use crate::syntax::Span;
use crate::translation::Translation;
use crate::{Currency, Enum, Name, Template, Type, Value, Variant, Zone, calls_name};

/// Of one use, written out. Functions that each use the last one twice would otherwise be enormous.
const MAX_NODES: usize = 20_000;
/// Of all uses, each time that they are checked.
const MAX_NODES_IN_ALL: usize = 2_000_000;

#[derive(Default)]
pub(crate) struct Globals {
    pub(crate) currency: Currency,
    pub(crate) zone: Zone,
    /// `None` if it has a mistake, which has been reported.
    pub(crate) definitions: IndexMap<Name, Option<Definition>>,
    /// By the name of a record type.
    pub(crate) labels: HashMap<Name, Arc<Template>>,
    /// The arguments of each write, as a record.
    pub(crate) writes: IndexMap<Name, Type>,
    /// That of the edition which is being compiled.
    pub(crate) translation: Option<Arc<Translation>>,
    nodes_made: Cell<usize>,
}

pub(crate) struct Definition {
    /// `None` for a constant. Each has the least trusted origin that it can pass on to the result.
    params: Option<Vec<(Name, Type, Origin)>>,
    result: Typed,
    body: Expr,
}

impl Globals {
    pub(crate) fn new(currency: Currency, zone: Zone) -> Self {
        Self { currency, zone, ..Self::default() }
    }

    pub(crate) fn enumeration(&self, name: Name, mut variants: Vec<Variant>) -> Type {
        self.translation.iter().for_each(|it| it.translate_values(&name, &mut variants));
        Type::Enum(Arc::new(Enum { name, variants }))
    }
}

impl Definition {
    /// `body` has been checked.
    pub(crate) fn new(name: &str, params: Option<Vec<(Name, Type, Origin)>>, result: Typed, mut body: Expr) -> Self {
        body.make_private(name, &mut Vec::new());
        Self { params, result, body }
    }
}

impl Expr {
    /// Gives its own variables names that no argument can have.
    fn make_private(&mut self, owner: &str, bound: &mut Vec<Name>) {
        let private = |name: &Name| Name::from(format!("{name}#{owner}"));
        self.written_as = None;
        match &mut self.kind {
            Kind::Var(name) if bound.contains(name) => *name = private(name),
            Kind::Over(_, list, name, body) => {
                list.make_private(owner, bound);
                bound.push(name.clone());
                body.make_private(owner, bound);
                bound.pop();
                *name = private(name);
            }
            _ => self.children_mut().into_iter().for_each(|part| part.make_private(owner, bound)),
        }
    }

    fn size_with(&self, args: &[(&Name, usize)]) -> usize {
        match &self.kind {
            Kind::Var(name) => args.iter().find(|(param, _)| *param == name).map_or(1, |(_, size)| *size),
            _ => 1 + self.children().into_iter().map(|part| part.size_with(args)).sum::<usize>(),
        }
    }

    /// Puts in the arguments. What is said of the other parts points at the use.
    fn substitute(&mut self, args: &[(&Name, &Expr)], used_at: Span) {
        if let Kind::Var(name) = &self.kind
            && let Some((_, arg)) = args.iter().find(|(param, _)| *param == name)
        {
            return self.clone_from(arg);
        }
        self.span = used_at;
        self.children_mut().into_iter().for_each(|part| part.substitute(args, used_at));
    }
}

impl Checker<'_> {
    /// Flows, rules and functions do. A label or a phrase does not.
    fn has_clock(&self) -> bool {
        self.is_declared("today")
    }

    /// Resolves a constant or `now`. `None` if the name is neither.
    pub(super) fn global(&mut self, expr: &mut Expr, name: &Name) -> Option<Typed> {
        let is_own = self.is_declared(name);
        match self.globals.definitions.get(name) {
            Some(Some(Definition { params: None, .. })) if is_own => {
                let problem = Problem::new(expr.span, format!("`{name}` is a constant, and also a name here"));
                Some(self.fail(problem.help("rename one of them")))
            }
            _ if is_own => None,
            Some(_) => Some(self.expand(expr, name, None)),
            None if &**name == "now" && self.has_clock() => {
                *expr = Expr { written_as: Some(name.clone()), ..Expr::new(Kind::Var(NOW.into()), expr.span) };
                Some(Typed::fact(Type::DateTime(self.globals.zone.clone())))
            }
            None => None,
        }
    }

    pub(super) fn resolve(&mut self, expr: &mut Expr, name: &Name, args: Vec<Expr>) -> Typed {
        if &**name == "calls" {
            return self.calls(expr, &args);
        } else if self.globals.definitions.contains_key(name) {
            return self.expand(expr, name, Some(args));
        }
        let known = built_in_names().map(Name::from).chain(self.globals.definitions.keys().cloned());
        let filters = ["length", "default", "first", "last"].map(Name::from);
        self.fail(Problem::unknown(expr.span, "function", name, known.chain(filters).collect::<Vec<_>>()))
    }

    fn calls(&mut self, expr: &mut Expr, args: &[Expr]) -> Typed {
        let [Expr { kind: Kind::Literal(Value::Text(tool)), span, .. }] = args else {
            let problem = Problem::new(expr.span, "expected the name of a write, in quotes");
            return self.fail(problem.help("write `called('refund')` or `calls('refund')`"));
        };
        self.report.see(|| Seen::Symbol(*span, Symbol::new(index::Kind::Tool, "", tool)));
        let writes = &self.globals.writes;
        match writes.get(tool) {
            _ if writes.is_empty() || !self.has_clock() => {
                self.fail(Problem::new(expr.span, "only a flow or a rule can ask about the calls of a write"))
            }
            Some(args) => {
                expr.kind = Kind::Var(calls_name(tool));
                Typed { ty: args.clone().list(), origin: Origin::Chosen }
            }
            None => self.fail(Problem::unknown(*span, "write", tool, writes.keys())),
        }
    }

    fn expand(&mut self, expr: &mut Expr, name: &Name, args: Option<Vec<Expr>>) -> Typed {
        let (globals, span) = (self.globals, expr.span);
        let Some(Some(definition)) = globals.definitions.get(name) else { return Typed::UNKNOWN };
        let params = definition.params.as_deref().unwrap_or_default();
        if args.as_ref().map(Vec::len) != definition.params.as_ref().map(Vec::len) {
            let names: Vec<&str> = params.iter().map(|(name, ..)| &**name).collect();
            let usage =
                if definition.params.is_some() { format!("{name}({})", names.join(", ")) } else { name.to_string() };
            return self
                .fail(Problem::new(span, format!("`{name}` is not used like this")).help(format!("write `{usage}`")));
        }
        let is_param = |read: &Name| params.iter().any(|(param, ..)| param == read);
        if !self.has_clock() && !definition.body.names().iter().all(is_param) {
            return self
                .fail(Problem::new(span, format!("`{name}` reads the date or the time, which is not known here")));
        }
        let (mut args, mut origin) = (args.unwrap_or_default(), definition.result.origin);
        for (arg, (_, ty, passes_on)) in args.iter_mut().zip(params) {
            origin = origin.max(self.expect(arg, ty).origin.min(*passes_on));
        }
        let args: Vec<(&Name, &Expr)> = params.iter().map(|(name, ..)| name).zip(&args).collect();
        let sizes: Vec<_> = args.iter().map(|(name, arg)| (*name, arg.size_with(&[]))).collect();
        let size = definition.body.size_with(&sizes);
        globals.nodes_made.set(globals.nodes_made.get() + size.min(MAX_NODES));
        let too_large = || Problem::new(span, format!("written out, this use of `{name}` is too large"));
        if size > MAX_NODES || globals.nodes_made.get() > MAX_NODES_IN_ALL {
            return self.fail(too_large().help("compute a part of it in a `Set` state").recurring());
        }
        let mut meaning = definition.body.clone();
        meaning.substitute(&args, span);
        if meaning.height() > MAX_DEPTH {
            return self.fail(too_large().help(format!("it is nested more than {MAX_DEPTH} deep")));
        }
        let listed: Vec<String> = args.iter().map(|(_, arg)| arg.to_string()).collect();
        let written =
            if definition.params.is_some() { format!("{name}({})", listed.join(", ")).into() } else { name.clone() };
        *expr = Expr { kind: meaning.kind, span, written_as: Some(written), definition: Some(name.clone()) };
        Typed { ty: definition.result.ty.clone(), origin }
    }

    /// Makes a record, or each of a list of records or of an enum's values, print by its label.
    pub(crate) fn by_label(&self, expr: &mut Expr, ty: &Type) {
        let label = match (if let Type::List(element) = ty { &**element } else { ty }, ty) {
            (Type::Record(record), _) => record.name.as_ref().and_then(|name| self.globals.labels.get(name)).cloned(),
            // In a text that is stored, a tool may rely on the values' own names.
            (Type::Enum(labels), Type::List(_)) if self.is_speaking => {
                Some(Arc::new(Template::of_enum(labels.clone(), expr.span)))
            }
            _ => None,
        };
        let Some(label) = label else { return };
        let (span, value) = (expr.span, Box::new(expr.clone()));
        let kind = if let Type::List(_) = ty {
            let element = Name::from("#labelled");
            let body = Kind::Labelled(Box::new(Expr::new(Kind::Var(element.clone()), span)), label.clone());
            Kind::Over(Iteration::Map, value, element, Box::new(Expr::new(body, span)))
        } else {
            Kind::Labelled(value, label.clone())
        };
        *expr = Expr::new(kind, span);
    }
}
