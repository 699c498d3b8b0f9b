//! `Confirm` and `Approve`. Consent is bound to one call and to the values of its arguments.

use wf_lang::{Action, Approve, Call, Confirm, Exit, Party, Phrase, StateId, Value};

use super::{Fault, Then, astray};
use crate::Rejection;
use crate::session::{Ids, Prompt};
use crate::step::Engine;
use crate::task::{Consent, Presence, Ruling, Task, Wait};

impl<'a> Engine<'a> {
    pub(super) fn confirm(&mut self, confirm: &Confirm) -> Result<Then, Fault> {
        let (_, args) = self.bound_call(confirm.call)?;
        match self.ruling(&args)? {
            Some(Ruling::Yes) => return self.grant(confirm.call, args, Party::User),
            Some(_) => return self.leave(Exit::Declined).map(|()| Then::Continue),
            None => {}
        }
        let asked = match &self.task()?.wait {
            Some(Wait::Confirm { args: before, since: Some(since), follows_agreement }) if *before == args => {
                Some((*since, *follows_agreement))
            }
            _ => None,
        };
        if asked.is_none() || self.session.current.has_missed_question {
            // Nobody can agree to a question that they have not been shown, and a yes may answer this reply.
            self.session.current.prompt = Prompt::Normal;
        }
        if asked.is_none() {
            self.tell_if_changed()?;
        }
        self.prompt(&confirm.speech)?;
        let (since, followed) = asked.unwrap_or((self.session.turn, true));
        Ok(Then::Wait(Wait::Confirm {
            args,
            since: Some(since),
            follows_agreement: followed && self.session.current.was_agreement,
        }))
    }

    pub(super) fn approve(&mut self, approve: &Approve) -> Result<Then, Fault> {
        let (call, args) = self.bound_call(approve.call)?;
        let role = Party::Role(approve.role.clone());
        match self.ruling(&args)? {
            Some(Ruling::Yes) => return self.grant(approve.call, args, role),
            Some(Ruling::No) => return self.leave(Exit::Rejected).map(|()| Then::Continue),
            Some(Ruling::Expired) => return self.leave(Exit::Expired).map(|()| Then::Continue),
            None => {}
        }
        let task = self.task()?;
        let is_same = |wait: &&Wait| matches!(wait, Wait::Approval { tool, role, args: before, .. } if (tool, role, before) == (&call.tool, &approve.role, &args));
        if let Some(pending) = task.wait.iter().chain(&task.interrupted).find(is_same).cloned() {
            match self.session.current.prompt {
                Prompt::Repeat => self.speak(&approve.speech)?,
                Prompt::Silent => {}
                Prompt::Normal | Prompt::Again => self.tell(Phrase::StillWaiting, &[]),
            }
            return Ok(Then::Wait(pending));
        }
        self.tell_if_changed()?;
        self.speak(&approve.speech)?;
        let deadline = self.session.now.saturating_add(approve.within_seconds * 1000);
        Ok(Then::Wait(Wait::Approval {
            request: self.new_request(),
            tool: call.tool.clone(),
            role: approve.role.clone(),
            args,
            deadline,
        }))
    }

    /// A question that comes again straight after its yes needs a reason.
    fn tell_if_changed(&mut self) -> Result<(), Fault> {
        if self.task()?.since.aged_in == Some(self.session.turn) {
            self.tell(Phrase::Changed, &[]);
        }
        Ok(())
    }

    pub(crate) fn new_request(&mut self) -> String {
        self.session.ids.requests = self.session.ids.requests.saturating_add(1);
        let Ids { nonce, copy_nonce, requests, .. } = &self.session.ids;
        let nonce = if copy_nonce.is_empty() { nonce } else { copy_nonce };
        format!("{}-r{requests}", nonce.chars().take(6).collect::<String>())
    }

    /// The call that a question is about, with its arguments as they are now.
    pub(super) fn bound_call(&self, state: StateId) -> Result<(&'a Call, Vec<Value>), Fault> {
        let Some(Action::Call(call)) = self.flow()?.state(state).map(|it| &it.action) else { return Err(astray()) };
        Ok((call, self.arguments(&call.args, self.tool(&call.tool)?.params.iter())?))
    }

    /// Takes the decision that was made at this state about these arguments.
    fn ruling(&mut self, args: &[Value]) -> Result<Option<Ruling>, Fault> {
        let task = self.task_mut()?;
        let frame = task.position.frames.last().ok_or_else(astray)?;
        let at =
            task.decisions.iter().position(|it| it.path == frame.path && it.state == frame.state && it.args == args);
        Ok(at.map(|at| task.decisions.remove(at).ruling))
    }

    fn grant(&mut self, call: StateId, args: Vec<Value>, by: Party) -> Result<Then, Fault> {
        let frame = self.frame_mut()?;
        frame.consents.retain(|it| it.call != call || it.by != by);
        frame.consents.push(Consent { asked_at: frame.state, call, args, by });
        self.go(Exit::Next).map(|()| Then::Continue)
    }

    pub(crate) fn approval(&mut self, request: &str, approve: bool) -> Result<(), Rejection> {
        let now = self.session.now;
        let is_it = |task: &Task| matches!(&task.wait, Some(Wait::Approval { request: id, deadline, .. }) if id == request && *deadline > now);
        let index = self.session.tasks.iter().position(is_it).ok_or_else(|| {
            Rejection::StaleRequest(format!(
                "approval `{request}` is not pending: it was decided, withdrawn, expired or never asked for"
            ))
        })?;
        self.rule(index, if approve { Ruling::Yes } else { Ruling::No });
        Ok(())
    }

    pub(super) fn rule(&mut self, index: usize, ruling: Ruling) {
        self.begin_turn();
        self.bring_forward(index);
        self.session.tasks.last_mut().into_iter().for_each(|task| task.decide(ruling));
    }

    /// Makes a task the running one. Whatever was running waits for it.
    pub(crate) fn bring_forward(&mut self, index: usize) {
        self.session.proposal = None;
        if index + 1 < self.session.tasks.len() {
            let mut task = self.session.tasks.remove(index);
            if task.attention.presence != Presence::Abandoned {
                task.attention.presence = Presence::Recalled;
            }
            self.push(task);
        }
    }

    pub(crate) fn push(&mut self, task: Task) {
        if let Some(running) = self
            .session
            .tasks
            .last_mut()
            .filter(|it| matches!(it.attention.presence, Presence::Running | Presence::Recalled))
        {
            running.attention.presence = Presence::Suspended;
            running.set_question_aside();
        }
        self.session.tasks.push(task);
    }
}
