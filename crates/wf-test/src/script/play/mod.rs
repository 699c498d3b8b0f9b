//! Playing a test: the worker's part, with stubs for tools and a clock that the script sets.

mod expectations;
mod inputs;
mod stubs;
mod verdict;

use jiff::civil::Date;
use wf_engine::{Call, Effect, Event, Menu, Outcome, Reading, Session, Standing, Step, Typed, Visit, step_traced};
use wf_lang::{Json, Workflow};

use crate::script::clock::Clock;
use crate::script::meaning::Context;
use crate::script::text::quoted;
use crate::script::tree::{Exchange, Input, Part, RULES_ONLY, Stub};
use crate::script::{DEFAULT_DATE, Failure, Test};
use stubs::Stubs;
use verdict::Happened;

/// What a test's session is opened with. Keys and request ids are made from it.
pub const NONCE: &str = "script";
/// Deadlines can follow each other for ever.
const MAX_STEPS: usize = 50_000;

/// What the worker does to a typed value for a slot before the engine sees it.
pub type Tidy = fn(&Workflow, &str, Json) -> Json;

type Checked<T = ()> = Result<T, Box<Failure>>;

#[derive(Debug)]
#[non_exhaustive]
pub struct Played {
    /// `None` if the test passed.
    pub failure: Option<Failure>,
    /// Where only the rules are on trial: each place where the conversation went another way.
    pub notes: Vec<String>,
    pub steps: Vec<Step>,
}

struct Player<'a> {
    workflow: &'a Workflow,
    test: &'a Test,
    read: &'a mut dyn FnMut(&Menu<'_>) -> Reading,
    unstubbed: &'a dyn Fn(&Call) -> Option<Outcome>,
    tidy: Tidy,
    visits: &'a mut Vec<Visit>,
    session: Session,
    standing: Standing,
    clock: Clock,
    first_day: Date,
    stubs: Stubs<'a>,
    /// The pinned readings of this exchange that are left.
    readings: std::vec::IntoIter<Reading>,
    /// Why this exchange's input was not taken.
    refusal: Option<String>,
    steps: Vec<Step>,
    transcript: Vec<String>,
    notes: Vec<String>,
}

