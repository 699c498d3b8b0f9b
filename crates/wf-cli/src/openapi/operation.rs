//! One operation of a document as a tool.

use indexmap::IndexMap;
use wf_lang::{Json, MoneyForm, is_name};

use super::document::{Document, elements, entries};
use super::names::{free, one_line, snake};
use super::service::Service;
use super::shape::{Direction, Kind, Place, Shape, Shapes, is_named_as_money};
use super::types::{Types, doubt, table};

const METHODS: [&str; 8] = ["get", "post", "put", "patch", "delete", "head", "options", "trace"];
const FORM: &str = "application/x-www-form-urlencoded";
const PAGING_PARAMETERS: [&str; 6] = ["page", "offset", "cursor", "starting_after", "page_token", "after"];

pub(super) struct Operation<'a> {
    /// The tool's.
    pub(super) name: String,
    pub(super) method: &'static str,
    pub(super) path: &'a str,
    pub(super) declared: &'a Json,
    /// Those of all the path's operations.
    shared_parameters: &'a Json,
}

pub(super) fn all(document: &Document) -> Vec<Operation<'_>> {
    let mut all: IndexMap<String, Operation<'_>> = IndexMap::new();
    for (path, item) in entries(&document.0["paths"]).filter(|it| it.0.starts_with('/')) {
        let item = document.resolve(item).unwrap_or(item);
        for (method, declared) in METHODS.into_iter().filter_map(|it| Some((it, item.get(it)?))) {
            let id = declared["operationId"]
                .as_str()
                .filter(|it| it.is_ascii() && !it.is_empty())
                .map_or_else(|| format!("{method} {path}"), Into::into);
            // FastAPI puts the route after a function's name.
            let (id, route) = (snake(&id), snake(&format!("{path} {method}")));
            let name = free(id.strip_suffix(&format!("_{route}")).unwrap_or(&id), |it| !all.contains_key(it));
            all.insert(
                name.clone(),
                Operation { name, method, path, declared, shared_parameters: &item["parameters"] },
            );
        }
    }
    all.into_values().collect()
}

fn json_schema(content: &Json) -> Option<&Json> {
    let is_json = |kind: &str| kind.split(';').next().is_some_and(|it| it.trim().ends_with("json") || it == "*/*");
    let plain = content.get("application/json").or_else(|| entries(content).find(|it| is_json(it.0)).map(|it| it.1));
    plain.map(|it| &it["schema"])
}

/// As part of a URL, in which `$`, `{`, `&` and `#` would mean something.
fn escaped(text: &str) -> String {
    const SIGNS: &percent_encoding::AsciiSet =
        &percent_encoding::CONTROLS.add(b' ').add(b'$').add(b'{').add(b'}').add(b'&').add(b'#').add(b'?');
    percent_encoding::utf8_percent_encode(text, SIGNS).to_string()
}

/// A tool's parts, as they are found.
#[derive(Default)]
struct Draft {
    args: IndexMap<String, Shape>,
    /// By their names in the document.
    in_path: IndexMap<String, String>,
    query: Vec<String>,
    headers: Vec<String>,
    /// Further fields of `Http`.
    options: Vec<String>,
    notes: Vec<String>,
}

impl Draft {
    /// Gives the argument's name, or `None` for one that can be and is left out.
    fn add(&mut self, name: &str, shape: Result<Shape, String>, is_required: bool) -> Result<Option<String>, String> {
        match shape {
            Err(why) if is_required => return Err(format!("`{name}`: {why}")),
            Err(why) => self.notes.push(format!("Left out: `{name}`, since {why}.")),
            Ok(shape) => {
                let own =
                    free(&if is_name(name) { name.into() } else { snake(name) }, |it| !self.args.contains_key(it));
                self.args.insert(own.clone(), shape.or_none(!is_required));
                return Ok(Some(own));
            }
        }
        Ok(None)
    }
}

impl<'a> Operation<'a> {
    pub(super) fn route(&self) -> String {
        format!("{} {}", self.method.to_uppercase(), one_line(self.path))
    }

