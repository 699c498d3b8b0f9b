//! A bare yes or no. A yes to a `Confirm` is not read here: see [`crate::consent`].

use wf_engine::{Command, Question, Reading, Repair};
use wf_lang::{Json, Type, Word};

use super::{Message, fill};
use crate::consent::bare_answer;
use wf_text::words::{Kind, Token, stem, words};

impl Message<'_> {
    /// The reading of a message that is a yes or a no and nothing else, or that picks one of the flows proposed.
    pub(super) fn plain_answer(&self) -> Option<Reading> {
        let agreement = self.agreement(&self.tokens).or_else(|| self.denies_approval().then_some(false));
        let with = |command| Some(Reading { commands: vec![command], ..Reading::default() });
        let is_sentence = self.tokens.iter().filter(|it| it.kind == Kind::Word).count() > 2;
        match (self.menu.question, agreement) {
            (Question::Proposal(flows), None) => {
                let mut said =
                    self.words[Word::Polite].removed_from(&self.words[Word::Filler].removed_from(&self.tokens));
                said.retain(|token| token.kind != Kind::Break);
                // "The default address" repeats words that only one of them has.
                let has_all = |flow: &&wf_lang::Name| {
                    let about = self.menu.workflow.flows.get(*flow).map(|it| words(&it.about)).unwrap_or_default();
                    !said.is_empty()
                        && said.iter().all(|token| about.iter().any(|it| stem(&it.word) == stem(&token.word)))
                };
                let named =
                    flows.iter().position(|it| has_all(&it)).filter(|_| flows.iter().filter(has_all).count() == 1);
                let position = self.position(&said, flows.len()).filter(|_| said.len() == 1).or(named);
                with(Command::start(flows.get(position?)?.clone(), Default::default(), false))
            }
            (Question::Slots, Some(agreed)) if self.menu.suggestion.is_none() => {
                let asked = *self.asked().first()?;
                if let Some([only]) = asked.offered.map(|it| it.shown()).as_deref().filter(|_| agreed) {
                    return with(fill(&asked.name, only.value.clone()));
                }
                // To any other question, "ok" and "I changed my mind" are answers or small talk like any other.
                (*asked.slot.ty.required() == Type::Bool).then(|| fill(&asked.name, Json::Bool(agreed))).and_then(with)
            }
            (Question::Listen(_) | Question::Extraction(_), _) | (_, None) => None,
            // "I changed my mind" withdraws what is waiting, and between tasks it may be a request.
            (Question::Waiting, Some(false)) if is_sentence => with(Command::Repair(Repair::Cancel)),
            (Question::Open { .. }, Some(false)) if is_sentence => None,
            // It was no consent, so it needs no further reading.
            (Question::Confirm { .. }, Some(true)) => Some(Reading::default()),
            (_, agreement) => Some(Reading { agreement, ..Reading::default() }),
        }
    }

    fn agreement(&self, tokens: &[Token]) -> Option<bool> {
        let is_asked = matches!(self.menu.question, Question::Proposal(_) | Question::Slots);
        bare_answer(tokens, self.words, is_asked)
    }

    /// "No, that is not what I want": a no, and then an approval with a "not" in it.
    fn denies_approval(&self) -> bool {
        let clause = self.tokens.split(|it| it.kind == Kind::Break).rfind(|it| !it.is_empty()).unwrap_or_default();
        let Some(not) = self.words[Word::Negation].find(clause).next() else { return false };
        let after = &clause[not.end..];
        let is_denied = self.words[Word::Approval].leading(after) == after.len();
        let opening = &self.tokens[..self.tokens.partition_point(|it| it.range.start < clause[0].range.start)];
        matches!(self.menu.question, Question::Confirm { .. })
            && !after.is_empty()
            && is_denied
            && self.words[Word::Agreeing].removed_from(&clause[..not.start]).is_empty()
            && self.agreement(opening) == Some(false)
    }

    /// "Yes, sharing is fine", to a question for a `Bool`: an answer, with nothing after it that could take it back.
    pub(super) fn opening_answer(&self) -> Option<Command> {
        let asked = self.asked().into_iter().next().filter(|it| *it.slot.ty.required() == Type::Bool)?;
        let (opening, rest) = self.tokens.split_at(self.tokens.iter().position(|it| it.kind == Kind::Break)?);
        let is_yes = self.agreement(opening).filter(|_| rest[0].word != "?")?;
        let against = [
            Word::Contrast,
            Word::Unsure,
            Word::Correction,
            Word::Condition,
            Word::Delay,
            if is_yes { Word::Negation } else { Word::Yes },
        ];
        let is_plain = !against.iter().any(|list| self.words[*list].occurs_in(rest))
            && (is_yes || !self.words[Word::Approval].occurs_in(rest));
        is_plain.then(|| fill(&asked.name, Json::Bool(is_yes)))
    }

    /// "No, I'd like to keep them": a no to the pending question, with a reason that asks for nothing else.
    pub(super) fn opens_with_no(&self) -> bool {
        let Some(end) = self.tokens.iter().position(|token| token.kind == Kind::Break) else { return false };
        matches!(self.menu.question, Question::Confirm { .. } | Question::Proposal(_))
            && self.agreement(&self.tokens[..=end]) == Some(false)
            && ![Word::Yes, Word::Acknowledgement, Word::Unsure, Word::Correction, Word::Different]
                .into_iter()
                .any(|list| self.has(list))
            && self.mentions.is_empty()
    }
}
