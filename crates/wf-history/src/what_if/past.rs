//! A recording as a stock of answers, each with the question that it was given to.

use std::fmt;

use jiff::civil::Date;
use wf_engine::{Call, Effect, Event, Kind, Menu, Outcome, Reading, Request, Session, Standing, Step, Verdict};
use wf_lang::{Action, Json, Name, Value, Workflow};

use crate::Recording;
use crate::recording::{RecordedStep, Retaker, is_preamble};

/// Unix milliseconds and the date. Like a session's, it never goes back.
pub(super) type Clock = (i64, Date);

/// What a session waits for, in terms that hold across versions.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Question {
    #[default]
    Open,
    Slot(Name),
    Listen,
    Choice(Vec<Json>),
    /// A role's or the user's, to calls of a tool.
    Consent(Option<Name>, Name, Vec<Json>),
    Signal(Option<Name>),
    Person,
    Resolution(Name, Json),
}

impl Question {
    pub(super) fn of(workflow: &Workflow, session: &Session, standing: &Standing) -> Self {
        let expects = &standing.expects;
        let request = standing.requests.iter().find(|it| Some(&it.id) == expects.request.as_ref());
        match (expects.kind, request) {
            (Kind::Approval, Some(Request { tool, args, role, .. })) => {
                Self::Consent(role.clone(), tool.clone(), args.as_array().cloned().unwrap_or(vec![args.clone()]))
            }
            (Kind::Operator, Some(request)) => Self::Resolution(request.tool.clone(), request.args.clone()),
            (Kind::Confirm, _) => {
                let args = session.confirming().unwrap_or_default().iter().map(Value::to_json).collect();
                Self::Consent(None, confirmed_tool(workflow, standing).unwrap_or_default(), args)
            }
            (Kind::Slot, _) => Self::Slot(expects.slot.clone().unwrap_or_default()),
            (Kind::Choice, _) => Self::Choice(expects.options.iter().map(|it| it.value.clone()).collect()),
            (Kind::Signal, _) => Self::Signal(expects.signal.clone()),
            (Kind::Person, _) => Self::Person,
            _ if standing.flow.is_some() => Self::Listen,
            _ => Self::Open,
        }
    }

    /// The writes that a yes would allow.
    pub(super) fn calls(&self) -> Vec<(Name, Json)> {
        let Self::Consent(_, tool, calls) = self else { return vec![] };
        calls.iter().map(|args| (tool.clone(), args.clone())).collect()
    }
}

fn confirmed_tool(workflow: &Workflow, standing: &Standing) -> Option<Name> {
    let flow = workflow.flows.get(standing.flow.as_ref()?)?;
    let state = flow.states.iter().find(|it| Some(&it.name) == standing.state.as_ref())?;
    let Action::Confirm(confirm) = &state.action else { return None };
    if let Action::Call(call) = &flow.state(confirm.call)?.action { Some(call.tool.clone()) } else { None }
}

impl fmt::Display for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let listed = |values: &[Json]| values.iter().map(Json::to_string).collect::<Vec<_>>().join(", ");
        match self {
            Self::Open => f.write_str("a request"),
            Self::Slot(slot) => write!(f, "an answer for `{slot}`"),
            Self::Listen => f.write_str("the user's next wish"),
            Self::Choice(options) => write!(f, "a choice among {}", listed(options)),
            Self::Consent(None, tool, calls) => write!(f, "the user's consent to {tool} {}", listed(calls)),
            Self::Consent(Some(role), tool, calls) => write!(f, "the approval of {role} for {tool} {}", listed(calls)),
            Self::Signal(Some(name)) => write!(f, "the signal `{name}`"),
            Self::Signal(None) => f.write_str("a time"),
            Self::Person => f.write_str("a person"),
            Self::Resolution(tool, args) => write!(f, "an operator to settle {tool} {args}"),
        }
    }
}

/// What a reader was asked.
#[derive(Debug, PartialEq)]
pub(super) enum Asked {
    Message,
    Description(Vec<Name>),
    Extraction(Vec<String>, Vec<Name>),
    Composition(String, Value),
}