    /// The ways to sign in that it takes, each with its scopes.
    pub(super) fn security(&self, document: &'a Document) -> impl Iterator<Item = (&'a String, &'a Json)> + use<'a> {
        elements(self.declared.get("security").unwrap_or(&document.0["security"])).flat_map(entries)
    }

    pub(super) fn summary(&self) -> String {
        one_line(self.declared["summary"].as_str().unwrap_or_default())
    }

    fn add_parameters(&self, draft: &mut Draft, document: &'a Document, shapes: &mut Shapes<'a>) -> Result<(), String> {
        let mut parameters = IndexMap::new();
        for parameter in elements(self.shared_parameters).chain(elements(&self.declared["parameters"])) {
            let parameter = document.resolve(parameter)?;
            parameters.insert(["in", "name"].map(|it| parameter[it].as_str().unwrap_or_default()), parameter);
        }
        for ([location, name], parameter) in parameters {
            let is_required = parameter["required"] == true || location == "path";
            let shape = shapes.of(&parameter["schema"], Place { owner: &self.name, field: name }, Direction::Sent);
            let is_repeated = location == "query" && parameter["explode"] != false;
            let is_single = |it: &Shape| matches!(it.kind, Kind::Plain(_) | Kind::Amount(_) | Kind::Enum { .. });
            let shape = shape.and_then(|shape| match &shape.kind {
                Kind::List(element) if is_repeated && is_single(element) && !element.is_optional => Ok(shape),
                _ if is_single(&shape) => Ok(Shape { is_optional: false, ..shape }),
                _ => Err("a URL takes single values, or repeats a name for a list".into()),
            });
            match (location, &*name.to_lowercase()) {
                ("path", _) if !self.path.contains(&format!("{{{name}}}")) => {}
                ("path", _) => {
                    let own = draft.add(name, shape, true)?;
                    draft.in_path.extend(own.map(|it| (name.to_owned(), it)));
                }
                ("query", _) => {
                    let brackets = if parameter["style"] == "deepObject" { "[]" } else { "" };
                    let own = draft.add(name, shape, is_required)?;
                    draft.query.extend(own.map(|it| format!("{}{brackets}={{{it}}}", escaped(name))));
                    if self.method == "get" && PAGING_PARAMETERS.contains(&&*snake(name)) {
                        draft
                            .notes
                            .push(format!("It gives one page, by `{name}`. For the whole list, declare `pages`."));
                    }
                }
                ("header", "idempotency-key") => {
                    draft.notes.push("It takes wf's key. Add `idempotent_for`, with how long it remembers one.".into());
                }
                ("header", "accept" | "content-type" | "authorization" | "host" | "content-length") => {}
                ("header", _) if is_required => {
                    draft.headers.push(format!("{name:?}: \"${{{}}}\"", snake(name).to_uppercase()))
                }
                _ => drop(draft.add(name, Err(format!("an argument cannot go in a {location}")), is_required)?),
            }
        }
        Ok(())
    }

    fn add_body(&self, draft: &mut Draft, document: &'a Document, shapes: &mut Shapes<'a>) -> Result<(), String> {
        let body = document.resolve(&self.declared["requestBody"])?;
        let (content, is_required) = (&body["content"], body["required"] == true);
        let Some((kind, _)) = entries(content).next() else { return Ok(()) };
        let Some(schema) = json_schema(content).or(content.get(FORM).map(|it| &it["schema"])) else {
            return Err(format!("its body is {kind}"));
        };
        let properties = shapes.properties(schema, Direction::Sent)?;
        if ["get", "delete"].contains(&self.method) {
            let why = || Err(format!("a {} is sent without one", self.method.to_uppercase()));
            return if properties.is_empty() && !is_required {
                Ok(())
            } else {
                draft.add("body", why(), is_required).map(drop)
            };
        }
        let (mut shape, mut is_renamed) = (serde_json::Map::new(), false);
        for (field, property) in &properties {
            let found = shapes.of(property.schema, Place { owner: &self.name, field }, Direction::Sent);
            if let Some(own) = draft.add(field, found, property.is_required)? {
                is_renamed |= own != *field;
                shape.insert((*field).into(), format!("{{{own}}}").into());
            }
        }
        let mut template = is_renamed.then_some(Json::Object(shape));
        if properties.is_empty() {
            let found = shapes.of(schema, Place { owner: &self.name, field: "body" }, Direction::Sent);
            template = draft.add("body", found, is_required)?.map(|own| format!("{{{own}}}").into());
        }
        draft.options.extend(template.map(|it| format!("body: {:?}", it.to_string())));
        let has_brackets = entries(&content[FORM]["encoding"]).any(|it| it.1["style"] == "deepObject");
        let form = if has_brackets { "form: Brackets" } else { "form: Plain" };
        draft.options.push(if json_schema(content).is_some() { "omit_none: true" } else { form }.into());
        Ok(())
    }

    fn result(&self, draft: &mut Draft, document: &'a Document, shapes: &mut Shapes<'a>) -> Result<Shape, String> {
        let responses = &self.declared["responses"];
        let successes = entries(responses).filter(|it| it.0.starts_with('2') && it.0 != "202");
        let successes: Vec<_> = successes.map(|it| document.resolve(it.1)).collect::<Result<_, _>>()?;
        if successes.is_empty() && responses.get("202").is_some() {
            draft.notes.push("It answers 202, which tells wf no outcome.".into());
        }
        let schema = successes.iter().find_map(|it| json_schema(&it["content"])).ok_or("it gives no JSON")?;
        let shape = shapes.of(schema, Place { owner: &self.name, field: "result" }, Direction::Received)?;
        let finds_one = self.method == "get" && self.path.ends_with('}');
        if finds_one {
            draft.options.push("none_on: [404]".into());
        }
        Ok(shape.or_none(finds_one || responses.get("204").is_some()))
    }

    fn url(&self, draft: &Draft) -> Result<String, String> {
        // Some documents tell two operations on one path apart by a fragment.
        let mut pieces = self.path.split('#').next().unwrap_or_default().split('{');
        let mut url = escaped(pieces.next().unwrap_or_default()).replacen("%3F", "?", 1);
        for piece in pieces {
            let (name, rest) = piece.split_once('}').unwrap_or((piece, ""));
            let own = draft.in_path.get(name).ok_or_else(|| format!("its path has `{name}`, which is not declared"))?;
            url += &format!("{{{own}}}{}", escaped(rest));
        }
        for pair in &draft.query {
            url += &format!("{}{pair}", if url.contains('?') { '&' } else { '?' });
        }
        Ok(url)
    }

    /// Its lines in `tools`, or why there can be no such tool.
    pub(super) fn tool(
        &self,
        service: &Service,
        document: &'a Document,
        shapes: &mut Shapes<'a>,
        types: &mut Types,
    ) -> Result<String, String> {
        if !METHODS[..5].contains(&self.method) {
            return Err("wf does not send that method".into());
        }
        let (mut draft, is_read) = (Draft::default(), self.method == "get");
        self.add_parameters(&mut draft, document, shapes)?;
        self.add_body(&mut draft, document, shapes)?;
        let result = match self.result(&mut draft, document, shapes) {
            Ok(shape) => Some(shape),
            Err(why) if is_read => return Err(format!("its result: {why}")),
            Err(_) => None,
        };
        let url = self.url(&draft)?;
        if let (Some(chosen), Some((own, _))) = (&service.scheme, self.security(document).next())
            && self.security(document).all(|it| it.0 != chosen)
        {
            draft
                .notes
                .push(format!("It signs in by `{own}`, and the service by `{chosen}`. Give it a service of its own."));
        }
        let in_minor_units = draft.args.values().chain(&result).any(|it| it.has_amount(MoneyForm::MinorUnits));
        let mut args = Vec::new();
        for (name, shape) in &draft.args {
            let ty = types.written(shape, in_minor_units);
            // A customer does not get to name what a write pays.
            let is_amount =
                matches!(shape.kind, Kind::Amount(_)) || is_named_as_money(name) && shape.kind == Kind::Plain("Int");
            let mark = if !is_read && is_amount { "fact " } else { "" };
            draft.notes.extend(doubt(name, &ty));
            args.push(format!("{name:?}: \"{mark}{ty}\""));
        }
        let mut fields = Vec::new();
        fields.extend((!args.is_empty()).then(|| format!("args: {}", table(&args).replace('\n', "\n    "))));
        fields.extend(result.map(|it| format!("returns: {:?}", types.written(&it, in_minor_units))));
        if in_minor_units {
            fields.push("money: MinorUnits".into());
        } else if draft.args.values().any(|it| it.has_amount(MoneyForm::Number)) {
            fields.push("money: Number".into());
        }
        let method = self.method[..1].to_uppercase() + &self.method[1..];
        let mut via =
            vec![format!("service: {:?}", service.name), format!("method: {method}"), format!("url: {url:?}")];
        via.extend((!draft.headers.is_empty()).then(|| format!("headers: {{{}}}", draft.headers.join(", "))));
        fields.push(format!("via: Http({})", [via, draft.options].concat().join(", ")));

        types.fields_left_out += draft.notes.iter().filter(|it| it.starts_with("Left out")).count();
        let comments = [self.summary()].into_iter().chain(draft.notes).filter(|it| !it.is_empty());
        let comments: String = comments.map(|it| format!("        // {}\n", one_line(&it))).collect();
        let fields: String = fields.iter().map(|it| format!("            {it},\n")).collect();
        Ok(format!(
            "{comments}        {:?}: {}(\n{fields}        ),\n",
            self.name,
            if is_read { "Read" } else { "Write" }
        ))
    }
}
