//! Running the graph: from the current state onward, until the turn has to wait for something.

mod aging;
mod ask;
mod batch;
mod call;
mod clock;
mod consent;
mod ending;
mod guess;
mod history;
mod keys;
mod modelling;
mod outcome;
mod refresh;
mod reply;
mod rules;
mod subflow;
mod values;
mod view;
mod wait;

pub(crate) use ending::Cause;
pub use guess::Guess;
pub(crate) use guess::Guessing;
pub(crate) use reply::Listed;
use wf_lang::{
    Action, Approve, Ask, Confirm, Currency, EvalError, Exit, Flow, Mismatch, NOW, Name, Party, Phrase, Retry, Scope,
    Speech, State, Target, Value, Workflow,
};

use crate::session::{Handed, Prompt};
use crate::step::Engine;
use crate::task::{Act, Consent, Decision, Frame, Key, Presence, Rerun, Ruling, Task, Wait, slot_of};
use crate::{Effect, Session};

/// Why a task takes the workflow's fallback.
pub(crate) struct Fault(pub(crate) crate::Cause);

impl From<String> for Fault {
    fn from(text: String) -> Self {
        Self(text.into())
    }
}

impl From<EvalError> for Fault {
    fn from(error: EvalError) -> Self {
        error.to_string().into()
    }
}

impl From<Mismatch> for Fault {
    fn from(error: Mismatch) -> Self {
        Self(error.into())
    }
}

/// Loading makes every name resolve, so this means that a checkpoint was paired with the wrong workflow.
fn astray() -> Fault {
    Fault("the session does not fit its workflow".into())
}

/// Of a value that goes into the journal as an argument, a result or something shown. A record has to hold several.
const MAX_VALUE_BYTES: usize = 8 << 20;

fn check_size(what: &str, value: &Value) -> Result<(), Fault> {
    if value.size() > MAX_VALUE_BYTES {
        return Err(format!("{what} is larger than {} MiB", MAX_VALUE_BYTES >> 20).into());
    }
    Ok(())
}

enum Then {
    Continue,
    /// For the user or an operator.
    Wait(Wait),
}

/// What the expressions of the running state can read.
struct View<'a> {
    workflow: &'a Workflow,
    session: &'a Session,
    task: Option<&'a Task>,
}

impl Scope for View<'_> {
    fn get(&self, name: &str) -> Option<Value> {
        let task = self.task?;
        match name {
            "today" => Some(Value::Date(self.session.today)),
            "started" => Some(Value::Date(task.origin.day)),
            NOW => clock::now(self.workflow, self.session),
            _ if self.workflow.remembered.contains_key(name) => {
                Some(Value::List(self.session.past.calls_of(name).into()))
            }
            _ => {
                let stored = || self.session.values.get(name).map(|it| &it.value);
                let initial = || self.workflow.session.get(name).map(|it| &it.initial);
                task.position.frames.last()?.vars.get(name).or_else(stored).or_else(initial).cloned()
            }
        }
    }

    fn currency(&self) -> Currency {
        self.workflow.currency
    }
}

/// What the running state can read.
pub(crate) fn scope<'a>(workflow: &'a Workflow, session: &'a Session) -> impl Scope + 'a {
    View { workflow, session, task: session.tasks.last() }
}

/// What the running task's state asks.
pub(crate) fn question(workflow: &Workflow, session: &Session, action: &Action) -> Option<String> {
    let (Action::Ask(Ask { speech, .. }) | Action::Confirm(Confirm { speech, .. })) = action else { return None };
    speech.say.as_ref()?.say(&scope(workflow, session), workflow.style(session.language)).ok()
}

