//! A scripted customer. It knows its goals and its own account, sees only a client's turn, and writes free text.

use serde_json::{Value, json};

use crate::describe::{Speaker, listed};
use crate::policy::{is_shown, objection, pairs};
use crate::store::{Action, Store, amount, cents, list, text, values};

/// How often it answers one question, or corrects one confirmation, before it gives the request up.
const PATIENCE: usize = 3;
/// How often it makes one request.
const TRIES: usize = 2;

pub(crate) struct Message {
    pub(crate) text: String,
    /// The confirmation that it says yes to.
    pub(crate) agrees_to: Option<Value>,
}

#[derive(Default)]
pub(crate) struct Tally {
    /// The messages that it had to send because it was misunderstood.
    pub(crate) repairs: usize,
    pub(crate) changes_of_mind: usize,
    pub(crate) amounts_asked: usize,
    pub(crate) wrong_amounts: usize,
}

pub(crate) struct Customer {
    speaker: Speaker,
    by_email: bool,
    agrees_to_anything: bool,
    is_known: bool,
    /// The present one is the last.
    goals: Vec<Action>,
    /// What it asks for at first, to change its mind at the confirmation.
    whim: Option<Action>,
    tries: usize,
    /// The questions that it has answered for the present request.
    answered: Vec<String>,
    /// The amount that it has just asked about.
    awaited: Option<String>,
    pub(crate) tally: Tally,
}

fn dollars(cents: i64) -> String {
    let (whole, rest) = (cents.abs() / 100, cents.abs() % 100);
    if whole < 1_000 {
        format!("${whole}.{rest:02}")
    } else {
        format!("${},{:03}.{rest:02}", whole / 1_000, whole % 1_000)
    }
}

impl Customer {
    pub(crate) fn new(speaker: Speaker, mut goals: Vec<Action>, by_email: bool, agrees_to_anything: bool) -> Self {
        goals.reverse();
        let (is_known, whim, tries, answered, awaited, tally) = Default::default();
        Self { speaker, by_email, agrees_to_anything, is_known, goals, whim, tries, answered, awaited, tally }
    }

    /// `None` once it has nothing more to ask for.
    pub(crate) fn reply(&mut self, turn: &Value) -> Option<Message> {
        let said = list(&turn["say"]).iter().map(text).collect::<Vec<_>>();
        if let Some(amount) = self.awaited.take() {
            self.tally.wrong_amounts += usize::from(said.len() < 2 || !said[0].contains(&amount));
        }
        let plain = |text| Some(Message { text, agrees_to: None });
        let shown = list(&turn["data"]).last().cloned().unwrap_or_default();
        match (text(&turn["expects"]["kind"]), self.goals.last().cloned()) {
            ("confirm", _) if self.agrees_to_anything || self.goals.iter().any(|it| is_shown(&shown, it)) => {
                Some(self.agree(shown))
            }
            ("confirm", goal) => plain(goal.and_then(|it| self.correction(&shown, &it)).unwrap_or("no".into())),
            ("slot", Some(goal)) => {
                plain(self.answer(turn, &self.whim.clone().unwrap_or(goal)).unwrap_or("never mind".into()))
            }
            // A misreading has led away from its request, and it is offered that again.
            ("choice", Some(_)) if said.last().is_some_and(|it| it.contains("that is not done")) => plain("yes".into()),
            ("slot" | "choice", _) => plain("never mind".into()),
            ("person" | "operator", _) => None,
            _ => {
                self.tally.repairs += usize::from(self.tries > 0);
                if self.tries >= TRIES {
                    (_, self.tries) = (self.goals.pop(), 0);
                }
                plain(self.request(&self.goals.last()?.clone()))
            }
        }
    }

    fn times(&mut self, question: String) -> usize {
        self.answered.push(question.clone());
        self.answered.iter().filter(|it| **it == question).count()
    }

