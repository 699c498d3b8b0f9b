//! Events made from bytes. Most fit what the session waits for, so that even random bytes get to the writes.

use wf_engine::{After, Command, Doubt, Event, Fills, Kind, Menu, Outcome, Reading, Repair, Typed};
use wf_lang::{Action, Flow, Json, Name};

use crate::Choices;
use crate::conversation::Conversation;
use crate::shop;

const DAY_MILLIS: i64 = 86_400_000;

impl Conversation {
    pub(crate) fn next_move(&self, choices: &mut Choices<'_>) -> Event {
        if let Some(call) = self.session.in_flight() {
            return match choices.below(12) {
                0 => Event::Outcome(Outcome::Lost("lost".into())),
                1 => Event::Outcome(Outcome::Failed("failed".into())),
                2 => Event::Outcome(Outcome::Refused("refused".into())),
                3 => Event::Outcome(Outcome::Ok(shop::result(self.workflow, &call.tool, choices))),
                4 => self.later(choices),
                _ => Event::Outcome(Outcome::Ok(shop::answer(self.workflow, call))),
            };
        }
        if Menu::of(self.workflow, &self.session).is_some() {
            let (commands, agreement) = self.wishes(choices);
            return Event::Reading(Reading { reader: "fuzz".into(), commands, agreement, spent: None });
        }
        match choices.below(16) {
            0 => self.later(choices),
            1 => choices.pick([Event::Deadline, Event::Adopt]).unwrap_or(Event::Deadline),
            2..=5 if !self.standing.requests.is_empty() => self.decision(choices),
            2..=8 => Event::Message {
                text: "…".into(),
                after: self.after(choices),
                facts: self.facts(choices),
                language: None,
            },
            _ => {
                let (commands, confirm) = self.wishes(choices);
                let (after, facts) = (self.after(choices), self.facts(choices));
                Event::Typed(Typed { commands, confirm, after, facts, backend: !choices.one_in(4), language: None })
            }
        }
    }

    fn later(&self, choices: &mut Choices<'_>) -> Event {
        let days = choices.of(&[0, 2, 4, 400]);
        let today = choices.of(&[shop::TODAY, "2026-05-01", "2027-01-01"]);
        Event::Clock(self.now.saturating_add(days * DAY_MILLIS), today.parse().expect("a date"))
    }

    fn after(&self, choices: &mut Choices<'_>) -> Option<After> {
        let (latest, earlier) = (self.session.turn(), self.session.turn().saturating_sub(1));
        let stale = [After::Stated(latest), After::Stamped(latest), After::Stated(earlier), After::Stamped(earlier)];
        choices.one_in(8).then(|| choices.of(&stale))
    }

    fn facts(&self, choices: &mut Choices<'_>) -> Fills {
        if !choices.one_in(16) {
            return Fills::new();
        }
        match choices.pick(self.workflow.flows.values()).filter(|flow| !flow.params.is_empty()) {
            Some(flow) => flow.params.iter().map(|(name, it)| (name.clone(), shop::sample(&it.ty, choices))).collect(),
            None => {
                let value = choices.pick(&self.workflow.session).into_iter();
                value.map(|(name, it)| (name.clone(), shop::sample(&it.declared.ty, choices))).collect()
            }
        }
    }

    fn decision(&self, choices: &mut Choices<'_>) -> Event {
        let pending = choices.pick(&self.standing.requests).expect("a request");
        let (request, is_yes, by) = (pending.id.clone(), !choices.one_in(3), "operator".into());
        if pending.kind == Kind::Approval {
            return Event::Approval { request, approve: is_yes, by, note: None };
        }
        let result = shop::result(self.workflow, &pending.tool, choices);
        Event::Resolution { request, happened: is_yes, result, by, note: None }
    }

