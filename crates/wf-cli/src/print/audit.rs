//! The audit trail, as a table and as CSV.

use std::io::{self, Write};

use wf_runtime::{Audit, AuditEntry, AuditTotals};

use super::{count, json, one_line, table, time, word};

const MAX_DETAIL_CHARS: usize = 100;
const COLUMNS: [&str; 19] = [
    "at",
    "kind",
    "session",
    "turn",
    "workflow",
    "flow",
    "agent",
    "on_behalf_of",
    "by",
    "tool",
    "args",
    "key",
    "consent",
    "model",
    "input_tokens",
    "output_tokens",
    "cost",
    "outcome",
    "detail",
];

fn arguments(entry: &AuditEntry) -> Option<String> {
    Some(&entry.args).filter(|it| !it.is_null()).and_then(|it| json(it).ok())
}

pub(crate) fn audit_totals(AuditTotals { reads, writes, denials, models, .. }: &AuditTotals) -> String {
    let [reads, writes, denials, calls] =
        [(reads, "read"), (writes, "write"), (denials, "denial"), (&models.calls, "model call")]
            .map(|(number, noun)| count(*number as usize, noun));
    format!(
        "{reads}, {writes}, {denials}; {calls}, {} tokens in and {} out, at a cost of {}",
        models.input_tokens, models.output_tokens, models.cost
    )
}

pub(crate) fn audit(audit: &Audit) -> String {
    let row = |it: &AuditEntry| {
        let usage = it.usage.map(|it| format!("{} + {} tokens, cost {}", it.input_tokens, it.output_tokens, it.cost));
        let details =
            [arguments(it), usage, it.detail.clone()].into_iter().flatten().map(|it| one_line(&it, MAX_DETAIL_CHARS));
        let cells = [
            Some(time(it.at)),
            it.session.as_deref().map(str::to_owned),
            it.by.as_deref().or(it.agent.as_deref()).or(it.flow.as_deref()).map(str::to_owned),
            Some(word(it.kind)),
            it.tool.as_deref().or(it.model.as_deref()).map(str::to_owned),
            Some(it.consent.join(", ")),
            Some(it.outcome.clone()),
            Some(details.collect::<Vec<_>>().join("; ")),
        ];
        cells.map(|cell| cell.filter(|it| !it.is_empty()).map_or("-".into(), |it| one_line(&it, usize::MAX)))
    };
    let heading = ["TIME", "SESSION", "WHO", "DID", "WHAT", "CONSENT", "OUTCOME", "DETAILS"];
    let lines = if audit.entries.is_empty() {
        "Nothing is recorded.".into()
    } else {
        table(heading, audit.entries.iter().map(row))
    };
    format!("{lines}\n{}", audit_totals(&audit.totals))
}

/// A spreadsheet would run a cell that begins like a formula. One that splits at semicolons or tabs finds further
/// beginnings inside a cell.
fn inert(text: &str) -> String {
    let (mut cell, mut begins) = (String::new(), true);
    for c in one_line(text, usize::MAX).chars() {
        cell.extend((begins && "=+-@＝＋－＠".contains(c)).then_some('\''));
        begins = c == ';' || begins && (c.is_whitespace() || c == '"');
        cell.push(c);
    }
    cell
}

pub(crate) fn audit_csv(entries: &[AuditEntry]) -> io::Result<()> {
    let write = || {
        let mut out = io::stdout().lock();
        // Without the mark, Excel reads UTF-8 as Windows-1252.
        out.write_all("\u{feff}".as_bytes())?;
        let mut csv = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(out);
        csv.write_record(COLUMNS)?;
        for it in entries {
            let name = |name: &Option<wf_lang::Name>| name.as_deref().map(str::to_owned);
            let cells: [Option<String>; COLUMNS.len()] = [
                Some(it.at.to_string()),
                Some(word(it.kind)),
                name(&it.session),
                it.turn.map(|turn| turn.to_string()),
                name(&it.workflow),
                name(&it.flow),
                name(&it.agent),
                Some(it.on_behalf_of.join(", ")),
                it.by.clone(),
                name(&it.tool),
                arguments(it),
                it.key.clone(),
                Some(it.consent.join(", ")),
                name(&it.model),
                it.usage.map(|it| it.input_tokens.to_string()),
                it.usage.map(|it| it.output_tokens.to_string()),
                it.usage.map(|it| it.cost.to_string()),
                Some(it.outcome.clone()),
                it.detail.clone(),
            ];
            csv.write_record(cells.map(|cell| inert(&cell.unwrap_or_default())))?;
        }
        csv.flush().map_err(csv::Error::from)
    };
    match write().map_err(csv::Error::into_kind) {
        Err(csv::ErrorKind::Io(error)) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
        _ => Ok(()),
    }
}
