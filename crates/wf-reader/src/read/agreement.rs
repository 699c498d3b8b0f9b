//! The strict reader of yes and no. It is the only source of a user's consent in free text, and it uses no model.

use wf_engine::{Command, Question, Reading, Repair};
use wf_lang::{Json, Type, Word};

use super::{Message, fill};
use wf_text::words::{Kind, Phrases, Token, stem, words};

impl Message<'_> {
    /// The reading of a message that is a yes or a no and nothing else, or that picks one of the flows proposed.
    pub(super) fn plain_answer(&self) -> Option<Reading> {
        let agreement = self.agreement(&self.tokens).or_else(|| self.restating_yes());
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
                with(Command::Start { flow: flows.get(position?)?.clone(), fill: Default::default(), another: false })
            }
            (Question::Slots, Some(agreed)) => {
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
            (_, agreement) => Some(Reading { agreement, ..Reading::default() }),
        }
    }

    /// `Some` only if every token belongs to a yes, or every token to a no, apart from courtesies.
    fn agreement(&self, tokens: &[Token]) -> Option<bool> {
        let (more, is_fresh) = match self.menu.question {
            Question::Confirm { agree, is_fresh } => (Phrases::new(agree), is_fresh),
            _ => (Phrases::default(), true),
        };
        let is_question = tokens.iter().any(|token| matches!(&*token.word, "?" | "¿"));
        let mut words: Vec<Token> = tokens.iter().filter(|token| token.kind != Kind::Break).cloned().collect();
        self.drop_repeated_values(&mut words)?;
        // Each list says whether its phrases are an answer, or only go along with one.
        let is_only = |lists: &[(&Phrases, bool)]| {
            // For each position that phrases lead up to, whether one of them was an answer.
            let mut reached = vec![None; words.len() + 1];
            reached[0] = Some(false);
            for at in 0..words.len() {
                let Some(has_answered) = reached[at] else { continue };
                for (list, answers) in lists {
                    for length in list.openings(&words[at..]) {
                        reached[at + length] = reached[at + length].max(Some(has_answered || *answers));
                    }
                }
            }
            reached[words.len()] == Some(true)
        };
        let (polite, acknowledgement) = ((&self.words[Word::Polite], false), &self.words[Word::Acknowledgement]);
        let yes = is_only(&[polite, (&self.words[Word::Yes], true), (&more, true), (acknowledgement, is_fresh)]);
        let no = is_only(&[polite, (&self.words[Word::No], true)]);
        (yes != no && !is_question).then_some(yes)
    }

    /// "Yes, only the lamp", where the lamp is all that was chosen.
    fn restating_yes(&self) -> Option<bool> {
        matches!(self.menu.question, Question::Confirm { .. }).then_some(())?;
        let (restated, mut rest) = (self.restated(), Vec::<Token>::new());
        for token in &self.tokens {
            if restated.iter().any(|it| it.contains(&token.range.start)) {
                (0..2).for_each(|_| _ = rest.pop_if(|it| self.words[Word::Filler].has(it)));
            } else {
                rest.push(token.clone());
            }
        }
        self.agreement(&rest).filter(|is_yes| *is_yes && !restated.is_empty())
    }

    /// Removes "order W1000001" where that is what the slot holds already. `None` if any value is new.
    fn drop_repeated_values(&self, words: &mut Vec<Token>) -> Option<()> {
        while let Some((at, index)) = words
            .iter()
            .enumerate()
            .find_map(|(at, it)| if let Kind::Value(index) = it.kind { Some((at, index)) } else { None })
        {
            let slot = self.menu.slots.iter().find(|slot| {
                self.mentions[index].repeats(slot) && matches!(self.menu.question, Question::Confirm { .. })
            })?;
            let name = self.words.naming(slot.slot, &words[..at]).into_iter().find(|range| range.end == at);
            words.drain(name.map_or(at, |range| range.start)..=at);
        }
        Some(())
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
