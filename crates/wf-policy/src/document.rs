//! The sections of the document.

use indexmap::{IndexMap, IndexSet};
use wf_check::{Analysis, RuleKind, RuleVerdict, Verdict};
use wf_lang::{Consent, Expr, Flow, Name, Tool, Workflow, Write};

use crate::claim::{Claim, Term};
use crate::facts::Facts;
use crate::glossary::Glossary;
use crate::markdown::{Item, Markdown};
use crate::meaning::Meaning;
use crate::nouns::{self, party, quoted, spoken};
use crate::routes::{Route, Routes, in_flow, starters};
use crate::rules::RuleReader;
use crate::words::{Words, listed};

const HOW_TO_READ: &str = "\
- A **change** is something that the workflow can do in another system, such as paying money. A **lookup** only reads. \
The **user** is the person in the conversation. **Your own systems** are programs of yours that talk to the workflow.
- A **flow** is the steps for one kind of request. Under each change is every way to it, with the conditions that are \
tested on all paths along that way. What is tested on only some paths is given as alternatives, or left out.
- A condition is about each value as it was when it was looked up, given or worked out. \
In a question, ‹…› is filled in during the conversation. Where a list has only one option, it is chosen without asking.
- A **rule** is a promise by the workflow’s author. It is also tested just before each change, \
which is not made if the rule fails, or needs a value that is missing.
- **Proved** means that the promise is kept whatever the user, the model and the other systems say. \
**Refuted** means that it is not, and wf will not run the workflow. **Unknown** means that neither could be shown.";

struct Document<'a> {
    workflow: &'a Workflow,
    verdicts: &'a [RuleVerdict],
    routes: Routes<'a>,
    out: Markdown,
}

/// `verdicts` are [those of](Analysis::rules) `analysis`, which is that of `workflow`.
pub fn document(workflow: &Workflow, analysis: &Analysis<'_>, verdicts: &[RuleVerdict]) -> String {
    let mut document =
        Document { workflow, verdicts, routes: Routes::of(workflow, analysis), out: Markdown::default() };
    let writes: Vec<_> = workflow.tools.values().filter_map(|tool| Some((tool, tool.write.as_ref()?))).collect();
    document.summary(&writes);
    writes.iter().for_each(|(tool, write)| document.change(tool, write));
    document.other_rules(&writes);
    document.pictures(analysis);
    document.out.finish()
}

fn who_agrees(write: &Write) -> String {
    match &write.consent {
        Consent::Nobody => "nobody".into(),
        Consent::AnyOf(parties) => listed(&parties.iter().map(party).collect::<Vec<_>>(), "or"),
    }
}

fn tally<'a>(verdicts: impl Iterator<Item = &'a RuleVerdict> + Clone) -> String {
    let count = |verdict| (verdicts.clone().filter(|it| it.verdict == verdict).count(), verdict);
    let counts = [Verdict::Proved, Verdict::Refuted, Verdict::Unknown].map(count).into_iter().filter(|it| it.0 > 0);
    let parts: Vec<_> = counts.map(|(count, verdict)| format!("{count} {verdict}")).collect();
    if parts.is_empty() { "none".into() } else { parts.join(", ") }
}

/// Of a `Reachable` or a `Never`.
fn claim(rule: &RuleVerdict) -> Option<Item> {
    let what = match rule.target.split_once('.') {
        Some((flow, state)) => format!("gets to the step {} of the flow {}", quoted(state), quoted(flow)),
        None => format!("gets as far as {}", quoted(&rule.target)),
    };
    let who = match rule.kind {
        RuleKind::Reachable => "at least one conversation",
        RuleKind::Never => "no conversation",
        _ => return None,
    };
    Some(Item::labelled(&format!("{who} {what}"), &rule.verdict.to_string(), Vec::new()))
}

