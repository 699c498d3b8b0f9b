//! A request's body: JSON or a form, in the declared shape.

use reqwest::RequestBuilder;
use reqwest::header::CONTENT_TYPE;
use serde::{Serialize, Serializer};
use url::form_urlencoded;
use wf_lang::{Body, FormStyle, Json, Method, Request, Tool};

use crate::arguments::{Argument, Arguments};

/// A part of a body's shape, with the arguments in their places.
struct Filled<'a> {
    shape: &'a Json,
    tool: &'a Tool,
    /// One that is missing here is left out of the body.
    args: &'a Json,
}

impl Serialize for Filled<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let within = |shape| Filled { shape, ..*self };
        let is_sent = |shape: &Json| Body::argument(shape).is_none_or(|name| self.args.get(name).is_some());
        match (self.shape, Body::argument(self.shape)) {
            (_, Some(name)) => {
                Argument(self.tool.params.get(name).map(|it| &it.ty), &self.args[name]).serialize(serializer)
            }
            (Json::Array(all), _) => serializer.collect_seq(all.iter().filter(|it| is_sent(it)).map(within)),
            (Json::Object(all), _) => {
                serializer.collect_map(all.iter().filter(|it| is_sent(it.1)).map(|(name, it)| (name, within(it))))
            }
            (constant, _) => constant.serialize(serializer),
        }
    }
}

fn drop_nulls(json: &mut Json) {
    match json {
        Json::Object(all) => {
            all.retain(|_, it| !it.is_null());
            all.values_mut().for_each(drop_nulls);
        }
        Json::Array(all) => all.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

/// Nested values get brackets, as in `items[0][price]=5`.
fn add_to_form(form: &mut form_urlencoded::Serializer<'_, String>, kind: FormStyle, name: &str, value: &Json) {
    let within =
        |step: &dyn std::fmt::Display| if name.is_empty() { step.to_string() } else { format!("{name}[{step}]") };
    match value {
        Json::Null => {}
        Json::Object(all) => {
            for (key, value) in all {
                // A map's key may be a customer's text, and a bracket in it would name another field.
                let key = if name.is_empty() { key.clone() } else { key.replace('[', "(").replace(']', ")") };
                add_to_form(form, kind, &within(&key), value);
            }
        }
        Json::Array(all) if kind == FormStyle::Plain && !all.iter().any(|it| it.is_object() || it.is_array()) => {
            all.iter().for_each(|it| add_to_form(form, kind, name, it));
        }
        Json::Array(all) => all.iter().enumerate().for_each(|(index, it)| add_to_form(form, kind, &within(&index), it)),
        single => {
            form.append_pair(name, &crate::answer::text_of(single));
        }
    }
}

pub(super) struct Encoded {
    kind: &'static str,
    text: String,
}

impl Encoded {
    /// Every argument, as JSON.
    pub(super) fn whole(tool: &Tool, args: &Json) -> serde_json::Result<Self> {
        Ok(Self { kind: "application/json", text: serde_json::to_string(&Arguments(tool, args))? })
    }

    pub(super) fn declared(request: &Request, tool: &Tool, args: &Json) -> serde_json::Result<Self> {
        // To a `PATCH`, a null would mean that the field is to be cleared.
        let is_sent = |(name, value): &(&String, &Json)| {
            (request.body.shape.is_some() || !request.places(name))
                && !(value.is_null() && request.method == Method::Patch)
        };
        let mut args: Json =
            args.as_object().into_iter().flatten().filter(is_sent).map(|(name, it)| (name, it.clone())).collect();
        if request.body.omits_none {
            drop_nulls(&mut args);
        }
        let text = match &request.body.shape {
            Some(shape) => serde_json::to_string(&Filled { shape, tool, args: &args })?,
            None => serde_json::to_string(&Arguments(tool, &args))?,
        };
        let Some(kind) = request.body.form else {
            return Ok(Self { kind: "application/json", text });
        };
        let mut form = form_urlencoded::Serializer::new(String::new());
        add_to_form(&mut form, kind, "", &wf_lang::read_json(&text).map_err(serde::ser::Error::custom)?);
        Ok(Self { kind: "application/x-www-form-urlencoded", text: form.finish() })
    }

    pub(super) fn attach(&self, request: RequestBuilder) -> RequestBuilder {
        request.header(CONTENT_TYPE, self.kind).body(self.text.clone())
    }
}
