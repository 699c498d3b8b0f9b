//! Where a message about a catalogue meets the menu, and the readers of everything else.

use std::collections::{BTreeSet, HashMap};

use wf_engine::{Command, Doubt, Menu, MenuSlot, Question, Reading, Repair};
use wf_lang::catalogue::{Catalogue, Filter, Inquiry};
use wf_lang::{Flow, Json, Name, RecordKind, Slot, Type, Value};

use super::references::Shown;
use super::sentence::Sentence;
use super::{Glossary, Stock, wishes};
use crate::Wish;
use wf_text::parse::Setting;

/// A message, read as one about a catalogue.
pub(crate) struct Shopper<'a> {
    menu: &'a Menu<'a>,
    catalogue: &'a Catalogue,
    flow: &'a Flow,
    /// The slot and its new value, or why there is none.
    wish: Option<(Name, Result<Json, Doubt>)>,
    filter: (Name, Json),
    /// Something in it is a criterion or refers to an item.
    is_understood: bool,
    has_noun: bool,
    /// The words that the registry does not know.
    unknown: Vec<String>,
    /// The fields that the parsers have read in the message.
    touched: BTreeSet<Name>,
}

fn kind(slot: &Slot) -> Option<&RecordKind> {
    if let Type::Record(record) = slot.ty.required() { Some(&record.kind) } else { None }
}

fn filter_slot(flow: &Flow) -> Option<(&Name, &Name)> {
    flow.slots
        .iter()
        .find_map(|(name, slot)| if let Some(RecordKind::Filter(of)) = kind(slot) { Some((name, of)) } else { None })
}

impl<'a> Shown<'a> {
    /// From the list that the `Listen` picks from, and what the graph has in that slot.
    fn of(slots: &'a [MenuSlot<'a>]) -> Self {
        let Some(slot) = slots.iter().find(|it| it.slot.chosen && it.asked.is_some()) else { return Self::default() };
        let items = |value: Option<&'a Value>| match value {
            Some(one @ Value::Record(_)) => vec![one],
            other => other.map(Value::elements).unwrap_or_default().iter().collect(),
        };
        let list = slot.offered.iter().flat_map(|it| &it.options).map(|it| &it.element).collect();
        Self { list, earlier: items(slot.offered.and_then(|it| it.earlier.as_ref())), focus: items(slot.held) }
    }
}

impl<'a> Shopper<'a> {
    /// `None` if the message can be about no catalogue. The running flow's comes first, and then one that is named.
    pub(crate) fn read(
        menu: &'a Menu<'a>,
        message: &str,
        glossaries: &HashMap<Name, Glossary>,
        stock: Option<&dyn Stock>,
    ) -> Option<Self> {
        let is_heard = matches!(
            menu.question,
            Question::Open { .. } | Question::Slots | Question::Listen(_) | Question::Proposal(_)
        );
        let flows = menu.flow.filter(|_| menu.running).into_iter().chain(menu.flows.iter().copied());
        let mut all =
            flows.filter(|_| is_heard).filter_map(|flow| Self::read_for(menu, flow, message, glossaries, stock));
        let first = all.next()?;
        if first.has_noun || menu.workflow.catalogues.len() == 1 {
            return Some(first);
        }
        all.find(|it| it.has_noun).or(Some(first))
    }

    fn read_for(
        menu: &'a Menu<'a>,
        flow: &'a Flow,
        message: &str,
        glossaries: &HashMap<Name, Glossary>,
        stock: Option<&dyn Stock>,
    ) -> Option<Self> {
        let (slot, name) = filter_slot(flow)?;
        let (catalogue, glossary) = (menu.workflow.catalogues.get(name)?, glossaries.get(name)?);
        let is_english = menu.workflow.is_english();
        let has = |field: usize, words: &str| {
            // A figure that is not read is no part of a name either.
            (is_english || !words.chars().all(char::is_numeric))
                && stock.is_some_and(|it| it.has(menu.workflow, catalogue, &catalogue.fields[field].name, words))
        };
        let setting = Setting { today: menu.today, locale: menu.locale };
        let mut sentence = Sentence::new(message, catalogue, glossary, setting, is_english, &has);
        let slots = if is_running(menu, flow) { menu.slots.as_slice() } else { &[] };
        let (held, shown) = (|name: &Name| slots.iter().find(|it| it.name == *name)?.held, Shown::of(slots));

        let inquiring =
            flow.slots.iter().find(|it| kind(it.1) == Some(&RecordKind::Inquiry(name.clone()))).map(|it| it.0);
        let last = inquiring.and_then(held).map(|it| Inquiry::of(catalogue, it)).filter(|it| it.text.is_some());
        let asked = inquiring.and_then(|slot| Some((slot, sentence.clone().inquiry(&shown, last.as_ref())?)));
        let mut edit = sentence.edit(&held(slot).map(|it| Filter::of(catalogue, it)).unwrap_or_default(), &shown);
        edit.filter.unknown = sentence.leftovers();
        let touched = std::mem::take(&mut edit.touched);
        let filter = (slot.clone(), edit.filter.to_json(catalogue));
        let (wish, is_understood, unknown) = match asked {
            Some((slot, it)) => (Some((slot.clone(), Ok(it.inquiry.to_json(catalogue)))), it.is_certain, vec![]),
            None if edit.is_foreign => (Some((slot.clone(), Err(Doubt::Currency))), true, vec![]),
            None => {
                let is_wished = edit.is_understood || !edit.filter.unknown.is_empty();
                (is_wished.then(|| (slot.clone(), Ok(filter.1.clone()))), edit.is_understood, edit.filter.unknown)
            }
        };
        Some(Self {
            menu,
            catalogue,
            flow,
            wish,
            filter,
            is_understood,
            has_noun: sentence.has_noun(),
            unknown,
            touched,
        })
    }

