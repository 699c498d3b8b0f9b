//! A declared tool against the JSON schemas that its server gives. Only what certainly cannot work is a mismatch.

use serde_json::Map;
use wf_lang::{Json, McpTool, Tool, Type, exact_number, read_json};

/// References and unions, which a server can make endless.
const MAX_FORMS: usize = 64;
const MAX_VISITS: usize = 100_000;

pub(super) struct Offer {
    pub(super) input: Json,
    pub(super) output: Option<Json>,
}

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Sent,
    Received,
}

struct Reader<'a> {
    root: &'a Json,
    way: Way,
    visits: usize,
}

/// The plain schemas that a value may follow.
fn forms<'a>(root: &'a Json, schema: &'a Json) -> Vec<&'a Json> {
    let (mut open, mut plain) = (vec![schema], Vec::new());
    for _ in 0..MAX_FORMS {
        let Some(schema) = open.pop() else { return plain };
        let only = schema["allOf"].as_array().filter(|it| it.len() == 1);
        let referred = schema["$ref"].as_str().and_then(|it| root.pointer(it.strip_prefix('#')?));
        match (referred, schema["anyOf"].as_array().or(schema["oneOf"].as_array()).or(only)) {
            (Some(referred), _) => open.push(referred),
            (None, Some(all)) if schema["type"].is_null() => open.extend(all),
            _ => plain.push(schema),
        }
    }
    vec![&Json::Null]
}

fn allows(form: &Json, kind: &str) -> bool {
    let given = &form["type"];
    given.is_null() || given == kind || given.as_array().is_some_and(|all| all.iter().any(|it| it == kind))
}

fn required(form: &Json) -> impl Iterator<Item = &str> {
    form["required"].as_array().into_iter().flatten().filter_map(Json::as_str)
}

impl Reader<'_> {
    fn fits(&mut self, ty: &Type, schema: &Json, place: &str) -> Result<(), String> {
        self.visits += 1;
        let all = if self.visits < MAX_VISITS { forms(self.root, schema) } else { return Ok(()) };
        if self.way == Way::Received
            && !ty.is_optional()
            && all.iter().any(|it| !it["type"].is_null() && allows(it, "null"))
        {
            return Err(format!("{place} may be null at the server, and is declared as {ty}; add a `?`"));
        }
        let tried =
            all.into_iter().filter(|it| it["type"] != "null").map(|form| self.fits_form(ty.required(), form, place));
        tried.reduce(Result::or).unwrap_or(Ok(()))
    }

    fn fits_form(&mut self, ty: &Type, form: &Json, place: &str) -> Result<(), String> {
        let kinds: &[&str] = match (ty, self.way) {
            (Type::Bool, _) => &["boolean"],
            (Type::Int(_), _) => &["integer", "number"],
            (Type::Decimal(_) | Type::Money(..), Way::Sent) => &["number", "string"],
            (Type::Decimal(_) | Type::Money(..), Way::Received) => &["integer", "number", "string"],
            (Type::List(_), _) => &["array"],
            (Type::Record(_) | Type::Map(_), _) => &["object"],
            _ => &["string"],
        };
        if !kinds.iter().any(|kind| allows(form, kind)) {
            return Err(format!("{place} is {} at the server, and is declared as {ty}", form["type"]));
        }
        match (ty, form["enum"].as_array()) {
            (Type::Enum(own), Some(theirs)) => {
                let own: Vec<Json> = own.variants.iter().map(|it| Json::from(&*it.name)).collect();
                let (given, taken, side) =
                    if self.way == Way::Sent { (&own, theirs, "server") } else { (theirs, &own, "workflow") };
                let stray = given.iter().find(|it| !it.is_null() && !taken.contains(it));
                stray.map_or(Ok(()), |value| Err(format!("{place} can be {value}, which the {side} does not have")))
            }
            (Type::List(element), _) => self.fits(element, &form["items"], &format!("an element of {place}")),
            (Type::Map(value), _) => self.fits(value, &form["additionalProperties"], &format!("a value of {place}")),
            (Type::Record(record), _) => {
                self.fields(record.fields.iter().map(|(name, it)| (&**name, &it.ty)).collect(), form, place)
            }
            _ => Ok(()),
        }
    }

    fn fields(&mut self, own: Vec<(&str, &Type)>, form: &Json, place: &str) -> Result<(), String> {
        let is_open = !matches!(form["additionalProperties"], Json::Null | Json::Bool(false));
        for (name, ty) in &own {
            match form["properties"].as_object().map(|all| (all, all.get(*name))) {
                Some((_, Some(schema))) => self.fits(ty, schema, &format!("`{name}`"))?,
                Some((all, None)) if !is_open && (self.way == Way::Sent || !ty.is_optional()) => {
                    let known = all.keys().take(20).map(String::as_str).collect::<Vec<_>>().join(", ");
                    return Err(format!("the server has no `{name}` in {place}, but these: {known}"));
                }
                _ => {}
            }
        }
        let is_sent = |name: &&str| own.iter().any(|it| it.0 == *name && !it.1.is_optional());
        let may_be_null = |name: &&str| {
            own.iter().any(|it| it.0 == *name)
                && forms(self.root, &form["properties"][*name]).iter().any(|it| allows(it, "null"))
        };
        match required(form).find(|it| self.way == Way::Sent && !is_sent(it) && !may_be_null(it)) {
            Some(name) => Err(format!("the server always needs `{name}` in {place}")),
            None => Ok(()),
        }
    }
}