impl Asked {
    pub(super) fn of(workflow: &Workflow, session: &Session) -> Self {
        use wf_engine::Question::{Composition, Description, Extraction};
        let Some(menu) = Menu::of(workflow, session) else { return Self::Message };
        match menu.question {
            Description => {
                Self::Description(menu.slots.iter().filter(|it| it.asked.is_some()).map(|it| it.name.clone()).collect())
            }
            Extraction(state) => Self::Extraction(menu.messages.to_vec(), state.slots.clone()),
            Composition { state, facts, .. } => Self::Composition(state.instructions.clone(), facts.clone()),
            _ => Self::Message,
        }
    }
}

/// A turn's effects, and what it then waits for, unless it is unfinished.
#[derive(Default)]
pub(super) struct Course {
    pub(super) effects: Vec<Effect>,
    pub(super) then: Option<Question>,
}

pub(super) struct Answer<'a> {
    pub(super) turn: u64,
    pub(super) question: Question,
    pub(super) clock: Clock,
    pub(super) input: &'a Event,
    /// With the clock as it was then.
    pub(super) reading: Option<(&'a Reading, Clock)>,
    /// The deadline that the session had, which an input that was queued may have got ahead of.
    pub(super) deadline: Option<i64>,
    /// Those that were pending.
    pub(super) requests: &'a [Request],
}

pub(super) struct Attempt<'a> {
    pub(super) turn: u64,
    pub(super) call: Call,
    pub(super) outcome: &'a Outcome,
    /// It is a result that had the type which was declared then.
    pub(super) succeeded: bool,
    pub(super) clock: Clock,
    /// A read tells nothing of the world after another write.
    pub(super) writes_before: usize,
}

#[derive(Default)]
pub(super) struct Past<'a> {
    pub(super) answers: Vec<Answer<'a>>,
    /// Those that are not of a message.
    pub(super) readings: Vec<(Asked, &'a Reading)>,
    pub(super) attempts: Vec<Attempt<'a>>,
    pub(super) courses: Vec<Course>,
}

impl<'a> Past<'a> {
    pub(super) fn of(recording: &'a Recording) -> Self {
        let (mut past, mut retaker, mut writes) = (Self::default(), Retaker::default(), 0);
        let (mut question, mut requests): (Question, &[Request]) = Default::default();
        let mut clock = Clock::default();
        for turn in recording.turns() {
            let (mut course, mut reading, mut began, deadline) =
                (Course::default(), None, None, retaker.session.deadline());
            let mut pending = requests;
            for recorded @ RecordedStep { workflow, step: Step(event, effects), .. } in turn.recorded_steps() {
                match (event, retaker.session.in_flight()) {
                    (Event::Clock(now, today), _) => clock = (clock.0.max(*now), clock.1.max(*today)),
                    _ if is_preamble(event) => {}
                    _ if began.is_none() => began = Some((clock, event)),
                    (Event::Reading(found), _) => match Asked::of(workflow, &retaker.session) {
                        Asked::Message => reading = Some((found, clock)),
                        asked => past.readings.push((asked, found)),
                    },
                    (Event::Outcome(outcome), Some(call)) => {
                        past.attempts.push(Attempt {
                            turn: turn.number,
                            call: call.clone(),
                            outcome,
                            succeeded: matches!(effects.first(), Some(Effect::Settled(it)) if it.outcome == Verdict::Ok),
                            clock,
                            writes_before: writes,
                        });
                        writes += usize::from(call.key.is_some() && call.retries == 0);
                    }
                    _ => {}
                }
                // It is known to replay.
                retaker.take(recorded);
                course.effects.extend(effects.iter().cloned());
                if let Some(Effect::Reply(standing)) = effects.last() {
                    (course.then, pending) =
                        (Some(Question::of(workflow, &retaker.session, standing)), &standing.requests);
                }
            }
            let asked = std::mem::replace(&mut question, course.then.clone().unwrap_or_default());
            past.answers.extend(began.map(|(clock, input)| Answer {
                turn: turn.number,
                question: asked,
                clock,
                input,
                reading,
                deadline,
                requests,
            }));
            past.courses.push(course);
            requests = pending;
        }
        past
    }
}
