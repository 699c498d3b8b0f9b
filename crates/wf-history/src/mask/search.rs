//! Finding a session's secrets: what its names held, what was computed from that, and what looks like it.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use jiff::civil::Date;
use wf_engine::{Command, Effect, Event, Operation};
use wf_lang::{Decimal, Json, Language, Name, Secrecy, SecretParts, Type, Value, Workflow};
use wf_text::Spotter;
use wf_text::parse::clean;

use super::patterns::Patterns;
use super::{Secrets, Sight};
use crate::Recording;
use crate::personal::{declared, given, leaves};

/// By all of a session's versions.
#[derive(Default)]
pub(super) struct ToolSecrets {
    pub(super) args: Vec<SecretParts>,
    pub(super) result: Vec<SecretParts>,
    pub(super) is_source: bool,
}

/// Another version that the session's inputs were run on, and the secrets that it computed from them.
pub(crate) type Rerun<'a> = (&'a Workflow, &'a HashSet<Value>);

/// Each that a session has asked for, and none.
type Languages = HashSet<Option<Language>>;

fn add_printed(value: &Value, workflow: &Workflow, languages: &Languages, found: &mut BTreeSet<String>) {
    match value {
        Value::None | Value::Bool(_) => {}
        Value::List(elements) => elements.iter().for_each(|it| add_printed(it, workflow, languages, found)),
        Value::Record(fields) => fields.values().for_each(|it| add_printed(it, workflow, languages, found)),
        leaf => {
            leaves(&leaf.to_json(), found);
            found.extend(languages.iter().flat_map(|language| workflow.printed_forms(leaf, *language)));
        }
    }
}

fn type_of<'a>(workflow: &'a Workflow, name: &str) -> Option<&'a Type> {
    let mut flows = workflow.flows.values();
    let own = flows.find_map(|it| it.slots.get(name).map(|it| &it.ty).or(it.params.get(name).map(|it| &it.ty)));
    own.or(workflow.session.get(name).map(|it| &it.declared.ty))
}

/// The same for "1234-5678" and "12345678", and for 50 and "50.00".
fn gist(text: &str) -> String {
    let text = text.parse::<Decimal>().map_or_else(|_| text.to_lowercase(), |it| it.normalize().to_string());
    text.chars().filter(|it| it.is_alphanumeric()).collect()
}

/// What may be a secret in these texts, unless it is `plain`: one of the gists of values that are known to be none.
fn spot(spotter: &Spotter, text: &str, today: Date, plain: &BTreeSet<String>, found: &mut BTreeSet<String>) {
    let text = clean(text);
    for find in spotter.find(&text, today) {
        let (words, mut values) = (&text[find.range], BTreeSet::new());
        leaves(&find.value, &mut values);
        let is_plain = match find.value {
            // The digits of a longer code.
            Json::Null => plain.iter().any(|it| it.trim_start_matches(char::is_alphabetic) == gist(words)),
            _ => values.iter().all(|it| plain.contains(&gist(it))),
        };
        if !is_plain {
            found.extend(values.into_iter().chain([words.to_owned()]));
        }
    }
    // Among choices that are left readable, the masked one could be told by its absence.
    let lower = text.to_lowercase();
    let is_named = |name: &String| lower.contains(&name.to_lowercase());
    found.extend(spotter.choices().filter(|names| names.iter().any(is_named)).flatten());
}

impl Recording {
    pub(crate) fn secrets(&self, sight: Sight, rerun: Option<Rerun<'_>>) -> Secrets {
        let versions: Vec<&Workflow> = self.versions().into_iter().chain(rerun.map(|it| it.0)).collect();
        if sight == Sight::Revealed || versions.iter().all(|it| it.secrecy().is_empty()) {
            return Secrets::default();
        }
        let secrecies: BTreeMap<&Name, Secrecy> =
            versions.iter().map(|it| (&it.hash, Secrecy::of(it, &versions))).collect();
        let names: BTreeSet<Name> = secrecies.values().flat_map(|it| it.names()).cloned().collect();
        let mut tools = BTreeMap::<Name, ToolSecrets>::new();
        for (workflow, secrecy) in versions.iter().map(|it| (it, &secrecies[&it.hash])) {
            for name in workflow.tools.keys() {
                let tool = tools.entry(name.clone()).or_default();
                tool.args.push(secrecy.of_arguments(name));
                tool.result.push(secrecy.of_result(workflow, name));
                tool.is_source |= secrecy.is_source(workflow, name);
            }
        }

        let languages: Languages = self.events().map(|it| it.1.language()).chain([None]).collect();
        let mut held = self.given_to(&names, &languages);
        self.watch(|workflow, glimpse| {
            let values =
                secrecies[&workflow.hash].values_at(workflow, glimpse.flow, &glimpse.state.action, glimpse.scope);
            values.iter().for_each(|it| add_printed(it, workflow, &languages, &mut held));
        });
        if let Some((workflow, values)) = rerun {
            values.iter().for_each(|it| add_printed(it, workflow, &languages, &mut held));
        }
        let spotted = self.spotted(&versions, &languages, &names);
        Secrets { patterns: Patterns::new(&names, held, &spotted), names, tools }
    }