/// A decimal goes as a number or as text, whichever the server takes, and `none` is left out unless it is required.
fn adapted(ty: &Type, value: &Json, root: &Json, schema: &Json) -> Json {
    let all = forms(root, schema);
    let form = |kind| all.iter().copied().find(|it| allows(it, kind)).unwrap_or(&Json::Null);
    let digits = || crate::answer::text_of(value);
    match (ty.required(), value) {
        (_, Json::Null) => Json::Null,
        (Type::Decimal(_) | Type::Money(..), _) => {
            match all.iter().any(|it| !it["type"].is_null() && allows(it, "string")) {
                true => digits().into(),
                // As text it may be turned down, which is better than another amount.
                false if matches!(ty.required(), Type::Money(..)) => {
                    exact_number(&digits()).map_or_else(|| value.clone(), Json::Number)
                }
                false => digits().parse().unwrap_or_else(|_| value.clone()),
            }
        }
        (Type::List(element), Json::Array(all)) => {
            all.iter().map(|it| adapted(element, it, root, &form("array")["items"])).collect()
        }
        (Type::Map(inner), Json::Object(all)) => all
            .iter()
            .map(|(key, it)| (key, adapted(inner, it, root, &form("object")["additionalProperties"])))
            .collect(),
        (Type::Record(record), _) => {
            object(record.fields.iter().map(|(name, it)| (&**name, &it.ty)), value, root, form("object")).into()
        }
        _ => value.clone(),
    }
}

fn object<'a>(
    fields: impl Iterator<Item = (&'a str, &'a Type)>,
    value: &Json,
    root: &Json,
    form: &Json,
) -> Map<String, Json> {
    let sent = fields.filter(|(name, _)| !value[*name].is_null() || required(form).any(|it| it == *name));
    sent.map(|(name, ty)| (name.to_owned(), adapted(ty, &value[name], root, &form["properties"][name]))).collect()
}

impl Offer {
    /// The Python SDK puts whatever is not an object under `result`.
    fn is_wrapped(&self, ty: &Type) -> bool {
        let only_result =
            |it: &Json| it["properties"].as_object().is_some_and(|all| all.len() == 1 && all.contains_key("result"));
        self.output.as_ref().is_some_and(only_result)
            && !matches!(ty.required(), Type::Record(it) if it.fields.contains_key("result"))
    }

    pub(super) fn check(&self, tool: &Tool, via: &McpTool) -> Result<(), String> {
        let key = via.key.as_deref().map(|name| (name, &Type::Text(None)));
        let args = tool.params.iter().map(|(name, it)| (&**name, &it.ty)).chain(key).collect();
        Reader { root: &self.input, way: Way::Sent, visits: 0 }.fields(args, &self.input, "the arguments")?;
        let Some((returns, root)) = tool.returns.as_ref().zip(self.output.as_ref()) else { return Ok(()) };
        let schema = if self.is_wrapped(&returns.ty) { &root["properties"]["result"] } else { root };
        Reader { root, way: Way::Received, visits: 0 }.fits(&returns.ty, schema, "the result")
    }

    pub(super) fn arguments(&self, tool: &Tool, args: &Json) -> Map<String, Json> {
        object(tool.params.iter().map(|(name, it)| (&**name, &it.ty)), args, &self.input, &self.input)
    }

    /// What a tool that declares no result has answered.
    pub(super) fn untyped_result(&self, structured: Option<Json>, texts: &[String]) -> Json {
        let read = |text: &String| read_json(text).unwrap_or_else(|_| Json::from(text.as_str()));
        match (structured, texts) {
            (Some(value), _) if self.is_wrapped(&Type::Unknown) => value["result"].clone(),
            (Some(value), _) => value,
            (None, [only]) => read(only),
            (None, all) => all.iter().map(read).collect(),
        }
    }

    /// With no structured result, a list may come as a text for each element.
    pub(super) fn result(&self, ty: &Type, structured: Option<Json>, texts: &[String]) -> Json {
        let structured = structured.map(|it| if self.is_wrapped(ty) { it["result"].clone() } else { it });
        let text = texts.join("\n");
        let whole = from_text(ty, &text);
        match (structured.filter(|it| self.output.is_some() || ty.decode(it).is_ok()), ty.required()) {
            // The client library may have rounded a number that the text has whole.
            (Some(value), _) if text.parse::<Json>().is_ok_and(|it| it == value) => read_json(text).unwrap_or(value),
            (Some(value), _) => value,
            (None, Type::List(element)) if ty.decode(&whole).is_err() => {
                texts.iter().map(|it| from_text(element, it)).collect()
            }
            (None, _) => whole,
        }
    }
}

/// The text itself if that fits, and otherwise its JSON.
fn from_text(ty: &Type, text: &str) -> Json {
    match Json::from(text) {
        _ if text.is_empty() && ty.is_optional() => Json::Null,
        plain if ty.decode(&plain).is_ok() => plain,
        plain => read_json(text).unwrap_or(plain),
    }
}
