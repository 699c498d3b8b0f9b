//! Pictures of a workflow's flows, as SVG, DOT or Mermaid. The crate does no IO.
//!
//! In the SVG, each flow, state and edge is a `<g>` whose `id` does not depend on what else is drawn:
//!
//! | Class | `id` | Attributes |
//! |---|---|---|
//! | `flow` | `flow-FLOW` | `data-flow` |
//! | `state` | `state-FLOW-INDEX` | `data-state` (its name), `data-index` |
//! | `edge` | `edge-FLOW-INDEX-EXIT` | `data-from`, `data-to` (indexes), `data-exit` |
//!
//! `INDEX` is a [`StateId::index`], and `EXIT` an [`Exit`] such as `next` or `case-0`. Names would not do, because two
//! inline endings can share one.

mod caption;
mod chart;
mod dot;
mod drawing;
mod layout;
mod mermaid;
mod shape;
mod svg;
mod text;

use std::collections::BTreeSet;

use wf_lang::{Exit, Expr, Flow, StateId, Workflow};

use chart::Chart;
pub use drawing::{Arrow, Bounds, Drawing, DrawnEdge, DrawnState};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Svg,
    Dot,
    Mermaid,
}

/// How much of a flow is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Leaves out the ways out that every question and call has by default. No written state is left out.
    Policy,
    /// Every state and every edge.
    All,
}

/// Whether a state is never reached or, given an exit, whether that edge of it is never taken.
pub type Unreachable<'a> = &'a dyn Fn(&Flow, StateId, Option<Exit>) -> bool;

/// What stands for an expression in a picture.
pub type Words<'a> = &'a dyn Fn(&Expr) -> String;

/// One flow as Mermaid, with `words` in place of the expressions that its author wrote.
pub fn mermaid_in_words(workflow: &Workflow, flow: &Flow, is_unreachable: Unreachable<'_>, words: Words<'_>) -> String {
    let charts = [Chart::in_words(workflow, flow, Detail::Policy, is_unreachable, words)];
    mermaid::lines(&charts, &chart::footnotes(workflow, &charts)).join("\n")
}

pub fn lay_out(workflow: &Workflow, flow: &Flow, detail: Detail) -> Drawing {
    Drawing::of(&Chart::of(workflow, flow, detail, &|_, _, _| false))
}

/// One document with these flows of `workflow`, each once. The same arguments give the same bytes.
pub fn draw(
    workflow: &Workflow,
    flows: &[&Flow],
    format: Format,
    detail: Detail,
    is_unreachable: Unreachable<'_>,
) -> String {
    let mut seen = BTreeSet::new();
    let flows = flows.iter().filter(|flow| seen.insert(&flow.name));
    let charts: Vec<_> = flows.map(|flow| Chart::of(workflow, flow, detail, is_unreachable)).collect();
    let footnotes = chart::footnotes(workflow, &charts);
    let mut lines = match format {
        Format::Svg => svg::lines(&workflow.name, &charts, &footnotes),
        Format::Dot => dot::lines(&workflow.name, &charts, &footnotes),
        Format::Mermaid => mermaid::lines(&charts, &footnotes),
    };
    lines.push(String::new());
    lines.join("\n")
}
