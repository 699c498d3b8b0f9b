//! Writing a test from the engine's steps.
//!
//! A journal holds much that made no difference: the time of each turn, who relayed it, what the user had seen. The
//! recorder runs a session of its own beside the steps, and leaves out whatever that session can do without.
//! That includes a pause of under an hour, if nothing depends on it.
//!
//! What has no friendlier line is written in the journal's own terms:
//!
//! - `command: JSON` is any command of a typed input or a reading, such as a query of a view.
//! - `event: JSON` is an event as it is. `{"clock": [MILLISECONDS, "DATE"]}` sets the clock and takes no deadline,
//!   `"deadline"` takes one, and `"adopt"` is the move to another version.
//! - `meanwhile: {"after": N, "clock": [MILLISECONDS, "DATE"]}`, below an input, moves the clock within its turn, after
//!   N readings and attempts.
//! - `interrupted after: N`, below the last input, leaves its turn unfinished after N readings and attempts.

mod inputs;
mod stubs;
mod turns;

use std::fmt;

use wf_engine::{Effect, Event, Session, Standing, Step, Typed};
use wf_lang::Workflow;

use crate::script::DEFAULT_DATE;
use crate::script::clock::{Clock, wait_text};
use crate::script::meaning::Context;
use crate::script::text::{escaped, json, quoted};
use crate::script::tree::{Meanwhile, NOWHERE, RULES_ONLY};
use stubs::Stubs;
use turns::{Timing, Turn};

/// A pause of this many milliseconds is part of the story, even if nothing depends on it.
const NOTABLE_PAUSE: i64 = 3_600_000;

/// A test as text, without a final line break.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recording {
    lines: Vec<String>,
}

impl Recording {
    /// With a comment above it.
    pub fn commented(mut self, comment: &str) -> Self {
        self.lines.splice(..0, comment.lines().map(|line| format!("# {}", escaped(line))));
        self
    }
}

impl fmt::Display for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.lines.join("\n"))
    }
}

/// A test that has the effects of a session's steps, but for the nonce in keys and request ids, and expects them.
pub fn record(workflow: &Workflow, name: &str, steps: &[Step]) -> Recording {
    Recorder::run(workflow, name, steps, Purpose::Regression)
}

/// A test with the same inputs and stubs, which fails for as long as they lead to a denial by a rule or to a turn that
/// runs out of steps. It expects nothing else.
pub fn counterexample(workflow: &Workflow, name: &str, steps: &[Step]) -> Recording {
    Recorder::run(workflow, name, steps, Purpose::Counterexample)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Regression,
    Counterexample,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pauses {
    Notable,
    All,
}

struct Recorder<'a> {
    workflow: &'a Workflow,
    purpose: Purpose,
    pauses: Pauses,
    /// As it will be when the test is played. `None` once the steps have proved to be another version's.
    session: Option<Session>,
    clock: Clock,
    standing: Standing,
    lines: Vec<String>,
}

impl<'a> Recorder<'a> {
    fn run(workflow: &'a Workflow, name: &str, steps: &[Step], purpose: Purpose) -> Recording {
        // Short pauses are left out, unless together they decide whether a read is too old.
        let (brief, plays) = Self::write(workflow, name, steps, purpose, Pauses::Notable);
        if plays {
            return brief;
        }
        let (exact, plays) = Self::write(workflow, name, steps, purpose, Pauses::All);
        if plays { exact } else { brief }
    }

    /// Also gives whether it plays as the steps went.
    fn write(
        workflow: &'a Workflow,
        name: &str,
        steps: &[Step],
        purpose: Purpose,
        pauses: Pauses,
    ) -> (Recording, bool) {
        let turns = turns::turns(steps);
        let clock = turns.first().map_or(Clock::noon(workflow, DEFAULT_DATE), |it| it.began);
        let mut session = Session::default();
        let session = steps.first().and_then(|it| wf_engine::step(workflow, &mut session, &it.0).ok()).map(|_| session);
        let mut recorder =
            Self { workflow, purpose, pauses, session, clock, standing: Standing::default(), lines: vec![] };
        let mut stubs = Stubs::new(&turns);
        for turn in &turns {
            let changes = stubs.prepare(recorder.context(), turn);
            recorder.lines.extend(changes);
            recorder.turn(turn);
        }
        if turns.iter().all(|it| it.effects().next().is_none()) {
            recorder.lines.push("wait: 0s".into());
            recorder.expect(format!("at: {NOWHERE}"));
        }
        let mut lines = vec![format!("test: {}", quoted(name))];
        lines.extend((purpose == Purpose::Counterexample).then(|| RULES_ONLY.into()));
        // Even the default date, because the test may be pasted into a file that has another.
        lines.push(clock.as_date(workflow).map_or_else(|| inputs::raw(&clock.event()), |it| format!("date: {it}")));
        lines.extend(stubs.opening.into_iter().chain(recorder.lines));
        (Recording { lines }, recorder.session.is_some())
    }

    fn context(&self) -> Context<'a, '_> {
        // No date is written as a relative one, so any first day will do.
        Context { workflow: self.workflow, standing: &self.standing, first_day: DEFAULT_DATE }
    }

    fn rehearse(&self, turn: &Turn<'_>, input: &Event, timing: Timing) -> Option<Session> {
        let session = self.session.as_ref()?;
        let after = turn.rehearse(self.workflow, session, input, timing)?;
        if after.task_deadlines().next().is_none() {
            return Some(after);
        }
        // No effect shows the deadline of a task that waits behind another, or which deadline is the first.
        let exact = turn.rehearse(self.workflow, session, turn.input, Timing { start: turn.began, moves: true });
        let is_alike =
            |it: Session| it.task_deadlines().eq(after.task_deadlines()) && it.deadline() == after.deadline();
        exact.is_none_or(is_alike).then_some(after)
    }

