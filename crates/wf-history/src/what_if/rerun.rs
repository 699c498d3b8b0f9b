//! Runs a workflow on a recorded session's answers. An answer is given only to the question that it was given to then.

use std::collections::{HashSet, VecDeque};

use jiff::Timestamp;
use wf_engine::{After, Call, Cause, Effect, Event, Outcome, Reading, Request, Session, Typed, step, step_watched};
use wf_lang::{Secrecy, Value, Workflow};

use super::past::{Answer, Asked, Clock, Course, Past, Question};

/// Deadlines can follow each other for ever.
const MAX_EXTRA_TURNS: usize = 1_000;

/// What has no recorded answer.
type Needs = Cause;

struct Rerun<'a> {
    workflow: &'a Workflow,
    past: &'a Past<'a>,
    session: Session,
    question: Question,
    courses: Vec<Course>,
    /// Which of the recorded attempts have been answered with.
    is_used: Vec<bool>,
    writes: usize,
    secrecy: Secrecy,
    /// The secret values that it has come to.
    secrets: HashSet<Value>,
}

pub(super) fn rerun(
    workflow: &Workflow,
    secrecy: Secrecy,
    past: &Past<'_>,
) -> (Vec<Course>, Option<Needs>, HashSet<Value>) {
    let (session, question, courses, writes, secrets) = Default::default();
    let mut rerun = Rerun {
        workflow,
        past,
        session,
        question,
        courses,
        writes,
        secrecy,
        secrets,
        is_used: vec![false; past.attempts.len()],
    };
    let needs = rerun.run().err();
    (rerun.courses, needs, rerun.secrets)
}

