//! Mistakes in a graph that loading cannot see.

mod cut_off;
mod loops;
mod models;

use serde::Serialize;
use wf_lang::{Action, Diagnostic, Gap, Name, Severity, Span};

use crate::Analysis;
use crate::paths::Spot;

/// More than this many of one kind are left out.
const MAX_OF_A_KIND: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FindingKind {
    UnreachableFlow,
    UnreachableState,
    DeadCase,
    ShadowedCase,
    /// An ending that is written on an edge which is never taken.
    DeadEnding,
    NoEnd,
    OnlyFallback,
    UnboundedLoop,
    /// A wrong guess signs the user in, and a right one does not.
    InvertedGuard,
    UnusedSlot,
    UnusedTool,
    ModelSettings,
    /// A translation lacks a text, or has one that the workflow does not.
    Translation,
    /// The flow has too many paths to follow, so nothing is known of it.
    TooComplex,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    pub kind: FindingKind,
    /// The flows, states (`flow.state`), slots (`flow.slot`) or tools that it is about.
    pub about: Vec<String>,
    #[serde(flatten)]
    pub diagnostic: Diagnostic,
}

struct Findings<'a> {
    analysis: &'a Analysis<'a>,
    found: Vec<Finding>,
}

impl FindingKind {
    fn severity(self) -> Severity {
        use FindingKind::{
            DeadEnding, InvertedGuard, ModelSettings, OnlyFallback, TooComplex, Translation, UnusedSlot, UnusedTool,
        };
        if matches!(
            self,
            DeadEnding
                | InvertedGuard
                | ModelSettings
                | OnlyFallback
                | UnusedSlot
                | UnusedTool
                | TooComplex
                | Translation
        ) {
            Severity::Warning
        } else {
            Severity::Error
        }
    }
}

impl Analysis<'_> {
    /// In the order of the files.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = Findings { analysis: self, found: vec![] };
        for (index, flow) in self.workflow.flows.values().enumerate() {
            if self.survey.unfinished.contains(&index) {
                let message = format!("`{}` has too many paths to follow, so nothing is proved of it", flow.name);
                findings.add(FindingKind::TooComplex, vec![flow.name.to_string()], flow.span, message, None);
            } else {
                findings.cut_off(index);
            }
            for state in &flow.inverted_guards {
                let spot = Spot { flow: index, state: *state };
                let message = format!(
                    "`{}` signs the user in for a wrong answer, and not for the right one",
                    spot.name(self.workflow)
                );
                let help = "turn the test round, and state what has to match in a `Whenever` rule";
                findings.add_at(FindingKind::InvertedGuard, &[spot], message, Some(help.into()));
            }
        }
        findings.endless();
        findings.spinning();
        findings.unused();
        findings.models();
        for Gap { language, span, message, help } in self.workflow.translation_gaps() {
            findings.add(FindingKind::Translation, vec![language.to_string()], span, message, Some(help));
        }
        let mut found = findings.found;
        found.sort_by(|a, b| (&a.diagnostic.file, a.diagnostic.line).cmp(&(&b.diagnostic.file, b.diagnostic.line)));
        found
    }
}

impl Findings<'_> {
    fn add(&mut self, kind: FindingKind, about: Vec<String>, span: Span, message: String, help: Option<String>) {
        if self.found.iter().filter(|it| it.kind == kind).count() < MAX_OF_A_KIND {
            let diagnostic = self.analysis.workflow.diagnostic(span, kind.severity(), message, help);
            self.found.push(Finding { kind, about, diagnostic });
        }
    }

    /// A finding about some states, placed at the first.
    fn add_at(&mut self, kind: FindingKind, spots: &[Spot], message: String, help: Option<String>) {
        let workflow = self.analysis.workflow;
        let about = spots.iter().map(|spot| spot.name(workflow)).collect();
        self.add(kind, about, spots.first().map(|spot| spot.state(workflow).span).unwrap_or_default(), message, help);
    }

    fn unused(&mut self) {
        let workflow = self.analysis.workflow;
        let mut called = rustc_hash::FxHashSet::<&Name>::default();
        for flow in workflow.flows.values() {
            let mut read: rustc_hash::FxHashSet<&Name> = flow.states.iter().flat_map(|state| &state.reads).collect();
            for state in &flow.states {
                match &state.action {
                    Action::Call(call) => _ = called.insert(&call.tool),
                    // Which slot the user changed or picked decides the edge.
                    Action::Listen(it) => {
                        read.extend(it.changed.iter().map(|it| &it.0).chain(it.pick.iter().map(|it| &it.0)))
                    }
                    _ => {}
                }
            }
            let is_used = |name: &Name| name.contains('.') || read.contains(name) || workflow.rules.names_answer(name);
            for (name, slot) in flow.slots.iter().filter(|it| !is_used(it.0)) {
                let message = format!("no state of `{}` reads the slot `{name}`", flow.name);
                let help = Some("use it, or remove it".into());
                self.add(FindingKind::UnusedSlot, vec![format!("{}.{name}", flow.name)], slot.span, message, help);
            }
        }
        let is_forbidden = |tool: &Name| workflow.rules.forbidding(&wf_lang::Target::Tool(tool.clone())).is_some();
        for tool in workflow.tools.values().filter(|tool| !called.contains(&tool.name) && !is_forbidden(&tool.name)) {
            let message = format!("no state calls the tool `{}`", tool.name);
            let help = Some("call it, or remove it".into());
            self.add(FindingKind::UnusedTool, vec![tool.name.to_string()], tool.span, message, help);
        }
    }
}