impl<'a> Engine<'a> {
    pub(crate) fn run(&mut self) {
        while self.session.current.awaiting.is_none() {
            if self.is_rest_due() {
                self.take_rest();
            }
            let is_held_up =
                self.session.person.is_some() || self.session.proposal.is_some() || self.session.tasks.is_empty();
            match if is_held_up { Ok(false) } else { self.advance() } {
                Ok(true) => {}
                Ok(false) if !is_held_up && self.give_way() => {}
                Ok(false) if self.has_rest() => {
                    // A task that waits for somebody else has said so.
                    if self.task().is_ok_and(Task::is_held) {
                        self.session.current.prompt = Prompt::Silent;
                    }
                    self.take_rest();
                }
                Ok(false) => return self.reply(),
                Err(fault) => self.fall_back(Some(fault)),
            }
        }
    }

    /// Runs one state. False if the task now waits.
    fn advance(&mut self) -> Result<bool, Fault> {
        if self.task()?.has_unknown_outcome() {
            self.tell(Phrase::UnknownOutcome, &[]);
            return Ok(false);
        }
        if self.offers_to_resume() || !self.resume()? {
            return Ok(true);
        }
        self.session.current.steps = self.session.current.steps.saturating_add(1);
        if self.session.current.steps > self.workflow.limits.steps {
            let cause = crate::Cause::from(format!("the turn took more than {} steps", self.workflow.limits.steps));
            return Err(Fault(cause.of_kind(crate::CauseKind::Runaway)));
        }
        let (state, frame) = (self.state()?, self.frame()?);
        let here = Target::State(frame.flow.clone(), frame.state);
        self.trace(None);
        self.note_secrets();
        if self.is_forbidden(&here) || self.refresh(state)? || self.is_slowed()? {
            return Ok(true);
        }
        self.note_reads(state)?;
        if let Some(act @ Act::Left(edge, _)) = self.task()?.act_to_repeat()
            && *act == self.leaving(*edge)?
            && !self.is_answered()?
        {
            return self.leave(*edge).map(|()| true);
        }
        let said = self.effects.len();
        let Then::Wait(wait) = self.execute(state)? else { return Ok(true) };
        if self.task()?.is_repeating() && !self.is_reopened()? {
            // The first run did not stop here. The latest answers may get past it.
            self.effects.truncate(said);
            self.task_mut()?.stop_repeating();
            self.tell(Phrase::GoBack, &[]);
            return Ok(true);
        }
        let task = self.task_mut()?;
        let has_lapsed = task.interrupted.take().is_some_and(|it| matches!(it, Wait::Approval { .. }) && it != wait);
        task.wait = Some(wait);
        task.drop_unused();
        if has_lapsed {
            let question = self.effects.split_off(said);
            self.tell(Phrase::Withdrawn, &[]);
            self.effects.extend(question);
        }
        if self.has_rest() && !self.task()?.is_held() {
            // The question has to end the reply, so it is put again once the rest of the message is dealt with.
            self.effects.truncate(said + usize::from(has_lapsed));
            self.task_mut()?.set_question_aside();
        }
        Ok(false)
    }

    /// Brings the top task up to date with what happened while it was not running. False if it had to end.
    fn resume(&mut self) -> Result<bool, Fault> {
        self.retest_time()?;
        let (task, today) = (self.task()?, self.session.today);
        match task.attention.presence {
            Presence::Running | Presence::Abandoned => {}
            _ if self.is_barred(&task.flow) => {
                self.hand_off(Handed::ByPolicy, Some(Phrase::Failed), Cause::Barred);
                return Ok(false);
            }
            Presence::Recalled => {}
            // The reminder that it is waiting names the task.
            Presence::Suspended if matches!(task.wait, Some(Wait::Signal { .. })) && task.since.rerun.is_none() => {}
            Presence::Queued => {
                self.tell(Phrase::Next, &[self.describe(task)]);
                self.task_mut()?.origin.day = today;
            }
            Presence::Suspended => self.tell(Phrase::Resume, &[self.describe(task)]),
        }
        let task = self.task_mut()?;
        task.attention.presence = Presence::Running;
        if let Some(rerun) = task.since.rerun.take() {
            // Consent stands if the rerun arrives at the same question with the same arguments.
            for frame in &task.position.frames {
                let carried = |it: &Consent| Decision {
                    path: frame.path.clone(),
                    state: it.asked_at,
                    args: it.args.clone(),
                    ruling: Ruling::Yes,
                };
                task.decisions.extend(frame.consents.iter().map(carried));
            }
            task.interrupted =
                task.wait.take().filter(|wait| matches!(wait, Wait::Approval { .. } | Wait::Signal { .. }));
            self.go_back(rerun);
        }
        Ok(true)
    }

