//! The marks that say which values are personal. They go by name, as answers do when they pass from flow to flow.

use super::types::leading_mark;
use crate::Personal;
use crate::syntax::File;

pub(super) const SENSITIVE: &str = "sensitive";
pub(super) const CUSTOMER: &str = "customer";

pub(super) fn gather(file: &File) -> Personal {
    let flows = file.flows.0.iter().filter_map(|(_, flow)| flow.parsed.as_ref().ok());
    let tables = flows.flat_map(|flow| [&flow.slots, &flow.params]).chain([&file.session]);
    let mut personal = Personal::default();
    for (name, declared) in tables.flat_map(|table| &table.0) {
        let mut rest = declared.parsed.as_deref().unwrap_or_default().trim_start();
        while let Some(mark) = leading_mark(rest) {
            match mark {
                SENSITIVE => _ = personal.sensitive.insert((**name).into()),
                CUSTOMER => _ = personal.customer.insert((**name).into()),
                _ => {}
            }
            rest = rest[mark.len()..].trim_start();
        }
    }
    personal
}
