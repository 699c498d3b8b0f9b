//! Named types, and type expressions such as `fact List<Order>?`.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;
use rust_decimal::Decimal;

use super::personal::{CUSTOMER, SENSITIVE};
use super::{entries, named, strings};
use crate::diagnostic::{Problem, Report};
use crate::expr::Globals;
use crate::syntax::{Digits, Looks, Span, Table, Text, TypeDecl, WrittenType};
use crate::{Bounds, Declared, Field, Name, Pattern, Record, RecordKind, Type, Unit, Variant};

/// How deep types may nest, through names too.
const MAX_DEPTH: usize = 16;
const BUILT_IN: [&str; 10] = ["Bool", "Int", "Decimal", "Money", "Text", "Email", "Date", "Duration", "List", "Map"];

pub(super) const NAME: &str = "name";
pub(super) const PROSE: &str = "prose";

pub(super) struct Types {
    pub(super) globals: Globals,
    named: IndexMap<Name, Type>,
    pub(super) looks: IndexMap<Name, Looks>,
}

/// The declarations that are still to be built, so that a type may be used above its declaration.
type Waiting = IndexMap<Name, (Text, Option<TypeDecl>)>;

impl Types {
    pub(super) fn new(table: Table<WrittenType>, globals: Globals, report: &mut Report) -> Self {
        let mut types = Self { globals, named: IndexMap::new(), looks: IndexMap::new() };
        let mut waiting = Waiting::new();
        for (name, (key, written)) in named(table, "type", report) {
            let (declaration, looks) = written.and_then(|it| report.take(it.0)).unzip();
            types.looks.extend(looks.map(|looks| (name.clone(), looks)));
            waiting.insert(name, (key, declaration));
        }
        let names: Vec<Name> = waiting.keys().cloned().collect();
        // Until it is built, a use of a name is a cycle, which is reported as one and not as an unknown name.
        types.named.extend(names.iter().map(|name| (name.clone(), Type::Unknown)));
        names.iter().for_each(|name| types.build(name, &mut waiting, &mut Vec::new(), report));
        types
    }

    /// A type that a catalogue makes.
    pub(super) fn add(&mut self, name: &str, ty: Type, span: Span, report: &mut Report) {
        if BUILT_IN.contains(&name) || self.named.insert(name.into(), ty).is_some() {
            let problem =
                Problem::new(span, format!("this catalogue makes the type `{name}`, and there is one already"));
            report.add(problem.help("give its item another name"));
        }
    }

    pub(super) fn get(&self, name: &str) -> Option<&Type> {
        self.named.get(name)
    }

    fn build(&mut self, name: &Name, waiting: &mut Waiting, chain: &mut Vec<Name>, report: &mut Report) {
        let Some((key, declaration)) = waiting.swap_remove(name) else { return };
        if BUILT_IN.contains(&&**name) {
            return report
                .add(Problem::new(key.span, format!("`{name}` is a built-in type")).help("choose another name"));
        }
        let Some(declaration) = declaration else { return };
        let parts: Vec<&Text> = match &declaration {
            TypeDecl::Alias(text) | TypeDecl::Range(text) => vec![text],
            TypeDecl::Record(fields) => fields.0.iter().filter_map(|(_, it)| it.parsed.as_ref().ok()).collect(),
            _ => vec![],
        };
        chain.push(name.clone());
        for part in parts {
            for used in part.split(|c: char| !c.is_alphanumeric() && c != '_').map(Name::from) {
                if chain.contains(&used) {
                    report.error(part.span, format!("`{used}` contains itself"));
                } else if chain.len() > MAX_DEPTH && waiting.contains_key(&used) {
                    report.error(part.span, format!("types are nested more than {MAX_DEPTH} deep"));
                    waiting.swap_remove(&used);
                } else {
                    self.build(&used, waiting, chain, report);
                }
            }
        }
        chain.pop();
        let ty = self.declared_type(name, &key, declaration, report);
        if ty.fits(MAX_DEPTH) {
            self.named.insert(name.clone(), ty);
        } else {
            report.error(
                key.span,
                format!("`{name}` is nested more than {MAX_DEPTH} deep, or holds more than {} fields", Type::MAX_SIZE),
            );
        }
    }