    /// Takes the running task back, and undoes what it has written to the session since.
    pub(crate) fn go_back(&mut self, rerun: Rerun) {
        let Some(task) = self.session.tasks.last_mut() else { return };
        let has_all_inputs = task.go_back(rerun);
        for (name, stored) in task.values_to_restore() {
            self.set_value(&name, stored, 1);
        }
        if !has_all_inputs {
            self.tell(Phrase::GoBack, &[]);
        }
    }

    fn note_reads(&mut self, state: &State) -> Result<(), Fault> {
        self.note_time_tests(state)?;
        let (workflow, flow, today) = (self.workflow, self.flow()?, self.session.today);
        let position = &mut self.task_mut()?.position;
        if state.is_dated {
            position.touched.today.get_or_insert(today);
        }
        let frame = position.frames.last().ok_or_else(astray)?;
        for name in &state.reads {
            if flow.slots.contains_key(name) {
                position.used.insert(frame.key(name));
            } else if workflow.session.contains_key(name) || workflow.remembered.contains_key(name) {
                position.touched.values_read.insert(name.clone());
            }
        }
        Ok(())
    }

    fn execute(&mut self, state: &'a State) -> Result<Then, Fault> {
        match &state.action {
            Action::Ask(ask) => return self.ask(ask),
            Action::Listen(listen) => return self.listen(listen),
            Action::Confirm(confirm) => return self.confirm(confirm),
            Action::Approve(approve) => return self.approve(approve),
            Action::Wait(wait) => return self.wait(wait),
            Action::Call(call) => self.call(call)?,
            Action::Extract(extract) => return self.extract(extract),
            Action::Compose(compose) => self.compose(compose)?,
            Action::Run(run) => self.enter(state, run)?,
            Action::Branch { cases, .. } => {
                let mut taken = cases.iter().enumerate().filter_map(|(at, (guard, _))| {
                    self.test(guard, &self.view(), None).map(|holds| holds.then_some(Exit::Case(at))).transpose()
                });
                let exit = taken.next().transpose()?.unwrap_or(Exit::Otherwise);
                self.go(exit)?;
            }
            Action::Set { name, to, ty, .. } => {
                let value = ty.admit(&to.eval(&self.view())?)?;
                self.store_and_go(Some(name), value, None)?;
            }
            Action::Say { speech, .. } => {
                self.speak_once(speech)?;
                self.go(Exit::Next)?;
            }
            Action::Retry(retry) => self.retry(state, retry)?,
            Action::Handoff { speech, summary } => {
                let summary = summary.as_ref().map(|it| it.render(&self.view())).transpose()?;
                let last_words = self.render(speech)?;
                self.hand_off_as_written(last_words, summary.map_or(Cause::State, Cause::Summary));
            }
            Action::End { speech, outcome, result } => self.end(speech, outcome, result.as_ref())?,
            Action::Fallback => self.fall_back(None),
        }
        Ok(Then::Continue)
    }