    /// Commands, and a yes or a no.
    fn wishes(&self, choices: &mut Choices<'_>) -> (Vec<Command>, Option<bool>) {
        match (choices.below(8), self.standing.expects.kind) {
            (0..=4, Kind::Confirm) | (5, _) => (vec![], Some(!choices.one_in(4))),
            (0..=4, _) => (self.answer(choices).into_iter().collect(), None),
            _ => ((0..choices.of(&[1, 1, 2, 3, 0])).filter_map(|_| self.command(choices)).collect(), None),
        }
    }

    /// What the session has asked for.
    fn answer(&self, choices: &mut Choices<'_>) -> Option<Command> {
        let expects = &self.standing.expects;
        let Some(slot) = expects.slot.clone().filter(|_| expects.labels.is_empty() || !choices.one_in(2)) else {
            return choices.pick(&expects.labels).cloned().map(Command::Label).or_else(|| self.start(choices));
        };
        let mut option = || choices.pick(&expects.options).map(|it| it.value.clone());
        let value = match (option(), option()) {
            (Some(first), Some(second)) if choices.one_in(4) => Json::Array(vec![first, second]),
            (Some(only), _) => only,
            _ => self.value(&slot, choices),
        };
        Some(Command::Fill { slot, value })
    }

    fn value(&self, slot: &str, choices: &mut Choices<'_>) -> Json {
        let flows = self.running().into_iter().chain(self.workflow.flows.values());
        match flows.filter_map(|flow| flow.slots.get(slot)).next() {
            Some(slot) if slot.chosen => choices.of(&["a1", "a2", "a3", "s1", "s3", "s4", "c1", "c3"]).into(),
            Some(slot) => shop::sample(&slot.ty, choices),
            None => Json::Null,
        }
    }

    fn running(&self) -> Option<&'static Flow> {
        self.workflow.flows.get(self.standing.flow.as_ref()?)
    }

    fn start(&self, choices: &mut Choices<'_>) -> Option<Command> {
        let flow = choices.pick(self.workflow.flows.values())?;
        Some(Command::start(flow.name.clone(), self.fills(flow, choices), choices.one_in(4)))
    }

    fn fills(&self, flow: &Flow, choices: &mut Choices<'_>) -> Fills {
        let mut slots = self.workflow.slots_of(flow);
        slots.retain(|_| choices.one_in(3));
        slots.into_iter().map(|(name, _)| (name.clone(), self.value(name, choices))).collect()
    }

    /// Anything that a user may want, whatever was asked.
    fn command(&self, choices: &mut Choices<'_>) -> Option<Command> {
        use Repair::*;
        let any_flow = choices.pick(self.workflow.flows.values())?;
        let flow = self.running().filter(|_| !choices.one_in(4)).unwrap_or(any_flow);
        let slot: Name = choices.pick(self.workflow.slots_of(flow)).map_or("".into(), |(name, _)| name.clone());
        Some(match choices.below(16) {
            0..=4 => Command::Fill { value: self.value(&slot, choices), slot },
            5 => Command::Fill { slot, value: Json::Null },
            6 | 7 => self.start(choices)?,
            8 => {
                let flows = [flow.name.clone(), any_flow.name.clone()];
                Command::Clarify { flows: flows[..choices.of(&[2, 1])].to_vec(), fill: self.fills(flow, choices) }
            }
            9 => {
                let options = self.standing.expects.options.iter().take(2).map(|it| it.value.clone()).collect();
                let doubts =
                    [Doubt::Ambiguous, Doubt::Invalid, Doubt::Currency, Doubt::NoSuchOption, Doubt::Between(options)];
                Command::Doubt { slot, why: choices.pick(doubts)? }
            }
            10 => Command::Why(slot),
            11 => Command::Topic(choices.pick(self.workflow.topics.keys())?.clone()),
            12 => {
                let labels = flow.states.iter().flat_map(|state| match &state.action {
                    Action::Listen(listen) => listen.labels.as_slice(),
                    _ => &[],
                });
                Command::Label(choices.pick(labels)?.name.clone())
            }
            _ => Command::Repair(choices.of(&[
                Greeting, Thanks, Goodbye, Help, Why, Repeat, Wait, Skip, Cancel, CancelAll, Person, Status, Question,
            ])),
        })
    }
}
