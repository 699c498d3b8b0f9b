//! What a recorded session tells. The crate has no IO, so a journal and an export serve it alike.

mod as_test;
mod asked;
mod audit;
mod copies;
mod customer;
mod export;
mod history;
mod mask;
mod moment;
mod personal;
mod recording;
mod replay;
mod summary;
mod traffic;
mod transcript;
mod way;
mod what_if;
mod why;

pub use as_test::TestDraft;
pub use asked::{Asked, AskedSlot};
pub use audit::{AuditEntry, Deed};
pub use copies::MemoryCopy;
pub use customer::{Customers, Ownership, customer_key};
pub use export::{BadLine, ExportReader, ExportWriter, LeftOut, MAX_LINE_BYTES};
pub use history::{Exchange, History};
pub use mask::{MemoryMask, Sight};
pub use moment::{Held, Moment};
pub use recording::{NoSuchTurn, Recording};
pub use replay::{Replay, Survey, Unreadable};
pub use summary::{Ending, Status, Summary};
pub use traffic::{Miss, Spender, StateTraffic, Traffic};
pub use transcript::{Message, Speaker, Transcript};
pub use way::{Hop, Place, Way};
pub use what_if::{Change, Difference, WhatIf, WriteChange};
pub use why::{Guard, Passage, ReasonedStep, ReasonedTurn, Reasons};