    fn retry(&mut self, state: &State, retry: &Retry) -> Result<(), Fault> {
        let frame = self.frame()?;
        let (own, keys) = (frame.key(&state.name), retry.clear.iter().map(|slot| frame.key(slot)).collect::<Vec<_>>());
        let (flow, here) = (self.flow()?, frame.state);
        // Guesses are not kept as inputs, or a correction would try them again for free.
        let is_kept = retry.counter.is_none() && flow.guesses.iter().all(|it| it.retry != Some(here));
        let misses = if retry.counter.is_none() { self.session.misses_at(flow, here) } else { 0 };
        let task = self.task_mut()?;
        let is_repeat = is_kept && task.act_to_repeat().is_some() && task.note_input(Act::Retried(keys.clone()));
        if !is_repeat {
            task.stop_repeating();
            let count = match &retry.counter {
                Some(shared) => self.session.counts.counters.entry(shared.clone()).or_default(),
                None => self.task_mut()?.retries.entry(own).or_default(),
            };
            *count = count.saturating_add(1);
            if misses.max(*count) > retry.times {
                // Correcting the last try would be one more.
                let task = self.task_mut()?;
                task.answers.locked.extend(task.position.used.iter().cloned());
                return self.turn_to(Exit::Exhausted);
            }
            self.speak(&retry.speech)?;
            let task = self.task_mut()?;
            if is_kept {
                task.note_input(Act::Retried(keys.clone()));
            }
            keys.iter().for_each(|key| task.answers.forget(key));
            task.answers.early.retain(|name, _| retry.clear.iter().all(|slot| **slot != *slot_of(name)));
        }
        let frame = self.frame_mut()?;
        frame.vars.retain(|name, _| !retry.clear.contains(name));
        frame.found.retain(|name, _| retry.clear.iter().all(|slot| **slot != *slot_of(name)));
        let task = self.task_mut()?;
        task.position.used.retain(|key| !keys.contains(key));
        task.answers.locked.retain(|key| !keys.contains(key));
        task.choices.consulted.extend(keys);
        self.turn_to(Exit::Next)
    }

    /// Takes the edge of a waiting state that the user would not, or did not, answer with a yes or a value.
    pub(crate) fn leave(&mut self, edge: Exit) -> Result<(), Fault> {
        let refused = match &self.state()?.action {
            Action::Confirm(confirm) => Some((confirm.call, Party::User)),
            Action::Approve(approve) => Some((approve.call, Party::Role(approve.role.clone()))),
            _ => None,
        };
        self.frame_mut()?
            .consents
            .retain(|it| refused.as_ref().is_none_or(|(call, by)| (call, by) != (&it.call, &it.by)));
        let (act, keys) = (self.leaving(edge)?, self.asked_keys()?);
        let task = self.task_mut()?;
        task.note_input(act);
        // An answer that comes after all is a correction of this.
        task.position.used.extend(keys);
        self.turn_to(edge)
    }

    fn leaving(&self, edge: Exit) -> Result<Act, Fault> {
        let (Action::Confirm(Confirm { call, .. }) | Action::Approve(Approve { call, .. })) = &self.state()?.action
        else {
            return Ok(Act::Left(edge, vec![]));
        };
        Ok(Act::Left(edge, self.bound_call(*call)?.1))
    }

    /// The keys that the running state asks for, if it is an `Ask`, or may, if it is an `Extract`.
    fn asked_keys(&self) -> Result<Vec<Key>, Fault> {
        let (action, frame) = (&self.state()?.action, self.frame()?);
        let is_asked = |name: &&Name| match action {
            Action::Ask(ask) => ask.form.asks_for(name),
            Action::Extract(extract) => extract.fills(name),
            _ => false,
        };
        Ok(self.flow()?.slots.keys().filter(is_asked).map(|slot| frame.key(slot)).collect())
    }

    /// Whether the running state asks for something that has an answer or a value by now.
    fn is_answered(&self) -> Result<bool, Fault> {
        let (given, vars) = (self.task()?.given(), &self.frame()?.vars);
        Ok(self.asked_keys()?.iter().any(|key| given.contains_key(key) || vars.contains_key(key.name())))
    }

    /// Whether the user has asked to be asked this again. A rerun then waits for the answer, and goes on.
    fn is_reopened(&self) -> Result<bool, Fault> {
        let reopened = &self.task()?.answers.reopened;
        Ok(self.asked_keys()?.iter().any(|key| reopened.contains(key)))
    }

    /// Takes an edge.
    fn go(&mut self, exit: Exit) -> Result<(), Fault> {
        let next = self.state()?.action.target(exit).ok_or_else(astray)?;
        self.trace(Some(exit));
        self.judge_guess(exit)?;
        let frame = self.frame_mut()?;
        (frame.state, frame.progress) = (next, None);
        self.task_mut()?.wait = None;
        Ok(())
    }

