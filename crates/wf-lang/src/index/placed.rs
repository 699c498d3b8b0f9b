//! From spans, which may cover more than a name, to the very bytes of each name.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::declared::{Declared, Named, Scope, Written, sql_parameters, words};
use super::records::Records;
use super::{Binding, Held, Index, Kind, Mention, Role, Seen, Symbol};
use crate::syntax::{self, Span, Text, layout};
use crate::{Sources, source};

/// Finding a place in a string takes a walk through it. This is far above the longest template.
const MAX_STRING_BYTES: usize = 64 << 10;

/// The number of a file, and a byte of it.
type Start = (usize, usize);

struct Place {
    file: usize,
    /// The string that it lies in.
    string: Range<usize>,
    range: Range<usize>,
}

struct Placer<'a> {
    sources: &'a Sources,
    declared: &'a Declared,
    /// Each with its end. They do not overlap.
    scopes: BTreeMap<Start, (usize, &'a Scope)>,
    /// For each translated string, the strings that it translates.
    originals: HashMap<Start, Vec<Start>>,
    mentions: BTreeMap<(Start, Symbol), Mention>,
}

impl Index {
    /// Adds what one compilation found. Each translation is another.
    pub(crate) fn add(&mut self, sources: &Sources, mut declared: Declared, seen: Vec<Seen>) {
        let own = sources.files.iter().filter(|file| !source::is_built_in(&file.path));
        self.files.extend(own.map(|file| (file.path.as_str().into(), file.text.clone())));
        add_named_files(&mut declared, sources);
        let (scopes, originals, mentions) = Default::default();
        let mut placer = Placer { sources, declared: &declared, scopes, originals, mentions };
        for (span, scope) in &declared.scopes {
            placer.scopes.extend(sources.find(*span).map(|(file, range)| ((file, range.start), (range.end, scope))));
        }
        declared.names.iter().for_each(|named| _ = placer.named(named));
        placer.expressions(&seen);
        self.mentions.extend(placer.mentions.into_values().filter(|it| self.files.contains_key(&it.file)));
        fn key(it: &Mention) -> (&str, usize, &Symbol) {
            (&it.file, it.range.start, &it.symbol)
        }
        self.mentions.sort_by(|one, other| key(one).cmp(&key(other)));
        self.mentions.dedup_by(|one, other| key(one) == key(other));
        for it in seen {
            if let Seen::Cursor(offers) = it {
                self.at_cursor.get_or_insert(offers);
            }
        }
    }
}

/// The names in files of SQL and in translations, which are read only while compiling.
fn add_named_files(declared: &mut Declared, sources: &Sources) {
    let text_of = |named: &Text| {
        let (from, _) = sources.find(named.span)?;
        Some(&*sources.get(&source::resolve(&sources.files[from].path, named)?)?.text)
    };
    for (tool, file) in &declared.queries {
        for (_, name) in text_of(file).into_iter().flat_map(sql_parameters) {
            let symbol = Symbol::new(Kind::Parameter, tool, name);
            declared.names.push(Named { span: Span::of(name), symbol, role: Written::Uses });
        }
    }
    for file in std::mem::take(&mut declared.translations) {
        let text = text_of(&file).filter(|text| layout::too_deep(text).is_none());
        if let Some(translation) = text.and_then(|text| syntax::parse(text).ok()) {
            declared.translation(&translation);
        }
    }
}

fn occurrences<'a>(text: &'a str, name: &'a str) -> impl DoubleEndedIterator<Item = usize> {
    words(text).filter(move |(_, word)| *word == name).map(|(at, _)| at)
}

