//! Values: `name = value, name = value`, and JSON.

use std::collections::HashSet;

use serde::de::DeserializeOwned;
use wf_lang::Json;

use crate::script::text::{excerpt, has_curly_quotes};
use crate::script::tree::{CallPattern, Fields, Given, Written};

/// Each character outside a string, with its offset and the number of brackets that are open after it.
pub(super) fn outside_strings(text: &str) -> impl Iterator<Item = (usize, char, isize)> {
    let (mut depth, mut in_string, mut is_escaped) = (0, false, false);
    text.char_indices().filter_map(move |(at, c)| {
        match (in_string, c) {
            (true, _) if is_escaped => is_escaped = false,
            (true, '\\') => is_escaped = true,
            (_, '"') => in_string = !in_string,
            (true, _) => {}
            (false, _) => {
                depth += isize::from("[{".contains(c)) - isize::from("]}".contains(c));
                return Some((at, c, depth));
            }
        }
        None
    })
}

fn json_problem(text: &str, error: &serde_json::Error) -> String {
    let cause = error.to_string();
    // Its position is in the joined lines, which would mislead.
    let cause: String = cause.rsplit_once(" at line ").map_or(&*cause, |it| it.0).chars().take(300).collect();
    match error {
        _ if cause.starts_with("recursion limit") => "the value is nested more than 127 deep".into(),
        _ if error.is_data() => cause,
        _ if has_curly_quotes(text) => format!("this is not JSON ({cause}): make the curly quotes straight"),
        _ if error.is_eof() => "a bracket or a quote is never closed".into(),
        _ => format!("this is not JSON: {cause}"),
    }
}

pub(super) fn json<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    wf_lang::read_json(text).map_err(|error| json_problem(text, &error))
}

/// The JSON that `text` begins with, and what follows it.
fn leading_json<T: DeserializeOwned>(text: &str) -> Result<(T, &str), String> {
    let mut stream = serde_json::Deserializer::from_str(text).into_iter();
    let value = stream.next().ok_or("a value is missing")?.map_err(|error| json_problem(text, &error))?;
    Ok((value, text.get(stream.byte_offset()..).unwrap_or_default().trim_start()))
}

fn is_json(text: &str) -> bool {
    text.starts_with(['"', '[', '{', '“', '”', '„'])
}

/// The name and the rest, if `text` begins with `name =`.
fn field_name(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.split_at(text.find([' ', '=', ',', '"', '{']).filter(|end| *end > 0)?);
    Some((name, rest.trim_start().strip_prefix('=')?.trim_start()))
}

/// A comma between digits, as in `$1,299.00`, does not end it.
fn leading_bare(text: &str) -> Result<(Given, &str), String> {
    let is_digit = |c: char| c.is_ascii_digit();
    let ends = |at: &usize| !(text[..*at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit));
    let (bare, rest) = text.split_at(text.match_indices(',').map(|it| it.0).find(ends).unwrap_or(text.len()));
    match bare.trim() {
        "" => Err("a value is missing after `=`".into()),
        bare if bare.contains('=') => {
            Err(format!("`{}` lacks a comma, or needs double quotes around it", excerpt(bare)))
        }
        bare => Ok((Given::Bare(bare.to_owned()), rest)),
    }
}

pub(crate) fn fields(text: &str) -> Result<Fields, String> {
    if text.starts_with('{') {
        let object: serde_json::Map<String, Json> = json(text)?;
        return Ok(object.into_iter().map(|(name, value)| (name.into(), Given::Json(value))).collect());
    }
    let (mut rest, mut fields, mut seen) = (text, Fields::new(), HashSet::new());
    loop {
        let (name, value) = field_name(rest).ok_or_else(|| {
            format!("expected `name = value`, found `{}`; a value with a comma needs double quotes", excerpt(rest))
        })?;
        if !seen.insert(name) {
            return Err(format!("`{}` is given twice", excerpt(name)));
        }
        let (given, after) = match is_json(value) {
            true => leading_json(value).map(|(value, after)| (Given::Json(value), after))?,
            false => leading_bare(value)?,
        };
        fields.push((name.into(), given));
        rest = match after.strip_prefix(',') {
            Some(after) => after.trim_start(),
            None if after.is_empty() => after,
            None => return Err(format!("expected a comma before `{}`", excerpt(after))),
        };
        if rest.is_empty() {
            return Ok(fields);
        }
    }
}

pub(crate) fn written(text: &str) -> Result<Written, String> {
    match text {
        _ if is_json(text) => Ok(Written::One(Given::Json(json(text)?))),
        _ if field_name(text).is_some() => fields(text).map(Written::Fields),
        _ => Ok(Written::One(Given::Bare(text.to_owned()))),
    }
}

/// A name, and what follows it after `joint`, as in `refund as done`.
pub(super) fn name_then<'a>(text: &'a str, joint: &str) -> Result<(String, Option<&'a str>), String> {
    let first_word = |text: &'a str| text.split_once(' ').map_or((text, ""), |(word, rest)| (word, rest.trim_start()));
    let (name, rest) = match text.starts_with('"') {
        true => leading_json(text)?,
        false => (first_word(text).0.to_owned(), first_word(text).1),
    };
    match first_word(rest) {
        ("", _) => Ok((name, None)),
        (word, rest) if word.eq_ignore_ascii_case(joint) && !rest.is_empty() => Ok((name, Some(rest))),
        _ => Err(format!("expected `{joint} …` or nothing after `{}`, found `{}`", excerpt(&name), excerpt(rest))),
    }
}

/// `NAME`, or `NAME with FIELDS`.
pub(super) fn name_with(text: &str) -> Result<(String, Fields), String> {
    let (name, rest) = name_then(text, "with")?;
    Ok((name, rest.map(fields).transpose()?.unwrap_or_default()))
}

pub(super) fn call(text: &str) -> Result<CallPattern, String> {
    name_with(text).map(|(tool, args)| CallPattern { tool, args })
}

/// One of the words that serde knows an enum's variants by.
pub(super) fn variant<T: DeserializeOwned>(word: &str) -> Result<T, String> {
    let word = excerpt(word).to_lowercase().replace(' ', "_");
    serde_json::from_value(Json::String(word)).map_err(|error| error.to_string().replace("variant", "word"))
}