    /// Takes an edge that a rerun with the same answers would not take by itself.
    fn turn_to(&mut self, exit: Exit) -> Result<(), Fault> {
        self.go(exit)?;
        let task = self.task_mut()?;
        task.attention.misses = 0;
        task.move_shortcut();
        self.session.current.prompt = Default::default();
        Ok(())
    }

    fn render(&self, speech: &Speech) -> Result<Vec<Effect>, Fault> {
        let say =
            speech.say.as_ref().map(|it| it.say(&self.view(), self.style())).transpose()?.filter(|it| !it.is_empty());
        let show = speech.show.as_ref().map(|it| it.eval(&self.view())).transpose()?;
        show.iter().try_for_each(|it| check_size("what it shows", it))?;
        Ok(say.map(Effect::Say).into_iter().chain(show.map(|it| Effect::Show(it.to_json()))).collect())
    }

    fn speak(&mut self, speech: &Speech) -> Result<(), Fault> {
        let effects = self.render(speech)?;
        self.effects.extend(effects);
        Ok(())
    }

    fn speak_once(&mut self, speech: &Speech) -> Result<(), Fault> {
        let effects = self.render(speech)?;
        self.emit_once(effects)
    }

    /// Emits effects, unless this is a rerun and the first emitted the same ones from this state.
    fn emit_once(&mut self, effects: Vec<Effect>) -> Result<(), Fault> {
        let frame = self.frame()?;
        let fingerprint = fingerprint(&serde_json::to_vec(&(&frame.path, frame.state, &effects)).unwrap_or_default());
        let task = self.task_mut()?;
        task.since.results.spoken.note(fingerprint);
        if task.since.results.spoken.reuse(|earlier| *earlier == fingerprint).is_none() {
            self.effects.extend(effects);
        }
        Ok(())
    }

    /// A state's own answer to "why?".
    pub(crate) fn reason(&self, state: &State) -> Option<String> {
        let why = state.action.speech()?.why.as_ref()?;
        // Another state's reason may show values that the checks on the way to it have not yet let the user see.
        let is_safe = state.reads.is_empty() || self.state().is_ok_and(|pending| std::ptr::eq(pending, state));
        if is_safe { why.say(&self.view(), self.style()).ok() } else { None }
    }

    /// What the question that is pending says in place of this flow.
    pub(crate) fn answer_in_place(&self, flow: &Name, asked: Option<&Wait>) -> Option<String> {
        if self.task().ok()?.wait.as_ref()? != asked? {
            return None;
        }
        let (_, answer) = self.state().ok()?.action.speech()?.answers.iter().find(|(own, _)| own == flow)?;
        answer.say(&self.view(), self.style()).ok()
    }

    fn view(&self) -> View<'_> {
        View { workflow: self.workflow, session: self.session, task: self.session.tasks.last() }
    }

    fn task(&self) -> Result<&Task, Fault> {
        self.session.tasks.last().ok_or_else(astray)
    }

    fn task_mut(&mut self) -> Result<&mut Task, Fault> {
        self.session.tasks.last_mut().ok_or_else(astray)
    }

    fn frame(&self) -> Result<&Frame, Fault> {
        self.task()?.position.frames.last().ok_or_else(astray)
    }

    fn frame_mut(&mut self) -> Result<&mut Frame, Fault> {
        self.task_mut()?.position.frames.last_mut().ok_or_else(astray)
    }

    fn flow(&self) -> Result<&'a Flow, Fault> {
        self.workflow.flows.get(&self.frame()?.flow).ok_or_else(astray)
    }

    pub(crate) fn state(&self) -> Result<&'a State, Fault> {
        self.flow()?.state(self.frame()?.state).ok_or_else(astray)
    }
}

/// FNV-1a. Checkpoints hold these, so unlike the standard library's hashes it must never change.
fn fingerprint(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(*byte)).wrapping_mul(0x0100_0193))
}