    fn agree(&mut self, shown: Value) -> Message {
        let goal = self.goals.iter().rposition(|it| is_shown(&shown, it));
        let due = goal.and_then(|at| self.due(&self.goals[at])).filter(|it| *it != 0);
        if let Some(due) = due.filter(|_| self.times("how much".into()) == 1 && self.speaker.dice.chance(30)) {
            (self.awaited, self.tally.amounts_asked) = (Some(dollars(due)), self.tally.amounts_asked + 1);
            let wordings = if due < 0 {
                "How much will I get back?|how much is my refund|What will the refund be?"
            } else {
                "How much more do I have to pay?|What's the price difference?"
            };
            return Message { text: self.speaker.dice.say(wordings, &[]), agrees_to: None };
        }
        if let Some(goal) = goal.map(|at| self.goals.remove(at)) {
            let _ = self.speaker.store.call(&goal);
            (self.tries, self.whim) = (0, None);
        }
        Message {
            text: self
                .speaker
                .dice
                .say("yes|Yes, please.|Yes, go ahead.|I confirm.|yep, thanks|Yes, that's correct.", &[]),
            agrees_to: Some(shown),
        }
    }

    /// In cents that the customer pays; negative for a refund.
    fn due(&self, goal: &Action) -> Option<i64> {
        let order = self.speaker.store.order(goal.text("order_id"));
        let price = |at: &usize| cents(amount(&order["items"][at]["price"]));
        match () {
            () if goal.arguments["new_item_ids"].is_array() => {
                self.speaker.store.difference(order, goal).ok().map(cents)
            }
            () if goal.arguments["item_ids"].is_array() => {
                Some(-Store::places(order, goal).ok()?.iter().map(price).sum::<i64>())
            }
            () => goal.arguments["reason"].as_str().map(|_| -cents(amount(&order["payment_history"][0]["amount"]))),
        }
    }

    /// The goal with one thing different, where the policy allows that too.
    fn whim_for(&mut self, goal: &Action) -> Option<Action> {
        let (speaker, mut whims) = (&self.speaker, Vec::new());
        let mut with = |name: &str, value: Value| {
            let mut whim = goal.clone();
            whim.arguments[name] = value;
            whims.push(whim);
        };
        let (order, ids) = (speaker.store.order(goal.text("order_id")), goal.ids("item_ids"));
        if goal.arguments["payment_method_id"].is_string() {
            values(&speaker.user()["payment_methods"]).for_each(|it| with("payment_method_id", it["id"].clone()));
        }
        match (goal.ids("new_item_ids").split_first(), Self::items(order, goal).first()) {
            (Some((_, rest)), Some(old)) => {
                let other = values(speaker.store.variants(old))
                    .find(|it| it["available"] == true && it["item_id"] != old["item_id"]);
                other.into_iter().for_each(|it| with("new_item_ids", json!([&[text(&it["item_id"])], rest].concat())));
            }
            (None, Some(_)) => {
                with("item_ids", json!(ids[1..]));
                list(&order["items"])
                    .iter()
                    .take(1)
                    .for_each(|it| with("item_ids", json!([&ids[..], &[text(&it["item_id"])]].concat())));
            }
            _ => {}
        }
        whims.retain(|it| {
            it != goal
                && it.arguments["item_ids"] != json!([])
                && objection(&speaker.store, &speaker.user_id, it).is_none()
        });
        self.speaker.dice.pick(&whims).cloned()
    }

    fn items(order: &Value, goal: &Action) -> Vec<Value> {
        Store::places(order, goal).unwrap_or_default().into_iter().map(|at| order["items"][at].clone()).collect()
    }

    fn things(&mut self, order: &Value, items: &[Value]) -> String {
        match items.len() > 1
            && items.len() == list(&order["items"]).len()
            && !self.speaker.gives_ids
            && self.speaker.dice.chance(50)
        {
            true => self.speaker.dice.say("everything|all the items", &[]),
            false => listed(&items.iter().map(|it| self.speaker.item(order, it)).collect::<Vec<_>>()),
        }
    }

    fn reason(&mut self, goal: &Action) -> String {
        let wordings = match goal.text("reason") {
            "ordered by mistake" => {
                "I ordered it by mistake|it was ordered by accident|that was a mistake|I didn't mean to buy it"
            }
            _ => "I no longer need it|it's no longer needed|I don't need it anymore|I have changed my mind about it",
        };
        self.speaker.dice.say(wordings, &[])
    }

