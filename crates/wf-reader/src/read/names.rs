//! How much of an answer a `Text` slot takes, and finding a name in a sentence.

use std::ops::Range;

use wf_engine::{Command, Doubt, Menu, MenuSlot};
use wf_lang::{Json, Name, Slot, TextKind, Type, Word, Workflow};
use wf_text::words::{Kind, Phrases, Token, stem, tokens, words};

use super::roles::Span;
use super::senses::Sense;
use super::{Message, fill};
use crate::context::{self, Role, Stance};

/// A longer run of words without capitals is no name.
const MAX_PLAIN_WORDS: usize = 5;
/// At a name's edge, the tagger's chances in this range leave it open where the name ends.
const DOUBTFUL: Range<f32> = 0.25..0.75;

/// The author's mark, or else what the slot is called, or else its question. With no sign at all, nothing is cut.
pub fn text_kind(workflow: &Workflow, slot: &Slot, question: &str) -> TextKind {
    let [prose, name] = [Word::ProseCue, Word::NameCue].map(|list| Phrases::new(workflow.wording.words(list)));
    let by_cues = |text: &str| {
        let said = words(text);
        let cues = [(&prose, TextKind::Prose), (&name, TextKind::Name)];
        cues.into_iter().find(|(list, _)| list.occurs_in(&said)).map(|(_, kind)| kind)
    };
    slot.text.or_else(|| by_cues(&slot.called.join(" "))).or_else(|| by_cues(question)).unwrap_or(TextKind::Prose)
}

pub(super) fn takes_a_name(menu: &Menu<'_>, slot: &MenuSlot<'_>) -> bool {
    is_for_a_name(menu.workflow, slot.slot, if slot.asked.is_some() { &menu.wording } else { "" })
}

fn is_for_a_name(workflow: &Workflow, slot: &Slot, question: &str) -> bool {
    !slot.chosen && matches!(slot.ty.required(), Type::Text(_)) && text_kind(workflow, slot, question) == TextKind::Name
}

pub(crate) fn asks_for_names(workflow: &Workflow) -> bool {
    workflow.flows.values().flat_map(|flow| flow.slots.values()).any(|slot| is_for_a_name(workflow, slot, ""))
}

/// Whether a name is awaited, and the cleaned text is an English sentence whose writer may not give names a capital.
pub(crate) fn may_hide_names(menu: &Menu<'_>, text: &str) -> bool {
    let awaits = |slot: &MenuSlot<'_>| slot.value.is_none() && takes_a_name(menu, slot);
    if !menu.running || !menu.slots.iter().any(awaits) || menu.workflow.wording.replaces(Word::Yes) {
        return false;
    }
    let tokens = tokens(text, 0..text.len());
    // Phones give a capital to the first word of a sentence, and to "I".
    let is_chosen_capital = |token: &Token| {
        text[token.range.clone()].starts_with(char::is_uppercase)
            && !matches!(&*token.word, "i" | "im" | "id" | "ill" | "ive")
    };
    let mut inner_words = tokens.split(|it| it.kind == Kind::Break && it.word != ",").flat_map(|it| it.iter().skip(1));
    tokens.iter().filter(|it| it.kind == Kind::Word).count() > 1 && !inner_words.any(is_chosen_capital)
}

/// A small word that a family name may begin with.
fn is_prefix(token: &Token) -> bool {
    const PREFIXES: [&str; 18] = [
        "al", "bin", "da", "das", "de", "del", "della", "den", "der", "di", "dos", "du", "el", "la", "le", "ter",
        "van", "von",
    ];
    PREFIXES.contains(&&*token.word)
}

fn is_particle(token: &Token) -> bool {
    is_prefix(token) || ["of", "&"].contains(&&*token.word)
}

fn is_in_question(menu: &Menu<'_>, token: &Token) -> bool {
    words(&menu.wording).iter().any(|it| stem(&it.word) == stem(&token.word))
}

