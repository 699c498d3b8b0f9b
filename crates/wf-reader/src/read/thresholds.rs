//! The least scores at which a meaning is taken. Scores run from 0 to 1, and these were set on `tests/understanding`.

/// To ask whether a flow is meant, and to start it.
pub(super) const CLARIFY: f32 = 0.42;
pub(super) const ROUTE: f32 = 0.52;
/// To leave a task that is under way, or to give something up, takes more.
pub(super) const DIGRESS: f32 = 0.60;
pub(super) const GIVE_UP: f32 = 0.66;
pub(super) const ASKED_VARIANT: f32 = 0.36;
pub(super) const VOLUNTEERED_VARIANT: f32 = 0.60;
/// For a clause that means nothing else, and is far nearer to one value than to the others.
pub(super) const DISTINCT_VARIANT: f32 = 0.42;
/// Two flows, or two values, that are nearer than this are asked about.
pub(super) const MARGIN: f32 = 0.03;
pub(super) const VARIANT_MARGIN: f32 = 0.05;
/// What the pending question adds to the meanings that answer it.
pub(super) const EXPECTED: f32 = 0.15;
/// An example found word for word inside the clause.
pub(super) const CONTAINED: f32 = 0.9;
pub(super) const CERTAIN: f32 = 1.0;