impl Rerun<'_> {
    fn run(&mut self) -> Result<(), Needs> {
        // Nothing refuses a new session's first event.
        let _ = step(self.workflow, &mut self.session, &Event::Open { nonce: "replay".into() });
        let mut left: VecDeque<&Answer<'_>> = self.past.answers.iter().collect();
        let last = self.past.courses.iter().rev().find_map(|it| it.then.as_ref());
        loop {
            // The task that was recorded may have asked the same question later.
            let is_for_it =
                |(at, it): &(usize, &&Answer<'_>)| it.question == self.question || *at == 0 && self.is_unasked(it);
            let this_task = left.iter().enumerate().take_while(|(at, it)| *at == 0 || it.question != Question::Open);
            let found = this_task.into_iter().find(is_for_it).map(|it| it.0);
            let at = found.unwrap_or(0);
            if let Some(next) = left.get(at).copied().filter(|it| self.expires_before(it)) {
                // A recorded deadline stands for one, though more may be due.
                if *next.input == Event::Deadline && next.deadline == self.session.deadline() {
                    left.remove(at);
                }
                self.expire(next.turn)?;
                continue;
            }
            match (found.and_then(|at| left.remove(at)), &self.question) {
                (Some(answer), _) => self.give(answer)?,
                (None, question) if left.is_empty() && (*question == Question::Open || last == Some(question)) => {
                    return Ok(());
                }
                (None, Question::Open) => drop(left.pop_front()),
                (None, Question::Signal(None)) => self.expire(0)?,
                (None, question) => return Err(question.to_string().into()),
            }
        }
    }

    fn expires_before(&self, answer: &Answer<'_>) -> bool {
        let due = self.session.deadline().filter(|due| *due <= answer.clock.0);
        due.is_some() && (*answer.input == Event::Deadline || answer.deadline != due)
    }

    /// Whether it comes whatever the pending question is.
    fn is_unasked(&self, answer: &Answer<'_>) -> bool {
        match answer.input {
            Event::Message { .. } | Event::Typed(_) => false,
            Event::Approval { request, .. } | Event::Resolution { request, .. } => {
                self.same_request(answer, request).is_some()
            }
            _ => true,
        }
    }

    fn same_request(&self, answer: &Answer<'_>, id: &str) -> Option<String> {
        let then = answer.requests.iter().find(|it| it.id == id)?;
        let is_same =
            |it: &Request| (it.kind, &it.tool, &it.args, &it.role) == (then.kind, &then.tool, &then.args, &then.role);
        self.session.requests().into_iter().find(is_same).map(|it| it.id)
    }

    fn expire(&mut self, turn: u64) -> Result<(), Needs> {
        let due = self.session.deadline().filter(|_| self.courses.len() < self.past.courses.len() + MAX_EXTRA_TURNS);
        let due = due.and_then(|due| Timestamp::from_millisecond(due).ok()).ok_or("an end to its deadlines")?;
        // A deadline that was recorded was taken a little late, and what follows it counts from then.
        let recorded = self.past.answers.iter().find(|it| it.turn == turn && *it.input == Event::Deadline);
        let clock = (due.as_millisecond(), self.workflow.time_zone.to_datetime(due).date());
        self.turn(recorded.map_or(clock, |it| it.clock), Event::Deadline, turn, None)
    }

    fn give(&mut self, answer: &Answer<'_>) -> Result<(), Needs> {
        let mut input = answer.input.clone();
        match &mut input {
            Event::Deadline => return Ok(()),
            // An operator would not have replied in, or cancelled, what is no longer there.
            Event::Operation { .. } if step(self.workflow, &mut self.session.clone(), answer.input).is_err() => {
                return Ok(());
            }
            Event::Approval { request, .. } | Event::Resolution { request, .. } => {
                match self.same_request(answer, request) {
                    Some(same) => *request = same,
                    None => return Ok(()),
                }
            }
            // The user was as many turns behind as they were then.
            Event::Message { after: Some(After::Stated(seen) | After::Stamped(seen)), .. }
            | Event::Typed(Typed { after: Some(After::Stated(seen) | After::Stamped(seen)), .. }) => {
                *seen = seen.saturating_add(self.session.turn() + 1).saturating_sub(answer.turn);
            }
            _ => {}
        }
        self.turn(answer.clock, input, answer.turn, answer.reading)
    }

    fn turn(
        &mut self,
        clock: Clock,
        mut event: Event,
        turn: u64,
        reading: Option<(&Reading, Clock)>,
    ) -> Result<(), Needs> {
        self.set_clock(clock);
        let mut course = Course::default();
        let result = loop {
            let stepped = step_watched(self.workflow, &mut self.session, &event, |it| {
                self.secrets.extend(self.secrecy.values_at(self.workflow, it.flow, &it.state.action, it.scope));
            });
            let effects = match stepped {
                Ok(effects) => effects,
                Err(rejection) => {
                    break Err(Cause::from(rejection)
                        .at(format_args!("another input than that of turn {turn}, which it refuses")));
                }
            };
            course.effects.extend(effects);
            let next = match course.effects.last() {
                Some(Effect::Reply(standing)) => {
                    self.question = Question::of(self.workflow, &self.session, standing);
                    course.then = Some(self.question.clone());
                    break Ok(());
                }
                _ if self.is_where_it_stops(&course, turn) => {
                    Err(format!("the rest of turn {turn}, which has not ended").into())
                }
                Some(Effect::Call(call)) => self.outcome(call, turn).map(Event::Outcome),
                _ => self.reading(reading).map(Event::Reading),
            };
            match next {
                Ok(next) => event = next,
                Err(needs) => break Err(needs),
            }
        };
        self.courses.push(course);
        result
    }

    /// Whether the recording ends within this turn, after as many calls and readings.
    fn is_where_it_stops(&self, course: &Course, turn: u64) -> bool {
        let pauses =
            |it: &Course| it.effects.iter().filter(|it| matches!(it, Effect::Call(_) | Effect::Understand)).count();
        let unfinished = self.past.courses.last().filter(|it| it.then.is_none());
        turn == self.past.courses.len() as u64 && unfinished.is_some_and(|it| pauses(it) == pauses(course))
    }

    /// Time passed within the turn too, and a crash may have made that long.
    fn set_clock(&mut self, (now, today): Clock) {
        let _ = step(self.workflow, &mut self.session, &Event::Clock(now, today));
    }

    fn reading(&mut self, of_message: Option<(&Reading, Clock)>) -> Result<Reading, Needs> {
        let asked = Asked::of(self.workflow, &self.session);
        let recorded = self.past.readings.iter().find(|it| it.0 == asked).map(|it| it.1);
        match (recorded, asked) {
            (Some(reading), _) => Ok(reading.clone()),
            (None, Asked::Message) => {
                let (reading, clock) = of_message.ok_or("a reading of the message")?;
                self.set_clock(clock);
                Ok(reading.clone())
            }
            // Without one, the template is used, or the user is asked.
            (None, Asked::Composition(..) | Asked::Description(_)) => Ok(Reading::default()),
            (None, Asked::Extraction(_, slots)) => {
                Err(format!("a model's reading of a text for `{}`", slots.join("`, `")).into())
            }
        }
    }

    fn outcome(&mut self, call: &Call, turn: u64) -> Result<Outcome, Needs> {
        let (is_write, writes) = (call.key.is_some(), self.writes);
        self.writes += usize::from(is_write && call.retries == 0);
        let past = self.past;
        let same = past
            .attempts
            .iter()
            .enumerate()
            .filter(|(_, it)| (&it.call.tool, &it.call.args) == (&call.tool, &call.args));
        let unused = same
            .clone()
            .find(|(at, it)| !self.is_used[*at] && (is_write || it.turn == turn && it.writes_before == writes));
        let reusable = same.filter(|(_, it)| !is_write && it.writes_before == writes && it.succeeded);
        let found = unused.or_else(|| reusable.min_by_key(|(_, it)| it.turn.abs_diff(turn)));
        let (at, attempt) = found.ok_or_else(|| format!("the result of {} {}", call.tool, call.args))?;
        self.is_used[at] = true;
        if attempt.turn == turn {
            self.set_clock(attempt.clock);
        }
        let returns = self.workflow.tools.get(&call.tool).and_then(|tool| tool.returns.as_ref());
        match (attempt.outcome, returns) {
            // A journal has only the fields that its version declared.
            (Outcome::Ok(result), Some(returns))
                if attempt.succeeded
                    && let Err(mismatch) = returns.ty.decode(result) =>
            {
                Err(Cause::from(mismatch)
                    .at(format_args!("a result of {} {} that has its new type", call.tool, call.args)))
            }
            (outcome, _) => Ok(outcome.clone()),
        }
    }
}
