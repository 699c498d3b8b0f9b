//! A session that is driven as the worker drives it, with the engine's promises checked at every step.

use wf_engine::{Effect, Event, Menu, Outcome, Record, Session, Standing, Step, step};
use wf_lang::Workflow;

use crate::{Choices, assert_survives_json, read_lexically, shop};

/// Keeps one input from taking the time of thousands.
const MAX_EVENTS: usize = 300;

pub struct Conversation {
    pub workflow: &'static Workflow,
    pub session: Session,
    /// A record for each finished turn, each with a checkpoint.
    pub records: Vec<Record>,
    unfinished: Vec<Step>,
    events: usize,
    pub(crate) standing: Standing,
    pub(crate) now: i64,
}

impl Conversation {
    pub fn resume(workflow: &'static Workflow, session: Session, standing: Standing) -> Self {
        Self { workflow, session, standing, records: vec![], unfinished: vec![], events: 0, now: 0 }
    }

    pub fn open(workflow: &'static Workflow) -> Self {
        let mut conversation = Self::resume(workflow, Session::default(), Standing::default());
        conversation.take(Event::Open { nonce: "nonce".into() });
        conversation.take(Event::Clock(1_773_100_800_000, shop::TODAY.parse().expect("a date")));
        conversation
    }

    /// False if the event was rejected, or the conversation is too long.
    pub fn take(&mut self, event: Event) -> bool {
        if self.events == MAX_EVENTS {
            return false;
        }
        self.events += 1;
        let before = self.session.clone();
        let Ok(effects) = step(self.workflow, &mut self.session, &event) else {
            assert_eq!(self.session, before, "a rejected event changed the session: {event:?}");
            return false;
        };
        let is_outside_turns = matches!(event, Event::Open { .. } | Event::Adopt | Event::Clock(..));
        let hands_over = matches!(effects.last(), Some(Effect::Understand | Effect::Call(_) | Effect::Reply(_)));
        assert!(is_outside_turns || hands_over, "the driver cannot go on from {effects:?}");
        if let Event::Clock(now, _) = event {
            self.now = now;
        }
        let reply = if let Some(Effect::Reply(standing)) = effects.last() { Some(standing.clone()) } else { None };
        self.unfinished.push(Step(event, effects));
        if let Some(standing) = reply {
            self.standing = standing;
            self.end_record();
        }
        true
    }

    fn end_record(&mut self) {
        assert_survives_json(&self.session);
        let (steps, checkpoint) = (std::mem::take(&mut self.unfinished), Some(Box::new(self.session.clone())));
        self.records.push(Record { steps, checkpoint, ..Record::new(self.workflow) });
    }

    /// Answers with the lexical reader and the sample shop until the session replies.
    pub fn finish_turn(&mut self) {
        loop {
            let event = match (self.session.in_flight(), Menu::of(self.workflow, &self.session)) {
                (Some(call), _) => Event::Outcome(Outcome::Ok(shop::answer(self.workflow, call))),
                (_, Some(menu)) if self.events < MAX_EVENTS => Event::Reading(read_lexically(&menu)),
                _ => return,
            };
            if !self.take(event) {
                return;
            }
        }
    }

    pub fn play_moves(&mut self, bytes: &[u8]) {
        let mut choices = Choices(bytes);
        while !choices.0.is_empty() && self.events < MAX_EVENTS {
            self.take(self.next_move(&mut choices));
        }
    }
}
