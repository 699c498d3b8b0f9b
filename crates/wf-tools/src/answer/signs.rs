//! The usual ways in which services and programs report an error.
//!
//! A sign is a flag of success that is false, an error's field that holds something, a status or a message with a word
//! of error, or a text whose first clause has such a word. Signs count at the top of an answer, in a list's elements,
//! and in a wrapper such as `result` or `data`.

use wf_lang::{Json, Type, read_json};

use super::Attempt;

// Names of fields, in lower case and without `_` or `-`.
const SUCCESS_FLAGS: [&str; 7] = ["ok", "isok", "success", "issuccess", "successful", "issuccessful", "succeeded"];
const ERROR_FIELDS: [&str; 8] = ["err", "error", "errors", "failed", "failure", "fault", "exception", "declined"];
/// As in `has_errors`, `userErrors`, `error_code` and `failure_reason`.
const ERROR_PREFIXES: [&str; 4] = ["is", "has", "user", "validation"];
const ERROR_SUFFIXES: [&str; 9] =
    ["code", "message", "msg", "reason", "description", "detail", "details", "text", "type"];
/// Also at the end of a name, as in `payment_status` and `resultCode`.
const STATUS_FIELDS: [&str; 5] = ["status", "statuscode", "result", "resultcode", "outcome"];
const TEXT_FIELDS: [&str; 7] = ["state", "code", "type", "ack", "message", "msg", "detail"];
/// These wrap the answer itself. Any other object may be about something else.
const ENVELOPES: [&str; 7] = ["result", "results", "data", "response", "body", "meta", "status"];

/// The words that are no sign of an error in the answer of a tool with this name.
pub fn words_of_own_job(tool: &str) -> impl Iterator<Item = &'static str> {
    let tool = tool.to_lowercase();
    ERROR_WORDS.iter().filter(move |(_, verb)| tool.starts_with(verb)).map(|(word, _)| *word)
}

/// Each with the verb that a tool has in its name if that is its very job, as in `decline_request`.
const ERROR_WORDS: [(&str, &str); 14] = [
    ("error", "error"),
    ("errors", "error"),
    ("errored", "error"),
    ("exception", "exception"),
    ("traceback", "traceback"),
    ("fatal", "fatal"),
    ("fail", "fail"),
    ("failed", "fail"),
    ("failure", "fail"),
    ("unsuccessful", "fail"),
    ("declined", "decline"),
    ("denied", "deny"),
    ("refused", "refuse"),
    ("rejected", "reject"),
];
/// What stands where an error would, when there is none.
const NO_ERROR: [&str; 9] = ["0", "no", "not", "none", "null", "false", "ok", "success", "without"];

pub(crate) fn text_of(json: &Json) -> String {
    json.as_str().map_or_else(|| json.to_string(), str::to_owned)
}

/// Null, false, 0, or empty.
pub(super) fn is_blank(json: &Json) -> bool {
    match json {
        Json::Array(all) => all.is_empty(),
        Json::Object(all) => all.is_empty(),
        plain => ["", "0", "false", "null"].contains(&text_of(plain).trim().to_lowercase().as_str()),
    }
}

fn holds_an_error(json: &Json) -> bool {
    match json {
        Json::Array(all) => all.iter().any(holds_an_error),
        Json::Object(all) => all.values().any(holds_an_error),
        plain => {
            let text = text_of(plain).to_lowercase();
            // "No error" is none, and "no funds" is one.
            words(&text).any(|it| !NO_ERROR.contains(&it) && !it.starts_with("error")) || text == "error"
        }
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty())
}

fn is_error_field(name: &str) -> bool {
    let name = ERROR_PREFIXES.iter().find_map(|it| name.strip_prefix(it)).unwrap_or(name);
    let name = ERROR_SUFFIXES.iter().find_map(|it| name.strip_suffix(it)).unwrap_or(name);
    ERROR_FIELDS.contains(&name)
}

pub(super) struct Search<'a> {
    attempt: Attempt<'a>,
    /// The arguments that have a word of error, which an answer may only repeat.
    echoes: Vec<String>,
}

fn texts_in(json: &Json) -> Vec<String> {
    match json {
        Json::String(text) => vec![text.to_lowercase()],
        Json::Array(all) => all.iter().flat_map(texts_in).collect(),
        Json::Object(all) => all.values().flat_map(texts_in).collect(),
        _ => vec![],
    }
}

impl<'a> Search<'a> {
    pub(super) fn new(attempt: Attempt<'a>) -> Self {
        let mut echoes = texts_in(&attempt.call.args);
        echoes.retain(|text| words(text).any(|word| ERROR_WORDS.iter().any(|it| it.0 == word)));
        Self { attempt, echoes }
    }

