//! A menu as the question to a program's own reader, and its answer as a proposal.

use wf_engine::{Menu, MenuSlot, Question, Repair};
use wf_lang::{Flow, Json, Name, Slot};
use wf_reader::{Act, Claim, Edit, Given, Proposal, Request, When, as_read};

use super::Choice;
use crate::llm::clip;
use crate::prompt::{Keyed, examples, is_stated, labels};

const EXAMPLES: usize = 3;

enum Intent<'a> {
    /// Values for the task at hand.
    Answer,
    Flow(&'a Flow),
    Act(Act),
    Nothing,
}

struct Field<'a> {
    name: &'a Name,
    slot: &'a Slot,
    on_menu: Option<&'a MenuSlot<'a>>,
    /// Each value with its meaning. Empty if the value is in the message.
    options: Keyed<(Json, String)>,
}

pub(crate) struct Asking<'a> {
    menu: &'a Menu<'a>,
    intents: Keyed<(Intent<'a>, String)>,
    fields: Keyed<Field<'a>>,
}

fn intents<'a>(menu: &Menu<'a>) -> Keyed<(Intent<'a>, String)> {
    let mut all = Keyed(Vec::new());
    for flow in &menu.flows {
        let meaning = format!("wants to {}{}", clip(&flow.about, 200), examples(&flow.examples, EXAMPLES));
        all.add(&flow.name, (Intent::Flow(flow), meaning));
    }
    let mut add = |name: &str, act, meaning: &str| all.add(name, (Intent::Act(act), meaning.to_owned()));
    for (name, topic) in &menu.workflow.topics {
        let meaning = format!("asks about this{}", examples(&topic.questions, EXAMPLES));
        add(&format!("faq_{name}"), Act::Topic(name.clone()), &meaning);
    }
    for (name, repair, meaning) in crate::repairs::for_own_readers() {
        add(name, Act::Repair(repair), meaning);
    }
    for it in menu.slots.iter().filter(|it| menu.running && it.value.is_some() && !it.name.contains('/')) {
        let meaning = format!("says that the {} is wrong, and gives no other", it.slot.called[0]);
        add(&format!("change_{}", it.name), Act::RuleOut(it.name.clone()), &meaning);
    }
    match menu.question {
        Question::Slots => add("skip", Act::Repair(Repair::Skip), "cannot or will not answer"),
        Question::Confirm { .. } | Question::Proposal(_) => {
            add("agree", Act::Yes, "says yes to the question");
            add("decline", Act::No, "says no to the question");
        }
        Question::Listen(labels) => labels.iter().for_each(|it| {
            add(&it.name, Act::Label(it.name.clone()), &format!("wants this next{}", examples(&it.examples, EXAMPLES)));
        }),
        _ => {}
    }
    all.add("none", (Intent::Nothing, "anything else".into()));
    if menu.flow.is_some() {
        all.add("answer", (Intent::Answer, "gives or corrects a value for the task".into()));
    }
    all
}

impl<'a> Field<'a> {
    /// `None` if no message can give it a value yet.
    fn new(name: &'a Name, slot: &'a Slot, on_menu: Option<&'a MenuSlot<'a>>) -> Option<Self> {
        let options = match on_menu.and_then(|it| it.offered).filter(|it| !it.options.is_empty()) {
            Some(offered) => {
                let numbered = (1..).zip(offered.shown());
                Keyed::new(
                    numbered.map(|(number, it)| (format!("option_{number}"), (it.value.clone(), it.label.clone()))),
                )
            }
            None if is_stated(slot) => {
                let all = labels(&slot.ty, EXAMPLES).into_iter().flatten();
                Keyed::new(all.map(|(name, examples)| (name, (name.into(), format!("{name}{examples}")))))
            }
            None => return None,
        };
        Some(Self { name, slot, on_menu, options })
    }

    fn is_chosen(&self) -> bool {
        !is_stated(self.slot)
    }
}

impl<'a> Asking<'a> {
    pub(crate) fn new(menu: &'a Menu<'a>) -> Self {
        let at_hand = menu.slots.iter().filter(|it| !it.name.contains('/')).map(|it| (&it.name, it.slot, Some(it)));
        let others = menu.flows.iter().flat_map(|flow| menu.workflow.slots_of(flow)).map(|it| (it.0, it.1, None));
        let mut fields: Keyed<Field<'a>> = Keyed(Vec::new());
        for field in at_hand.chain(others).filter_map(|(name, slot, on_menu)| Field::new(name, slot, on_menu)) {
            if !fields.0.iter().any(|(_, it)| it.name == field.name && it.slot.ty == field.slot.ty) {
                fields.add(field.name, field);
            }
        }
        Self { menu, intents: intents(menu), fields }
    }

    pub(crate) fn question(&self) -> super::Question {
        let choice = |name: &String, meaning: &String| Choice { name: name.clone(), meaning: meaning.clone() };
        let slots = self.fields.0.iter().map(|(key, field)| super::Slot {
            name: key.clone(),
            is_asked: field.on_menu.is_some_and(|it| it.asked.is_some()),
            options: field.options.0.iter().map(|(key, it)| choice(key, &it.1)).collect(),
        });
        super::Question {
            message: as_read(self.menu),
            flow: self.menu.flow.filter(|_| self.menu.running).map(|it| it.name.to_string()),
            intents: self.intents.0.iter().map(|(key, it)| choice(key, &it.1)).collect(),
            slots: slots.collect(),
        }
    }

    pub(crate) fn proposal(&self, answers: &[super::Proposal]) -> Proposal {
        let mut acts = Vec::new();
        for answer in answers {
            let (values, choices) = self.values(answer);
            match self.intents.get(&answer.intent).map(|it| &it.0) {
                Some(Intent::Flow(flow)) => {
                    let (flow, quote) = (flow.name.clone(), String::new());
                    acts.push(Act::Start(Request { flow, values, when: When::Aside, is_another: false, quote }));
                    acts.extend(choices);
                }
                Some(Intent::Answer) => acts.extend(choices.into_iter().chain([Act::Give(values)])),
                Some(Intent::Act(act)) => acts.push(act.clone()),
                Some(Intent::Nothing) | None => {}
            }
        }
        Proposal(acts)
    }

    fn values(&self, answer: &super::Proposal) -> (Vec<Given>, Vec<Act>) {
        let (mut values, mut choices) = (Vec::new(), Vec::new());
        for (key, field) in &self.fields.0 {
            let (slot, mut options, mut quotes) = (field.name.clone(), Vec::new(), Vec::new());
            for given in answer.values.iter().filter(|it| it.slot == *key) {
                let option = given.option.as_ref().and_then(|name| field.options.get(name)).map(|it| &it.0);
                if field.is_chosen() {
                    options.extend(option.cloned());
                    quotes.push(&*given.words);
                } else {
                    let value = option.and_then(Json::as_str).unwrap_or(&given.words).to_owned();
                    values
                        .push(Given { slot: slot.clone(), claim: Claim::Quoted { value, quote: given.words.clone() } });
                }
            }
            if !options.is_empty() {
                choices.push(Act::Choose { slot, options, edit: Edit::Set, quote: quotes.join(" ") });
            }
        }
        (values, choices)
    }
}
