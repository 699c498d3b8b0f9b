//! From an input line to the engine's events.

use std::mem::take;

use wf_engine::{Command, Event, Kind, Request, Typed};
use wf_lang::{Action, Json};

use super::{Checked, Player};
use crate::script::Failure;
use crate::script::clock::Clock;
use crate::script::text::unknown;
use crate::script::tree::{Decision, Exchange, Input, OPERATOR, Which};
use crate::script::wording::{payload_type, result_type};

impl Player<'_> {
    pub(super) fn give(&mut self, exchange: &Exchange) -> Checked {
        let event = match &exchange.input {
            Input::Message(text, parts) => {
                let Typed { after, facts, language, .. } = self.context().typed(parts);
                Event::Message { text: text.clone(), after, facts, language }
            }
            Input::Typed(parts) => Event::Typed(self.tidied(self.context().typed(parts))),
            Input::Operator(decision, which) => match self.decision(exchange.line, decision, which.as_ref()) {
                Ok(Some(event)) => event,
                Ok(None) => {
                    self.refuse("no such request is pending".into());
                    return Ok(());
                }
                Err(mistake) => return self.stray(mistake),
            },
            Input::Signal(name, None) => Event::Signal { name: name.clone(), payload: Json::Null },
            Input::Signal(name, Some(payload)) => {
                match self.context().written(payload, payload_type(self.workflow, name)) {
                    Ok(payload) => Event::Signal { name: name.clone(), payload },
                    Err(mistake) => return self.stray(Failure::at(exchange.line, mistake)),
                }
            }
            Input::Date(date) => return self.pass_time(exchange, Clock::local(self.workflow, *date)),
            Input::Wait(millis) => {
                return self.pass_time(exchange, Clock::at(self.workflow, self.clock.now.saturating_add(*millis)));
            }
            Input::Event(Event::Clock(now, today)) => {
                self.set_clock(Clock { now: *now, today: *today });
                return Ok(());
            }
            Input::Event(event) => event.clone(),
        };
        self.turn(exchange, event)
    }

    fn tidied(&self, mut typed: Typed) -> Typed {
        let tidy = |slot: &str, value: &mut Json| *value = (self.tidy)(self.workflow, slot, take(value));
        for command in &mut typed.commands {
            match command {
                Command::Start { fill, .. } => fill.iter_mut().for_each(|(slot, value)| tidy(slot, value)),
                Command::Fill { slot, value } => tidy(slot, value),
                _ => {}
            }
        }
        typed
    }

    fn has_begun(&self) -> bool {
        self.steps.iter().any(|step| matches!(step.0, Event::Clock(..)))
    }

    fn set_clock(&mut self, to: Clock) {
        if self.has_begun() { self.clock.set(to) } else { self.clock = to }
    }

    /// Each deadline on the way is taken when it is due, as a running worker would.
    fn pass_time(&mut self, exchange: &Exchange, until: Option<Clock>) -> Checked {
        let until = until.ok_or_else(|| Failure::at(exchange.line, "that is beyond the year 9999"))?;
        if self.has_begun() && until.now < self.clock.now {
            return Err(Failure::at(exchange.line, "time cannot go back once the conversation has begun"));
        }
        while let Some(due) = self.session.deadline().filter(|due| *due <= until.now) {
            self.clock = Clock::at(self.workflow, due.max(self.clock.now)).unwrap_or(until);
            self.turn(exchange, Event::Deadline)?;
            if self.refusal.is_some() || exchange.interrupted_after.is_some() {
                break;
            }
        }
        self.set_clock(until);
        Ok(())
    }

    /// `None` if no pending request fits.
    fn decision(&self, line: usize, decision: &Decision, which: Option<&Which>) -> Checked<Option<Event>> {
        let mistake = |cause| Failure::at(line, cause);
        let mut pending: Vec<&Request> = self.standing.requests.iter().collect();
        match decision {
            Decision::Approval { role, .. } if role == OPERATOR => pending.retain(|it| it.kind == Kind::Approval),
            Decision::Approval { role, .. } => {
                self.check_role(role).map_err(mistake)?;
                pending.retain(|it| it.role.as_ref().is_some_and(|it| it.to_lowercase() == *role));
            }
            Decision::Done(_) | Decision::NotDone => pending.retain(|it| it.kind == Kind::Operator),
        }
        match which {
            Some(Which::Number(number)) => pending.retain(|it| it.id.ends_with(&format!("-r{number}"))),
            Some(Which::About(pattern)) => {
                let matcher = self.context().matcher(pattern).map_err(mistake)?;
                pending.retain(|it| {
                    let calls = it.args.as_array().map_or(std::slice::from_ref(&it.args), Vec::as_slice);
                    calls.iter().any(|args| matcher.matches(&it.tool, args))
                });
            }
            None => {}
        }
        let found = match pending[..] {
            [] => return Ok(None),
            [only] => only,
            _ => {
                let line = |it: &&Request| format!("and request: {}", self.context().call_text(&it.tool, &it.args));
                let problem = "several requests are pending: name one on the next line".into();
                return Err(mistake(problem).happened(pending.iter().map(line)));
            }
        };
        let (request, by) = (found.id.clone(), "script".to_owned());
        Ok(Some(match decision {
            Decision::Approval { approve, .. } => Event::Approval { request, approve: *approve, by, note: None },
            Decision::NotDone => Event::Resolution { request, happened: false, result: Json::Null, by, note: None },
            Decision::Done(result) => {
                let ty = self.workflow.tools.get(&found.tool).and_then(result_type);
                let result = self.context().written(result, ty).map_err(mistake)?;
                Event::Resolution { request, happened: true, result, by, note: None }
            }
        }))
    }

    fn check_role(&self, role: &str) -> Result<(), String> {
        let actions = self.workflow.flows.values().flat_map(|flow| &flow.states).map(|state| &state.action);
        let roles =
            actions.filter_map(|it| if let Action::Approve(it) = it { Some(it.role.to_lowercase()) } else { None });
        let roles: std::collections::BTreeSet<_> = roles.collect();
        if roles.contains(role) { Ok(()) } else { Err(unknown("role", role, roles)) }
    }
}
