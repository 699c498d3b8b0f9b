//! A pattern with named groups reads a whole message by itself, so no model has a say in its route.

use wf_engine::{Command, Menu, Question, Reading};
use wf_lang::Name;

pub(crate) fn reading(menu: &Menu<'_>, message: &str) -> Option<Reading> {
    if menu.is_with_person || matches!(menu.question, Question::Extraction(_)) {
        return None;
    }
    let patterns = || menu.flows.iter().rev().flat_map(|flow| flow.patterns.iter().map(move |it| (flow, &it.0, it.1)));
    patterns().find(|it| it.1.capture_names().flatten().next().is_some())?;
    let (flow, pattern, _) = patterns().filter(|it| it.1.is_match(message.trim())).max_by_key(|it| it.2)?;
    pattern.capture_names().flatten().next()?;
    let groups = pattern.captures(message.trim())?;
    let filled = |name: &str| {
        let text = Some(groups.name(name)?.as_str().trim()).filter(|it| !it.is_empty())?;
        let slot = flow.slots.get(name).filter(|it| !it.chosen)?;
        Some((Name::from(name), slot.ty.decode(&text.into()).ok()?.to_json()))
    };
    let fill = pattern.capture_names().flatten().filter_map(filled).collect();
    Some(Reading { commands: vec![Command::start(flow.name.clone(), fill, false)], ..Reading::default() })
}
