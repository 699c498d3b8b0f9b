//! What a JSON schema describes, as far as wf's types can say it.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use wf_lang::{Json, MoneyForm, is_name};

use super::document::{Document, elements, entries};
use super::names::words;

/// Of lists, maps and records within one another. Deeper fields are left out.
const MAX_DEPTH: usize = 7;
/// Of schemas that are being read at once.
const MAX_OPEN: usize = 48;
const MONEY_WORDS: [&str; 9] = ["amount", "price", "total", "subtotal", "balance", "cost", "fee", "tax", "cents"];
const MINOR_UNITS: [&str; 3] = ["cents", "smallest currency unit", "minor unit"];

#[derive(Clone, PartialEq)]
pub(super) enum Kind {
    Plain(&'static str),
    Amount(MoneyForm),
    Enum { name: String, values: Vec<String> },
    Record(Rc<Record>),
    List(Box<Shape>),
    Map(Box<Shape>),
}

#[derive(Clone, PartialEq)]
pub(super) struct Shape {
    pub(super) kind: Kind,
    pub(super) is_optional: bool,
}

pub(super) struct Record {
    pub(super) name: String,
    pub(super) fields: BTreeMap<String, Shape>,
    /// Each field that is not among those, with the reason.
    pub(super) left_out: Vec<(String, String)>,
    depth: usize,
    amounts: Vec<MoneyForm>,
}

impl PartialEq for Record {
    /// Records share their parts, and comparing those field by field could take for ever.
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Shape {
    fn depth(&self) -> usize {
        match &self.kind {
            Kind::Record(record) => record.depth,
            Kind::List(inner) | Kind::Map(inner) => 1 + inner.depth(),
            _ => 0,
        }
    }

    pub(super) fn has_amount(&self, form: MoneyForm) -> bool {
        match &self.kind {
            Kind::Record(record) => record.amounts.contains(&form),
            Kind::List(inner) | Kind::Map(inner) => inner.has_amount(form),
            kind => *kind == Kind::Amount(form),
        }
    }

    pub(super) fn or_none(self, is_optional: bool) -> Self {
        Self { is_optional: self.is_optional || is_optional, ..self }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Direction {
    Sent,
    Received,
}

/// The name of what a schema describes, and of what holds that.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub(super) owner: &'a str,
    pub(super) field: &'a str,
}

impl Place<'_> {
    fn name(self) -> String {
        format!("{} {}", self.owner, self.field)
    }
}

pub(super) struct Property<'a> {
    pub(super) schema: &'a Json,
    pub(super) is_required: bool,
}

pub(super) struct Shapes<'a> {
    document: &'a Document,
    /// By the schema's address. `None` while it is being read.
    known: HashMap<(*const Json, Direction), Option<Result<Shape, String>>>,
    open: usize,
    /// Every amount that is a whole number is in cents.
    in_minor_units: bool,
}

fn types(schema: &Json) -> Vec<&str> {
    schema["type"].as_str().into_iter().chain(elements(&schema["type"]).filter_map(Json::as_str)).collect()
}

fn alternatives(schema: &Json) -> impl Iterator<Item = &Json> {
    elements(&schema["anyOf"]).chain(elements(&schema["oneOf"]))
}

pub(super) fn is_named_as_money(field: &str) -> bool {
    let named = words(field);
    named.last().is_some_and(|it| MONEY_WORDS.contains(&&**it)) || named.first().is_some_and(|it| it == "amount")
}

/// OpenAPI has no type for money, so it goes by the field's name. A whole number counts only if it is said to be cents.
fn amount(schema: &Json, field: &str, ty: &str, in_minor_units: bool) -> Option<MoneyForm> {
    let (named, format) = (words(field), schema["format"].as_str().unwrap_or_default());
    let said = format!("{} {}", named.join(" "), schema["description"].as_str().unwrap_or_default().to_lowercase());
    let is_in_cents =
        MINOR_UNITS.iter().any(|it| format!(" {said}").contains(&format!(" {it}")) || said.contains(&format!("[{it}")));
    let has_digits = format == "decimal" || schema["pattern"].as_str().is_some_and(|it| it.contains("\\d"));
    match ty {
        _ if !is_named_as_money(field) && format != "money" => None,
        "integer" => (is_in_cents || in_minor_units).then_some(MoneyForm::MinorUnits),
        _ if is_in_cents => None,
        "number" => Some(MoneyForm::Number),
        "string" => (has_digits || format == "money").then_some(MoneyForm::Text),
        _ => None,
    }
}