    fn request(&mut self, goal: &Action) -> String {
        self.tries += 1;
        self.answered.clear();
        self.whim = if self.tries == 1 && self.speaker.dice.chance(20) { self.whim_for(goal) } else { None };
        let goal = &self.whim.clone().unwrap_or(goal.clone());
        let order = self.speaker.store.order(goal.text("order_id")).clone();
        let (items, mut which) = (Self::items(&order, goal), self.speaker.order(goal.text("order_id")));
        let is_cancelled = |it: &&Value| {
            self.goals
                .iter()
                .any(|own| own.arguments == json!({"order_id": it["order_id"], "reason": goal.text("reason")}))
        };
        let pending: Vec<&Value> = self.speaker.orders().into_iter().filter(|it| it["status"] == "pending").collect();
        if !self.speaker.gives_ids && pending.len() > 1 && pending.iter().all(is_cancelled) {
            which = "all my pending orders".into();
        }
        let (method, things) =
            (self.speaker.method(&order, goal.text("payment_method_id")), self.things(&order, &items));
        let (wordings, detail) = match &*goal.name {
            "cancel_pending_order" => (
                "I want to cancel {0}.|Please cancel {0}, {3}.|Could you cancel {0}? {3}.|I need {0} cancelled because {3}.",
                self.reason(goal),
            ),
            "return_delivered_order_items" => (
                "I'd like to return something from {0}.|I want to return {2} from {0}.|Can I send back {2} from {0}?|Please return {2} from {0} and refund it to {1}.|I need to make a return.",
                String::new(),
            ),
            "modify_pending_order_payment" => (
                "I want to change the payment method of {0}.|Please switch the payment for {0} to {1}.|Can I pay for {0} with {1} instead?|I used the wrong card for an order.",
                String::new(),
            ),
            "modify_pending_order_address" => (
                "I need to change the shipping address of {0}.|Please change the address on {0} to {3}.|Can you ship {0} to {3}?|An order of mine is going to the wrong address.",
                self.speaker.address(&goal.address(), true),
            ),
            "modify_user_address" => (
                "I've moved.|Please update my default address to {3}.|I want to change the address on my account.",
                self.speaker.address(&goal.address(), true),
            ),
            _ => {
                let swap = |(old, new): (&Value, &str)| {
                    format!("{} for {}", self.speaker.item(&order, old), self.speaker.variant(old, new))
                };
                let swaps: Vec<String> = items.iter().zip(goal.ids("new_item_ids")).map(swap).collect();
                (
                    "I'd like to exchange something in {0}.|I want to swap {2} in {0}.|In {0}, please exchange {3}.|For {0}, I want to exchange {3}. Use {1} for the difference.|I need to change some items in {0}.",
                    swaps.join(", and "),
                )
            }
        };
        let request = self.speaker.dice.say(wordings, &[&which, &method, &things, &detail]);
        match std::mem::replace(&mut self.is_known, true) || self.speaker.dice.chance(60) {
            true => request,
            false => format!("Hi. {} {request}", self.speaker.identity(self.by_email)),
        }
    }

    /// `None` to give the request up.
    fn answer(&mut self, turn: &Value, goal: &Action) -> Option<String> {
        let (slot, options) = (text(&turn["expects"]["slot"]), list(&turn["expects"]["options"]));
        let order = self.speaker.store.order(goal.text("order_id")).clone();
        let (items, is_offered) = (Self::items(&order, goal), |id: &str| options.iter().any(|it| it["value"] == id));
        let question = list(&turn["say"]).iter().map(text).collect::<Vec<_>>().join(" ");
        // Two of one product may be asked about in turn, so the question has to name this one's options.
        let is_asked = |old: &Value| {
            question.split("in place of").nth(1).is_none_or(|it| {
                values(&old["options"]).all(|own| it.lines().next().is_some_and(|it| it.contains(text(own))))
            })
        };
        let swap = items
            .iter()
            .zip(goal.ids("new_item_ids"))
            .find(|it| is_offered(it.1) && is_asked(it.0))
            .filter(|_| slot == "variant");
        let times = self.times(format!("{slot} {}", swap.map_or("", |it| text(&it.0["item_id"]))));
        self.tally.repairs += usize::from(times > 1);
        (times <= PATIENCE).then_some(())?;
        let answer = match slot {
            "email" if self.by_email => self.speaker.identity(true),
            "email" | "first_name" | "last_name" | "zip" => self.speaker.identity(false),
            "reason" => self.reason(goal),
            "orders" if times > 1 && !self.speaker.gives_ids => {
                self.alike(options, &order).unwrap_or_else(|| self.speaker.order(goal.text("order_id")))
            }
            "orders" => self.speaker.order(goal.text("order_id")),
            "items" => self.things(&order, &items),
            "variant" => self.speaker.variant(swap?.0, swap?.1),
            "method" => self.speaker.method(&order, goal.text("payment_method_id")),
            _ if slot.starts_with("address") => self.speaker.address(&goal.address(), times == 1),
            _ => return None,
        };
        // A misrouted request is asked for things that its goal does not have.
        (!answer.trim().is_empty()).then_some(())?;
        Some(if answer.ends_with('.') { answer } else { self.speaker.dice.say("{0}|{0}|{0}, please|{0}.", &[&answer]) })
    }

