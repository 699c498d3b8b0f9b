//! What a recorded session tells. The crate has no IO, so a journal and an export serve it alike.

mod as_test;
mod audit;
mod export;
mod history;
mod mask;
mod personal;
mod recording;
mod replay;
mod summary;
mod transcript;
mod what_if;
mod why;

pub use as_test::SessionTest;
pub use audit::{AuditEntry, Deed};
pub use export::{BadLine, ExportReader, ExportWriter, MAX_LINE_BYTES};
pub use history::{Exchange, History};
pub use mask::Sight;
pub use recording::{NoSuchTurn, Recording};
pub use replay::{Replay, Survey, Unreadable};
pub use summary::{Status, Summary};
pub use transcript::{Message, Speaker, Transcript};
pub use what_if::{Change, Difference, WhatIf, WriteChange};
pub use why::{Guard, Passage, ReasonedStep, ReasonedTurn, Reasons};
