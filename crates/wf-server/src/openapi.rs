//! The API as an OpenAPI 3.1 document. Its schemas are derived from the types that the handlers use.

use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, ReplaceBoolSchemas};
use schemars::{Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value, json};
use wf_runtime::Turn;

use crate::access::Who;
use crate::handlers::conversation::Accepted;
use crate::handlers::worker::Health;
use crate::reply::Failure;
use crate::routes::{self, Content, Headers, MediaType, Route, json};

/// A field that may be left out of a request can be one that every answer has, so each side has its own schemas.
struct Schemas {
    requests: SchemaGenerator,
    answers: SchemaGenerator,
}

impl Schemas {
    fn new() -> Self {
        let mut any_as_object = ReplaceBoolSchemas::default();
        any_as_object.skip_additional_properties = true;
        let settings = SchemaSettings::draft2020_12()
            .with(|it| it.definitions_path = "/components/schemas".into())
            // Generators take `{}` for any value more readily than `true`.
            .with_transform(any_as_object)
            .with_transform(RecursiveTransform(join_variants))
            // Some take a field with a default for one that is always there.
            .with_transform(RecursiveTransform(|schema: &mut Schema| _ = schema.remove("default")));
        let answers = settings.clone().for_serialize().with_transform(RecursiveTransform(absent_is_not_null));
        Self { requests: settings.for_deserialize().into_generator(), answers: answers.into_generator() }
    }

    /// The types that are on both sides are enums, which are the same on each.
    fn definitions(mut self) -> Map<String, Value> {
        self.requests.take_definitions(true).into_iter().chain(self.answers.take_definitions(true)).collect()
    }
}

/// A variant with a comment has a schema of its own, which generators would make a type of its own.
fn join_variants(schema: &mut Schema) {
    let Some(variants) = schema.get("oneOf").and_then(Value::as_array) else { return };
    if !variants.iter().all(|it| it["type"] == "string") {
        return;
    }
    let mut comments: Vec<String> =
        schema.get("description").and_then(Value::as_str).map(Into::into).into_iter().collect();
    let mut names = Vec::new();
    for variant in variants {
        names.extend(variant["enum"].as_array().into_iter().flatten().chain(variant.get("const")));
        if let (Some(name), Some(comment)) = (variant["const"].as_str(), variant["description"].as_str()) {
            comments.push(format!("`{name}`: {comment}"));
        }
    }
    *schema = json_schema!({"type": "string", "enum": names, "description": comments.join("\n\n")});
}

fn remove_null(schema: &mut Value) {
    let Some(schema) = schema.as_object_mut() else { return };
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        types.retain(|it| it != "null");
        if let [only] = &types[..] {
            schema["type"] = only.clone();
        }
    }
    if let Some([other, null]) = schema.get("anyOf").and_then(Value::as_array).map(Vec::as_slice)
        && null["type"] == "null"
    {
        let other = other.as_object().cloned().unwrap_or_default();
        schema.remove("anyOf");
        schema.extend(other);
    }
}

/// For an answer, and for a query: a field that may be absent is so in place of being null.
fn absent_is_not_null(schema: &mut Schema) {
    let required = schema.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    for (name, property) in schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
        if !required.iter().any(|it| it == name) {
            remove_null(property);
        }
    }
}

fn content(content: &Content, schemas: &mut SchemaGenerator) -> Value {
    match content {
        Content::Json(describe) => {
            let mut schema = describe(schemas);
            schemas.transforms_mut().for_each(|it| it.transform(&mut schema));
            json!({"application/json": {"schema": schema}})
        }
        Content::Uncommon(MediaType { exact, common }) => json!({*exact: unparsed(exact), *common: unparsed(common)}),
        Content::Other(media_type) => json!({*media_type: unparsed(media_type)}),
    }
}

fn unparsed(media_type: &str) -> Value {
    match media_type {
        routes::BYTES => json!({"schema": {"type": "string", "format": "binary"}}),
        _ => json!({"schema": {"type": "string"}}),
    }
}

