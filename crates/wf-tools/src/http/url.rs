//! A declared URL, with a call's arguments in it.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Url;
use wf_lang::{Gapped, Json, Piece, Request};

use crate::answer::text_of;
use crate::environment::fill;
use crate::service::address;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

fn encoded(value: &Json) -> String {
    utf8_percent_encode(&text_of(value), RESERVED).to_string()
}

/// The argument that could lead to another path, also at a server that decodes a path before it resolves it.
pub(super) fn straying<'a>(request: &'a Request, args: &Json) -> Option<&'a str> {
    let strays = |text: String| text.is_empty() || text.split(['/', '\\', ';']).any(|part| matches!(part, "." | ".."));
    request.path.arguments().find(|name| strays(text_of(&args[&***name]))).map(|name| &**name)
}

/// A pair is left out for `none`, and repeated for each element of a list.
fn pairs(pair: &Gapped, args: &Json) -> Result<Vec<String>, String> {
    let list = pair.arguments().find_map(|name| Some((&**name, args[&**name].as_array()?)));
    let with = |element: Option<(&str, &Json)>| {
        fill(pair, |name| encoded(element.filter(|it| it.0 == name).map_or(&args[name], |it| it.1)))
    };
    match list {
        _ if pair.arguments().any(|name| args[&**name].is_null()) => Ok(vec![]),
        Some((name, all)) => all.iter().map(|it| with(Some((name, it)))).collect(),
        None => with(None).map(|it| vec![it]),
    }
}

pub(super) fn of(request: &Request, args: &Json) -> Result<Url, String> {
    let service = request.service.as_deref();
    let mut url = address(service, &fill(&request.path, |name| encoded(&args[name]))?)?;
    // Loading cannot see what a variable holds.
    let with = |probe: &str| Ok::<_, String>(address(service, &fill(&request.path, |_| probe.into())?)?.origin());
    if request.path.arguments().next().is_some() && (with("1")? != url.origin() || with("2")? != url.origin()) {
        return Err("an argument would be part of the host".into());
    }
    let unplaced = args
        .as_object()
        .into_iter()
        .flatten()
        .map(|it| it.0)
        .filter(|it| !request.method.has_body() && !request.places(it));
    let unplaced = unplaced.map(|name| {
        Gapped(vec![Piece::Text(format!("{}=", encoded(&name.as_str().into()))), Piece::Argument(name.as_str().into())])
    });
    let mut query: Vec<String> = url.query().map(str::to_owned).into_iter().collect();
    for pair in request.query.iter().cloned().chain(unplaced) {
        query.extend(pairs(&pair, args)?);
    }
    url.set_query(Some(&*query.join("&")).filter(|it| !it.is_empty()));
    Ok(url)
}