    /// What inputs gave to the names, taken or not, and what was offered for them.
    fn given_to(&self, names: &BTreeSet<Name>, languages: &Languages) -> BTreeSet<String> {
        let mut found = BTreeSet::new();
        let standings = || self.records.iter().filter_map(|(workflow, record)| Some((&**workflow, record.standing()?)));
        let sent = self.events().flat_map(|(workflow, event)| given(event).into_iter().map(move |it| (workflow, it)));
        let slots = standings().flat_map(|(workflow, standing)| standing.slots.iter().map(move |it| (workflow, it)));
        for (workflow, (name, value)) in sent.chain(slots).filter(|it| names.contains(declared(it.1.0))) {
            leaves(value, &mut found);
            let decoded = type_of(workflow, name).and_then(|ty| ty.decode(value).ok());
            decoded.iter().for_each(|it| add_printed(it, workflow, languages, &mut found));
        }
        // Among options that are left readable, the masked one could be told by its absence.
        let expected = standings().map(|it| &it.1.expects);
        for expects in expected.filter(|it| it.slot.as_ref().is_some_and(|slot| names.contains(declared(slot)))) {
            for option in &expects.options {
                leaves(&option.value, &mut found);
                found.insert(option.label.clone());
            }
        }
        found
    }

    /// What people wrote that looks like a secret, though no sensitive name took it.
    fn spotted(&self, versions: &[&Workflow], languages: &Languages, names: &BTreeSet<Name>) -> BTreeSet<String> {
        let (mut texts, mut plain, mut found) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        let mut today = Date::default();
        for (workflow, event) in self.events() {
            let values = given(event);
            for (name, value) in values.iter().filter(|it| !names.contains(declared(it.0))) {
                // Free text takes whatever was typed, even a card's number at the wrong question.
                let is_free = type_of(workflow, name).is_none_or(|ty| matches!(ty.required(), Type::Text(_)));
                leaves(value, if is_free { &mut texts } else { &mut plain });
            }
            match event {
                Event::Clock(_, date) => today = *date,
                Event::Message { text, .. } | Event::Operation { operation: Operation::Reply(text), .. } => {
                    texts.insert(text.clone());
                }
                Event::Approval { note, .. } | Event::Resolution { note, .. } | Event::Operation { note, .. } => {
                    texts.extend(note.clone())
                }
                // The reply says these words back.
                Event::Reading(reading) if values.iter().any(|it| names.contains(declared(it.0))) => {
                    found.extend(reading.commands.iter().filter_map(|it| match it {
                        Command::TakenAs { words, .. } => Some(words.clone()),
                        _ => None,
                    }))
                }
                _ => {}
            }
        }
        self.memory_copies().iter().for_each(|it| leaves(&it.value, &mut texts));
        // Nor is what the workflow itself offered a secret.
        let options = self.steps().flat_map(|it| &it.1).filter_map(|it| match it {
            Effect::Reply(standing) => Some(&standing.expects.options),
            _ => None,
        });
        options.flatten().for_each(|it| leaves(&it.value, &mut plain));
        let plain = plain.iter().map(|it| gist(it)).collect();
        for (version, language) in versions.iter().flat_map(|it| languages.iter().map(move |language| (it, *language)))
        {
            let spotter = Spotter::new(version.edition(language), version.locale_for(language), names);
            texts.iter().for_each(|text| spot(&spotter, text, today, &plain, &mut found));
        }
        found
    }
}

/// Masks the records of a workflow's memories.
pub struct MemoryMask {
    secrecy: Secrecy,
    /// One for each language that it is translated into, and its own.
    spotters: Vec<Spotter>,
}

impl MemoryMask {
    pub fn new(workflow: &Workflow) -> Self {
        let editions = [workflow].into_iter().chain(workflow.translated_editions());
        let spotters = editions.map(|it| Spotter::new(it, it.locale, workflow.secrecy().names())).collect();
        Self { secrecy: workflow.secrecy().clone(), spotters }
    }

    /// `record` has the fields `subject`, `key` and `value`.
    pub fn apply(&self, memory: &Name, record: &mut Json) {
        let (mut texts, mut spotted) = (BTreeSet::new(), BTreeSet::new());
        self.secrecy.of_memory(memory).edit(record, &mut super::hide);
        leaves(&record["value"], &mut texts);
        for spotter in &self.spotters {
            texts.iter().for_each(|text| spot(spotter, text, Date::default(), &BTreeSet::new(), &mut spotted));
        }
        let names = self.secrecy.names().clone();
        let secrets =
            Secrets { patterns: Patterns::new(&names, BTreeSet::new(), &spotted), names, ..Secrets::default() };
        secrets.json(&mut record["value"]);
    }
}
