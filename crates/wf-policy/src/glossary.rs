//! Where each value that a section names comes from.

use indexmap::{IndexMap, IndexSet};
use wf_lang::{Flow, Name};

use crate::claim::{Term, Var};
use crate::facts::Facts;
use crate::markdown::Item;
use crate::nouns;
use crate::routes::Origins;
use crate::words::{Words, listed};

pub(crate) const CHOSEN: &str = "what the user chose from {0}";
pub(crate) const CHOSEN_OR_NAMED: &str = "what the user chose from {0}, or named from {1}";
pub(crate) const EXTRACTED: &str = "what a model read in {0}, unless the user supplied or corrected it";
pub(crate) const RETURNED: &str = "what {0} returned for {1}";
pub(crate) const FOR_EACH: &str = "for {0}, {1}";
const UNASKED: &str = "what the user said of it";

/// A calculation that exceeds both is beyond a sentence.
const MAX_BRACKETS: usize = 2;
const MAX_CHARS: usize = 250;
/// Of explanations of the names in explanations. Further down lies only how lists of options are put together.
const MAX_LEVELS: usize = 2;

pub(crate) struct Glossary<'a> {
    pub(crate) words: Words<'a>,
    facts: &'a Facts,
    origins: &'a Origins,
    /// Those that have been explained in place.
    explained: Vec<Term>,
    level: usize,
}

