//! `wf check`.

use std::fmt::Write;
use std::path::Path;

use serde_json::json;
use wf_check::{Analysis, Cost, Finding, RuleVerdict, Verdict, WorstCase};
use wf_lang::{Diagnostic, Json, Severity, Workflow};
use wf_lang::{LoadFailure, load_workflow};

use crate::{Stop, args, github, print, use_colour};

struct Checked<'a> {
    path: String,
    workflow: &'a Workflow,
    findings: Vec<Finding>,
    rules: Vec<RuleVerdict>,
    worst_case: WorstCase,
}

pub(crate) fn check(args: &args::Check) -> Result<(), Stop> {
    let (mut all_fine, mut tests) = (true, Vec::new());
    // The policy is for saving to a file, so nothing else joins it on stdout.
    let colour = if args.policy { use_colour(&std::io::stderr()) } else { use_colour(&std::io::stdout()) };
    let report = |text: &str, found: Vec<&Diagnostic>| {
        if args.policy {
            print::err(text);
        } else if args.github {
            found.into_iter().for_each(|it| print::out(&github::annotation(it)));
            print::out(&github::without_commands(text));
        } else {
            print::out(text);
        }
    };
    for (number, file) in args.files.iter().enumerate() {
        let workflow = match load_workflow(file) {
            Ok(workflow) => workflow,
            Err(LoadFailure::Invalid(error)) => {
                all_fine = false;
                let text = if args.json { print::invalid(file, &error)? } else { error.render(colour) };
                report(&text, error.diagnostics.iter().collect());
                continue;
            }
            Err(unreadable) => return Err(unreadable.into()),
        };
        let analysis = Analysis::of(&workflow);
        let checked = Checked::of(file, &workflow, &analysis);
        let is_ok = checked.is_ok(args.strict);
        all_fine &= is_ok;
        if args.save.is_some() {
            tests.extend(checked.rules.iter().filter_map(|rule| checked.counterexample(rule)));
        }
        if args.policy {
            let policy = wf_policy::document(&workflow, &analysis, &checked.rules);
            print::file(format!("{}{policy}\n", if number > 0 { "\n" } else { "" }).as_bytes())?;
        }
        if !args.policy || !is_ok {
            let text = if args.json { print::json(&checked.json(is_ok))? } else { checked.render(is_ok, colour) };
            report(&text, checked.diagnostics().collect());
        }
    }
    if let Some(path) = args.save.as_ref().filter(|_| !tests.is_empty()) {
        crate::save_tests(path, &tests)?;
    }
    if all_fine { Ok(()) } else { Err(Stop::Finding) }
}

fn calls(cost: Cost) -> String {
    format!(
        "{} and {}",
        print::count(cost.model_calls as usize, "model call"),
        print::count(cost.tool_calls as usize, "tool call")
    )
}

impl<'a> Checked<'a> {
    fn of(file: &Path, workflow: &'a Workflow, analysis: &Analysis<'_>) -> Self {
        let folder = file.parent().unwrap_or(Path::new(""));
        let (mut findings, mut rules) = (analysis.findings(), analysis.rules());
        let diagnostics =
            findings.iter_mut().map(|it| &mut it.diagnostic).chain(rules.iter_mut().flat_map(|it| &mut it.diagnostic));
        diagnostics.for_each(|diagnostic| *diagnostic = diagnostic.clone().within(folder));
        Self { path: file.display().to_string(), workflow, findings, rules, worst_case: analysis.worst_case() }
    }

    fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.findings.iter().map(|it| &it.diagnostic).chain(self.rules.iter().flat_map(|it| &it.diagnostic))
    }

    fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|it| it.diagnostic.severity == severity).count()
    }

    fn is_ok(&self, is_strict: bool) -> bool {
        let is_clean = if is_strict { self.findings.is_empty() } else { self.count(Severity::Error) == 0 };
        is_clean && self.rules.iter().all(|rule| rule.verdict == Verdict::Proved)
    }

    /// The conversation that refutes a rule, as a script.
    fn counterexample(&self, rule: &RuleVerdict) -> Option<String> {
        let steps = rule.conversation.as_ref().filter(|_| rule.verdict == Verdict::Refuted)?;
        Some(wf_test::script::counterexample(self.workflow, &rule.to_string(), steps).to_string().trim_end().to_owned())
    }

    fn json(&self, is_ok: bool) -> Json {
        let rule = |rule: &RuleVerdict| {
            let mut line = json!(rule);
            self.counterexample(rule).into_iter().for_each(|script| line["counterexample"] = script.into());
            line
        };
        json!({
            "file": self.path, "ok": is_ok, "workflow": self.workflow.name, "hash": self.workflow.hash,
            "diagnostics": self.findings, "rules": self.rules.iter().map(rule).collect::<Json>(), "worst_case": self.worst_case,
        })
    }

    fn render(&self, is_ok: bool, colour: bool) -> String {
        let mut text = String::new();
        for finding in &self.findings {
            let _ = writeln!(text, "{}\n", finding.diagnostic.render(colour));
        }
        // One conversation often breaks several conditions, and is printed for the first.
        let mut printed: Vec<&RuleVerdict> = Vec::new();
        for (rule, diagnostic) in self.rules.iter().filter_map(|rule| Some((rule, rule.diagnostic.as_ref()?))) {
            let _ = writeln!(text, "{}\n", diagnostic.render(colour));
            let Some(script) = self.counterexample(rule) else { continue };
            let _ = match printed.iter().find(|it| it.conversation == rule.conversation) {
                Some(same) => {
                    writeln!(text, "    The conversation for \"{}\" breaks this too.\n", print::plain(&same.name))
                }
                None => writeln!(text, "    {}\n", print::plain(&script).replace('\n', "\n    ")),
            };
            printed.push(rule);
        }
        for rule in &self.rules {
            let _ = writeln!(text, "{:<9}{}", rule.verdict, print::plain(&rule.to_string()).replace('\n', " "));
        }
        let WorstCase { task, turn, flows, .. } = &self.worst_case;
        let _ = writeln!(text, "worst turn: {}", calls(*task));
        if turn != task {
            let _ = writeln!(text, "            {} if {} tasks run in it", calls(*turn), self.workflow.limits.tasks);
        }
        for (flow, _) in flows.iter().filter(|it| it.1.is_step_limit) {
            let _ = writeln!(text, "            only the limit on steps bounds `{flow}`");
        }
        text + &self.summary(is_ok)
    }

    fn summary(&self, is_ok: bool) -> String {
        let rules = |verdict: Verdict| {
            let count = self.rules.iter().filter(|rule| rule.verdict == verdict).count();
            (count > 0).then(|| format!("{} {verdict}", print::count(count, "rule")))
        };
        let findings = |(severity, noun)| {
            Some(self.count(severity)).filter(|count| *count > 0).map(|count| print::count(count, noun))
        };
        let sizes = [print::count(self.workflow.flows.len(), "flow"), print::count(self.workflow.tools.len(), "tool")];
        let parts = sizes
            .into_iter()
            .chain([Verdict::Proved, Verdict::Refuted, Verdict::Unknown].into_iter().filter_map(rules));
        let parts =
            parts.chain([(Severity::Error, "error"), (Severity::Warning, "warning")].into_iter().filter_map(findings));
        let parts = parts.collect::<Vec<_>>().join(", ");
        format!(
            "{}: {} ({parts}, version {})",
            print::plain(&self.path),
            if is_ok { "ok" } else { "failed" },
            self.workflow.hash
        )
    }
}