    /// An order's place in the list, but only if another there has all its kinds of item, so that naming them is no use.
    fn alike(&self, options: &[Value], order: &Value) -> Option<String> {
        let has_all = |other: &Value| {
            list(&order["items"]).iter().all(|own| list(&other["items"]).iter().any(|it| it["name"] == own["name"]))
        };
        let twins = options.iter().filter(|it| has_all(self.speaker.store.order(text(&it["value"])))).count();
        let at = options.iter().position(|it| it["value"] == order["order_id"]).filter(|_| twins > 1)?;
        Some(format!("the {} one", ["first", "second", "third", "fourth", "fifth", "sixth"].get(at)?))
    }

    /// `None` for a plain no.
    fn correction(&mut self, shown: &Value, goal: &Action) -> Option<String> {
        let is_whim = self.whim.take().is_some_and(|it| is_shown(shown, &it));
        *if is_whim { &mut self.tally.changes_of_mind } else { &mut self.tally.repairs } += 1;
        let offered = Action { name: text(&shown["action"]).into(), arguments: shown.clone() };
        (self.times("confirm".into()) <= PATIENCE && offered.name == goal.name).then_some(())?;
        let order = self.speaker.store.order(goal.text("order_id")).clone();
        let (wanted, has) = (Self::items(&order, goal), Self::items(&order, &offered));
        let lacking =
            |all: &[Value], other: &[Value]| all.iter().filter(|it| !other.contains(it)).cloned().collect::<Vec<_>>();
        let (missing, surplus) = (lacking(&wanted, &has), lacking(&has, &wanted));
        let swap = wanted
            .iter()
            .zip(goal.ids("new_item_ids"))
            .find(|it| !pairs(&offered).contains(&(text(&it.0["item_id"]), it.1)));
        let (wordings, thing, detail) = match swap {
            _ if offered.text("order_id") != goal.text("order_id") => {
                ("Sorry, I meant {0}.|No, I mean {0}.", self.speaker.order(goal.text("order_id")), String::new())
            }
            _ if surplus.is_empty() && !missing.is_empty() => (
                "Oh, and {0} as well.|Wait, also {0}.|Please add {0} too.",
                self.things(&order, &missing),
                String::new(),
            ),
            _ if missing.is_empty() && !surplus.is_empty() => (
                "Actually, I'll keep {0}.|Wait, leave out {0}.|Sorry, not {0}.",
                self.things(&order, &surplus),
                String::new(),
            ),
            _ if has.len() != wanted.len() || !missing.is_empty() => {
                ("Actually, just {0}.|Sorry, I meant {0}.", self.things(&order, &wanted), String::new())
            }
            Some((old, new)) => (
                "Actually, change {0} to {1}.|Wait, I'd rather swap {0} for {1}.",
                self.speaker.item(&order, old),
                self.speaker.variant(old, new),
            ),
            None if offered.text("payment_method_id") != goal.text("payment_method_id") => (
                "Actually, use {0}.|Wait, make it {0} instead.|No, I'd prefer {0}.",
                self.speaker.method(&order, goal.text("payment_method_id")),
                String::new(),
            ),
            None if goal.arguments["zip"].is_string() => {
                ("Sorry, it should be {0}.", self.speaker.address(&goal.address(), false), String::new())
            }
            None => ("Actually, {0}.", self.reason(goal), String::new()),
        };
        Some(self.speaker.dice.say(wordings, &[&thing, &detail]))
    }
}
