//! Random sessions: a user who mostly goes along, a hostile model, unreliable tools and a clock that jumps.

use jiff::{Timestamp, tz::TimeZone};
use serde_json::json;
use wf_engine::{
    After, Call, Command, Doubt, Effect, Event, Fills, Kind, Operation, Outcome, Reading, Repair, Session, Standing,
    Step, Typed, step,
};
use wf_lang::{Json, Name, Type, Workflow};

const NOT_THE_SCRIPTS_NONCE: &str = "f00dfeed";
const AWKWARD: [&str; 24] = [
    "",
    " ",
    "  indented ",
    "# hash",
    "two\nlines",
    "cr\r",
    "\u{1b}[31m\0\u{85}",
    "\"quoted\"",
    "\"half",
    "“curly”",
    "don’t",
    "a, b = c; d",
    "none",
    "12345",
    "true",
    "today",
    "{",
    "[1",
    "end,",
    "end:",
    "\u{a0}x\u{202e}\u{2028}",
    "back\\",
    "another",
    "wf: x",
];

struct Chaos<'a> {
    workflow: &'a Workflow,
    state: u64,
    session: Session,
    standing: Standing,
    now: i64,
    steps: Vec<Step>,
}

pub(crate) fn session(workflow: &Workflow, seed: u64, turns: usize) -> Vec<Step> {
    let (session, standing) = Default::default();
    let mut chaos = Chaos { workflow, state: seed, session, standing, now: 1_780_000_000_000, steps: vec![] };
    chaos.apply(Event::Open { nonce: NOT_THE_SCRIPTS_NONCE.into() });
    for _ in 0..turns {
        chaos.turn();
    }
    if chaos.one_in(4) {
        let kept = 1 + chaos.below(chaos.steps.len());
        chaos.steps.truncate(kept);
    }
    chaos.steps
}

