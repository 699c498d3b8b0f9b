//! A table of what is remembered.

use wf_runtime::{MemoryList, Remembered};

use super::{one_line, table, word};

const MAX_VALUE_CHARS: usize = 100;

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