    fn declared_type(&self, name: &Name, key: &Text, declaration: TypeDecl, report: &mut Report) -> Type {
        let enumeration = |variants: Vec<Variant>, report: &mut Report| {
            if variants.is_empty() {
                report.error(key.span, format!("`{name}` has no values"));
            }
            report.enums.push((name.clone(), variants.iter().map(|it| it.name.clone()).collect()));
            self.globals.enumeration(name.clone(), variants)
        };
        match declaration {
            TypeDecl::Int { min, max, unit } => Type::Int(bounds(min, max, unit, key, report)),
            TypeDecl::Decimal { min, max, unit } => Type::Decimal(bounds(min, max, unit, key, report)),
            TypeDecl::Money { min, max } => Type::Money(self.globals.currency, bounds(min, max, None, key, report)),
            TypeDecl::Text { max } => Type::Text(Some(max)),
            TypeDecl::Alias(text) => self.plain(&text, report),
            TypeDecl::Range(text) => self.range(name, &text, report),
            TypeDecl::Pattern(source) => {
                let pattern = Pattern::new(name.clone(), &source)
                    .map_err(|cause| Problem::new(source.span, format!("bad pattern: {cause}")));
                report.take(pattern).map_or(Type::Unknown, |pattern| Type::Pattern(Arc::new(pattern)))
            }
            TypeDecl::OneOf(values) => {
                let mut seen = HashSet::new();
                for repeated in values.iter().filter(|it| !seen.insert(&it.value)) {
                    report.error(repeated.span, format!("`{}` is listed twice", &**repeated));
                }
                enumeration(values.iter().map(|it| Variant::new(Name::from(&**it), vec![])).collect(), report)
            }
            TypeDecl::Labels(labels) => {
                let variant = |(name, (_, examples)): (_, (_, Option<_>))| {
                    Variant::new(name, strings(examples.unwrap_or_default()))
                };
                enumeration(entries(labels, "label", report).into_iter().map(variant).collect(), report)
            }
            TypeDecl::Record(fields) => {
                let fields = named(fields, "field", report).into_iter().map(|(name, (_, text))| {
                    let (ty, marks) =
                        text.map_or((Type::Unknown, vec![]), |text| self.marked(&text, &["said"], report));
                    (name, Field { ty, said: !marks.is_empty() })
                });
                Type::Record(Arc::new(Record {
                    name: Some(name.clone()),
                    fields: fields.collect(),
                    kind: RecordKind::Plain,
                }))
            }
        }
    }

    fn range(&self, name: &Name, text: &Text, report: &mut Report) -> Type {
        match self.plain(text, report) {
            Type::Unknown => Type::Unknown,
            end if end.is_ordered() && !matches!(end, Type::DateTime(_)) => {
                let fields = ["min", "max"].map(|it| (it.into(), Field { ty: end.clone().optional(), said: false }));
                Type::Record(Arc::new(Record {
                    name: Some(name.clone()),
                    fields: fields.into(),
                    kind: RecordKind::Range,
                }))
            }
            other => {
                let problem = Problem::new(text.span, format!("there is no range of {other}"));
                report.add(problem.help("a range is of Int, Decimal, Money, Date, Time or Duration"));
                Type::Unknown
            }
        }
    }

    pub(super) fn plain(&self, text: &Text, report: &mut Report) -> Type {
        self.marked(text, &[], report).0
    }

    /// A type that may be marked `fact`, or with one of the `others`.
    pub(super) fn declared(&self, text: Option<&Text>, others: &[&str], report: &mut Report) -> Declared {
        let allowed = [&["fact"], others].concat();
        let (ty, marks) = text.map_or((Type::Unknown, vec![]), |text| self.marked(text, &allowed, report));
        Declared { ty, fact: marks.contains(&"fact") }
    }

    /// The type of something that comes from a tool or a backend, and so is a fact unless it is marked `said`.
    pub(super) fn result(&self, text: &Text, report: &mut Report) -> Declared {
        let (ty, marks) = self.marked(text, &["said"], report);
        Declared { ty, fact: marks.is_empty() }
    }

    /// A type, and which of the `allowed` marks stand before it.
    pub(super) fn marked(&self, text: &Text, allowed: &[&str], report: &mut Report) -> (Type, Vec<&'static str>) {
        let (mut marks, mut range) = (Vec::new(), trimmed(text, 0..text.len()));
        while let Some(mark) = leading_mark(&text[range.clone()]) {
            if allowed.contains(&mark) {
                marks.push(mark);
            } else {
                let help = match mark {
                    "fact" => {
                        "parameters, a flow's result and session values can be `fact`; a slot holds what was said, or a choice among facts"
                    }
                    "said" => "a tool's result, a signal's payload and the fields of a record can be `said`",
                    SENSITIVE | CUSTOMER => "it is for slots, a flow's parameters and session values",
                    NAME | PROSE => "it is for a slot of the type `Text`",
                    _ => "only a session value can be `fixed`",
                };
                report.add(
                    Problem::new(
                        text.span.part(range.start..range.start + mark.len()),
                        format!("`{mark}` does not apply here"),
                    )
                    .help(help),
                );
            }
            range = trimmed(text, range.start + mark.len()..range.end);
        }
        (report.take(self.parse(text, range, 0)).unwrap_or(Type::Unknown), marks)
    }

