//! Finding sessions by a word, a customer or a tool, without reading them all.
//!
//! Sessions are ordered by the sequence of their latest record. A *segment* says which *terms* each session in one
//! range of sequences has. A session that takes another turn leaves that range, so a segment is never out of date.
//! A range with no segment is a *gap*, whose sessions are read instead. The index only narrows a search down: whoever
//! asks it checks what it gives.

mod keeper;
mod query;
mod segment;
mod terms;
mod walk;

pub(crate) use query::Query;
pub(crate) use walk::Walk;
