//! The end of a turn: where the session stands, and what it expects next.

use serde_json::json;
use wf_lang::{Action, Json, Name, Type, Value};

use crate::session::Current;
use crate::step::Engine;
use crate::task::{Task, Wait};
use crate::{Effect, Expects, Fills, Kind, OptionView, Request, Standing};

/// A text that does nothing but list the options with these values.
pub(crate) struct Listed {
    pub(super) text: String,
    pub(super) values: Vec<Json>,
}

impl Engine<'_> {
    pub(super) fn reply(&mut self) {
        let is_asking = self.session.tasks.last().is_some_and(|task| !task.is_held());
        let idle = if is_asking { self.workflow.limits.idle_seconds } else { None };
        self.session.idle_at = idle.map(|seconds| self.session.now.saturating_add(seconds * 1000));
        self.reply_quietly();
    }

    /// Ends a turn that leaves the pending question as it was.
    pub(crate) fn reply_quietly(&mut self) {
        self.session.current = Current::default();
        let (task, expects) = (self.session.tasks.last(), self.expects());
        let standing = Standing {
            turn: self.session.turn,
            flow: self.frame().ok().map(|frame| frame.flow.clone()),
            state: self.state().ok().map(|state| state.name.clone()),
            listing: self.listing(&expects),
            expects,
            slots: task.map(slots).unwrap_or_default(),
            requests: self.session.requests(),
            language: self.style().language(),
        };
        self.effects.push(Effect::Reply(standing));
    }

    /// A list may have been taken back since it was said, or another question put after it.
    fn listing(&self, expects: &Expects) -> Option<usize> {
        let is_expected = |listed: &&Listed| listed.values.iter().eq(expects.options.iter().map(|it| &it.value));
        let listed = self.listed.as_ref().filter(is_expected)?;
        let said = self.effects.iter().filter_map(|it| if let Effect::Say(text) = it { Some(text) } else { None });
        said.rev().position(|text| *text == listed.text)
    }

    fn expects(&self) -> Expects {
        let of_kind = |kind| Expects { kind, ..Expects::default() };
        if self.session.person.is_some() {
            return of_kind(Kind::Person);
        }
        if let Some(proposal) = &self.session.proposal {
            let option = |flow: &Name| OptionView {
                value: json!(flow),
                label: self.about(flow).display(self.workflow.currency),
            };
            return Expects { options: proposal.flows.iter().map(option).collect(), ..of_kind(Kind::Choice) };
        }
        match (self.task().ok().and_then(|task| task.wait.as_ref()), self.state().map(|it| &it.action)) {
            (Some(Wait::Answer(slots)), _) => {
                slots.first().and_then(|slot| self.slot(slot, Kind::Slot)).unwrap_or_default()
            }
            (Some(Wait::Listen), Ok(Action::Listen(listen))) => Expects {
                labels: listen.labels.iter().map(|label| label.name.clone()).collect(),
                ..listen.pick.as_ref().and_then(|(slot, ..)| self.slot(slot, Kind::Request)).unwrap_or_default()
            },
            (Some(Wait::Confirm { .. }), _) => of_kind(Kind::Confirm),
            (Some(Wait::Approval { request, .. }), _) => {
                Expects { request: Some(request.clone()), ..of_kind(Kind::Approval) }
            }
            (Some(Wait::Signal { deadline, .. }), Ok(Action::Wait(wait))) => Expects {
                signal: wait.signal.as_ref().map(|it| it.name.clone()),
                deadline: Some(*deadline),
                ..of_kind(Kind::Signal)
            },
            (Some(Wait::Unknown { request, .. }), _) => {
                Expects { request: Some(request.clone()), ..of_kind(Kind::Operator) }
            }
            _ => of_kind(Kind::Request),
        }
    }

    fn slot(&self, name: &Name, kind: Kind) -> Option<Expects> {
        let slot = self.flow().ok()?.slots.get(name)?;
        let offered = self.task().ok()?.choices.offered.get(&self.frame().ok()?.key(name));
        let options: Vec<OptionView> = match (offered, slot.ty.required()) {
            (Some(offered), _) => offered
                .shown()
                .into_iter()
                .map(|it| OptionView { value: it.value.clone(), label: it.label.clone() })
                .collect(),
            (None, Type::Enum(values)) => {
                values.variants.iter().map(|it| OptionView { value: json!(it.name), label: it.label() }).collect()
            }
            (None, _) => vec![],
        };
        let keys = || json!({"enum": options.iter().map(|it| &it.value).collect::<Vec<_>>()});
        let schema = match offered {
            Some(offered) if slot.chosen && offered.many => json!({"type": "array", "items": keys(), "minItems": 1}),
            Some(_) if slot.chosen => keys(),
            _ => slot.ty.schema(),
        };
        Some(Expects { kind, slot: Some(name.clone()), schema: Some(schema), options, ..Expects::default() })
    }
}

/// The answers of the flows that are running, an inner one's over an outer one's.
fn slots(task: &Task) -> Fills {
    let mut slots = task.answers.early.clone();
    for frame in &task.position.frames {
        slots.extend(
            frame
                .found
                .iter()
                .filter(|(name, value)| !value.is_null() && !task.answers.reopened.contains(&frame.key(name)))
                .map(|(name, value)| (name.clone(), value.clone())),
        );
        let own = task.answers.latest.iter().filter(|(key, _)| frame.path.owns(key));
        slots.extend(own.map(|(key, value)| (key.name().into(), value.clone())));
    }
    slots
}

impl Task {
    pub(crate) fn request(&self) -> Option<Request> {
        match self.wait.as_ref()? {
            Wait::Approval { request, tool, role, args, deadline } => Some(Request {
                id: request.clone(),
                kind: Kind::Approval,
                tool: tool.clone(),
                args: if let [one] = args.as_slice() {
                    one.to_json()
                } else {
                    args.iter().map(Value::to_json).collect::<Json>()
                },
                role: Some(role.clone()),
                deadline: Some(*deadline),
                key: None,
            }),
            Wait::Unknown { request, call } => Some(Request {
                id: request.clone(),
                kind: Kind::Operator,
                tool: call.tool.clone(),
                args: call.args.clone(),
                role: None,
                deadline: None,
                key: call.key.clone(),
            }),
            _ => None,
        }
    }
}
