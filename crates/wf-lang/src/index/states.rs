//! The names in flows, their states and views, outside expressions.

use super::Kind;
use super::declared::{Declared, Named, Scope, Written, parsed, words};
use crate::Name;
use crate::syntax::{Edge, File, Flow, State, Table, Text};

impl Declared {
    pub(super) fn flows(&mut self, file: &File) {
        self.declares(Kind::Flow, "", &file.flows);
        for (name, item) in &file.flows.0 {
            if let Ok(flow) = &item.parsed {
                self.scopes.push((item.span, Scope::Flow(Name::from(&**name))));
                self.flow(name, flow);
            }
        }
        self.declares(Kind::View, "", &file.views);
        for (_, view) in parsed(&file.views) {
            self.uses(Kind::Flow, "", [&view.flow]);
            self.uses_keys(Kind::Value, &view.flow, &view.params);
            self.uses_types(parsed(&view.params).map(|(_, ty)| ty));
            for (guard, helper) in parsed(&view.requires) {
                self.scopes.push((guard.span, Scope::Flow(Name::from(&*view.flow))));
                self.uses(Kind::Flow, "", [helper]);
            }
        }
    }

    fn flow(&mut self, name: &str, flow: &Flow) {
        self.typed(Kind::Value, name, &flow.params);
        self.typed(Kind::Slot, "", &flow.slots);
        self.uses_types(&flow.returns);
        self.uses(Kind::Agent, "", &flow.agent);
        self.uses(Kind::View, "", &flow.shows);
        self.uses(Kind::Flow, "", parsed(&flow.requires).map(|(_, helper)| helper));
        self.called(Some(name), &flow.called);
        for (pattern, _) in &flow.patterns.0 {
            let is_group = |(at, _): &(usize, &str)| ["(?<", "(?P<"].iter().any(|it| pattern[..*at].ends_with(it));
            words(pattern).filter(is_group).for_each(|group| self.uses_part(Kind::Slot, "", pattern, group));
        }
        self.declares(Kind::State, name, &flow.states);
        let tool_at = |state: &str| match parsed(&flow.states).find(|(key, _)| ***key == *state) {
            Some((_, State::Call { tool, .. })) => tool.value.as_str(),
            _ => "",
        };
        for (_, state) in parsed(&flow.states) {
            if let State::Confirm { call, hidden, .. } = state
                && !hidden.is_empty()
            {
                self.uses(Kind::Parameter, tool_at(call), hidden);
            }
            self.state(name, state);
        }
    }

    fn edges<'a>(&mut self, flow: &str, edges: impl IntoIterator<Item = &'a Edge>) {
        for edge in edges {
            if let Edge::Go(state) = edge {
                self.uses(Kind::State, flow, [state]);
            }
        }
    }

    fn fills<'a>(&mut self, flow: &str, names: impl IntoIterator<Item = &'a Text>) {
        for name in names {
            let symbol = self.variable(Some(&Scope::Flow(flow.into())), name);
            self.names.push(Named { span: name.span, symbol, role: Written::Fills });
        }
    }

    /// An entry of `pass` is an expression too, and is noted as one when it is typed.
    fn arguments(&mut self, kind: Kind, callee: &str, args: &Table<Text>, pass: &[Text]) {
        self.uses_keys(kind, callee, args);
        self.uses(kind, callee, pass);
    }

    fn state(&mut self, flow: &str, state: &State) {
        match state {
            State::Ask { slot, any, answers, empty, declined, exhausted, next, .. } => {
                self.fills(flow, slot.iter().chain(any.iter().flat_map(|(slots, _)| slots)));
                self.uses_keys(Kind::Flow, "", answers);
                self.edges(flow, any.iter().map(|(_, edge)| edge));
                self.edges(flow, [empty, declined, exhausted, next].into_iter().flatten());
            }
            State::Listen { changed, pick, labels, exhausted, .. } => {
                self.fills(flow, changed.0.iter().map(|(slot, _)| slot).chain(pick.iter().map(|pick| &pick.slot)));
                self.edges(flow, parsed(changed).map(|(_, edge)| edge).chain(exhausted));
                self.edges(flow, parsed(labels).map(|(_, (_, edge))| edge).chain(pick.iter().map(|pick| &pick.next)));
            }
            State::Confirm { call, answers, declined, exhausted, next, .. } => {
                self.uses(Kind::State, flow, [call]);
                self.uses_keys(Kind::Flow, "", answers);
                self.edges(flow, [declined, exhausted, next].into_iter().flatten());
            }
            State::Approve { call, rejected, expired, next, .. } => {
                self.uses(Kind::State, flow, [call]);
                self.edges(flow, [rejected, expired, next].into_iter().flatten());
            }
            State::Wait { signal, into, expired, next, .. } => {
                self.uses(Kind::Signal, "", signal);
                self.fills(flow, into);
                self.edges(flow, expired.iter().chain(next));
            }
            State::Call { tool, args, pass, into, undo, refused, failed, next, .. }
            | State::Do { tool, args, pass, into, undo, refused, failed, next, .. } => {
                self.uses(Kind::Tool, "", [tool]);
                self.arguments(Kind::Parameter, tool, args, pass);
                self.fills(flow, into);
                self.edges(flow, [refused, failed, next].into_iter().flatten());
                if let Some(undo) = undo {
                    self.uses(Kind::Flow, "", [&undo.flow]);
                    self.uses_keys(Kind::Value, &undo.flow, &undo.args);
                }
                if let State::Do { hidden, answers, approve, declined, exhausted, .. } = state {
                    self.uses(Kind::Parameter, tool, hidden);
                    self.uses_keys(Kind::Flow, "", answers);
                    self.edges(flow, declined.iter().chain(exhausted));
                    self.edges(flow, approve.iter().flat_map(|it| it.rejected.iter().chain(&it.expired)));
                }
            }
            State::Branch { cases, otherwise } => self.edges(flow, cases.iter().map(|(_, edge)| edge).chain(otherwise)),
            State::Require { otherwise, next, .. } => self.edges(flow, otherwise.iter().chain(next)),
            State::Set { name, ty, next, .. } => {
                self.fills(flow, [name]);
                self.uses_types(ty);
                self.edges(flow, next);
            }
            State::Say { next, .. } => self.edges(flow, next),
            State::Retry { clear, exhausted, next, .. } => {
                self.uses(Kind::Slot, "", clear);
                self.edges(flow, exhausted.iter().chain([next]));
            }
            State::Extract { slots, failed, next, .. } => {
                self.fills(flow, slots);
                self.edges(flow, failed.iter().chain(next));
            }
            State::Compose { ty, into, next, .. } => {
                self.uses_types(ty);
                self.fills(flow, into);
                self.edges(flow, next);
            }
            State::Run { flow: callee, args, pass, into, on, next }
            | State::Each { flow: callee, args, pass, into, on, next, .. } => {
                self.uses(Kind::Flow, "", [callee]);
                self.arguments(Kind::Value, callee, args, pass);
                self.fills(flow, into);
                self.edges(flow, parsed(on).map(|(_, edge)| edge).chain(next));
            }
            State::Handoff { .. } | State::End { .. } => {}
        }
    }
}
