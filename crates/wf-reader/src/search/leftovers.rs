//! What a request asks for that the registry cannot express.

use std::ops::Range;

use super::english::{AFTER, BEFORE, EDITS, EXACTLY, NEGATIONS, ROUGHLY};
use super::glossary::Sense;
use super::sentence::{Kind, Sentence};
use wf_text::clip;

const MAX_LEFTOVERS: usize = 8;
const MAX_CHARS: usize = 60;
/// Words that only shape a request, beside those that are empty anywhere.
const GRAMMAR: &str = "between|btwn|rather|except|excluding|avoid|add|include|drop|remove|forget|scratch|scrap|nevermind|skip|specs|size|sized|amount|money|cash|bucks|dollars|worth|full|fan|roughly|decent|solid|thru";

impl Sentence<'_> {
    fn is_left(&self, at: usize) -> bool {
        let is_grammar = || {
            [GRAMMAR, EDITS, EXACTLY, NEGATIONS, ROUGHLY]
                .iter()
                .chain(BEFORE.iter().chain(&AFTER).map(|it| &it.0))
                .any(|list| self.is(at, list))
        };
        self.is_free(at)
            && match self.kind(at) {
                Kind::Word => self.is_content(at) && !is_grammar(),
                // "Show me 3", "the top 5".
                Kind::Figure(figure) => {
                    figure.bare.is_none()
                        || self.is_content(at + 1)
                        || self.field_at(at + 1).is_some()
                        || !self.is(at.wrapping_sub(1), "top|me|next|show")
                }
                Kind::Known(Sense::Noun) | Kind::Mark => false,
                Kind::Known(Sense::Field(field)) => !self.facet(*field).is_money(),
                Kind::Known(_) | Kind::Term(_) => true,
            }
    }

    /// "My old one died" tells of the user, and asks for nothing.
    fn is_background(&self, at: usize) -> bool {
        let clause = self.clause(at);
        let wishes = "need|needs|want|wants|must|should|has to|have to|prefer|like|for|with|without|looking|no|not|only|in|can|able";
        let is_understood = clause.clone().any(|at| !self.is_free(at));
        clause.len() > 2
            && !is_understood
            && self.find(clause.clone(), wishes).is_none()
            && self.find(clause, "i|im|ive|my|our|we|just|came|died|broke|got").is_some()
    }

    /// "I edit video" and "my music library" tell of the user, and "for my daughter" says whose it is.
    fn is_personal(&self, items: &Range<usize>) -> bool {
        let people = "son|daughter|kid|kids|wife|husband|mom|mum|dad|mother|father|brother|sister|friend|partner|girlfriend|boyfriend|nephew|niece|grandma|grandpa|grandson|granddaughter";
        let is_own = self.is(items.start.wrapping_sub(1), "i|we|he|she|my|our|his|her")
            && !self.is(items.end, "must|should|has|needs|is");
        is_own || self.is(items.start, people)
    }

    pub(super) fn leftover_items(&self) -> Vec<Range<usize>> {
        let mut runs: Vec<Range<usize>> = Vec::new();
        for at in self.all().filter(|at| self.is_left(*at)) {
            match runs.last_mut() {
                Some(run) if run.end == at || run.end + 1 == at && self.is(run.end, "-|of|in|to|/") => run.end = at + 1,
                _ => runs.push(at..at + 1),
            }
        }
        runs
    }

    /// In the user's own words, with a "not" or a "good" that goes with them.
    pub(super) fn leftovers(&self) -> Vec<String> {
        let runs =
            self.leftover_items().into_iter().filter(|run| !self.is_background(run.start) && !self.is_personal(run));
        let quoted = runs.map(|run| {
            let leads = self.is(run.start.wrapping_sub(1), "not|no|without|good|great|nice|better|more|less");
            self.typed(run.start - usize::from(leads)..run.end)
        });
        let unread = self.unread.and_then(|start| self.text.get(start..));
        quoted.take(MAX_LEFTOVERS).chain(unread).map(|it| clip(it, MAX_CHARS)).collect()
    }
}
