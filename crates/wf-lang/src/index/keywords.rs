//! The words of the language itself. The parser is asked for them, so that none is left out.

use serde::de::DeserializeOwned;

use crate::syntax::{self, Database, Define, Edge, Rule, Server, State, Tool, TypeDecl, Via};

type Words = &'static [&'static str];

/// What the parser wants in place of a word that it does not know.
fn wanted<T: DeserializeOwned>(text: &str, is_field: bool) -> Option<Words> {
    match ron::from_str::<T>(text).err()?.code {
        ron::Error::NoSuchStructField { expected, .. } if is_field => Some(expected),
        ron::Error::NoSuchEnumVariant { expected, .. } if !is_field => Some(expected),
        _ => None,
    }
}

/// The parser of a value that stands under this field.
fn parser_under(field: &str) -> Option<fn(&str, bool) -> Option<Words>> {
    Some(match field {
        "" => wanted::<syntax::File>,
        "types" => wanted::<TypeDecl>,
        "define" => wanted::<Define>,
        "databases" => wanted::<Database>,
        "servers" => wanted::<Server>,
        "services" => wanted::<syntax::Service>,
        "auth" => wanted::<syntax::Auth>,
        "tools" => wanted::<Tool>,
        "via" => wanted::<Via>,
        "agents" => wanted::<syntax::Agent>,
        "signals" => wanted::<syntax::Signal>,
        "schedules" => wanted::<syntax::Schedule>,
        "flows" => wanted::<syntax::Flow>,
        "views" => wanted::<syntax::View>,
        "rules" => wanted::<Rule>,
        "faq" => wanted::<syntax::Answer>,
        "limits" => wanted::<syntax::Limits>,
        "models" => wanted::<syntax::Models>,
        "states" => wanted::<State>,
        "pick" => wanted::<syntax::Pick>,
        "undo" => wanted::<syntax::Undo>,
        "approve" => wanted::<syntax::Approval>,
        "next" | "otherwise" | "empty" | "declined" | "exhausted" | "rejected" | "expired" | "refused" | "failed"
        | "on" | "changed" | "cases" | "any" | "fallback" => wanted::<Edge>,
        _ => return None,
    })
}

/// The kinds of value under a field: `Ask`, `Call` and so on under `states`.
pub fn kinds_in(field: &str) -> Words {
    parser_under(field).and_then(|parse| parse("_", false)).unwrap_or_default()
}

/// The fields of `kind(…)` where it stands under `field`, which is empty for a whole file.
pub fn fields_of(field: &str, kind: &str) -> Words {
    parser_under(field).and_then(|parse| parse(&format!("{kind}(_: 0)"), true)).unwrap_or_default()
}

pub fn built_in_functions() -> impl Iterator<Item = &'static str> {
    crate::expr::built_in_names()
}

pub fn built_in_types() -> impl Iterator<Item = &'static str> {
    crate::compile::built_in_types()
}
