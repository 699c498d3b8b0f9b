//! The verdict on each of a workflow's rules.

use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use wf_engine::{Event, Step};
use wf_lang::{Action, Claim, Diagnostic, Name, Severity, Span, Target, Trigger};

use crate::paths::{self, Goal, Spot};
use crate::{Analysis, Campaign, listed, play};

/// Random conversations that look for what a single path cannot show, such as a digression at the wrong moment.
const LAST_RESORT: Campaign = Campaign::new().cases(300);

const BACKEND_ADVICE: &str = "the conversation has `facts` from a backend, which may be any values of their types: \
    test them in the flow, bound their types, or leave `Backend` out of the flow's `callers`";
const UNKNOWN_ADVICE: &str = "if it is true, a `Require` of it just before the call proves it: the checker follows no \
    product or quotient of two values, no function of text, and no session value past a write. If it may be false, \
    `wf test --cases 100000` searches longer";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Proved,
    Refuted,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RuleKind {
    Before,
    Whenever,
    Reachable,
    Never,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RuleVerdict {
    pub kind: RuleKind,
    /// A tool, `flow.state`, or `session.value`.
    pub target: Name,
    /// The condition's name, or for the other kinds the rule as it is written.
    pub name: String,
    pub verdict: Verdict,
    /// Where it is written.
    #[serde(skip)]
    pub span: Span,
    /// Why it is not proved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diagnostic: Option<Diagnostic>,
    /// What the engine did, from the start of a session: it breaks the rule, or for `Reachable` it gets there.
    #[serde(skip)]
    pub conversation: Option<Vec<Step>>,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Verdict::Proved => "proved",
            Verdict::Refuted => "refuted",
            Verdict::Unknown => "unknown",
        })
    }
}

/// The rule, in words.
impl fmt::Display for RuleVerdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            RuleKind::Before | RuleKind::Whenever => write!(f, "{}: {}", self.target, self.name),
            RuleKind::Reachable | RuleKind::Never => f.write_str(&self.name),
        }
    }
}

fn has_facts(step: &Step) -> bool {
    matches!(&step.0, Event::Typed(typed) if !typed.facts.is_empty())
}

struct Rule {
    kind: RuleKind,
    target: Name,
    name: String,
    span: Span,
    /// What a conversation has to do to settle it; `None` if none can.
    goal: Option<Goal>,
}