fn bracket_depth(text: &str) -> usize {
    let depths = text.chars().scan(0usize, |depth, c| {
        *depth = (*depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

/// Without naming any other value.
fn briefly(origin: &Term) -> String {
    match origin {
        Term::Words(words) => words.to_string(),
        Term::Phrase(CHOSEN | CHOSEN_OR_NAMED, _) => "what the user chose from a list".into(),
        Term::Phrase(EXTRACTED, _) => "what a model read in a text or the user supplied".into(),
        Term::Phrase(FOR_EACH, parts) if let [_, result] = &parts[..] => briefly(result),
        Term::Phrase(RETURNED, parts) if let [Term::Words(tool), _] = &parts[..] => format!("what {tool} returned"),
        _ => "worked out from earlier values".into(),
    }
}

impl<'a> Glossary<'a> {
    pub(crate) fn new(words: Words<'a>, facts: &'a Facts, origins: &'a Origins) -> Self {
        Self { words, facts, origins, explained: Vec::new(), level: 0 }
    }

    /// "Queue: the queue" would tell nothing, so such a value is explained on the spot.
    pub(crate) fn argument(&mut self, name: &str, value: &Term) -> Item {
        let label = nouns::spoken(name);
        let is_new = !self.words.named.contains_key(value);
        if is_new && matches!(value, Term::Var(..)) && self.words.term(value) == format!("the {label}") {
            self.explained.push(value.clone());
            return self.explain(&label, value);
        }
        self.value(&label, value)
    }

    /// Explains each name that has been used, and each that the explanations use.
    pub(crate) fn finish(mut self) -> Vec<Item> {
        let (mut items, mut next, mut level_ends) = (Vec::new(), 0, self.words.named.len());
        while let Some((term, (_, noun))) = self.words.named.get_index(next) {
            let (term, noun) = (term.clone(), noun.clone());
            if next == level_ends {
                (self.level, level_ends) = (self.level + 1, self.words.named.len());
            }
            if !self.explained.contains(&term) {
                items.push(self.explain(&noun, &term));
            }
            next += 1;
        }
        items
    }

    fn explain(&mut self, label: &str, term: &Term) -> Item {
        let origins: IndexSet<Term> = match term {
            Term::Var(Var::Session(name), _) => return Item::labelled(label, &self.session_value(name), Vec::new()),
            Term::Var(Var::Earlier { of, .. }, _) => return self.earlier_value(label, of),
            Term::Var(var, _) if let Some(value) = self.facts.value(var) => [value.clone()].into(),
            Term::Var(var, _) => self.origins_of(var).map(|it| self.facts.inputs.dated(var, it)).collect(),
            other => [other.clone()].into(),
        };
        if self.level >= MAX_LEVELS && origins.iter().any(|it| self.has_new_names(it)) {
            let briefly: IndexSet<_> = origins.iter().map(briefly).collect();
            return Item::labelled(label, &listed(&Vec::from_iter(briefly), "or"), Vec::new());
        }
        match origins.iter().collect::<Vec<_>>()[..] {
            [] => Item::labelled(label, UNASKED, Vec::new()),
            [Term::Defined(_, meaning)] => self.value(label, meaning),
            [only] => self.value(label, only),
            ref several => {
                let ways = several.iter().map(|it| Item::sentence(&self.calculation(it))).collect();
                Item::labelled(label, "one of these, depending on how the conversation went", ways)
            }
        }
    }

    fn origins_of(&self, var: &Var) -> impl Iterator<Item = &'a Term> + use<'a> {
        self.origins.get(var).into_iter().flat_map(IndexMap::values)
    }

    /// It names no other value, since any of those may have changed too.
    fn earlier_value(&self, label: &str, of: &Var) -> Item {
        let in_words = |origin: &Term| {
            let mut words = Words::new(self.words.workflow);
            let text = words.term(origin);
            if words.named.is_empty() && !origin.reads(&|_| true) { text } else { briefly(origin) }
        };
        let sources: IndexSet<_> = match of {
            Var::Session(name) => [self.session_value(name)].into(),
            _ => self.origins_of(of).map(in_words).collect(),
        };
        let source = if sources.is_empty() { UNASKED.into() } else { listed(&Vec::from_iter(sources), "or") };
        Item::labelled(
            label,
            &format!("as it was at an earlier step; it may have changed since. It was {source}"),
            Vec::new(),
        )
    }

    fn has_new_names(&self, value: &Term) -> bool {
        let mut trial = Words::new(self.words.workflow);
        trial.term(if let Term::Defined(_, meaning) = value { meaning } else { value });
        trial.named.keys().any(|it| !self.words.named.contains_key(it))
    }

    fn value(&mut self, label: &str, value: &Term) -> Item {
        let Term::Cases(cases, otherwise) = value else {
            return Item::labelled(label, &self.calculation(value), Vec::new());
        };
        let mut items: Vec<_> = cases.iter().map(|it| Item::sentence(&self.words.case(it))).collect();
        items.push(Item::sentence(&format!("otherwise {}", self.calculation(otherwise))));
        Item::labelled(label, "the first of these that applies", items)
    }

    fn calculation(&mut self, value: &Term) -> String {
        let mut trial = Words::new(self.words.workflow);
        let text = trial.term(value);

        let is_calculation =
            !matches!(value, Term::Phrase(CHOSEN | CHOSEN_OR_NAMED | EXTRACTED | RETURNED | FOR_EACH, _));
        let is_too_long = bracket_depth(&text) > MAX_BRACKETS && text.chars().count() > MAX_CHARS;
        if !is_calculation || !is_too_long || trial.named.is_empty() {
            return self.words.term(value);
        }
        let inputs: Vec<_> = trial.named.keys().map(|it| self.words.term(it)).collect();
        format!("worked out from {}, by a calculation that is too long to put in a sentence", listed(&inputs, "and"))
    }

    fn session_value(&self, name: &Name) -> String {
        let workflow = self.words.workflow;
        let sets_it = |flow: &&Flow| flow.states.iter().any(|it| it.action.stores() == Some(name));
        let flows = workflow.flows.values().filter(sets_it).map(|it| format!("the flow {}", nouns::quoted(&it.name)));
        let setters: Vec<_> = flows.chain(["your own systems".into()]).collect();
        let once = if workflow.session.get(name).is_some_and(|it| it.fixed) { " only once," } else { "" };
        format!("kept for the whole conversation, and set{once} by {}", listed(&setters, "or"))
    }
}
