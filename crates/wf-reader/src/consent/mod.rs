//! The fixed reader of consent. It uses no model, and nothing else can make a yes of a message.
//!
//! It looks for a yes, and for anything that denies, delays, conditions or changes it. What else the message says it
//! hands on: questions and further requests as the `rest`, and words that it cannot place as `has_remarks`.

mod further;
mod pieces;
mod subject;

use std::ops::Range;

use wf_engine::{Menu, Question};
use wf_lang::Word;
use wf_text::words::{Kind, Token, joined, stem, words};

use crate::lexicon::Lexicon;
use crate::read::{Vocabulary, as_read, written};
pub(crate) use pieces::bare_answer;
use pieces::{Piece, Role};
use subject::Subject;

const MAX_QUALIFIER_WORDS: usize = 8;
/// A whole letter is no clear yes, and the user is asked again.
const MAX_CONSENT_BYTES: usize = 4_000;

/// A yes to the pending `Confirm`, with nothing against it.
#[derive(Debug, Default)]
pub(crate) struct Consent {
    /// The questions and further requests that come with it.
    pub(crate) rest: String,
    pub(crate) asks_for_more: bool,
    /// It has words that may or may not bear on the yes. It counts only if a reader that understands them agrees.
    pub(crate) has_remarks: bool,
    /// It says more than yes and thanks.
    pub(crate) restates: bool,
}

/// How plainly a message has said yes.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Assent {
    #[default]
    None,
    /// "Ok", "great".
    Word,
    /// "That works", "refund it".
    Statement,
    Yes,
}

struct Clause<'a> {
    tokens: &'a [Token],
    pieces: &'a [Piece],
    ends_with_question_mark: bool,
    /// With a point or an exclamation mark.
    ends_sentence: bool,
}

struct Scan<'a> {
    menu: &'a Menu<'a>,
    words: &'a Vocabulary,
    text: &'a str,
    subject: Subject,
    assent: Assent,
    needs_yes: bool,
    sentence_has_yes: bool,
    /// Where the further request begins. It runs to the end.
    further: Option<usize>,
    questions: Vec<Range<usize>>,
    consent: Consent,
}

/// Something in the message keeps it from being consent.
struct Objection;

impl Consent {
    pub(crate) fn find(lexicon: &Lexicon, menu: &Menu<'_>) -> Option<Self> {
        let Question::Confirm { is_fresh, .. } = menu.question else { return None };
        if written(menu).len() > MAX_CONSENT_BYTES {
            return None;
        }
        let (text, vocabulary) = (as_read(menu), &lexicon.vocabulary);
        let subject = Subject::of(lexicon, menu, &text);
        let tokens = subject.tokens(&text);
        let (assent, needs_yes, sentence_has_yes, further, questions, consent) = Default::default();
        let mut scan = Scan {
            menu,
            words: vocabulary,
            text: &text,
            subject,
            assent,
            needs_yes,
            sentence_has_yes,
            further,
            questions,
            consent,
        };
        // Spanish opens a question with `¿`, and people often leave it unclosed.
        let mut is_within_question = false;
        for part in tokens.split_inclusive(|it| it.kind == Kind::Break) {
            let (tokens, mark) = part.split_at(part.iter().take_while(|it| it.kind != Kind::Break).count());
            let pieces = pieces::of(tokens, vocabulary, &scan.subject);
            let has_mark = |wanted: &str| mark.iter().any(|it| it.word == wanted);
            let ends_with_question_mark = is_within_question || has_mark("?");
            is_within_question = has_mark("¿") || is_within_question && !has_mark("?");
            let ends_sentence = mark.iter().any(|it| matches!(&*it.word, "." | "!"));
            scan.clause(Clause { tokens, pieces: &pieces, ends_with_question_mark, ends_sentence }).ok()?;
            scan.sentence_has_yes &= !ends_sentence;
        }
        scan.verdict(is_fresh)
    }

    /// Whether it is nothing but a yes.
    pub(crate) fn is_bare(&self) -> bool {
        self.rest.is_empty() && !self.has_remarks && !self.restates
    }
}

impl<'a> Clause<'a> {
    fn from(&self, piece: usize) -> Clause<'a> {
        Clause { pieces: &self.pieces[piece..], ..*self }
    }

    fn words(&self) -> &'a [Token] {
        self.pieces.first().map_or(&[], |it| &self.tokens[it.tokens.start..])
    }

    fn has(&self, roles: &[Role]) -> bool {
        self.pieces.iter().any(|it| roles.contains(&it.role))
    }

    /// The tokens that no list accounts for.
    fn loose_words(&self) -> impl Iterator<Item = &'a Token> {
        let tokens = self.tokens;
        self.pieces.iter().filter(|it| it.role == Role::Other).flat_map(move |it| &tokens[it.tokens.clone()])
    }
}