/// The effects, as they are under the nonce of a test, and without the part of each key that is made from it.
pub(crate) fn effects(steps: &[Step]) -> Vec<String> {
    let renamed = |it: String| {
        it.replace(NOT_THE_SCRIPTS_NONCE, wf_test::script::NONCE).replace("f00dfe", wf_test::script::NONCE)
    };
    let digest = regex::Regex::new(r#""key":"[0-9a-f]{32}"#).unwrap();
    let shown = |effect| digest.replace_all(&renamed(json!(effect).to_string()), r#""key":""#).into_owned();
    steps.iter().flat_map(|it| &it.1).map(shown).collect()
}

impl Chaos<'_> {
    fn below(&mut self, limit: usize) -> usize {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.state >> 33) as usize % limit
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    fn pick<T>(&mut self, among: impl IntoIterator<Item = T>) -> T {
        let mut among: Vec<T> = among.into_iter().collect();
        among.swap_remove(self.below(among.len()))
    }

    fn text(&mut self) -> String {
        if self.one_in(2) { self.pick(AWKWARD) } else { self.pick(["lamp", "a red one"]) }.into()
    }

    fn junk(&mut self) -> Json {
        let text = self.text();
        self.pick([
            json!(null),
            json!(12345),
            json!(1.5),
            json!(true),
            json!([text]),
            json!({&text: text}),
            json!({}),
            json!(text),
        ])
    }

    fn value(&mut self, ty: &Type) -> Json {
        match ty {
            Type::Optional(_) if self.one_in(10) => Json::Null,
            Type::Optional(inner) => self.value(inner),
            Type::Bool => json!(self.one_in(2)),
            Type::Money(..) => self.pick([json!("49.90"), json!(12.5), json!("649.00"), json!("1299")]),
            Type::Pattern(pattern) if pattern.matches("12345") => json!("12345"),
            Type::Pattern(_) => json!(if self.one_in(3) { "W1000002" } else { "W1000001" }),
            Type::Email => json!(if self.one_in(30) { "Ben@Example.com" } else { "ana@example.com" }),
            Type::Date(_) => json!(self.today().to_string()),
            Type::Enum(values) => json!(self.pick(&values.variants).name),
            Type::List(element) => (0..1 + self.below(2)).map(|_| self.value(element)).collect(),
            Type::Record(record) => record.fields.iter().map(|(name, it)| (&**name, self.value(&it.ty))).collect(),
            _ => json!(self.text()),
        }
    }

    fn today(&self) -> jiff::civil::Date {
        TimeZone::UTC.to_datetime(Timestamp::from_millisecond(self.now).unwrap()).date()
    }

    fn tick(&mut self) {
        self.now += match self.below(30) {
            0 => 86_400_000 * self.pick([1, 3, 40]),
            1 => -5_000,
            2 => 7_200_000,
            _ => self.below(9_000) as i64,
        };
        let today = if self.one_in(60) { self.today().tomorrow().unwrap() } else { self.today() };
        self.apply(Event::Clock(self.now, today));
    }

    fn apply(&mut self, event: Event) -> Option<Effect> {
        let effects = step(self.workflow, &mut self.session, &event).ok()?;
        self.steps.push(Step(event, effects.clone()));
        if let Some(Effect::Reply(standing)) = effects.last() {
            self.standing = standing.clone();
        }
        effects.last().cloned()
    }

    fn turn(&mut self) {
        (0..self.pick([0, 1, 1, 1, 1, 1, 2])).for_each(|_| self.tick());
        let mut event = self.input();
        loop {
            event = match self.apply(event) {
                Some(Effect::Understand) => {
                    let (commands, agreement) = self.wishes();
                    Event::Reading(Reading { reader: "chaos".into(), commands, agreement, spent: None })
                }
                Some(Effect::Call(call)) => Event::Outcome(self.outcome(&call)),
                _ => return,
            };
            if self.one_in(3) {
                self.tick();
            }
        }
    }

    /// What a backend, an operator or the clock does to a workflow that has signals.
    fn outside_input(&mut self) -> Event {
        let (workflow, text) = (self.workflow, self.text());
        if let Some(due) = self.session.deadline().filter(|_| self.one_in(3)) {
            self.now = self.now.max(due + self.pick([0, 7]));
            self.apply(Event::Clock(self.now, self.today()));
            return Event::Deadline;
        }
        let kind = self.standing.expects.kind;
        let operation = match kind {
            Kind::Person if self.one_in(2) => Operation::Reply(text),
            Kind::Person => Operation::HandBack { reset_counters: self.one_in(2) },
            _ if self.one_in(6) => self.pick([Operation::Cancel, Operation::Restart]),
            _ => {
                let (name, signal) = self.pick(&workflow.signals);
                let payload = signal.payload.as_ref().map_or(Json::Null, |it| self.value(&it.ty));
                return Event::Signal { name: name.clone(), payload };
            }
        };
        Event::Operation { operation, by: "dee".into(), note: None }
    }

    fn input(&mut self) -> Event {
        if !self.workflow.signals.is_empty() && self.one_in(3) {
            return self.outside_input();
        }
        if !self.standing.requests.is_empty() && !self.one_in(2) {
            let (request, by, note) = (self.pick(self.standing.requests.clone()), "dee".to_owned(), Some(self.text()));
            if let Some(due) = request.deadline.filter(|_| self.one_in(3)) {
                self.now = due + self.pick([0, 7, 90_000_000]);
                self.apply(Event::Clock(self.now, self.today()));
                return if self.one_in(4) { Event::Typed(Typed::default()) } else { Event::Deadline };
            }
            let (result, yes) = (self.result(&request.tool, &request.args), !self.one_in(3));
            return match request.kind {
                Kind::Approval => Event::Approval { request: request.id, approve: yes, by, note },
                _ => Event::Resolution { request: request.id, happened: yes, result, by, note },
            };
        }
        let turn = self.session.turn().saturating_sub(self.pick([0, 0, 0, 1]));
        let after = self.pick([None, None, Some(After::Stated(turn)), Some(After::Stamped(turn))]);
        let mut facts = if self.one_in(20) { Fills::from([("user".into(), json!(self.text()))]) } else { Fills::new() };
        let language = (turn % 11 == 7).then(|| ["es-MX", "de", "en"][turn as usize % 3].parse().unwrap());
        match self.below(30) {
            0 => Event::Adopt,
            1 => self.pick([Event::Deadline, Event::Typed(Typed::default())]),
            2..12 => Event::Message {
                text: format!("{}{}", self.text(), self.pick(["", " lamp a red one"])),
                after,
                facts,
                language,
            },
            _ => {
                let (commands, confirm) = self.wishes();
                if matches!(commands.first(), Some(Command::Start { flow, .. }) if &**flow == "gift") {
                    facts.extend([("to".into(), json!(self.text())), ("amount".into(), json!("20.00"))]);
                }
                Event::Typed(Typed { commands, confirm, after, facts, backend: !self.one_in(3), language })
            }
        }
    }

    fn wishes(&mut self) -> (Vec<Command>, Option<bool>) {
        let expects = self.standing.expects.clone();
        let mut commands = match (expects.kind, expects.slot) {
            (Kind::Confirm, _) if !self.one_in(6) => return (vec![], Some(!self.one_in(8))),
            (Kind::Person, _) => vec![Command::Repair(Repair::Cancel)],
            _ if !expects.labels.is_empty() && self.one_in(2) => vec![Command::Label(self.pick(expects.labels))],
            (_, Some(slot)) => {
                let declared = &self.workflow.flows[self.standing.flow.as_ref().unwrap()].slots[&slot];
                let value = match expects.options.is_empty() {
                    true => self.value(&declared.ty),
                    false if matches!(declared.ty, Type::List(_)) => {
                        expects.options.into_iter().map(|it| it.value).collect()
                    }
                    false => self.pick(expects.options).value,
                };
                vec![Command::Fill { slot, value }]
            }
            _ => vec![self.start()],
        };
        while self.one_in(5) {
            commands.push(self.hostile());
        }
        (commands, self.one_in(15).then_some(true))
    }

    fn start(&mut self) -> Command {
        let workflow = self.workflow;
        let flow =
            self.pick(workflow.flows.values().chain(workflow.flows.get("refund")).chain(workflow.flows.get("refund")));
        let slots = workflow.slots_of(flow).into_iter().filter(|it| !it.1.chosen).map(|(name, it)| (name, &it.ty));
        let params = flow.params.iter().filter(|it| !it.1.fact).map(|(name, it)| (name, &it.ty));
        let fill = slots
            .chain(params)
            .filter_map(|(name, ty)| if self.one_in(4) { None } else { Some((name.clone(), self.value(ty))) });
        Command::start(flow.name.clone(), fill.collect(), self.one_in(4))
    }

    fn hostile(&mut self) -> Command {
        let (workflow, odd, junk) = (self.workflow, Name::from(self.text()), self.junk());
        let slot = self.pick(workflow.flows.values().flat_map(|it| it.slots.keys()).chain([&odd; 4])).clone();
        let flow = self.pick(workflow.flows.keys().chain([&odd])).clone();
        let fill = if self.one_in(2) { Fills::from([(slot.clone(), junk.clone())]) } else { Fills::new() };
        match self.below(10) {
            0 => self.start(),
            1 => Command::start(flow, fill, false),
            2 => Command::Clarify { flows: vec![flow; self.below(3)], fill },
            3 => Command::Doubt { slot, why: self.pick([Doubt::NoSuchOption, Doubt::Between(vec![junk])]) },
            4 => self.pick([Command::Why(slot), Command::Label(odd)]),
            5 => Command::Topic(self.pick(workflow.topics.keys().chain([&odd])).clone()),
            6 => {
                Command::Repair(self.pick([Repair::Wait, Repair::Skip, Repair::CancelAll, Repair::Person, Repair::Why]))
            }
            _ => Command::Fill { slot, value: junk },
        }
    }

    fn result(&mut self, tool: &str, args: &Json) -> Json {
        let workflow = self.workflow;
        let mut result = workflow.tools[tool].returns.as_ref().map_or(Json::Null, |it| self.value(&it.ty));
        if tool == "find_order" && result.is_object() {
            result["id"] = args["order_id"].clone();
            result["status"] = json!(self.pick(["delivered", "delivered", "delivered", "pending"]));
        }
        result
    }

    fn outcome(&mut self, call: &Call) -> Outcome {
        match self.below(if call.key.is_some() { 8 } else { 30 }) {
            0 => Outcome::Refused(self.text()),
            1 => Outcome::Failed(self.text()),
            2 if !self.workflow.signals.is_empty() && self.one_in(2) => Outcome::Unknown(self.text()),
            2 => Outcome::Lost(self.text()),
            3 => Outcome::Ok(self.junk()),
            _ => Outcome::Ok(self.result(&call.tool, &call.args)),
        }
    }
}
