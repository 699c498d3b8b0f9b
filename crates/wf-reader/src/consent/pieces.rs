//! A clause as phrases from the workflow's word lists, each with its bearing on a yes.

use std::ops::Range;

use wf_lang::Word;
use wf_text::words::{Kind, Phrases, Token};

use super::subject::Subject;
use crate::read::Vocabulary;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Yes,
    /// A yes if nothing else stands in its clause.
    Loose,
    /// A yes straight after the question.
    Okay,
    /// It goes along with a yes.
    Along,
    Farewell,
    /// It gives the reason that the task holds, and so denies nothing: "I don't need it".
    Excused,
    Further,
    Negation,
    Hedge,
    Condition,
    Delay,
    Change,
    Contrast,
    Other,
}

pub(super) struct Piece {
    pub(super) role: Role,
    pub(super) tokens: Range<usize>,
}

/// Of phrases that are equally long, the first list's counts.
const LISTS: [(Word, Role); 20] = [
    (Word::Yes, Role::Yes),
    (Word::Acknowledgement, Role::Okay),
    (Word::Approval, Role::Okay),
    (Word::Agreeing, Role::Along),
    (Word::Polite, Role::Along),
    (Word::Thanks, Role::Along),
    (Word::Goodbye, Role::Farewell),
    (Word::Unsure, Role::Hedge),
    (Word::Hedge, Role::Hedge),
    (Word::Delay, Role::Delay),
    (Word::Wait, Role::Delay),
    (Word::Further, Role::Further),
    (Word::No, Role::Negation),
    (Word::Negation, Role::Negation),
    (Word::Change, Role::Change),
    (Word::Changing, Role::Change),
    (Word::Cancel, Role::Change),
    (Word::CancelAll, Role::Change),
    (Word::Contrast, Role::Contrast),
    (Word::Condition, Role::Condition),
];

impl Role {
    pub(super) fn objects(self) -> bool {
        use Role::{Change, Condition, Contrast, Delay, Further, Hedge, Negation};
        matches!(self, Negation | Hedge | Condition | Delay | Change | Contrast | Further)
    }
}

pub(super) fn of(tokens: &[Token], words: &Vocabulary, subject: &Subject) -> Vec<Piece> {
    let (mut pieces, mut at) = (Vec::new(), 0);
    while at < tokens.len() {
        let rest = &tokens[at..];
        let own = [(&subject.agree, Role::Yes), (&subject.reasons, Role::Excused)];
        let lists = own.into_iter().chain(LISTS.iter().map(|(list, role)| (&words[*list], *role)));
        let longest = lists.rev().map(|(list, role)| (list.leading(rest), role)).max_by_key(|it| it.0);
        let is_described = at > 0 && words[Word::Article].has(&tokens[at - 1]);
        let (length, role) = match longest.filter(|it| it.0 > 0) {
            None => (1, Role::Other),
            // "Cancel it" changes nothing about a cancellation.
            Some((_, Role::Change)) if subject.is_action(&rest[0]) && words[Word::Cancel].leading(rest) <= 2 => {
                (1, Role::Other)
            }
            // "The right one" is no yes.
            Some((1, Role::Yes | Role::Okay)) if is_described => (1, Role::Along),
            Some((length, Role::Yes)) if words[Word::Loose].openings(rest).any(|it| it == length) => {
                (length, Role::Loose)
            }
            Some(found) => found,
        };
        pieces.push(Piece { role, tokens: at..at + length });
        at += length;
    }
    pieces
}

/// The yes or the no that a message is, with nothing beside it but courtesies. It is for questions that bind nobody.
/// `is_asked` says that a yes or a no was asked for, so that praise is one too.
pub(crate) fn bare_answer(tokens: &[Token], words: &Vocabulary, is_asked: bool) -> Option<bool> {
    if tokens.iter().any(|token| matches!(&*token.word, "?" | "¿")) {
        return None;
    }
    let tokens: Vec<Token> = tokens.iter().filter(|token| token.kind != Kind::Break).cloned().collect();
    // Each list says whether its phrases are an answer, or only go along with one.
    let is_only = |lists: &[(&Phrases, bool)]| {
        // For each position that phrases lead up to, whether one of them was an answer.
        let mut reached = vec![None; tokens.len() + 1];
        reached[0] = Some(false);
        for at in 0..tokens.len() {
            let Some(has_answered) = reached[at] else { continue };
            for (list, answers) in lists {
                for length in list.openings(&tokens[at..]) {
                    reached[at + length] = reached[at + length].max(Some(has_answered || *answers));
                }
            }
        }
        reached[tokens.len()] == Some(true)
    };
    let polite = (&words[Word::Polite], false);
    let mut yeses = vec![polite, (&words[Word::Yes], true), (&words[Word::Acknowledgement], true)];
    if is_asked && words[Word::Yes].leading(&tokens) > 0 {
        yeses.extend([(&words[Word::Approval], true), (&words[Word::Agreeing], false)]);
    }
    let (yes, no) = (is_only(&yeses), is_only(&[polite, (&words[Word::No], true)]));
    (yes != no).then_some(yes)
}