impl<'a> Shapes<'a> {
    pub(super) fn new(document: &'a Document, in_minor_units: bool) -> Self {
        Self { document, known: HashMap::new(), open: 0, in_minor_units }
    }

    pub(super) fn of(&mut self, written: &'a Json, place: Place<'_>, direction: Direction) -> Result<Shape, String> {
        let schema = self.document.resolve(written)?;
        let own_name = written["$ref"].as_str().and_then(|it| it.rsplit('/').next());
        let place = own_name.map_or(place, |field| Place { owner: "", field });
        let key = (std::ptr::from_ref(schema), direction);
        let shape = match self.known.get(&key) {
            Some(known) => known.clone().unwrap_or_else(|| Err("it contains itself".into())),
            None if self.open >= MAX_OPEN => Err("it nests too deeply".into()),
            None => {
                self.known.insert(key, None);
                self.open += 1;
                let shape = self.read(schema, place, direction);
                self.open -= 1;
                self.known.insert(key, Some(shape.clone()));
                shape
            }
        };
        let may_be_null = [written, schema].iter().any(|it| it["nullable"] == true || types(it).contains(&"null"));
        Ok(shape?.or_none(may_be_null || elements(&schema["enum"]).any(Json::is_null)))
    }

    /// With those of the schemas in its `allOf`. What only one of its alternatives has is optional.
    pub(super) fn properties(
        &self,
        schema: &'a Json,
        direction: Direction,
    ) -> Result<BTreeMap<&'a str, Property<'a>>, String> {
        let (mut all, mut required) = (BTreeMap::new(), Vec::new());
        let (mut parts, mut seen) = (vec![(schema, true)], Vec::new());
        let hidden = if direction == Direction::Sent { "readOnly" } else { "writeOnly" };
        while let Some((part, always_holds)) = parts.pop() {
            let part = self.document.resolve(part)?;
            if seen.contains(&std::ptr::from_ref(part)) {
                continue;
            }
            seen.push(std::ptr::from_ref(part));
            required.extend(elements(&part["required"]).filter(|_| always_holds).filter_map(Json::as_str));
            for (name, schema) in entries(&part["properties"]).filter(|it| it.1[hidden] != true) {
                all.entry(&**name).or_insert(schema);
            }
            parts.extend(alternatives(part).map(|it| (it, false)));
            parts.extend(elements(&part["allOf"]).map(|it| (it, always_holds)));
        }
        Ok(all
            .into_iter()
            .map(|(name, schema)| (name, Property { schema, is_required: required.contains(&name) }))
            .collect())
    }

    fn read(&mut self, schema: &'a Json, place: Place<'_>, direction: Direction) -> Result<Shape, String> {
        let has_properties = !schema["properties"].is_null();
        let says_something =
            |part: &&Json| entries(part).any(|it| !["description", "nullable", "title"].contains(&&**it.0));
        let parts: Vec<_> = elements(&schema["allOf"]).filter(says_something).collect();
        if let ([only], false) = (&*parts, has_properties) {
            return self.of(only, place, direction);
        } else if alternatives(schema).next().is_some() && !has_properties && parts.is_empty() {
            return self.either(schema, place, direction);
        }
        let mut kinds = types(schema);
        kinds.retain(|it| *it != "null");
        kinds.sort_unstable();
        let values: Vec<_> = elements(&schema["enum"]).filter(|it| !it.is_null()).map(Json::as_str).collect();
        let mut values: Vec<String> =
            values.into_iter().map(|it| it.map(Into::into)).collect::<Option<_>>().unwrap_or_default();
        values.sort_unstable();
        values.dedup();
        let kind = match (&*kinds, schema["format"].as_str().unwrap_or_default()) {
            ([] | ["string"], _) if !values.is_empty() => Kind::Enum { name: place.name(), values },
            ([ty], _) if let Some(form) = amount(schema, place.field, ty, self.in_minor_units) => Kind::Amount(form),
            (["string"], "binary") => return Err("it is a file".into()),
            (["string"], "date") => Kind::Plain("Date"),
            (["string"], "date-time") => Kind::Plain("DateTime"),
            // What a service holds as an address is often none.
            (["string"], "email") if direction == Direction::Sent => Kind::Plain("Email"),
            (["string"] | ["integer", "string"], _) => Kind::Plain("Text"),
            ([], _) if schema["const"].is_string() => Kind::Plain("Text"),
            (["integer"], _) => Kind::Plain("Int"),
            (["number"] | ["integer", "number"], _) => Kind::Plain("Decimal"),
            (["boolean"], _) => Kind::Plain("Bool"),
            (["array"], _) => Kind::List(self.of(&schema["items"], place, direction)?.into()),
            ([] | ["object"], _) if has_properties || !parts.is_empty() => self.record(schema, place, direction)?,
            (["object"], _) => Kind::Map(self.of(&schema["additionalProperties"], place, direction)?.into()),
            ([], _) => return Err("it can hold anything".into()),
            (several, _) => return Err(format!("it can be {}", several.join(" or "))),
        };
        Ok(Shape { kind, is_optional: false })
    }

