//! A model's answer as a proposal. Its keys and numbers become names and options, and nothing is believed yet.

use wf_engine::{Doubt, Repair, Take};
use wf_lang::{Json, Name, RecordKind, Type};
use wf_reader::{Act, Claim, Condition, Edit, Given, Inquiry, Proposal, Request, When, Wish};

use super::Understanding;
use super::form::TESTS;

fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default().trim()
}

fn each(json: &Json) -> impl Iterator<Item = &Json> {
    json.as_array().into_iter().flatten()
}

impl Understanding<'_> {
    pub(super) fn proposal(&self, answer: &Json) -> Proposal {
        let act = |it: &Json| self.act(it).unwrap_or(Act::Repair(Repair::PartMissed));
        let mut acts: Vec<Act> = each(&answer["acts"]).map(act).collect();
        if let [Act::Repair(Repair::PartMissed)] = acts[..] {
            acts.clear();
        }
        self.join_renewals(&mut acts);
        self.start_search(&mut acts);
        acts.extend(Some(text(&answer["say"])).filter(|it| !it.is_empty()).map(|it| Act::Acknowledge(it.into())));
        Proposal(acts)
    }

    fn revealed(&self, json: &Json) -> String {
        self.mask.reveal(text(json))
    }

    /// `None` if it names something that is not there.
    fn act(&self, act: &Json) -> Option<Act> {
        let (form, name) = (&self.form, text(&act["act"]));
        Some(match name {
            "start" | "start_another" => Act::Start(Request {
                flow: form.flows.get(text(&act["flow"]))?.name.clone(),
                values: self.values(&act["values"]),
                when: match text(&act["when"]) {
                    "aside" => When::Aside,
                    "afterwards" => When::Afterwards,
                    _ => When::Now,
                },
                is_another: name == "start_another",
                quote: self.revealed(&act["quote"]),
            }),
            "give" => Act::Give(self.values(&act["values"])),
            "choose" => self.choice(act, Edit::Set)?,
            "add" => self.choice(act, Edit::Add)?,
            "remove" => self.choice(act, Edit::Remove)?,
            "wrong" => Act::RuleOut(self.slot(text(&act["slot"]))?),
            "anew" => Act::Give(vec![Given { slot: self.record(text(&act["slot"]))?, claim: Claim::Anew }]),
            "drop" => {
                let place = text(&act["task"]).parse::<usize>().ok()?.checked_sub(1)?;
                Act::Drop(Some(place).filter(|it| *it < self.menu.tasks.len().max(1))?)
            }
            "unsure" => {
                let flows = each(&act["flows"]).map(|it| Some(form.flows.get(text(it))?.name.clone()));
                Act::Unsure { flows: flows.collect::<Option<Vec<_>>>().filter(|it| !it.is_empty())?, values: vec![] }
            }
            "faq" => Act::Topic(form.topics.get(text(&act["topic"]))?.0.clone()),
            "query" => Act::Ask(self.inquiry(act)?),
            "search" => Act::Search(vec![Wish {
                field: text(&act["field"]).into(),
                wanted: text(&act["wanted"]).into(),
                quote: self.revealed(&act["quote"]),
            }]),
            "next" => Act::Label(form.labels.get(text(&act["label"]))?.name.clone()),
            "yes" => Act::Yes,
            "no" => Act::No,
            _ => Act::Repair(crate::repairs::for_llms().find(|it| it.0 == name)?.1),
        })
    }

    fn slot(&self, key: &str) -> Option<Name> {
        let of_list = self.lists.get(key).map(|it| it.slot.name.clone());
        of_list.or_else(|| self.form.slots.get(key).map(|it| (*it).clone())).or_else(|| self.record(key))
    }

    /// A slot with fields, which a model may name by one of those.
    fn record(&self, key: &str) -> Option<Name> {
        let name = self.form.slots.get(key).map_or(key, |it| it.split('.').next().unwrap_or(it));
        let mut slots = self.menu.workflow.flows.values().flat_map(|it| &it.slots);
        slots.find(|(own, slot)| slot.has_fields() && own.eq_ignore_ascii_case(name)).map(|it| it.0.clone())
    }

    fn values(&self, values: &Json) -> Vec<Given> {
        let given = |it: &Json| Given {
            slot: self.form.slots.get(text(&it["slot"])).map_or_else(|| text(&it["slot"]).into(), |it| (*it).clone()),
            claim: Claim::Quoted { value: self.revealed(&it["value"]), quote: self.revealed(&it["quote"]) },
        };
        each(values).map(given).collect()
    }

    fn choice(&self, act: &Json, edit: Edit) -> Option<Act> {
        // A list that has yet to load is read then.
        let Some(list) = self.lists.get(text(&act["list"])) else { return Some(Act::Give(vec![])) };
        let (slot, mut options, mut between) =
            (list.slot.name.clone(), list.keys(&act["options"])?, list.keys(&act["or"])?);
        // Two of the same item are no choice.
        between.dedup();
        Some(match between.len() {
            0 | 1 => {
                options.extend(between);
                Act::Choose { slot, options, edit, quote: self.revealed(&act["quote"]) }
            }
            _ if options.is_empty() => Act::Doubt { slot, why: Doubt::Between(between) },
            _ => Act::Doubt { slot, why: Doubt::Partly { sure: options, between } },
        })
    }

    fn inquiry(&self, act: &Json) -> Option<Inquiry> {
        let condition = |it: &Json| {
            Some(Condition {
                field: text(&it["field"]).into(),
                test: TESTS.iter().find(|test| test.0 == text(&it["test"]))?.1,
                values: each(&it["any"]).map(|it| self.revealed(it)).collect(),
                quote: self.revealed(&it["quote"]),
            })
        };
        let field = Name::from(text(&act["field"]));
        Some(Inquiry {
            view: self.form.views.get(text(&act["view"]))?.name.clone(),
            values: self.values(&act["values"]),
            conditions: each(&act["where"]).map(condition).collect::<Option<_>>()?,
            take: match text(&act["take"]) {
                "count" => Take::Count,
                "sum" => Take::Sum(field),
                "least" => Take::Least(field),
                "greatest" => Take::Greatest(field),
                "ascending" => Take::Ascending(field),
                "descending" => Take::Descending(field),
                "cell" => Take::Cell { field, slot: self.slot(text(&act["into"]))? },
                _ => Take::List,
            },
        })
    }

    /// A record that is new is so for each request that gives some of its fields.
    fn join_renewals(&self, acts: &mut Vec<Act>) {
        let renewed = |act: &Act| match act {
            Act::Give(all) => all.iter().find(|it| matches!(it.claim, Claim::Anew)).cloned(),
            _ => None,
        };
        for anew in acts.iter().filter_map(renewed).collect::<Vec<_>>() {
            let has_field = |all: &[Given]| all.iter().any(|it| it.slot.starts_with(&format!("{}.", anew.slot)));
            let mut is_for_request = false;
            for act in acts.iter_mut() {
                if let Act::Start(request) = act
                    && has_field(&request.values)
                {
                    request.values.push(anew.clone());
                    is_for_request = true;
                }
            }
            if is_for_request && !acts.iter().any(|it| matches!(it, Act::Give(all) if has_field(all))) {
                acts.retain(|it| renewed(it).is_none_or(|it| it.slot != anew.slot));
            }
        }
    }

    /// A wish about a catalogue is a request for the flow that searches it.
    fn start_search(&self, acts: &mut Vec<Act>) {
        let Some(Act::Search(wishes)) = acts.iter().find(|it| matches!(it, Act::Search(_))) else { return };
        let searches = |flow: &&wf_lang::Flow| {
            flow.slots.values().any(|slot| {
                let Type::Record(record) = slot.ty.required() else { return false };
                let RecordKind::Filter(name) = &record.kind else { return false };
                let mut fields = self.menu.workflow.catalogues.get(name).into_iter().flat_map(|it| it.filterable());
                fields.any(|field| wishes.iter().any(|it| it.field == field.name || &*it.field == "rank"))
            })
        };
        let is_under_way = self.menu.flow.filter(|_| self.menu.running).as_ref().is_some_and(searches);
        if let Some(flow) = self.menu.flows.iter().copied().find(searches).filter(|_| !is_under_way) {
            let (values, quote) = Default::default();
            acts.push(Act::Start(Request {
                flow: flow.name.clone(),
                values,
                when: When::Now,
                is_another: false,
                quote,
            }));
        }
    }
}
