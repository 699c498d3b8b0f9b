//! Steps, turn by turn, and trying a turn again with less than it was given.

use wf_engine::{Effect, Event, Session, Step, step};
use wf_lang::Workflow;

use crate::script::clock::Clock;

pub(super) struct Turn<'a> {
    pub(super) input: &'a Event,
    /// The input's step, then those of its readings and outcomes, each with the session's clock at that moment.
    pub(super) steps: Vec<(Clock, &'a Step)>,
    pub(super) began: Clock,
}

pub(super) fn turns(steps: &[Step]) -> Vec<Turn<'_>> {
    let (mut turns, mut clock) = (Vec::<Turn<'_>>::new(), Clock::default());
    for step in steps {
        match &step.0 {
            // A test has no budgets, and takes the reading as it came out.
            Event::Open { .. } | Event::Reserve { .. } | Event::Attempt(_) | Event::Throttled { .. } => {}
            // Nor has it other sessions, or an original.
            Event::Slowed { .. } | Event::Copied { .. } => {}
            // The engine keeps the latest date that it was given, even between turns.
            Event::Clock(now, today) => clock.set(Clock { now: *now, today: clock.today.max(*today) }),
            Event::Reading(_) | Event::Outcome(_) => {
                turns.last_mut().into_iter().for_each(|it| it.steps.push((clock, step)))
            }
            input => turns.push(Turn { input, steps: vec![(clock, step)], began: clock }),
        }
    }
    turns
}

/// The clock at a turn's start, and whether it moves within the turn as it did.
#[derive(Clone, Copy)]
pub(super) struct Timing {
    pub(super) start: Clock,
    pub(super) moves: bool,
}

impl<'a> Turn<'a> {
    pub(super) fn effects(&self) -> impl Iterator<Item = &'a Effect> {
        self.steps.iter().flat_map(|(_, step)| &step.1)
    }

    pub(super) fn is_unfinished(&self) -> bool {
        matches!(self.effects().last(), Some(Effect::Understand | Effect::Call(_)))
    }

    /// The session after the turn, if it has the recorded effects with this input and timing.
    pub(super) fn rehearse(
        &self,
        workflow: &Workflow,
        session: &Session,
        input: &Event,
        timing: Timing,
    ) -> Option<Session> {
        let mut session = session.clone();
        for (index, (recorded, Step(event, effects))) in self.steps.iter().enumerate() {
            let clock = if timing.moves && index > 0 { *recorded } else { timing.start };
            step(workflow, &mut session, &clock.event()).ok()?;
            let again = step(workflow, &mut session, if index == 0 { input } else { event }).ok()?;
            // A date can be kept without a sign, and matter later.
            if again != *effects || clock.today != recorded.today {
                return None;
            }
        }
        Some(session)
    }
}
