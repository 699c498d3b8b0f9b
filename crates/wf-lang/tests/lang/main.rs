//! The language, through its public API.

mod consent;
mod documents;
mod expressions;
mod files;
mod json;
mod limits;
mod measures;
mod mistakes;
mod models;
mod mutation;
mod origins;
mod paths;
mod reference;
mod rules;
mod support;
mod templates;
mod waiting;
