//! The pieces of a typed input. A `read as:` line is made of the same ones.

use wf_engine::{After, Command, Fills, Repair};

use super::values::{fields, json, name_with, outside_strings, variant};
use crate::script::text::{unknown, unquoted};
use crate::script::tree::Part;

/// The keywords that a typed input can begin with, and that a reading can hold. `facts` is only for the first.
pub(super) const COMMANDS: [&str; 14] = [
    "start",
    "start another",
    "fill",
    "confirm",
    "cancel",
    "repair",
    "label",
    "topic",
    "why",
    "perhaps",
    "doubt",
    "text",
    "spent",
    "command",
];

pub(crate) fn part(keyword: &str, value: &str) -> Result<Part, String> {
    Ok(match (keyword, value.to_lowercase().as_str()) {
        ("cancel", "") => Part::Command(Command::Repair(Repair::Cancel)),
        ("cancel", _) => return Err("`cancel` stands alone on its line".into()),
        (_, "") => return Err(format!("something has to follow `{keyword}:`")),
        ("start" | "start another", _) => {
            let (flow, fill) = name_with(value)?;
            Part::Start { flow: flow.into(), fill, another: keyword != "start" }
        }
        ("fill", _) => Part::Fill(fields(value)?),
        ("facts", _) => Part::Facts(fields(value)?),
        ("confirm", "yes" | "true") => Part::Confirm(true),
        ("confirm", "no" | "false") => Part::Confirm(false),
        ("confirm", _) => return Err("`confirm:` takes `yes` or `no`".into()),
        ("repair", _) => Part::Command(Command::Repair(variant(value)?)),
        ("label", _) => Part::Command(Command::Label(unquoted(value).into())),
        ("topic", _) => Part::Command(Command::Topic(unquoted(value).into())),
        ("why", _) => Part::Command(Command::Why(unquoted(value).into())),
        ("perhaps", _) => {
            let flows = value.split(" or ").map(|it| it.trim().into()).collect();
            Part::Command(Command::Clarify { flows, fill: Fills::new() })
        }
        ("doubt", _) => {
            let (slot, why) = value.split_once(' ').ok_or("write a slot and a cause, as in `doubt: email invalid`")?;
            Part::Command(Command::Doubt { slot: slot.into(), why: variant(why.trim())? })
        }
        ("text", _) => Part::Command(Command::Text(unquoted(value))),
        ("spent", _) => Part::Spent(variant(value)?),
        ("command", _) => Part::Command(json(value)?),
        ("after turn" | "sent during turn", _) => {
            let turn = value.parse().map_err(|_| format!("`and {keyword}:` takes a turn's number"))?;
            Part::After(if keyword == "after turn" { After::Stated(turn) } else { After::Stamped(turn) })
        }
        ("language", _) => Part::Language(value.parse()?),
        ("from", "backend") => Part::FromBackend,
        ("from", _) => return Err("`and from:` takes `backend`".into()),
        _ => return Err(unknown("command", keyword, COMMANDS)),
    })
}

/// `nothing`, or commands with semicolons between them: `fill email = ana@example.com; confirm yes`.
pub(super) fn reading(text: &str) -> Result<Vec<Part>, String> {
    if text.eq_ignore_ascii_case("nothing") {
        return Ok(vec![]);
    }
    let ends = outside_strings(text).filter(|(_, c, depth)| *c == ';' && *depth <= 0).map(|it| it.0);
    let (mut start, mut parts) = (0, Vec::new());
    for end in ends.chain([text.len()]) {
        let piece = text[start..end].trim();
        let after = |keyword: &'static str| {
            let (head, rest) = piece.split_at_checked(keyword.len())?;
            let is_it = head.eq_ignore_ascii_case(keyword) && (rest.is_empty() || rest.starts_with([' ', ':']));
            is_it.then(|| (keyword, rest.strip_prefix(':').unwrap_or(rest).trim_start()))
        };
        // Backwards, so that `start another` is tried before `start`.
        let found = COMMANDS.into_iter().rev().find_map(after);
        let (keyword, value) =
            found.ok_or_else(|| unknown("command", piece.split(' ').next().unwrap_or_default(), COMMANDS))?;
        parts.push(part(keyword, value)?);
        start = end + 1;
    }
    Ok(parts)
}