    /// Each in words. None for a value that the workflow has declared and reads, since it then decides for itself.
    pub(super) fn signs_in(&self, body: &Json, declared: Option<&Type>) -> Vec<String> {
        match (body, declared.map(Type::required)) {
            (Json::Object(fields), declared) => self.signs_in_fields(fields, declared),
            (Json::Array(all), Some(Type::List(element))) => {
                all.iter().flat_map(|it| self.signs_in(it, Some(element))).collect()
            }
            (Json::Array(all), _) => all.iter().flat_map(|it| self.signs_in(it, None)).collect(),
            (Json::Bool(false), None) => vec!["it is false".into()],
            // A workflow may compare a text with one word.
            (Json::String(text), Some(Type::Text(_))) if words(text).nth(1).is_some() => self.signs_in_text(text),
            (Json::String(text), None) => self.signs_in_text(text),
            _ => vec![],
        }
    }

    fn signs_in_text(&self, text: &str) -> Vec<String> {
        match read_json(text) {
            Ok(json @ (Json::Object(_) | Json::Array(_))) => self.signs_in(&json, None),
            _ if self.is_error(text) => vec![text.trim().to_owned()],
            _ => vec![],
        }
    }

    fn signs_in_fields(&self, fields: &serde_json::Map<String, Json>, declared: Option<&Type>) -> Vec<String> {
        let record = if let Some(Type::Record(record)) = declared { Some(record) } else { None };
        let mut signs = Vec::new();
        for (key, value) in fields {
            let name = key.replace(['_', '-'], "").to_lowercase();
            let ty = record.and_then(|it| it.fields.get(key.as_str())).map(|it| &it.ty);
            if self.is_sign(&name, value) {
                if record.is_some_and(|it| self.attempt.workflow.reads_field(it, key)) {
                    return vec![];
                }
                signs.push(format!("`{key}` is {value}"));
            } else if ENVELOPES.contains(&&*name) && (value.is_object() || value.is_array()) {
                signs.extend(self.signs_in_envelope(value, ty));
            }
        }
        signs
    }

    /// GraphQL puts the answer one level further down, under the name of the mutation.
    fn signs_in_envelope(&self, value: &Json, declared: Option<&Type>) -> Vec<String> {
        let only = value.as_object().filter(|it| it.len() == 1 && declared.is_none()).and_then(|it| it.values().next());
        let signs = self.signs_in(value, declared);
        match only {
            Some(inner @ Json::Object(_)) if signs.is_empty() => self.signs_in(inner, None),
            _ => signs,
        }
    }

    fn is_sign(&self, name: &str, value: &Json) -> bool {
        let is_status = STATUS_FIELDS.iter().any(|it| name.ends_with(it));
        match value {
            _ if SUCCESS_FLAGS.contains(&name) => !value.is_null() && is_blank(value),
            _ if is_error_field(name) => holds_an_error(value) && !self.is_own_job(name) && !self.is_argument(value),
            Json::Bool(flag) => !flag && STATUS_FIELDS.contains(&name),
            Json::Number(_) | Json::String(_) if is_status || TEXT_FIELDS.contains(&name) => {
                let text = text_of(value);
                let is_http_error = ["status", "statuscode", "httpstatus", "code"].contains(&name)
                    && text.parse().is_ok_and(|it: u16| (400..600).contains(&it));
                is_http_error && !self.is_argument(value) || self.is_error(&text)
            }
            _ => false,
        }
    }

    fn is_argument(&self, value: &Json) -> bool {
        !value.is_boolean() && self.attempt.call.args.as_object().is_some_and(|all| all.values().any(|it| it == value))
    }

    fn is_own_job(&self, word: &str) -> bool {
        words_of_own_job(&self.attempt.tool.name).any(|it| it == word)
    }

    /// "Error: no such card", "card_declined" and "Payment failed." are. "0 failed" and "Errors: none" are not.
    pub(super) fn is_error(&self, text: &str) -> bool {
        let text = self.echoes.iter().fold(text.trim().to_lowercase(), |text, echo| text.replace(echo, "argument"));
        let line = text.lines().next().unwrap_or_default();
        let (clause, rest) = line.split_once([':', ',', ';', '(', '=']).or(line.split_once(". ")).unwrap_or((line, ""));
        let clause: Vec<_> = words(clause).collect();
        let counts_none =
            rest.split([',', ';']).next().is_some_and(|it| NO_ERROR.contains(&it.trim_matches([' ', '.'])));
        let is_word = |(index, word): (usize, &&str)| {
            let is_denied = index.checked_sub(1).is_some_and(|before| NO_ERROR.contains(&clause[before]));
            ERROR_WORDS.iter().any(|it| it.0 == *word) && !is_denied && !self.is_own_job(word)
        };
        !counts_none && clause.iter().enumerate().any(is_word)
    }
}
