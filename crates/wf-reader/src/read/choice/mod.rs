//! Choosing among facts: by position, by name or attribute, or by superlative. What fits several options is never guessed.

mod marks;
mod parts;
mod pick;
mod scope;
mod times;
mod traits;

use std::collections::HashSet;

use wf_engine::{Command, Doubt, MenuSlot, Offered};
use wf_lang::{Json, Name, Word};

use super::{Message, fill};
use crate::classify::{Class, Meaning};
use marks::{Mark, Marker};
use traits::{Sort, Trait, pieces};
use wf_text::parse::{Setting, clean};
use wf_text::words::{Kind, Token, stem, tokens, words};

/// A longer text chooses nothing.
const MAX_TOKENS: usize = 512;
/// Anything shorter may be a size or a model.
const MIN_CODE_CHARS: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    /// The user is looking at this list.
    Direct,
    /// It was said before the list was loaded, and may be about other things too.
    Held,
    /// A choice from it has been made.
    Correction,
}

/// One text, against one list.
struct Chooser<'a> {
    message: &'a Message<'a>,
    slot: &'a MenuSlot<'a>,
    offered: &'a Offered,
    mode: Mode,
    takes_positions: bool,
    /// Of each option, and then of the thing that is replaced.
    traits: Vec<Vec<Trait<'a>>>,
    /// Where that one is among them.
    like: Option<usize>,
    shown: Vec<usize>,
    has_names: bool,
    /// The options are known by the names of things within them, as an order is.
    has_parts: bool,
    asking: HashSet<String>,
    tokens: Vec<Token>,
    marks: Vec<Mark>,
}

/// A change to an earlier choice.
pub(super) struct Rechoice {
    pub(super) command: Command,
    /// How many of the message's words it accounts for.
    pub(super) weight: usize,
    /// Its options are not things with names, such as a task could be about: they are colours or cards.
    pub(super) is_detail: bool,
}

impl<'a> Chooser<'a> {
    fn new(message: &'a Message<'a>, slot: &'a MenuSlot<'a>, text: &str, mode: Mode) -> Option<Self> {
        let (offered, currency) = (slot.offered?, message.menu.workflow.currency);
        let mut traits: Vec<_> = offered.options.iter().map(|it| traits::of_offer(it, currency)).collect();
        let variants = traits::variants_in(&slot.slot.ty);
        traits.iter_mut().for_each(|it| traits::add_synonyms(it, &variants));
        let names = || traits.iter().flatten().filter(|it| it.sort == Sort::Name);
        let (has_names, has_parts) = (names().next().is_some(), names().any(|it| it.group > 0));
        let like = offered.like.as_ref().map(|_| traits.len());
        traits.extend(offered.like.iter().map(|it| traits::of_value(it, None, currency)));
        let called = message.menu.slots.iter().flat_map(|it| &it.slot.called);
        let asking = message.menu.flows.iter().map(|it| &it.about).chain(called).flat_map(|it| words(it));
        let asking = asking.map(|it| stem(&it.word)).collect();
        let mut plain: Vec<Token> = Some(pieces(text, 0..text.len())).filter(|it| it.len() <= MAX_TOKENS)?;
        // "On second thought" names no position.
        let phrases: Vec<_> = message.words[Word::Correction].find(&plain).filter(|it| it.len() > 2).collect();
        phrases
            .into_iter()
            .flatten()
            .for_each(|at| plain[at] = Token { word: ",".into(), kind: Kind::Break, ..plain[at].clone() });
        let marker =
            Marker { options: &traits, words: message.words, asking: &asking, is_direct: mode == Mode::Direct };
        let setting = Setting { today: message.menu.today, locale: message.menu.locale };
        let times = times::mark(text, &mut plain, &traits, setting);
        let (tokens, marks) = marker.mark(&plain, times);
        let all_shown = offered.shown();
        let shown = (0..offered.options.len())
            .filter(|at| all_shown.iter().any(|it| std::ptr::eq(*it, &offered.options[*at])))
            .collect();
        let takes_positions = mode == Mode::Direct;
        let mut chooser = Self {
            message,
            slot,
            offered,
            mode,
            takes_positions,
            traits,
            like,
            shown,
            has_names,
            has_parts,
            asking,
            tokens,
            marks,
        };
        chooser.scope();
        Some(chooser)
    }