impl Message<'_> {
    /// The message as the answer to a question for one text.
    pub(super) fn text_answer(&self, slot: &MenuSlot<'_>, senses: &[Sense]) -> Option<Vec<Command>> {
        let is_unsure = self.has(Word::Unsure);
        if text_kind(self.menu.workflow, slot.slot, &self.menu.wording) == TextKind::Prose {
            let rest = self.words[Word::Unsure].removed_from(&self.tokens);
            let says_nothing = is_unsure && self.words.content(&rest).len() < 2;
            return (!says_nothing).then(|| vec![fill(&slot.name, self.original.trim().into())]);
        }
        if is_unsure {
            // "Probably Leeds".
            let [only] = self.candidates(slot)[..] else { return None };
            let why = Doubt::Unsure(self.spelling_of(only)?);
            return self
                .is_capital(&self.tokens[only.tokens.start])
                .then(|| vec![Command::Doubt { slot: slot.name.clone(), why }]);
        }
        // "My name is Ana Silva" answers the next question too.
        let open = self.menu.slots.iter().filter(|it| it.value.is_none()).map(|it| (&it.name, it.slot));
        let both = self.introduced(&open.collect::<Vec<_>>(), true);
        if both.first().is_some_and(|it| it.0 == slot.name) {
            return Some(both.into_iter().map(|(slot, value)| fill(&slot, value)).collect());
        }
        let mut given = self.given(senses, &[]);
        given.retain(|it| !it.slots.contains(&slot.name));
        let others =
            self.menu.flow.and_then(|flow| self.commands_for(flow, &given.iter().collect::<Vec<_>>(), &[], false));
        let mut commands = others.unwrap_or_default();
        let doubt = |why| Command::Doubt { slot: slot.name.clone(), why };
        match self.candidates(slot)[..] {
            [] => {}
            [only] if only.stance == Stance::Gives && self.has_sure_ends(only) => {
                commands.push(fill(&slot.name, self.spelling_of(only)?))
            }
            [only] => commands.push(doubt(Doubt::Unsure(self.spelling_of(only)?))),
            _ => commands.push(doubt(Doubt::Ambiguous)),
        }
        (!commands.is_empty()).then_some(commands)
    }

    fn is_all_said(&self, name: &Span) -> bool {
        self.words.content(&self.tokens).iter().all(|word| self.tokens[name.tokens.clone()].contains(word))
    }

    /// An unknown word after it may belong to it, and several in lower case may be a name and something else.
    fn has_sure_ends(&self, name: &Span) -> bool {
        let tokens = &self.tokens[name.tokens.clone()];
        let follows_a_lead =
            name.role != Role::None && self.tokens.get(name.tokens.end).is_none_or(|it| it.kind == Kind::Break);
        let is_short = tokens.len() <= 2 && self.is_all_said(name);
        let is_ordinary = tokens.iter().all(|it| context::is_known(&it.word) && !self.is_capital(it));
        let is_rambling = tokens.len() > MAX_PLAIN_WORDS && !tokens.iter().any(|it| self.is_capital(it));
        if is_ordinary || is_rambling || self.tokens.get(name.tokens.end).is_some_and(|it| self.is_unknown(it)) {
            return false;
        }
        if self.tokens.iter().filter(|it| it.kind != Kind::Break).eq(tokens) {
            return true;
        }
        if tokens.last().is_some_and(|it| self.is_capital(it)) {
            let edges = [name.tokens.start.wrapping_sub(1), name.tokens.start, name.tokens.end - 1, name.tokens.end];
            return !edges
                .iter()
                .filter_map(|at| self.tokens.get(*at))
                .any(|it| DOUBTFUL.contains(&self.name_chance(it)));
        }
        // Any other unknown word could as well be the name.
        let is_alone = self
            .spans
            .iter()
            .all(|it| it.label.is_some() || it.tokens == name.tokens || self.is_capital(&self.tokens[it.tokens.start]));
        is_short || is_alone && (follows_a_lead || !self.typed(tokens).contains(' '))
    }

    fn spelling_of(&self, span: &Span) -> Option<Json> {
        self.verbatim(self.typed(&self.tokens[span.tokens.clone()]))
    }

    /// The names that the slot may take: those in its own role, or else those that are in no other slot's.
    fn candidates(&self, slot: &MenuSlot<'_>) -> Vec<&Span> {
        let role = self.role_of(&slot.name);
        let others: Vec<Name> = self
            .menu
            .slots
            .iter()
            .filter(|it| it.name != slot.name && takes_a_name(self.menu, it))
            .map(|it| it.name.clone())
            .collect();
        let mut names: Vec<&Span> = self
            .spans
            .iter()
            .filter(|it| it.label.is_none() && matches!(it.stance, Stance::Gives | Stance::Unclear))
            .collect();
        // Among other words, only its role shows a name in lower case to be a place.
        let is_marked = |it: &&Span| self.is_capital(&self.tokens[it.tokens.start]);
        names.retain(|it| role == Role::None || it.role != Role::None || is_marked(it) || self.is_all_said(it));
        names.retain(|it| {
            it.role == role && role != Role::None || it.role.suits(role) && self.by_role(it.role, &others).is_none()
        });
        // "A drama movie", to a question about a movie.
        let describes = |it: &&Span| {
            role == Role::None
                && self.tokens.get(it.tokens.end).is_some_and(|next| {
                    !self.words[Word::Filler].has(next) && next.kind == Kind::Word && is_in_question(self.menu, next)
                })
        };
        // Whoever writes other names with capitals would have written this one so.
        let uses_capitals = self.spans.iter().any(|it| it.label.is_none() && is_marked(&it));
        names.retain(|it| !uses_capitals || is_marked(it) || describes(it) || it.role == role && role != Role::None);
        let is_in_role = |it: &&Span| it.role == role;
        let preferences: [&dyn Fn(&&Span) -> bool; 4] =
            [&describes, &is_marked, &is_in_role, &|it| it.stance == Stance::Gives && role == Role::None];
        for is_preferred in preferences {
            if names.iter().any(is_preferred) {
                names.retain(is_preferred);
            }
        }
        names
    }

    /// The running task's open slots that a name's role gives it to, though they were not asked for: "…, going to Reno".
    pub(super) fn named_by_role(&self) -> Vec<(Name, Json, &Span)> {
        let slots: Vec<&MenuSlot<'_>> = self
            .menu
            .slots
            .iter()
            .filter(|it| self.is_in_task() && takes_a_name(self.menu, it) && !it.name.contains(['.', '/']))
            .collect();
        let names: Vec<Name> = slots.iter().map(|it| it.name.clone()).collect();
        let found = |slot: &&MenuSlot<'_>| {
            let is_its = |it: &&Span| {
                it.label.is_none() && self.by_role(it.role, &names).is_some_and(|all| all == [slot.name.clone()])
            };
            let [only] = self.spans.iter().filter(is_its).collect::<Vec<_>>()[..] else { return None };
            let is_sure = only.stance == Stance::Gives && self.is_capital(&self.tokens[only.tokens.start]);
            Some((slot.name.clone(), self.spelling_of(only).filter(|_| is_sure)?, only))
        };
        slots.iter().filter(|it| it.value.is_none()).filter_map(found).collect()
    }

    /// The names that the message gives to a slot by what that is called: "…, my surname is Okoye". Each comes with the
    /// place of its first token.
    pub(super) fn named_outright(&self) -> Vec<(Name, Json, usize)> {
        // Only capitals tell a name from "my surname is misspelled".
        if !self.text.contains(char::is_lowercase) || !self.menu.workflow.is_english() {
            return vec![];
        }
        let mut found = Vec::new();
        for (name, slot) in self.all_slots() {
            if !is_for_a_name(self.menu.workflow, slot, "") || self.menu.settled.contains(&name) || name.contains('.') {
                continue;
            }
            let [label] = &self.words.naming(slot, &self.tokens)[..] else { continue };
            let is_own = label.start.checked_sub(1).map(|at| &self.tokens[at]).is_none_or(|before| {
                before.kind == Kind::Break || before.word == "my" || self.words[Word::Article].has(before)
            });
            let Some((link, rest)) = self.tokens[label.end..].split_first() else { continue };
            let ends = |it: &Token| it.kind == Kind::Break || self.words[Word::Joiner].has(it);
            let (words, after) = rest.split_at(rest.iter().position(ends).unwrap_or(rest.len()));
            let is_name = words.last().is_some_and(|it| self.is_capital(it))
                && words.iter().all(|it| it.kind == Kind::Word && (self.is_capital(it) || is_prefix(it)))
                && words.iter().all(|it| !self.is_lead(it) && !self.words[Word::Negation].has(it));
            // That of "St. John" ends no sentence.
            let is_full_stop =
                after.first().is_some_and(|it| it.word == ".") && words.last().is_some_and(|it| it.word.len() > 2);
            let is_whole = after.first().is_none_or(|it| it.word != "?")
                && after.get(1).is_none_or(|it| is_full_stop || !self.is_capital(it) || self.is_lead(it));
            if is_own && ["is", ":"].contains(&&*link.word) && is_name && is_whole {
                found.extend(self.verbatim(self.typed(words)).map(|value| (name.clone(), value, label.end + 1)));
            }
        }
        // A word that two slots go by says too little.
        let is_shared = |own: &(Name, Json, usize)| found.iter().any(|it| it.2 == own.2 && it.0 != own.0);
        found.iter().filter(|it| !is_shared(it)).cloned().collect()
    }

    fn name_chance(&self, token: &Token) -> f32 {
        self.tags.iter().find(|(range, _)| *range == token.range).map_or(0.0, |(_, chance)| *chance)
    }

    /// Whether it has a capital, or would have one from a more careful writer.
    pub(super) fn is_capital(&self, token: &Token) -> bool {
        self.text[token.range.clone()].starts_with(char::is_uppercase) || self.name_chance(token) > 0.5
    }

    /// Whether it leads up to a name, and is no part of one.
    fn is_lead(&self, token: &Token) -> bool {
        let lists = [
            Word::Filler,
            Word::Polite,
            Word::Yes,
            Word::Acknowledgement,
            Word::Correction,
            Word::Unsure,
            Word::NameLead,
        ];
        lists.iter().any(|list| self.words[*list].has(token)) || is_in_question(self.menu, token)
    }

    /// Where the names stand, if the running task has a slot for one.
    pub(super) fn find_names(&self) -> Vec<Range<usize>> {
        if !self.is_in_task() || !self.menu.slots.iter().any(|it| takes_a_name(self.menu, it)) {
            return vec![];
        }
        let place = |token: Option<&Token>| self.tokens.iter().position(|it| Some(it) == token);
        let mut found: Vec<Range<usize>> = Vec::new();
        for name in self.names() {
            let Some((first, last)) = place(name.first()).zip(place(name.last())) else { continue };
            let is_joined = |at: &usize| &self.text[self.tokens[at - 1].range.end..self.tokens[*at].range.start] == "-";
            let last = (last + 1..self.tokens.len()).take_while(is_joined).last().unwrap_or(last);
            let is_capital = |at: usize| self.is_capital(&self.tokens[at]);
            match found.last_mut() {
                Some(earlier) if first < earlier.end => earlier.end = earlier.end.max(last + 1),
                // "Portland, Oregon" is one place.
                Some(earlier)
                    if earlier.end + 1 == first
                        && self.tokens[earlier.end].word == ","
                        && is_capital(earlier.start)
                        && is_capital(first) =>
                {
                    earlier.end = last + 1
                }
                _ => found.push(first..last + 1),
            }
        }
        found
    }

    fn names(&self) -> Vec<&[Token]> {
        let mut found: Vec<&[Token]> = Vec::new();
        // The point of "St. Louis" ends no sentence.
        let is_short =
            |at: usize| at > 0 && self.tokens[at - 1].word.len() <= 2 && self.is_capital(&self.tokens[at - 1]);
        let ends = |at: &usize| {
            self.tokens.get(*at).is_none_or(|it| it.kind == Kind::Break && !(it.word == "." && is_short(*at)))
        };
        let mut start = 0;
        let mut clauses = Vec::new();
        for end in (0..=self.tokens.len()).filter(ends) {
            clauses.push(self.trimmed(&self.tokens[start..end]));
            start = (end + 1).min(self.tokens.len());
        }
        clauses.retain(|it| !it.is_empty());
        let dates = self.lexicon.find(self.menu, &self.text, &Type::DATE, false);
        let is_value = |token: &Token| {
            matches!(token.kind, Kind::Value(_)) || dates.iter().any(|it| it.range.contains(&token.range.start))
        };
        for clause in &clauses {
            found.extend(self.capitalised(clause, is_value));
        }
        // With no capital to go by, a name is what no list and no training line has.
        let has_capitals = !found.is_empty();
        for clause in clauses.iter().filter(|it| !it.iter().all(|it| self.is_lead(it)) || clauses.len() == 1) {
            let runs: Vec<&[Token]> =
                clause.split(|it| !self.is_unknown(it) || is_value(it)).filter(|it| !it.is_empty()).collect();
            let is_bare = !has_capitals && clause.len() <= MAX_PLAIN_WORDS && self.is_bare_name(clause);
            found.extend(
                if is_bare { vec![*clause] } else { runs }
                    .into_iter()
                    .filter(|run| !run.iter().any(|it| found.iter().any(|name| name.contains(it))))
                    .collect::<Vec<_>>(),
            );
        }
        found.retain(|name| name.iter().any(|it| it.word.starts_with(char::is_alphabetic)) || clauses == [*name]);
        found.sort_by_key(|it| it[0].range.start);
        found
    }

    /// Without the courtesies at its end.
    fn trimmed<'t>(&self, mut clause: &'t [Token]) -> &'t [Token] {
        let is_courtesy = |rest: &[Token]| {
            let is_name = clause.len() > rest.len() && rest.iter().all(|it| self.is_capital(it));
            rest.iter().all(|it| it.kind == Kind::Break)
                || self.words[Word::Polite].leading(rest) == rest.len() && !is_name
        };
        while let Some(at) = (0..clause.len()).find(|at| is_courtesy(&clause[*at..])) {
            clause = &clause[..at];
        }
        clause
    }

    /// The runs of words with capitals. Small words may stand inside one.
    fn capitalised<'t>(&self, clause: &'t [Token], is_value: impl Fn(&Token) -> bool) -> Vec<&'t [Token]> {
        let is_part = |at: usize| {
            let token = &clause[at];
            let next = clause.get(at + 1);
            // Any sentence begins with a capital.
            let opens_name = !self.is_lead(token)
                && !context::is_in_a_class(&token.word)
                && next.is_none_or(|it| {
                    self.is_capital(it) || it.kind == Kind::Break || it.word == "is" || is_particle(it)
                })
                || self.words[Word::Article].has(token) && next.is_some_and(|it| self.is_capital(it));
            let is_pronoun =
                self.words[Word::Filler].has(token) && token.word.starts_with('i') && token.word.len() <= 3;
            let is_house_number =
                token.word.starts_with(char::is_numeric) && next.is_some_and(|it| self.is_capital(it));
            !is_value(token) && (is_house_number || self.is_capital(token) && !is_pronoun && (at > 0 || opens_name))
        };
        let is_link = |it: &Token| it.kind == Kind::Break || it.word == "the" || is_particle(it);
        let (mut runs, mut at) = (Vec::new(), 0);
        while let Some(start) = (at..clause.len()).find(|it| is_part(*it)) {
            let reach = (start..clause.len()).take_while(|it| {
                is_part(*it) || is_link(&clause[*it]) || clause[*it].word.starts_with(char::is_numeric)
            });
            // "van der Berg", but not "the van Ana drove", or the Spanish "salgo de Madrid".
            let first = (at..start).rev().take_while(|it| is_prefix(&clause[*it])).last().unwrap_or(start);
            let is_other_word =
                !self.menu.workflow.is_english() || first > 0 && self.words[Word::Article].has(&clause[first - 1]);
            at = reach.filter(|it| !is_link(&clause[*it]) || is_part(*it)).last().unwrap_or(start) + 1;
            runs.push(&clause[if is_other_word { start } else { first }..at]);
        }
        runs
    }

    fn is_unknown(&self, token: &Token) -> bool {
        let is_listed =
            self.is_lead(token) || self.words[Word::Negation].has(token) || self.words[Word::Joiner].has(token);
        token.kind == Kind::Word
            && token.word.starts_with(char::is_alphabetic)
            && !is_listed
            && !context::is_known(&token.word)
    }

    /// "new york", "the hague": a whole clause that opens no sentence.
    fn is_bare_name(&self, clause: &[Token]) -> bool {
        let is_plain = |it: &Token| it.kind == Kind::Word && !self.words[Word::Negation].has(it);
        let is_link = |it: &Token| self.words[Word::Article].has(it) || it.word == "of";
        clause.iter().all(|it| is_plain(it) && (!self.is_lead(it) || is_link(it) || clause.len() == 1))
            && (clause.len() < 3 || !context::is_known(&clause[0].word) || is_link(&clause[0]))
    }
}
