//! A message that asks about particular items, and not for others.

use wf_lang::catalogue::{Filter, Inquiry, InquiryKind};

use super::english::{COMPARISONS, DETAILS, Degree, OPINIONS, grade};
use super::glossary::Sense;
use super::references::{Referred, Shown, id};
use super::sentence::{Kind, Sentence};
use wf_text::clip;

const MAX_TOPIC_WORDS: usize = 12;
const MAX_TEXT_CHARS: usize = 500;
/// These ask for a search, though they are questions.
const SEARCHING: &str = "is there|are there|do you|you have|you got|can you show|could you show|can you make|can you find|can we|can i get\
    |can i see|how about|anything|any with|any that|something|ones|make it|keep it|like the|similar";
const QUESTIONS: &str = "does|is|has|can|will|would|are|do|how|hows|what|whats|which|any|did|could";

/// An inquiry, and whether the message could be nothing else.
pub(super) struct Asked {
    pub(super) inquiry: Inquiry,
    pub(super) is_certain: bool,
}

impl Sentence<'_> {
    fn is_question(&self) -> bool {
        let opens = |at: usize| {
            self.is(at, QUESTIONS)
                // "Any brand" lifts a criterion, and "any complaints" asks.
&& !(self.is(at, "any") && self.field_at(at + 1).is_some() && !self.has("on it|in it|with it"))
&& (self.clause(at).start == at || self.is(at.wrapping_sub(1), "and|ok|okay|also|hmm"))
        };
        self.all().any(opens) || self.word(self.items.len().wrapping_sub(1)) == "?"
    }

    /// `last` is the one before it.
    pub(super) fn inquiry(mut self, shown: &Shown<'_>, last: Option<&Inquiry>) -> Option<Asked> {
        let is_why =
            self.has("why|how come|how did you rank|how are they ranked|how do you rank") && !self.has("why not");
        let (is_comparison, wants_details) = (self.has(COMPARISONS), self.has(DETAILS));
        let is_question = self.is_question() && !self.has(SEARCHING);
        let is_relative =
            self.all().filter_map(|at| self.quality(at)).any(|it| it.degree == Degree::Comparative) && self.has("than");
        if is_relative && !is_question {
            return None;
        }
        let is_dismissal = !is_question && !self.dismissed(shown).is_empty();
        let mut referred =
            self.references(self.all(), shown, is_question || is_comparison || wants_details || self.has(OPINIONS));
        if is_dismissal && !referred.is_pointed {
            return None;
        } else if !referred.is_pointed
            && (wants_details || is_question)
            && let Some(name) = self.strange_name()
        {
            referred = Referred { names: vec![name], is_pointed: true, ..Referred::default() };
        }
        let extreme = self.pick_extreme(&mut referred, shown).filter(|_| self.has("which"));
        let is_contest = self.has("which")
            && self.has("better|best|should|recommend|pick")
            && extreme.is_none()
            && !shown.several().is_empty()
            && !self.has_noun();
        let mut inquiry = self.asked(is_relative);
        let is_ranking = inquiry.test.rank.is_some() && !referred.is_pointed && !is_why && !is_comparison;
        if is_ranking && shown.focus.len() < 2 && !self.has("it|this|that") {
            return None;
        }
        inquiry.fields.extend(extreme.map(|it| self.facet(it.field).name.to_string()));
        let is_specific = !inquiry.fields.is_empty() || !inquiry.topic.is_empty() || inquiry.opinion;
        let is_choosing = self.has("which") && !referred.is_pointed
            || self.has("what about|any") && inquiry.test != Filter::default() && !referred.is_pronoun;
        let is_about_items = referred.is_pointed && (is_question || wants_details || inquiry.test == Filter::default())
            || referred.is_pronoun
                && (is_question && !is_choosing || wants_details && inquiry.test == Filter::default());
        let is_about_focus = !self.has_noun()
            && !self.has("your")
            && (!shown.list.is_empty() || !shown.focus.is_empty())
            && inquiry.test.rank.is_none()
            && (is_question
                && !is_choosing
                && (inquiry.test.criteria.is_empty()
                    || self.has("is the|hows the|how is the|how") && !self.has("how about"))
                && is_specific
                || wants_details && inquiry.test == Filter::default());
        inquiry.kind = match () {
            () if is_why && !shown.list.is_empty() => InquiryKind::Why,
            () if (is_comparison || is_contest) && (referred.is_pointed || !shown.several().is_empty()) => {
                InquiryKind::Compare
            }
            () if !is_about_items && !is_about_focus => return None,
            () if is_specific => InquiryKind::Question,
            () => InquiryKind::Details,
        };
        // The answer to "which one?", or "and the second?" after a question about the first.
        let is_follow_up = |it: &&Inquiry| {
            it.ids.is_empty() && it.names.is_empty()
                || it.kind == InquiryKind::Question && self.has("what about|and the")
        };
        if let Some(last) = last.filter(is_follow_up).filter(|_| inquiry.kind == InquiryKind::Details && !wants_details)
        {
            inquiry = last.clone();
        }
        let is_certain = referred.is_pointed
            || is_comparison
            || inquiry.topic.is_empty()
            || is_about_items && !inquiry.fields.is_empty();
        Some(Asked { inquiry: about(inquiry, referred, shown), is_certain })
    }

    /// What it asks, whichever items it asks it of.
    fn asked(&mut self, is_relative: bool) -> Inquiry {
        let opinions = self.all().filter(|at| self.is(*at, OPINIONS)).collect::<Vec<_>>();
        let is_judging = self.all().any(|at| grade(self.word(at)) == Some((None, Degree::Plain)))
            || self.has("hows|how is|how are|what about");
        let field = |at: usize| match self.kind(at) {
            Kind::Known(Sense::Field(field)) if self.is_free(at) => Some(*field),
            _ => self.quality(at).filter(|_| self.is_free(at)).map(|it| it.field),
        };
        let mut fields: Vec<usize> = self.all().filter(|at| !opinions.contains(at)).filter_map(field).collect();
        if fields.is_empty() && self.has("how much") {
            fields.extend(self.catalogue.fields.values().position(|it| it.is_money()));
        }
        // "How light is it" and "what GPU" ask for the value, and check nothing.
        let is_open = self.has("how|hows|what|whats|which|tell") && !self.has("what about") || is_relative;
        let test = self.edit(&Filter::default(), &Shown::default()).filter;
        let is_wanted = |at: &usize| {
            matches!(self.kind(*at), Kind::Word)
                && grade(self.word(*at)).is_none()
                && ![OPINIONS, DETAILS, COMPARISONS].iter().any(|it| self.is(*at, it))
        };
        let topic: Vec<String> = self
            .leftover_items()
            .into_iter()
            .flatten()
            .filter(is_wanted)
            .map(|at| clip(self.word(at), 60))
            .take(MAX_TOPIC_WORDS)
            .collect();
        let mut fields: Vec<String> = fields
            .into_iter()
            .map(|it| self.facet(it).name.to_string())
            .chain(test.criteria.keys().map(|it| it.to_string()))
            .collect();
        fields =
            fields.iter().enumerate().filter(|(at, it)| !fields[..*at].contains(it)).map(|it| it.1.clone()).collect();
        let opinion = !opinions.is_empty() || !topic.is_empty() || is_judging && !fields.is_empty();
        let is_stated = self.items.iter().any(|it| {
            matches!(it.kind, Kind::Figure(_) | Kind::Term(_))
                || matches!(it.kind, Kind::Known(Sense::Vague(_))) && !self.has("how")
        });
        let test = if is_open && !is_stated { Filter { rank: test.rank, ..Filter::default() } } else { test };
        Inquiry { fields, test, topic, opinion, text: Some(clip(&self.text, MAX_TEXT_CHARS)), ..Inquiry::default() }
    }
}

/// Where the message names no item, it means the obvious one. If there is none, the workflow asks.
fn about(mut inquiry: Inquiry, referred: Referred<'_>, shown: &Shown<'_>) -> Inquiry {
    let items = match inquiry.kind {
        _ if referred.is_pointed => referred.items,
        InquiryKind::Compare => shown.several().to_vec(),
        InquiryKind::Why => shown.list.iter().copied().take(1).collect(),
        _ if !referred.items.is_empty() => referred.items,
        _ => shown.one().map_or(shown.focus.clone(), |it| vec![it]),
    };
    // A place in a ranking is explained against a neighbour.
    let place = shown.list.iter().position(|it| items == [*it]).filter(|_| inquiry.kind == InquiryKind::Why);
    let neighbour = place.and_then(|place| shown.list.get(if place == 0 { 1 } else { place - 1 }));
    (inquiry.ids, inquiry.names) =
        (items.into_iter().chain(neighbour.copied()).filter_map(id).collect(), referred.names);
    inquiry.test.rank = None;
    inquiry
}
