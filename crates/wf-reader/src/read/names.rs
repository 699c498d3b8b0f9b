//! How much of an answer a `Text` slot takes, and finding a name in a sentence.

use wf_engine::{Command, Doubt, Menu, MenuSlot};
use wf_lang::{Slot, TextKind, Word, Workflow};
use wf_text::words::{Kind, Phrases, Token, stem, words};

use super::{Message, fill};

/// A longer run of words without capitals is no name.
const MAX_PLAIN_WORDS: usize = 5;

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

fn is_in_question(menu: &Menu<'_>, token: &Token) -> bool {
    words(&menu.wording).iter().any(|it| stem(&it.word) == stem(&token.word))
}

impl Message<'_> {
    /// The message as the answer to a question for one text.
    pub(super) fn text_answer(&self, slot: &MenuSlot<'_>) -> Option<Vec<Command>> {
        let is_unsure = self.has(Word::Unsure);
        if text_kind(self.menu.workflow, slot.slot, &self.menu.wording) == TextKind::Prose {
            let rest = self.words[Word::Unsure].removed_from(&self.tokens);
            let says_nothing = is_unsure && self.words.content(&rest).len() < 2;
            return (!says_nothing).then(|| vec![fill(&slot.name, self.original.trim().into())]);
        }
        if is_unsure || self.words[Word::Negation].find(&self.tokens).any(|it| !self.is_in_a_name(it.start)) {
            return None;
        }
        // "My name is Ana Silva" answers the next question too.
        let open = self.menu.slots.iter().filter(|it| it.value.is_none()).map(|it| (&it.name, it.slot));
        let both = self.introduced(&open.collect::<Vec<_>>(), true);
        if both.first().is_some_and(|it| it.0 == slot.name) {
            return Some(both.into_iter().map(|(slot, value)| fill(&slot, value)).collect());
        }
        match self.names()[..] {
            [] => None,
            [only] => Some(vec![fill(&slot.name, self.verbatim(self.typed(only))?)]),
            _ => Some(vec![Command::Doubt { slot: slot.name.clone(), why: Doubt::Ambiguous }]),
        }
    }

    fn is_capital(&self, token: &Token) -> bool {
        self.text[token.range.clone()].starts_with(char::is_uppercase)
    }

    /// "No Frills" is a shop.
    fn is_in_a_name(&self, at: usize) -> bool {
        self.tokens.get(at..at + 2).is_some_and(|pair| pair.iter().all(|it| self.is_capital(it) && it.word != "i"))
    }

    /// Whether it leads up to a name, and is no part of one.
    fn is_lead(&self, token: &Token) -> bool {
        let lists = [Word::Filler, Word::Polite, Word::Yes, Word::Acknowledgement, Word::Correction, Word::NameLead];
        lists.iter().any(|list| self.words[*list].has(token)) || is_in_question(self.menu, token)
    }

    fn names(&self) -> Vec<&[Token]> {
        let mut found: Vec<(Option<&Token>, &[Token])> = Vec::new();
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
        for clause in &clauses {
            found.extend(self.capitalised(clause));
        }
        if found.is_empty() {
            let plain = clauses.iter().filter(|it| clauses.len() == 1 || !it.iter().all(|it| self.is_lead(it)));
            return plain.filter_map(|it| self.after_lead(it)).collect();
        }
        // "Portland, Oregon" is one place.
        if let [(_, first), (None, second)] = found[..]
            && let Some([from, to]) = [first.first(), second.last()]
                .map(|it| self.tokens.iter().position(|own| Some(own) == it))
                .into_iter()
                .collect::<Option<Vec<_>>>()
                .as_deref()
            && to + 1 - from == first.len() + second.len() + 1
            && self.tokens[from + first.len()].word == ","
        {
            return vec![&self.tokens[*from..=*to]];
        }
        // To "Where from?", the name after "from".
        let is_asked_for = |lead: &Option<&Token>| lead.is_some_and(|it| is_in_question(self.menu, it));
        if found.len() > 1 && found.iter().any(|(lead, _)| is_asked_for(lead)) {
            found.retain(|(lead, _)| is_asked_for(lead));
        }
        found.into_iter().map(|(_, name)| name).collect()
    }

    /// Without the courtesies at its end.
    fn trimmed<'t>(&self, mut clause: &'t [Token]) -> &'t [Token] {
        let is_courtesy = |rest: &[Token]| {
            let is_name = clause.len() > rest.len() && rest.iter().all(|it| self.is_capital(it));
            rest[0].kind == Kind::Break || self.words[Word::Polite].leading(rest) == rest.len() && !is_name
        };
        while let Some(at) = (0..clause.len()).find(|at| is_courtesy(&clause[*at..])) {
            clause = &clause[..at];
        }
        clause
    }

    /// The runs of words with capitals, each with the word before it. Small words may stand inside one.
    fn capitalised<'t>(&self, clause: &'t [Token]) -> Vec<(Option<&'t Token>, &'t [Token])> {
        let is_part = |at: usize| {
            let token = &clause[at];
            let next = clause.get(at + 1);
            // Any sentence begins with a capital.
            let opens_name = !self.is_lead(token)
                && next.is_none_or(|it| {
                    self.is_capital(it) || it.kind == Kind::Break || ["of", "is"].contains(&&*it.word)
                })
                || self.words[Word::Article].has(token) && next.is_some_and(|it| self.is_capital(it));
            let is_pronoun =
                self.words[Word::Filler].has(token) && token.word.starts_with('i') && token.word.len() <= 3;
            let is_house_number =
                token.word.starts_with(char::is_numeric) && next.is_some_and(|it| self.is_capital(it));
            is_house_number || self.is_capital(token) && !is_pronoun && (at > 0 || opens_name)
        };
        let is_link =
            |it: &Token| it.kind == Kind::Break || ["of", "the", "de", "la", "van", "von", "&"].contains(&&*it.word);
        let (mut runs, mut at) = (Vec::new(), 0);
        while let Some(start) = (at..clause.len()).find(|it| is_part(*it)) {
            let reach = (start..clause.len()).take_while(|it| {
                is_part(*it) || is_link(&clause[*it]) || clause[*it].word.starts_with(char::is_numeric)
            });
            at = reach.filter(|it| !is_link(&clause[*it]) || is_part(*it)).last().unwrap_or(start) + 1;
            runs.push((start.checked_sub(1).map(|it| &clause[it]), &clause[start..at]));
        }
        runs
    }

    /// In a clause with no capitals to go by: what follows the last "from" or "is", or else all of it.
    fn after_lead<'t>(&self, clause: &'t [Token]) -> Option<&'t [Token]> {
        let opens_sentence = clause.first().is_some_and(|it| self.is_lead(it));
        let leads = self.words[Word::NameLead].find(clause).filter(|it| it.end < clause.len());
        let lead = leads.filter(|it| opens_sentence || is_in_question(self.menu, &clause[it.start])).last();
        let name = &clause[lead.as_ref().map_or(0, |it| it.end)..];
        let is_sentence = lead.is_none() && opens_sentence && name.len() > 2;
        (!is_sentence && name.len() <= MAX_PLAIN_WORDS).then_some(name)
    }
}
