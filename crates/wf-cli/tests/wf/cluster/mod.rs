//! Several workers on one PostgreSQL. Each has a folder of its own, as if on another machine, unless a test says otherwise.

mod commands;
mod faults;
mod together;

use crate::harness::Deployment;
use crate::postgres::{new_database, url};

/// `variable` names the way to the database: directly, or through the pooler.
fn machines<const N: usize>(variable: &str) -> [Deployment; N] {
    let url = url(variable, &new_database());
    std::array::from_fn(|_| Deployment { store: Some(url.clone()), ..Deployment::new() })
}