impl Scan<'_> {
    fn verdict(mut self, is_fresh: bool) -> Option<Consent> {
        let further = self.further.map(|start| start..self.text.len());
        let rest: Vec<&str> = self.questions.iter().cloned().chain(further).map(|it| &self.text[it]).collect();
        (self.consent.rest, self.consent.asks_for_more) = (rest.join(" "), self.further.is_some());
        // Telling a harmless question from a condition takes rules that only English has.
        self.consent.has_remarks |= !self.menu.workflow.is_english() && !self.consent.rest.is_empty();
        let is_enough = match self.assent {
            Assent::None => false,
            Assent::Yes => true,
            // After anything else that the engine has said, these may be about that.
            _ if !is_fresh || self.needs_yes || self.consent.has_remarks => false,
            Assent::Statement => true,
            Assent::Word => self.consent.rest.is_empty(),
        };
        // In another language, the lists of objections would let anything through.
        let wording = &self.menu.workflow.wording;
        let knows_objections = !wording.replaces(Word::Yes) || wording.replaces(Word::Condition);
        (is_enough && (knows_objections || !self.consent.has_remarks && self.consent.rest.is_empty()))
            .then_some(self.consent)
    }

    fn clause(&mut self, clause: Clause<'_>) -> Result<(), Objection> {
        if self.further.is_some() {
            return self.after_further(&clause);
        }
        let (assent, length) = self.lead(&clause);
        let rest = clause.from(length);
        let is_courtesy =
            |it: &&Piece| self.words[Word::Polite].leading(&rest.tokens[it.tokens.clone()]) == it.tokens.len();
        let courtesies = rest.pieces.iter().take_while(|it| it.role == Role::Along).take_while(is_courtesy).count();
        let (opening, start) = (rest.from(courtesies), rest.words().first().map_or(0, |it| it.range.start));
        self.needs_yes |= clause.has(&[Role::Farewell, Role::Excused]);
        if self.assent.max(assent) > Assent::None && self.is_further(&rest, &opening) {
            (self.assent, self.further) = (self.assent.max(assent), Some(start));
            return self.after_further(&rest);
        }
        if self.is_question(&opening) {
            self.assent = self.assent.max(assent);
            let end = rest.tokens.last().map_or(start, |it| it.range.end) + usize::from(rest.ends_with_question_mark);
            self.questions.push(start..self.text.floor_char_boundary(end));
            return self.question(&rest);
        }
        // "Yes?" and "$49.90?" are no answers, and "can you go ahead?" is none by itself.
        let is_request = self.words[Word::Requesting].leading(opening.words()) > 0;
        if clause.ends_with_question_mark && !is_request {
            return match self.assent.max(assent) {
                _ if rest.pieces.is_empty() => Ok(()),
                // "Oh, it worked? Yes."
                Assent::None => {
                    self.needs_yes = true;
                    self.statement(&rest)
                }
                _ => Err(Objection),
            };
        }
        let is_whole = rest.pieces.iter().all(|it| matches!(it.role, Role::Along | Role::Farewell));
        if is_whole || clause.pieces[..length].iter().any(|it| it.role == Role::Yes) {
            self.assent = self.assent.max(assent);
        } else if self.is_order(&opening) {
            self.assent = self.assent.max(Assent::Statement);
        }
        self.sentence_has_yes |= assent > Assent::None;
        self.statement(&rest)
    }

    /// The yes that a clause begins with, and how many pieces that takes.
    fn lead(&self, clause: &Clause<'_>) -> (Assent, usize) {
        let is_yes = |it: &Piece| matches!(it.role, Role::Yes | Role::Loose | Role::Okay);
        let mut length = 0;
        for (at, piece) in clause.pieces.iter().enumerate() {
            // "That would work" has its subject, and "would that work" asks.
            let begins_part = at == 0 || at == length && piece.role == Role::Along;
            let asks = begins_part && self.question_opener(clause.from(at).words()) >= piece.tokens.len();
            if asks && at == 0 || !is_yes(piece) && piece.role != Role::Along {
                break;
            }
            length = if is_yes(piece) { at + 1 } else { length };
        }
        let lead = &clause.pieces[..length];
        let assent = match lead.last() {
            None => Assent::None,
            _ if lead.iter().any(|it| matches!(it.role, Role::Yes | Role::Loose)) => Assent::Yes,
            Some(last) if last.tokens.end > 1 && self.words[Word::Polite].leading(clause.tokens) == 0 => {
                Assent::Statement
            }
            // "Perfect." is a verdict. "Ok, how much is it?" only takes the turn.
            Some(_) if clause.ends_sentence && self.words[Word::Approval].occurs_in(clause.tokens) => Assent::Statement,
            Some(_) => Assent::Word,
        };
        (assent, length)
    }

    fn question_opener(&self, tokens: &[Token]) -> usize {
        self.words[Word::Question].leading(tokens).max(self.words[Word::Asking].leading(tokens))
    }

    /// Whether it asks to be told something, and not for something to be done.
    fn is_question(&self, clause: &Clause<'_>) -> bool {
        let opener = self.question_opener(clause.words());
        let is_longest = clause.pieces.first().is_some_and(|it| it.tokens.len() <= opener);
        let is_request = self.words[Word::Requesting].leading(clause.words()) >= opener;
        // "When it arrives" opens like a question, and is a condition.
        let is_condition =
            clause.pieces.first().is_some_and(|it| it.role == Role::Condition) && !clause.ends_with_question_mark;
        opener > 0 && is_longest && !is_request && !is_condition
    }

    /// "Refund it", to a question about a refund. The request that led to the question may have been sent twice.
    fn is_order(&self, clause: &Clause<'_>) -> bool {
        let Some((verb, object)) = clause.words().split_first() else { return false };
        let mut earlier = self.menu.transcript.lines().filter(|it| it.is_users).rev().skip(1);
        let said = joined(&words(self.text));
        // In other languages, the first word of the question need not be its verb.
        self.menu.workflow.is_english()
            && self.subject.is_action(verb)
            && !self.words[Word::Changing].has(verb)
            && !object.is_empty()
            && object.iter().all(|it| it.kind == Kind::Word)
            && earlier.all(|it| joined(&words(&it.text)) != said)
    }

    /// "Where is W1000003?" is about something else. "Is it $60?" and "what about W1000003?" may doubt the question.
    fn asks_openly(&self, clause: &Clause<'_>) -> bool {
        let words = clause.words();
        self.is_question(clause)
            && self.words[Word::Asking].leading(words) == 0
            && self.words[Word::Question].openings(words).any(|length| length == 1)
            && !clause.has(&[Role::Negation, Role::Change, Role::Contrast])
    }

    fn question(&mut self, clause: &Clause<'_>) -> Result<(), Objection> {
        let doubts = clause.pieces.iter().any(|it| it.role == Role::Hedge && it.tokens.len() > 1);
        let is_changed =
            clause.loose_words().any(|it| self.subject.is_new_value(it) || self.subject.is_alternative(it));
        // "How many days before it arrives?" puts nothing off, as "is it ok to wait?" does.
        let delays = clause.has(&[Role::Delay]) && !self.asks_openly(clause);
        let objects = doubts || is_changed || delays || clause.has(&[Role::Change, Role::Contrast, Role::Negation]);
        if objects { Err(Objection) } else { Ok(()) }
    }

    fn statement(&mut self, clause: &Clause<'_>) -> Result<(), Objection> {
        let tokens = clause.words();
        let repeats_warning = self.words[Word::Aware].occurs_in(tokens);
        for piece in clause.pieces {
            let is_quoted =
                repeats_warning && clause.tokens[piece.tokens.clone()].iter().all(|it| self.subject.has(it));
            // "Can't" and "cannot" are the same warning.
            let is_warned = repeats_warning && piece.role == Role::Negation && self.subject.warns;
            // "Dearer than I hoped, but fine. Go ahead." has its doubt before its yes.
            if piece.role == Role::Contrast && self.assent == Assent::None {
                self.consent.has_remarks = true;
            } else if piece.role.objects() && !is_quoted && !is_warned {
                return Err(Objection);
            }
        }
        // "I don't want it" gives the reason for a cancellation, and "I don't want it cancelled" does not.
        let mut after_excuse = clause.pieces.iter().skip_while(|it| it.role != Role::Excused).skip(1);
        let is_denied = after_excuse.any(|it| self.subject.is_action(&clause.tokens[it.tokens.start]));
        let is_changed =
            clause.loose_words().any(|it| self.subject.is_new_value(it) || self.subject.is_alternative(it));
        if is_denied || is_changed || self.subject.is_rearranged(tokens, self.words) {
            return Err(Objection);
        }
        let is_thanks = self.words[Word::Bygone].leading(tokens) > 0;
        let aware = self.words[Word::Aware].removed_from(tokens);
        // A remark is long, or has a sentence of its own. "Yes, as store credit" and "cancel the backpack" say what it is for.
        let is_part_of_yes = self.sentence_has_yes && tokens.len() <= MAX_QUALIFIER_WORDS
            || tokens.first().is_some_and(|it| self.subject.is_action(it));
        let is_unknown = |token: &Token| {
            clause.loose_words().any(|it| it == token)
                && !self.subject.may_have(token)
                && !self.words[Word::Filler].has(token)
        };
        let names_a_thing = tokens.windows(2).any(|it| self.words[Word::Naming].has(&it[0]) && is_unknown(&it[1]));
        if is_part_of_yes && names_a_thing && !self.words[Word::Thanks].occurs_in(tokens) {
            return Err(Objection);
        }
        for token in clause.loose_words().filter(|it| aware.contains(it) && !self.words[Word::Filler].has(it)) {
            self.consent.restates = true;
            self.consent.has_remarks |= !is_thanks && !self.subject.has(token);
        }
        self.consent.restates |= clause.has(&[Role::Excused]);
        Ok(())
    }
}

fn stem_of(token: &Token) -> String {
    stem(&token.word)
}