impl Document<'_> {
    fn summary(&mut self, writes: &[(&Tool, &Write)]) {
        let Workflow { name, hash, .. } = self.workflow;
        self.out.heading(1, &format!("The policy of the workflow “{name}”"));
        self.out.paragraph(&format!(
            "This is what version {hash} can change, who has to agree, and on what conditions. \
             It is made from the workflow itself. Rules: {}.",
            tally(self.verdicts.iter())
        ));
        if self.verdicts.iter().any(|it| it.verdict == Verdict::Refuted) {
            self.out.markup("**A rule is refuted, so wf will not run this version.**");
        }
        if writes.is_empty() {
            self.out.paragraph("It changes nothing in any other system.");
        } else {
            let row = |(tool, write): &(&Tool, &Write)| {
                let routes = self.routes.found.values().filter(|it| *it.tool == tool.name);
                let roles: IndexSet<_> = routes.flat_map(|it| further_roles(it, write)).collect();
                let also: String = roles.iter().map(|it| format!("; {it} may have to as well")).collect();
                let rules = tally(self.verdicts.iter().filter(|it| it.target == tool.name));
                [spoken(&tool.name), who_agrees(write) + &also, rules]
            };
            self.out.table(["Change", "Who has to agree", "Rules"], writes.iter().map(row));
        }
        self.out.heading(2, "How to read this");
        self.out.markup(HOW_TO_READ);
        if !self.routes.follows_sub_flows {
            self.out.paragraph(
                "This workflow has too many ways to list. Each flow is described by itself, \
                 without the conditions of the flows that it runs or is run by.",
            );
        }
    }

    fn change(&mut self, tool: &Tool, write: &Write) {
        self.out.heading(2, &spoken(&tool.name));
        let mut about = format!("This change is made by the tool “{}”. ", tool.name);
        about += &match write.consent {
            Consent::Nobody => "It needs nobody’s consent.".into(),
            Consent::AnyOf(_) => {
                format!(
                    "It always needs the consent of {}, which lapses if what is submitted changes.",
                    who_agrees(write)
                )
            }
        };
        if let Some(most) = tool.per_session {
            about += &format!(
                " One conversation can make it at most {}.",
                if most == 1 { "once".into() } else { format!("{most} times") }
            );
        }
        let routes: Vec<_> = self.routes.found.values().filter(|it| *it.tool == tool.name).collect();
        let untraced = self.routes.untraced(&tool.name);
        if routes.is_empty() && untraced.is_empty() {
            about += " No conversation leads to it.";
        }
        for (flow, state) in untraced {
            about += &format!(
                " It may be made at the step {} of the flow {}, by a way that could not be traced and is not listed here.",
                step_name(&state.name),
                quoted(&flow.name)
            );
        }
        self.out.paragraph(&about);
        for (number, route) in (1..).zip(&routes) {
            let way =
                if routes.len() > 1 { format!("Way {number} of {}", routes.len()) } else { "The way to it".into() };
            let about = route.flows.first().map_or("", |it| &it.about);
            self.out.heading(3, &format!("{way}: “{about}”"));
            describe(self.workflow, &self.routes, route, &mut self.out);
        }
        if self.verdicts.iter().any(|it| it.target == tool.name) {
            self.out.heading(3, &format!("Rules for {}", quoted(&tool.name)));
            self.rules(&tool.name);
        }
    }

    fn rules(&mut self, target: &Name) {
        let (mut reader, mut words, mut items) = (RuleReader::default(), Words::new(self.workflow), Vec::new());
        let verdicts = || self.verdicts.iter().filter(|it| it.target == *target);
        for rule in self.workflow.rules.on(target) {
            for (name, claim) in reader.conditions(self.workflow, rule) {
                let verdict = verdicts().find(|it| it.name == **name).map_or(Verdict::Unknown, |it| it.verdict);
                let parts = if claim.conjuncts().is_empty() { std::slice::from_ref(&claim) } else { claim.conjuncts() };
                let parts = parts.iter().map(|it| words.item(it)).collect();
                items.push(Item::labelled(&format!("“{name}”"), &format!("{verdict}. It requires"), parts));
            }
        }
        items.extend(verdicts().filter_map(claim));
        self.out.list("Each rule, with its verdict:", &items);
        self.out.list("In these rules:", &Glossary::new(words, &Facts::default(), &reader.origins).finish());
    }

    fn other_rules(&mut self, writes: &[(&Tool, &Write)]) {
        let mut targets: IndexMap<&Name, Vec<&RuleVerdict>> = IndexMap::new();
        for rule in self.verdicts.iter().filter(|rule| writes.iter().all(|it| it.0.name != rule.target)) {
            targets.entry(&rule.target).or_default().push(rule);
        }
        if !targets.is_empty() {
            self.out.heading(2, "Other rules");
        }
        let mut on_steps = Vec::new();
        for (target, rules) in targets {
            let heading = match target.strip_prefix("session.") {
                Some(value) if rules.iter().any(|it| it.kind == RuleKind::Whenever) => {
                    format!("Whenever a flow sets {}", nouns::of_value(value, None))
                }
                _ if self.workflow.tools.contains_key(target) => format!("Rules for the lookup {}", quoted(target)),
                _ => {
                    on_steps.extend(rules.into_iter().filter_map(claim));
                    continue;
                }
            };
            self.out.heading(3, &heading);
            self.rules(target);
        }
        if !on_steps.is_empty() {
            self.out.heading(3, "Where conversations can get to");
            self.out.list("Each rule, with its verdict:", &on_steps);
        }
    }

    fn pictures(&mut self, analysis: &Analysis<'_>) {
        let workflow = self.workflow;
        let started = self.routes.found.values().filter_map(|it| it.flows.first());
        let names: IndexSet<&Name> = started.flat_map(|it| &it.family).collect();
        if names.is_empty() {
            return;
        }
        self.out.heading(2, "Pictures");
        self.out.paragraph(
            "These are the flows that lead to a change, and those that they run. An orange box with a thick edge is a change, \
             a green one a lookup or the work of a model, a yellow one a test, and a blue one waits. \
             A text that ends in … is cut short.",
        );
        // A failing expression takes the fallback without an edge.
        let is_unreachable =
            |flow: &Flow, state, exit| state != flow.fallback && analysis.is_unreachable(&flow.name, state, exit);
        for flow in names.into_iter().filter_map(|name| workflow.flows.get(name)) {
            let words = |expr: &Expr| match Meaning::new(&|name| in_flow(workflow, flow, 0, name)).term(expr) {
                Term::Truth(claim) => Words::new(workflow).sentence(&claim),
                term => Words::new(workflow).term(&term),
            };
            self.out.heading(3, &format!("The flow {}", quoted(&flow.name)));
            self.out.markup(&format!(
                "```mermaid\n{}\n```",
                wf_graph::mermaid_in_words(workflow, flow, &is_unreachable, &words)
            ));
        }
    }
}

