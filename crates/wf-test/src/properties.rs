//! The random conversations of a run, and what it and the scripts covered.

use std::collections::BTreeSet;
use std::fmt;

use crate::script::escaped;
use serde::Serialize;
use wf_check::{Analysis, Campaign, CampaignResult, Coverage, Tally, Verdict};
use wf_engine::Visit;
use wf_lang::Workflow;

/// Longer lists are cut in the text of a report. Its JSON has them whole.
const MAX_LISTED: usize = 20;

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct PropertyReport {
    #[serde(flatten)]
    #[doc(hidden)]
    pub result: CampaignResult,
    /// The conversation that failed, as a script.
    pub counterexample: Option<String>,
    /// The rules that `wf check` refutes, whether or not a random conversation broke them.
    pub refuted: Vec<String>,
    /// Of the scripts and these conversations together.
    #[doc(hidden)]
    pub coverage: Coverage,
}

pub(crate) fn run(workflow: &Workflow, campaign: &Campaign, scripted: &BTreeSet<Visit>) -> PropertyReport {
    let analysis = Analysis::of(workflow);
    let result = analysis.test(campaign);
    let counterexample = result.failure.as_ref().map(|failure| {
        let record = if failure.is_of_workflow { crate::script::counterexample } else { crate::script::record };
        record(workflow, &failure.message, &failure.conversation).to_string().trim_end().to_owned()
    });
    let refuted = analysis.rules().into_iter().filter(|rule| rule.verdict == Verdict::Refuted).map(|it| it.to_string());
    PropertyReport {
        refuted: refuted.collect(),
        coverage: analysis.coverage(result.visits.iter().chain(scripted)),
        counterexample,
        result,
    }
}

fn list<'a>(
    f: &mut fmt::Formatter<'_>,
    label: &str,
    entries: impl ExactSizeIterator<Item = &'a String>,
) -> fmt::Result {
    let omitted = entries.len().saturating_sub(MAX_LISTED);
    entries.take(MAX_LISTED).try_for_each(|entry| writeln!(f, "    {label}: {}", escaped(entry)))?;
    if omitted > 0 { writeln!(f, "    {label}: {omitted} more") } else { Ok(()) }
}

fn tally(f: &mut fmt::Formatter<'_>, what: &str, tally: &Tally) -> fmt::Result {
    write!(f, "  {what}: {} of {} reached", tally.reached, tally.total())?;
    let others = [("proved unreachable", &tally.proved_unreachable), ("not reached", &tally.not_reached)];
    others
        .iter()
        .filter(|it| !it.1.is_empty())
        .try_for_each(|(label, names)| write!(f, ", {} {label}", names.len()))?;
    writeln!(f)?;
    others.iter().try_for_each(|(label, names)| list(f, label, names.iter()))
}

impl fmt::Display for PropertyReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let CampaignResult { seed, directed, conversations, turns, writes, faults, failure, .. } = &self.result;
        writeln!(f, "property tests, seed {seed}")?;
        let mark = if failure.is_some() { "FAILED" } else { "ok" };
        writeln!(
            f,
            "  {mark:<7}{directed} directed and {conversations} random conversations: {turns} turns, {writes} writes"
        )?;
        list(f, "refuted", self.refuted.iter())?;
        list(f, "took the fallback", faults.iter())?;
        let Some((failure, script)) = failure.as_ref().zip(self.counterexample.as_ref()) else {
            list(f, "never made", self.coverage.writes_not_reached.iter())?;
            tally(f, "states", &self.coverage.states)?;
            return tally(f, "edges", &self.coverage.edges);
        };
        writeln!(f, "\n{}", escaped(&failure.message))?;
        if !failure.is_of_workflow {
            writeln!(f, "This is a fault in wf itself, and not in the workflow. Please report it.")?;
        }
        failure.case.iter().try_for_each(|case| writeln!(f, "To see it again: --seed {seed} --cases {case}"))?;
        writeln!(f)?;
        script.lines().try_for_each(|line| writeln!(f, "    {}", escaped(line)))?;
        writeln!(f)
    }
}
