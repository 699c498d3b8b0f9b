//! The API as an OpenAPI 3.1 document. Its schemas are derived from the types that the handlers use.

use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};
use wf_runtime::Turn;

use crate::access::Who;
use crate::handlers::conversation::Accepted;
use crate::reply::Failure;
use crate::routes::{self, Content, Headers, Route};

fn content(content: &Content, schemas: &mut SchemaGenerator) -> Value {
    match content {
        Content::Json(describe) => {
            let mut schema = describe(schemas);
            // Tools take `{}` for any value more readily than `true`.
            schema.ensure_object();
            json!({"application/json": {"schema": schema}})
        }
        Content::Other(media_type) => json!({*media_type: {"schema": {"type": "string"}}}),
    }
}

fn parameters(route: &Route, schemas: &mut SchemaGenerator) -> Vec<Value> {
    let text = json!({"type": "string"});
    let in_path = route.path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
    let mut all: Vec<Value> =
        in_path.map(|name| json!({"name": name, "in": "path", "required": true, "schema": text})).collect();
    let query = route.query.map(|describe| describe(schemas).to_value()).unwrap_or_default();
    for (name, schema) in query["properties"].as_object().into_iter().flatten() {
        all.push(json!({"name": name, "in": "query", "schema": schema}));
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
    all.extend(
        headers.iter().map(|(name, about)| json!({"name": name, "in": "header", "description": about, "schema": text})),
    );
    all
}

fn operation(route: &Route, schemas: &mut SchemaGenerator) -> Value {
    let mut answer = |about: &str, it: &Content| json!({"description": about, "content": content(it, schemas)});
    let mut responses = json!({
        "200": answer("Done.", &route.answer),
        "default": answer("An error. A 429 or 503 comes with `Retry-After`.", &Content::Json(SchemaGenerator::subschema_for::<Failure>)),
    });
    if route.headers == Headers::Both {
        responses["202"] = answer("On disk.", &Content::Json(SchemaGenerator::subschema_for::<Accepted>));
    }
    let mut operation = json!({
        "operationId": route.name,
        "summary": route.summary,
        "description": format!("Needs {}.", route.who.tokens()),
        "security": if route.who == Who::Anyone { json!([]) } else { json!([{"bearer": []}]) },
        "parameters": parameters(route, schemas),
        "responses": responses,
    });
    if let Some(body) = &route.body {
        operation["requestBody"] = json!({"content": content(body, schemas)});
    }
    operation
}

pub(crate) fn document() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|it| it.definitions_path = "/components/schemas".into());
    let (mut schemas, mut paths) = (settings.into_generator(), json!({}));
    routes::all().for_each(|route| paths[route.path][route.method] = operation(&route, &mut schemas));
    json!({
        "openapi": "3.1.0",
        "info": {"title": "wf", "version": env!("CARGO_PKG_VERSION")},
        "paths": paths,
        "webhooks": {"turn": {"post": {
            "summary": "A turn that no user was waiting for, signed as in the Standard Webhooks specification",
            "requestBody": {"content": content(&Content::Json(SchemaGenerator::subschema_for::<Turn>), &mut schemas)},
            "responses": {"2XX": {"description": "Taken. After any other answer it is sent again."}},
        }}},
        "components": {
            "schemas": schemas.take_definitions(true),
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
        },
    })
}
