//! The strict reader of yes and no. It is the only source of a user's consent in free text, and it uses no model.

use wf_engine::{Command, Question, Reading};
use wf_lang::{Json, Type, Word};

use super::{Message, fill};
use crate::words::{Kind, Phrases, Token};

impl Message<'_> {
    /// The reading of a message that is a yes or a no and nothing else, or that picks one of the flows proposed.
    pub(super) fn plain_answer(&self) -> Option<Reading> {
        let more =
            if let Question::Confirm(agree) = self.menu.question { Phrases::new(agree) } else { Phrases::default() };
        let agreement = self.agreement(&self.tokens, &more);
        let with = |command| Some(Reading { commands: vec![command], ..Reading::default() });
        match (self.menu.question, agreement) {
            (Question::Proposal(flows), None) => {
                let position = self
                    .position(&self.words.content(&self.tokens), flows.len())
                    .filter(|_| self.words.content(&self.tokens).len() == 1);
                with(Command::Start { flow: flows.get(position?)?.clone(), fill: Default::default(), another: false })
            }
            (Question::Slots, Some(agreed)) => {
                let asked = *self.asked().first()?;
                // To any other question, "ok" and "I changed my mind" are answers or small talk like any other.
                (*asked.slot.ty.required() == Type::Bool).then(|| fill(&asked.name, Json::Bool(agreed))).and_then(with)
            }
            (Question::Listen(_), _) | (_, None) => None,
            // "I changed my mind" withdraws what is waiting, and between tasks it may be a request.
            (Question::Waiting | Question::Open { .. }, Some(false))
                if self.tokens.iter().filter(|it| it.kind == Kind::Word).count() > 3 =>
            {
                None
            }
            (_, agreement) => Some(Reading { agreement, ..Reading::default() }),
        }
    }

    /// `Some` only if every token belongs to a yes, or every token to a no, apart from courtesies.
    fn agreement(&self, tokens: &[Token], more: &Phrases) -> Option<bool> {
        let is_question = tokens.iter().any(|token| matches!(&*token.word, "?" | "¿"));
        let mut words: Vec<Token> = tokens.iter().filter(|token| token.kind != Kind::Break).cloned().collect();
        self.drop_repeated_values(&mut words)?;
        let (mut rest, mut answer) = (words.as_slice(), None);
        while !rest.is_empty() {
            let lists = [
                (&self.words[Word::Polite], None),
                (&self.words[Word::Yes], Some(true)),
                (more, Some(true)),
                (&self.words[Word::No], Some(false)),
            ];
            let (length, says) =
                lists.into_iter().map(|(list, says)| (list.leading(rest), says)).max_by_key(|it| it.0)?;
            if length == 0 || says.zip(answer).is_some_and(|(says, answer)| says != answer) {
                return None;
            }
            (rest, answer) = (&rest[length..], answer.or(says));
        }
        answer.filter(|_| !is_question)
    }

    /// Removes "order W1000001" where that is what the slot holds already. `None` if any value is new.
    fn drop_repeated_values(&self, words: &mut Vec<Token>) -> Option<()> {
        while let Some((at, index)) = words
            .iter()
            .enumerate()
            .find_map(|(at, it)| if let Kind::Value(index) = it.kind { Some((at, index)) } else { None })
        {
            let slot = self.menu.slots.iter().find(|slot| {
                self.mentions[index].repeats(slot) && matches!(self.menu.question, Question::Confirm(_))
            })?;
            let name = self.words.naming(slot.slot, &words[..at]).into_iter().find(|range| range.end == at);
            words.drain(name.map_or(at, |range| range.start)..=at);
        }
        Some(())
    }

    /// "No, I'd like to keep them": a no to the pending question, with a reason that asks for nothing else.
    pub(super) fn opens_with_no(&self) -> bool {
        let Some(end) = self.tokens.iter().position(|token| token.kind == Kind::Break) else { return false };
        matches!(self.menu.question, Question::Confirm(_) | Question::Proposal(_))
            && self.agreement(&self.tokens[..=end], &Phrases::default()) == Some(false)
            && ![Word::Yes, Word::Unsure, Word::Correction, Word::Different].into_iter().any(|list| self.has(list))
            && self.mentions.is_empty()
    }
}
