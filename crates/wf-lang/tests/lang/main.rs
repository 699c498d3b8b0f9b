//! The language, through its public API.

mod consent;
mod definitions;
mod documents;
mod expressions;
mod files;
mod json;
mod limits;
mod manual;
mod measures;
mod mistakes;
mod models;
mod mutation;
mod origins;
mod paths;
mod rules;
mod support;
mod templates;
mod translations;
mod waiting;