    fn parse(&self, text: &Text, range: Range<usize>, depth: usize) -> Result<Type, Problem> {
        let range = trimmed(text, range);
        let (written, span) = (&text[range.clone()], text.span.part(range.clone()));
        let inner = |skip: usize| self.parse(text, range.start + skip..range.end - 1, depth + 1);
        Ok(match written {
            _ if depth > MAX_DEPTH => {
                return Err(Problem::new(span, format!("types are nested more than {MAX_DEPTH} deep")));
            }
            _ if written.ends_with('?') => inner(0)?.optional(),
            _ if written.starts_with("List<") && written.ends_with('>') => inner("List<".len())?.list(),
            _ if written.starts_with("Map<") && written.ends_with('>') => Type::Map(Arc::new(inner("Map<".len())?)),
            "Bool" => Type::Bool,
            "Int" => Type::INT,
            "Decimal" => Type::DECIMAL,
            "Money" => Type::Money(self.globals.currency, Bounds::default()),
            "Text" => Type::TEXT,
            "Email" => Type::Email,
            "Date" => Type::Date(self.globals.zone.clone()),
            // A workflow may have types of its own with these names.
            "Time" if !self.named.contains_key(written) => Type::Time,
            "DateTime" if !self.named.contains_key(written) => Type::DateTime(self.globals.zone.clone()),
            "Duration" => Type::Duration,
            "List" | "Map" => {
                return Err(Problem::new(span, format!("`{written}` needs the type of its elements"))
                    .help(format!("write `{written}<Text>`")));
            }
            name => {
                let known = self.named.keys().map(|it| &**it).chain(built_in_types().map(|it| it as &str));
                self.named.get(name).cloned().ok_or_else(|| Problem::unknown(span, "type", name, known))?
            }
        })
    }
}

pub(crate) fn built_in_types() -> impl Iterator<Item = &'static str> {
    BUILT_IN.into_iter().chain(["Time", "DateTime"])
}

fn trimmed(text: &str, range: Range<usize>) -> Range<usize> {
    let start = range.end - text[range.clone()].trim_start().len();
    start..start + text[range].trim().len()
}

/// Symbols are too short for a spelling distance to mean much, so only their case and a plural are forgiven.
fn unknown_unit(symbol: &Text) -> Problem {
    let symbols = || Unit::all().map(Unit::symbol);
    let near = |written: &str| symbols().find(|known| known.eq_ignore_ascii_case(written));
    let help = match near(symbol).or_else(|| near(symbol.strip_suffix('s')?)) {
        Some(known) => format!("did you mean `{known}`?"),
        None => format!("the units are {}", symbols().collect::<Vec<_>>().join(", ")),
    };
    Problem::new(symbol.span, format!("unknown unit `{}`", &**symbol)).help(help)
}

pub(super) fn bounds(
    min: Option<Digits>,
    max: Option<Digits>,
    unit: Option<Text>,
    key: &Text,
    report: &mut Report,
) -> Bounds {
    let unit = unit.and_then(|symbol| report.take(Unit::named(&symbol).ok_or_else(|| unknown_unit(&symbol))));
    let mut number = |Digits(text)| {
        report.take(Decimal::from_str_exact(&text).map_err(|_| Problem::new(text.span, "expected a number")))
    };
    let bounds = Bounds { min: min.and_then(&mut number), max: max.and_then(&mut number), unit };
    if bounds.min.zip(bounds.max).is_some_and(|(min, max)| min > max) {
        report.error(key.span, format!("`{}` has a `min` above its `max`", &**key));
    }
    bounds
}

pub(super) fn leading_mark(written: &str) -> Option<&'static str> {
    let leads = |mark: &&str| written.strip_prefix(*mark).is_some_and(|after| after.starts_with(char::is_whitespace));
    ["fact", "said", "fixed", SENSITIVE, CUSTOMER, NAME, PROSE].into_iter().find(leads)
}
