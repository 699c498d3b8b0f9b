//! The states that ask consent for a write. A `Do` becomes a `Confirm` with its call, and any approval, on its edge.

use super::{DEFAULT_WITHIN_SECONDS, Lowering, Role};
use crate::compile::settings::duration;
use crate::compile::{check_name, strings};
use crate::diagnostic::Problem;
use crate::syntax::{Approval, Edge, State, Table, Text};
use crate::{Action, Approve, Confirm, Name, Phrase, Speech, StateId, Tool};

/// What a `Confirm` and a `Do` have in common.
struct Question {
    say: Text,
    why: Option<Text>,
    show: Option<Text>,
    hidden: Vec<Text>,
    agree: Vec<Text>,
    answers: Table<Text>,
    declined: Option<Edge>,
    exhausted: Option<Edge>,
}

impl<'a> Lowering<'a> {
    pub(super) fn consent(&mut self, state: State) -> Option<Action> {
        match state {
            State::Confirm { call, say, why, show, hidden, agree, answers, declined, exhausted, next } => {
                let ((call, tool), next) = (self.write_at(&call)?, self.next(next));
                Some(self.confirm(
                    call,
                    tool,
                    Question { say, why, show, hidden, agree, answers, declined, exhausted },
                    next,
                ))
            }
            State::Approve { call, role, within, say, why, show, rejected, expired, next } => {
                let ((call, _), next) = (self.write_at(&call)?, self.next(next));
                Some(self.approve(call, Approval { role, when: None, within, say, why, show, rejected, expired }, next))
            }
            _ => None,
        }
    }

    pub(super) fn ask_and_write(&mut self, state: State) -> Option<Action> {
        let State::Do {
            tool,
            args,
            pass,
            each,
            into,
            amounts,
            undo,
            confirm: say,
            why,
            show,
            hidden,
            agree,
            answers,
            approve,
            done,
            declined,
            exhausted,
            refused,
            failed,
            next,
        } = state
        else {
            return None;
        };
        let named_at = tool.span;
        let call = State::Call { tool, args, pass, each, into, amounts, undo, refused, failed, next };
        let Action::Call(mut call) = self.call(call)? else { return None };
        let tool = self.context.tools.get(&call.tool)?;
        if tool.write.is_none() {
            let problem =
                Problem::new(named_at, format!("`{}` is a read, and nobody is asked to agree to one", tool.name));
            return self.report.take(Err(problem.help("make this a `Call`")));
        }
        if done.is_some() {
            let speech = self.speech(done, None);
            call.next = self.inline("done", Action::Say { speech, next: call.next });
        }
        let call = self.inline("call", Action::Call(call));
        let mut next = call;
        if let Some(mut approval) = approve {
            let when = self.expr(approval.when.take());
            let approve = self.approve(call, approval, call);
            next = self.inline("approve", approve);
            if let Some(when) = when {
                next = self.inline(
                    "when",
                    Action::Branch { cases: vec![(when, next)], otherwise: call, is_requirement: false },
                );
            }
        }
        Some(self.confirm(call, tool, Question { say, why, show, hidden, agree, answers, declined, exhausted }, next))
    }

    fn confirm(&mut self, call: StateId, tool: &Tool, question: Question, next: StateId) -> Action {
        let Question { say, why, show, hidden, agree, answers, declined, exhausted } = question;
        for unknown in hidden.iter().filter(|it| !tool.params.contains_key(&*it.value)) {
            self.report.add(Problem::unknown(unknown.span, "argument", unknown, tool.params.keys()));
        }
        Action::Confirm(Confirm {
            call,
            speech: Speech { why: self.template(why), answers: self.answers(answers), ..self.speech(Some(say), show) },
            agree: strings(agree),
            hidden: hidden.iter().map(|it| Name::from(&**it)).collect(),
            next,
            declined: self.or_end("declined", declined, self.phrase(Phrase::Declined)),
            exhausted: self.or_fallback("exhausted", exhausted),
        })
    }

    fn approve(&mut self, call: StateId, approval: Approval, next: StateId) -> Action {
        let Approval { role, within, say, why, show, rejected, expired, when: _ } = approval;
        check_name(&role, self.report);
        Action::Approve(Approve {
            call,
            role: Name::from(&*role),
            within_seconds: duration(within.as_ref(), self.report).unwrap_or(DEFAULT_WITHIN_SECONDS),
            speech: Speech { why: self.template(why), ..self.speech(Some(say), show) },
            next,
            rejected: self.or_end("rejected", rejected, self.phrase(Phrase::Rejected)),
            expired: self.or_end("expired", expired, self.phrase(Phrase::Expired)),
        })
    }

    fn write_at(&mut self, state: &Text) -> Option<(StateId, &'a Tool)> {
        let id = self.state(state)?;
        let tool = match &self.named[id.0] {
            // A mistake in the call is reported at its own state.
            Role::Calls(tool) => Some(self.context.tools.get(tool)?),
            Role::Broken => return None,
            Role::Other => None,
        };
        match tool {
            Some(tool) if tool.write.is_some() => Some((id, tool)),
            _ => self.report.take(Err(Problem::new(state.span, format!("`{}` is not a `Call` of a write", &**state))
                .help("`call` names the state that makes the write"))),
        }
    }
}
