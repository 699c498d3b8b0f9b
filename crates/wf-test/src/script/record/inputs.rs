//! The lines that make an event again.

use wf_engine::{After, Command, Doubt, Event, Fills, Kind, Operation, Reading, Repair, Typed};
use wf_lang::Json;

use crate::script::meaning::Context;
use crate::script::parse;
use crate::script::text::{json, quoted};
use crate::script::tree::OPERATOR;
use crate::script::wording::{fields, payload_type, result_type, word};

/// A keyword and its value.
type Piece = (&'static str, String);

fn joined((keyword, value): &Piece, joint: &str) -> String {
    if value.is_empty() { (*keyword).to_owned() } else { format!("{keyword}{joint}{value}") }
}

fn entries(fills: &Fills) -> Vec<(&str, &Json)> {
    fills.iter().map(|(name, value)| (&**name, value)).collect()
}

fn name_of(variant: &impl serde::Serialize) -> String {
    json(variant).trim_matches('"').to_owned()
}

fn confirm(agrees: bool) -> Piece {
    ("confirm", if agrees { "yes" } else { "no" }.into())
}

pub(super) fn raw(event: &Event) -> String {
    format!("event: {}", json(event))
}

impl Context<'_, '_> {
    fn makes(&self, keyword: &str, value: &str, commands: &[Command]) -> bool {
        parse::part(keyword, value).is_ok_and(|part| self.typed(&[part]).commands == commands)
    }

    /// One piece for one command, or for several fills.
    fn piece(&self, commands: &[Command]) -> Option<Piece> {
        let (keyword, value) = match commands.first()? {
            Command::Start { flow, fill, another, .. } => {
                let keyword = if *another { "start another" } else { "start" };
                let with = |fields: &str| format!("{} with {fields}", word(flow));
                let mut entries = entries(fill);
                entries.sort_by_key(|it| self.workflow.flows.get(flow).and_then(|flow| flow.slots.get_index_of(it.0)));
                let listed = || with(&fields(&entries, |it| self.makes(keyword, &with(it), commands)));
                (keyword, if fill.is_empty() { word(flow) } else { listed() })
            }
            Command::Fill { .. } => {
                let entries = commands.iter().filter_map(|it| {
                    if let Command::Fill { slot, value } = it { Some((&**slot, value)) } else { None }
                });
                ("fill", fields(&entries.collect::<Vec<_>>(), |it| self.makes("fill", it, commands)))
            }
            Command::Repair(Repair::Cancel) => ("cancel", String::new()),
            Command::Repair(repair) => ("repair", name_of(repair)),
            Command::Label(name) => ("label", word(name)),
            Command::Topic(name) => ("topic", word(name)),
            Command::Text(text) => ("text", json(text)),
            Command::Why(slot) => ("why", word(slot)),
            Command::Clarify { flows, .. } => {
                ("perhaps", flows.iter().map(|it| word(it)).collect::<Vec<_>>().join(" or "))
            }
            Command::Doubt { why: Doubt::Between(_) | Doubt::Partly { .. }, .. }
            | Command::Leave
            | Command::Drop(_)
            | Command::Again { .. }
            | Command::Query(_)
            | Command::TakenAs { .. } => return None,
            Command::Doubt { slot, why } => ("doubt", format!("{} {}", word(slot), name_of(why))),
        };
        // In a reading, a flow of this name would be taken for part of the keyword.
        let is_ambiguous = keyword == "start" && value.to_lowercase().starts_with("another");
        (!is_ambiguous && self.makes(keyword, &value, commands)).then_some((keyword, value))
    }

    fn pieces(&self, commands: &[Command], agreement: Option<bool>) -> Vec<Piece> {
        let single = |it: &Command| self.piece(std::slice::from_ref(it)).unwrap_or_else(|| ("command", json(it)));
        let runs = commands.chunk_by(|a, b| matches!((a, b), (Command::Fill { .. }, Command::Fill { .. })));
        let pieces =
            runs.flat_map(|run| self.piece(run).map_or_else(|| run.iter().map(single).collect(), |it| vec![it]));
        pieces.chain(agreement.map(confirm)).collect()
    }

    fn facts_piece(&self, facts: &Fills, commands: &[Command]) -> Option<Piece> {
        let reads_back = |text: &str| parse::fields(text).is_ok_and(|it| self.facts(&it, commands) == *facts);
        (!facts.is_empty()).then(|| ("facts", fields(&entries(facts), reads_back)))
    }

    pub(super) fn reading_line(&self, reading: &Reading) -> String {
        let spent = reading.spent.map(|period| ("spent", period.to_string()));
        let pieces: Vec<_> =
            self.pieces(&reading.commands, reading.agreement).iter().chain(&spent).map(|it| joined(it, " ")).collect();
        format!("  read as: {}", if pieces.is_empty() { "nothing".into() } else { pieces.join("; ") })
    }

    pub(super) fn input_lines(&self, event: &Event) -> Vec<String> {
        let seen = |after: &Option<After>| {
            after.map(|after| match after {
                After::Stated(turn) => ("after turn", turn.to_string()),
                After::Stamped(turn) => ("sent during turn", turn.to_string()),
            })
        };
        let language = event.language().map(|it| ("language", it.to_string()));
        let pieces: Vec<Piece> = match event {
            Event::Message { text, after, facts, .. } => {
                [Some(("user", quoted(text))), self.facts_piece(facts, &[]), seen(after), language]
                    .into_iter()
                    .flatten()
                    .collect()
            }
            Event::Typed(Typed { commands, confirm, after, facts, backend, .. }) => {
                let mut pieces = self.pieces(commands, *confirm);
                pieces.extend(self.facts_piece(facts, commands));
                if !pieces.is_empty() {
                    pieces.extend(seen(after).into_iter().chain(language));
                    pieces.extend((*backend && facts.is_empty()).then(|| ("from", "backend".into())));
                }
                pieces
            }
            Event::Signal { name, payload: Json::Null } => vec![("signal", word(name))],
            Event::Signal { name, payload } => {
                vec![(
                    "signal",
                    format!("{} with {}", word(name), self.value_text(payload, payload_type(self.workflow, name))),
                )]
            }
            Event::Operation { operation: Operation::Reply(text), .. } => vec![("person says", quoted(text))],
            Event::Operation { operation: Operation::HandBack { reset_counters }, .. } => {
                vec![(
                    if *reset_counters { "person hands back with new tries" } else { "person hands back" },
                    String::new(),
                )]
            }
            _ => return self.decision_lines(event).unwrap_or_else(|| vec![raw(event)]),
        };
        let line = |(index, piece)| format!("{}{}", if index == 0 { "" } else { "  and " }, joined(piece, ": "));
        if pieces.is_empty() { vec![raw(event)] } else { pieces.iter().enumerate().map(line).collect() }
    }

    /// A request's id depends on the session's nonce, so it goes by its number, and by that only if there are several.
    fn decision_lines(&self, event: &Event) -> Option<Vec<String>> {
        let pending = &self.standing.requests;
        let (Event::Approval { request: id, .. } | Event::Resolution { request: id, .. }) = event else { return None };
        let request = pending.iter().find(|it| it.id == *id)?;
        let is_simple = |role: &&str| role.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') && !role.is_empty();
        let line = match event {
            Event::Approval { approve, .. } => {
                let role = request.role.as_deref().filter(is_simple).unwrap_or(OPERATOR);
                format!("{role} {}", if *approve { "approves" } else { "rejects" })
            }
            Event::Resolution { happened: true, result: Json::Null, .. } => "operator finds it done".into(),
            Event::Resolution { happened: true, result, .. } => {
                let ty = self.workflow.tools.get(&request.tool).and_then(result_type);
                format!("operator finds it done: {}", self.value_text(result, ty))
            }
            _ => "operator finds it not done".into(),
        };
        let is_one_of_several = |kind: Kind| pending.iter().filter(|it| it.kind == kind).count() > 1;
        let number = id.rsplit_once("-r").filter(|_| is_one_of_several(request.kind));
        Some([line].into_iter().chain(number.map(|it| format!("  and request: {}", it.1))).collect())
    }
}
