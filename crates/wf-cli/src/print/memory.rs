//! A table of what is remembered.

use wf_runtime::{MemoryChange, MemoryList, Remembered};

use super::data::listed;
use super::{count, one_line, table, word};

const MAX_VALUE_CHARS: usize = 100;

pub(crate) fn memory_change(done: &str, change: &MemoryChange) -> String {
    let total = format!("{done} {}.", count(change.ids.len(), "record"));
    let copies = listed("Sessions that hold a copy, until `wf erase` takes them", &change.sessions);
    [total].into_iter().chain(copies).collect::<Vec<_>>().join("\n")
}

pub(crate) fn memories(list: &MemoryList) -> String {
    if list.records.is_empty() {
        return "No records.".into();
    }
    let row = |Remembered { record, trust, .. }: &Remembered| {
        let value = record.value.as_str().map_or_else(|| record.value.to_string(), str::to_owned);
        let key = record.key.as_ref().map(|it| format!("{it}: ")).unwrap_or_default();
        [
            record.id.clone(),
            format!("{}.{}", record.workflow, record.memory),
            record.subject.clone(),
            word(record.origin),
            trust.clone(),
            record.validated.strftime("%Y-%m-%d").to_string(),
            key + &value,
        ]
        .map(|cell| one_line(&cell, MAX_VALUE_CHARS))
    };
    let lines =
        table(["ID", "MEMORY", "SUBJECT", "ORIGIN", "TRUST", "VALIDATED", "VALUE"], list.records.iter().map(row));
    lines + if list.has_more { "\nThere are more; raise --limit." } else { "" }
}
