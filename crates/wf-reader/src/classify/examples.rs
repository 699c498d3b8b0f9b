//! Everything that a clause can mean in a workflow, each with its examples.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use wf_engine::Repair;
use wf_lang::{Action, Caller, Name, Type, Word, Workflow};

use crate::lexicon::scalar;
use crate::read::Vocabulary;
use wf_text::words::{Phrases, Token, joined, stem, words};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Meaning {
    Flow(Name),
    Topic(Name),
    Repair(Repair),
    /// A `Listen` label, with its examples, since two states may use one name.
    Label(Name, Vec<String>),
    /// An enum's name, and one of its values.
    Variant(Name, Name),
    Unrelated,
}

impl Meaning {
    /// The name of a flow or a topic: somewhere that a request can be sent.
    pub(crate) fn route(&self) -> Option<&Name> {
        if let Self::Flow(name) | Self::Topic(name) = self { Some(name) } else { None }
    }

    /// Whether it is a flow in which the user chooses from a list.
    pub(crate) fn has_choice(&self, workflow: &Workflow) -> bool {
        matches!(self, Self::Flow(flow) if workflow.slots_of(&workflow.flows[flow]).iter().any(|(_, slot)| slot.chosen))
    }

    pub(crate) fn is_built_in(&self) -> bool {
        matches!(self, Self::Repair(_) | Self::Unrelated)
    }
}

pub(crate) struct Examples {
    pub(crate) classes: Vec<Class>,
    /// Words that say little about which class a sentence is of.
    pub(super) filler: HashSet<String>,
    /// How many of the classes are flows or topics.
    pub(crate) routes: usize,
    /// The enums of the slots that `Extract` fills.
    pub(super) extracted: BTreeSet<Name>,
    /// Whether some flow or topic is asked for with a plain yes or no.
    pub(crate) routes_agreement: bool,
    /// The flow that takes requests for a person, because one of those is among its examples.
    pub(crate) person: Option<Name>,
}

pub(crate) struct Class {
    pub(crate) meaning: Meaning,
    pub(crate) examples: Vec<Example>,
    /// The examples, to find word for word inside a clause.
    pub(crate) phrases: Phrases,
    /// Stems that stand for this class, so that negating one of them rules the class out.
    pub(crate) keywords: HashSet<String>,
    /// Those that three of its examples have, or a quarter of few, so that turning one down is turning the class down.
    pub(crate) names: HashSet<String>,
    /// See [`super::keys`]. Only a flow with a choice has any. They tell which clauses of a message describe its options.
    pub(crate) keys: HashSet<String>,
    /// Stems that follow a negation in one of its examples.
    pub(crate) negated: HashSet<String>,
    /// It is a flow or a topic with an example that negates something, and turns nothing down: "it never came".
    pub(crate) takes_complaints: bool,
    /// It is built in, and the workflow may have its own use for its examples, which only the classifier can tell.
    pub(crate) is_contested: bool,
}

pub(crate) struct Example {
    pub(crate) text: String,
    /// Its words without courtesies, to recognise it with no model.
    pub(crate) gist: String,
    /// What it negates, if anything.
    pub(crate) denies: Option<String>,
}

const HALF_CROWDED_ROUTES: f32 = 20.0;

const REPAIRS: [(Word, Repair); 12] = [
    (Word::Greeting, Repair::Greeting),
    (Word::Thanks, Repair::Thanks),
    (Word::Goodbye, Repair::Goodbye),
    (Word::Help, Repair::Help),
    (Word::Why, Repair::Why),
    (Word::Repeat, Repair::Repeat),
    (Word::Wait, Repair::Wait),
    (Word::Skip, Repair::Skip),
    (Word::Cancel, Repair::Cancel),
    (Word::CancelAll, Repair::CancelAll),
    (Word::Person, Repair::Person),
    (Word::Status, Repair::Status),
];

