//! What each kind of expectation means.

use std::collections::BTreeSet;

use wf_engine::{Effect, Ended};
use wf_lang::{Json, Name, Type};

use super::Checked;
use super::verdict::{Happened, foresees};
use crate::script::Failure;
use crate::script::text::{folded, json, mentions, quoted, unknown};
use crate::script::tree::{Check, Expectation, Given, NOWHERE};
use crate::script::wording::place;

fn among(what: &str, name: &str, known: impl IntoIterator<Item: ToString>) -> Result<(), String> {
    let known: BTreeSet<String> = known.into_iter().map(|it| it.to_string()).collect();
    if known.contains(name) { Ok(()) } else { Err(unknown(what, name, known)) }
}

/// By type where there is one, so that 49.9 is "49.90".
fn is_same(ty: Option<&Type>, wanted: &Json, found: &Json) -> bool {
    wanted == found || ty.is_some_and(|ty| ty.decode(wanted).is_ok_and(|wanted| ty.decode(found) == Ok(wanted)))
}

fn or_else(lines: Vec<String>, nothing: &str) -> Vec<String> {
    if lines.is_empty() { vec![nothing.to_owned()] } else { lines }
}

impl Happened<'_> {
    /// Without this, a misspelt name would make `not called:` true for ever.
    pub(super) fn check_names(&self, expectation: &Expectation) -> Result<(), String> {
        let workflow = self.context.workflow;
        let flows = || workflow.flows.values();
        let slot = |name: &str| among("slot", name, flows().flat_map(|flow| flow.slots.keys()));
        let states =
            || flows().flat_map(|flow| flow.states.iter().map(|it| (it, format!("{}.{}", flow.name, it.name))));
        let written = || states().filter(|it| it.0.is_written()).map(|it| it.1);
        let is_state = |name: &str| states().any(|it| it.1 == name);
        match expectation {
            Expectation::At(name) if name.eq_ignore_ascii_case(NOWHERE) || is_state(name) => Ok(()),
            Expectation::At(name) => among("state", name, written().chain([NOWHERE.into()])),
            Expectation::Expects(_, Some(name)) => slot(name),
            Expectation::Slots(fields) => fields.iter().try_for_each(|it| slot(&it.0)),
            Expectation::Called(call) | Expectation::NotCalled(call, _) => self.context.matcher(call).map(drop),
            Expectation::Ended { flow, .. } => among("flow", flow, workflow.flows.keys()),
            Expectation::Denied { target, .. } if !is_state(target) => {
                among("tool or state", target, workflow.tools.keys().map(|it| it.to_string()).chain(written()))
            }
            _ => Ok(()),
        }
    }

    /// `above` is the expectation on the line before. `wf:` and `called:` lines are judged together, elsewhere.
    pub(super) fn check_one(&self, check: &Check, above: Option<&Check>) -> Checked {
        let (context, standing) = (self.context, self.context.standing);
        let any = |is_it: &dyn Fn(&Effect) -> bool| self.effects.iter().any(|it| is_it(it));
        let mistake = |cause| Failure::at(check.line, cause);
        let holds = match &check.expectation {
            Expectation::Says(_) | Expectation::Called(_) => true,
            Expectation::SaysNothing => self.said().next().is_none(),
            Expectation::Mentions(part) => self.said().any(|it| mentions(it, part)),
            Expectation::DoesNotMention(part, _) => !self.said().any(|it| mentions(it, part)),
            Expectation::Shows(data) => {
                let data = context.written(data, None).map_err(mistake)?;
                any(&|it| matches!(it, Effect::Show(shown) if *shown == data))
            }
            Expectation::At(name) if name.eq_ignore_ascii_case(NOWHERE) => place(standing) == NOWHERE,
            Expectation::At(name) => place(standing) == *name,
            Expectation::Expects(kind, slot) => {
                standing.expects.kind == *kind
                    && slot.as_deref().is_none_or(|it| standing.expects.slot.as_deref() == Some(it))
            }
            Expectation::Offers(option) => {
                standing.expects.options.iter().any(|it| folded(&it.label) == folded(option) || it.value == **option)
            }
            Expectation::Slots(fields) => fields.iter().all(|(name, given)| self.slot_holds(name, given)),
            Expectation::NotCalled(call, _) => {
                let matcher = context.matcher(call).map_err(mistake)?;
                !self.calls().any(|it| matcher.matches(&it.tool, &it.args))
            }
            Expectation::Ended { .. } => self.endings(check).next().is_some(),
            Expectation::Result(result) => {
                let mut holds = false;
                for ended in above.into_iter().flat_map(|it| self.endings(it)) {
                    let ty =
                        context.workflow.flows.get(&ended.flow).and_then(|it| it.returns.as_ref()).map(|it| &it.ty);
                    holds |= is_same(ty, &context.written(result, ty).map_err(mistake)?, &ended.result);
                }
                holds
            }
            Expectation::HandedOff(part) => {
                any(&|it| matches!(it, Effect::Handoff(summary) if mentions(summary, part)))
            }
            Expectation::Denied { .. } | Expectation::Fault(_) => any(&|it| foresees(&check.expectation, it)),
            Expectation::InputRefused(part) => self.refusal.is_some_and(|cause| mentions(cause, part)),
        };
        if holds { Ok(()) } else { Err(self.unmet(check)) }
    }

    /// Those that an `ended:` line is about.
    fn endings(&self, check: &Check) -> impl Iterator<Item = &Ended> {
        self.effects.iter().filter_map(move |effect| match (effect, &check.expectation) {
            (Effect::Ended(ended), Expectation::Ended { flow, outcome }) => {
                (*ended.flow == **flow && outcome.as_deref().is_none_or(|it| *ended.outcome == *it)).then_some(ended)
            }
            _ => None,
        })
    }

    fn slot_holds(&self, name: &Name, given: &Given) -> bool {
        let standing = self.context.standing;
        // The engine keeps a record's fields apart.
        let field = |(key, value): (&Name, &Json)| {
            Some((key.strip_prefix(&**name)?.strip_prefix('.')?.to_owned(), value.clone()))
        };
        let record = || Some(standing.slots.iter().filter_map(field).collect::<serde_json::Map<_, _>>());
        let found =
            standing.slots.get(name).cloned().or_else(|| record().filter(|it| !it.is_empty()).map(Json::Object));
        let (found, ty) = (found.unwrap_or_default(), self.context.slot_type(standing.flow.as_deref(), name));
        matches!(given, Given::Bare(text) if found == **text) || is_same(ty, &self.context.value(given, ty), &found)
    }

    pub(super) fn reply(&self) -> Vec<String> {
        or_else(self.lines(|it| matches!(it, Effect::Say(_))), "wf says nothing")
    }

    pub(super) fn unmet(&self, check: &Check) -> Box<Failure> {
        Failure::at(check.line, "an expectation is not met")
            .expected([check.source.clone()])
            .happened(self.instead(&check.expectation))
    }

    /// What there is of the kind that was expected.
    fn instead(&self, expectation: &Expectation) -> Vec<String> {
        let (context, standing) = (self.context, self.context.standing);
        let of_kind = |is_it: fn(&Effect) -> bool, nothing| or_else(self.lines(is_it), nothing);
        let each = |line: &dyn Fn(&Effect) -> Option<String>| self.effects.iter().filter_map(|it| line(it)).collect();
        match expectation {
            Expectation::Says(_) | Expectation::SaysNothing | Expectation::Mentions(_) => self.reply(),
            Expectation::DoesNotMention(part, _) => {
                self.lines(|it| matches!(it, Effect::Say(text) if mentions(text, part)))
            }
            Expectation::Shows(_) => of_kind(|it| matches!(it, Effect::Show(_)), "nothing was shown"),
            Expectation::At(_) => vec![format!("at: {}", place(standing))],
            Expectation::Expects(..) => {
                let (kind, slot) = (json(&standing.expects.kind), standing.expects.slot.as_deref().unwrap_or_default());
                vec![format!("expects: {} {slot}", kind.trim_matches('"')).trim_end().to_owned()]
            }
            Expectation::Offers(_) => {
                let options = standing.expects.options.iter().map(|it| format!("wf offers: {}", quoted(&it.label)));
                or_else(options.collect(), "nothing is on offer")
            }
            Expectation::Slots(_) if standing.slots.is_empty() => vec!["no running flow has an answer".into()],
            Expectation::Slots(_) => {
                vec![format!("slots: {}", context.value_text(&serde_json::json!(standing.slots), None))]
            }
            Expectation::Called(_) | Expectation::NotCalled(..) => {
                of_kind(|it| matches!(it, Effect::Call(_)), "nothing was called")
            }
            Expectation::Ended { .. } => of_kind(|it| matches!(it, Effect::Ended(_)), "no flow ended"),
            Expectation::Result(_) => {
                each(&|it| if let Effect::Ended(it) = it { Some(context.result_line(it)) } else { None })
            }
            Expectation::HandedOff(_) => or_else(
                each(&|it| {
                    if let Effect::Handoff(it) = it { Some(format!("handed off: {}", quoted(it))) } else { None }
                }),
                "nobody took over",
            ),
            Expectation::Denied { .. } => of_kind(|it| matches!(it, Effect::Denied(_)), "nothing was denied"),
            Expectation::Fault(_) => of_kind(|it| matches!(it, Effect::Fault(_)), "there was no fault"),
            Expectation::InputRefused(_) => {
                vec![
                    self.refusal
                        .map_or("the input was taken".into(), |cause| format!("input refused: {}", quoted(cause))),
                ]
            }
        }
    }
}