    fn either(&mut self, schema: &'a Json, place: Place<'_>, direction: Direction) -> Result<Shape, String> {
        let (nulls, mut options): (Vec<_>, Vec<_>) = alternatives(schema).partition(|it| types(it) == ["null"]);
        // Stripe gives an id unless it is asked to expand it.
        if !schema["x-expansionResources"].is_null() {
            options.truncate(1);
        }
        let shapes: Vec<_> = options.into_iter().map(|it| self.of(it, place, direction)).collect();
        let may_be_none = !nulls.is_empty() || shapes.iter().flatten().any(|it| it.is_optional);
        let all = |is: fn(&Kind) -> bool| shapes.iter().all(|it| it.as_ref().is_ok_and(|it| is(&it.kind)));
        let first = shapes.iter().flatten().next().map(|it| it.kind.clone());
        let kind = match first {
            None => return shapes.into_iter().next().unwrap_or_else(|| Err("it is always null".into())),
            Some(first) if shapes.iter().all(|it| it.as_ref().is_ok_and(|it| it.kind == first)) => first,
            _ if all(|it| matches!(it, Kind::Record(_))) => self.record(schema, place, direction)?,
            Some(first) if all(|it| matches!(it, Kind::Amount(MoneyForm::Number | MoneyForm::Text))) => first,
            _ if all(|it| matches!(it, Kind::Plain("Text" | "Int") | Kind::Enum { .. }))
                && direction == Direction::Received =>
            {
                Kind::Plain("Text")
            }
            // The service takes any of them.
            Some(first) if direction == Direction::Sent => first,
            Some(_) => return Err("it can be of several types".into()),
        };
        Ok(Shape { kind, is_optional: may_be_none })
    }

    fn record(&mut self, schema: &'a Json, place: Place<'_>, direction: Direction) -> Result<Kind, String> {
        let (name, mut fields, mut left_out) = (place.name(), BTreeMap::new(), Vec::new());
        for (field, Property { schema: own, is_required }) in self.properties(schema, direction)? {
            let shape = match self.of(own, Place { owner: &name, field }, direction) {
                Ok(_) if !is_name(field) => Err("a field cannot have that name".into()),
                Ok(shape) if shape.depth() >= MAX_DEPTH => Err("it nests too deeply".into()),
                Ok(_) if !self.agree_on(schema, field, own) => Err("it can be of several types".into()),
                shape => shape,
            };
            match shape {
                Ok(shape) => drop(fields.insert(field.to_owned(), shape.or_none(!is_required))),
                Err(why) if is_required && direction == Direction::Sent => return Err(format!("`{field}`: {why}")),
                Err(why) => left_out.push((field.to_owned(), why)),
            }
        }
        if fields.is_empty() {
            return Err("it has no field that a type can hold".into());
        }
        let depth = 1 + fields.values().map(Shape::depth).max().unwrap_or(0);
        let mut amounts = vec![MoneyForm::Number, MoneyForm::MinorUnits];
        amounts.retain(|form| fields.values().any(|it| it.has_amount(*form)));
        Ok(Kind::Record(Record { name, fields, left_out, depth, amounts }.into()))
    }

    /// Whether each alternative that has this field gives it the type of `chosen`.
    fn agree_on(&self, schema: &Json, field: &str, chosen: &Json) -> bool {
        let theirs = alternatives(schema).filter_map(|it| self.document.resolve(it).ok()?["properties"].get(field));
        let shaping = ["type", "$ref", "enum", "format", "items", "properties", "anyOf", "oneOf", "allOf"];
        theirs.into_iter().all(|it| shaping.iter().all(|key| it[key] == chosen[key]))
    }
}
