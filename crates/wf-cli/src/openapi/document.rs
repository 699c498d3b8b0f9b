//! An OpenAPI document in JSON or YAML, and the references within it.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use wf_lang::{FileText, Json};
use yaml_rust2::parser::Parser;
use yaml_rust2::{Event, Yaml, YamlLoader};

const MAX_BYTES: u64 = 64 << 20;
const MAX_DEPTH: usize = 128;
/// With each alias counted as what it stands for.
const MAX_VALUES: usize = 10_000_000;
const MAX_HOPS: usize = 16;

pub(super) struct Document(pub(super) Json);

/// The loader recurses, and copies what an alias stands for, so both are bounded first.
fn check_bounds(text: &str) -> Result<(), String> {
    let (mut parser, mut values) = (Parser::new_from_str(text), 0);
    let (mut open, mut sizes) = (Vec::new(), HashMap::new());
    loop {
        match parser.next_token().map_err(|error| error.to_string())?.0 {
            Event::StreamEnd => return Ok(()),
            Event::MappingStart(anchor, _) | Event::SequenceStart(anchor, _) => open.push((anchor, values)),
            Event::MappingEnd | Event::SequenceEnd => {
                sizes.extend(open.pop().map(|(anchor, before)| (anchor, values - before)));
            }
            Event::Alias(anchor) => values += sizes.get(&anchor).unwrap_or(&0),
            _ => {}
        }
        values += 1;
        if open.len() > MAX_DEPTH || values > MAX_VALUES {
            return Err(format!("it nests deeper than {MAX_DEPTH}, or holds over {MAX_VALUES} values"));
        }
    }
}

fn json(yaml: Yaml) -> Json {
    match yaml {
        Yaml::String(text) | Yaml::Real(text) => text.into(),
        Yaml::Integer(number) => number.into(),
        Yaml::Boolean(flag) => flag.into(),
        Yaml::Array(all) => all.into_iter().map(json).collect(),
        Yaml::Hash(pairs) => {
            let mut object = serde_json::Map::new();
            for (key, value) in pairs {
                match (json(key), json(value)) {
                    (key, Json::Object(merged)) if key == "<<" => {
                        for (key, value) in merged {
                            object.entry(key).or_insert(value);
                        }
                    }
                    (key, value) => {
                        drop(object.insert(key.as_str().map_or_else(|| key.to_string(), Into::into), value))
                    }
                }
            }
            object.into()
        }
        Yaml::Null | Yaml::Alias(_) | Yaml::BadValue => Json::Null,
    }
}

impl Document {
    pub(super) fn read(path: &Path) -> Result<Self, String> {
        let mut bytes = Vec::new();
        File::open(path).and_then(|it| it.take(MAX_BYTES + 1).read_to_end(&mut bytes)).map_err(|it| it.to_string())?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(format!("it is larger than {} MiB", MAX_BYTES >> 20));
        }
        let file = FileText::decode(&bytes);
        if let Some(line) = file.damaged_line() {
            return Err(format!("line {line} is not UTF-8 text"));
        }
        let root: Json = if file.text.trim_start().starts_with('{') {
            serde_json::from_str(&file.text).map_err(|error| format!("it is not JSON: {error}"))?
        } else {
            check_bounds(&file.text).map_err(|cause| format!("it cannot be read as YAML: {cause}"))?;
            let all = YamlLoader::load_from_str(&file.text).map_err(|it| format!("it cannot be read as YAML: {it}"))?;
            all.into_iter().next().map(json).unwrap_or_default()
        };
        match root["openapi"].as_str() {
            Some(version) if version.starts_with("3.") => Ok(Self(root)),
            _ if !root["swagger"].is_null() => Err("it is Swagger 2.0; convert it to OpenAPI 3 first".into()),
            _ => Err("it is not an OpenAPI 3 document, which has a field such as `openapi: 3.1.0`".into()),
        }
    }

    /// What a `$ref` leads to, or else the part itself.
    pub(super) fn resolve<'a>(&'a self, mut part: &'a Json) -> Result<&'a Json, String> {
        for _ in 0..MAX_HOPS {
            let Some(reference) = part["$ref"].as_str() else { return Ok(part) };
            let pointer = reference.strip_prefix('#').ok_or_else(|| format!("{reference} is in another file"))?;
            let pointer = percent_encoding::percent_decode_str(pointer).decode_utf8_lossy();
            part = self.0.pointer(&pointer).ok_or_else(|| format!("{reference} leads nowhere"))?;
        }
        Err("its references go in a circle".into())
    }
}

pub(super) fn elements(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

pub(super) fn entries(object: &Json) -> impl Iterator<Item = (&String, &Json)> {
    object.as_object().into_iter().flatten()
}