impl Analysis<'_> {
    /// One verdict for each condition of a `Before`, then for each `Never` and each `Reachable`.
    pub fn rules(&self) -> Vec<RuleVerdict> {
        self.judged(self.stated())
    }

    /// Without the `Reachable` rules that only a conversation could settle. The search is slow, and refutes none.
    pub fn refutable_rules(&self) -> Vec<RuleVerdict> {
        self.judged(
            self.stated().into_iter().filter(|it| it.kind != RuleKind::Reachable || it.goal.is_none()).collect(),
        )
    }

    /// The conditions that do not follow from the guards. No conversation is looked for, so it is quick.
    pub fn unproved(&self) -> Vec<String> {
        let open = self
            .stated()
            .into_iter()
            .filter(|it| matches!(it.kind, RuleKind::Before | RuleKind::Whenever) && it.goal.is_some());
        open.map(|it| format!("{}: {}", it.target, it.name)).collect()
    }

    fn judged(&self, rules: Vec<Rule>) -> Vec<RuleVerdict> {
        let mut found = FxHashMap::default();
        let mut goals: FxHashSet<Goal> = rules.iter().filter_map(|rule| rule.goal.clone()).collect();
        let (wanted, mut ran_away) = (goals.clone(), false);
        paths::search(self.workflow, &mut goals, &mut |plan| {
            let played = play::follow(self.workflow, plan);
            ran_away |= played.ran_away();
            let met: Vec<Goal> = played.goals().filter(|goal| wanted.contains(goal)).collect();
            met.iter().for_each(|goal| _ = found.entry(goal.clone()).or_insert_with(|| played.until(goal)));
            met
        });
        if !goals.is_empty() {
            found.extend(self.hunt(&LAST_RESORT, &goals));
        }
        let judge = |rule: Rule| {
            let conversation = rule.goal.as_ref().and_then(|goal| found.get(goal));
            let verdict = match (rule.kind == RuleKind::Reachable, &rule.goal, conversation) {
                (_, Some(_), None) => Verdict::Unknown,
                (true, _, Some(_)) | (false, None, _) => Verdict::Proved,
                (true, None, _) | (false, _, Some(_)) => Verdict::Refuted,
            };
            let site = conversation.and_then(|it| it.site);
            let diagnostic = (verdict != Verdict::Proved).then(|| self.explain(&rule, verdict, site)).map(|mut it| {
                if conversation.is_some_and(|it| it.steps.iter().any(has_facts)) && it.help.is_none() {
                    it.help = Some(BACKEND_ADVICE.into());
                } else if ran_away && verdict == Verdict::Unknown {
                    let steps = self.workflow.limits.steps;
                    it.help = Some(format!(
                        "a conversation that was tried ran out of its {steps} steps in one turn; see `limits`"
                    ));
                }
                it
            });
            let Rule { kind, target, name, span, .. } = rule;
            RuleVerdict {
                kind,
                target,
                name,
                verdict,
                span,
                diagnostic,
                conversation: conversation.map(|it| it.steps.clone()),
            }
        };
        rules.into_iter().map(judge).collect()
    }

    fn calls_of(&self, tool: &Name) -> impl Iterator<Item = Spot> {
        let calls_it =
            move |spot: &Spot| matches!(spot.action(self.workflow), Action::Call(call) if call.tool == *tool);
        Spot::all(self.workflow).filter(calls_it)
    }

    fn stated(&self) -> Vec<Rule> {
        let (written, survey) = (&self.workflow.rules, &self.survey);
        let mut rules = Vec::new();
        for before in &written.before {
            let (kind, is_unfinished) = match before.trigger {
                Trigger::Call => {
                    (RuleKind::Before, self.calls_of(&before.target).any(|spot| survey.unfinished.contains(&spot.flow)))
                }
                Trigger::Set => (RuleKind::Whenever, !survey.unfinished.is_empty()),
            };
            for condition in &before.holds {
                let (target, name) = (before.target.clone(), condition.name.clone());
                let is_open = is_unfinished || survey.breaches.contains_key(&(target.clone(), name.clone()));
                let goal = is_open.then(|| Goal::Breach(target.clone(), name.clone()));
                rules.push(Rule { kind, target, name: name.to_string(), span: condition.span, goal });
            }
        }
        let claimed = |kind: RuleKind, claim: &Claim| Rule {
            kind,
            target: claim.name.clone(),
            name: format!("{kind:?}(\"{}\")", claim.name),
            span: claim.span,
            goal: match &claim.target {
                Target::Tool(tool) => {
                    self.calls_of(tool).any(|spot| survey.may_reach(spot)).then(|| Goal::Call(tool.clone()))
                }
                Target::State(flow, state) => {
                    Spot::of(self.workflow, flow, *state).filter(|spot| survey.may_reach(*spot)).map(Goal::State)
                }
            },
        };
        rules.extend(written.never.iter().map(|claim| claimed(RuleKind::Never, claim)));
        rules.extend(written.reachable.iter().map(|claim| claimed(RuleKind::Reachable, claim)));
        rules
    }

    /// `site` is the state at which a conversation broke the rule.
    fn explain(&self, rule: &Rule, verdict: Verdict, site: Option<Spot>) -> Diagnostic {
        let Rule { target, name, .. } = rule;
        let breach = self.survey.breaches.get(&(target.clone(), name.as_str().into()));
        let at =
            site.or(breach.map(|it| it.0)).map_or("a call".into(), |spot| format!("`{}`", spot.name(self.workflow)));
        let unbound = breach.filter(|it| site.is_none_or(|site| site == it.0) && !it.1.is_empty()).map(|it| {
            format!(
                "{} has no value there: the task has not made that read or had that answer, or a write made it stale",
                listed(&it.1)
            )
        });
        let enforced = "it is still enforced at run time";
        let (message, help) = match (rule.kind, verdict) {
            (RuleKind::Before | RuleKind::Whenever, Verdict::Refuted) => {
                (format!("rule refuted: {at} can break \"{name}\""), unbound)
            }
            (RuleKind::Before | RuleKind::Whenever, _) if breach.is_none() => (
                format!("rule unknown: the paths to `{target}` are too many to follow"),
                Some(format!("split the flow into tasks, or run its sub-flows from fewer places; {enforced}")),
            ),
            (RuleKind::Before | RuleKind::Whenever, _) => (
                format!(
                    "rule unknown: \"{name}\" does not follow from the guards before {at}, but no conversation was found to break it"
                ),
                Some(format!("{}; {enforced}", unbound.unwrap_or(UNKNOWN_ADVICE.into()))),
            ),
            (RuleKind::Never, Verdict::Refuted) => (format!("rule refuted: a conversation reaches `{target}`"), None),
            (RuleKind::Never, _) => (
                format!(
                    "rule unknown: the guards do not rule out `{target}`, but no conversation was found to reach it"
                ),
                Some(enforced.into()),
            ),
            (RuleKind::Reachable, Verdict::Refuted) => {
                (format!("rule refuted: no conversation can reach `{target}`"), None)
            }
            (RuleKind::Reachable, _) => (
                format!(
                    "rule unknown: no conversation was found to reach `{target}`, though the guards do not rule it out"
                ),
                (!self.survey.breaches.is_empty())
                    .then(|| "a call on the way may always be denied by another rule".into()),
            ),
        };
        self.workflow.diagnostic(rule.span, Severity::Error, message, help)
    }
}
