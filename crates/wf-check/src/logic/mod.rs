//! Formulas over typed values, and a solver for them.
//!
//! The solver errs one way only: what it calls impossible is impossible. Values that it suggests are checked by
//! evaluating the formulas, and then by running the engine.
//!
//! Every term has a value. A part of a guard that is not evaluated, such as a field of `none`, has an arbitrary one,
//! on which the guard's truth does not depend.

mod build;
mod classes;
mod lemmas;
mod linear;
mod lists;
mod model;
mod numbers;
mod reader;
mod shapes;
mod solve;
mod term;
mod types;

pub(crate) use model::Model;
pub(crate) use shapes::has_collection;
pub(crate) use term::{Head, Logic, Term};
pub(crate) use types::{element_of, may_be_none, widest};
