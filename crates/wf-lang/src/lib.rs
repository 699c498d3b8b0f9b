//! The wf language: RON text in, a checked [`Workflow`] out.
//!
//! The crate does no IO. [`load`] asks its caller for each file.

mod agent;
mod budget;
pub mod catalogue;
mod compile;
mod data;
mod diagnostic;
mod disk;
mod edition;
mod encoding;
mod exit;
mod expr;
mod graph;
mod guess;
pub mod index;
mod limits;
mod models;
mod rules;
mod schedule;
mod secrecy;
mod service;
mod source;
mod sql;
mod syntax;
mod template;
mod translation;
mod via;
mod view;
mod wording;
mod workflow;

pub use agent::{Agent, Rate};
pub use budget::{Budget, Budgets, Cost, Period, Usage};
pub use compile::{BuiltInWording, Outline, built_in_wording, is_name, load, outline, restore};
pub use data::*;
pub use diagnostic::{Diagnostic, LoadError, Severity, suggest};
pub use disk::{Files, LoadFailure, load_workflow, read_source};
pub use encoding::{FileText, without_bom};
pub use exit::Exit;
pub use expr::{EvalError, Expr, Fields, Function, Iteration, Kind as ExprKind, NOW, Op, Origin, Scope, With};
pub use graph::*;
pub use guess::{GuessTest, Subject};
pub use limits::*;
pub use models::{Llm, LlmSettings, Models, Price, Provider, Purpose, parse_latency};
pub use rules::{ARGS, Before, Claim, Condition, Given, Rules, Target, Trigger, calls_name, setting_name};
pub use rust_decimal::Decimal;
pub use schedule::{Schedule, WEEKDAYS};
pub use secrecy::{Secrecy, SecretParts};
pub use service::{Auth, OAuth2, Service};
pub use source::{MAX_FILE_BYTES, Sources};
pub use sql::{SqlPart, sql_parts};
pub use syntax::{Span, layout};
pub use template::Template;
pub use translation::Gap;
pub use via::*;
pub use view::{DONE_VIEW, View, WHAT};
pub use wording::{Phrase, Word, Wording};
pub use workflow::*;

/// The newest `format` that this release reads.
pub const FORMAT: u32 = 1;