impl Examples {
    pub(crate) fn new(workflow: &Workflow, vocabulary: &Vocabulary) -> Self {
        let mut listed: Vec<(Meaning, Vec<String>)> = Vec::new();
        let slots = || workflow.flows.values().flat_map(|flow| flow.slots.values());
        for flow in workflow.flows.values() {
            if flow.callers.contains(&Caller::User) {
                let about = Some(&flow.about).filter(|about| !flow.examples.contains(about));
                listed.push((Meaning::Flow(flow.name.clone()), flow.examples.iter().chain(about).cloned().collect()));
            }
            for state in &flow.states {
                let Action::Listen(listen) = &state.action else { continue };
                let with_name = |label: &wf_lang::Label| {
                    label.examples.iter().cloned().chain([label.name.replace('_', " ")]).collect()
                };
                listed.extend(
                    listen
                        .labels
                        .iter()
                        .map(|it| (Meaning::Label(it.name.clone(), it.examples.clone()), with_name(it))),
                );
            }
        }
        for slot in slots().filter(|slot| !slot.chosen) {
            let Type::Enum(values) = scalar(&slot.ty) else { continue };
            for variant in &values.variants {
                let examples = variant.examples.iter().cloned().chain([variant.name.replace('_', " ")]).collect();
                listed.push((Meaning::Variant(values.name.clone(), variant.name.clone()), examples));
            }
        }
        listed.extend(
            workflow.topics.iter().map(|(name, topic)| (Meaning::Topic(name.clone()), topic.questions.clone())),
        );
        let names: BTreeSet<&String> = slots().filter_map(|slot| slot.called.first()).take(64).collect();
        let expanded = |word| {
            let for_each_name = |example: &String| match example.contains("{name}") {
                true => names.iter().map(|name| example.replace("{name}", name)).collect(),
                false => vec![example.clone()],
            };
            workflow.wording.words(word).iter().flat_map(for_each_name).collect()
        };
        listed.extend(REPAIRS.map(|(word, repair)| (Meaning::Repair(repair), expanded(word))));
        listed.push((Meaning::Unrelated, expanded(Word::Unrelated)));

        let mut classes: Vec<Class> = Vec::new();
        for (meaning, texts) in listed {
            if !texts.is_empty() && classes.iter().all(|class| class.meaning != meaning) {
                classes.push(Class::new(meaning, texts, vocabulary));
            }
        }
        // A word that a flow shares with another ("order") or with an answer ("broken") does not stand for the flow.
        let owners = |word: &String| {
            classes
                .iter()
                .filter(|it| {
                    matches!(it.meaning, Meaning::Flow(_) | Meaning::Variant(..)) && it.keywords.contains(word)
                })
                .count()
        };
        let shared: HashSet<String> =
            classes.iter().flat_map(|class| &class.keywords).filter(|word| owners(word) > 1).cloned().collect();
        for class in classes.iter_mut().filter(|class| !matches!(class.meaning, Meaning::Variant(..))) {
            class.keywords.retain(|word| !shared.contains(word) || class.names.contains(word));
        }
        let mut choosing: Vec<&mut Class> = classes.iter_mut().filter(|it| it.meaning.has_choice(workflow)).collect();
        for (keys, class) in super::keys::keys(&choosing, vocabulary).into_iter().zip(&mut choosing) {
            class.keys = keys;
        }
        let routes = classes.iter().filter(|class| class.meaning.route().is_some());
        let routes: Vec<Vec<Vec<Token>>> =
            routes.map(|class| class.examples.iter().map(|example| words(&example.text)).collect()).collect();
        let opens_a_route = |phrases: &Phrases| {
            let opened = |examples: &[Vec<Token>]| examples.iter().filter(|it| phrases.leading(it) > 0).count();
            routes.iter().any(|examples| opened(examples) >= examples.len().div_ceil(5).max(2))
        };
        for class in classes.iter_mut().filter(|class| class.meaning.is_built_in()) {
            class.is_contested = class.meaning == Meaning::Unrelated || opens_a_route(&class.phrases);
        }
        let routes_agreement = opens_a_route(&vocabulary[Word::Yes]) || opens_a_route(&vocabulary[Word::No]);
        let filler = [Word::Filler, Word::Polite].into_iter().flat_map(|list| workflow.wording.words(list));
        Self {
            person: workflow.transfer_flow().map(|it| it.name.clone()),
            classes,
            filler: filler.map(|phrase| joined(&words(phrase))).collect(),
            routes: routes.len(),
            extracted: extracted(workflow),
            routes_agreement,
        }
    }

    /// From 0 to 1. The more routes there are, the likelier one of them is near a clause by chance.
    pub(crate) fn crowding(&self) -> f32 {
        self.routes as f32 / (self.routes as f32 + HALF_CROWDED_ROUTES)
    }

    /// Each class, with where its examples are among [`Self::texts`].
    pub(super) fn ranges(&self) -> impl Iterator<Item = (&Class, Range<usize>)> {
        self.classes.iter().scan(0, |end, class| {
            let start = std::mem::replace(end, *end + class.examples.len());
            Some((class, start..*end))
        })
    }

    pub(super) fn texts(&self) -> Vec<&str> {
        self.classes.iter().flat_map(|class| &class.examples).map(|example| example.text.as_str()).collect()
    }
}

impl Class {
    pub(crate) fn has_example(&self, gist: &str) -> bool {
        self.examples.iter().any(|example| example.gist == gist)
    }

    fn new(meaning: Meaning, texts: Vec<String>, vocabulary: &Vocabulary) -> Self {
        let (mut examples, mut stems) = (Vec::new(), Vec::new());
        for text in &texts {
            let tokens = words(text);
            let denies = vocabulary.denial(&tokens);
            if denies.is_none() {
                stems.extend(vocabulary.content(&tokens).iter().map(|token| stem(&token.word)));
            }
            examples.push(Example { text: text.clone(), gist: vocabulary.gist(&tokens), denies });
        }
        let mut keywords: HashSet<String> = stems.iter().cloned().collect();
        // "It doesn't work" is an example of damage, so negating "work" does not rule damage out.
        keywords.retain(|word| examples.iter().all(|example| example.denies.as_ref() != Some(word)));
        let complains = |tokens: Vec<Token>| vocabulary.denial(&tokens).is_some() && !vocabulary.refuses(&tokens);
        let is_common =
            |word: &&String| stems.iter().filter(|it| it == word).count() >= examples.len().div_ceil(4).min(3);
        Self {
            names: keywords.iter().filter(is_common).cloned().collect(),
            negated: texts.iter().flat_map(|text| vocabulary.negated(&words(text))).collect(),
            keys: HashSet::new(),
            is_contested: false,
            takes_complaints: meaning.route().is_some() && texts.iter().map(|text| words(text)).any(complains),
            meaning,
            examples,
            phrases: Phrases::new(texts),
            keywords,
        }
    }
}

fn extracted(workflow: &Workflow) -> BTreeSet<Name> {
    let slots = workflow.flows.values().flat_map(|flow| {
        let states = flow
            .states
            .iter()
            .filter_map(|it| if let Action::Extract(state) = &it.action { Some(state) } else { None });
        states.flat_map(|state| flow.slots.iter().filter(|(name, _)| state.fills(name)))
    });
    slots
        .filter_map(|(_, slot)| if let Type::Enum(it) = scalar(&slot.ty) { Some(it.name.clone()) } else { None })
        .collect()
}