/// Those who are asked to approve a route's write, beyond the consent that its tool needs.
fn further_roles(route: &Route<'_>, write: &Write) -> Vec<String> {
    let Some(flow) = route.flows.last() else { return Vec::new() };
    let is_this_call = |call| flow.state(call).is_some_and(|it| it.name == *route.state);
    let role = |state: &wf_lang::State| match &state.action {
        wf_lang::Action::Approve(approve) if is_this_call(approve.call) => {
            Some(wf_lang::Party::Role(approve.role.clone()))
        }
        _ => None,
    };
    flow.states.iter().filter_map(role).filter(|it| !write.consent.is_given_by(it)).map(|it| party(&it)).collect()
}

/// Of the state in the file that this one was made for.
fn step_name(state: &str) -> String {
    quoted(state.split('.').next().unwrap_or_default())
}

fn describe(workflow: &Workflow, routes: &Routes<'_>, route: &Route<'_>, out: &mut Markdown) {
    let (Some(first), Some(last)) = (route.flows.first(), route.flows.last()) else { return };
    let mut starters = starters(workflow, first);
    if !routes.follows_sub_flows && first.callers.contains(&wf_lang::Caller::Flow) {
        starters.push("another flow".into());
    }
    let step = step_name(route.state);
    let place = match route.flows.len() {
        1 => format!("its step {step}"),
        _ => format!("the step {step} of the flow {}, which it runs", quoted(&last.name)),
    };
    out.paragraph(&format!(
        "The flow {} can be started by {}. The change is made at {place}.",
        quoted(&first.name),
        listed(&starters, "or")
    ));
    let mut words = Words::new(workflow);
    let claims = &route.facts.claims;
    let is_implied = |claim: &Claim| claim.alternatives().iter().any(|it| it != claim && claims.contains(it));
    let conditions: Vec<_> = claims.iter().filter(|it| !is_implied(it)).map(|it| words.item(it)).collect();
    if conditions.is_empty() {
        out.paragraph("No condition applies to all paths to it.");
    }
    out.list("It is made only if all of these hold:", &conditions);
    let lead = match &route.each {
        Some(list) => format!("It is made once for {}, and submits:", words.term(list)),
        None => "It submits:".into(),
    };
    let mut glossary = Glossary::new(words, &route.facts, &routes.origins);
    let args: Vec<_> = route.args.iter().map(|(name, value)| glossary.argument(name, value)).collect();
    out.list(&lead, &args);
    out.list("Where these values come from:", &glossary.finish());
}

#[cfg(test)]
mod tests {
    use super::*;

    /// No workflow is known whose routes are missed, so this one's are taken away.
    #[test]
    fn a_write_without_a_route_is_denied_only_if_the_checker_rules_it_out() {
        let text = r#"Workflow(format: 1, name: "w",
            tools: {"pay": Write(consent: [Nobody]), "burn": Write(consent: [Nobody])},
            flows: {"main": Flow(callers: [Backend], params: {"size": "Int"}, states: {
                "small": Require(that: "size < 5"),
                "pay": Call(tool: "pay"),
                "large": Require(that: "size > 9"),
                "burn": Call(tool: "burn"),
            })})"#;
        let workflow = wf_lang::load("w.ron", text.as_bytes(), &mut |_| Err(String::new())).unwrap();
        let analysis = Analysis::of(&workflow);
        let section = |name: &str| {
            let mut routes = Routes::of(&workflow, &analysis);
            routes.found.clear();
            let mut document = Document { workflow: &workflow, verdicts: &[], routes, out: Markdown::default() };
            let tool = &workflow.tools[name];
            document.change(tool, tool.write.as_ref().unwrap());
            document.out.finish()
        };
        let (pay, burn) = (section("pay"), section("burn"));
        assert!(pay.contains("may be made at the step “pay” of the flow “main”"), "{pay}");
        assert!(!pay.contains("No conversation"), "{pay}");
        assert!(burn.ends_with("No conversation leads to it."), "{burn}");
    }
}