    pub(crate) fn flow(&self) -> &Name {
        &self.flow.name
    }

    /// Adds what a model has read in words that the parsers left. What those have read stays as they read it.
    pub(crate) fn add(&mut self, wish: &Wish) -> Result<(), String> {
        let is_inquiry = self.wish.as_ref().is_some_and(|(slot, value)| *slot != self.filter.0 || value.is_err());
        let is_left = |phrase: &String| wishes::overlaps(phrase, &wish.quote);
        let shown =
            |why: &str| format!("{} = {:?}: {why}", wf_text::clip(&wish.field, 80), wf_text::clip(&wish.wanted, 80));
        if is_inquiry || self.touched.contains(&wish.field) {
            return Ok(());
        } else if !self.unknown.iter().any(is_left) {
            return Err(shown("the parsers have read its quote otherwise"));
        }
        let ty = &self.flow.slots.get(&self.filter.0).ok_or_else(|| shown("there is no filter"))?.ty;
        let mut filter = Filter::of(self.catalogue, &ty.decode(&self.filter.1).map_err(|it| shown(&it.to_string()))?);
        wishes::apply(wish, self.catalogue, &mut filter).map_err(shown)?;
        filter.unknown.retain(|it| !is_left(it));
        let json = filter.to_json(self.catalogue);
        ty.decode(&json).map_err(|it| shown(&it.to_string()))?;
        self.filter.1 = json.clone();
        (self.wish, self.is_understood) = (Some((self.filter.0.clone(), Ok(json))), true);
        Ok(())
    }

    /// Nothing but a search can be meant, or one is under way.
    fn is_at_home(&self) -> bool {
        is_running(self.menu, self.flow) || !self.menu.running && (self.has_noun || self.menu.flows.len() == 1)
    }

    fn is_search(&self) -> bool {
        self.is_at_home() && (self.is_understood || self.has_noun)
    }

    fn command(&self, (slot, value): (Name, Result<Json, Doubt>)) -> Command {
        match value {
            Err(why) => Command::Doubt { slot, why },
            Ok(value) if is_running(self.menu, self.flow) => Command::Fill { slot, value },
            Ok(value) => Command::start(self.flow.name.clone(), [(slot, value)].into(), false),
        }
    }

    /// The reading, if every word is accounted for.
    pub(crate) fn settled(&self) -> Option<Reading> {
        let wish = self.wish.clone().filter(|_| self.is_understood && self.unknown.is_empty() && self.is_at_home())?;
        Some(Reading { reader: "parsers".into(), commands: vec![self.command(wish)], ..Reading::default() })
    }

    /// Joins it to what another reader made of the message. That one knows of people, other flows, questions and labels.
    pub(crate) fn beside(&self, other: Reading) -> Reading {
        let is_ours = |command: &Command| match command {
            Command::Start { flow, .. } => *flow == self.flow.name,
            Command::Clarify { flows, .. } => flows.len() == 1 && flows[0] == self.flow.name,
            _ => false,
        };
        let outranks = |command: &Command| match command {
            Command::Repair(Repair::Person) => true,
            Command::Start { .. } | Command::Clarify { .. } => !is_ours(command),
            Command::Fill { .. } | Command::Doubt { .. } => !is_running(self.menu, self.flow),
            Command::Repair(Repair::Question | Repair::Greeting | Repair::Help | Repair::Remark) | Command::Text(_) => {
                false
            }
            Command::Repair(Repair::TooLong) => false,
            Command::Query(_) => true,
            Command::Leave | Command::TakenAs { .. } => false,
            _ => !self.is_understood && (!self.has_noun || matches!(command, Command::Label(_) | Command::Topic(_))),
        };
        let is_requested = other.commands.iter().any(is_ours);
        let is_other = other.commands.iter().any(outranks) || other.agreement.is_some() && !self.is_understood;
        let is_meant = is_requested
            || self.is_search()
            || is_running(self.menu, self.flow) && !other.commands.contains(&Command::Repair(Repair::Help));
        let anything = ((self.has_noun || is_requested && matches!(self.menu.question, Question::Listen(_)))
            && self.is_at_home())
        .then(|| (self.filter.0.clone(), Ok(self.filter.1.clone())));
        let is_lone_question = other.commands.contains(&Command::Repair(Repair::Question))
            && self.wish.as_ref().is_some_and(|it| it.0 == self.filter.0)
            && !self.is_search();
        // With nothing to search for, the flow's own question asks.
        let wish = self
            .wish
            .clone()
            .filter(|_| self.is_search() || is_running(self.menu, self.flow))
            .or(anything.filter(|_| is_running(self.menu, self.flow)));
        match wish.filter(|_| is_meant && !is_other && !is_lone_question) {
            Some(wish) => {
                let topics =
                    other.commands.iter().filter(|it| matches!(it, Command::Topic(_) | Command::Text(_))).cloned();
                Reading { commands: topics.chain([self.command(wish)]).collect(), agreement: None, ..other }
            }
            None if is_requested
                && self.is_understood
                && let Some(wish) = self.wish.clone() =>
            {
                let commands =
                    other.commands.iter().map(|it| if is_ours(it) { self.command(wish.clone()) } else { it.clone() });
                Reading { commands: commands.collect(), ..other }
            }
            None => other,
        }
    }
}

fn is_running(menu: &Menu<'_>, flow: &Flow) -> bool {
    menu.running && menu.flow.is_some_and(|it| it.name == flow.name)
}