    fn marks_at(&self, token: &Token) -> Option<&Mark> {
        if let Kind::Value(index) = token.kind { self.marks.get(index) } else { None }
    }

    fn traits_at(&self, token: &Token) -> impl Iterator<Item = &Trait<'a>> {
        self.marks_at(token).into_iter().flat_map(|it| &it.holders).map(|(option, index)| &self.traits[*option][*index])
    }

    /// Whether it says what a thing is, and not only what it is like.
    fn is_head(&self, token: &Token) -> bool {
        self.marks_at(token).is_some_and(|it| it.holders.is_empty() && !it.is_whole)
            || self.traits_at(token).any(|it| it.sort != Sort::Other)
    }

    fn is_field(&self, token: &Token) -> bool {
        self.traits.iter().flatten().flat_map(|it| &it.field).any(|it| self.message.words.are_alike(&token.word, it))
    }
}

impl Message<'_> {
    /// Whether a choice, or a change to one, would go unnoticed.
    pub(super) fn is_too_long_to_choose(&self) -> bool {
        self.menu.slots.iter().any(|it| it.offered.is_some())
            && pieces(&self.text, 0..self.text.len()).len() > MAX_TOKENS
    }

    /// What the user said earlier about the list that has just been loaded. The latest message that says anything counts.
    pub(super) fn described(&self) -> Option<Command> {
        let slot = *self.asked().first()?;
        let read = |message: &String| {
            let text = self.own_share(&self.without_answers(&clean(&wf_text::own_words(message))));
            self.by_code(slot, &text).or_else(|| Some(Chooser::new(self, slot, &text, Mode::Held)?.choice()?.0))
        };
        self.menu.messages.iter().rev().find_map(read)
    }

    /// What has filled a slot describes no option: a user id that holds a name, or the "2" of "add 2 bags".
    fn without_answers(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for slot in self.menu.slots.iter().filter(|it| !it.slot.chosen && !it.name.contains('.')) {
            let (Some(answer), ty) = (slot.value, slot.slot.ty.required()) else { continue };
            let is_answer = |value: &Json| ty.decode(value).is_ok_and(|value| ty.decode(answer) == Ok(value));
            let finds = self.lexicon.find(self.menu, &text, ty, false);
            if let Some(found) = finds.into_iter().find(|it| it.value.as_ref().is_ok_and(is_answer)) {
                text.replace_range(found.range, "");
            }
        }
        text
    }

    /// Of a message that asked for several things, the clauses that are about the running one.
    fn own_share(&self, text: &str) -> String {
        let all = tokens(text, 0..text.len());
        let clauses = all.split_inclusive(|it| it.kind == Kind::Break || self.words[Word::Joiner].has(it));
        let (mut about, mut shares): (Option<&Name>, _) = (None, Vec::new());
        for clause in clauses {
            let Some(range) = clause.first().zip(clause.last()).map(|it| it.0.range.start..it.1.range.end) else {
                continue;
            };
            let asks = self.words[Word::Question].leading(clause) > 0;
            let is_keyed = |class: &&Class| self.has_verb_of(class, clause);
            let hits = |class: &&Class| clause.iter().filter(|it| class.names.contains(&stem(&it.word))).count();
            // "To my gift card" has the words of a change of payment, and asks for none.
            let is_named = |class: &&Class| {
                let has_keys = self.lexicon.examples.classes.iter().any(|it| !it.keys.is_empty());
                let is_waiting = self.menu.tasks.iter().any(|it| class.meaning.route() == Some(&it.flow.name));
                hits(class) > usize::from(has_keys)
                    && (asks || class.meaning.has_choice(self.menu.workflow) && (!has_keys || is_waiting))
            };
            let flows = || self.lexicon.examples.classes.iter().filter(|it| matches!(it.meaning, Meaning::Flow(_)));
            let by_names = || flows().filter(|it| it.keys.is_empty()).filter(is_named).max_by_key(hits);
            let by_words = || flows().find(is_keyed).or_else(by_names)?.meaning.route();
            about = self.patterned(&text[range.clone()]).map(|flow| &flow.name).or_else(by_words).or(about);
            shares.push((about, &text[range]));
        }
        let own = self.menu.flow.map(|it| &it.name);
        let is_shared = shares.iter().any(|it| it.0 == own);
        let kept = shares.iter().filter(|it| !is_shared || it.0.is_none() || it.0 == own);
        kept.map(|it| it.1).collect::<Vec<_>>().join(" ")
    }

    /// The answer to the list that the user is looking at, with how many words it accounts for.
    pub(super) fn chosen(&self, slot: &MenuSlot<'_>) -> Option<(Command, usize)> {
        let by_code = self.by_code(slot, &self.text).map(|command| (command, 1));
        by_code.or_else(|| Chooser::new(self, slot, &self.text, Mode::Direct)?.choice().map(|it| (it.0, it.2)))
    }

    /// Where options are known by codes of letters and digits, one such code settles it, whatever else is said.
    fn by_code(&self, slot: &MenuSlot<'_>, text: &str) -> Option<Command> {
        let (offered, said) = (slot.offered.filter(|it| !it.many && it.like.is_none())?, words(text));
        let is_code = |word: &str| {
            word.len() >= MIN_CODE_CHARS && word.contains(char::is_numeric) && word.contains(char::is_alphabetic)
        };
        let code_of = |key: &Json| match &words(key.as_str()?)[..] {
            [only] if is_code(&only.word) => Some(only.word.clone()),
            _ => None,
        };
        let codes: Vec<String> = offered.options.iter().map(|it| code_of(&it.value)).collect::<Option<_>>()?;
        let is_like_them = |it: &&Token| is_code(&it.word) && codes.iter().any(|code| code.len() == it.word.len());
        let [named] = said.iter().filter(is_like_them).collect::<Vec<_>>()[..] else { return None };
        if [Word::Negation, Word::Except, Word::Contrast].iter().any(|list| self.words[*list].occurs_in(&said)) {
            return None;
        }
        let is_in_a_label = || offered.options.iter().any(|it| words(&it.label).iter().any(|it| it.word == named.word));
        match codes.iter().position(|code| *code == named.word) {
            Some(at) => Some(fill(&slot.name, offered.options[at].value.clone())),
            None if is_in_a_label() => None,
            None => Some(Command::Doubt { slot: slot.name.clone(), why: Doubt::NoSuchOption }),
        }
    }

    /// A correction of an earlier choice: "actually the red one". It is for the list that accounts for the most words.
    pub(super) fn chosen_again(&self) -> Option<Rechoice> {
        let is_open = |slot: &&MenuSlot<'_>| {
            slot.offered.is_some() && slot.asked.is_none() && (slot.slot.chosen || self.mentions.is_empty())
        };
        let is_question = self.text.trim_end().ends_with('?') && !self.has(Word::Wish)
            || self.words[Word::Question].leading(&self.tokens) > 0 && !self.has(Word::Wish);
        // "Yes, those are all the items" does not choose them all.
        let is_yes =
            self.words[Word::Yes].leading(&self.tokens) > 0 && self.has(Word::All) && !self.has(Word::Contrast);
        let is_question = is_question && !self.has(Word::Addition);
        let open: Vec<&MenuSlot<'_>> =
            self.menu.slots.iter().filter(is_open).filter(|_| !is_question && !is_yes).collect();
        let read = |slot: &&MenuSlot<'_>| {
            let mut chooser = Chooser::new(self, slot, &self.text, Mode::Correction)?;
            chooser.takes_positions = open.len() == 1 && self.has(Word::Correction);
            let ((command, options, weight), held) = (chooser.choice()?, chooser.held());
            let is_changed = match &command {
                Command::Fill { .. } => options.len() != held.len() || options.iter().any(|it| !held.contains(it)),
                Command::Doubt { why: Doubt::Between(_), .. } => {
                    !held.is_empty()
                        && (chooser.offered.many && !chooser.has_parts || !options.iter().any(|it| held.contains(it)))
                }
                Command::Doubt { why: Doubt::Partly { .. }, .. } => true,
                _ => return None,
            };
            let is_detail = !chooser.has_names || chooser.like.is_some();
            // Of two that fit equally, the one whose flow is still running.
            let rank = (weight, is_changed, !chooser.has_parts, slot.held.is_some());
            Some((rank, slot.name.clone(), Rechoice { command, weight, is_detail }))
        };
        let mut found: Vec<_> = open.iter().rev().filter_map(read).collect();
        found.sort_by_key(|it| it.0);
        let (rank, slot, best) = found.pop().filter(|it| it.0.1)?;
        let is_clear = found.last().is_none_or(|it| it.0 < rank);
        Some(if is_clear { best } else { Rechoice { command: Command::Doubt { slot, why: Doubt::Ambiguous }, ..best } })
    }
}