    fn turn(&mut self, turn: &Turn<'_>) {
        let (timing, input, after) = match self.expiry(turn) {
            Some((timing, after)) => {
                self.lines.push(format!("wait: {}", wait_text(timing.start.now - self.clock.now)));
                (timing, None, Some(after))
            }
            None => {
                let (timing, after) = self.timing(turn);
                self.pass_time(timing.start);
                (timing, Some(self.simplest(turn, timing, after.as_ref())), after)
            }
        };
        let lines = input.map(|it| self.context().input_lines(&it));
        self.lines.extend(lines.into_iter().flatten());
        (self.clock, self.session) = (timing.start, after);
        self.details(turn, timing);
        self.expectations(turn);
    }

    /// A deadline that a `wait:` line would bring about, and no other with it.
    fn expiry(&self, turn: &Turn<'_>) -> Option<(Timing, Session)> {
        let due = self.session.as_ref()?.deadline().filter(|due| (self.clock.now..=turn.began.now).contains(due))?;
        let timing = Timing { start: Clock::at(self.workflow, due)?, moves: false };
        let after = self.rehearse(turn, turn.input, timing).filter(|_| *turn.input == Event::Deadline)?;
        (!turn.is_unfinished() && after.deadline().is_none_or(|next| next > due)).then_some((timing, after))
    }

    /// The least of the clock that the turn needs, and the session after it.
    fn timing(&self, turn: &Turn<'_>) -> (Timing, Option<Session>) {
        let (still, exact) = (Timing { start: self.clock, moves: false }, Timing { start: turn.began, moves: false });
        // How long a signal is kept counts from when it came.
        let is_soon = turn.began.now - self.clock.now < NOTABLE_PAUSE && !matches!(turn.input, Event::Signal { .. });
        let timings = is_soon.then_some(still).into_iter().chain([exact, Timing { moves: true, ..exact }]);
        let is_wanted = |timing: &Timing| self.pauses == Pauses::Notable || timing.moves;
        timings
            .filter(is_wanted)
            .find_map(|it| Some((it, Some(self.rehearse(turn, turn.input, it)?))))
            .unwrap_or((exact, None))
    }

    fn pass_time(&mut self, until: Clock) {
        if until == self.clock {
            return;
        }
        let would_expire = {
            let approvals = self.standing.requests.iter().filter_map(|it| it.deadline);
            approvals.chain(self.session.as_ref().and_then(Session::deadline)).any(|due| due <= until.now)
        };
        self.lines.push(match Clock::at(self.workflow, until.now) == Some(until) && !would_expire {
            true => format!("wait: {}", wait_text(until.now - self.clock.now)),
            false => inputs::raw(&until.event()),
        });
    }

    /// The input without `after` and `backend`, where the turn comes out the same.
    fn simplest(&self, turn: &Turn<'_>, timing: Timing, after: Option<&Session>) -> Event {
        let simpler = match turn.input.clone() {
            Event::Message { text, facts, language, .. } => vec![Event::Message { text, facts, language, after: None }],
            Event::Typed(typed) => [(None, false), (None, typed.backend), (typed.after, false)]
                .map(|(after, backend)| Event::Typed(Typed { after, backend, ..typed.clone() }))
                .into(),
            _ => vec![],
        };
        let is_as_good =
            |it: &Event| it == turn.input || after.is_some() && self.rehearse(turn, it, timing).as_ref() == after;
        simpler.into_iter().find(is_as_good).unwrap_or_else(|| turn.input.clone())
    }

    fn details(&mut self, turn: &Turn<'_>, timing: Timing) {
        for (after, (clock, Step(event, _))) in turn.steps.iter().skip(1).enumerate() {
            if timing.moves && *clock != self.clock {
                self.clock = *clock;
                self.lines
                    .push(format!("  meanwhile: {}", json(&Meanwhile { after, clock: (clock.now, clock.today) })));
            }
            if let Event::Reading(reading) = event {
                self.lines.push(self.context().reading_line(reading));
            }
        }
        if turn.is_unfinished() {
            self.lines.push(format!("  interrupted after: {}", turn.steps.len().saturating_sub(1)));
        }
    }

    fn expect(&mut self, line: String) {
        self.lines.push(if self.purpose == Purpose::Counterexample { format!("  # {line}") } else { line });
    }

    fn expectations(&mut self, turn: &Turn<'_>) {
        let is_regression = self.purpose == Purpose::Regression;
        let is_silent = !turn.effects().any(|it| matches!(it, Effect::Say(_)));
        for effect in turn.effects() {
            let is_told = match effect {
                Effect::Say(_) | Effect::Denied(_) | Effect::Fault(_) => true,
                Effect::Call(call) => is_regression || call.key.is_some(),
                _ => is_regression,
            };
            if is_told && is_silent && matches!(effect, Effect::Reply(_)) {
                self.expect("wf says nothing".into());
            }
            if let Some(line) = self.context().effect_line(effect).filter(|_| is_told) {
                self.expect(line);
            }
            match effect {
                Effect::Ended(ended) if is_told && !ended.result.is_null() => {
                    self.expect(self.context().result_line(ended))
                }
                Effect::Reply(standing) => self.standing = standing.clone(),
                _ => {}
            }
        }
    }
}