impl<'a> Placer<'a> {
    fn text(&self, file: usize) -> &'a str {
        &self.sources.files[file].text
    }

    fn place(&self, span: Span) -> Option<Place> {
        let (file, string) = self.sources.find(span).filter(|(_, string)| string.len() <= MAX_STRING_BYTES)?;
        let literal = self.text(file).get(string.clone())?;
        let offset = |at| string.start + layout::offset_in_literal(literal, at);
        let range = span.inner().map_or(string.clone(), |inner| offset(inner.start)..offset(inner.end));
        Some(Place { file, string, range })
    }

    /// Where `name` is first written in the span.
    fn find(&self, span: Span, name: &str) -> Option<Place> {
        let place = self.place(span)?;
        let text = self.text(place.file).get(place.range.clone())?;
        // The `r` of a raw string is no name.
        let opening = if span.inner().is_none() { text.find('"').map_or(0, |at| at + 1) } else { 0 };
        // Not every name is one word: a condition's is a sentence.
        let at = occurrences(&text[opening..], name).next().or_else(|| text[opening..].find(name))?;
        let start = place.range.start + opening + at;
        Some(Place { range: start..start + name.len(), ..place })
    }

    fn add(&mut self, file: usize, start: usize, symbol: Symbol, role: Role, held: Option<Held>) {
        let (path, range) = (&self.sources.files[file].path, start..start + symbol.name.len());
        let mention = |symbol| Mention { file: path.as_str().into(), range, symbol, role, held };
        self.mentions.entry(((file, start), symbol.clone())).or_insert_with(|| mention(symbol));
    }

    fn named(&mut self, Named { span, symbol, role }: &Named) -> Option<()> {
        let place = self.find(*span, &symbol.name)?;
        let role = match role {
            Written::Declares(value) => Role::Declares(place.string.start..self.sources.find(*value)?.1.end),
            Written::Fills => Role::Fills,
            Written::Uses => Role::Uses,
        };
        self.add(place.file, place.range.start, symbol.clone(), role, None);
        Some(())
    }

    fn scope(&self, start: Start) -> Option<&'a Scope> {
        let ((file, _), (end, scope)) = self.scopes.range(..=start).next_back()?;
        (*file == start.0 && start.1 < *end).then_some(*scope)
    }

    /// The strings whose names this one reads: itself, or those that it translates.
    fn originals(&self, place: &Place) -> Vec<Start> {
        let start = (place.file, place.string.start);
        self.originals.get(&start).cloned().unwrap_or_else(|| vec![start])
    }

    /// Outside a flow, the compiler only assumes an origin.
    fn held_in(&self, string: Start, held: &Held) -> Option<Held> {
        let is_in_flow = matches!(self.scope(string), Some(Scope::Flow(_)));
        Some(Held { ty: held.ty.clone(), origin: held.origin.filter(|_| is_in_flow) })
    }

    fn expressions(&mut self, seen: &[Seen]) {
        let start = |span: &Span| self.sources.find(*span).map(|(file, range)| (file, range.start));
        for it in seen {
            if let Seen::Translated { original, text, .. } = it
                && let Some((original, text)) = start(original).zip(start(text))
            {
                self.originals.entry(text).or_default().push(original);
            }
        }
        let records = Records::of(seen);
        seen.iter().for_each(|it| _ = self.seen(it, &records));
        for it in seen {
            if let Seen::Translated { original, key, .. } = it {
                self.copy(*original, *key);
            }
        }
    }

    fn seen(&mut self, seen: &Seen, records: &Records) -> Option<()> {
        match seen {
            Seen::Name { span, name, binding, held } => {
                let place = self.find(*span, name)?;
                for string in self.originals(&place) {
                    let held = self.held_in(string, held);
                    let symbol = match binding {
                        Binding::Local => self.local(&place, string, name, &held),
                        Binding::Around => self.declared.variable(self.scope(string), name),
                        Binding::Definition => Symbol::new(Kind::Definition, "", name),
                    };
                    self.add(place.file, place.range.start, symbol, Role::Uses, held);
                }
            }
            Seen::Bound { span, name, held } => {
                let place = self.place(*span)?;
                for string in self.originals(&place) {
                    self.local(&place, string, name, &self.held_in(string, held));
                }
            }
            Seen::Field { span, name, record, held } => {
                let place = self.find(*span, name)?;
                let held = self.held_in(*self.originals(&place).first()?, held);
                self.add(place.file, place.range.start, records.field(record, name), Role::Uses, held);
            }
            Seen::Symbol(span, symbol) => {
                self.named(&Named { span: *span, symbol: symbol.clone(), role: Written::Uses });
            }
            Seen::Filled { state, name, held } => {
                let (file, key) = self.sources.find(*state)?;
                let after_key = self.mentions.range_mut(((file, key.end), Symbol::new(Kind::Type, "", ""))..);
                let mut within = after_key
                    .map(|(_, it)| it)
                    .take_while(|it| !matches!(it.role, Role::Declares(_)) || it.symbol.kind == Kind::Local);
                within.find(|it| it.role == Role::Fills && it.symbol.name == *name)?.held = Some(held.clone());
            }
            Seen::Record(record, fields) => {
                for (name, value) in fields {
                    let Place { file, string, range } = self.place(*value)?;
                    let before = self.text(file).get(string.start..range.start)?;
                    let key = before.trim_end().strip_suffix(':')?.trim_end().strip_suffix(&**name)?;
                    self.add(file, string.start + key.len(), records.field(record, name), Role::Uses, None);
                }
            }
            Seen::Fits(..) | Seen::Translated { .. } | Seen::Cursor(_) => {}
        }
        Some(())
    }

    /// No local name can hide another, so it is declared by the last `name =>` or `for name` before it.
    fn local(&mut self, used: &Place, original: Start, name: &str, held: &Option<Held>) -> Symbol {
        let before = self.text(used.file).get(used.string.start..used.range.start).unwrap_or_default();
        let declares = |at: &usize| {
            let is_loop = before[..*at]
                .trim_end()
                .strip_suffix("for")
                .is_some_and(|it| it.trim_end_matches([' ', '\n', '\t', '-', '+']).ends_with("{%"));
            is_loop || before[at + name.len()..].trim_start().starts_with("=>")
        };
        let Some((number, at)) = occurrences(before, name).filter(declares).enumerate().last() else {
            return Symbol::new(Kind::Undeclared, "", name);
        };
        let owner = format!("{}:{}:{number}", self.sources.files[original.0].path, original.1);
        let (symbol, start) = (Symbol::new(Kind::Local, &owner, name), used.string.start + at);
        self.add(used.file, start, symbol.clone(), Role::Declares(start..start + name.len()), held.clone());
        symbol
    }

    /// A translation's key has the words of its original, and so the same names.
    fn copy(&mut self, original: Span, key: Span) -> Option<()> {
        let (original, key) = (self.place(original)?, self.place(key)?);
        let first = ((original.file, original.string.start), Symbol::new(Kind::Type, "", ""));
        let within =
            self.mentions.range(first..).take_while(|((start, _), _)| *start < (original.file, original.string.end));
        for Mention { range, symbol, held, .. } in within.map(|(_, it)| it.clone()).collect::<Vec<_>>() {
            let earlier =
                occurrences(&self.text(original.file)[original.string.start..range.start], &symbol.name).count();
            let at = occurrences(&self.text(key.file)[key.string.clone()], &symbol.name).nth(earlier)?;
            self.add(key.file, key.string.start + at, symbol, Role::Uses, held);
        }
        Some(())
    }
}
