//! What `wf check` finds after loading. It can take seconds, so it has a thread of its own.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Weak};

use serde_json::{Value, json};
use wf_check::{Analysis, RuleVerdict, Verdict};
use wf_lang::{Diagnostic, Severity, Workflow};

use crate::protocol::Range;
use crate::text::Text;

const STACK_BYTES: usize = 16 << 20;

pub(crate) enum Proof {
    NotAsked,
    Running,
    Done(Findings),
}

pub(crate) struct Findings {
    pub diagnostics: Vec<Diagnostic>,
    /// Each with the place of its rule.
    verdicts: Vec<(Diagnostic, RuleVerdict)>,
}

/// A workflow that has been edited by the time of its turn is gone, and is skipped.
pub(crate) fn start(
    done: impl Fn(Arc<Workflow>, Findings) + Send + 'static,
) -> std::io::Result<Sender<Weak<Workflow>>> {
    let (jobs, waiting) = channel::<Weak<Workflow>>();
    std::thread::Builder::new().name("proofs".into()).stack_size(STACK_BYTES).spawn(move || {
        for workflow in waiting.iter().filter_map(|it| it.upgrade()) {
            if let Ok(findings) = catch_unwind(AssertUnwindSafe(|| Findings::of(&workflow))) {
                done(workflow, findings);
            }
        }
    })?;
    Ok(jobs)
}

impl Findings {
    fn of(workflow: &Workflow) -> Self {
        let analysis = Analysis::of(workflow);
        let mut diagnostics: Vec<Diagnostic> = analysis.findings().into_iter().map(|it| it.diagnostic).collect();
        let mut verdicts = Vec::new();
        for rule in analysis.rules() {
            if let Some(mut diagnostic) = rule.diagnostic.clone() {
                if rule.verdict == Verdict::Refuted && rule.conversation.is_some() {
                    diagnostic.help.get_or_insert("`wf check` prints a conversation that does".into());
                }
                diagnostics.push(diagnostic);
            }
            verdicts.push((workflow.diagnostic(rule.span, Severity::Warning, String::new(), None), rule));
        }
        Self { diagnostics, verdicts }
    }

    /// An inlay hint after each rule of a file. A rule on several tools has a verdict for each.
    pub(crate) fn hints(&self, file: &str, text: &Text, within: Option<Range>) -> Value {
        let mut by_place: BTreeMap<_, Vec<&RuleVerdict>> = BTreeMap::new();
        for (place, rule) in self.verdicts.iter().filter(|(place, _)| place.file == file) {
            by_place.entry(text.underlined(place).end).or_default().push(rule);
        }
        by_place.retain(|position, _| within.is_none_or(|range| (range.start..=range.end).contains(position)));
        let hint = |(position, rules): (_, Vec<&RuleVerdict>)| {
            let worst = [Verdict::Refuted, Verdict::Unknown]
                .into_iter()
                .find(|it| rules.iter().any(|rule| rule.verdict == *it));
            let each: Vec<String> = rules.iter().map(|rule| format!("{}: {}", rule.target, rule.verdict)).collect();
            let label = worst.unwrap_or(Verdict::Proved).to_string();
            json!({"position": position, "label": label, "tooltip": each.join("\n"), "paddingLeft": true})
        };
        by_place.into_iter().map(hint).collect()
    }
}
