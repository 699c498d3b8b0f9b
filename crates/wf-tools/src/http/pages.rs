//! Where the next page of a list is.

use reqwest::Url;
use reqwest::header::{HeaderMap, LINK};
use wf_lang::{Json, Pages};

use crate::answer::{place, text_of};
use crate::service::with_query;

/// What has been read of a list, up to and with its latest page.
pub(super) struct Progress<'a> {
    pub(super) url: &'a Url,
    pub(super) headers: &'a HeaderMap,
    pub(super) body: &'a Json,
    pub(super) was_empty: bool,
    pub(super) pages: usize,
    pub(super) elements: usize,
}

/// The target of `<…>; rel="next"`.
fn next_link(headers: &HeaderMap) -> Option<String> {
    let is_next = |parameter: &str| {
        let (name, relations) = parameter.split_once('=').unwrap_or_default();
        name.trim() == "rel" && relations.split(['"', ' ', ',']).any(|it| it.eq_ignore_ascii_case("next"))
    };
    let links = headers.get_all(LINK).iter().filter_map(|it| it.to_str().ok()).flat_map(|it| it.split('<'));
    links.filter_map(|it| it.split_once('>')).find(|it| it.1.split(';').any(is_next)).map(|it| it.0.to_owned())
}

pub(super) fn first(pages: &Pages, url: Url) -> Url {
    match pages {
        Pages::Numbered { param, first } => with_query(&url, param, &first.unwrap_or(1).to_string()),
        _ => url,
    }
}

/// `None` after the last page.
pub(super) fn next(pages: &Pages, read: &Progress<'_>) -> Result<Option<Url>, String> {
    let stated = |at: &str| {
        place(read.body, at.trim_end_matches('?')).filter(|it| !it.is_null()).map(text_of).filter(|it| !it.is_empty())
    };
    let asking = |param: &str, value: String| with_query(read.url, param, &value);
    let link = match pages {
        // Some services leave it out on the last page, but if that is the first, a misspelt name would look the same.
        Pages::NextUrl { at } | Pages::Cursor { at, more: None, .. }
            if read.pages == 1 && !at.ends_with('?') && place(read.body, at).is_none() =>
        {
            return Err(format!("the answer has no `{at}`; write `{at}?` if the last page has none"));
        }
        Pages::Link => next_link(read.headers),
        Pages::NextUrl { at } => stated(at),
        Pages::Cursor { param, at, more: None } => return Ok(stated(at).map(|it| asking(param, it))),
        Pages::Cursor { param, at, more: Some(more) } => {
            return match (place(read.body, more).and_then(Json::as_bool), stated(at)) {
                (Some(false), _) => Ok(None),
                (Some(true), Some(cursor)) => Ok(Some(asking(param, cursor))),
                (Some(true), None) => Err(format!("there are more pages, and the answer has no `{at}`")),
                (None, _) => Err(format!("`{more}` is not true or false in the answer")),
            };
        }
        Pages::Numbered { .. } | Pages::Offset { .. } if read.was_empty => None,
        Pages::Numbered { param, first } => {
            return Ok(Some(asking(param, (first.unwrap_or(1) as usize + read.pages).to_string())));
        }
        Pages::Offset { param } => return Ok(Some(asking(param, read.elements.to_string()))),
    };
    match link.map(|it| read.url.join(&it)) {
        None => Ok(None),
        Some(Ok(next)) if next.origin() == read.url.origin() => Ok(Some(next)),
        // It would get the service's credentials.
        Some(_) => Err("the next page is at another host, port or scheme".into()),
    }
}