fn parameters(route: &Route, schemas: &mut SchemaGenerator) -> Vec<Value> {
    let text = |name: &str| match name {
        "id" => json!({"type": "string", "minLength": 1, "maxLength": 200}),
        _ => json!({"type": "string"}),
    };
    let in_path = route.path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
    let mut all: Vec<Value> =
        in_path.map(|name| json!({"name": name, "in": "path", "required": true, "schema": text(name)})).collect();
    let mut query = route.query.map(|describe| describe(schemas)).unwrap_or_default();
    schemas.transforms_mut().for_each(|it| it.transform(&mut query));
    absent_is_not_null(&mut query);
    let query = query.to_value();
    for (name, schema) in query["properties"].as_object().into_iter().flatten() {
        let is_required = query["required"].as_array().is_some_and(|all| all.iter().any(|it| it == name));
        all.push(json!({"name": name, "in": "query", "required": is_required, "schema": schema}));
    }
    let headers: &[_] = match route.headers {
        Headers::Both => &[
            ("Prefer", "With `respond-async`, the answer is 202 as soon as the input is on disk."),
            ("Idempotency-Key", "The input's `id`. A resend gets the same turn back, and changes nothing."),
        ],
        Headers::Key => &[("Idempotency-Key", "A resend gets the same answer back, and changes nothing.")],
        Headers::Neither if route.name == routes::EVENTS => &[("Last-Event-ID", "The stream begins after this turn.")],
        Headers::Neither => &[],
    };
    for (name, about) in headers {
        all.push(json!({"name": name, "in": "header", "description": about, "schema": text(name)}));
    }
    all
}

fn operation(route: &Route, schemas: &mut Schemas) -> Value {
    let mut answer =
        |about: &str, it: &Content| json!({"description": about, "content": content(it, &mut schemas.answers)});
    let mut responses = json!({
        "200": answer("Done.", &route.answer),
        "default": answer("An error. A 429 or 503 comes with `Retry-After`.", &json::<Failure>()),
    });
    if route.headers == Headers::Both {
        responses["202"] = answer("On disk.", &json::<Accepted>());
    }
    if matches!(route.path, "/healthz" | "/readyz") {
        let either = |schemas: &mut SchemaGenerator| json_schema!({"anyOf": [schemas.subschema_for::<Health>(), schemas.subschema_for::<Failure>()]});
        responses["503"] = answer("Not well.", &Content::Json(either));
    }
    if route.name == crate::mcp::http::OPERATION {
        responses["200"]["content"]["text/event-stream"] = unparsed("text/event-stream");
        responses["202"] = json!({"description": "It needs no answer."});
        responses["400"] = answer("An error of the protocol.", &route.answer);
        responses["404"] = answer("The protocol's method is not served.", &route.answer);
    }
    let mut operation = json!({
        "operationId": route.name,
        "summary": route.summary,
        "description": format!("Needs {}.", route.who.tokens()),
        "security": if route.who == Who::Anyone { json!([]) } else { json!([{"bearer": []}]) },
        "parameters": parameters(route, &mut schemas.requests),
        "responses": responses,
    });
    if let Some(body) = &route.body {
        operation["requestBody"] =
            json!({"required": route.needs_body, "content": content(body, &mut schemas.requests)});
    }
    operation
}

pub(crate) fn document() -> Value {
    let (mut schemas, mut paths) = (Schemas::new(), json!({}));
    routes::all().for_each(|route| paths[route.path][route.method] = operation(&route, &mut schemas));
    json!({
        "openapi": "3.1.0",
        "info": {"title": "wf", "version": env!("CARGO_PKG_VERSION")},
        "paths": paths,
        "webhooks": {"turn": {"post": {
            "summary": "A turn that no user was waiting for, signed as in the Standard Webhooks specification",
            "requestBody": {"required": true, "content": content(&json::<Turn>(), &mut schemas.answers)},
            "responses": {"2XX": {"description": "Taken. After any other answer it is sent again."}},
        }}},
        "components": {
            "schemas": schemas.definitions(),
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
        },
    })
}