impl Test {
    /// Plays it in a new session, up to its first failure. `read` is asked about each message that has no `read as:`.
    pub fn play(
        &self,
        workflow: &Workflow,
        read: &mut dyn FnMut(&Menu<'_>) -> Reading,
        tidy: Tidy,
        visits: &mut Vec<Visit>,
    ) -> Played {
        self.play_with(workflow, read, &|_| None, tidy, visits)
    }

    /// Likewise, and `unstubbed` may answer a call that no stub does.
    pub fn play_with(
        &self,
        workflow: &Workflow,
        read: &mut dyn FnMut(&Menu<'_>) -> Reading,
        unstubbed: &dyn Fn(&Call) -> Option<Outcome>,
        tidy: Tidy,
        visits: &mut Vec<Visit>,
    ) -> Played {
        let own_date =
            self.exchanges.first().and_then(|it| if let Input::Date(date) = it.input { Some(date) } else { None });
        let clock = own_date.or(self.shared.date).and_then(|date| Clock::local(workflow, date));
        let clock = clock.unwrap_or_else(|| Clock::noon(workflow, DEFAULT_DATE));
        let mut player = Player {
            workflow,
            test: self,
            read,
            unstubbed,
            tidy,
            visits,
            session: Session::default(),
            standing: Standing::default(),
            clock,
            first_day: clock.today,
            stubs: Stubs::default(),
            readings: Default::default(),
            refusal: None,
            steps: vec![],
            transcript: vec![],
            notes: vec![],
        };
        let result = player.play();
        let Player { steps, transcript, notes, .. } = player;
        let failure = result.err().map(|it| Failure { file: self.shared.file.clone(), transcript, ..*it });
        Played { failure, notes, steps }
    }
}

impl<'a> Player<'a> {
    fn context(&self) -> Context<'a, '_> {
        Context { workflow: self.workflow, standing: &self.standing, first_day: self.first_day }
    }

    fn play(&mut self) -> Checked {
        let test = self.test;
        self.apply(Event::Open { nonce: NONCE.into() });
        self.add_stubs(&test.shared.stubs)?;
        test.exchanges.iter().try_for_each(|exchange| self.exchange(exchange))?;
        let whole = Happened::new(self.context(), &self.steps, None);
        test.exchanges.iter().try_for_each(|exchange| whole.check_what_never_happens(&exchange.checks))?;
        let asserts = |it: &Exchange| test.is_rules_only || !it.checks.is_empty() || it.interrupted_after.is_some();
        if !test.exchanges.iter().any(asserts) {
            let problem =
                format!("this test checks nothing: it needs an input, and a line such as `wf:` or `{RULES_ONLY}`");
            return Err(Failure::at(test.line, problem));
        }
        Ok(())
    }

    /// Fails the test, unless only the rules are on trial.
    fn stray(&mut self, failure: Box<Failure>) -> Checked {
        if !self.test.is_rules_only {
            return Err(failure);
        }
        let note = format!("line {}: {}", failure.line, failure.message);
        if self.notes.last() != Some(&note) {
            self.notes.push(note);
        }
        Ok(())
    }

    fn add_stubs(&mut self, stubs: &[Stub]) -> Checked {
        let context = Context { workflow: self.workflow, standing: &self.standing, first_day: self.first_day };
        self.stubs.add(context, stubs).into_iter().try_for_each(|mistake| self.stray(Box::new(mistake)))
    }

    fn exchange(&mut self, exchange: &Exchange) -> Checked {
        self.add_stubs(&exchange.stubs)?;
        self.transcript.extend(exchange.source.iter().cloned());
        let readings = exchange.readings.iter().map(|parts| {
            let Typed { commands, confirm, .. } = self.context().typed(parts);
            let spent = parts.iter().find_map(|it| if let Part::Spent(period) = it { Some(*period) } else { None });
            Reading { reader: "script".into(), commands, agreement: confirm, spent }
        });
        (self.readings, self.refusal) = (readings.collect::<Vec<_>>().into_iter(), None);
        let first = self.steps.len();
        self.give(exchange)?;
        let happened = Happened::new(self.context(), &self.steps[first..], self.refusal.as_deref());
        match self.test.is_rules_only {
            true => happened.check_rules(exchange.line)?,
            false => happened.check(exchange)?,
        }
        match self.refusal.take() {
            Some(cause) if self.test.is_rules_only => {
                self.stray(Failure::at(exchange.line, format!("the input was refused: {cause}")))
            }
            None if self.readings.len() > 0 => {
                self.stray(Failure::at(exchange.line, "this input has more `read as:` lines than were needed"))
            }
            _ => Ok(()),
        }
    }

    fn refuse(&mut self, cause: String) {
        self.transcript.push(format!("input refused: {}", quoted(&cause)));
        self.refusal = Some(cause);
    }

    /// False if the engine refused it.
    fn apply(&mut self, event: Event) -> bool {
        match step_traced(self.workflow, &mut self.session, &event, self.visits) {
            Ok(effects) => {
                let lines: Vec<_> = effects.iter().filter_map(|it| self.context().effect_line(it)).collect();
                self.transcript.extend(lines);
                if let Some(Effect::Reply(standing)) = effects.last() {
                    self.standing = standing.clone();
                }
                self.steps.push(Step(event, effects));
                true
            }
            Err(rejection) => {
                self.refuse(rejection.to_string());
                false
            }
        }
    }

    /// Gives the engine an event, then readings and outcomes until it replies.
    fn turn(&mut self, exchange: &Exchange, mut event: Event) -> Checked {
        self.apply(self.clock.event());
        let mut answered = 0;
        while self.apply(event) {
            if self.steps.len() > MAX_STEPS {
                return Err(Failure::at(exchange.line, format!("the test takes more than {MAX_STEPS} steps")));
            }
            event = match self.steps.last().and_then(|step| step.1.last()).cloned() {
                Some(Effect::Understand | Effect::Call(_)) if exchange.interrupted_after == Some(answered) => {
                    return Ok(());
                }
                Some(Effect::Understand) => {
                    self.pass_time_within_turn(exchange, answered);
                    let unpinned = || Menu::of(self.workflow, &self.session).map(|menu| (self.read)(&menu));
                    Event::Reading(self.readings.next().or_else(unpinned).unwrap_or_default())
                }
                Some(Effect::Call(call)) => {
                    self.pass_time_within_turn(exchange, answered);
                    Event::Outcome(self.outcome(exchange.line, &call)?)
                }
                _ => break,
            };
            answered += 1;
        }
        match exchange.interrupted_after {
            Some(_) => self.stray(Failure::at(exchange.line, "the turn ended before it could be interrupted")),
            None => Ok(()),
        }
    }

    fn pass_time_within_turn(&mut self, exchange: &Exchange, answered: usize) {
        for change in exchange.meanwhile.iter().filter(|it| it.after == answered) {
            self.clock.set(Clock { now: change.clock.0, today: change.clock.1 });
            self.apply(self.clock.event());
        }
    }

    fn outcome(&mut self, line: usize, call: &Call) -> Checked<Outcome> {
        let Some(outcome) = self.stubs.answer(call).or_else(|| (self.unstubbed)(call)) else {
            let problem = format!("`{}` was called, and no stub above this line answers the call", call.tool);
            self.stray(Failure::at(line, problem).suggesting(stubs::outline(self.context(), call)))?;
            return Ok(Outcome::Failed("the test has no stub for it".into()));
        };
        self.transcript.push(format!("  {}", self.context().answer_line(&call.tool, &outcome)));
        Ok(outcome)
    }
}
